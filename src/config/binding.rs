//! Binds a mapping before any input is read, and puts the faults of any binding in their place.

use super::context::{Context, Scope};
use super::job::{Expected, Measure, Purpose, Step};
use crate::command::{Command, Exception, Name};
use crate::input::fields::path::is_name_character;
use crate::input::fields::{BindError, Decoder, Form};
use crate::input::{Format, Preamble};
use crate::message::serializer::{Schemas, SerializerSettings, check_offline};
use crate::message::{HeaderRule, Mapper};

/// The commands whose values refer to fields or subjects.
const REFERRING: &[Name] = &[
    Name::Topic,
    Name::MessageKey,
    Name::MessageValue,
    Name::MessageField,
    Name::MessageHeader,
    Name::PartitionNumber,
    Name::Timestamp,
    Name::When,
    Name::OmitRecords,
    Name::RecordView,
    Name::ControlTotal,
    Name::KeySubject,
    Name::ValueSubject,
];

/// Finds unknown fields wherever the commands alone say which fields there are.
pub fn bind_early(step: &Step, context: &mut Context) {
    let mut preamble = Preamble::default();
    preamble.charset = step.input.charset;
    match &step.input.format {
        Format::Csv(csv) => {
            let Some(columns) = &csv.columns else { return };
            preamble.columns.clone_from(columns);
            preamble.separator = csv.separator.unwrap_or(b',');
        }
        // The copybook's plan could not be made, which is a fault already.
        Format::Text { .. } if Scope(&step.commands).has(Name::Copybook) => return,
        _ => {}
    }
    for error in bind(step, &preamble, context) {
        context.fault(step.locate(&error));
    }
}

fn bind(step: &Step, preamble: &Preamble, context: &mut Context) -> Vec<BindError> {
    let (purpose, has_registry) = (context.purpose, context.producer.names_registry);
    let mut decoder = match Decoder::new(&step.input, preamble) {
        Ok(decoder) => decoder,
        Err(errors) => return errors,
    };
    context
        .findings
        .exceptions
        .extend(step.lost_dollars(&mut decoder));
    let mut mapping = step.mapping.clone();
    let cases = mapping.cases.iter_mut().map(|case| &mut case.rule);
    for rule in cases.chain([&mut mapping.base]) {
        for serializer in [&mut rule.key_serializer, &mut rule.value_serializer] {
            if serializer.schema().is_some() && !can_try_schema(serializer, purpose) {
                *serializer = SerializerSettings::String;
            }
        }
        // Without a registry a header's schema can never be found, which binding says.
        for header in rule.headers.iter_mut().filter(|_| has_registry) {
            if let HeaderRule::Named { serializer, .. } = header
                && serializer.schema().is_some()
            {
                *serializer = SerializerSettings::String;
            }
        }
    }
    let offline = Schemas::new(None, false);
    let mut errors = Mapper::bind(&mapping, &mut decoder, &offline)
        .err()
        .unwrap_or_default();
    for total in &step.totals {
        if let Measure::Sum(amount) = &total.measure {
            errors.extend(decoder.bind(&amount.path, Form::Typed).err());
        }
        if let Expected::Field(amount) = &total.expected {
            errors.extend(decoder.bind(&amount.path, Form::Typed).err());
        }
    }
    errors
}

/// A run compiles its schemas before it sends anything. Only `check` has to do it here.
fn can_try_schema(serializer: &SerializerSettings, purpose: Purpose) -> bool {
    purpose == Purpose::Check
        && serializer
            .schema()
            .is_some_and(|choice| choice.file.is_some())
        && check_offline(serializer, false).is_ok()
}

pub fn exception(error: &BindError) -> Exception {
    let fault = Exception::new(&error.problem);
    match &error.fix {
        Some(fix) => fault.fix(fix),
        None => fault,
    }
}

pub fn locate(commands: &[Command], error: &BindError) -> Exception {
    let fault = exception(error);
    let Some(culprit) = error
        .culprit
        .as_deref()
        .filter(|culprit| !culprit.is_empty())
    else {
        return fault;
    };
    let mut referring = commands
        .iter()
        .filter(|command| REFERRING.contains(&command.name));
    let reference = referring.find_map(|command| {
        let start = find_whole(command.text(), culprit)?;
        Some(command.part(start..start + culprit.len()))
    });
    // A subject that is not written out follows from the topic and the serializer.
    let implied_by = match culprit {
        _ if culprit.starts_with('$') => None,
        _ if culprit.ends_with("-header") => Scope(commands).get(Name::MessageHeader),
        _ if culprit.ends_with("-key") => {
            Scope(commands).first_of(&[Name::KeySchemaFile, Name::KeySerializer])
        }
        _ => Scope(commands).first_of(&[Name::ValueSchemaFile, Name::ValueSerializer]),
    };
    match reference
        .as_ref()
        .or(implied_by.map(|command| &command.span))
    {
        Some(place) => fault.at(place),
        None => fault,
    }
}

/// Where `reference` stands in `text`, but not as the start of a longer name.
fn find_whole(text: &str, reference: &str) -> Option<usize> {
    let mut starts = text.match_indices(reference).map(|(start, _)| start);
    starts.find(|start| !text[start + reference.len()..].starts_with(is_name_character))
}
