//! Each failure has a true return code, and a message that names its cause.

use std::fs;
use std::net::TcpListener;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::*;
use crate::rig::cluster::Cluster;
use crate::rig::process::free_port;
use crate::rig::proxy::{Verdict, api};

/// The numbers in a message, whether or not their digits are grouped.
fn numbers_in(run: &Run) -> Vec<u64> {
    let text = run.stderr.replace(',', "");
    let runs_of_digits = text.split(|letter: char| !letter.is_ascii_digit());
    runs_of_digits
        .filter_map(|digits| digits.parse().ok())
        .collect()
}

/// The size may count the key and Kafka's framing too.
#[track_caller]
fn assert_names_size_and_limit(run: &Run, size: u64, limit: u64) {
    let numbers = numbers_in(run);
    let has_size = numbers
        .iter()
        .any(|number| (size..size + 200).contains(number));
    assert!(has_size && numbers.contains(&limit), "{}", run.stderr);
}

#[test]
fn an_unreachable_broker_is_an_outage_within_the_publish_timeout() {
    let folder = folder_with_lines(3);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for port in [free_port(), silent.local_addr().unwrap().port()] {
        for settings in [String::new(), transaction()] {
            let server = format!("127.0.0.1:{port}");
            let start = Instant::now();

            let run = folder.kput(&["-SRV", &server, "-TP t -PTO 1000 -IF in.txt", &settings]);

            run.ends_with(16).says(&server);
            // Far below the default, and far enough above -PTO for a busy machine.
            assert!(start.elapsed() < Duration::from_secs(15));
        }
    }
}

#[test]
fn a_record_above_the_clients_limit_names_that_limit_and_its_setting() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let roomy = [("max.message.bytes", "5000000")];
    let topic = cluster.create_topic(&fresh_name("roomy"), 1, &roomy);
    folder.write(
        "in.txt",
        format!("{}big|{}\n", lines(0..76), "x".repeat(1_500_000)),
    );
    let commands = keyed_load(cluster.servers(), &topic, &transaction()) + " -IF in.txt";

    let run = folder.kput(&[&commands]).ends_with(8);

    assert_names_size_and_limit(&run, 1_500_000, 1_048_576);
    run.says("record 77").says("max.request.size");
    assert_eq!(topic.committed(), []);

    folder
        .kput(&[&commands, "-AP max.request.size=2000000"])
        .ends_with(0);
    assert_eq!(topic.committed()[76].value_text().len(), 1_500_000);
}

#[test]
fn a_record_above_the_topics_limit_names_that_limit_and_its_setting() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let tight = [("max.message.bytes", "20000")];
    let topic = cluster.create_topic(&fresh_name("tight"), 1, &tight);
    folder.write(
        "in.txt",
        format!("{}big|{}\n", lines(0..76), "x".repeat(30_000)),
    );
    let settings = format!(
        "-ACK all -RET max -EI -TID {} -IF in.txt",
        fresh_name("job")
    );

    let run = folder.kput(&[&keyed_load(cluster.servers(), &topic, &settings)]);

    assert_names_size_and_limit(&run, 30_000, 20_000);
    run.ends_with(8).says("record 77").says("max.message.bytes");
    assert_eq!(topic.committed(), []);
}

#[test]
fn an_enormous_line_is_reported_by_its_number_in_bounded_memory() {
    const MEGABYTES: u64 = 300;
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(1);
    let mut run = Running::start(
        &folder,
        &keyed_load(cluster.servers(), &topic, &transaction()),
    );
    run.feed(&lines(0..76));
    let megabyte = "x".repeat(1_000_000);
    (0..MEGABYTES).for_each(|_| run.feed(&megabyte));

    let status = fs::read_to_string(format!("/proc/{}/status", run.process().id())).unwrap();
    let mut words = status
        .split_whitespace()
        .skip_while(|&word| word != "VmHWM:");
    let peak_kilobytes: u64 = words.nth(1).unwrap().parse().unwrap();
    let run = run.finish().ends_with(8).says("record 77");

    assert!(peak_kilobytes < 100_000, "{peak_kilobytes} kB");
    assert_names_size_and_limit(&run, MEGABYTES * 1_000_000, 1_048_576);
    assert_eq!(topic.committed(), []);
}

