//! What delivery is told. Values have the meaning that they have in Java's producer.

use std::time::Duration;

use secrecy::SecretString;

use super::security::Security;

#[derive(Clone, Debug)]
pub struct ProducerSettings {
    pub cluster: Cluster,
    pub client_id: String,
    pub security: Security,
    pub guarantee: Guarantee,
    pub buffer_memory: u64,
    /// Bytes as sent. `None` leaves the size to delivery, and 0 turns batching off.
    pub batch_size: Option<u32>,
    /// `None` leaves the time to delivery.
    pub linger: Option<Duration>,
    pub compression: Compression,
    /// On librdkafka's scale.
    pub compression_level: Option<i32>,
    /// `max.request.size`, which bounds one record and one batch.
    pub max_request_size: u32,
    pub max_in_flight: Option<u32>,
    pub publish_timeout: Duration,
    /// `max.block.ms`: the wait for a connection, for metadata and for a transaction call.
    pub block_timeout: Duration,
    pub reconnect: Reconnect,
    pub synchronous: bool,
    pub rate: Option<Rate>,
    pub topic_creation: TopicCreation,
    pub partitioner: Partitioner,
    /// Further librdkafka properties, each under one name. They override delivery's tuning.
    pub properties: Vec<(String, SecretString)>,
}

impl ProducerSettings {
    pub fn transaction(&self) -> Option<&TransactionSettings> {
        match &self.guarantee {
            Guarantee::Idempotent {
                idempotence: Idempotence::Transactional(transaction),
                ..
            } => Some(transaction),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cluster {
    /// A rehearsal in this process, which keeps nothing.
    Embedded,
    /// `host:port` each.
    Servers(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guarantee {
    Plain {
        acks: Acks,
        retries: u32,
        /// Keeps one batch outstanding per partition, so that a retry cannot overtake.
        ordered: bool,
    },
    /// Always at `acks=all`.
    Idempotent {
        retries: u32,
        idempotence: Idempotence,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Idempotence {
    /// Not asked for: a cluster that refuses it gets ordered plain delivery.
    Preferred,
    Required,
    Transactional(TransactionSettings),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TransactionSettings {
    pub id: String,
    /// `None` asks for as long as the cluster allows.
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acks {
    None,
    Leader,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Snappy,
    Lz4,
    Zstd,
}

impl Compression {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Gzip => "gzip",
            Self::Snappy => "snappy",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
        }
    }
}

/// How often an unreachable cluster is tried again after the first wait has run out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reconnect {
    pub times: u32,
    pub pause: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    RecordsPerSecond(u64),
    BytesPerSecond(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TopicCreation {
    /// As the cluster's `auto.create.topics.enable` decides.
    Automatic,
    Never,
    Layout {
        partitions: i32,
        replicas: Option<i32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partitioner {
    /// murmur2 of the key, and an even spread without one.
    Java,
    IgnoreKeys,
    RoundRobin,
}
