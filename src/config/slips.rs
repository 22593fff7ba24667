//! Commands that are well formed, and would load something that nobody can have meant.

use super::context::{Context, Scope};
use super::job::Step;
use crate::command::{Command, Exception, Name, Source};
use crate::input::fields::{Decoder, FieldPath, Form};
use crate::input::{Block, Format, Framing, Preamble, unpacked_name};
use crate::message::Expression;

/// The first record of a file may be a header with other fields.
const RECORDS_SEARCHED: u64 = 2;
const ESCAPES: [&str; 6] = ["\\n", "\\r", "\\t", "\\0", "\\x", "\\u"];

pub fn judge(step: &Step, scope: Scope, context: &mut Context) {
    judge_shell_remnants(step, context);
    judge_built_ins(step, context);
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
        if self.has_open_fields() {
            return Vec::new();
        }
        self.find_lost_dollars(|path| decoder.bind(path, Form::Typed).is_ok())
    }

    /// The same for JSON, where only records tell which names are fields, and how they are spelt.
    pub fn slips_in(
        &self,
        block: &Block,
        preamble: &Preamble,
        bound: &mut Decoder,
    ) -> Vec<Exception> {
        let first = (0..block.len()).take_while(|&index| block.number(index) <= RECORDS_SEARCHED);
        if !self.has_open_fields() || first.clone().next().is_none() {
            return Vec::new();
        }
        let misspelt = |index| bound.record(block.record(index)).misspelt_option();
        if let Some(error) = first.clone().find_map(misspelt) {
            return vec![self.locate(&error)];
        }
        self.find_lost_dollars(|path| {
            let Ok(mut decoder) = Decoder::new(&self.input, preamble) else {
                return false;
            };
            decoder.bind(path, Form::Typed).is_ok_and(|field| {
                first.clone().any(|index| {
                    matches!(decoder.record(block.record(index)).get(field), Ok(Some(_)))
                })
            })
        })
    }

    fn has_open_fields(&self) -> bool {
        matches!(self.input.format, Format::Json | Format::Envelope)
    }

    fn find_lost_dollars(&self, mut is_field: impl FnMut(&FieldPath) -> bool) -> Vec<Exception> {
        let judge = |command: &Command| {
            let (text, path) = like_a_field(command).filter(|(_, path)| is_field(path))?;
            let meant = match path.name() {
                name if name == text => path.to_string(),
                name => format!("${{{name}}}"),
            };
            Some(taken_as_text(command, text, "the field", &meant))
        };
        self.commands.iter().filter_map(judge).collect()
    }
}

fn taken_as_text(command: &Command, text: &str, what: &str, meant: &str) -> Exception {
    let name = command.name;
    let fix = format!(
        "for {what}, write {meant}, in a shell within single quotes\n\
         for the text, write {name} '{}', in a shell as one argument",
        command.text()
    );
    let problem = format!("{name} gives every record the text {text}, not {what}");
    Exception::new(problem).at(&command.span).fix(fix)
}

/// Quotes that reach kput show that text is meant.
fn is_quoted(command: &Command) -> bool {
    command.span.text().ends_with(['\'', '"'])
}

fn bare_expression(command: &Command) -> Option<&str> {
    let expression = match command.name {
        Name::MessageKey | Name::MessageValue | Name::PartitionNumber | Name::Timestamp => {
            command.text()
        }
        Name::MessageField => command.pair()?.1,
        _ => return None,
    };
    (!is_quoted(command) && !expression.contains('$')).then_some(expression)
}

/// Other tools name fields as `id`, `id,branch` or `order-{id}`.
fn like_a_field(command: &Command) -> Option<(&str, FieldPath)> {
    let text = bare_expression(command)?;
    let name = match text.rsplit_once('{') {
        Some((_, tail)) => tail.split_once('}')?.0,
        None => text.split([',', '+']).next()?,
    };
    let path = format!("${name}").parse().ok()?;
    name.starts_with(char::is_alphabetic)
        .then_some((text, path))
}

/// `-VAL null` would send four letters where a tombstone was meant.
fn judge_built_ins(step: &Step, context: &mut Context) {
    for command in &step.commands {
        let Some(text) = bare_expression(command) else {
            continue;
        };
        let meant = format!("${}", text.to_ascii_lowercase());
        let what = match meant.as_str() {
            "$null" => "a null value",
            _ if text.starts_with('@') && meant.parse::<Expression>().is_ok() => "the reference",
            _ => continue,
        };
        context.fault(taken_as_text(command, text, what, &meant));
    }
}

/// In double quotes, a shell turns `$id` into nothing, `$ACCT-ID` into `-ID`, and
/// `orders.$region` into `orders.`.
fn judge_shell_remnants(step: &Step, context: &mut Context) {
    let has_fields = !matches!(step.input.format, Format::Text { .. });
    let lacks_start = |text: &str| {
        let tail = text.strip_prefix(['.', '-']).filter(|_| has_fields);
        text.is_empty() || tail.is_some_and(|tail| tail.starts_with(char::is_alphabetic))
    };
    let lacks_end = |command: &Command| {
        matches!(command.name, Name::MessageKey | Name::Topic)
            && has_fields
            && !command.text().contains('$')
            && command
                .span
                .text()
                .ends_with(['.', '-', '_', ':', '|', '/'])
    };
    for command in &step.commands {
        if command.span.label() == Source::COMMAND_LINE
            && (bare_expression(command).is_some_and(lacks_start) || lacks_end(command))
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
        context
            .findings
            .notice("in -KSEP a backslash is an ordinary character; for a tab, write -KSEP tab");
    }
}

/// Only the records could tell whether JSON has such a member.
fn note_names_without_dollar(scope: Scope, context: &mut Context) {
    for command in scope
        .all(Name::MessageKey)
        .chain(scope.all(Name::MessageValue))
    {
        if let Some((text, path)) = like_a_field(command) {
            let name = command.name;
            context.findings.notice(format!(
                "{name} {text} gives every record the same text; for a field, write {name} '{path}'"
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
