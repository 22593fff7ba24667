//! What can be wrong with a record, a reference or its spelling.

use std::fmt;

/// A fault of one record; the next may be sound. It never holds a value from the record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadRecord(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    field: Option<String>,
    offset: Option<usize>,
    reason: String,
}

impl BadRecord {
    /// The reason starts in lower case and includes the fix, if there is one.
    #[cold]
    pub fn new(reason: impl Into<String>) -> Self {
        Self(Box::new(Details {
            field: None,
            offset: None,
            reason: reason.into(),
        }))
    }

    /// Names the field, unless a more exact name is there already.
    #[cold]
    pub fn in_field(mut self, name: impl Into<String>) -> Self {
        self.0.field.get_or_insert_with(|| name.into());
        self
    }

    /// Puts a member name, or an index such as `[2]`, in front of the field's path.
    #[cold]
    pub fn within(mut self, parent: &str) -> Self {
        self.0.field = Some(match self.0.field.take() {
            None => parent.to_owned(),
            Some(child) if child.starts_with('[') => format!("{parent}{child}"),
            Some(child) => format!("{parent}.{child}"),
        });
        self
    }

    /// The offset counts bytes of the record from 0.
    #[cold]
    pub fn at_offset(mut self, offset: usize) -> Self {
        self.0.offset = Some(offset);
        self
    }

    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    pub fn reason(&self) -> &str {
        &self.0.reason
    }
}

impl fmt::Display for BadRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A name may come from the input, and must not reach a terminal as control characters.
        let printable = |name: &str| name.replace(char::is_control, "?");
        match (self.field().map(printable), self.offset()) {
            (Some(field), Some(offset)) => write!(f, "field {field} at offset {offset}: ")?,
            (Some(field), None) => write!(f, "field {field}: ")?,
            (None, Some(offset)) => write!(f, "at offset {offset}: ")?,
            (None, None) => {}
        }
        f.write_str(self.reason())
    }
}

impl std::error::Error for BadRecord {}

/// A reference or a schema that cannot work for any record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BindError {
    pub problem: String,
    pub fix: Option<String>,
    /// The reference or subject at fault, as it was written, so that its command can be found.
    pub culprit: Option<String>,
    outage: bool,
}

impl BindError {
    pub fn new(problem: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            fix: None,
            culprit: None,
            outage: false,
        }
    }

    /// A service could not be reached, so the same job may succeed later.
    pub fn outage(problem: impl Into<String>) -> Self {
        Self {
            outage: true,
            ..Self::new(problem)
        }
    }

    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    /// Names the culprit, unless one is named already.
    pub fn about(mut self, culprit: impl Into<String>) -> Self {
        self.culprit.get_or_insert_with(|| culprit.into());
        self
    }

    pub fn is_outage(&self) -> bool {
        self.outage
    }
}

impl fmt::Display for BindError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem)?;
        match &self.fix {
            Some(fix) => write!(f, "; {fix}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for BindError {}

/// A path, condition or expression that does not parse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}; {fix}")]
pub struct SyntaxError {
    /// A byte offset into the text, on a character boundary.
    pub offset: usize,
    pub problem: String,
    pub fix: String,
}

impl SyntaxError {
    /// A fault at the start of `rest`, which is the unread end of `text`.
    pub fn new(text: &str, rest: &str, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            offset: text.len().saturating_sub(rest.len()),
            problem: problem.into(),
            fix: fix.into(),
        }
    }
}
