//! Administers a cluster over a plain listener, with none of kput's code.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::admin::{
    AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication, TopicResult,
};
use rdkafka::client::DefaultClientContext;
use rdkafka::error::{KafkaResult, RDKafkaErrorCode};
use rdkafka::metadata::{Metadata, MetadataPartition};
use rdkafka::producer::{BaseProducer, Producer};

use super::process::{PATIENCE, wait_for, wait_until};
use super::topic::Topic;

/// The wait for one answer, after which the question is asked again.
const ANSWER_TIME: Duration = Duration::from_secs(10);

const TRANSACTION_LOG: &str = "__transaction_state";

/// A topic name or transactional id that no other test or earlier run has used.
pub fn fresh_name(stem: &str) -> String {
    static RUN: LazyLock<u32> = LazyLock::new(|| fastrand::u32(..));
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let number = NEXT.fetch_add(1, Ordering::Relaxed);
    format!("{stem}-{:08x}-{number}", *RUN)
}

#[derive(Clone)]
pub struct Client {
    servers: String,
    admin: Arc<AdminClient<DefaultClientContext>>,
    /// Sees each log only as far as its last stable offset.
    stable: Arc<AdminClient<DefaultClientContext>>,
}

impl Client {
    pub fn connect(servers: &str) -> Self {
        // For an admin client too, the isolation level decides which end a log is said to have.
        let client = |isolation| {
            let created = config(servers).set("isolation.level", isolation).create();
            Arc::new(created.unwrap())
        };
        Self {
            servers: servers.to_owned(),
            admin: client("read_uncommitted"),
            stable: client("read_committed"),
        }
    }

    /// `host:port,…`, for `-SRV`.
    pub fn servers(&self) -> &str {
        &self.servers
    }

    /// The start of the settings for a producer or consumer of the test's own.
    pub fn config(&self) -> ClientConfig {
        config(&self.servers)
    }

    /// A new topic with a fresh name, replicated on every broker.
    pub fn new_topic(&self, partitions: i32) -> Topic {
        self.create_topic(&fresh_name("topic"), partitions, &[])
    }

    /// Returns once every partition answers.
    pub fn create_topic(&self, name: &str, partitions: i32, settings: &[(&str, &str)]) -> Topic {
        let mut request = NewTopic::new(name, partitions, TopicReplication::Fixed(-1));
        request.config = settings.to_vec();
        expect_done(self.admin.create_topics([&request], &options()));
        wait_until("the new topic", || {
            self.leaders(name).len() == partitions as usize
        });
        let topic = self.topic(name);
        topic.end_offsets();
        topic
    }

    /// A topic that exists, or that something else will create.
    pub fn topic(&self, name: &str) -> Topic {
        Topic::new(self.clone(), name)
    }

    pub fn delete_topics(&self, names: &[&str]) {
        expect_done(self.admin.delete_topics(names, &options()));
        wait_until("the topics to go", || {
            !names.iter().any(|name| self.has_topic(name))
        });
    }

    pub fn has_topic(&self, name: &str) -> bool {
        let metadata = wait_for("metadata", || self.metadata(None));
        metadata.topics().iter().any(|topic| topic.name() == name)
    }

    pub fn topic_setting(&self, topic: &str, setting: &str) -> Option<String> {
        let resource = ResourceSpecifier::Topic(topic);
        let mut answers = block_on(self.admin.describe_configs([&resource], &options())).unwrap();
        answers.remove(0).unwrap().get(setting)?.value.clone()
    }

    /// The leading broker of each partition, once all have one.
    pub fn leaders(&self, topic: &str) -> Vec<i32> {
        self.describe_partitions(topic, MetadataPartition::leader)
    }

    /// The number of replicas of each partition.
    pub fn replicas(&self, topic: &str) -> Vec<usize> {
        self.describe_partitions(topic, |partition| partition.replicas().len())
    }

    /// The broker that coordinates a transactional id: the leader of the partition of the
    /// transaction log that Java's hash of the id picks.
    pub fn coordinator(&self, transactional_id: &str) -> i32 {
        let hash = transactional_id.encode_utf16().fold(0_i32, |hash, unit| {
            hash.wrapping_mul(31).wrapping_add(unit.into())
        });
        let leaders = self.leaders(TRANSACTION_LOG);
        leaders[hash.checked_abs().unwrap_or(0) as usize % leaders.len()]
    }

    /// Makes a new cluster create its transaction log, which takes longer than any later start.
    pub(super) fn prepare_transactions(&self) {
        let mut config = self.config();
        config.set("transactional.id", fresh_name("warm-up"));
        let producer: BaseProducer = config.create().unwrap();
        producer.init_transactions(PATIENCE).unwrap();
    }

    pub(super) fn wait_until_in_sync(&self, brokers: usize) {
        wait_until("all replicas to be in sync", || {
            self.metadata(None).is_ok_and(|metadata| {
                let topics = metadata.topics().iter();
                let mut partitions = topics.flat_map(|topic| topic.partitions());
                metadata.brokers().len() == brokers
                    && partitions.all(|each| each.isr().len() == each.replicas().len())
            })
        });
    }

    pub(super) fn end_offset(&self, topic: &str, partition: i32) -> i64 {
        last_offset(&self.admin, topic, partition)
    }

    pub(super) fn stable_offset(&self, topic: &str, partition: i32) -> i64 {
        last_offset(&self.stable, topic, partition)
    }

    fn describe_partitions<T>(
        &self,
        topic: &str,
        describe: impl Fn(&MetadataPartition) -> T,
    ) -> Vec<T> {
        wait_for(&format!("the leaders of {topic}"), || {
            let metadata = self.metadata(Some(topic)).map_err(|e| e.to_string())?;
            let found = metadata.topics().first().ok_or("no such topic")?;
            let mut partitions: Vec<_> = found.partitions().iter().collect();
            if partitions.is_empty() || partitions.iter().any(|each| each.leader() < 0) {
                return Err(format!("no leader: {:?}", found.error()));
            }
            partitions.sort_by_key(|partition| partition.id());
            Ok(partitions.into_iter().map(&describe).collect())
        })
    }

    fn metadata(&self, topic: Option<&str>) -> KafkaResult<Metadata> {
        self.admin.inner().fetch_metadata(topic, ANSWER_TIME)
    }
}

fn config(servers: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", servers)
        .set("allow.auto.create.topics", "false")
        .set("enable.metrics.push", "false")
        .set("reconnect.backoff.ms", "20")
        .set("reconnect.backoff.max.ms", "500");
    config
}

fn last_offset(admin: &AdminClient<DefaultClientContext>, topic: &str, partition: i32) -> i64 {
    let client = admin.inner();
    let ask = || {
        let answer = client.fetch_watermarks(topic, partition, ANSWER_TIME);
        // Otherwise a leader that has moved stays in the client's cache for minutes.
        answer.inspect_err(|_| drop(client.fetch_metadata(Some(topic), ANSWER_TIME)))
    };
    wait_for(&format!("the offsets of {topic}"), ask).1
}

fn options() -> AdminOptions {
    AdminOptions::new()
        .request_timeout(Some(PATIENCE))
        .operation_timeout(Some(PATIENCE / 2))
}

#[track_caller]
fn expect_done(request: impl Future<Output = KafkaResult<Vec<TopicResult>>>) {
    let answers = block_on(request).unwrap().into_iter();
    let refusals: Vec<(String, RDKafkaErrorCode)> = answers.filter_map(Result::err).collect();
    assert_eq!(refusals, []);
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_all().build().unwrap().block_on(future)
}
