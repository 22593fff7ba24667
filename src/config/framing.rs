//! Where each record ends: `-RECFM`, and the commands that imply or refine it.

use super::context::{Context, Scope};
use super::serializers;
use crate::command::{self, Command, Exception, Name, Value};
use crate::input::{Descriptor, Framing, Variable, VariableFormat};

/// With one of these a map-runner form reads records, and not one message.
const ASK_FOR_RECORDS: &[Name] = &[
    Name::RecordLength,
    Name::Delimiter,
    Name::KeySeparator,
    Name::Copybook,
    Name::Format,
];

/// Whether the step is a map-runner form whose data is one message of bytes.
pub fn is_one_message(step: &command::Step) -> bool {
    let scope = Scope(&step.commands);
    step.map_runner.is_some()
        && scope.first_of(ASK_FOR_RECORDS).is_none()
        && scope
            .choice(Name::RecordFormat)
            .is_none_or(|format| format == "WHOLE")
}

/// `copybook_length` is the length of fixed records if `-LRECL` gives none.
pub fn resolve(
    step: &command::Step,
    copybook_length: Option<usize>,
    context: &mut Context,
) -> Framing {
    let scope = Scope(&step.commands);
    let format = scope.choice(Name::RecordFormat).unwrap_or_else(|| {
        let (format, reason) = default_format(step, context);
        context.show_default(scope, Name::RecordFormat, format, reason);
        format
    });
    let variable = |format| {
        let descriptor = scope
            .choice(Name::RecordDescriptor)
            .and_then(Descriptor::from_name);
        Framing::Variable(Variable {
            format,
            descriptor: descriptor.unwrap_or_default(),
            block_descriptors: scope
                .choice(Name::BlockDescriptors)
                .map(|word| word == "yes"),
        })
    };
    let framing = match format {
        "F" | "FB" => fixed(scope, copybook_length, context),
        "V" => variable(VariableFormat::V),
        "VB" => variable(VariableFormat::Vb),
        "VBS" => variable(VariableFormat::Vbs),
        "CPY" => Framing::Copybook,
        "WHOLE" => Framing::Whole,
        _ => scope.get(Name::Delimiter).map_or(Framing::Lines, delimited),
    };
    judge(&framing, scope, context);
    framing
}

fn default_format(
    step: &command::Step,
    context: &mut Context,
) -> (&'static str, Option<&'static str>) {
    let scope = Scope(&step.commands);
    let implies_lines = || {
        let others = [Name::SkipRecords, Name::OmitRecords];
        scope
            .first_of(ASK_FOR_RECORDS)
            .or(scope.first_of(&others))
            .is_some()
    };
    if scope.has(Name::RecordLength) {
        ("F", Some("-LRECL implies fixed records"))
    } else if scope.has(Name::Delimiter) {
        ("TEXT", None)
    } else if scope.has(Name::Header) {
        ("WHOLE", Some("with -HDR each file is one record"))
    } else if scope.has(Name::Copybook) {
        ("F", Some("-CPY implies fixed records"))
    } else if is_one_message(step) {
        (
            "WHOLE",
            Some("a map-runner form sends its data as one message"),
        )
    } else if serializers::value_is_bytes(scope, context) && !implies_lines() {
        serializers::refuse_guessed_framing(scope, context);
        (
            "WHOLE",
            Some("the value is a bytearray, so each file is one message; -RECFM TEXT sends lines"),
        )
    } else {
        ("TEXT", None)
    }
}

fn fixed(scope: Scope, copybook_length: Option<usize>, context: &mut Context) -> Framing {
    let stated = scope
        .number(Name::RecordLength)
        .and_then(|length| length.try_into().ok());
    if let Some(length) = copybook_length {
        context.show_default(
            scope,
            Name::RecordLength,
            &length.to_string(),
            Some("from the copybook"),
        );
    }
    if let Some(format) = scope.get(Name::RecordFormat)
        && stated.is_none()
        && !scope.has(Name::Copybook)
    {
        let missing = Exception::new("fixed records need a length").at(&format.span);
        let fix = "add -LRECL with the length in bytes, or -CPY with the copybook";
        context.lacks(&[Name::RecordLength, Name::Copybook], missing.fix(fix));
    }
    Framing::Fixed(stated.or(copybook_length).unwrap_or(1))
}

fn delimited(delimiter: &Command) -> Framing {
    match &delimiter.value {
        Value::Bytes(bytes) => Framing::Delimited(bytes.clone()),
        _ => Framing::DelimitedByText(delimiter.text().to_owned()),
    }
}

fn judge(framing: &Framing, scope: Scope, context: &mut Context) {
    let is_variable = matches!(framing, Framing::Variable(_));
    let is_delimited = matches!(framing, Framing::Delimited(_) | Framing::DelimitedByText(_));
    let for_variable = "it describes variable records: add -RECFM V, VB or VBS";
    let refinements = [
        (
            Name::RecordLength,
            matches!(framing, Framing::Fixed(_)),
            "only fixed records have one length: write -RECFM F or FB",
        ),
        (
            Name::Delimiter,
            is_delimited,
            "these records have no separator: write -RECFM TEXT",
        ),
        (Name::RecordDescriptor, is_variable, for_variable),
        (Name::BlockDescriptors, is_variable, for_variable),
    ];
    for (name, works, fix) in refinements {
        context.effect(scope, name, works, &[Name::RecordFormat], fix);
    }
    match (framing, scope.get(Name::RecordFormat)) {
        (Framing::Whole, _) => judge_whole(scope, context),
        (Framing::Copybook, Some(format)) if !scope.has(Name::Copybook) => {
            let missing = Exception::new("-RECFM CPY needs -CPY").at(&format.span);
            context.lacks(
                &[Name::Copybook],
                missing.fix("add -CPY with the copybook whose counters end each record"),
            );
        }
        (Framing::Copybook, Some(format)) if scope.has(Name::Header) => {
            let clash = Exception::new("a copybook cannot measure records that start with -HDR");
            context.fault(clash.at(&format.span).fix("write -RECFM WHOLE or V"));
        }
        _ => {}
    }
}

fn judge_whole(scope: Scope, context: &mut Context) {
    let skip = scope
        .get(Name::SkipRecords)
        .filter(|skip| skip.number() > Some(0));
    let csv = scope
        .get(Name::Format)
        .filter(|format| format.choice() == Some("csv"));
    for command in skip.into_iter().chain(csv) {
        let problem = format!(
            "{} {} needs several records in a file",
            command.name,
            command.text()
        );
        let mut clash = Exception::new(problem)
            .at(&command.span)
            .fix("write -RECFM TEXT");
        if let Some(cause) = scope.first_of(&[Name::RecordFormat, Name::Header]) {
            clash = clash.also(&cause.span, "this makes each file one record");
        }
        context.lacks(&[Name::RecordFormat], clash);
    }
}
