//! A load from start to end: connect, find where to begin, send, and replay after a passing fault.

mod commit;
mod send;
mod targets;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use super::checkpoint::{Checkpoint, Cursor};
use super::control::Control;
use super::failure::Failure;
use super::feed::Feed;
use super::outputs::Outputs;
use super::pace::{BlockSize, Throttle};
use super::plan::Plan;
use super::receipts::Receipts;
use super::report::{Counts, Outcome, Placements, Report, counted};
use super::survey;
use crate::config::Job;
use crate::delivery::{Cause, Cluster, Compression, Outlook, Router, Sender};
use crate::input::Reader;
use targets::Targets;

const MOST_REPLAYS: u32 = 3;
/// How long a pipe gets to deliver the first records, which show how well the data compresses.
const SAMPLE_WAIT: Duration = Duration::from_millis(100);
/// Input above this size makes a few more questions to the cluster worth their time.
const LONG_LOAD_BYTES: u64 = 64 << 20;

struct Load<'a> {
    job: &'a Job,
    plan: &'a Plan,
    control: &'a Control,
    report: &'a mut Report,
    sender: Sender,
    router: Router,
    targets: Targets,
    outputs: Outputs,
    receipts: Receipts,
    throttle: Option<Throttle>,
    /// Tells this run's transactions from those of any other.
    run: String,
    /// What stands in Kafka. It is written there only with a load id.
    committed: Checkpoint,
    /// How far the input has been handed to the sender.
    cursor: Cursor,
    open: Chunk,
    placements: Placements,
    /// The first tag, the step, the file and the first record number of each file met.
    origins: Vec<(u64, usize, usize, u64)>,
    next_tag: u64,
    /// A first pass has not judged the totals, so the load itself does.
    is_whole: bool,
}

/// What was read since the last commit.
#[derive(Default)]
struct Chunk {
    counts: Counts,
    records: u64,
    messages: u64,
    /// A commit was asked for, and its outcome is not known.
    is_in_doubt: bool,
}

pub fn load(job: &Job, control: &Control, report: &mut Report) -> Result<(), Failure> {
    // A rehearsal keeps nothing, in the registry either.
    let may_register = job.producer.cluster != Cluster::Embedded;
    let plan = Plan::new(job, may_register, &control.stop, report)?;
    let Some(first_step) = plan.steps.first() else {
        return Ok(());
    };
    let settings = Arc::new(job.producer.clone());
    let load_id = job.restart.as_ref().map_or("", |restart| &restart.load_id);
    let checkpoint = Checkpoint::new(
        settings
            .transaction()
            .map_or("", |transaction| &transaction.id),
        load_id,
    );
    let outputs = Outputs::new(&plan, control, settings.transaction().map(|_| &checkpoint))?;

    // Reading starts while the connection is made. A pipe is left alone unless a sample is needed.
    let needs_sample = settings.batch_size.is_some() && settings.compression != Compression::None;
    let mut feed = (needs_sample || first_step.can_reread())
        .then(|| Feed::start(first_step, 0, None, BlockSize::for_load(job, 0)));
    let sample = feed
        .as_mut()
        .filter(|_| needs_sample)
        .and_then(|feed| feed.peek(SAMPLE_WAIT));
    let topics = first_step.step.mapping.fixed_topics();
    let may_be_long = settings.rate.is_some()
        || plan
            .total_bytes()
            .is_none_or(|bytes| bytes > LONG_LOAD_BYTES);
    let outlook = Outlook {
        first_topic: topics.first().map(|topic| &*topic.0),
        sample: sample.map(|parcel| &parcel.messages),
        may_be_long,
    };
    control.update(|progress| progress.is_connecting = true);
    let sender = Sender::connect(&settings, outlook, &control.stop)?;
    control.update(|progress| progress.is_connecting = false);

    let mut load = Load {
        job,
        plan: &plan,
        control,
        report,
        sender,
        router: Router::new(&settings),
        targets: Targets::new(
            job.restart.is_some() || (may_be_long && settings.transaction().is_some()),
        ),
        outputs,
        receipts: Receipts::default(),
        throttle: settings.rate.map(Throttle::new),
        run: format!("{:016x}", RandomState::new().hash_one(std::process::id())),
        committed: checkpoint,
        cursor: Cursor::default(),
        open: Chunk::default(),
        placements: Placements::default(),
        origins: Vec::new(),
        next_tag: 0,
        is_whole: false,
    };
    let outcome = load.run(feed);
    load.sender
        .take_notices()
        .into_iter()
        .for_each(|notice| load.report.notice(notice));
    if plan.steps.iter().any(|step| {
        step.step
            .mapping
            .rules()
            .any(|rule| rule.timestamp.is_some())
    }) {
        for topic in &load.targets.stamping {
            load.report.notice(format!(
                "topic {topic} uses LogAppendTime, so the broker replaces the timestamps of -TS"
            ));
        }
    }
    load.outputs.tell_doubts(load.report);
    load.report.partitions = load.placements.into_reports();
    load.sender.close();
    outcome
}

