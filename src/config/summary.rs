//! What `kput check` shows.

use std::fmt::{self, Write};

use serde::Serialize;

use super::findings::Row;
use crate::command::help::wrap;
use crate::command::printable;

/// A longer value pushes the rest of its own line aside, and leaves the other lines as they are.
const MAX_COLUMN_WIDTH: usize = 28;
const GAP: &str = "  ";

/// Every setting of a job, with its secrets masked. `Display` gives a table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The settings of the job, then those of each step.
    pub settings: Vec<Setting>,
    /// What the user should know, although it stops nothing.
    pub notices: Vec<String>,
}

/// One setting, where it came from and what it becomes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// A command such as `-ACK`, or a property.
    pub name: String,
    /// As it was written, or the language's default.
    pub value: String,
    /// `default`, `command line`, or a file and line such as `job.card:3`.
    pub origin: String,
    /// The Kafka property that it becomes.
    pub property: Option<String>,
    /// What that property is set to.
    pub property_value: Option<String>,
    /// Why Kafka gets another value, where a default comes from, or what the setting overrides.
    pub reason: Option<String>,
    /// The named step that it belongs to.
    pub step: Option<String>,
    /// The condition of the `-WHEN` that it follows.
    pub when: Option<String>,
}

impl Setting {
    pub(super) fn new(row: Row, step: Option<&str>, when: Option<&str>) -> Self {
        let (property, property_value) = row.property.unzip();
        Self {
            name: row.name,
            value: row.value,
            origin: row
                .origin
                .map_or("default".to_owned(), |span| span.origin()),
            property,
            property_value,
            reason: row.reason,
            step: step.map(str::to_owned),
            when: when.map(str::to_owned),
        }
    }

    fn cells(&self) -> [String; 4] {
        let property = match (&self.property, &self.property_value) {
            (Some(name), Some(value)) => format!("{name}={value}"),
            _ => String::new(),
        };
        // Quotes show a value that is empty or has blanks at its ends.
        let value = match self.value.trim() {
            trimmed if trimmed.is_empty() || trimmed != self.value => format!("'{}'", self.value),
            _ => self.value.clone(),
        };
        [&self.name, &value, &self.origin, &property].map(|cell| printable(cell).to_string())
    }
}

impl Summary {
    /// The table, for a terminal of `width` columns.
    pub fn render(&self, width: usize) -> String {
        let heading = ["Setting", "Value", "From", "Kafka property"].map(str::to_owned);
        let rows: Vec<_> = self.settings.iter().map(Setting::cells).collect();
        let widths = [0, 1, 2, 3].map(|column| {
            let lengths = rows
                .iter()
                .chain([&heading])
                .map(|cells| cells[column].chars().count());
            lengths
                .filter(|&length| length <= MAX_COLUMN_WIDTH)
                .max()
                .unwrap_or(0)
        });
        let mut table = Table {
            text: String::new(),
            widths,
            width,
        };
        if table.has_room() {
            table.row(&heading);
        }
        let mut section = (&None, &None);
        for (setting, cells) in self.settings.iter().zip(&rows) {
            if let Some(step) = setting.step.as_ref().filter(|_| setting.step != *section.0) {
                table.heading("-STEP", step);
            }
            if let Some(when) = setting.when.as_ref().filter(|_| setting.when != *section.1) {
                table.heading("-WHEN", when);
            }
            section = (&setting.step, &setting.when);
            table.row(cells);
            table.remark(setting.reason.as_deref().unwrap_or_default());
        }
        table.text.push('\n');
        for notice in &self.notices {
            table.wrap("Notice: ", notice);
        }
        table.wrap("", "The commands are valid.");
        table.text
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(usize::MAX))
    }
}

struct Table {
    text: String,
    widths: [usize; 4],
    width: usize,
}

impl Table {
    fn has_room(&self) -> bool {
        self.widths.iter().sum::<usize>() + 3 * GAP.len() <= self.width
    }

    fn heading(&mut self, command: &str, value: &str) {
        let _ = writeln!(self.text, "\n{command} {}", printable(value));
    }

    fn row(&mut self, cells: &[String; 4]) {
        let [name, value, origin, property] = cells;
        let [a, b, c, _] = self.widths;
        let line = format!("{name:a$}{GAP}{value:b$}{GAP}{origin:c$}{GAP}{property}");
        let line = line.trim_end();
        if self.has_room() && line.chars().count() <= self.width {
            let _ = writeln!(self.text, "{line}");
        } else {
            self.wrap(&format!("{name:a$}{GAP}"), &format!("{value} ({origin})"));
            self.remark(property);
        }
    }

    fn remark(&mut self, text: &str) {
        if !text.is_empty() {
            self.wrap(&" ".repeat(self.widths[0] + GAP.len()), text);
        }
    }

    /// Breaks `text` at blanks. Later lines start below its first word.
    fn wrap(&mut self, lead: &str, text: &str) {
        let indent = lead.chars().count();
        let lines = wrap(&printable(text), self.width.saturating_sub(indent));
        let line_break = format!("\n{:indent$}", "");
        let _ = writeln!(self.text, "{lead}{}", lines.join(&line_break));
    }
}
