//! A validated job: everything that a run needs, and nothing left to judge.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bigdecimal::BigDecimal;

use super::summary::Summary;
use crate::command::{Command, Exception, Exceptions};
use crate::delivery::ProducerSettings;
use crate::input::fields::{BindError, FieldPath};
use crate::input::{InputSettings, Source};
use crate::message::MappingSettings;
use crate::message::serializer::registry::RegistrySettings;

/// What the commands are for. It decides which of them are required.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Sending the input to Kafka.
    Load,
    /// Judging the commands alone. A missing `-SRV` or `-TP` is noted, and is no fault.
    Check,
    /// Showing the messages. Needs no `-SRV` or `-TP`.
    Preview,
    /// Reading checkpoints. Needs `-SRV` and `-TID`; input and message commands are not judged.
    Status,
    /// Aborting an open transaction. Needs what [`Purpose::Status`] needs.
    Reset,
    /// Sending messages from memory. Takes connection and producer commands only.
    Connect,
}

/// Commands that have passed the validator, ready to run any number of times.
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) purpose: Purpose,
    pub(crate) label: String,
    pub(crate) producer: ProducerSettings,
    pub(crate) registry: Option<RegistrySettings>,
    /// Empty for status, reset and connect.
    pub(crate) steps: Vec<Step>,
    pub(crate) restart: Option<Restart>,
    pub(crate) checkpoint_topic: String,
    pub(crate) commit_interval: Option<CommitInterval>,
    pub(crate) report: Option<Output>,
    pub(crate) trace: Option<Trace>,
    pub(crate) notices: Vec<String>,
    pub(crate) summary: Summary,
}

impl Job {
    /// The name that `-LBL` gives the job in logs and in the report.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The trace file that `-T` asks for. The library only logs: writing it is up to the program.
    pub fn trace(&self) -> Option<&Trace> {
        self.trace.as_ref()
    }

    /// Whether a step reads standard input.
    pub fn reads_standard_input(&self) -> bool {
        let mut steps = self
            .steps
            .iter()
            .filter(|step| step.execution != Execution::Disabled);
        steps.any(|step| step.input.sources.contains(&Source::StandardInput))
    }

    /// Each setting, where it came from and what it becomes, as `kput check` shows them.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }
}

/// Commands that failed validation. Their trace file and their report can still tell why.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub(crate) exceptions: Exceptions,
    /// As far as it could be made out. It must not be run.
    pub(crate) job: Box<Job>,
}

impl Refusal {
    /// As [`Job::label`].
    pub fn label(&self) -> &str {
        self.job.label()
    }

    /// As [`Job::trace`], where it is safe to write.
    pub fn trace(&self) -> Option<&Trace> {
        self.job.trace()
    }

    /// Every fault.
    pub fn into_exceptions(self) -> Exceptions {
        self.exceptions
    }
}

/// A trace file, as `-T` describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// Where the file goes.
    pub path: PathBuf,
    /// The most detailed level that it takes.
    pub level: log::LevelFilter,
    /// Whether earlier content is kept.
    pub append: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Restart {
    pub load_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CommitInterval {
    Records(u64),
    Time(Duration),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Output {
    StandardOutput,
    File(PathBuf),
}

impl Output {
    pub(super) fn named_by(command: &Command) -> Option<Self> {
        Some(match command.path()? {
            path if path.as_os_str() == "-" => Self::StandardOutput,
            path => Self::File(path.to_owned()),
        })
    }

    /// Whether it is no name in an ordinary folder, so that no file can stand beside it.
    pub fn is_device(&self) -> bool {
        match self {
            Self::StandardOutput => true,
            Self::File(path) => {
                (path.starts_with("/dev") && !path.starts_with("/dev/shm"))
                    || path.starts_with("/proc")
            }
        }
    }
}

/// The path of a companion of this file or folder.
pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    // Collecting the components drops a folder's trailing slash.
    let mut path = path.components().collect::<PathBuf>().into_os_string();
    path.push(suffix);
    path.into()
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub name: Option<String>,
    /// Every step after a disabled one is disabled too.
    pub execution: Execution,
    pub input: InputSettings,
    pub mapping: MappingSettings,
    /// Several steps may name one file, and then all spell its path alike.
    pub receipts: Option<Receipts>,
    pub rejects: Option<Rejects>,
    pub totals: Vec<ControlTotal>,
    /// The map runner's `B` without `-TID`: more than one message is a configuration exception.
    pub rollback_needs_transaction: bool,
    /// `PUT` skips empty data, with code 0.
    pub empty_is_fine: bool,
    /// Of all that shapes the messages; the same on every machine, in every release and spelling.
    pub mapping_digest: u128,
    pub(super) commands: Vec<Command>,
}

impl Step {
    /// A fault that showed only once a header or a schema was known, at the command behind it.
    pub fn locate(&self, error: &BindError) -> Exception {
        super::binding::locate(&self.commands, error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Execution {
    Execute,
    Validate,
    Disabled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Receipts {
    pub output: Output,
    pub with_records: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rejects {
    /// A folder, where each file is one record.
    pub path: PathBuf,
    /// Above 0; `max` is more than any input holds.
    pub limit: u64,
}

impl Rejects {
    pub const REASONS_SUFFIX: &str = ".reasons";

    /// The file beside the rejects that says why each was rejected.
    pub fn reasons_path(&self) -> PathBuf {
        with_suffix(&self.path, Self::REASONS_SUFFIX)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ControlTotal {
    /// As it was written.
    pub text: String,
    pub measure: Measure,
    pub expected: Expected,
}

#[derive(Clone, Debug)]
pub(crate) enum Measure {
    Count { plus: i64 },
    Sum(Amount),
}

#[derive(Clone, Debug)]
pub(crate) enum Expected {
    /// For the whole step.
    Number(BigDecimal),
    /// A field of an omitted header or trailer, for its file.
    Field(Amount),
}

/// A field that holds a number.
#[derive(Clone, Debug)]
pub(crate) struct Amount {
    pub path: FieldPath,
    /// That of `Number.parse`, if the field is read with it.
    pub decimal_mark: Option<char>,
    /// Whether a record that lacks the field is bad.
    pub is_required: bool,
}
