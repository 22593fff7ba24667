//! What is done to a load.

use std::thread;
use std::time::{Duration, Instant};

use super::switchboard::{Held, Point};
use super::trial::{Launch, Trial};
use crate::restart::OtherJob;
use crate::rig::cluster::CONTROLLER;
use crate::rig::process::wait_until;
use crate::rig::proxy::Verdict::{self, CutAfter, CutBefore, Pass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillAtRandom,
    KillBeforeCheckpoint,
    KillAfterCheckpoint,
    KillBeforeCommitRequest,
    KillBeforeCommitReply,
    KillWhilePublishing,
    KillAfterPublishing,
    TerminateAtRandom,
    CutBeforeCommitRequest,
    CutAfterCommitRequest,
    CutAfterBatch,
    ExpiredTransaction,
    TwoCopies,
    OtherOpenTransaction,
    FullDisk,
    TopicReplaced,
    KilledLeader,
    KilledCoordinator,
}

use Fault::*;

/// The faults that leave the brokers alone, each with its share of the draws.
pub const QUICK: [(Fault, usize); 16] = [
    (KillAtRandom, 6),
    (KillBeforeCheckpoint, 2),
    (KillAfterCheckpoint, 2),
    (KillBeforeCommitRequest, 3),
    (KillBeforeCommitReply, 4),
    (KillWhilePublishing, 4),
    (KillAfterPublishing, 2),
    (TerminateAtRandom, 2),
    (CutBeforeCommitRequest, 2),
    (CutAfterCommitRequest, 3),
    (CutAfterBatch, 2),
    (ExpiredTransaction, 1),
    (TwoCopies, 2),
    (OtherOpenTransaction, 1),
    (FullDisk, 2),
    (TopicReplaced, 1),
];

/// A run makes about this many requests up to its second commit.
const REQUESTS_OF_A_START: usize = 60;
/// Long enough for a run to have read the checkpoint, if it did not wait for the other job.
const OTHER_JOB_LINGERS: Duration = Duration::from_millis(700);
const FENCED: &[&str] = &["another run"];
const GONE: &[&str] = &["deleted", "shorter", "no longer exists"];

impl Fault {
    /// Such a fault is set up before a run starts.
    pub fn needs_new_run(self) -> bool {
        matches!(self, ExpiredTransaction | OtherOpenTransaction | FullDisk)
    }

    /// Returns whether it struck. It does not if the run ends first.
    pub fn strike(self, trial: &mut Trial) -> bool {
        let struck = match self {
            KillAtRandom => trial.at_random().and_then(|()| trial.kill()),
            KillBeforeCheckpoint => trial.kill_at(Point::Checkpoint, CutBefore),
            KillAfterCheckpoint => trial.kill_at(Point::Checkpoint, Pass),
            KillBeforeCommitRequest => trial.kill_at(Point::Commit, CutBefore),
            KillBeforeCommitReply => trial.kill_at(Point::Commit, Pass),
            KillWhilePublishing => trial.kill_while_publishing(),
            KillAfterPublishing => trial.after_commit(Point::Join).and_then(|_| trial.kill()),
            TerminateAtRandom => trial.terminate(),
            CutBeforeCommitRequest => trial.cut(Point::Commit, CutBefore),
            CutAfterCommitRequest => trial.cut(Point::Commit, CutAfter),
            CutAfterBatch => trial.cut(Point::Batch, CutAfter),
            ExpiredTransaction => trial.expire(),
            TwoCopies => trial.start_rival(),
            OtherOpenTransaction => trial.hide_checkpoint(),
            FullDisk => trial.fill_disk(),
            TopicReplaced => trial.lose_topic(),
            KilledLeader => trial.kill_broker(Point::Batch),
            KilledCoordinator => trial.kill_broker(Point::Commit),
        };
        let current = trial.current.as_mut();
        if current.is_some_and(|attempt| attempt.process.has_ended()) {
            trial.run_out();
        }
        struck.is_some()
    }
}

