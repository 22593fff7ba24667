//! Gives each message its partition, and finds those that their topic could not take.

use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use super::error::DeliveryError;
use super::settings::{Compression, Partitioner, ProducerSettings};
use super::size::{BATCH_HEADER, compressed_alone, wire_size};
use super::topics::TopicFacts;
use crate::message::{Message, MessageBlock};

/// Messages without a key move on to the next partition after this many bytes, as in Java.
const SPREAD_BYTES: usize = 16_384;
pub const MAX_TOPICS: usize = 10_000;

pub enum Refusal {
    TooLarge {
        size: usize,
        limit: usize,
        setting: &'static str,
    },
    NoSuchPartition {
        partition: i32,
        topic: Arc<str>,
        partitions: i32,
    },
    TimestampGoesBack {
        partition: i32,
    },
    NoKey {
        topic: Arc<str>,
    },
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooLarge {
                size,
                limit,
                setting,
            } => write!(
                out,
                "the message has {size} bytes and does not fit the limit of {limit} with its framing; raise {setting}"
            ),
            Self::NoSuchPartition {
                partition,
                topic,
                partitions,
            } => write!(
                out,
                "partition {partition} does not exist: topic {topic} has partitions 0 to {}",
                partitions - 1
            ),
            Self::TimestampGoesBack { partition } => write!(
                out,
                "its timestamp is earlier than the one before it in partition {partition}; sort the input, or give -TSO any"
            ),
            Self::NoKey { topic } => {
                write!(
                    out,
                    "it has no key, which the compacted topic {topic} needs; give -KEY or -KSEP"
                )
            }
        }
    }
}

struct Route {
    topic: Arc<str>,
    facts: TopicFacts,
    /// Messages up to this size need no closer look.
    safe_size: usize,
    spread_partition: u32,
    spread_bytes: usize,
    timestamps: HashMap<i32, i64>,
}

pub struct Router {
    partitioner: Partitioner,
    compression: Compression,
    spread_bytes: usize,
    limit: (usize, &'static str),
    routes: Vec<Route>,
    by_name: HashMap<Arc<str>, usize>,
    /// The route of each topic id of the current block.
    by_id: Vec<Option<usize>>,
    /// Timestamps of an earlier run, for topics not met yet.
    earlier: HashMap<String, HashMap<i32, i64>>,
}

impl Router {
    pub fn new(settings: &ProducerSettings) -> Self {
        let request = (
            settings.max_request_size as usize,
            "max.request.size with -AP, and the topic's max.message.bytes",
        );
        Self {
            partitioner: settings.partitioner,
            compression: settings.compression,
            spread_bytes: match settings.partitioner {
                Partitioner::RoundRobin => 0,
                _ => settings
                    .batch_size
                    .map_or(SPREAD_BYTES, |size| size as usize),
            },
            limit: request.min((settings.buffer_memory as usize, "-BM")),
            routes: Vec::new(),
            by_name: HashMap::new(),
            by_id: Vec::new(),
            earlier: HashMap::new(),
        }
    }

    /// The largest message that the producer's own settings allow, and the setting that says so.
    pub fn limit(&self) -> (usize, &'static str) {
        self.limit
    }

    /// Sets the partition of each message, if its topic's layout is known. Messages that are
    /// refused leave the block, and are listed by their record.
    pub fn route(
        &mut self,
        block: &mut MessageBlock,
        strict_timestamps: bool,
        look_up: &mut dyn FnMut(&str) -> Result<TopicFacts, DeliveryError>,
    ) -> Result<Vec<(u32, Refusal)>, DeliveryError> {
        self.by_id.clear();
        self.by_id.resize(block.topics().len(), None);
        let mut refused = Vec::new();
        for index in 0..block.messages.len() {
            let message = &block.messages[index];
            let id = message.topic.index();
            let route = match self.by_id[id] {
                Some(route) => route,
                None => {
                    let route = self.find_route(&block.topics()[id], look_up)?;
                    *self.by_id[id].insert(route)
                }
            };
            match self.place(route, block, message, strict_timestamps) {
                Ok(partition) => block.messages[index].partition = partition,
                Err(refusal) => refused.push((message.record, refusal)),
            }
        }
        if !refused.is_empty() {
            block.remove(|record| {
                refused
                    .binary_search_by_key(&record, |entry| entry.0)
                    .is_ok()
            });
        }
        Ok(refused)
    }

