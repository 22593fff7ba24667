//! The compacted topic that keeps the newest record of each key, written inside transactions.
//!
//! Every record goes to partition 0. A partition chosen by key would move when an administrator
//! adds partitions, and a finished load would then look like a new one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::bindings::RD_KAFKA_OFFSET_BEGINNING;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::types::RDKafkaType;

use super::client::Client;
use super::error::{Cause, DeliveryError, Fault};
use super::ffi::{Fetched, TopicDescription};
use super::sender::{Sender, TICK};
use super::settings::ProducerSettings;
use super::stop::Stop;
use super::topics::TopicFacts;
use crate::message::{Message, MessageBlock, Piece};

/// The tag of a journal record, which no record of the input has.
pub const JOURNAL_TAG: u64 = usize::MAX as u64;
const REPLICAS: usize = 3;
/// After this long without a record, a reader asks whether a transaction holds it up.
const STALL: Duration = Duration::from_millis(100);

/// What a reader without a transactional id sees.
#[derive(Default)]
pub struct Survey {
    pub entries: BTreeMap<Vec<u8>, Vec<u8>>,
    /// An open transaction hides a newer record of one of the keys.
    pub is_incomplete: bool,
}

/// Which topic has a name now, and where its partitions end.
pub struct Extent {
    pub id: Option<String>,
    pub ends: Vec<i64>,
}

fn rights_fix(topic: &str) -> String {
    format!(
        "have an administrator run `kafka-topics.sh --bootstrap-server HOST:PORT --create --topic {topic} \
         --partitions 1 --config cleanup.policy=compact` if the topic is missing, and grant this user Read, \
         Write, Describe and DescribeConfigs on it; or name another topic with -CKT"
    )
}

fn unusable(topic: &str, why: impl std::fmt::Display) -> DeliveryError {
    DeliveryError::configuration(
        format!("the checkpoint topic {topic} {why}"),
        rights_fix(topic),
    )
}

impl Sender {
    /// Creates the topic if it is missing, and checks all that a later write or read could trip over.
    pub fn open_journal(&mut self, topic: &str) -> Result<(), DeliveryError> {
        let client = &self.client;
        let listing = client
            .list(Some(topic))
            .map_err(|error| match error.cause {
                Cause::Configuration => {
                    unusable(topic, format_args!("cannot be used: {}", error.problem))
                }
                _ => error,
            })?;
        if listing.partitions.is_none() {
            let settings = [
                (c"cleanup.policy", c"compact"),
                (c"segment.bytes", c"67108864"),
            ];
            client
                .create(topic, (1, listing.brokers.min(REPLICAS) as i32), &settings)?
                .map_err(|fault| {
                    unusable(
                        topic,
                        format_args!("does not exist and cannot be created: {}", fault.text),
                    )
                })?;
            client
                .await_topic(topic, client.settings.block_timeout)?
                .ok_or_else(|| unusable(topic, "did not appear"))?;
        }
        if !client.is_embedded() {
            let settings = client.required_settings(topic)?.map_err(|fault| {
                unusable(
                    topic,
                    format_args!("does not show its settings: {}", fault.text),
                )
            })?;
            let policy = settings.get("cleanup.policy").unwrap_or("unknown");
            if policy != "compact" {
                return Err(DeliveryError::configuration(
                    format!(
                        "the checkpoint topic {topic} is not compacted alone (cleanup.policy={policy}), so checkpoints would expire"
                    ),
                    format!(
                        "have an administrator run `kafka-configs.sh --bootstrap-server HOST:PORT --alter --topic {topic} \
                         --add-config cleanup.policy=compact`, or name another topic with -CKT"
                    ),
                ));
            }
        }
        match client
            .describe(topic)?
            .and_then(|description| description.rights)
        {
            Some((false, _)) => Err(unusable(topic, "may not be read by this user")),
            Some((_, false)) => Err(unusable(topic, "may not be written by this user")),
            _ => self.add_topic(
                topic,
                TopicFacts {
                    partitions: Some(1),
                    ..TopicFacts::default()
                },
            ),
        }
    }

