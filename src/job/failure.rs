//! Why a job ended early, and the return code that a scheduler acts on.

use std::collections::BTreeSet;
use std::fmt;
use std::io;

use serde::{Deserialize, Serialize};

use crate::command::{Exception, Exceptions};
use crate::config::Step;
use crate::delivery::{Cause, DeliveryError};
use crate::input::InputError;
use crate::input::fields::BindError;

/// The process's return code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
#[repr(u8)]
pub enum ReturnCode {
    /// Everything was delivered.
    #[default]
    Success = 0,
    /// Done, with something to know: rejects, empty input, already loaded, or a disabled step.
    Warning = 4,
    /// Bad data, unreadable input, or control totals that do not match.
    BadData = 8,
    /// A configuration exception, a missing right, or another run with the same transactional id.
    Configuration = 12,
    /// An outage, a timeout, a full disk or a signal. A rerun is harmless.
    TryAgain = 16,
    /// The same, but records stand or are in doubt, and a rerun would double them.
    DoNotRerun = 20,
}

impl From<ReturnCode> for u8 {
    fn from(code: ReturnCode) -> Self {
        code as u8
    }
}

impl TryFrom<u8> for ReturnCode {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        use ReturnCode::*;
        let all = [
            Success,
            Warning,
            BadData,
            Configuration,
            TryAgain,
            DoNotRerun,
        ];
        all.into_iter()
            .find(|&code| code as u8 == number)
            .ok_or("not a return code")
    }
}

/// Why a job did not finish. It holds no secrets and no record contents.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub(super) code: ReturnCode,
    problem: String,
    fix: Option<String>,
    #[serde(skip)]
    exceptions: Option<Exceptions>,
    #[serde(skip)]
    pub(super) cause: Option<Cause>,
}

impl Failure {
    /// The return code that it leads to.
    pub fn code(&self) -> ReturnCode {
        self.code
    }

    /// What went wrong, with a line for each fault.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// What to do about it, where that is known.
    pub fn fix_text(&self) -> Option<&str> {
        self.fix.as_deref()
    }

    /// The configuration exceptions behind it, if that is what it is.
    pub fn exceptions(&self) -> Option<&Exceptions> {
        self.exceptions.as_ref()
    }

    fn new(code: ReturnCode, problem: impl Into<String>) -> Self {
        Self {
            code,
            problem: problem.into(),
            fix: None,
            exceptions: None,
            cause: None,
        }
    }

    pub(super) fn bad_data(problem: impl Into<String>) -> Self {
        Self::new(ReturnCode::BadData, problem)
    }

    pub(super) fn try_again(problem: impl Into<String>) -> Self {
        Self::new(ReturnCode::TryAgain, problem)
    }

    pub(super) fn configuration(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Exceptions::from(Exception::new(problem).fix(fix)).into()
    }

    pub(super) fn stopped() -> Self {
        DeliveryError::stopped().into()
    }

    pub(super) fn cannot_write(what: impl fmt::Display, error: &io::Error) -> Self {
        Self::try_again(format!("cannot write {what}: {error}"))
    }

    pub(super) fn with_code(self, code: ReturnCode) -> Self {
        Self { code, ..self }
    }

    pub(super) fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into()).filter(|fix| !fix.is_empty()),
            ..self
        }
    }

    pub(super) fn of_input(errors: &[InputError]) -> Self {
        let problems: Vec<_> = errors.iter().map(|error| format!("{error:#}")).collect();
        let fixes: BTreeSet<_> = errors.iter().filter_map(InputError::fix).collect();
        Self::bad_data(problems.join("\n")).fix(Vec::from_iter(fixes).join("\n"))
    }

    /// `file` is the one whose header did not fit, where a step has several.
    pub(super) fn of_binding(step: &Step, file: Option<&str>, errors: &[BindError]) -> Self {
        if let Some(outage) = errors.iter().find(|error| error.is_outage()) {
            return Self::try_again(&outage.problem).fix(outage.fix.clone().unwrap_or_default());
        }
        let locate = |error: &BindError| {
            let mut error = error.clone();
            if let Some(file) = file {
                error.problem = format!("{file}: {}", error.problem);
            }
            step.locate(&error)
        };
        Exceptions::from(errors.iter().map(locate).collect::<Vec<_>>()).into()
    }
}

impl From<Exceptions> for Failure {
    fn from(exceptions: Exceptions) -> Self {
        let problems: Vec<_> = exceptions.iter().map(Exception::problem).collect();
        let fixes: Vec<_> = exceptions.iter().filter_map(Exception::fix_text).collect();
        let failure =
            Self::new(ReturnCode::Configuration, problems.join("\n")).fix(fixes.join("\n"));
        Self {
            exceptions: Some(exceptions),
            ..failure
        }
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Self::of_input(&[error])
    }
}

impl From<DeliveryError> for Failure {
    fn from(error: DeliveryError) -> Self {
        let failure = match error.cause {
            Cause::Data => Self::bad_data(error.problem).fix(error.fix),
            Cause::Configuration | Cause::Fenced => Self::configuration(error.problem, error.fix),
            Cause::Passing | Cause::Outage | Cause::Stopped => {
                Self::try_again(error.problem).fix(error.fix)
            }
        };
        Self {
            cause: Some(error.cause),
            ..failure
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(exceptions) = &self.exceptions {
            return write!(out, "{}", exceptions.to_string().trim_end());
        }
        let lines: Vec<_> = self
            .problem
            .lines()
            .map(|line| format!("error: {line}"))
            .collect();
        write!(out, "{}", lines.join("\n"))?;
        self.fix
            .iter()
            .flat_map(|fixes| fixes.lines())
            .try_for_each(|fix| write!(out, "\n  fix: {fix}"))
    }
}

impl std::error::Error for Failure {}
