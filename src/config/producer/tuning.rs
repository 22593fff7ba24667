//! Buffers, batches, times, compression and partitioning.

use super::setting::{Given, INT, Setting};
use super::written::Written;
use crate::command::{Exception, Name};
use crate::delivery::{Compression, Partitioner};

const DEFAULT_BUFFER_MEMORY: i64 = 32 << 20;
const DEFAULT_BATCH_SIZE: i64 = 16384;
const DEFAULT_REQUEST_SIZE: i64 = 1 << 20;
const DEFAULT_PUBLISH_TIMEOUT: i64 = 60_000;
const AUTOMATIC: &str = "automatic";

pub struct Memory {
    pub buffer: u64,
    pub batch: Option<u32>,
    pub request: u32,
}

/// In milliseconds.
pub struct Timing {
    pub linger: Option<u64>,
    pub publish: u64,
    pub block: u64,
}

pub fn memory(written: &mut Written) -> Memory {
    let buffer = written.read("buffer.memory", |it| it.number(1..=1 << 40));
    let batch = written.read("batch.size", |it| it.number(0..=INT));
    let request = written.read("max.request.size", |it| it.number(1000..=INT));

    if let Some(room) = buffer.or_default(DEFAULT_BUFFER_MEMORY)
        && let Some(size) = batch.or_default(DEFAULT_BATCH_SIZE)
        && size > room
    {
        let (small, large) = (
            name(&batch, "the default -BS"),
            name(&buffer, "the default -BM"),
        );
        let problem = format!("{small} of {size} bytes does not fit in {large} of {room}");
        let fault = misfit(problem, batch.setting(), buffer.setting());
        let fix = format!("raise the buffer to at least {size}, or lower the batch size to {room}");
        written
            .findings
            .fault(fault.rule("-BS is within -BM").fix(fix));
    }

    let room = buffer.value().unwrap_or(DEFAULT_BUFFER_MEMORY);
    written.show(Name::BufferMemory, &buffer, room, "");
    let why = "small batches are slow, so the size is chosen within the topic's limit";
    written.show(Name::BatchSize, &batch, or_automatic(&batch), why);
    let limit = request.value().unwrap_or(DEFAULT_REQUEST_SIZE);
    let limit = limit.min(1_000_000_000);
    if let Some(setting) = request.setting() {
        let row = setting.row().becomes("message.max.bytes", limit);
        written.findings.show(row);
    }
    Memory {
        buffer: room as u64,
        batch: batch.value().map(|size| size as u32),
        request: limit as u32,
    }
}

pub fn timing(written: &mut Written, transaction: Option<&(u64, Setting)>) -> Timing {
    let linger = written.read("linger.ms", |it| it.number(0..=900_000));
    let timeout = written.read("delivery.timeout.ms", |it| it.number(1..=INT));
    let block = written.read_shown("max.block.ms", |it| it.number(0..=i64::MAX));

    let asked = timeout.value().unwrap_or(DEFAULT_PUBLISH_TIMEOUT) as u64;
    // Java's two defaults break this, and librdkafka insists on it.
    let bound = transaction.filter(|(limit, _)| *limit < asked);
    let publish = bound.map_or(asked, |(limit, _)| *limit);
    if let Some(wait) = linger.value()
        && wait as u64 >= publish
        && !matches!(timeout, Given::Faulty)
    {
        let limit = bound.map(|(_, setting)| setting).or(timeout.setting());
        let (short, long) = (
            name(&linger, ""),
            limit.map_or("the default -PTO", |it| &it.name),
        );
        let problem = format!("{short} of {wait} ms is not below {long} of {publish}");
        let fault = misfit(problem, linger.setting(), limit);
        let fix = format!("lower the linger time, or raise the timeout above {wait}");
        written
            .findings
            .fault(fault.rule("-LM is below -PTO").fix(fix));
    }

    let why = "a short wait fills batches; a slow pipe is never kept waiting";
    written.show(
        Name::LingerMilliseconds,
        &linger,
        or_automatic(&linger),
        why,
    );
    let why = bound.map_or("", |_| "no message outlasts transaction.timeout.ms");
    match (timeout.setting(), bound) {
        (Some(setting), Some(_)) => {
            let row = setting
                .row_because(why)
                .becomes("delivery.timeout.ms", publish);
            written.findings.show(row);
        }
        _ => written.show(Name::PublishTimeout, &timeout, publish, why),
    }
    Timing {
        linger: linger.value().map(|ms| ms as u64),
        publish,
        // librdkafka's waits are 32-bit.
        block: block.map_or(asked, |ms| ms.min(INT) as u64),
    }
}

