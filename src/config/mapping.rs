//! The message commands of a step and of its `-WHEN` cases, to [`MappingSettings`].

use std::collections::HashMap;

use super::context::{Context, Scope};
use super::job::{Purpose, Step};
use super::serializers::{self, KEY, VALUE};
use super::{framing, input, step};
use crate::command::{self, Exception, Name};
use crate::input::{Charset, Format, InputSettings};
use crate::message::serializer::SerializerSettings;
use crate::message::{Case, Expression, MappingSettings, Rule, ValueRule};

/// The first version of the adapter header with a topic, a partition and a timestamp.
const PLACING_HEADER: u8 = 2;

/// What all the rules of a step have in common.
struct Common {
    charset: Charset,
    has_key: bool,
    /// Whether data passes as bytes unless a command says otherwise, as it does in the adapter.
    is_opaque: bool,
}

pub fn resolve(
    written: &command::Step,
    input: &InputSettings,
    context: &mut Context,
) -> MappingSettings {
    let scope = Scope(&written.commands);
    let is_plain = matches!(
        input.format,
        Format::Text {
            key_separator: None
        }
    );
    let common = Common {
        charset: input::charset(scope, Name::TargetEncoding, context).unwrap_or(Charset::UTF8),
        has_key: brings_key(input),
        is_opaque: (framing::is_one_message(written) || is_plain && input.adapter_header.is_some())
            && scope
                .first_of(&[Name::SourceEncoding, Name::TargetEncoding])
                .is_none(),
    };
    let base = rule(scope, &common, context);
    serializers::refuse_guessed_bytes(scope, &base, input, context);
    VALUE.show(scope, &base.value_serializer, context);
    if common.has_key || base.key.is_some() {
        KEY.show(scope, &base.key_serializer, context);
    }
    let case = |case: &command::Case| {
        let condition = context.parse(&case.when, str::parse);
        let rule = rule(Scope(&case.commands), &common, context);
        Some(Case {
            condition: condition?,
            rule,
        })
    };
    let mapping = MappingSettings {
        base,
        cases: written.cases.iter().filter_map(case).collect(),
        load_id: context
            .job()
            .get(Name::LoadId)
            .map(|id| id.text().to_owned()),
        strict_timestamps: scope.choice(Name::TimestampOrder) != Some("any"),
        topics_from_header: input.adapter_header >= Some(PLACING_HEADER),
    };

    let has_timestamps = mapping.topics_from_header
        || matches!(input.format, Format::Envelope)
        || step::every_command(written).any(|command| command.name == Name::Timestamp);
    let fix = "these messages are stamped as they are sent: add -TS";
    context.effect(
        scope,
        Name::TimestampOrder,
        has_timestamps,
        &[Name::Timestamp, Name::Format],
        fix,
    );
    if !mapping.topics_from_header {
        judge_topics(written, context);
    }
    judge_last_case(written, context);
    judge_repeated_cases(written, context);
    mapping
}

fn brings_key(input: &InputSettings) -> bool {
    match &input.format {
        Format::Envelope
        | Format::Text {
            key_separator: Some(_),
        } => true,
        _ => input.adapter_header.is_some(),
    }
}

fn rule(scope: Scope, common: &Common, context: &mut Context) -> Rule {
    let unstated = |commands: &[Name]| match common.is_opaque && scope.first_of(commands).is_none()
    {
        true => SerializerSettings::Bytes,
        false => SerializerSettings::String,
    };
    let has_key = common.has_key || scope.has(Name::MessageKey);
    // -KHM is let through: adapter strings carry it whether there is a key or not.
    let causes = [
        Name::MessageKey,
        Name::KeySeparator,
        Name::Format,
        Name::Header,
    ];
    context.effect(
        scope,
        Name::KeySerializer,
        has_key,
        &causes,
        "these messages have no key: add -KEY",
    );
    let files = [Name::KeySchemaFile, Name::ValueSchemaFile];
    let fix = "it registers a schema file: add -VSF or -KSF";
    context.effect(
        scope,
        Name::RegisterSchema,
        scope.first_of(&files).is_some(),
        &files,
        fix,
    );

    let rule = Rule {
        topic: scope
            .get(Name::Topic)
            .and_then(|it| context.parse(it, str::parse)),
        partition: scope
            .get(Name::PartitionNumber)
            .and_then(|it| context.parse(it, Expression::parse_partition)),
        key: scope
            .get(Name::MessageKey)
            .and_then(|it| context.parse(it, str::parse)),
        value: value(scope, context),
        headers: scope
            .all(Name::MessageHeader)
            .filter_map(|it| context.parse(it, str::parse))
            .collect(),
        timestamp: scope
            .get(Name::Timestamp)
            .and_then(|it| context.parse(it, Expression::parse_timestamp)),
        key_serializer: KEY.resolve(scope, &unstated(&[Name::MessageKey]), has_key, context),
        value_serializer: VALUE.resolve(
            scope,
            &unstated(&[Name::MessageValue, Name::MessageField]),
            true,
            context,
        ),
        charset: common.charset,
    };
    if rule
        .topic
        .as_ref()
        .is_some_and(|topic| topic.partition.is_some())
    {
        exclude(
            scope,
            Name::PartitionNumber,
            Name::Topic,
            "the partition",
            context,
        );
    }
    rule
}

