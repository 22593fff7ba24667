//! Commands, `-APF` and `-AP`, laid over each other under Java's property names.
//!
//! Each part of the validator takes out what it understands, and what is left is translated or
//! refused. So no property can be dropped unseen.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::properties;
use super::setting::{Given, Layer, Setting};
use super::treatments::{canonical, is_known};
use crate::command::{Command, Exception, Name, Script, Span, is_secret_property};
use crate::config::findings::{Findings, Row};

pub struct Written<'a> {
    pub findings: &'a mut Findings,
    pub files: Vec<(PathBuf, Span)>,
    script: &'a Script,
    settings: BTreeMap<String, Setting>,
    /// Some properties could not be read, so any of them may be missing.
    has_lost_properties: bool,
}

/// The property under which a command is filed.
fn property_of(name: Name) -> Option<&'static str> {
    match name {
        Name::PublishTimeout => Some("delivery.timeout.ms"),
        Name::LoginConfigFileLocation => Some("java.security.auth.login.config"),
        Name::KerberosConfigFileLocation => Some("java.security.krb5.conf"),
        _ => name.entry().property,
    }
}

impl<'a> Written<'a> {
    pub fn gather(script: &'a Script, findings: &'a mut Findings) -> Self {
        let sources = [Name::AdditionalProperty, Name::AdditionalPropertiesFile];
        let mut written = Self {
            findings,
            files: Vec::new(),
            script,
            settings: BTreeMap::new(),
            has_lost_properties: sources.iter().any(|name| script.faulty.contains(name)),
        };
        for command in &script.job {
            if let Some(property) = property_of(command.name) {
                written.lay(property, command.into());
            }
        }
        if let Some(command) = written.command(Name::AdditionalPropertiesFile) {
            written.lay_file(&command.into());
        }
        let named = |command: &&Command| command.name == Name::AdditionalProperty;
        for command in script.job.iter().filter(named) {
            if let Some((name, value)) = command.pair() {
                let start = command.text().len() - value.len();
                let value_span = command.part(start..command.text().len());
                written.lay_property(name, value, &command.span, &value_span, Layer::Property);
            }
        }
        written
    }

    fn lay_file(&mut self, file: &Setting) {
        let Some(bytes) = self.read_file(file) else {
            self.has_lost_properties = true;
            return;
        };
        let label = file.path().display().to_string();
        for line in properties::read(&label, &bytes, self.findings) {
            match self.findings.keep(line) {
                Some(it) => {
                    self.lay_property(&it.name, &it.value, &it.span, &it.value_span, Layer::File);
                }
                None => self.has_lost_properties = true,
            }
        }
    }

    fn lay_property(&mut self, name: &str, value: &str, span: &Span, at: &Span, layer: Layer) {
        let is_secret = may_be_secret(name, value);
        if is_secret {
            at.mask();
        }
        let setting = Setting {
            name: name.into(),
            // Java's clients trim every value, passwords too.
            text: value.trim_matches(|c| c <= ' ').into(),
            span: span.clone(),
            value_span: at.clone(),
            layer,
            is_secret,
            overrides: None,
            path: None,
        };
        self.lay(canonical(name), setting);
    }

    /// Files `new` under `property`. Of two settings the higher layer stays.
    pub fn lay(&mut self, property: &str, new: Setting) {
        if new.text.contains('\0') {
            let fault = new.fault("holds a NUL character").fix("remove it");
            self.findings.fault(fault);
            self.has_lost_properties = true;
            return;
        }
        let kept = match self.settings.remove(property) {
            None => new,
            Some(old) if old.layer == new.layer => self.choose(old, new),
            // A rehearsal must never reach the cluster that a properties file names.
            Some(old) if old.layer > new.layer || is_rehearsal(property, &old) => {
                overriding(old, &new)
            }
            Some(old) => overriding(new, &old),
        };
        self.settings.insert(property.into(), kept);
    }

    fn choose(&mut self, old: Setting, new: Setting) -> Setting {
        if old.text == new.text {
            return new;
        }
        if old.name == new.name && new.layer != Layer::Property {
            if is_known(&new.name) {
                let (name, file) = (&new.name, new.span.label());
                let notice = format!("{file} sets {name} twice; as in Java, the last one counts");
                self.findings.notice(notice);
            }
            return overriding(new, &old);
        }
        let fault = new.fault("is given twice, with different values");
        let fault = fault.also(&old.span, "first given here");
        self.findings.fault(fault.fix("remove one of the two"));
        new
    }

