//! Each written setting has its effect, as the broker sees it.
//!
//! Times are only compared in the direction that a slow machine cannot break, or against minutes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::gate::Gate;
use super::stored::{Batch, batches};
use super::*;
use crate::rig::cluster::Cluster;
use crate::rig::proxy::{Request, Verdict, api};

const LONG_LINGER: Duration = Duration::from_secs(200);
const LONG_LINGER_SETTINGS: &str = "-LM 200000 -PTO 250000";

/// A Produce request, as it passed the proxy.
struct Produce {
    at: Instant,
    bytes: usize,
    client_id: String,
    transactional_id: Option<String>,
    acks: i16,
}

impl Produce {
    fn parse(request: &Request) -> Self {
        assert!(request.version >= 9, "only flexible versions are read");
        let [_no_tags, length_plus_one, rest @ ..] = request.body else {
            panic!("an empty request")
        };
        let (id, rest) = rest.split_at(length_plus_one.saturating_sub(1).into());
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        Self {
            at: Instant::now(),
            bytes: request.body.len(),
            client_id: text(request.client_id),
            transactional_id: (*length_plus_one > 0).then(|| text(id)),
            acks: i16::from_be_bytes(*rest.first_chunk().unwrap()),
        }
    }
}

struct Observed {
    run: Run,
    requests: Vec<Produce>,
    batches: Vec<Batch>,
}

/// Loads lines into one partition, through the proxy.
fn observe(count: usize, settings: &str, round_trip: Duration) -> Observed {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(count));
    let (topic, proxy) = (cluster.new_topic(1), cluster.proxy());
    let requests = Arc::new(Mutex::new(Vec::new()));
    let log = requests.clone();
    proxy.set_round_trip(round_trip);
    proxy.intercept(move |request| {
        if request.api == api::PRODUCE {
            log.lock().unwrap().push(Produce::parse(request));
        }
        Verdict::Pass
    });
    let commands = keyed_load(proxy.servers(), &topic, settings);

    let run = folder.kput(&[&commands, "-IF in.txt"]).ends_with(0);

    // At -ACK 0 the records may still be on their way.
    topic.wait_for_offsets(count as i64);
    assert_holds(&topic.committed(), 0..count);
    Observed {
        run,
        requests: requests.lock().unwrap().drain(..).collect(),
        batches: batches(cluster, &topic),
    }
}

fn load(count: usize, settings: &str) -> Observed {
    observe(count, settings, Duration::ZERO)
}

#[test]
fn the_level_of_acknowledgement_is_as_written_and_all_if_not() {
    for (settings, acks) in [("-ACK 0", 0), ("-ACK 1", 1), ("-ACK -1", -1), ("", -1)] {
        let Observed { run, requests, .. } = load(100, settings);

        assert!(requests.iter().all(|each| each.acks == acks), "{settings}");
        assert_eq!(
            run.stderr.contains("delivered"),
            acks != 0,
            "{}",
            run.stderr
        );
    }
}

#[test]
fn the_client_and_transactional_ids_reach_the_broker() {
    let id = fresh_name("job");

    let seen = load(100, &format!("{ADAPTER_STRING} -TID {id} -CID nightly"));

    for request in seen.requests {
        assert_eq!(request.client_id, "nightly");
        assert_eq!(request.transactional_id.as_ref(), Some(&id));
    }
}

#[test]
fn stored_batches_show_idempotence_and_transactions() {
    for (settings, expected) in [
        ("-ACK 1", (false, false)),
        ("-ACK all -RET 0", (false, false)),
        ("", (true, false)),
        (ADAPTER_STRING, (true, false)),
        (&transaction(), (true, true)),
    ] {
        for batch in load(100, settings).batches {
            let found = (batch.is_idempotent, batch.is_transactional);
            assert_eq!(found, expected, "{settings}");
        }
    }
}

#[test]
fn the_batch_size_counts_bytes_as_sent() {
    for (settings, size) in [
        ("-BS 4096", 4096),
        ("-BS 16384 -CT lz4", 16_384),
        ("-BS 16384 -CT gzip", 16_384),
        ("-BS 16384 -CT zstd", 16_384),
        ("-BS 16384 -CT snappy", 16_384),
    ] {
        let batches = load(20_000, &format!("{settings} {LONG_LINGER_SETTINGS}")).batches;

        let mut sizes: Vec<_> = batches.iter().map(|batch| batch.bytes).collect();
        sizes.sort_unstable();
        let (median, largest) = (sizes[sizes.len() / 2], sizes[sizes.len() - 1]);
        assert!(
            median > size * 2 / 3 && largest < size * 3 / 2,
            "{settings}: {sizes:?}"
        );
    }
}

#[test]
fn a_batch_size_below_one_record_sends_each_alone() {
    for settings in ["-BS 0", "-BS 50"] {
        let batches = load(40, settings).batches;

        assert!(
            batches.iter().all(|batch| batch.records == 1),
            "{batches:?}"
        );
    }
}

#[test]
fn unwritten_batches_stay_within_the_topics_limit() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(5000));
    let tight = [("max.message.bytes", "10000")];
    let topic = cluster.create_topic(&fresh_name("tight"), 1, &tight);

    folder
        .kput(&[&keyed_load(cluster.servers(), &topic, "-IF in.txt")])
        .ends_with(0);

    assert_holds(&topic.committed(), 0..5000);
}

#[test]
fn a_record_waits_for_the_linger_time() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(1);
    let mut run = Running::start(&folder, &keyed_load(cluster.servers(), &topic, "-LM 1500"));
    // The first record would also show the time to start.
    run.feed(&lines(0..1));
    run.wait_for_offsets(&topic, 1);
    let start = Instant::now();

    run.feed(&lines(1..2));
    run.wait_for_offsets(&topic, 2);

    assert!(start.elapsed() >= Duration::from_millis(1500));
    run.finish().ends_with(0);
}