fn value(scope: Scope, context: &mut Context) -> Option<ValueRule> {
    exclude(
        scope,
        Name::MessageField,
        Name::MessageValue,
        "the value",
        context,
    );
    let fields: Vec<_> = scope
        .all(Name::MessageField)
        .filter_map(|it| context.parse(it, str::parse))
        .collect();
    let expression = scope
        .get(Name::MessageValue)
        .and_then(|it| context.parse(it, str::parse));
    match fields.is_empty() {
        true => expression.map(ValueRule::Expression),
        false => Some(ValueRule::Fields(fields)),
    }
}

fn exclude(scope: Scope, one: Name, other: Name, what: &str, context: &mut Context) {
    if let (Some(first), Some(second)) = (scope.get(one), scope.get(other)) {
        let clash = Exception::new(format!("{one} and {other} both give {what}"))
            .at(&first.span)
            .also(&second.span, format!("this gives {what} too"));
        context.fault(clash.fix(format!("give {what} in one place")));
    }
}

/// The step needs no topic of its own if each of its cases has one.
fn judge_topics(written: &command::Step, context: &mut Context) {
    if Scope(&written.commands).has(Name::Topic) {
        return;
    }
    let mut without = written
        .cases
        .iter()
        .filter(|case| !Scope(&case.commands).has(Name::Topic));
    let place = match without.next() {
        Some(case) => Some(&case.when.span),
        None if written.cases.is_empty() => written.span.as_ref(),
        None => return,
    };
    if context.purpose == Purpose::Check {
        context.findings.notice("-TP is missing; a load needs it");
    } else if context.purpose == Purpose::Load {
        // Other tools name their topic with -t.
        let fix = match context.job().has(Name::Trace) {
            true => "add -TP with the topic's name; -T names a trace file",
            false => "add -TP with the topic's name",
        };
        let mut missing = Exception::new("-TP is missing")
            .rule("every message needs a topic")
            .fix(fix);
        if let Some(place) = place {
            missing = missing.at(place);
        }
        context.lacks(&[Name::Topic, Name::Header], missing);
    }
}

/// An empty case shields its records from later cases. The last one has none to shield from.
fn judge_last_case(written: &command::Step, context: &mut Context) {
    let last = written.cases.len().saturating_sub(1);
    for (index, (when, own)) in step::own_commands(written).enumerate() {
        let works = index < last || !own.is_empty();
        let when = Scope(std::slice::from_ref(when));
        let fix = "put the message commands for its records after it (-OMIT leaves records out)";
        context.effect(when, Name::When, works, Name::ALL, fix);
    }
}

fn judge_repeated_cases(written: &command::Step, context: &mut Context) {
    let mut seen = HashMap::new();
    for when in written.cases.iter().map(|case| &case.when) {
        if let Some(first) = seen.insert(when.text(), when) {
            let fault = Exception::new("no record reaches this -WHEN")
                .at(&when.span)
                .also(&first.span, "this takes them")
                .rule("the first match wins");
            context.fault(fault.fix("put all commands for these records after one -WHEN"));
        }
    }
}

/// Whether every value is the bytes of its record, so that none of them need be text.
pub fn sends_records_untouched(mapping: &MappingSettings, input: &InputSettings) -> bool {
    let is_untouched = |rule: &Rule| {
        let is_whole = match &rule.value {
            None => true,
            Some(ValueRule::Expression(value)) => {
                value.as_field().is_some_and(|path| path.is_whole())
            }
            Some(ValueRule::Fields(_)) => false,
        };
        is_whole && rule.value_serializer == SerializerSettings::Bytes
    };
    matches!(
        input.format,
        Format::Text {
            key_separator: None
        } | Format::Copybook(_)
    ) && mapping.rules().all(is_untouched)
}

pub fn judge_target_encoding(scope: Scope, step: &Step, context: &mut Context) {
    use SerializerSettings::{Bytes, Json, String};
    let writes_text = |rule: &Rule| {
        matches!(rule.value_serializer, String | Json | Bytes) && !step.input.binary
            || matches!(rule.key_serializer, String | Json | Bytes) && rule.key.is_some()
            || !rule.headers.is_empty()
    };
    let works = brings_key(&step.input) || step.mapping.rules().any(writes_text);
    let fix = "no part of these messages is written as text: use -VS string or json";
    context.effect(
        scope,
        Name::TargetEncoding,
        works,
        &[Name::MessageKey, Name::MessageHeader],
        fix,
    );
}
