//! Commands to a [`Job`].
//!
//! The validator reads the files that commands name as configuration: copybooks, schemas,
//! properties and key stores. It reads no input and uses no network.
//!
//! ```
//! use kput::config::Job;
//!
//! let job: Job = "-SRV broker:9092 -TP payments -LBL Nightly -IF payments.txt".parse()?;
//! assert_eq!(job.label(), "Nightly");
//! # Ok::<(), kput::command::Exceptions>(())
//! ```
//!
//! Every fault is reported at once, each with its place and its fix:
//!
//! ```
//! use kput::config::Job;
//!
//! let faults = "-SRV broker:9092 -TP payments -SEP ; -MAXREJ 5".parse::<Job>().unwrap_err();
//! let problems: Vec<_> = faults.iter().map(|fault| fault.problem()).collect();
//! assert_eq!(problems, ["-MAXREJ needs -REJ", "-SEP has no effect"]);
//! ```

mod binding;
mod context;
mod control;
mod copybook;
mod digest;
mod effects;
mod files;
mod findings;
mod framing;
mod input;
mod job;
mod mapping;
mod outputs;
mod producer;
mod serializers;
mod slips;
mod step;
mod summary;
#[cfg(test)]
mod tests;
mod totals;

use std::str::FromStr;

pub use copybook::read_copybook;
pub use input::card_decoder;
pub(crate) use job::{
    Amount, CommitInterval, ControlTotal, Execution, Expected, Measure, Output, Rejects, Step,
    with_suffix,
};
pub use job::{Job, Purpose, Refusal, Trace};
pub use summary::{Setting, Summary};

use crate::command::{self, Exceptions, Script};
use context::Context;

/// Judges parsed commands for a purpose. The faults include those that the parser found.
///
/// ```
/// use kput::command;
/// use kput::config::{self, Purpose};
///
/// let job = config::validate(command::parse("-CT lz4"), Purpose::Check)?;
/// let acks = job.summary().settings.iter().find(|setting| setting.name == "-ACK").unwrap();
/// assert_eq!(acks.value, "1");
/// assert_eq!(acks.property_value.as_deref(), Some("all"));
///
/// // A load needs a cluster and a topic.
/// assert!(config::validate(command::parse("-CT lz4"), Purpose::Load).is_err());
/// # Ok::<(), command::Exceptions>(())
/// ```
pub fn validate(script: Script, purpose: Purpose) -> Result<Job, Exceptions> {
    examine(script, purpose).map_err(Refusal::into_exceptions)
}

/// As [`validate`], for a program that also records its faults where `-T` and `-RPT` ask.
pub fn examine(script: Script, purpose: Purpose) -> Result<Job, Refusal> {
    let mut context = Context::new(&script, purpose);
    let mut control = control::resolve(&mut context);
    context.end_section(None, None);

    let mut steps = match purpose {
        Purpose::Load | Purpose::Check | Purpose::Preview => step::resolve_all(&mut context),
        Purpose::Status | Purpose::Reset | Purpose::Connect => Vec::new(),
    };
    control::judge_steps(&control, &steps, &mut context);
    outputs::judge(&mut control, &mut steps, &mut context);

    let (producer, summary, exceptions) = context.finish();
    let mut job = Job {
        purpose,
        label: control.label,
        producer: producer.settings,
        registry: producer.registry,
        steps,
        restart: control.restart,
        checkpoint_topic: control.checkpoint_topic,
        commit_interval: control.commit_interval,
        report: control.report,
        trace: control.trace,
        notices: summary.notices.clone(),
        summary,
    };
    if exceptions.is_empty() {
        return Ok(job);
    }
    // `check` writes nothing, and faulty commands may name the wrong file: they wipe out none.
    job.trace.take_if(|_| purpose == Purpose::Check);
    job.trace.iter_mut().for_each(|trace| trace.append = true);
    job.report.take_if(|_| purpose != Purpose::Load);
    Err(Refusal {
        exceptions: exceptions.into(),
        job: Box::new(job),
    })
}

/// Parses a command string and validates it for [`Purpose::Load`].
impl FromStr for Job {
    type Err = Exceptions;

    fn from_str(commands: &str) -> Result<Self, Exceptions> {
        validate(command::parse(commands), Purpose::Load)
    }
}