    #[inline]
    fn place(
        &mut self,
        route: usize,
        block: &MessageBlock,
        message: &Message,
        strict: bool,
    ) -> Result<Option<i32>, Refusal> {
        let size = wire_size(block, message);
        if size > self.routes[route].safe_size {
            self.check_size(self.routes[route].facts, block, message)?;
        }
        let route = &mut self.routes[route];
        let key = block.bytes(message.key);
        if key.is_none() && route.facts.needs_keys {
            return Err(Refusal::NoKey {
                topic: route.topic.clone(),
            });
        }
        let partition = match (message.partition, route.facts.partitions, key) {
            (Some(partition), Some(partitions), _) if partition >= partitions => {
                return Err(Refusal::NoSuchPartition {
                    partition,
                    topic: route.topic.clone(),
                    partitions,
                });
            }
            (Some(partition), ..) => partition,
            (None, None, _) => return Ok(None),
            (None, Some(partitions), Some(key)) if self.partitioner == Partitioner::Java => {
                partition_of(key, partitions)
            }
            (None, Some(partitions), _) => {
                if route.spread_bytes > 0 && route.spread_bytes + size > self.spread_bytes {
                    route.spread_partition = (route.spread_partition + 1) % partitions as u32;
                    route.spread_bytes = 0;
                }
                route.spread_bytes += size;
                route.spread_partition as i32
            }
        };
        if message.timestamp != 0 && strict {
            let latest = route.timestamps.entry(partition).or_default();
            if message.timestamp < *latest {
                return Err(Refusal::TimestampGoesBack { partition });
            }
            *latest = message.timestamp;
        }
        Ok(Some(partition))
    }

    #[cold]
    fn check_size(
        &self,
        facts: TopicFacts,
        block: &MessageBlock,
        message: &Message,
    ) -> Result<(), Refusal> {
        let view = block.view(message);
        let size = view.size();
        let (limit, setting) = self.limit;
        if BATCH_HEADER + wire_size(block, message) > limit {
            return Err(Refusal::TooLarge {
                size,
                limit,
                setting,
            });
        }
        match facts.size_limit {
            // The topic judges a message as it arrives, after compression.
            Some(limit) if compressed_alone(self.compression, view) > limit => {
                Err(Refusal::TooLarge {
                    size,
                    limit,
                    setting: "the topic's max.message.bytes",
                })
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn find_route(
        &mut self,
        topic: &Arc<str>,
        look_up: &mut dyn FnMut(&str) -> Result<TopicFacts, DeliveryError>,
    ) -> Result<usize, DeliveryError> {
        if let Some(&route) = self.by_name.get(topic) {
            return Ok(route);
        }
        if self.routes.len() == MAX_TOPICS {
            let problem = format!("the input names more than {MAX_TOPICS} topics");
            return Err(DeliveryError::configuration(
                problem,
                "check that -TP takes the right field",
            ));
        }
        let facts = look_up(topic)?;
        let limit = self.limit.0.min(facts.size_limit.unwrap_or(usize::MAX));
        self.routes.push(Route {
            topic: topic.clone(),
            facts,
            safe_size: limit.saturating_sub(BATCH_HEADER),
            // A random start spreads many small loads too.
            spread_partition: RandomState::new().hash_one(topic) as u32
                % facts.partitions.unwrap_or(1) as u32,
            spread_bytes: 0,
            timestamps: self.earlier.remove(&**topic).unwrap_or_default(),
        });
        self.by_name.insert(topic.clone(), self.routes.len() - 1);
        Ok(self.routes.len() - 1)
    }

    pub fn latest_timestamp(&self, topic: &str, partition: i32) -> Option<i64> {
        let timestamps = match self.by_name.get(topic) {
            Some(&route) => &self.routes[route].timestamps,
            None => self.earlier.get(topic)?,
        };
        timestamps.get(&partition).copied()
    }

    /// Continues the order rule of a load that resumes.
    pub fn recall_timestamp(&mut self, topic: &str, partition: i32, timestamp: i64) {
        self.earlier
            .entry(topic.to_owned())
            .or_default()
            .insert(partition, timestamp);
    }
}

/// The partition that Java's producer picks for a key: MurmurHash2 with Kafka's seed.
#[inline]
fn partition_of(key: &[u8], partitions: i32) -> i32 {
    const MIX: u32 = 0x5bd1_e995;
    let mut hash = 0x9747_b28c ^ key.len() as u32;
    let (words, tail) = key.as_chunks::<4>();
    for word in words {
        let word = u32::from_le_bytes(*word).wrapping_mul(MIX);
        hash = hash.wrapping_mul(MIX) ^ (word ^ word >> 24).wrapping_mul(MIX);
    }
    if !tail.is_empty() {
        let rest = tail
            .iter()
            .rev()
            .fold(0, |rest, &byte| rest << 8 | u32::from(byte));
        hash = (hash ^ rest).wrapping_mul(MIX);
    }
    hash = (hash ^ hash >> 13).wrapping_mul(MIX);
    (((hash ^ hash >> 15) & 0x7fff_ffff) % partitions as u32) as i32
}

#[cfg(test)]
mod tests {
    use super::partition_of;

    #[test]
    fn keys_land_where_java_puts_them() {
        assert_eq!(partition_of(b"TT0124", 15), 10);
        assert_eq!(partition_of(b"100:48069", 12), 9);
    }
}
