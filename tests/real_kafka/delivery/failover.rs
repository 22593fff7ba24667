//! A leader dies during a load on three brokers: nothing is lost, doubled or reordered.

use super::gate::Gate;
use super::*;
use crate::rig::cluster::{CONTROLLER, Cluster};
use crate::rig::proxy::Verdict;

/// Enough for several of the largest batches in each partition.
const LINES: usize = 150_000;

fn mortal_leader(cluster: &Cluster, topic: &Topic) -> i32 {
    let mut leaders = cluster.leaders(&topic.name).into_iter();
    leaders.find(|&leader| leader != CONTROLLER).unwrap()
}

/// The leader dies at the worst moment: it has stored a batch whose answer kput never gets.
fn load_through_a_dying_leader(settings: &str) {
    let (cluster, folder) = (Cluster::trio(), folder_with_lines(LINES));
    let (topic, proxy) = (cluster.new_topic(6), cluster.proxy());
    let victim = mortal_leader(&cluster, &topic);
    let verdicts = vec![Verdict::Pass, Verdict::CutAfter];
    let gate = Gate::after(&proxy, verdicts, move |request| request.broker == victim);
    let settings = format!("{settings} -IF in.txt");
    let mut run = Running::start(&folder, &keyed_load(proxy.servers(), &topic, &settings));
    run.wait_until("the gate", || gate.is_holding());

    cluster.kill(victim);
    drop(gate);

    run.finish().ends_with(0);
    assert_holds(&topic.committed(), 0..LINES);
}

#[test]
fn the_adapter_string_survives_a_killed_leader() {
    load_through_a_dying_leader(&transaction());
}

#[test]
fn a_load_with_no_settings_survives_a_killed_leader() {
    load_through_a_dying_leader("");
}

#[test]
fn a_pipe_with_no_settings_survives_a_killed_leader() {
    let (cluster, folder) = (Cluster::trio(), Folder::new());
    let topic = cluster.new_topic(6);
    let mut run = Running::start(&folder, &keyed_load(cluster.servers(), &topic, ""));
    run.feed(&lines(0..15_000));
    run.wait_for_offsets(&topic, 1);

    cluster.kill(mortal_leader(&cluster, &topic));
    run.feed(&lines(15_000..30_000));

    run.finish().ends_with(0);
    assert_holds(&topic.committed(), 0..30_000);
}
