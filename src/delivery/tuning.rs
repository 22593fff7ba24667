//! Turns settings with Java's meaning into librdkafka's properties and the sender's own limits.

use std::time::Duration;

use super::settings::{Acks, Compression, Guarantee, Idempotence, ProducerSettings};
use super::size::uncompressed_batch_size;
use crate::message::MessageBlock;

/// Fits the default `max.message.bytes` of a topic.
const LARGEST_BATCH: usize = 1_000_000;
/// More than a request needs besides its records: headers, the topic and the transactional id.
pub const REQUEST_OVERHEAD: usize = 2048;
pub const USUAL_LINGER: Duration = Duration::from_millis(1);
/// A linger up to this is waited out rather than cut short by a flush.
const SHORT_LINGER: Duration = Duration::from_millis(5);
/// Java's `request.timeout.ms`.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Tuning {
    pub guarantee: Guarantee,
    /// Bytes of one batch, before compression.
    pub batch_bytes: usize,
    pub linger: Duration,
    pub transaction_timeout: Option<Duration>,
}

impl Tuning {
    /// `sample` holds messages like those to come.
    pub fn new(settings: &ProducerSettings, sample: Option<&MessageBlock>) -> Self {
        let batch_bytes = match (settings.batch_size, sample) {
            (None, _) => LARGEST_BATCH,
            (Some(size), Some(sample)) if settings.compression != Compression::None => {
                uncompressed_batch_size(settings.compression, size as usize, sample)
                    .min(LARGEST_BATCH.max(size as usize))
            }
            (Some(size), _) => size as usize,
        };
        Self {
            guarantee: settings.guarantee.clone(),
            batch_bytes: batch_bytes.min(settings.max_request_size as usize),
            linger: if settings.synchronous {
                Duration::ZERO
            } else {
                settings.linger.unwrap_or(USUAL_LINGER)
            },
            transaction_timeout: None,
        }
    }

    /// Without idempotence, librdkafka lets a batch overtake one that is retried, even with one
    /// request in flight. Order then needs rounds: one batch a partition, and a wait for them all.
    pub fn sends_in_rounds(&self) -> bool {
        matches!(self.guarantee, Guarantee::Plain { acks, ordered: true, .. } if acks != Acks::None)
    }

    pub fn lingers_long(&self) -> bool {
        self.linger > SHORT_LINGER
    }

    pub fn keeps_order(&self) -> bool {
        self.sends_in_rounds() || matches!(self.guarantee, Guarantee::Idempotent { .. })
    }

    pub fn publish_timeout(&self, settings: &ProducerSettings) -> Duration {
        settings
            .publish_timeout
            .min(self.transaction_timeout.unwrap_or(Duration::MAX))
    }

    pub fn properties(&self, settings: &ProducerSettings) -> Vec<(&'static str, String)> {
        let milliseconds = |time: Duration| time.as_millis().min(i32::MAX as u128).to_string();
        let timeout = self.publish_timeout(settings);
        let longest_linger = timeout
            .saturating_sub(Duration::from_millis(1))
            .min(Duration::from_secs(900));
        // In a round nothing may leave before the flush, so that no batch is split in two.
        let (linger, batch_bytes) = match self.sends_in_rounds() && !settings.synchronous {
            true => (longest_linger, self.batch_bytes + REQUEST_OVERHEAD),
            false => (self.linger.min(longest_linger), self.batch_bytes.max(1)),
        };
        let mut properties = vec![
            ("batch.size", batch_bytes.to_string()),
            // librdkafka reserves room for this many messages in each request.
            (
                "batch.num.messages",
                (batch_bytes / 8).clamp(1, 1_000_000).to_string(),
            ),
            ("linger.ms", milliseconds(linger)),
            ("compression.type", settings.compression.name().to_owned()),
            ("message.timeout.ms", milliseconds(timeout)),
            (
                "socket.timeout.ms",
                milliseconds(REQUEST_TIMEOUT.min(timeout).max(Duration::from_millis(100))),
            ),
            // The sender does its own accounting, which counts keys and headers too.
            (
                "message.max.bytes",
                (settings.max_request_size as usize + REQUEST_OVERHEAD)
                    .min(1_000_000_000)
                    .to_string(),
            ),
            ("queue.buffering.max.messages", "0".to_owned()),
            ("queue.buffering.max.kbytes", i32::MAX.to_string()),
            // So that end offsets count the records of open transactions.
            ("isolation.level", "read_uncommitted".to_owned()),
        ];
        properties.extend(
            settings
                .compression_level
                .map(|level| ("compression.level", level.to_string())),
        );
        properties.extend(
            settings
                .max_in_flight
                .map(|most| ("max.in.flight.requests.per.connection", most.to_string())),
        );
        let (acks, retries) = match &self.guarantee {
            Guarantee::Plain { acks, retries, .. } => (*acks, *retries),
            Guarantee::Idempotent {
                retries,
                idempotence,
            } => {
                properties.push(("enable.idempotence", "true".to_owned()));
                if let Idempotence::Transactional(transaction) = idempotence {
                    properties.push(("transactional.id", transaction.id.clone()));
                }
                (Acks::All, *retries)
            }
        };
        properties.extend(
            self.transaction_timeout
                .map(|time| ("transaction.timeout.ms", milliseconds(time))),
        );
        let acks = match acks {
            Acks::None => "0",
            Acks::Leader => "1",
            Acks::All => "all",
        };
        properties.extend([("acks", acks.to_owned()), ("retries", retries.to_string())]);
        properties
    }
}
