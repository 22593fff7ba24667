//! The rig's consumer and proxy must notice what the other tests rely on them to notice.

use std::sync::atomic::Ordering;

use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use crate::rig::client::fresh_name;
use crate::rig::cluster::{CONTROLLER, Cluster};
use crate::rig::process::PATIENCE;
use crate::rig::proxy::{Verdict, api};
use crate::rig::topic::{Record, Topic};

fn transactional_producer(cluster: &Cluster, servers: &str) -> BaseProducer {
    let mut config = cluster.config();
    config.set("bootstrap.servers", servers);
    config.set("transactional.id", fresh_name("judges"));
    config.set("transaction.timeout.ms", "600000");
    let producer: BaseProducer = config.create().unwrap();
    producer.init_transactions(PATIENCE).unwrap();
    producer
}

fn begin_with(producer: &BaseProducer, topic: &Topic, value: &str) {
    producer.begin_transaction().unwrap();
    let record = BaseRecord::<(), _>::to(&topic.name).payload(value);
    producer.send(record).unwrap();
    producer.flush(PATIENCE).unwrap();
}

fn values(records: &[Record]) -> Vec<&str> {
    records.iter().map(Record::value_text).collect()
}

#[test]
fn the_consumer_tells_open_aborted_and_committed_records_apart() {
    let cluster = Cluster::shared();
    let topic = cluster.new_topic(1);
    let producer = transactional_producer(cluster, cluster.servers());

    begin_with(&producer, &topic, "aborted");
    assert!(topic.has_open_transaction());
    assert_eq!(topic.committed_so_far(), []);
    producer.abort_transaction(PATIENCE).unwrap();
    begin_with(&producer, &topic, "kept");
    producer.commit_transaction(PATIENCE).unwrap();

    assert_eq!(values(&topic.committed()), ["kept"]);
    assert_eq!(values(&topic.uncommitted()), ["aborted", "kept"]);
    assert!(!topic.has_open_transaction());
}

#[test]
fn the_proxy_loses_an_answer_after_the_broker_has_acted() {
    let cluster = Cluster::shared();
    let (topic, proxy) = (cluster.new_topic(1), cluster.proxy());
    let producer = transactional_producer(cluster, proxy.servers());
    begin_with(&producer, &topic, "kept");

    let commits = proxy.cut(api::END_TXN, Verdict::CutAfter, 1);
    producer.commit_transaction(PATIENCE).unwrap();

    assert!(commits.load(Ordering::SeqCst) > 1);
    assert_eq!(values(&topic.committed()), ["kept"]);
}

#[test]
fn a_killed_broker_loses_its_partitions_and_comes_back() {
    let cluster = Cluster::trio();
    let topic = cluster.new_topic(3);
    let victim = CONTROLLER + 1;
    assert!(cluster.leaders(&topic.name).contains(&victim));

    cluster.kill(victim);
    crate::rig::process::wait_until("new leaders", || {
        !cluster.leaders(&topic.name).contains(&victim)
    });
    assert_eq!(topic.committed(), []);
    cluster.heal();
}
