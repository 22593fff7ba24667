//! What the cluster says about its topics, and the creation of missing ones.

use std::ffi::CStr;
use std::time::{Duration, Instant};

use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::types::RDKafkaType;
use rdkafka::{Offset, TopicPartitionList};

use super::client::Client;
use super::error::{DeliveryError, Fault};
use super::ffi::TopicDescription;
use super::settings::TopicCreation;

const FIRST_SLICE: Duration = Duration::from_millis(400);
/// How long a topic may take to appear when the cluster does not say whether it creates topics.
const AUTOMATIC_CREATION_WAIT: Duration = Duration::from_secs(3);
/// How long to wait for settings that a load can do without.
const OPTIONAL_WAIT: Duration = Duration::from_secs(5);
pub const EMBEDDED_PARTITIONS: i32 = 4;

#[derive(Clone, Copy, Debug, Default)]
pub struct TopicFacts {
    /// `None` while the topic does not exist.
    pub partitions: Option<i32>,
    /// Its `max.message.bytes`, if this user may see it.
    pub size_limit: Option<usize>,
    pub stamps_on_arrival: bool,
    pub needs_keys: bool,
}

pub struct Listing {
    pub partitions: Option<i32>,
    /// A live broker, and if possible one that the load will write to.
    pub broker: i32,
    pub brokers: usize,
}

pub struct Settings(Vec<(String, String)>);

impl Settings {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|entry| entry.0 == name)
            .map(|entry| entry.1.as_str())
    }
}

impl Client {
    /// Asks about one topic, or with `None` only about the brokers.
    pub(super) fn list(&self, topic: Option<&str>) -> Result<Listing, DeliveryError> {
        // rdkafka would ask for all topics. Every cluster answers this name with its brokers.
        let name = topic.unwrap_or("__transaction_state");
        let answer = self.persist("connecting to the cluster", FIRST_SLICE, |wait| {
            let metadata = self.native.client().fetch_metadata(Some(name), wait)?;
            let (Some(first), Some(entry)) =
                (metadata.brokers().first(), metadata.topics().first())
            else {
                return Err(Code::BrokerNotAvailable.into());
            };
            let partitions = match entry.error().map(Code::from) {
                _ if topic.is_none() => None,
                None if entry.partitions().is_empty() => {
                    return Err(Code::LeaderNotAvailable.into());
                }
                None => Some(entry.partitions().len() as i32),
                Some(Code::UnknownTopicOrPartition) => None,
                Some(code) => return Err(code.into()),
            };
            let leader = entry
                .partitions()
                .iter()
                .map(|partition| partition.leader())
                .find(|&id| id >= 0);
            Ok(Listing {
                partitions,
                broker: leader.unwrap_or(first.id()),
                brokers: metadata.brokers().len(),
            })
        })?;
        answer.map_err(|fault| DeliveryError::explain(&fault, topic))
    }

    /// The settings of a topic or a broker. Asking also connects to that broker, which
    /// librdkafka by itself would do only after a pause.
    pub(super) fn settings_if_known(&self, topic: Option<&str>, broker: i32) -> Option<Settings> {
        let wait = OPTIONAL_WAIT.min(self.settings.block_timeout);
        let answer = self.native.describe_settings(topic, broker, wait);
        answer
            .inspect_err(|fault| log::debug!("settings are not shown: {}", fault.text))
            .ok()
            .map(Settings)
    }

    /// Asks until the broker that answers knows the topic too.
    pub(super) fn ask_about<T>(
        &self,
        topic: &str,
        ask: impl Fn(i32, Duration) -> Result<T, Fault>,
    ) -> Result<Result<T, Fault>, DeliveryError> {
        let mut broker = self.list(Some(topic))?.broker;
        let started = Instant::now();
        self.persist(
            &format!("asking about topic {topic}"),
            FIRST_SLICE,
            |wait| {
                ask(broker, wait).map_err(|fault| {
                    broker = self
                        .list(Some(topic))
                        .map_or(broker, |listing| listing.broker);
                    let lags = fault.code == Code::UnknownTopicOrPartition
                        && started.elapsed() < AUTOMATIC_CREATION_WAIT;
                    Fault {
                        retriable: lags,
                        ..fault
                    }
                })
            },
        )
    }

    pub(super) fn required_settings(
        &self,
        topic: &str,
    ) -> Result<Result<Settings, Fault>, DeliveryError> {
        self.ask_about(topic, |broker, wait| {
            self.native
                .describe_settings(Some(topic), broker, wait)
                .map(Settings)
        })
    }

    /// The topic's id and this user's rights on it, as far as the cluster tells them.
    pub(super) fn describe(&self, topic: &str) -> Result<Option<TopicDescription>, DeliveryError> {
        if self.is_embedded() {
            return Ok(None);
        }
        Ok(self
            .ask_about(topic, |broker, wait| {
                self.native.describe_topic(topic, broker, wait)
            })?
            .ok())
    }

    pub(super) fn facts(&self, topic: &str, listing: &Listing) -> TopicFacts {
        let settings = self.settings_if_known(Some(topic), listing.broker);
        let setting = |name| settings.as_ref().and_then(|settings| settings.get(name));
        TopicFacts {
            partitions: listing.partitions,
            size_limit: setting("max.message.bytes").and_then(|limit| limit.parse().ok()),
            stamps_on_arrival: setting("message.timestamp.type") == Some("LogAppendTime"),
            needs_keys: setting("cleanup.policy").is_some_and(|policy| policy.contains("compact")),
        }
    }

