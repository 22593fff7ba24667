//! The books of the messages that librdkafka holds, and of what became of those that it held.

use std::collections::VecDeque;
use std::sync::Arc;

use rdkafka::error::RDKafkaErrorCode as Code;

use super::ffi::{Fate, Report};

/// What librdkafka allocates for a message besides its bytes.
pub const MESSAGE_OVERHEAD: usize = 200;

/// One partition.
#[derive(Default)]
pub struct Lane {
    pub topic: usize,
    pub partition: i32,
    /// The most bytes that may await an answer, which also bounds a batch.
    pub quota: usize,
    /// Bytes that are staged or await an answer.
    pub bytes: usize,
    /// Indices of the block in hand that are not yet given to librdkafka.
    pub staged: Vec<u32>,
    pub staged_bytes: usize,
    /// Messages and bytes of each handover that is not wholly answered.
    handovers: VecDeque<(usize, usize)>,
    stored: Stored,
    /// The end of the last answered batch, kept across tallies.
    end_offset: i64,
}

/// What one partition has acknowledged.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stored {
    pub messages: u64,
    /// The first and the last offset, if the brokers told them.
    pub offsets: Option<(i64, i64)>,
}

impl Stored {
    pub fn add(&mut self, other: Stored) {
        self.messages += other.messages;
        self.offsets = match (self.offsets, other.offsets) {
            (Some(old), Some(new)) => Some((old.0.min(new.0), old.1.max(new.1))),
            (old, new) => old.or(new),
        };
    }
}

/// What the brokers have answered since the last tally.
#[derive(Default)]
pub struct Tally {
    pub partitions: Vec<(Arc<str>, i32, Stored)>,
    /// Messages that failed, but may be in the log.
    pub in_doubt: u64,
}

impl Tally {
    pub fn messages(&self) -> u64 {
        self.partitions.iter().map(|entry| entry.2.messages).sum()
    }
}

#[derive(Clone, Copy)]
pub struct Acknowledgement {
    pub tag: u64,
    /// -1 if the broker was not asked for an answer.
    pub offset: i64,
    /// As the broker stored it, if it is known.
    pub timestamp: Option<i64>,
}

pub enum Trouble {
    Failed {
        topic: usize,
        fate: Fate,
    },
    /// A batch was stored before the end of the one that came before it.
    Shrunk {
        topic: usize,
        partition: i32,
    },
}

#[derive(Default)]
pub struct Window {
    pub lanes: Vec<Lane>,
    /// The lane of partition 0 of each topic, with the topic's name.
    pub topics: Vec<(usize, Arc<str>)>,
    /// Memory of all that is staged or awaits an answer.
    pub memory: usize,
    pub unanswered: usize,
    pub answered_well: u64,
    pub in_order: bool,
    /// The embedded cluster reports a made-up time for every message.
    pub has_true_clock: bool,
    pub acknowledgements: Option<Vec<Acknowledgement>>,
    pub trouble: Option<Trouble>,
    in_doubt: u64,
}

impl Window {
    pub fn add_topic(&mut self, name: Arc<str>, partitions: i32) {
        let topic = self.topics.len();
        self.topics.push((self.lanes.len(), name));
        self.lanes.extend((0..partitions).map(|partition| Lane {
            topic,
            partition,
            ..Lane::default()
        }));
    }

    /// The bytes of the messages themselves.
    pub fn content(&self) -> usize {
        self.memory - self.unanswered * MESSAGE_OVERHEAD
    }

    /// Books the staged messages of a lane, of which librdkafka took `queued`.
    pub fn handed_over(&mut self, lane: usize, queued: usize) {
        let lane = &mut self.lanes[lane];
        let bytes = std::mem::take(&mut lane.staged_bytes);
        self.memory -= (lane.staged.len() - queued) * MESSAGE_OVERHEAD;
        lane.staged.clear();
        if queued == 0 {
            lane.bytes -= bytes;
            self.memory -= bytes;
        } else {
            lane.handovers.push_back((queued, bytes));
            self.unanswered += queued;
        }
    }

