//! Passes over the input that send nothing: a preview, and the first pass of a load.

use std::time::Duration;

use super::audit::{Audit, LookUp};
use super::control::{Control, Progress};
use super::convert::Parcel;
use super::failure::Failure;
use super::feed::Feed;
use super::pace::{BlockSize, time_at};
use super::plan::{Plan, StepPlan, title};
use super::report::{Counts, Outcome, Report, counted};
use crate::config::{Execution, Job};
use crate::delivery::{Router, Sender, TICK, TopicFacts};
use crate::message::write_preview;

/// `-EXEC validate` shows this many messages of a step.
const MESSAGES_SHOWN: usize = 5;

pub fn preview(job: &Job, control: &Control, report: &mut Report) -> Result<(), Failure> {
    report.outcome = Outcome::Previewed;
    let plan = Plan::new(job, false, &control.stop, report)?;
    control.restart(plan.total_bytes());
    let mut router = Router::new(&job.producer);
    let mut lines = Vec::new();
    for step in &plan.steps {
        let mut audit = Audit::new(step, true, 0);
        let mut counts = Counts::default();
        let outcome = pass(
            step,
            &mut audit,
            &mut router,
            &mut |_| Ok(TopicFacts::default()),
            control,
            |parcel, audit| {
                counts.read += parcel.records_read();
                counts.omitted += parcel.omitted;
                parcel.cut_at_excess(audit.excess());
                counts.rejected += parcel.bad.len() as u64;
                counts.delivered += parcel.messages.messages.len() as u64;
                show(parcel, usize::MAX, &mut lines, control)?;
                audit.check_limit()
            },
        );
        report.records.add(counts.balanced());
        outcome?;
        audit.conclude(false, report);
        audit
            .listed()
            .for_each(|line| report.warn(format!("would be rejected: {line}")));
    }
    Ok(())
}

/// Whether a step must be read once before anything is sent. `is_whole` means that a failure
/// while sending would leave nothing in Kafka.
pub fn needs_first_pass(job: &Job, plan: &StepPlan, is_whole: bool) -> bool {
    let step = &plan.step;
    let may_outlast = job.producer.rate.is_some()
        && job.producer.transaction().is_some()
        && job.commit_interval.is_none();
    let has_reason = step.execution == Execution::Validate
        || (!step.totals.is_empty() && !is_whole)
        || step.rollback_needs_transaction
        || may_outlast;
    has_reason && plan.can_reread()
}

/// Checks the steps that need it, against the cluster's topics but without creating any.
pub fn first_pass(
    job: &Job,
    plan: &Plan,
    is_whole: bool,
    sender: &mut Sender,
    control: &Control,
    report: &mut Report,
) -> Result<(), Failure> {
    let mut router = Router::new(&job.producer);
    let (mut duration, mut counts, mut lines) = (Duration::ZERO, Counts::default(), Vec::new());
    control.restart(plan.total_bytes());
    for step in plan
        .steps
        .iter()
        .filter(|step| needs_first_pass(job, step, is_whole))
    {
        let mut audit = Audit::new(step, true, 0);
        let mut to_show = if step.step.execution == Execution::Validate {
            MESSAGES_SHOWN
        } else {
            0
        };
        let outcome = pass(
            step,
            &mut audit,
            &mut router,
            &mut |topic| sender.look_up(topic, false),
            control,
            |parcel, _| {
                counts.read += parcel.records_read();
                counts.omitted += parcel.omitted;
                duration += job
                    .producer
                    .rate
                    .map_or(Duration::ZERO, |rate| time_at(rate, &parcel.messages));
                // A reader that has seen enough does not stop the load.
                let _ = show(parcel, to_show, &mut lines, control);
                to_show = to_show.saturating_sub(parcel.messages.messages.len());
                Ok(())
            },
        );
        // Bad records explain a wrong total, so they come first.
        if let Err(failure) = audit.check_limit().and(outcome) {
            report.records = counts.balanced();
            return Err(failure);
        }
        if step.step.execution == Execution::Validate {
            report.notice(format!(
                "{} was validated: {}",
                title(&step.step),
                counted(audit.messages, "message")
            ));
        }
    }
    match sender.transaction_timeout() {
        Some(timeout) if duration >= timeout && job.commit_interval.is_none() => {
            Err(Failure::configuration(
                format!(
                    "at this -RATE the load takes {} s, which outlasts the transaction's timeout of {} s",
                    duration.as_secs(),
                    timeout.as_secs()
                ),
                "raise -RATE, or commit in chunks with -LID and -CI",
            ))
        }
        _ => Ok(()),
    }
}

fn pass(
    plan: &std::sync::Arc<StepPlan>,
    audit: &mut Audit,
    router: &mut Router,
    look_up: LookUp,
    control: &Control,
    mut each: impl FnMut(&mut Parcel, &Audit) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut feed = Feed::start(plan, 0, None, BlockSize::default());
    loop {
        if control.stop.is_requested() {
            return Err(Failure::stopped());
        }
        let Some(mut parcel) = feed.take(TICK) else {
            continue;
        };
        audit.admit(&mut parcel, router, look_up)?;
        control.advance(&parcel);
        each(&mut parcel, audit)?;
        audit.check_totals(&parcel)?;
        if parcel.ends_step {
            return Ok(());
        }
        feed.give_back(parcel);
    }
}

fn show(
    parcel: &Parcel,
    most: usize,
    lines: &mut Vec<u8>,
    control: &Control,
) -> Result<(), Failure> {
    lines.clear();
    for message in parcel.messages.messages.iter().take(most) {
        write_preview(&parcel.messages.view(message), message.partition, lines);
    }
    control
        .show(lines.as_slice())
        .map_err(|error| Failure::cannot_write("to standard output", &error))
}

impl Control {
    pub(super) fn restart(&self, total_bytes: Option<u64>) {
        self.update(|progress| {
            *progress = Progress {
                total_bytes,
                ..Progress::default()
            }
        });
    }

    pub(super) fn advance(&self, parcel: &Parcel) {
        if parcel.has_block {
            self.update(|progress| {
                progress.records += parcel.records_read();
                progress.bytes += parcel.block.stored_bytes;
            });
        }
    }
}
