//! Seeded faults against loads with `-LID`, on three brokers. docs/testing.md has the method.
//!
//! `KPUT_SEED` and `KPUT_FAULTS` choose the faults, and `KPUT_BINARY` names another build of kput.

mod checker;
mod extract;
mod faults;
pub mod switchboard;
mod trial;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;
use std::time::Instant;
use std::{env, fmt, thread};

use fastrand::Rng;

use crate::restart::{checkpoint_topic, put};
use crate::rig::client::fresh_name;
use crate::rig::cluster::{CONTROLLER, Cluster, ClusterPlan};
use crate::rig::process::wait_for;
use crate::rig::proxy::Verdict;
use faults::{Fault, QUICK};
use switchboard::Point;
use trial::{Stage, Trial};

const USUAL_FAULTS: u64 = 48;
/// Trials side by side, besides the one that kills brokers.
const LANES: usize = 5;
/// A broker takes seconds to come back, so each of the two ways to kill one is this rare.
const BROKER_KILLS_IN_THOUSAND: usize = 15;
/// A fault that misses so many times in a row cannot strike at all.
const MOST_MISSES: usize = 30;

fn number_in(variable: &str, usual: u64) -> u64 {
    env::var(variable).map_or(usual, |text| text.parse().expect(variable))
}

/// The faults of each lane. Every kind is among them, and only the first lane kills brokers.
fn deal(count: usize, random: &mut Rng) -> Vec<VecDeque<Fault>> {
    let kills = (count * BROKER_KILLS_IN_THOUSAND / 1000).max(1);
    let slow = [Fault::KilledLeader, Fault::KilledCoordinator].repeat(kills);
    let shares = QUICK.map(|(fault, share)| vec![fault; share]).concat();
    let mut quick = QUICK.map(|(fault, _)| fault).to_vec();
    while quick.len() + slow.len() < count {
        quick.push(shares[random.usize(..shares.len())]);
    }
    random.shuffle(&mut quick);
    let hands = quick.chunks(quick.len().div_ceil(LANES));
    let hands = hands.map(|hand| hand.iter().copied().collect());
    std::iter::once(slow.into()).chain(hands).collect()
}

#[derive(Default)]
struct Tally {
    struck: BTreeMap<Fault, usize>,
    /// Runs by their return code, with `None` for the killed ones.
    codes: BTreeMap<Option<i32>, usize>,
    trials: usize,
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (fault, count) in &self.struck {
            writeln!(out, "{count:6}  {fault:?}")?;
        }
        let faults: usize = self.struck.values().sum();
        writeln!(out, "{faults:6}  faults in {} checked loads", self.trials)?;
        self.codes.iter().try_for_each(|(code, runs)| match code {
            Some(code) => writeln!(out, "{runs:6}  runs ended with code {code}"),
            None => writeln!(out, "{runs:6}  runs were killed"),
        })
    }
}

/// The only controller must stay up, so it is no use as a coordinator to kill.
fn id_with_mortal_coordinator(cluster: &Cluster) -> String {
    wait_for("a coordinator besides the controller", || {
        let id = fresh_name("job");
        let coordinator = cluster.coordinator(&id);
        (coordinator != CONTROLLER).then_some(id).ok_or(coordinator)
    })
}

/// Runs trials until each fault of the hand has struck.
fn play(stage: &Stage, mut hand: VecDeque<Fault>, mut random: Rng, tally: &Mutex<Tally>) {
    let checkpoints = stage.calmly(checkpoint_topic);
    let mut misses = 0;
    while let Some(&first) = hand.front() {
        let id = match first {
            Fault::KilledCoordinator => id_with_mortal_coordinator(stage.cluster),
            _ => fresh_name("job"),
        };
        let mut trial = Trial::new(stage, &checkpoints, &id, random.u64(..));
        let mut struck = Vec::new();
        while !trial.has_succeeded() {
            let is_running = trial.current.is_some();
            let fits = |fault: &Fault| !(is_running && fault.needs_new_run());
            let Some(fault) = hand.iter().position(fits).and_then(|at| hand.remove(at)) else {
                break;
            };
            if fault.strike(&mut trial) {
                struck.push(fault);
                misses = 0;
            } else {
                hand.push_front(fault);
                misses += 1;
                assert!(misses < MOST_MISSES, "{fault:?}: {:#?}", trial.endings);
            }
        }
        if let Err(complaint) = trial.conclude() {
            panic!("{complaint}\nafter {struck:?}\n{:#?}", trial.endings);
        }
        let mut tally = tally.lock().unwrap();
        tally.trials += 1;
        for fault in struck {
            *tally.struck.entry(fault).or_default() += 1;
        }
        for ending in &trial.endings {
            *tally.codes.entry(ending.run.code).or_default() += 1;
        }
    }
}

#[test]
fn every_load_arrives_exactly_once_whatever_strikes() {
    let seed = number_in("KPUT_SEED", 1);
    let mut random = Rng::with_seed(seed);
    let hands = deal(number_in("KPUT_FAULTS", USUAL_FAULTS) as usize, &mut random);
    let cluster = ClusterPlan::brokers(3)
        // A broker that is back leads again soon, or all would come to rest on the controller.
        .setting("leader.imbalance.check.interval.seconds", 2)
        .setting("broker.session.timeout.ms", 2500)
        .start();
    let (stage, tally, started) = (Stage::new(&cluster), Mutex::default(), Instant::now());

    thread::scope(|scope| {
        for hand in hands {
            let (stage, random, tally) = (&stage, random.fork(), &tally);
            scope.spawn(move || play(stage, hand, random, tally));
        }
    });

    let tally: Tally = tally.into_inner().unwrap();
    println!("seed {seed}, {} s\n{tally}", started.elapsed().as_secs());
    assert_eq!(tally.struck.len(), QUICK.len() + 2);
}

/// Kills a load before its third commit, and makes one of its three checkpoints the newest.
fn judge_with_checkpoint(number: usize) -> checker::Judgement {
    let cluster = Cluster::shared();
    let (stage, checkpoints) = (Stage::new(cluster), checkpoint_topic(cluster));
    let trials = (0..).map(|seed| Trial::new(&stage, &checkpoints, &fresh_name("job"), seed));
    let mut trial = trials.into_iter().find(|trial| trial.has_chunks).unwrap();
    let attempt = trial.attempt();
    let held = attempt.process.at(Point::Commit, 2).unwrap();
    attempt.was_killed = attempt.process.kill();
    held.answer(Verdict::CutBefore);
    trial.run_out();
    let chosen = checkpoints.uncommitted().remove(number - 1);
    put(
        cluster,
        &checkpoints,
        chosen.key_text(),
        chosen.value_text(),
    );
    trial.conclude()
}

#[test]
fn the_checker_fails_when_the_checkpoint_is_broken() {
    assert!(judge_with_checkpoint(1).unwrap_err().contains("is doubled"));
    assert_eq!(judge_with_checkpoint(2), Ok(()));
    assert!(judge_with_checkpoint(3).unwrap_err().contains("is lost"));
}
