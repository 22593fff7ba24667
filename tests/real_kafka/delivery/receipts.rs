//! A receipt names the very place where a consumer finds its record.

use super::*;
use crate::rig::cluster::Cluster;
use crate::rig::proxy::{Verdict, api};
use crate::support::json_lines;

/// The receipts are those of these [`lines`], in input order.
#[track_caller]
fn assert_receipts(folder: &Folder, topic: &Topic, numbers: Range<usize>) {
    let records = topic.committed();
    let place = |record: &Record| (record.partition.to_string(), record.offset.to_string());
    let keys: BTreeMap<_, _> = records
        .iter()
        .map(|each| (place(each), each.key_text()))
        .collect();
    let receipts = json_lines(&folder.read("receipts.jsonl"));
    assert_eq!(receipts.len(), numbers.len());
    for (receipt, number) in receipts.iter().zip(numbers) {
        let member = |name: &str| receipt[name].as_str().unwrap().to_owned();
        let found = keys.get(&(member("kafka_partition"), member("kafka_offset")));
        assert_eq!(found, Some(&&*number.to_string()), "{receipt}");
        assert_eq!(member("kafka_topic"), topic.name);
    }
}

fn with_receipts(servers: &str, topic: &Topic, settings: &str) -> String {
    keyed_load(servers, topic, settings) + " -ACKFILE receipts.jsonl"
}

#[test]
fn offsets_are_true_under_every_guarantee() {
    let cluster = Cluster::shared();
    let topic = cluster.new_topic(6);
    // Each load starts behind the records and markers of those before it.
    let guarantees = [
        &transaction(),
        "",
        "-ACK 1",
        "-ACK 1 -RET 3 -PMO",
        &transaction(),
    ];
    for (place, settings) in guarantees.iter().enumerate() {
        let (folder, numbers) = (Folder::new(), place * 10_000..(place + 1) * 10_000);
        folder.write("in.txt", lines(numbers.clone()));
        let commands = with_receipts(cluster.servers(), &topic, settings);

        folder.kput(&[&commands, "-IF in.txt"]).ends_with(0);

        assert_receipts(&folder, &topic, numbers);
    }
}

#[test]
fn offsets_are_true_when_another_producer_writes_in_between() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(3);
    let commands = with_receipts(cluster.servers(), &topic, &transaction());
    let mut run = Running::start(&folder, &commands);
    run.feed(&lines(0..500));
    run.wait_for_offsets(&topic, 500);
    let so_far = std::fs::read(folder.path("receipts.jsonl")).unwrap_or_default();
    assert!(so_far.is_empty(), "receipts came before the commit");

    let other = keyed_load(cluster.servers(), &topic, "");
    folder
        .kput_with_input(&[&other], lines(5000..5100))
        .ends_with(0);
    run.feed(&lines(500..1000));

    run.finish().ends_with(0);
    assert_receipts(&folder, &topic, 0..1000);
}

#[test]
fn offsets_are_true_after_retries_and_after_a_replay() {
    let cluster = Cluster::shared();
    for (settings, lost_answers) in [("-BS 4096", 2), (&transaction(), 4)] {
        let folder = folder_with_lines(3000);
        let (topic, proxy) = (cluster.new_topic(1), cluster.proxy());
        proxy.cut(api::PRODUCE, Verdict::CutAfter, lost_answers);
        let commands = with_receipts(proxy.servers(), &topic, settings);

        folder.kput(&[&commands, "-IF in.txt"]).ends_with(0);

        assert_receipts(&folder, &topic, 0..3000);
    }
}

#[test]
fn an_aborted_transaction_leaves_no_receipts() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(3);
    folder.write("receipts.jsonl", "");
    let commands = with_receipts(cluster.servers(), &topic, &transaction());
    let mut run = Running::start(&folder, &commands);
    run.feed(&lines(0..500));
    run.wait_for_offsets(&topic, 500);

    run.stop_with("TERM").ends_with(16);

    assert_eq!(folder.read("receipts.jsonl"), "");
}

#[test]
fn a_run_that_is_killed_in_its_commit_leaves_its_receipts_in_doubt() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(100));
    let (topic, proxy) = (cluster.new_topic(3), cluster.proxy());
    proxy.cut(api::END_TXN, Verdict::CutAfter, usize::MAX);
    let commands = with_receipts(proxy.servers(), &topic, &transaction()) + " -IF in.txt";
    let mut run = Running::start(&folder, &commands);
    run.wait_for_offsets(&topic, 103);
    run.stop_with("KILL");
    proxy.mend();
    folder.write("in.txt", lines(100..150));

    let next = folder.kput(&[&commands]).ends_with(0);

    next.says("receipts.jsonl.in-doubt");
    assert_receipts(&folder, &topic, 100..150);
    let in_doubt = folder.read("receipts.jsonl.in-doubt");
    folder.write("receipts.jsonl", in_doubt);
    assert_receipts(&folder, &topic, 0..100);
}
