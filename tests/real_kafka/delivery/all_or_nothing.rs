//! With `-TID`, a `read_committed` consumer sees a whole load or none of it.

use std::fs::{self, File};
use std::path::Path;

use super::gate::Gate;
use super::*;
use crate::rig::cluster::Cluster;

/// The load had reached every partition, and has been aborted rather than left to expire.
#[track_caller]
fn assert_aborted(topic: &Topic) {
    assert_eq!(topic.committed().len(), 0);
    assert!(topic.end_offsets().iter().all(|&end| end > 1));
}

/// A transaction that has written 600 records and waits for more.
fn open_transaction(folder: &Folder, commands: &str, topic: &Topic) -> Running {
    let mut run = Running::start(folder, commands);
    run.feed(&lines(0..600));
    run.wait_for_offsets(topic, 600);
    assert!(topic.has_open_transaction());
    assert_eq!(topic.committed_so_far(), []);
    run
}

#[test]
fn the_adapter_string_loads_a_file_across_partitions() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(30_000));
    let topic = cluster.new_topic(6);
    let commands = keyed_load(cluster.servers(), &topic, &transaction());

    folder.kput(&[&commands, "-IF", "in.txt"]).ends_with(0);

    assert_holds(&topic.committed(), 0..30_000);
    assert!(topic.end_offsets().iter().all(|&end| end > 4000));
}

#[test]
fn an_oversize_last_record_leaves_nothing() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(6);
    let commands = keyed_load(cluster.servers(), &topic, &transaction());
    let mut run = open_transaction(&folder, &commands, &topic);

    run.feed(&format!("600|{}\n", "x".repeat(2_000_000)));

    run.finish().ends_with(8).says("601");
    assert_aborted(&topic);
}

#[test]
fn a_bad_record_in_the_middle_of_a_file_leaves_nothing() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(6);
    let document = |id| match id {
        101 => "{}\n".to_owned(),
        _ => format!("{{\"id\":{id}}}\n"),
    };
    folder.write("in.jsonl", (1..=1000).map(document).collect::<String>());
    let (servers, name, settings) = (cluster.servers(), &topic.name, transaction());
    let commands = format!("-SRV {servers} -TP {name} {settings} -FMT json -KEY $id -IF in.jsonl");

    folder.kput(&[&commands]).ends_with(8).says("101");

    assert_eq!(topic.committed(), []);
}

#[test]
fn a_missing_second_file_is_found_before_anything_is_sent() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(1000));
    let topic = cluster.new_topic(6);
    let commands = keyed_load(cluster.servers(), &topic, &transaction());

    let run = folder.kput(&[&commands, "-IF in.txt -IF absent.txt"]);

    run.ends_with(8).says("absent.txt");
    assert_eq!(topic.end_offsets(), [0; 6]);
}

/// Changes a file while a load of `in.txt` and `second.txt` is held near its start.
fn load_while(file: &str, change: impl FnOnce(&Path)) {
    // Far more than the buffer and any reading ahead can hold.
    const LINES: usize = 250_000;
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(LINES));
    folder.write("second.txt", lines(LINES..LINES + 10));
    let (topic, proxy) = (cluster.new_topic(6), cluster.proxy());
    let gate = Gate::after_batches(&proxy, 12);
    let settings = format!(
        "-ACK all -RET max -EI -TID {} -BM 1M -BS 16K -IF in.txt -IF second.txt",
        fresh_name("job")
    );
    let mut run = Running::start(&folder, &keyed_load(proxy.servers(), &topic, &settings));
    run.wait_until("the gate", || gate.is_holding());

    change(&folder.path(file));
    drop(gate);

    run.finish().ends_with(8).says(file);
    assert_eq!(topic.committed().len(), 0);
    assert!(topic.end_offsets().iter().sum::<i64>() > 12);
}

#[test]
fn an_input_that_grows_while_it_is_read_leaves_nothing() {
    load_while("in.txt", |path| {
        let mut file = File::options().append(true).open(path).unwrap();
        file.write_all(lines(0..1).as_bytes()).unwrap();
    });
}

#[test]
fn an_input_that_shrinks_while_it_is_read_leaves_nothing() {
    load_while("in.txt", |path| {
        let file = File::options().write(true).open(path).unwrap();
        file.set_len(lines(0..200_000).len() as u64).unwrap();
    });
}