    /// The newest committed value of a key that only this transactional id writes.
    ///
    /// Another job's open transaction ends a committed read early, so this first finds the key's
    /// newest record, committed or not, and then waits until a committed read has passed it.
    pub fn read_journal(&self, topic: &str, key: &[u8]) -> Result<Option<Vec<u8>>, DeliveryError> {
        if self.client.is_embedded() {
            return Ok(None);
        }
        Ok(read(&self.client, topic, &|found| found == key, true)?
            .entries
            .remove(key))
    }

    /// Adds a record to the open transaction. `None` deletes the key.
    pub fn write_journal(
        &mut self,
        topic: &str,
        key: &[u8],
        value: Option<&[u8]>,
    ) -> Result<(), DeliveryError> {
        let mut block = MessageBlock::default();
        let message = Message {
            record: 0,
            topic: block.topic(topic),
            partition: Some(0),
            timestamp: 0,
            key: block.copy(key),
            value: value.map_or(Piece::NULL, |value| block.copy(value)),
            headers: 0..0,
        };
        block.messages.push(message);
        self.begin()?;
        self.send(&block, JOURNAL_TAG)
    }

    /// `None` if the topic is missing.
    pub fn inspect(&mut self, topic: &str) -> Result<Option<Extent>, DeliveryError> {
        self.drain()?;
        let Some(partitions) = self.client.list(Some(topic))?.partitions else {
            return Ok(None);
        };
        Ok(Some(Extent {
            id: self.topic_id(topic)?,
            ends: self.client.end_offsets(topic, partitions)?,
        }))
    }

    /// What tells a topic from a later one of the same name, on clusters since Kafka 2.8.
    pub fn topic_id(&mut self, topic: &str) -> Result<Option<String>, DeliveryError> {
        self.drain()?;
        Ok(self.client.describe(topic)?.and_then(known_id))
    }

    /// The same, for a topic that is about to be written. A later step's missing right is found here,
    /// before earlier chunks commit.
    pub fn writable_topic_id(&mut self, topic: &str) -> Result<Option<String>, DeliveryError> {
        self.drain()?;
        let description = self.client.describe(topic)?;
        if let Some((_, false)) = description.as_ref().and_then(|found| found.rights) {
            let fault = Code::TopicAuthorizationFailed.into();
            return Err(DeliveryError::explain(&fault, Some(topic)));
        }
        Ok(description.and_then(known_id))
    }
}

/// A cluster without topic ids gives zeros.
fn known_id(description: TopicDescription) -> Option<String> {
    Some(description.id).filter(|id| id.bytes().any(|digit| digit != b'A'))
}

/// Reads the keys that `wanted` picks. It takes no transactional id, so it fences nobody.
pub fn survey_journal(
    settings: &Arc<ProducerSettings>,
    topic: &str,
    wanted: &dyn Fn(&[u8]) -> bool,
    stop: &Stop,
) -> Result<Survey, DeliveryError> {
    let own = [("isolation.level", "read_uncommitted".to_owned())];
    let client = Client::new(settings, RDKafkaType::RD_KAFKA_PRODUCER, &own, stop)?;
    match client.list(Some(topic))?.partitions {
        Some(_) => read(&client, topic, wanted, false),
        None => Ok(Survey::default()),
    }
}

fn read(
    client: &Client,
    topic: &str,
    wanted: &dyn Fn(&[u8]) -> bool,
    wait: bool,
) -> Result<Survey, DeliveryError> {
    // Unlike the end that a fetch reports, this is never behind after a change of leader.
    let end = client.end_offsets(topic, 1)?[0];
    let mut span = None;
    let everything = Scan {
        isolation: "read_uncommitted",
        from: RD_KAFKA_OFFSET_BEGINNING.into(),
        end,
        wait: true,
    };
    everything.run(client, topic, |offset, key, _| {
        if wanted(key) {
            span = Some((span.map_or(offset, |(first, _)| first), offset));
        }
    })?;
    let mut survey = Survey::default();
    if let Some((from, newest)) = span {
        let committed = Scan {
            isolation: "read_committed",
            from,
            end: newest + 1,
            wait,
        };
        survey.is_incomplete = !committed.run(client, topic, |_, key, value| match value {
            _ if !wanted(key) => {}
            Some(value) => drop(survey.entries.insert(key.to_vec(), value.to_vec())),
            None => drop(survey.entries.remove(key)),
        })?;
    }
    Ok(survey)
}