    /// A good report is booked from its first message alone, unless each offset is wanted.
    pub fn book(&mut self, mut report: Report) {
        let mut topic = None;
        let Some(first) = report.next(&mut topic) else {
            return;
        };
        let Some(topic) = topic else { return };
        if report.failed {
            let rest = std::iter::from_fn(|| report.next(&mut Some(topic)));
            for fate in std::iter::once(first).chain(rest) {
                self.book_failure(topic, fate);
            }
            return;
        }
        let (count, offset) = (report.count, first.offset.max(-1));
        let lane = self.release(topic, first.partition, count);
        let lane = &mut self.lanes[lane];
        let offsets = (offset >= 0).then_some((offset, offset + count as i64 - 1));
        lane.stored.add(Stored {
            messages: count as u64,
            offsets,
        });
        if let Some((_, last)) = offsets {
            if self.in_order && offset < lane.end_offset {
                self.trouble = Some(Trouble::Shrunk {
                    topic,
                    partition: first.partition,
                });
            }
            lane.end_offset = last + 1;
        }
        self.answered_well += count as u64;
        if let Some(acknowledgements) = &mut self.acknowledgements {
            let rest = std::iter::from_fn(|| report.next(&mut Some(topic)));
            let fates = std::iter::once(first).chain(rest);
            acknowledgements.extend(fates.map(|fate| Acknowledgement {
                tag: fate.tag,
                offset: fate.offset.max(-1),
                timestamp: self.has_true_clock.then_some(fate.timestamp),
            }));
        }
    }

    fn book_failure(&mut self, topic: usize, fate: Fate) {
        self.release(topic, fate.partition, 1);
        self.in_doubt += u64::from(fate.maybe_stored);
        // Purged messages may be reported before the one that caused the purge.
        let is_consequence = |code| {
            matches!(
                code,
                Code::PurgeQueue | Code::PurgeInflight | Code::InvalidDifferentRecord
            )
        };
        let explains_more = match &self.trouble {
            None => true,
            Some(Trouble::Failed { fate: known, .. }) => {
                is_consequence(known.code) && !is_consequence(fate.code)
            }
            Some(Trouble::Shrunk { .. }) => false,
        };
        if explains_more {
            self.trouble = Some(Trouble::Failed { topic, fate });
        }
    }

    /// Frees the room of a lane's oldest messages, and returns the lane.
    fn release(&mut self, topic: usize, partition: i32, mut count: usize) -> usize {
        let index = self.topics[topic].0 + partition.max(0) as usize;
        let lane = &mut self.lanes[index];
        self.unanswered -= count;
        self.memory -= count * MESSAGE_OVERHEAD;
        while count > 0
            && let Some((messages, bytes)) = lane.handovers.front_mut()
        {
            let taken = count.min(*messages);
            count -= taken;
            *messages -= taken;
            if *messages == 0 {
                lane.bytes -= *bytes;
                self.memory -= *bytes;
                lane.handovers.pop_front();
            }
        }
        index
    }

    /// How long each partition written since the last tally is at least, once all is acknowledged.
    pub fn least_ends(&self) -> impl Iterator<Item = (&str, i32, i64)> {
        let used = self
            .lanes
            .iter()
            .filter(|lane| lane.stored.messages > 0 || !lane.handovers.is_empty());
        used.map(|lane| {
            let unanswered: usize = lane.handovers.iter().map(|handover| handover.0).sum();
            (
                &*self.topics[lane.topic].1,
                lane.partition,
                lane.end_offset + unanswered as i64,
            )
        })
    }

    /// Messages still unanswered count as in doubt.
    pub fn take_tally(&mut self) -> Tally {
        let used = self
            .lanes
            .iter_mut()
            .filter(|lane| lane.stored.messages > 0);
        let entry = |lane: &mut Lane| {
            (
                self.topics[lane.topic].1.clone(),
                lane.partition,
                std::mem::take(&mut lane.stored),
            )
        };
        Tally {
            partitions: used.map(entry).collect(),
            in_doubt: std::mem::take(&mut self.in_doubt) + self.unanswered as u64,
        }
    }
}
