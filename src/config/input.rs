//! The input commands of a step, to [`InputSettings`].

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::context::{Context, Scope};
use super::copybook::{self, Description};
use super::framing;
use crate::command::{self, CardDecoder, Command, Exception, Name};
use crate::input::{Charset, CsvSettings, Format, InputSettings, Source};

/// The commands that decide which fields a record has.
pub const FIELD_COMMANDS: &[Name] = &[
    Name::Format,
    Name::Columns,
    Name::Copybook,
    Name::RecordView,
    Name::RecordFormat,
    Name::RecordLength,
    Name::KeySeparator,
    Name::Header,
];

pub fn resolve(
    step: &command::Step,
    context: &mut Context,
) -> (InputSettings, Option<Description>) {
    let scope = Scope(&step.commands);
    let description = copybook::resolve(scope, context);
    let copybook_length = description.as_ref().map(|it| it.copybook.record_length());
    let unstated = if scope.has(Name::Copybook) {
        Charset::IBM037
    } else {
        Charset::UTF8
    };
    context.show_default(scope, Name::SourceEncoding, unstated.name(), None);

    let mut input = InputSettings {
        sources: sources(step, context),
        framing: framing::resolve(step, copybook_length, context),
        charset: charset(scope, Name::SourceEncoding, context).unwrap_or(unstated),
        format: format(scope, context),
        skip: scope.number(Name::SkipRecords).unwrap_or(0),
        nulls: scope
            .all(Name::NullText)
            .map(|null| null.text().to_owned())
            .collect(),
        omit: scope
            .all(Name::OmitRecords)
            .filter_map(|it| context.parse(it, str::parse))
            .collect(),
        adapter_header: scope
            .number(Name::Header)
            .and_then(|version| version.try_into().ok()),
        binary: false,
    };
    if let Some(plan) = description
        .as_ref()
        .and_then(|it| it.plan(&input, scope, context))
    {
        input.format = Format::Copybook(Arc::new(plan));
    }
    (input, description)
}

fn sources(step: &command::Step, context: &mut Context) -> Vec<Source> {
    let scope = Scope(&step.commands);
    if let Some(card) = &step.map_runner
        && let Some(data) = &card.data
    {
        let fix = "this PUT carries its data: take the data out of it";
        context.effect(scope, Name::InputFile, false, &[], fix);
        return vec![Source::Literal(data.clone().into_bytes())];
    }
    context.effect(scope, Name::InputFile, true, &[], "");
    context.show_default(scope, Name::InputFile, "standard input", None);
    let source = |path: &Path| match path.to_str() {
        Some("-" | "/dev/stdin" | "/dev/fd/0") => Source::StandardInput,
        _ => Source::Pattern(path.to_owned()),
    };
    let named: Vec<_> = scope
        .all(Name::InputFile)
        .filter_map(Command::path)
        .map(source)
        .collect();
    if named.is_empty() {
        vec![Source::StandardInput]
    } else {
        named
    }
}

/// Whether the source can be read only once. A file that is not there yet counts as a file.
pub fn reads_pipe(source: &Source) -> bool {
    match source {
        Source::StandardInput => true,
        Source::Pattern(path) => fs::metadata(path).is_ok_and(|it| !it.is_file() && !it.is_dir()),
        Source::Literal(_) => false,
    }
}

/// The charset that the command `name` states, if it is written and sound.
pub fn charset(scope: Scope, name: Name, context: &mut Context) -> Option<Charset> {
    let command = scope.get(name)?;
    let charset = charset_named(command.text()).map_err(|fault| fault.at(&command.value_span));
    context.findings.keep(charset)
}

fn charset_named(name: &str) -> Result<Charset, Exception> {
    Charset::from_name(name).ok_or_else(|| {
        let names: Vec<_> = Charset::all().map(Charset::name).collect();
        Exception::new(format!("`{name}` is no character set that kput knows"))
            .fix(format!("use one of {}", names.join(", ")))
    })
}