impl Trial<'_> {
    /// Holds the next request of this kind, in this chunk or the one after.
    fn hold(&mut self, point: Point) -> Option<Held> {
        let commits = usize::from(self.has_chunks && self.random.u8(..3) == 0);
        self.attempt().process.at(point, commits)
    }

    fn after_commit(&mut self, point: Point) -> Option<Held> {
        self.attempt().process.at(point, 1)
    }

    /// Counting requests spreads the moments over the run, whatever the speed of the machine.
    fn at_random(&mut self) -> Option<()> {
        let mut requests = 0..self.random.usize(..REQUESTS_OF_A_START);
        let process = &mut self.attempt().process;
        process.until(|_| requests.next().is_none())?;
        thread::sleep(Duration::from_micros(self.random.u64(..4000)));
        Some(())
    }

    fn kill(&mut self) -> Option<()> {
        let attempt = self.attempt();
        attempt.was_killed = true;
        attempt.process.kill().then_some(())
    }

    fn kill_at(&mut self, point: Point, verdict: Verdict) -> Option<()> {
        let held = self.hold(point)?;
        self.kill()?;
        held.answer(verdict);
        Some(())
    }

    /// Kills as soon as the receipts grow, which is before their spool is gone and the rejects follow.
    fn kill_while_publishing(&mut self) -> Option<()> {
        let held = self.hold(Point::Commit)?;
        let (size, started) = (self.receipts_size(), Instant::now());
        held.answer(Pass);
        while self.receipts_size() == size {
            (started.elapsed() < Duration::from_millis(500)).then_some(())?;
            thread::sleep(Duration::from_micros(50));
        }
        self.kill()
    }

    fn terminate(&mut self) -> Option<()> {
        self.at_random()?;
        self.attempt().process.signal("TERM");
        let run = self.run_out();
        run.stderr.contains("stopped by a signal").then_some(())
    }

    fn cut(&mut self, point: Point, verdict: Verdict) -> Option<()> {
        self.hold(point).map(|held| held.answer(verdict))
    }

    /// Freezes the run inside a transaction until the coordinator has aborted that.
    fn expire(&mut self) -> Option<()> {
        self.current = Some(self.launch(Launch {
            commands: "-AP transaction.timeout.ms=1500",
            excuses: &["too long for one transaction"],
            ..Launch::default()
        }));
        let point = self.random.choice([Point::Checkpoint, Point::Commit]);
        let held = self.attempt().process.at(point?, 0)?;
        self.attempt().process.signal("STOP");
        let was_open = self.stage.calmly(|_| self.topic.has_open_transaction());
        self.topic.settle();
        self.attempt().process.signal("CONT");
        drop(held);
        self.run_out();
        was_open.then_some(())
    }

    /// Starts a second copy while the first is in a transaction, and lets the two race.
    fn start_rival(&mut self) -> Option<()> {
        let points = [Point::Batch, Point::Checkpoint, Point::Commit];
        let point = self.random.choice(points)?;
        let held = self.hold(point)?;
        let mut rival = self.launch(Launch::default());
        let mut first = self.current.take()?;
        for attempt in [&mut first, &mut rival] {
            (attempt.had_rival, attempt.excuses) = (true, FENCED);
        }
        // The first goes on at some moment of the rival's start: before it is fenced, or after.
        let mut requests = 0..self.random.usize(5..30);
        let rival_held = rival.process.until(|_| requests.next().is_none());
        rival.process.let_go();
        drop((held, rival_held));
        self.record(first);
        self.record(rival);
        Some(())
    }

    /// Commits behind another job's open transaction, crashes, and starts again while that is open.
    fn hide_checkpoint(&mut self) -> Option<()> {
        let other = (self.stage).calmly(|cluster| OtherJob::begin(cluster, self.checkpoints));
        let held = self.attempt().process.at(Point::Commit, 0);
        let killed = held.and_then(|_held| self.kill());
        self.run_out();
        let commits = self.random.bool();
        thread::scope(|scope| {
            scope.spawn(move || {
                thread::sleep(OTHER_JOB_LINGERS);
                other.end(commits);
            });
            killed?;
            self.attempt().process.at(Point::Join, 0);
            Some(())
        })
    }

    /// The limit stops either a spool before the commit, or the append after it.
    fn fill_disk(&mut self) -> Option<()> {
        let room = [0, self.receipts_size() / 512];
        let file_limit = Some(self.random.choice(room)? + self.random.u64(1..8));
        self.current = Some(self.launch(Launch {
            file_limit,
            ..Launch::default()
        }));
        let run = self.run_out();
        run.stderr.contains("cannot write").then_some(())
    }

    /// Committed records go with their topic, under a live run or between two runs.
    fn lose_topic(&mut self) -> Option<()> {
        let held = self.after_commit(Point::Batch)?;
        (self.receipts_size() > 0).then_some(())?;
        if self.random.bool() {
            self.kill()?;
        }
        self.attempt().excuses = GONE;
        self.replace_topic();
        drop(held);
        self.run_out();
        self.current = Some(self.launch(Launch {
            excuses: GONE,
            ..Launch::default()
        }));
        self.run_out();
        let ending = self.endings.last()?;
        assert!(
            !self.has_succeeded() && ending.report()["records"]["read"] == 0,
            "the loss of the topic went unnoticed: {:#?}",
            self.endings
        );
        self.start_over();
        Some(())
    }

    /// Kills the broker that a request is for, before it gets there or in place of its answer.
    fn kill_broker(&mut self, point: Point) -> Option<()> {
        drop(self.hold(Point::Join)?);
        let process = &mut self.attempt().process;
        let held = process.until(|held| held.point == point && held.broker != CONTROLLER)?;
        let (stage, victim) = (self.stage, held.broker);
        let storm = stage.calm.write().unwrap();
        let held = if self.random.bool() {
            held.answer(CutAfter);
            None
        } else {
            Some(held)
        };
        stage.cluster.kill(victim);
        drop(held);
        self.attempt().process.let_go();
        wait_until("new leaders", || {
            !stage.cluster.leaders(&self.topic.name).contains(&victim)
        });
        drop(storm);
        stage.cluster.heal();
        self.run_out();
        Some(())
    }
}