struct Scan {
    isolation: &'static str,
    from: i64,
    end: i64,
    /// Whether to wait for open transactions that stand before the end.
    wait: bool,
}

impl Scan {
    /// Returns whether it reached the end. Any fault is an error, never an empty result.
    fn run(
        &self,
        parent: &Client,
        topic: &str,
        mut each: impl FnMut(i64, &[u8], Option<&[u8]>),
    ) -> Result<bool, DeliveryError> {
        let own = [
            ("isolation.level", self.isolation),
            ("enable.partition.eof", "true"),
            ("auto.commit.enable", "false"),
            ("auto.offset.reset", "error"),
            ("check.crcs", "true"),
            ("fetch.wait.max.ms", "5"),
            ("fetch.queue.backoff.ms", "1"),
            ("fetch.error.backoff.ms", "50"),
            ("queued.max.messages.kbytes", "4096"),
        ];
        let own = own.map(|(name, value)| (name, value.to_owned()));
        let mut reader = Client::new(
            &parent.settings,
            RDKafkaType::RD_KAFKA_CONSUMER,
            &own,
            &parent.stop,
        )?;
        let unreadable =
            |fault: Fault| unusable(topic, format_args!("cannot be read: {}", fault.text));
        let handle = reader.native.open_topic(topic).map_err(unreadable)?;
        let leader = reader.list(Some(topic))?.broker;
        // This connects to the leader without the pause that a first fetch would meet.
        reader.settings_if_known(Some(topic), leader);
        reader
            .native
            .start_reading(handle, self.from)
            .map_err(unreadable)?;
        let mut advanced = Instant::now();
        let (mut is_held_up, mut has_asked) = (false, false);
        let outcome = loop {
            let step = reader.native.fetch(handle, TICK, |fetched| match fetched {
                Fetched::Record { offset, key, value } => {
                    each(offset, key.unwrap_or_default(), value);
                    Ok((offset + 1, false))
                }
                Fetched::End { offset } => Ok((offset, true)),
                Fetched::Error(fault) => Err(fault),
            });
            match step {
                Some(Ok((position, _))) if position >= self.end => break Ok(true),
                Some(Ok((_, true))) if !self.wait => break Ok(false),
                Some(Ok((_, is_at_end))) => (advanced, is_held_up) = (Instant::now(), is_at_end),
                Some(Err(fault))
                    if !fault.may_pass() && fault.code != Code::UnknownTopicOrPartition =>
                {
                    break Err(unreadable(fault));
                }
                _ => reader.serve(Duration::ZERO, |_| {}),
            }
            // A transaction that began before the first offset leaves a fetch without any end.
            if !is_held_up && !has_asked && advanced.elapsed() > STALL {
                has_asked = true;
                match reader.end_offsets(topic, 1) {
                    Ok(visible) => is_held_up = visible[0] < self.from,
                    Err(error) => break Err(error),
                }
                if is_held_up && !self.wait {
                    break Ok(false);
                }
            }
            let limit = reader.settings.block_timeout;
            if reader.stop.is_requested() {
                break Err(DeliveryError::stopped());
            } else if advanced.elapsed() > limit && is_held_up {
                break Err(DeliveryError::new(
                    Cause::Outage,
                    format!(
                        "another job's open transaction on {topic} hides this load's checkpoint"
                    ),
                    "run the job again later, or first end that transaction with `kput reset` and that job's -TID",
                ));
            } else if advanced.elapsed() > limit {
                break Err(reader.timed_out(&format!("reading {topic}"), limit));
            }
        };
        reader.native.stop_reading(handle);
        outcome
    }
}
