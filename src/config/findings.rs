//! What the validator gathers on its way: faults, notices and the settings that `check` shows.

use crate::command::{Command, Exception, Span, Value};

#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub exceptions: Vec<Exception>,
    pub notices: Vec<String>,
    pub rows: Vec<Row>,
}

impl Findings {
    pub fn fault(&mut self, exception: Exception) {
        self.exceptions.push(exception);
    }

    /// The value, or `None` with the fault kept, so that validation goes on.
    pub fn keep<T>(&mut self, result: Result<T, Exception>) -> Option<T> {
        result.map_err(|exception| self.fault(exception)).ok()
    }

    /// Something that the user should know and that stops nothing. It is said once.
    pub fn notice(&mut self, notice: impl Into<String>) {
        let notice = notice.into();
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    pub fn show(&mut self, row: Row) {
        self.rows.push(row);
    }
}

/// One setting, as `check` shows it.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// A command, such as `-ACK`, or a property.
    pub name: String,
    pub value: String,
    /// `None` for a default.
    pub origin: Option<Span>,
    /// The Kafka property that the setting becomes, and the value that is sent.
    pub property: Option<(String, String)>,
    /// Why the value sent differs from the value shown, or what the setting overrides.
    pub reason: Option<String>,
}

impl Row {
    /// A default, until [`Row::at`] says where it was written. A secret must be masked already.
    pub fn new(name: impl Into<String>, value: impl ToString) -> Self {
        Self {
            name: name.into(),
            value: value.to_string(),
            origin: None,
            property: None,
            reason: None,
        }
    }

    /// A command as it was written, with its secrets masked.
    pub fn written(command: &Command) -> Self {
        let value = match &command.value {
            Value::Flag => "on".to_owned(),
            _ => command
                .path()
                .map_or_else(|| command.shown(), |path| path.display().to_string()),
        };
        let mut row = Self::new(command.name.entry().short, value).at(&command.span);
        row.reason = command
            .overrides
            .as_ref()
            .map(|span| format!("overrides {}", span.origin()));
        row
    }

    pub fn at(mut self, span: &Span) -> Self {
        self.origin = Some(span.clone());
        self
    }

    pub fn becomes(mut self, property: impl Into<String>, value: impl ToString) -> Self {
        self.property = Some((property.into(), value.to_string()));
        self
    }

    pub fn because(mut self, reason: impl Into<String>) -> Self {
        self.reason = Some(reason.into());
        self
    }
}