#[test]
fn neither_a_full_batch_nor_the_end_of_input_waits_for_the_linger_time() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let (topic, start) = (cluster.new_topic(1), Instant::now());
    let settings = format!("-BS 4096 {LONG_LINGER_SETTINGS}");
    let mut run = Running::start(&folder, &keyed_load(cluster.servers(), &topic, &settings));

    run.feed(&lines(0..100));
    run.wait_for_offsets(&topic, 1);
    run.finish().ends_with(0);

    assert!(start.elapsed() < LONG_LINGER);
    assert_holds(&topic.committed(), 0..100);
}

#[test]
fn no_more_than_the_buffer_memory_is_unacknowledged() {
    const BUFFER: usize = 65_536;
    let round_trip = Duration::from_millis(100);

    let settings = format!("-ACK all -RET 3 -EI -BM {BUFFER} -BS {BUFFER}");
    let idempotent = observe(6000, &settings, round_trip);
    let plain = observe(
        6000,
        &format!("-ACK 1 -RET 3 -BM {BUFFER} -BS 8192"),
        round_trip,
    );

    for requests in [idempotent.requests, plain.requests] {
        for (place, first) in requests.iter().enumerate() {
            let later = requests[place..].iter();
            let unanswered = later.take_while(|each| each.at < first.at + round_trip);
            let bytes: usize = unanswered.map(|each| each.bytes).sum();
            // Kafka's framing adds about a tenth.
            assert!(bytes < BUFFER * 5 / 4, "{bytes} bytes");
        }
    }
}

#[test]
fn a_stalled_broker_stops_the_reading_of_the_input() {
    const PIECES: usize = 60;
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let (topic, proxy) = (cluster.new_topic(1), cluster.proxy());
    let gate = Gate::after_batches(&proxy, 0);
    let mut run = Running::start(&folder, &keyed_load(proxy.servers(), &topic, "-BM 2M"));
    let mut pipe = run.process().stdin.take().unwrap();
    let megabytes = Arc::new(AtomicUsize::new(0));
    let written = megabytes.clone();
    thread::spawn(move || {
        let megabyte = format!("key|{}\n", "x".repeat(9995)).repeat(100);
        for _ in 0..PIECES {
            pipe.write_all(megabyte.as_bytes()).unwrap();
            written.fetch_add(1, Ordering::SeqCst);
        }
    });
    run.wait_until("the gate", || gate.is_holding());

    thread::sleep(Duration::from_secs(2));
    let taken = megabytes.load(Ordering::SeqCst);
    drop(gate);

    assert!(taken < 20, "{taken} MB were read");
    run.finish().ends_with(0);
    assert_eq!(topic.end_offsets(), [PIECES as i64 * 100]);
}

#[test]
fn a_synchronous_load_waits_for_each_acknowledgement() {
    let round_trip = Duration::from_millis(30);

    let requests = observe(20, "-ACK 1 -SYNC", round_trip).requests;

    assert_eq!(requests.len(), 20);
    assert!(requests.is_sorted_by(|first, next| first.at + round_trip <= next.at));
}

#[test]
fn a_rate_limit_spreads_the_load() {
    // Each takes three seconds, and the first second's share may go at once.
    for settings in ["-RATE 100", "-RATE 9KB"] {
        let start = Instant::now();

        let requests = load(300, settings).requests;

        assert!(requests.last().unwrap().at >= start + Duration::from_millis(1800));
        assert!(requests.len() >= 3, "{settings}");
    }
}

/// Loads 2,000 lines in small batches, of which the third meets a broken connection.
fn load_with_a_cut(settings: &str, verdict: Verdict) -> (Run, Vec<Record>) {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(2000));
    let (topic, proxy) = (cluster.new_topic(1), cluster.proxy());
    drop(Gate::after(
        &proxy,
        vec![Verdict::Pass, Verdict::Pass, verdict],
        |_| true,
    ));
    let commands = keyed_load(proxy.servers(), &topic, settings);
    let run = folder.kput(&[&commands, "-BS 4096 -IF in.txt"]);
    (run, topic.committed())
}

#[test]
fn without_retries_a_broken_connection_fails_the_load() {
    let (run, records) = load_with_a_cut("-ACK 1 -RET 0", Verdict::CutBefore);

    run.ends_with(20);
    assert!(records.len() < 2000);
    assert!(records.is_sorted_by_key(|record| record.key_text().parse::<u32>().unwrap()));
}

#[test]
fn with_retries_every_record_arrives() {
    let (run, records) = load_with_a_cut("-ACK 1 -RET 3", Verdict::CutBefore);

    run.ends_with(0);
    let keys: std::collections::BTreeSet<_> = records.iter().map(Record::key_text).collect();
    assert_eq!(keys.len(), 2000);
}

#[test]
fn preserved_order_holds_under_retries_without_idempotence() {
    let (run, records) = load_with_a_cut("-ACK 1 -RET 3 -PMO", Verdict::CutBefore);

    run.ends_with(0);
    assert_holds(&records, 0..2000);
}

#[test]
fn unwritten_settings_retry_without_doubling() {
    let (run, records) = load_with_a_cut("", Verdict::CutAfter);

    run.ends_with(0);
    assert_holds(&records, 0..2000);
}

#[test]
fn records_without_keys_are_spread_evenly() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(60_000));
    let topic = cluster.new_topic(6);

    let run = folder.kput(&["-SRV", cluster.servers(), "-TP", &topic.name, "-IF in.txt"]);

    run.ends_with(0);
    let counts = topic.end_offsets();
    assert!(
        counts.iter().all(|count| (7000..13_000).contains(count)),
        "{counts:?}"
    );
}