/// Reads decks of 80-byte records in the named character set, as `--card-encoding` does.
///
/// ```
/// let options = kput::command::Options {
///     card_decoder: Some(kput::config::card_decoder("IBM037")?),
///     ..Default::default()
/// };
/// # Ok::<(), kput::command::Exception>(())
/// ```
pub fn card_decoder(charset: &str) -> Result<CardDecoder, Exception> {
    let charset = charset_named(charset)?;
    Ok(Arc::new(move |record| {
        let mut text = String::new();
        match charset.decode(record, &mut text) {
            Ok(()) => Ok(text),
            Err(error) => Err(format!(
                "column {} is not {}",
                error.offset + 1,
                charset.name()
            )),
        }
    }))
}

/// The format without a copybook. With one, it stands in until the copybook's plan is made.
fn format(scope: Scope, context: &mut Context) -> Format {
    let name = match scope.has(Name::Copybook) {
        true => "copybook",
        false => scope.choice(Name::Format).unwrap_or("text"),
    };
    let causes = [Name::Format, Name::Copybook];
    let for_csv = "it describes CSV: add -FMT csv";
    let refinements = [
        (
            Name::Format,
            name != "copybook",
            "the fields come from the copybook: leave out -CPY",
        ),
        (Name::Separator, name == "csv", for_csv),
        (Name::Columns, name == "csv", for_csv),
        (
            Name::KeySeparator,
            name == "text",
            "it splits plain text: take the key from a field with -KEY",
        ),
    ];
    for (command, works, fix) in refinements {
        context.effect(scope, command, works, &causes, fix);
    }
    match name {
        "copybook" => Format::default(),
        "json" => Format::Json,
        "envelope" => Format::Envelope,
        "csv" => Format::Csv(CsvSettings {
            separator: scope
                .get(Name::Separator)
                .and_then(|it| context.findings.keep(separator(it))),
            columns: scope.get(Name::Columns).map(|it| columns(it, context)),
        }),
        _ => {
            context.show_default(scope, Name::Format, name, None);
            Format::Text {
                key_separator: scope
                    .get(Name::KeySeparator)
                    .map(|it| key_separator(it, context)),
            }
        }
    }
}

fn key_separator(command: &Command, context: &mut Context) -> String {
    if command.text().is_empty() {
        let fix = "write the text that stands between key and value, as in -KSEP '|'";
        context.fault(Exception::new("-KSEP is empty").at(&command.span).fix(fix));
    }
    match command.text() {
        word if word.eq_ignore_ascii_case("tab") => "\t".to_owned(),
        text => text.to_owned(),
    }
}

fn separator(command: &Command) -> Result<u8, Exception> {
    match command.text().to_ascii_lowercase().as_bytes() {
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        b"tab" | b"\\t" | b"x'09'" => Ok(b'\t'),
        b"bar" | b"pipe" => Ok(b'|'),
        &[byte] if !b"\"\r\n".contains(&byte) && !byte.is_ascii_alphanumeric() => Ok(byte),
        _ => Err(Exception::new("-SEP: this cannot separate cells")
            .at(&command.value_span)
            .rule("a separator is one ASCII character, and no letter, digit, quote or line end")
            .fix("write the character in quotes, or comma, semicolon, tab or bar")),
    }
}

fn columns(command: &Command, context: &mut Context) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut start = 0;
    let mut names = Vec::new();
    let listed = command.text().strip_suffix(',');
    for written in listed.unwrap_or(command.text()).split(',') {
        let name = written.trim();
        if name.is_empty() || !seen.insert(name) {
            let problem = match name {
                "" => format!("-COLS: column {} has no name", names.len() + 1),
                _ => format!("-COLS: two columns are called {name}"),
            };
            let place = command.part(start..start + written.len());
            context.fault(
                Exception::new(problem)
                    .at(&place)
                    .fix("give each column a name of its own"),
            );
        }
        start += written.len() + 1;
        names.push(name.to_owned());
    }
    // A last comma stands for a separator at the end of each row.
    names.extend(listed.map(|_| String::new()));
    names
}
