//! Kafka's Java client judges partitions and codecs.

use std::fs::File;

use super::stored::batches;
use super::*;
use crate::rig::cluster::Cluster;
use crate::rig::process::output_of;
use crate::rig::tools::java;

fn partitions_by_key(topic: &Topic) -> BTreeMap<String, i32> {
    let place = |record: &Record| (record.key_text().to_owned(), record.partition);
    topic.committed().iter().map(place).collect()
}

#[test]
fn each_key_goes_to_the_partition_that_a_java_producer_picks() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let mut random = fastrand::Rng::with_seed(1);
    // Every tail length of the hash, and bytes that are negative in Java.
    let letters = ['a', 'Z', '7', ' ', ':', 'ß', 'Ж', '東', '🙂'];
    let mut key = |length| -> String {
        (0..length)
            .map(|_| random.choice(letters).unwrap())
            .collect()
    };
    let mut keys: Vec<_> = (0..2000).map(|number| key(number % 23)).collect();
    keys.extend(["TT0124", "100:48069"].map(String::from));
    folder.write("in.txt", keys.join("|value\n") + "|value\n");

    for (partitions, known_key, known_partition) in [(15, "TT0124", 10), (12, "100:48069", 9)] {
        let (ours, theirs) = (cluster.new_topic(partitions), cluster.new_topic(partitions));
        let commands = keyed_load(cluster.servers(), &ours, "-IF in.txt");
        folder.kput(&[&commands]).ends_with(0);
        output_of(
            java()
                .arg("org.apache.kafka.tools.ConsoleProducer")
                .args([
                    "--bootstrap-server",
                    cluster.servers(),
                    "--topic",
                    &theirs.name,
                ])
                .args(["--reader-property", "parse.key=true"])
                .args(["--reader-property", "key.separator=|"])
                .args(["--request-timeout-ms", "60000"])
                .stdin(File::open(folder.path("in.txt")).unwrap()),
        );

        let placed = partitions_by_key(&ours);
        assert_eq!(placed[known_key], known_partition);
        assert_eq!(placed, partitions_by_key(&theirs));
    }
}

#[test]
fn a_java_consumer_reads_all_five_codecs() {
    const EACH: usize = 2000;
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let (topic, codecs) = (
        cluster.new_topic(1),
        ["none", "gzip", "snappy", "lz4", "zstd"],
    );
    for (place, codec) in codecs.iter().enumerate() {
        // The long linger keeps out batches too small for compression to shrink.
        let settings = format!("-ACK all -RET max -EI -TID {} -LM 30000", fresh_name("job"));
        let commands = keyed_load(cluster.servers(), &topic, &settings);
        folder.write("in.txt", lines(place * EACH..(place + 1) * EACH));
        folder
            .kput(&[&commands, "-IF in.txt -CT", codec])
            .ends_with(0);
    }
    let mut stored: Vec<_> = batches(cluster, &topic)
        .iter()
        .map(|batch| batch.codec)
        .collect();
    stored.dedup();
    assert_eq!(stored, codecs);

    let total = codecs.len() * EACH;
    let read = output_of(
        java()
            .arg("org.apache.kafka.tools.consumer.ConsoleConsumer")
            .args([
                "--bootstrap-server",
                cluster.servers(),
                "--topic",
                &topic.name,
            ])
            .args(["--partition", "0", "--offset", "earliest"])
            .args(["--isolation-level", "read_committed"])
            .args([
                "--max-messages",
                &total.to_string(),
                "--timeout-ms",
                "120000",
            ])
            .args(["--formatter-property", "print.key=true"])
            .args(["--formatter-property", "key.separator=|"]),
    );

    assert!(
        read == lines(0..total),
        "Java read other lines: {read:.300}"
    );
}