#[test]
fn a_load_fails_if_the_broker_refuses_only_its_last_batch() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    for (settings, standing) in [(String::new(), 100), (transaction(), 0)] {
        let compacted = [("cleanup.policy", "compact")];
        let topic = cluster.create_topic(&fresh_name("compacted"), 1, &compacted);
        let (servers, name) = (cluster.servers(), &topic.name);
        let commands = format!("-SRV {servers} -TP {name} -FMT json -KEY $id? {settings}");
        let mut run = Running::start(&folder, &commands);
        (0..100).for_each(|id| run.feed(&format!("{{\"id\":{id}}}\n")));
        run.wait_for_offsets(&topic, 100);

        // A compacted topic takes no record without a key.
        run.feed("{}\n");

        run.finish().ends_with(8);
        assert_eq!(topic.committed().len(), standing);
    }
}

#[test]
fn records_that_time_out_in_a_transaction_invite_a_rerun() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(3));
    let (topic, proxy) = (cluster.new_topic(1), cluster.proxy());
    proxy.cut(api::PRODUCE, Verdict::CutBefore, usize::MAX);
    let settings = format!("-ACK all -RET max -EI -TID {}", fresh_name("job"));
    let commands = keyed_load(proxy.servers(), &topic, &settings);

    folder
        .kput(&[&commands, "-PTO 2000 -IF in.txt"])
        .ends_with(16);

    assert_eq!(topic.committed(), []);
}

#[test]
fn records_that_time_out_after_others_stand_forbid_a_rerun() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let (topic, proxy) = (cluster.new_topic(1), cluster.proxy());
    let mut run = Running::start(&folder, &keyed_load(proxy.servers(), &topic, "-PTO 8000"));
    run.feed(&lines(0..100));
    run.wait_for_offsets(&topic, 100);

    proxy.cut(api::PRODUCE, Verdict::CutBefore, usize::MAX);
    run.feed(&lines(100..103));

    run.finish().ends_with(20);
    assert_holds(&topic.committed(), 0..100);
}

#[test]
fn a_signal_outside_a_transaction_delivers_what_was_read_and_forbids_a_rerun() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(3);
    let mut run = Running::start(&folder, &keyed_load(cluster.servers(), &topic, ""));
    run.feed(&lines(0..100));
    run.wait_for_offsets(&topic, 100);

    run.stop_with("TERM").ends_with(20);

    assert_holds(&topic.committed(), 0..100);
}

#[test]
fn a_lost_commit_request_or_reply_is_settled_by_asking_again() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(1000));
    for verdict in [Verdict::CutBefore, Verdict::CutAfter] {
        let (topic, proxy) = (cluster.new_topic(3), cluster.proxy());
        let commits = proxy.cut(api::END_TXN, verdict, 1);
        let commands = keyed_load(proxy.servers(), &topic, &transaction());

        folder.kput(&[&commands, "-IF in.txt"]).ends_with(0);

        assert!(commits.load(Ordering::SeqCst) > 1);
        assert_holds(&topic.committed(), 0..1000);
    }
}

#[test]
fn a_commit_that_is_never_confirmed_is_in_doubt() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(1000));
    let (topic, proxy) = (cluster.new_topic(3), cluster.proxy());
    proxy.cut(api::END_TXN, Verdict::CutAfter, usize::MAX);
    let commands = keyed_load(proxy.servers(), &topic, &transaction());

    let run = folder.kput(&[&commands, "-PTO 8000 -IF in.txt -ACKFILE ack"]);

    run.ends_with(20).says("in doubt").says("ack.in-doubt");
    assert_eq!(folder.read("ack.in-doubt").lines().count(), 1000);
    assert!(!folder.path("ack").exists());
    assert_holds(&topic.committed(), 0..1000);
}

#[test]
fn a_transaction_that_a_passing_fault_aborts_is_replayed_from_its_file() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(1000));
    let (topic, proxy) = (cluster.new_topic(1), cluster.proxy());
    // The adapter string allows a batch four tries.
    proxy.cut(api::PRODUCE, Verdict::CutAfter, 4);
    let commands = keyed_load(proxy.servers(), &topic, &transaction());

    folder.kput(&[&commands, "-IF in.txt"]).ends_with(0);

    assert_holds(&topic.committed(), 0..1000);
    assert!(topic.uncommitted().len() > 1000, "nothing was aborted");
}