#[test]
fn an_input_that_is_edited_in_place_while_it_is_read_leaves_nothing() {
    load_while("in.txt", |path| {
        let mut file = File::options().write(true).open(path).unwrap();
        file.write_all(b"7").unwrap();
    });
}

#[test]
fn a_second_file_that_vanishes_during_the_load_leaves_nothing() {
    load_while("second.txt", |path| fs::remove_file(path).unwrap());
}

#[test]
fn a_signal_aborts_the_transaction() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    for signal in ["TERM", "INT"] {
        let topic = cluster.new_topic(6);
        let commands = keyed_load(cluster.servers(), &topic, &transaction());

        let run = open_transaction(&folder, &commands, &topic).stop_with(signal);

        run.ends_with(16);
        assert_aborted(&topic);
    }
}

#[test]
fn a_signal_aborts_the_load_of_a_file() {
    let (cluster, folder) = (Cluster::shared(), folder_with_lines(30_000));
    let topic = cluster.new_topic(6);
    let settings = format!("{} -RATE 100 -IF in.txt", transaction());
    let mut run = Running::start(&folder, &keyed_load(cluster.servers(), &topic, &settings));
    run.wait_for_offsets(&topic, 60);

    run.stop_with("TERM").ends_with(16);

    assert_aborted(&topic);
}

#[test]
fn a_second_run_with_the_same_id_fences_the_first() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(6);
    let commands = keyed_load(cluster.servers(), &topic, &transaction());
    let mut first = open_transaction(&folder, &commands, &topic);

    let second = folder.kput_with_input(&[&commands], lines(1000..2000));

    second.ends_with(0);
    first.finish().ends_with(12).says("another run");
    assert_holds(&topic.committed(), 1000..2000);
}

#[test]
fn after_sigkill_the_same_command_loads_everything_once() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(6);
    let commands = keyed_load(cluster.servers(), &topic, &transaction());
    open_transaction(&folder, &commands, &topic).stop_with("KILL");
    assert_eq!(topic.committed_so_far(), []);

    let rerun = folder.kput_with_input(&[&commands], lines(0..1000));

    rerun.ends_with(0);
    assert_holds(&topic.committed(), 0..1000);
    assert_eq!(topic.uncommitted().len(), 1600);
}

#[test]
fn reset_releases_the_consumers_that_a_killed_run_holds_up() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let (topic, id) = (cluster.new_topic(6), fresh_name("job"));
    let settings = format!("{ADAPTER_STRING} -TID {id}");
    let commands = keyed_load(cluster.servers(), &topic, &settings);
    open_transaction(&folder, &commands, &topic).stop_with("KILL");
    assert!(topic.has_open_transaction());

    let reset = folder.kput(&["reset", "-SRV", cluster.servers(), "-TID", &id]);

    reset.ends_with(0);
    assert_aborted(&topic);
}

/// A job whose first step has sent a file, and whose second has sent 500 records and waits for more.
fn two_open_steps(folder: &Folder) -> (Running, [Topic; 2]) {
    let cluster = Cluster::shared();
    let (orders, items) = (cluster.new_topic(3), cluster.new_topic(2));
    let commands = format!(
        "-SRV {} {} -KSEP '|' -STEP orders -TP {} -IF in.txt -STEP items -TP {}",
        cluster.servers(),
        transaction(),
        orders.name,
        items.name
    );
    let mut run = Running::start(folder, &commands);
    run.feed(&lines(1000..1500));
    run.wait_for_offsets(&orders, 1000);
    run.wait_for_offsets(&items, 500);
    assert_eq!(orders.committed_so_far(), []);
    (run, [orders, items])
}

#[test]
fn two_steps_commit_together() {
    let folder = folder_with_lines(1000);
    let (mut run, [orders, items]) = two_open_steps(&folder);

    run.finish().ends_with(0);

    assert_holds(&orders.committed(), 0..1000);
    assert_holds(&items.committed(), 1000..1500);
}

#[test]
fn a_failure_in_the_second_step_leaves_nothing_in_either_topic() {
    let folder = folder_with_lines(1000);
    let (mut run, topics) = two_open_steps(&folder);

    run.feed(&format!("1500|{}\n", "x".repeat(2_000_000)));

    run.finish().ends_with(8).says("501");
    topics.iter().for_each(assert_aborted);
}
