//! Commands that are well formed, and would load something that nobody can have meant.

use super::context::{Context, Scope};
use super::job::Step;
use crate::command::{Command, Exception, Name, Source};
use crate::input::fields::{Decoder, FieldPath, Form};
use crate::input::{Format, Framing, unpacked_name};

const ESCAPES: [&str; 6] = ["\\n", "\\r", "\\t", "\\0", "\\x", "\\u"];

pub fn judge(step: &Step, scope: Scope, context: &mut Context) {
    judge_shell_remnants(step, context);
    judge_backslashes(scope, context);
    match &step.input.format {
        Format::Json => note_names_without_dollar(scope, context),
        Format::Text {
            key_separator: None,
        } if step.input.framing == Framing::Lines => note_missing_format(scope, context),
        _ => {}
    }
}

impl Step {
    /// Text that is the name of a field lacks its `$`. In a compacted topic, such a key would
    /// leave one record of the whole load.
    pub fn lost_dollars(&self, decoder: &mut Decoder) -> Vec<Exception> {
        if !matches!(self.input.format, Format::Csv(_) | Format::Copybook(_)) {
            return Vec::new();
        }
        let judge = |command: &Command| {
            let (text, path) = like_a_field(command)?;
            decoder.bind(&path, Form::Typed).ok()?;
            let name = command.name;
            let fix = format!(
                "for the field, write ${text}, in a shell within single quotes\n\
                 for the text, write {name} '{}', in a shell as one argument",
                command.text()
            );
            let fault = Exception::new(format!(
                "{name} gives every record the text {text}, not the field"
            ));
            Some(fault.at(&command.span).fix(fix))
        };
        self.commands.iter().filter_map(judge).collect()
    }
}

/// Quotes that reach kput show that text is meant.
fn bare_expression(command: &Command) -> Option<&str> {
    let expression = match command.name {
        Name::MessageKey | Name::MessageValue | Name::PartitionNumber | Name::Timestamp => {
            command.text()
        }
        Name::MessageField => command.pair()?.1,
        _ => return None,
    };
    (!command.span.text().ends_with(['\'', '"'])).then_some(expression)
}

fn like_a_field(command: &Command) -> Option<(&str, FieldPath)> {
    let text = bare_expression(command).filter(|text| text.starts_with(char::is_alphabetic))?;
    Some((text, format!("${text}").parse().ok()?))
}

/// In double quotes, a shell turns `$id` into nothing, and `$ACCT-ID` into `-ID`.
fn judge_shell_remnants(step: &Step, context: &mut Context) {
    let has_fields = !matches!(step.input.format, Format::Text { .. });
    let is_remnant = |text: &str| {
        let tail = text
            .strip_prefix(['.', '-'])
            .filter(|_| has_fields && !text.contains('$'));
        text.is_empty() || tail.is_some_and(|tail| tail.starts_with(char::is_alphabetic))
    };
    for command in &step.commands {
        if command.span.label() == Source::COMMAND_LINE
            && bare_expression(command).is_some_and(is_remnant)
        {
            let (name, text) = (command.name, command.text());
            let fault = Exception::new(format!(
                "{name}: the shell seems to have eaten a $ and its name"
            ));
            let fix = format!(
                "put the expression in single quotes\n\
                 for this very text, write \"{name} '{text}'\" as one argument"
            );
            context.fault(fault.at(&command.span).fix(fix));
        }
    }
}

/// Other tools read `\t` as a tab. Here it is two characters, which the input most likely lacks.
fn judge_backslashes(scope: Scope, context: &mut Context) {
    let is_escaped = |command: &&Command| ESCAPES.iter().any(|it| command.text().contains(it));
    // The whole file would go as one message.
    if let Some(delimiter) = scope.get(Name::Delimiter).filter(is_escaped) {
        let fault =
            Exception::new("-DLM: a backslash is an ordinary character").at(&delimiter.value_span);
        context.fault(fault.fix(
            "write the bytes in hex: X'0A' for a line feed, X'5C6E' for a backslash and an n",
        ));
    }
    if scope.get(Name::KeySeparator).filter(is_escaped).is_some() {
        context.findings.notice("in -KSEP a backslash is an ordinary character; for a tab, put a real one between quotes");
    }
}

/// Only the records could tell whether JSON has such a member.
fn note_names_without_dollar(scope: Scope, context: &mut Context) {
    for command in scope
        .all(Name::MessageKey)
        .chain(scope.all(Name::MessageValue))
    {
        if let Some((text, _)) = like_a_field(command) {
            let name = command.name;
            context.findings.notice(format!(
                "{name} {text} gives every record the same text; for a field, write {name} '${text}'"
            ));
        }
    }
}

/// As plain lines, a header row becomes a message, and a document falls to pieces.
fn note_missing_format(scope: Scope, context: &mut Context) {
    let is_stated = scope
        .first_of(&[Name::Format, Name::RecordFormat])
        .is_some();
    for file in scope.all(Name::InputFile).filter(|_| !is_stated) {
        let name = unpacked_name(file.text()).to_ascii_lowercase();
        let advice = match name.rsplit_once('.') {
            Some((_, "csv" | "tsv")) => "-FMT csv reads a header and its rows",
            Some((_, "json")) => "-FMT json reads whole documents",
            Some((_, "xml")) => "-RECFM WHOLE sends each file in one piece",
            _ => continue,
        };
        context
            .findings
            .notice(format!("without -FMT, each line is one message; {advice}"));
    }
}
