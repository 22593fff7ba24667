//! Runs a [`Job`]: loads, previews, checkpoints, and messages from memory.
//!
//! The functions here are async so that a program can go on meanwhile. The work itself runs on
//! plain threads, so they suit any runtime. Dropping one of their futures stops its job.

mod audit;
mod checkpoint;
mod control;
mod convert;
mod failure;
mod feed;
mod load;
mod outbox;
mod outputs;
mod pace;
mod plan;
mod producer;
mod receipts;
mod report;
mod report_file;
mod status;
mod stored;
mod survey;
mod totals;
mod worker;

use std::time::Instant;

pub use control::{Control, Progress};
pub use failure::{Failure, ReturnCode};
pub use producer::{Message, Producer, Transaction};
pub use report::{Counts, Outcome, PartitionReport, Report};
pub use status::Status;

use crate::config::{Job, Output, Purpose, Refusal};
use crate::delivery::Stop;
use worker::on_thread;

/// Sends the job's input to Kafka. A failure is part of the report, which also says what stands.
pub async fn load(job: &Job, control: &Control) -> Report {
    let load = run(job, control, |job, control, report| match job.purpose {
        Purpose::Load => load::load(job, control, report),
        _ => Err(Failure::configuration(
            "this job was not validated for a load",
            "validate it with Purpose::Load",
        )),
    });
    tokio::select! {
        report = load => report,
        never = control.answer() => match never {},
    }
}

/// Writes the job's messages to the control's output, one JSON line each. It sends nothing,
/// and writes no file.
pub async fn preview(job: &Job, control: &Control) -> Report {
    // The report file of a card belongs to its load.
    let mut job = job.clone();
    job.report
        .take_if(|output| *output != Output::StandardOutput);
    run(&job, control, survey::preview).await
}

/// The report of commands that failed validation. It goes to their `-RPT` too, if it can, so that
/// an earlier run's report does not stand for this one.
pub fn report_refusal(refusal: &Refusal, control: &Control) -> Report {
    let mut report = Report::new(&refusal.job);
    report.fail(refusal.exceptions.clone().into());
    if let Some(output) = &refusal.job.report
        && report_file::is_replaceable(output)
    {
        let _ = report_file::write(&report, output, control);
    }
    report
}

/// Reads the checkpoints of the job's `-TID`, or of its `-LID` alone. It fences nobody.
pub async fn status(job: &Job) -> Result<Status, Failure> {
    let (job, stop) = (job.clone(), Stop::default());
    on_thread(stop.clone(), move || status::status(&job, &stop)).await
}

/// Aborts a transaction that a crash left open, and fences any run with the job's `-TID`.
/// With `forget`, it also drops the checkpoint of the `-LID`. Returns what it did, as text.
pub async fn reset(job: &Job, forget: bool) -> Result<String, Failure> {
    let (job, stop) = (job.clone(), Stop::default());
    on_thread(stop.clone(), move || status::reset(&job, forget, &stop)).await
}

async fn run(
    job: &Job,
    control: &Control,
    work: fn(&Job, &Control, &mut Report) -> Result<(), Failure>,
) -> Report {
    let (job, control) = (job.clone(), control.clone());
    on_thread(control.stop.clone(), move || {
        let (started, mut report) = (Instant::now(), Report::new(&job));
        let writable = job.report.iter().try_for_each(report_file::begin);
        let can_write = writable.is_ok();
        if let Err(failure) = writable.and_then(|()| work(&job, &control, &mut report)) {
            log::info!("{}", failure.problem());
            report.fail(failure);
        }
        report.milliseconds = started.elapsed().as_millis() as u64;
        if let Some(output) = job.report.as_ref().filter(|_| can_write)
            && let Err(error) = report_file::write(&report, output, &control)
        {
            // The work is done, so this must not invite a rerun.
            report.warn(format!("the report of -RPT could not be written: {error}"));
        }
        report
    })
    .await
}
