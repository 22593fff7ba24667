//! What every part of the validator works with.

use std::collections::HashMap;
use std::path::PathBuf;

use super::Purpose;
use super::effects::Effects;
use super::files::read_text;
use super::findings::{Findings, Row};
use super::producer::{self, Resolved};
use super::summary::{Setting, Summary};
use crate::command::{Command, Exception, Name, Script, Source};
use crate::delivery::Cluster;
use crate::input::fields::SyntaxError;

/// The commands of a job, a step or a case.
#[derive(Clone, Copy)]
pub struct Scope<'a>(pub &'a [Command]);

impl<'a> Scope<'a> {
    pub fn all(self, name: Name) -> impl Iterator<Item = &'a Command> {
        self.0.iter().filter(move |command| command.name == name)
    }

    pub fn get(self, name: Name) -> Option<&'a Command> {
        self.all(name).next()
    }

    pub fn has(self, name: Name) -> bool {
        self.get(name).is_some()
    }

    pub fn first_of(self, names: &[Name]) -> Option<&'a Command> {
        names.iter().find_map(|&name| self.get(name))
    }

    pub fn choice(self, name: Name) -> Option<&'static str> {
        self.get(name)?.choice()
    }

    pub fn number(self, name: Name) -> Option<u64> {
        self.get(name)?.number()
    }
}

pub struct Context<'a> {
    pub script: &'a Script,
    pub purpose: Purpose,
    pub findings: Findings,
    pub producer: Resolved,
    effects: Effects,
    settings: Vec<Setting>,
    /// Each file is read once, however many steps name it. `None` if that failed.
    texts: HashMap<PathBuf, Option<Source>>,
}

impl<'a> Context<'a> {
    pub fn new(script: &'a Script, purpose: Purpose) -> Self {
        let mut findings = Findings {
            exceptions: script.exceptions.clone(),
            notices: script.notices.clone(),
            rows: Vec::new(),
        };
        let producer = producer::resolve(script, purpose, &mut findings);
        Self {
            script,
            purpose,
            findings,
            producer,
            effects: Effects::default(),
            settings: Vec::new(),
            texts: HashMap::new(),
        }
    }

    pub fn finish(mut self) -> (Resolved, Summary, Vec<Exception>) {
        self.effects.report(&mut self.findings);
        let summary = Summary {
            settings: self.settings,
            notices: self.findings.notices,
        };
        (self.producer, summary, self.findings.exceptions)
    }

    pub fn is_rehearsal(&self) -> bool {
        self.producer.settings.cluster == Cluster::Embedded
    }

    pub fn job(&self) -> Scope<'a> {
        Scope(&self.script.job)
    }

    pub fn fault(&mut self, exception: Exception) {
        self.findings.fault(exception);
    }

    /// Whether the parser may have dropped one of these, so that its absence is no new fault.
    pub fn may_have_lost(&self, names: &[Name]) -> bool {
        self.script.incomplete || names.iter().any(|name| self.script.faulty.contains(name))
    }

    /// A fault that lies in the absence of one of `names`.
    pub fn lacks(&mut self, names: &[Name], exception: Exception) {
        if !self.may_have_lost(names) {
            self.fault(exception);
        }
    }

    /// Notes whether the commands called `name` do anything here, which depends on `causes`.
    /// One that does nothing in any step or case is a fault or gets a notice, for which `fix` is the advice.
    pub fn effect(&mut self, scope: Scope, name: Name, works: bool, causes: &[Name], fix: &str) {
        let works = works || self.may_have_lost(causes);
        for command in scope.all(name) {
            self.effects.note(command, works, fix);
        }
    }

    /// Parses a command's value, and keeps the fault with its caret inside the value.
    pub fn parse<T>(
        &mut self,
        command: &Command,
        parser: impl FnOnce(&str) -> Result<T, SyntaxError>,
    ) -> Option<T> {
        let parsed = parser(command.text()).map_err(|error| {
            let end = command.text().len();
            let start = if error.offset < end { error.offset } else { 0 };
            Exception::new(format!("{}: {}", command.name, error.problem))
                .at(&command.part(start..end))
                .fix(error.fix)
        });
        self.findings.keep(parsed)
    }

    /// The text of the file that `command` names.
    pub fn text_of(&mut self, command: &Command) -> Option<Source> {
        let path = command.path()?;
        if !self.texts.contains_key(path) {
            let text = self.findings.keep(read_text(command, path));
            self.texts.insert(path.to_owned(), text);
        }
        self.texts.get(path)?.clone()
    }

    /// Shows `value` as the setting of a command that was not written.
    pub fn show_default(&mut self, scope: Scope, name: Name, value: &str, reason: Option<&str>) {
        if !scope.has(name) {
            let mut row = Row::new(name.entry().short, value);
            row.reason = reason.map(str::to_owned);
            self.findings.show(row);
        }
    }

    /// Files the rows gathered so far under a step and a `-WHEN`.
    pub fn end_section(&mut self, step: Option<&str>, when: Option<&str>) {
        let rows = self.findings.rows.drain(..);
        self.settings
            .extend(rows.map(|row| Setting::new(row, step, when)));
    }
}
