//! The digest of all that shapes a step's messages, which a checkpoint keeps.
//!
//! It is taken over resolved settings, so that spelling, order and written defaults do not count.
//! Stored checkpoints hold it: a new setting may add to it only where it differs from its default.

use std::fmt::Display;

use xxhash_rust::xxh3::Xxh3;

use super::context::Scope;
use super::copybook::Description;
use super::job::Step;
use crate::command::Name;
use crate::input::{Format, Framing, InputSettings, VariableFormat};
use crate::message::serializer::{SerializerSettings, Subject};
use crate::message::{FieldRule, HeaderRule, Rule, ValueRule};

pub fn of(step: &Step, copybook: Option<&Description>) -> u128 {
    let mut digest = Digest(Xxh3::new());
    digest.framing(&step.input.framing);
    digest.input(&step.input);
    if let Some(copybook) = copybook {
        let scope = Scope(&step.commands);
        digest.document("copybook", copybook.source.text());
        let options = scope.all(Name::CopybookOption);
        digest.set(
            "option",
            options.map(|it| it.text().replace(' ', "").to_ascii_lowercase()),
        );
        digest.each("view", scope.all(Name::RecordView).map(|view| view.text()));
    }
    digest.rule(&step.mapping.base);
    for case in &step.mapping.cases {
        digest.add("when", &case.condition);
        digest.rule(&case.rule);
    }
    digest.0.digest128()
}

struct Digest(Xxh3);

impl Digest {
    fn add(&mut self, name: &str, value: impl Display) {
        let value = value.to_string();
        self.0
            .update(format!("{name}:{}:{value}", value.len()).as_bytes());
    }

    fn each(&mut self, name: &str, values: impl IntoIterator<Item: Display>) {
        values.into_iter().for_each(|value| self.add(name, value));
    }

    fn set(&mut self, name: &str, values: impl IntoIterator<Item: Display>) {
        let sorted: std::collections::BTreeSet<_> =
            values.into_iter().map(|it| it.to_string()).collect();
        self.each(name, sorted);
    }

    /// Line ends and trailing blanks change when a file moves between machines.
    fn document(&mut self, name: &str, text: &str) {
        self.each(name, text.trim_end().lines().map(str::trim_end));
    }

    fn framing(&mut self, framing: &Framing) {
        match framing {
            Framing::Lines => {}
            Framing::Delimited(bytes) => self.each("delimiter byte", bytes),
            Framing::DelimitedByText(text) => self.add("delimiter", text),
            Framing::Whole => self.add("records", "whole"),
            Framing::Fixed(length) => self.add("length", length),
            Framing::Copybook => self.add("records", "counted"),
            Framing::Variable(variable) => {
                let format = match variable.format {
                    VariableFormat::V => "V",
                    VariableFormat::Vb => "VB",
                    VariableFormat::Vbs => "VBS",
                };
                self.add("records", format);
                self.add("descriptor", variable.descriptor.name());
                self.each("blocks", variable.block_descriptors);
            }
        }
    }

    fn input(&mut self, input: &InputSettings) {
        self.add("source charset", input.charset.name());
        self.add("skip", input.skip);
        self.set("null", &input.nulls);
        self.set("omit", &input.omit);
        self.each("adapter header", input.adapter_header);
        match &input.format {
            Format::Text { key_separator } => self.each("key separator", key_separator),
            Format::Json => self.add("format", "json"),
            Format::Envelope => self.add("format", "envelope"),
            Format::Copybook(_) => self.add("format", "copybook"),
            Format::Csv(csv) => {
                self.add("format", "csv");
                self.each("separator", csv.separator);
                self.each("column", csv.columns.iter().flatten());
            }
        }
    }

    fn rule(&mut self, rule: &Rule) {
        if let Some(topic) = &rule.topic {
            self.add("topic", &topic.name);
            self.each("partition", topic.partition);
        }
        self.each("partition", &rule.partition);
        self.each("key", &rule.key);
        self.each("timestamp", &rule.timestamp);
        self.add("target charset", rule.charset.name());
        self.serializer("key serializer", &rule.key_serializer);
        self.serializer("value serializer", &rule.value_serializer);
        match &rule.value {
            None => {}
            Some(ValueRule::Expression(value)) => self.add("value", value),
            Some(ValueRule::Fields(fields)) => fields.iter().for_each(|field| self.field(field)),
        }
        rule.headers.iter().for_each(|header| self.header(header));
    }

    fn field(&mut self, field: &FieldRule) {
        match field {
            FieldRule::Named { name, value } => self.each("field", [name, value.as_str()]),
            FieldRule::Rest => self.add("other fields", ""),
        }
    }

    fn header(&mut self, header: &HeaderRule) {
        match header {
            HeaderRule::Named {
                name,
                serializer,
                value,
            } => {
                self.each("header", [name.as_str(), serializer.name(), value.as_str()]);
            }
            HeaderRule::Rest => self.add("other headers", ""),
        }
    }

    fn serializer(&mut self, part: &str, serializer: &SerializerSettings) {
        self.add(part, serializer.name());
        if let Some(choice) = serializer.schema() {
            if choice.subject != Subject::OfTopic {
                self.add("subject", &choice.subject);
            }
            self.document("schema", choice.file.as_deref().unwrap_or_default());
        }
    }
}
