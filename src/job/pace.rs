//! How many records go into a block, and when the next block may leave.

use std::time::{Duration, Instant};

use crate::config::{CommitInterval, Job};
use crate::delivery::Rate;
use crate::input::Block;
use crate::message::MessageBlock;

/// A throttled load sends about this many blocks a second.
const BLOCKS_PER_SECOND: u64 = 50;
/// With -SYNC a block takes one round trip a record, and the clock is looked at between blocks.
const SYNCHRONOUS_RECORDS: u64 = 16;
/// A late block may be made up for by this much, and a long pause earns no burst.
const CATCH_UP: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Default)]
pub struct BlockSize {
    rate: Option<Rate>,
    synchronous: bool,
    /// Blocks end at multiples of this, where the load commits.
    chunk: Option<u64>,
    records_read: u64,
    record_bytes: Option<u64>,
}

impl BlockSize {
    /// `uncommitted` records of the current chunk were read by an earlier step.
    pub fn for_load(job: &Job, uncommitted: u64) -> Self {
        let chunk = match job.commit_interval {
            Some(CommitInterval::Records(records)) => Some(records),
            _ => None,
        };
        Self {
            rate: job.producer.rate,
            synchronous: job.producer.synchronous,
            chunk,
            records_read: uncommitted,
            record_bytes: None,
        }
    }

    pub fn most_records(&self) -> usize {
        let throttled = self.rate.map(|rate| match rate {
            Rate::RecordsPerSecond(records) => records / BLOCKS_PER_SECOND,
            Rate::BytesPerSecond(bytes) => self
                .record_bytes
                .map_or(1, |size| bytes / BLOCKS_PER_SECOND / size),
        });
        let to_commit = self.chunk.map(|chunk| chunk - self.records_read % chunk);
        let limits = [
            throttled,
            to_commit,
            self.synchronous.then_some(SYNCHRONOUS_RECORDS),
        ];
        limits
            .into_iter()
            .flatten()
            .min()
            .map_or(usize::MAX, |most| most.max(1) as usize)
    }

    pub fn note(&mut self, block: &Block) {
        if let Some(last) = block.len().checked_sub(1) {
            self.records_read += block.len() as u64;
            let bytes = block.range(last).end.saturating_sub(block.range(0).start);
            self.record_bytes = Some((bytes / block.len()).max(1) as u64);
        }
    }
}

/// How long these messages take at a rate.
pub fn time_at(rate: Rate, block: &MessageBlock) -> Duration {
    let (amount, per_second) = match rate {
        Rate::RecordsPerSecond(records) => (block.messages.len(), records),
        Rate::BytesPerSecond(bytes) => (
            block
                .messages
                .iter()
                .map(|message| block.view(message).size())
                .sum(),
            bytes,
        ),
    };
    Duration::from_secs_f64(amount as f64 / per_second.max(1) as f64)
}

pub struct Throttle {
    rate: Rate,
    due: Option<Instant>,
}

impl Throttle {
    pub fn new(rate: Rate) -> Self {
        Self { rate, due: None }
    }

    /// The time until the next block may leave.
    pub fn delay(&self) -> Duration {
        self.due.map_or(Duration::ZERO, |due| {
            due.saturating_duration_since(Instant::now())
        })
    }

    pub fn charge(&mut self, block: &MessageBlock) {
        let now = Instant::now();
        let start = self.due.filter(|&due| now < due + CATCH_UP).unwrap_or(now);
        self.due = Some(start + time_at(self.rate, block));
    }
}
