//! Missing topics and partitions.

use super::*;
use crate::rig::cluster::{Cluster, ClusterPlan};

fn missing_topic(cluster: &Cluster) -> Topic {
    cluster.topic(&fresh_name("missing"))
}

fn load(cluster: &Cluster, topic: &Topic, settings: &str) -> Run {
    let commands = keyed_load(cluster.servers(), topic, settings);
    folder_with_lines(100).kput(&[&commands, "-IF in.txt"])
}

#[test]
fn a_missing_topic_is_created_and_the_report_says_so() {
    let cluster = Cluster::shared();
    for settings in [String::new(), transaction()] {
        let topic = missing_topic(cluster);

        load(cluster, &topic, &settings)
            .ends_with(0)
            .says("created");

        assert_holds(&topic.committed(), 0..100);
        let again = load(cluster, &topic, &settings).ends_with(0);
        assert!(!again.stderr.contains("created"), "{}", again.stderr);
    }
}

#[test]
fn a_topic_is_created_with_the_written_layout() {
    let cluster = Cluster::trio();
    for (layout, replicas) in [("4:2", vec![2; 4]), ("5", vec![3; 5])] {
        let topic = missing_topic(&cluster);

        load(&cluster, &topic, &format!("-CTP {layout}"))
            .ends_with(0)
            .says("created");

        assert_eq!(cluster.replicas(&topic.name), replicas);
        assert_holds(&topic.committed(), 0..100);
    }
}

#[test]
fn a_layout_leaves_an_existing_topic_alone() {
    let cluster = Cluster::shared();
    let topic = cluster.new_topic(2);

    load(cluster, &topic, "-CTP 5").ends_with(0);

    assert_eq!(topic.end_offsets().len(), 2);
    assert_holds(&topic.committed(), 0..100);
}

#[test]
fn a_refused_creation_is_a_configuration_exception() {
    let cluster = Cluster::shared();
    for (settings, cause) in [("-CTP never", "-CTP"), ("-CTP 1:3", "replica")] {
        let topic = missing_topic(cluster);

        load(cluster, &topic, settings)
            .ends_with(12)
            .says(&topic.name)
            .says(cause);

        assert!(!cluster.has_topic(&topic.name));
    }
}

#[test]
fn a_name_that_collides_with_another_topic_names_that_topic() {
    let cluster = Cluster::shared();
    let name = fresh_name("twin");
    let [first, second] = [".a", "_a"].map(|end| cluster.topic(&format!("{name}{end}")));
    load(cluster, &first, "").ends_with(0);

    load(cluster, &second, "").ends_with(12).says(&first.name);
}

#[test]
fn check_and_preview_create_nothing() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(3));
    let topic = missing_topic(cluster);
    let commands = keyed_load(cluster.servers(), &topic, "-CTP 3 -IF in.txt");

    folder.kput(&["check", &commands]).ends_with(0);
    folder.kput(&["preview", &commands]).ends_with(0);

    assert!(!cluster.has_topic(&topic.name));
}

#[test]
fn a_written_partition_takes_every_record_and_must_exist() {
    let cluster = Cluster::shared();
    let topic = cluster.new_topic(3);
    let partition = |number: i32| cluster.topic(&format!("{}:{number}", topic.name));

    load(cluster, &partition(3), "")
        .ends_with(12)
        .says("partition");
    load(cluster, &partition(1), "").ends_with(0);

    assert_eq!(topic.end_offsets(), [0, 100, 0]);
}

#[test]
fn a_strict_cluster_needs_a_layout_and_gets_a_shorter_transaction() {
    let cluster = ClusterPlan::brokers(1)
        .setting("auto.create.topics.enable", false)
        .setting("transaction.max.timeout.ms", 120_000)
        .start();
    let topic = missing_topic(&cluster);

    load(&cluster, &topic, "")
        .ends_with(12)
        .says(&topic.name)
        .says("-CTP");
    load(&cluster, &topic, &format!("{} -CTP 2", transaction())).ends_with(0);

    assert_holds(&topic.committed(), 0..100);
}

#[test]
fn an_internal_topic_is_refused() {
    let cluster = Cluster::shared();
    let run = load(cluster, &cluster.topic("__consumer_offsets"), "");
    run.ends_with(12).says("internal topics");
}