impl Load<'_> {
    fn run(&mut self, mut feed: Option<Feed>) -> Result<(), Failure> {
        if self.job.restart.is_some() {
            self.sender.open_journal(&self.job.checkpoint_topic)?;
            self.committed = self.stored_checkpoint()?;
            self.report.delivered_earlier = Some(self.committed.delivered);
            self.outputs.settle(&self.committed)?;
        }
        let is_resumed = self.committed.commits() > 0;
        if is_resumed {
            feed = None;
        }
        let mut reader = self.plan.resume(&self.committed, &self.control.stop)?;
        self.targets.verify(&self.committed, &mut self.sender)?;
        if is_resumed {
            let earlier = counted(self.committed.delivered, "record");
            let (id, time) = (&self.committed.load_id, &self.committed.committed_at);
            if self.committed.cursor.step == self.plan.steps.len() {
                self.report.outcome = Outcome::AlreadyLoaded;
                self.report.input.digest = Some(self.committed.cursor.earlier_digest);
                self.report.warn(format!(
                    "load {id} is already loaded: {earlier}, committed at {time}; nothing was sent"
                ));
                return Ok(());
            }
            self.report.notice(format!(
                "load {id} resumes after {earlier}, committed at {time}"
            ));
        }
        self.prepare()?;
        loop {
            let Err(failure) = self.send_all(feed.take(), reader.take()) else {
                break;
            };
            self.recover(failure)?;
            reader = self.plan.resume(&self.committed, &self.control.stop)?;
        }
        self.conclude();
        Ok(())
    }

    /// Every check that can be made before the first record is sent.
    fn prepare(&mut self) -> Result<(), Failure> {
        let (job, plan) = (self.job, self.plan);
        self.is_whole = self.is_transactional()
            && job.commit_interval.is_none()
            && self.committed.commits() == 0;
        // No topic is created for a load that a later check refuses.
        self.targets
            .check_fixed(job, plan, false, &mut self.sender)?;
        survey::first_pass(
            job,
            plan,
            self.is_whole,
            &mut self.sender,
            self.control,
            self.report,
        )?;
        self.targets.check_fixed(job, plan, true, &mut self.sender)
    }

    fn is_transactional(&self) -> bool {
        self.sender.transaction_timeout().is_some()
    }

    fn stored_checkpoint(&self) -> Result<Checkpoint, Failure> {
        let Checkpoint {
            transactional_id,
            load_id,
            ..
        } = &self.committed;
        match self
            .sender
            .read_journal(&self.job.checkpoint_topic, &self.committed.key())?
        {
            Some(json) => Checkpoint::from_json(&json, load_id),
            None => Ok(Checkpoint::new(transactional_id, load_id)),
        }
    }

    /// Sends all that follows the committed cursor. `feed` or `reader` may stand there already.
    fn send_all(
        &mut self,
        mut feed: Option<Feed>,
        mut reader: Option<Reader>,
    ) -> Result<(), Failure> {
        self.cursor = self.committed.cursor;
        self.router = Router::new(&self.job.producer);
        for (topic, target) in &self.committed.targets {
            for (&partition, mark) in &target.partitions {
                mark.timestamp
                    .into_iter()
                    .for_each(|time| self.router.recall_timestamp(topic, partition, time));
            }
        }
        self.control.restart(self.plan.total_bytes());
        self.begin_chunk();
        while let Some(step) = self.plan.steps.get(self.cursor.step) {
            let size = BlockSize::for_load(self.job, self.open.records);
            let feed = feed
                .take()
                .unwrap_or_else(|| Feed::start(step, self.cursor.file, reader.take(), size));
            self.send_step(step, feed)?;
        }
        self.commit()
    }

    /// Ends the open chunk after a failure. Succeeds if it can be sent again.
    fn recover(&mut self, failure: Failure) -> Result<(), Failure> {
        let may_replay = failure.cause == Some(Cause::Passing)
            && self.is_transactional()
            && self.plan.can_reread()
            && self.report.replays < MOST_REPLAYS;
        let failure = self.excuse_expiry(failure);
        let (counts, is_clean) = self.give_up_chunk(&failure, may_replay);
        if may_replay && is_clean && !self.control.stop.is_requested() {
            self.report.replays += 1;
            self.report.notice(format!(
                "a transaction was aborted and replayed: {}",
                failure.problem()
            ));
            return self
                .renew()
                .inspect_err(|_| self.report.records.add(counts));
        }
        self.report.records.add(counts);
        Err(failure)
    }

    /// Chunks are cut well within the timeout, so one that expired was held up, and no setting is
    /// at fault. It is not replayed, since another run may have taken the id meanwhile.
    fn excuse_expiry(&self, failure: Failure) -> Failure {
        let (Some(Cause::Fenced), Some(timeout), Some(_)) = (
            failure.cause,
            self.sender.expired_after(),
            self.job.commit_interval,
        ) else {
            return failure;
        };
        let problem = format!(
            "the transaction of a chunk expired after {} ms, while kput or the cluster stood still",
            timeout.as_millis()
        );
        let fix = "if this happens often, raise transaction.timeout.ms";
        let mut excused = Failure::try_again(problem).fix(fix);
        excused.cause = failure.cause;
        excused
    }

    fn conclude(&mut self) {
        self.report.input.digest = Some(self.cursor.earlier_digest);
        self.report.input.bytes = self.control.progress().bytes;
        if self.committed.rejected > 0 {
            let steps = self
                .plan
                .steps
                .iter()
                .filter_map(|step| step.step.rejects.as_ref());
            let places = steps.map(|rejects| {
                format!(
                    "{}, with the reasons in {}",
                    rejects.path.display(),
                    rejects.reasons_path().display()
                )
            });
            let places = places.collect::<Vec<_>>().join("; ");
            self.report.warn(format!(
                "{} rejected: see {places}",
                counted(self.committed.rejected, "record")
            ));
        }
    }
}