    /// The offset after the last record of each partition, committed or not.
    pub(super) fn end_offsets(
        &self,
        topic: &str,
        partitions: i32,
    ) -> Result<Vec<i64>, DeliveryError> {
        let answer = self.persist(
            &format!("asking where topic {topic} ends"),
            FIRST_SLICE,
            |wait| {
                let mut list = TopicPartitionList::new();
                for partition in 0..partitions {
                    list.add_partition_offset(topic, partition, Offset::End)?;
                }
                let ends = self.native.list_offsets(&mut list, wait).and_then(|()| {
                    let ends = list.elements().into_iter().map(|entry| {
                        match (entry.error(), entry.offset()) {
                            (Ok(()), Offset::Offset(end)) => Ok(end),
                            (Ok(()), _) => Err(Fault::from(Code::LeaderNotAvailable)),
                            (Err(error), _) => Err(error.into()),
                        }
                    });
                    ends.collect()
                });
                ends.map_err(|fault| {
                    // A leader may not know a new topic yet, or may have moved.
                    let _ = self.native.client().fetch_metadata(Some(topic), wait);
                    Fault {
                        retriable: fault.code != Code::TopicAuthorizationFailed,
                        ..fault
                    }
                })
            },
        )?;
        answer.map_err(|fault| DeliveryError::explain(&fault, Some(topic)))
    }

    /// Creates a missing topic as -CTP says. `helper` keeps the client that may create by asking.
    pub(super) fn create_missing(
        &self,
        topic: &str,
        broker: i32,
        helper: &mut Option<Client>,
    ) -> Result<Listing, DeliveryError> {
        let missing = |why: &str| {
            DeliveryError::configuration(
                format!("topic {topic} does not exist, and {why}"),
                "correct -TP, have the topic created, or give -CTP partitions[:replicas]",
            )
        };
        let mut wait = self.settings.block_timeout;
        match self.settings.topic_creation {
            TopicCreation::Never => return Err(missing("-CTP is never")),
            TopicCreation::Layout {
                partitions,
                replicas,
            } => self
                .create(topic, (partitions, replicas.unwrap_or(-1)), &[])?
                .map_err(|fault| {
                    DeliveryError::configuration(
                        format!("topic {topic} cannot be created: {}", fault.text),
                        format!("correct -CTP, or grant Create on topic {topic}"),
                    )
                })?,
            TopicCreation::Automatic if self.is_embedded() => {
                let _ = self.create(topic, (EMBEDDED_PARTITIONS, 1), &[])?;
            }
            TopicCreation::Automatic => {
                let settings = self.settings_if_known(None, broker);
                match settings
                    .as_ref()
                    .and_then(|settings| settings.get("auto.create.topics.enable"))
                {
                    Some("false") => {
                        return Err(missing("the cluster does not create topics by itself"));
                    }
                    Some(_) => {}
                    None => wait = wait.min(AUTOMATIC_CREATION_WAIT),
                }
                let helper = match helper {
                    Some(helper) => helper,
                    None => {
                        let own = [("allow.auto.create.topics", "true".to_owned())];
                        helper.insert(Client::new(
                            &self.settings,
                            RDKafkaType::RD_KAFKA_PRODUCER,
                            &own,
                            &self.stop,
                        )?)
                    }
                };
                helper.list(Some(topic))?;
            }
        }
        if let Some(listing) = self.await_topic(topic, wait.min(AUTOMATIC_CREATION_WAIT))? {
            return Ok(listing);
        }
        if let Some(twin) = self.twin_of(topic) {
            return Err(missing(&format!(
                "Kafka refuses it beside topic {twin}, which differs only in . and _"
            )));
        }
        self.await_topic(topic, wait.saturating_sub(AUTOMATIC_CREATION_WAIT))?
            .ok_or_else(|| missing("the cluster did not create it"))
    }

    /// A broker that is asked to create a topic does not tell why the controller refused.
    fn twin_of(&self, topic: &str) -> Option<String> {
        if !topic.contains(['.', '_']) {
            return None;
        }
        let alike = |name: &str| name.replace('.', "_");
        let all = self
            .native
            .client()
            .fetch_metadata(None, OPTIONAL_WAIT)
            .ok()?;
        let mut names = all.topics().iter().map(|other| other.name());
        let twin = names.find(|&name| name != topic && alike(name) == alike(topic));
        twin.map(str::to_owned)
    }

    pub(super) fn create(
        &self,
        topic: &str,
        layout: (i32, i32),
        settings: &[(&CStr, &CStr)],
    ) -> Result<Result<(), Fault>, DeliveryError> {
        if let Some(cluster) = self.native.client().mock_cluster() {
            return Ok(cluster
                .create_topic(topic, layout.0, 1)
                .map_err(Fault::from));
        }
        self.persist(
            &format!("creating topic {topic}"),
            FIRST_SLICE * 4,
            |wait| match self.native.create_topic(topic, layout, settings, wait) {
                Err(fault) if fault.code == Code::TopicAlreadyExists => Ok(()),
                other => other,
            },
        )
    }

    /// Waits until a new topic is listed and each of its leaders answers. A batch that is
    /// refused before then could be overtaken by the next one.
    pub(super) fn await_topic(
        &self,
        topic: &str,
        wait: Duration,
    ) -> Result<Option<Listing>, DeliveryError> {
        let started = Instant::now();
        loop {
            let listing = self.list(Some(topic))?;
            if let Some(partitions) = listing.partitions {
                self.end_offsets(topic, partitions)?;
                return Ok(Some(listing));
            }
            if self.stop.is_requested() {
                return Err(DeliveryError::stopped());
            }
            if started.elapsed() > wait {
                return Ok(None);
            }
            std::thread::sleep(
                (started.elapsed() / 8).clamp(Duration::from_millis(5), Duration::from_millis(200)),
            );
        }
    }
}
