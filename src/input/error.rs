//! Why a file cannot be read on.

use std::fmt;
use std::io;

/// What is wrong and what to try, without the place. It never quotes a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Fault(Box<Cause>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Cause {
    problem: String,
    fix: Option<String>,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Content,
    Access,
    TooLarge(u64),
}

impl Fault {
    fn of_kind(kind: Kind, problem: String) -> Self {
        let fix = None;
        Self(Box::new(Cause { problem, fix, kind }))
    }

    #[cold]
    pub fn new(problem: impl Into<String>) -> Self {
        Self::of_kind(Kind::Content, problem.into())
    }

    /// A fault of the file as a whole, which says nothing about its records.
    #[cold]
    pub fn of_access(problem: impl Into<String>) -> Self {
        Self::of_kind(Kind::Access, problem.into())
    }

    /// `size` is a lower bound unless it is `exact`.
    #[cold]
    pub fn too_large(size: u64, exact: bool, limit: usize) -> Self {
        let bound = if exact { "" } else { "at least " };
        let problem = format!("the record has {bound}{size} bytes, above the limit of {limit}");
        Self::of_kind(Kind::TooLarge(size), problem)
            .fix("check that -RECFM or -DLM says how the records of this file end")
    }

    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.0.fix = Some(fix.into());
        self
    }

    /// Adds the likely cause, whose fix replaces this one's.
    pub fn because(mut self, cause: Self) -> Self {
        self.0.problem = format!("{}; {}", self.0.problem, cause.0.problem);
        self.0.fix = cause.0.fix;
        self
    }

    pub fn is_of_access(&self) -> bool {
        self.0.kind == Kind::Access
    }

    pub fn in_file(self, file: &str) -> InputError {
        InputError {
            file: file.into(),
            place: None,
            fault: self,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::of_access(format!("cannot be read: {error}"))
    }
}

/// The record at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    /// `None` before the data records.
    pub record: Option<u64>,
    pub line: Option<u64>,
    pub offset: u64,
}

/// A fault that ends the reading of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError {
    file: Box<str>,
    place: Option<Place>,
    fault: Fault,
}

impl InputError {
    pub(super) fn at(mut self, place: Place) -> Self {
        self.place = (!self.fault.is_of_access()).then_some(place);
        self
    }

    pub fn fix(&self) -> Option<&str> {
        self.fault.0.fix.as_deref()
    }

    /// The number and size of a record above the reader's limit.
    /// The size is a lower bound where the record's end was not found.
    pub fn is_too_large(&self) -> Option<(u64, u64)> {
        match self.fault.0.kind {
            Kind::TooLarge(size) => Some((self.place?.record?, size)),
            _ => None,
        }
    }
}

/// The alternate form leaves out the fix.
impl fmt::Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A glob may match a name that would steer a terminal.
        formatter.write_str(&self.file.replace(char::is_control, "?"))?;
        if let Some(place) = self.place {
            if let Some(record) = place.record {
                write!(formatter, ", record {record}")?;
            }
            match place.line {
                Some(line) => write!(formatter, ", line {line}")?,
                None => write!(formatter, ", offset {}", place.offset)?,
            }
        }
        write!(formatter, ": {}", self.fault.0.problem)?;
        match self.fix().filter(|_| !formatter.alternate()) {
            Some(fix) => write!(formatter, "\n  fix: {fix}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for InputError {}
