//! One value, whether a command, a property or a JAAS option gave it.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::command::{Command, Exception, MASK, Span, Value, mask_url_credentials};
use crate::config::files::read_bounded;
use crate::config::findings::Row;

/// The size of a properties file, a JAAS file, a key store or a keytab.
pub const MAX_FILE_BYTES: u64 = 4 << 20;
/// The largest Java `int`.
pub const INT: i64 = i32::MAX as i64;

/// Later layers override earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Jaas,
    Command,
    File,
    Property,
}

/// Not `Debug`: the text may be a secret.
#[derive(Clone)]
pub struct Setting {
    /// As it was written: `-ACK`, `acks` or `request.required.acks`.
    pub name: String,
    pub text: String,
    pub span: Span,
    pub value_span: Span,
    pub layer: Layer,
    pub is_secret: bool,
    /// Says what this one overrides.
    pub overrides: Option<String>,
    /// A command's path, which need not be text.
    pub path: Option<PathBuf>,
}

impl From<&Command> for Setting {
    fn from(command: &Command) -> Self {
        let entry = command.name.entry();
        let overridden = command.overrides.as_ref();
        Self {
            name: entry.short.into(),
            text: match &command.value {
                Value::Flag => "on".into(),
                Value::Number(number) => number.to_string(),
                Value::Choice(word) => (*word).into(),
                _ => command.text().into(),
            },
            span: command.span.clone(),
            value_span: command.value_span.clone(),
            layer: Layer::Command,
            is_secret: entry.secret,
            overrides: overridden.map(|span| format!("overrides {}", span.origin())),
            path: command.path().map(Into::into),
        }
    }
}

impl Setting {
    pub fn shown(&self) -> String {
        match self.is_secret {
            true => MASK.into(),
            false => mask_url_credentials(&self.text).into(),
        }
    }

    /// Name and value, as they would be written.
    pub fn quoted(&self) -> String {
        match self.layer {
            Layer::Command if self.text == "on" => self.name.clone(),
            Layer::Command => format!("{} {}", self.name, self.shown()),
            _ => format!("{}={}", self.name, self.shown()),
        }
    }

    pub fn row(&self) -> Row {
        let mut row = Row::new(&self.name, self.shown()).at(&self.span);
        row.reason.clone_from(&self.overrides);
        row
    }

    /// A row with a reason of its own, which keeps the word on what it overrides.
    pub fn row_because(&self, reason: &str) -> Row {
        self.row().because(match &self.overrides {
            Some(overrides) => format!("{overrides}; {reason}"),
            None => reason.into(),
        })
    }

    /// `problem` continues a sentence that starts with the name.
    pub fn fault(&self, problem: impl std::fmt::Display) -> Exception {
        let is_decorated = self.text.starts_with(['"', '\'']) || self.text.contains(" #");
        let cause = match self.layer >= Layer::File && is_decorated {
            true => "; in a property, quotes and # are part of the value",
            false => "",
        };
        Exception::new(format!("{} {problem}{cause}", self.name)).at(&self.value_span)
    }

    pub fn number(&self, range: RangeInclusive<i64>) -> Result<i64, Exception> {
        let number = self.text.parse().ok();
        number.filter(|it| range.contains(it)).ok_or_else(|| {
            let (low, high) = range.into_inner();
            self.fault("is not a whole number within its range")
                .rule("values are within range; a property takes plain digits, without a unit")
                .fix(format!("write a number from {low} to {high}"))
        })
    }

    pub fn flag(&self) -> Result<bool, Exception> {
        match self.layer {
            Layer::Command => Ok(true),
            _ => self.choice(&[("true", true), ("false", false)]),
        }
    }

    /// Takes any letter case.
    pub fn choice<T: Copy>(&self, words: &[(&str, T)]) -> Result<T, Exception> {
        let mut all = words.iter();
        let found = all.find(|(word, _)| word.eq_ignore_ascii_case(&self.text));
        found.map(|(_, value)| *value).ok_or_else(|| {
            let words: Vec<_> = words.iter().map(|(word, _)| *word).collect();
            self.fault("has a value that kput does not know")
                .fix(format!("write one of: {}", words.join(", ")))
        })
    }

    /// Text for a string of Kafka's protocol, which has a 16-bit length.
    pub fn identifier(&self) -> Result<String, Exception> {
        const MAX_BYTES: usize = i16::MAX as usize;
        if self.text.len() > MAX_BYTES {
            let fault = self.fault(format!("is longer than {MAX_BYTES} bytes"));
            return Err(fault.fix("shorten it"));
        }
        Ok(self.text.clone())
    }

    pub fn path(&self) -> PathBuf {
        self.path.clone().unwrap_or_else(|| (&self.text).into())
    }

    pub fn read_file(&self) -> Result<Vec<u8>, Exception> {
        let fault = match read_bounded(&self.path(), MAX_FILE_BYTES) {
            Ok(Some(bytes)) => return Ok(bytes),
            Ok(None) => self.fault(format!("names a file of more than {MAX_FILE_BYTES} bytes")),
            Err(cause) => self.fault(format!("names a file that cannot be read: {cause}")),
        };
        Err(fault.fix("check the path; a relative one starts at the working directory"))
    }
}

/// A value that may be unwritten, or written with a fault that has been reported.
pub enum Given<T> {
    No,
    Faulty,
    Yes(T, Box<Setting>),
}

impl<T> Given<T> {
    pub fn both(&self) -> Option<(&T, &Setting)> {
        match self {
            Self::Yes(value, setting) => Some((value, setting)),
            _ => None,
        }
    }

    pub fn setting(&self) -> Option<&Setting> {
        self.both().map(|(_, setting)| setting)
    }

    pub fn value(&self) -> Option<T>
    where
        T: Clone,
    {
        self.both().map(|(value, _)| value.clone())
    }

    /// The value to judge by. `None` after a fault, which no rule should report again.
    pub fn or_default(&self, default: T) -> Option<T>
    where
        T: Clone,
    {
        match self {
            Self::No => Some(default),
            _ => self.value(),
        }
    }
}