    /// Finds and shows a command that no property stands for.
    pub fn command(&mut self, name: Name) -> Option<&'a Command> {
        let command = self.script.job.iter().find(|it| it.name == name)?;
        self.findings.show(Setting::from(command).row());
        Some(command)
    }

    pub fn take(&mut self, property: &str) -> Option<Setting> {
        self.settings.remove(property)
    }

    /// Takes and shows a setting. An empty property is unset, as templates leave them.
    pub fn take_filled(&mut self, property: &str) -> Option<Setting> {
        let setting = self.take(property)?;
        self.findings.show(setting.row());
        Some(setting).filter(|it| !it.text.is_empty() || it.layer == Layer::Command)
    }

    pub fn take_all(&mut self) -> BTreeMap<String, Setting> {
        std::mem::take(&mut self.settings)
    }

    pub fn read<T>(
        &mut self,
        property: &str,
        parse: impl FnOnce(&Setting) -> Result<T, Exception>,
    ) -> Given<T> {
        match self.take(property) {
            Some(setting) => match self.findings.keep(parse(&setting)) {
                Some(value) => Given::Yes(value, Box::new(setting)),
                None => Given::Faulty,
            },
            None if self.is_lost(property) => Given::Faulty,
            None => Given::No,
        }
    }

    /// Reads and shows a property that keeps its value and needs no row while it is unwritten.
    pub fn read_shown<T: Clone>(
        &mut self,
        property: &str,
        parse: impl FnOnce(&Setting) -> Result<T, Exception>,
    ) -> Option<T> {
        let given = self.read(property, parse);
        self.findings.show(given.setting()?.row());
        given.value()
    }

    fn is_lost(&self, property: &str) -> bool {
        let mut faulty = self.script.faulty.iter();
        self.has_lost_properties || faulty.any(|&name| property_of(name) == Some(property))
    }

    /// Whether it may be among what could not be read, so that its absence is no new fault.
    pub fn may_be_lost(&self, property: &str) -> bool {
        self.is_lost(property) || self.script.incomplete
    }

    pub fn may_have(&self, property: &str) -> bool {
        self.settings.contains_key(property) || self.may_be_lost(property)
    }

    pub fn read_file(&mut self, setting: &Setting) -> Option<Vec<u8>> {
        self.files.push((setting.path(), setting.span.clone()));
        self.findings.keep(setting.read_file())
    }

    /// Shows what reaches Kafka for a command, written or not. `why` explains a raised default.
    pub fn show<T>(&mut self, name: Name, given: &Given<T>, sent: impl ToString, why: &str) {
        let entry = name.entry();
        let row = match given {
            Given::Faulty => return,
            Given::Yes(_, setting) => setting.row(),
            Given::No => {
                let default = entry.default.unwrap_or_default();
                let mut row = Row::new(entry.short, default);
                row.reason = Some(why.to_owned()).filter(|why| !why.is_empty());
                row
            }
        };
        let property = property_of(name).unwrap_or_default();
        self.findings.show(row.becomes(property, sent));
    }

    pub fn ignore(&mut self, setting: &Setting, reason: &str) {
        self.ignore_all(&[setting], reason);
    }

    pub fn ignore_all(&mut self, settings: &[&Setting], reason: &str) {
        for setting in settings {
            let row = setting.row_because(&format!("no effect: {reason}"));
            self.findings.show(row);
        }
        let names: Vec<_> = settings.iter().map(|it| it.name.as_str()).collect();
        let verb = if names.len() == 1 { "has" } else { "have" };
        let notice = format!("{} {verb} no effect: {reason}", names.join(", "));
        self.findings.notice(notice);
    }
}

/// An unknown name may be a misspelt secret one, and a stray backslash joins the next line on.
fn may_be_secret(name: &str, value: &str) -> bool {
    // A token endpoint's query may hold a key.
    let has_login = name.ends_with(".url") && value.contains(['@', '?']);
    let has_swallowed_one = value.contains('=') && is_secret_property(value);
    let has_pem = value.contains("-----BEGIN");
    !is_known(name) || is_secret_property(name) || has_login || has_swallowed_one || has_pem
}

fn is_rehearsal(property: &str, setting: &Setting) -> bool {
    property == "bootstrap.servers" && setting.layer == Layer::Command && setting.text == "embedded"
}

fn overriding(mut winner: Setting, loser: &Setting) -> Setting {
    let this = format!("overrides {} ({})", loser.quoted(), loser.span.origin());
    winner.overrides = Some(match loser.overrides.as_ref() {
        Some(earlier) if loser.layer != winner.layer => format!("{this}, which {earlier}"),
        _ => this,
    });
    winner
}
