//! What can be wrong with a copybook, or with the way a job asks to read it.

use std::ops::Range;

/// A clause that kput cannot read or cannot honour.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}; {fix}")]
pub struct CopybookError {
    /// The bytes of the copybook's text that are at fault.
    pub range: Range<usize>,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub fix: String,
}

impl CopybookError {
    pub(super) fn new(
        range: &Range<usize>,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            range: range.clone(),
            problem: problem.into(),
            fix: fix.into(),
        }
    }
}

/// An option, view or record length that is wrong, or does not fit the copybook.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}; {fix}")]
pub struct PlanError {
    pub culprit: Culprit,
    pub problem: String,
    pub fix: String,
}

/// Where the caret of a [`PlanError`] belongs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Culprit {
    /// Bytes of the copybook's text.
    Copybook(Range<usize>),
    /// An index into the views.
    View(usize),
    /// The text that was being parsed.
    Value,
    RecordLength,
    Charset,
}

impl PlanError {
    pub(super) fn new(
        culprit: Culprit,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            culprit,
            problem: problem.into(),
            fix: fix.into(),
        }
    }
}

/// A word of the copybook, short and safe to print.
pub(super) fn shown(word: &str) -> String {
    let printable = |it: char| if it.is_control() { '?' } else { it };
    word.chars().take(64).map(printable).collect()
}