fn name<'a>(given: &'a Given<i64>, default: &'a str) -> &'a str {
    given.setting().map_or(default, |it| &it.name)
}

fn or_automatic(given: &Given<i64>) -> String {
    given.value().map_or(AUTOMATIC.into(), |it| it.to_string())
}

fn misfit(problem: String, first: Option<&Setting>, second: Option<&Setting>) -> Exception {
    let fault = Exception::new(problem);
    match (first, second) {
        (Some(first), Some(second)) => fault.at(&first.span).also(&second.span, "the limit"),
        (Some(only), None) | (None, Some(only)) => fault.at(&only.span),
        (None, None) => fault,
    }
}

/// The codec, and its level on librdkafka's scale.
pub fn compression(written: &mut Written) -> (Compression, Option<i32>) {
    use Compression::{Gzip, Lz4, Snappy, Zstd};
    const LEVEL: &str = "compression.level";
    const HIGHEST: i64 = 12;
    let codecs = [Compression::None, Gzip, Snappy, Lz4, Zstd].map(|it| (it.name(), it));
    let given = written.read("compression.type", |it| it.choice(&codecs));
    let codec = given.value().unwrap_or(Compression::None);
    written.show(Name::CompressionType, &given, codec.name(), "");

    let mut level = None;
    // Each with its range and the level that stands for the codec's default. The last one wins.
    for (property, is_used, range, default) in [
        ("compression.gzip.level", codec == Gzip, -1..=9, -1),
        ("compression.lz4.level", codec == Lz4, 1..=17, 9),
        ("compression.zstd.level", codec == Zstd, -131_072..=22, 0),
        (LEVEL, matches!(codec, Gzip | Lz4 | Zstd), -1..=HIGHEST, -1),
    ] {
        let Given::Yes(asked, setting) = written.read(property, |it| it.number(range)) else {
            continue;
        };
        if !is_used {
            written.ignore(
                &setting,
                &format!("the compression type is {}", codec.name()),
            );
            continue;
        }
        let (lowest, highest) = match codec {
            Gzip => (0, 9),
            Lz4 => (0, HIGHEST),
            _ => (1, HIGHEST),
        };
        let sent = if asked == default {
            -1
        } else {
            asked.clamp(lowest, highest)
        };
        if sent != asked && asked != default {
            let notice = format!("{property} is {sent}, the nearest level that librdkafka has");
            written.findings.notice(notice);
        }
        if level.is_some() {
            let notice = format!("{LEVEL} overrides compression.{}.level", codec.name());
            written.findings.notice(notice);
        }
        written.findings.show(setting.row().becomes(LEVEL, sent));
        level = Some(sent as i32);
    }
    (codec, level)
}

pub fn partitioner(written: &mut Written) -> Partitioner {
    let class = written.read_shown("partitioner.class", |setting| {
        let class = setting
            .text
            .strip_prefix("org.apache.kafka.clients.producer.");
        match class {
            _ if setting.text.is_empty() => Ok(None),
            Some("internals.DefaultPartitioner") => Ok(Some(Partitioner::Java)),
            Some("RoundRobinPartitioner") => Ok(Some(Partitioner::RoundRobin)),
            Some("UniformStickyPartitioner") => Ok(Some(Partitioner::IgnoreKeys)),
            _ => Err(setting
                .fault("names a Java class, which kput cannot run")
                .rule("only Kafka's default, round-robin and uniform sticky partitioners translate")
                .fix("remove it, and choose partitions with -KEY or -PN")),
        }
    });
    let ignores_keys = written.read("partitioner.ignore.keys", Setting::flag);
    match (class.flatten(), ignores_keys.both()) {
        (Some(class), Some((_, setting))) => {
            written.ignore(setting, "partitioner.class is set");
            class
        }
        (None, Some((&ignores, setting))) => {
            written.findings.show(setting.row());
            if ignores {
                Partitioner::IgnoreKeys
            } else {
                Partitioner::Java
            }
        }
        (class, None) => class.unwrap_or(Partitioner::Java),
    }
}
