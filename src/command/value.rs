//! Checks the text of a value against its command's kind.

use std::path::PathBuf;

use super::exception::Exception;
use super::mistakes::{curled, nearest};
use super::scanner::{Variant, Written};
use super::script::{Command, Trace, TraceLevel, Value};
use super::secrets::resembles_password_command;
use super::symbols::Symbols;
use super::syntax::{self, strip_prefix_any_case, whole};
use super::table::{Kind, Name};

const ACKNOWLEDGEMENTS: [(&str, &str); 6] = [
    ("0", "0"),
    ("none", "0"),
    ("1", "1"),
    ("one", "1"),
    ("-1", "all"),
    ("all", "all"),
];
/// What keytool accepts.
const SHORTEST_PASSWORD: usize = 6;
const MAX_AMOUNT: u64 = i64::MAX as u64;
const MAX_SECONDS: u64 = i32::MAX as u64 / 1000;

/// The command with its symbols replaced and its value checked.
pub(super) fn check(written: &Written, symbols: &mut Symbols) -> Result<Command, Exception> {
    let (name, typed) = (written.name, &written.value);
    let place = |exception: Exception| exception.at(&typed.span);
    let invalid = |text: &str| place(invalid(written, text));
    let mut text = symbols.replace(name, &typed.text).map_err(place)?;
    let value = match name.entry().kind {
        Kind::Flag | Kind::Unused(_) => Value::Flag,
        Kind::Text if name == Name::Step && text.is_empty() => return Err(invalid(&text)),
        Kind::Text => Value::Text,
        Kind::Pair if is_pair(name, &text) => Value::Text,
        Kind::Path if !text.is_empty() => Value::Path(symbols.path(&text).map_err(place)?),
        Kind::Servers => {
            text = servers(&text).ok_or_else(|| invalid(&text))?;
            Value::Text
        }
        Kind::Delimiter => delimiter(&text, typed.is_argument).map_err(place)?,
        Kind::Trace => {
            let (level, append) = match written.variant {
                Variant::Trace { level, append } => (level, append),
                _ => (TraceLevel::Normal, false),
            };
            let file = match name.entry().default {
                Some(default) if text.is_empty() => PathBuf::from(default),
                _ => symbols.path(&text).map_err(place)?,
            };
            Value::Trace(Trace {
                level,
                append,
                file,
            })
        }
        kind => closed(kind, text.trim()).ok_or_else(|| invalid(&text))?,
    };
    Ok(Command {
        name,
        span: written.span.clone(),
        value_span: typed.span.clone(),
        value,
        overrides: None,
        text,
    })
}

/// The number or the word of a closed set that `text` is, if `kind` allows it.
pub(super) fn closed(kind: Kind, text: &str) -> Option<Value> {
    let is = |word: &str| word.eq_ignore_ascii_case(text);
    let within = |min: u64, max: u64| move |number: &u64| (min..=max).contains(number);
    let number = |min, max| whole(syntax::number, text).filter(within(min, max));
    let size = |min, max| whole(syntax::size, text).filter(within(min, max));
    let word = |words: &[&'static str]| {
        words
            .iter()
            .copied()
            .find(|word| is(word))
            .map(Value::Choice)
    };
    match kind {
        Kind::Number(min, max) => number(min, max).map(Value::Number),
        Kind::Count(max) if is("max") => Some(Value::Number(max)),
        Kind::Count(max) => number(0, max).map(Value::Number),
        Kind::Size(min, max) => size(min, max).map(Value::Number),
        Kind::Choice(words) => word(words),
        Kind::Acknowledgements => {
            let (_, level) = ACKNOWLEDGEMENTS.iter().find(|(spelling, _)| is(spelling))?;
            Some(Value::Choice(level))
        }
        Kind::Layout => word(&["never"]).or_else(|| layout(text)),
        Kind::Rate if text.ends_with(['B', 'b']) => size(1, MAX_AMOUNT).map(Value::BytesPerSecond),
        Kind::Interval if text.ends_with(['S', 's']) => whole(syntax::seconds, text)
            .filter(within(1, MAX_SECONDS))
            .map(Value::Seconds),
        Kind::Rate | Kind::Interval => number(1, MAX_AMOUNT).map(Value::Number),
        Kind::Unused(words) => word(words).or_else(|| size(0, u64::MAX).map(Value::Number)),
        _ => None,
    }
}

fn layout(text: &str) -> Option<Value> {
    let (partitions, replicas) = whole(syntax::layout, text)?;
    let partitions = i32::try_from(partitions).ok().filter(|&count| count > 0)?;
    let replicas = match replicas {
        Some(count) => Some(i16::try_from(count).ok().filter(|&count| count > 0)?.into()),
        None => None,
    };
    Some(Value::Layout {
        partitions,
        replicas,
    })
}

fn is_pair(name: Name, text: &str) -> bool {
    text.split_once('=').is_some_and(|(key, _)| match name {
        Name::Set => whole(syntax::symbol_name, key.trim()).is_some(),
        _ => !key.trim().is_empty(),
    })
}

fn servers(text: &str) -> Option<String> {
    let text = text.trim();
    if text.eq_ignore_ascii_case("embedded") {
        return Some(text.to_ascii_lowercase());
    }
    let list = text.strip_suffix(',').unwrap_or(text);
    let servers: Vec<_> = list.split(',').map(str::trim).collect();
    let is_one_word = |server: &&str| {
        !server.is_empty() && !server.starts_with('-') && !server.contains(char::is_whitespace)
    };
    servers.iter().all(is_one_word).then(|| servers.join(","))
}

fn delimiter(text: &str, is_argument: bool) -> Result<Value, Exception> {
    if let Some(bytes) = whole(syntax::hex_literal, text) {
        return Ok(Value::Bytes(bytes));
    }
    let after_x = strip_prefix_any_case(text, "X").unwrap_or_default();
    if is_argument && whole(syntax::hex_bytes, after_x).is_some() {
        return Err(Exception::new("the shell has taken the quotes from X'...'").fix(format!(
            "write -DLM \"X'{after_x}'\"; for the letters themselves, write \"-DLM {text}\" as one argument"
        )));
    }
    let is_quoted = |quotes: &[char]| after_x.len() > 1 && after_x.starts_with(quotes);
    let problem = match curled(text) {
        Some(exception) if is_quoted(&syntax::CURLED_QUOTES) => return Err(exception),
        _ if text.is_empty() => "-DLM is empty",
        _ if is_quoted(&syntax::QUOTES) => "this is not X'...' with pairs of hexadecimal digits",
        _ => return Ok(Value::Text),
    };
    let fix = "write text, or bytes as in X'0D25'";
    Err(Exception::new(problem)
        .rule(expectation(Name::Delimiter))
        .fix(fix))
}

fn invalid(written: &Written, text: &str) -> Exception {
    let (name, entry) = (written.name, written.name.entry());
    let near = match entry.kind {
        Kind::Choice(words) => nearest(text, words.iter().copied()).or_else(|| {
            let start = text.get(..4)?;
            words
                .iter()
                .copied()
                .find(|word| strip_prefix_any_case(word, start).is_some())
        }),
        _ => None,
    };
    // -SP and -KS are one dropped letter from a password command.
    let is_slip =
        matches!(entry.kind, Kind::Choice(_)) && resembles_password_command(&entry.short[1..]);
    if is_slip && near.is_none() && text.len() >= SHORTEST_PASSWORD {
        written.value.span.mask();
    }
    let fix = match (near, name) {
        (Some(word), _) => format!("did you mean {name} {word}?"),
        (_, Name::KeyHandlingMode | Name::ValueHandlingMode) => {
            "for anything but bytes, use -KS or -VS".to_owned()
        }
        _ => format!("write it as in: {}", entry.example),
    };
    let problem = match text {
        "" => format!("the value of {name} is empty"),
        _ if text != written.value.text => {
            format!("with its symbols replaced, this is no value for {name}")
        }
        _ => format!("this is no value for {name}"),
    };
    curled(text).unwrap_or_else(|| Exception::new(problem).rule(expectation(name)).fix(fix))
}

/// What the value of `name` may be.
pub(super) fn expectation(name: Name) -> String {
    let entry = name.entry();
    let from = |min: u64, max: u64| match max {
        MAX_AMOUNT => format!("from {min} up"),
        _ => format!("from {min} to {max}"),
    };
    let takes = match entry.kind {
        Kind::Flag => "no value".to_owned(),
        Kind::Number(min, max) => format!("a whole number {}", from(min, max)),
        Kind::Count(max) => format!("a whole number {}, or max", from(0, max)),
        Kind::Size(min, max) => format!("bytes {}; K, M and G are powers of 1024", from(min, max)),
        Kind::Choice([only]) => format!("only {only}"),
        Kind::Choice([others @ .., last]) => format!("{} or {last}", others.join(", ")),
        Kind::Acknowledgements => "0 or none, 1 or one, -1 or all".to_owned(),
        Kind::Layout => "PARTITIONS or PARTITIONS:REPLICAS, each at least 1, or never".to_owned(),
        Kind::Rate => "records a second, or bytes a second as in 5MB, above 0".to_owned(),
        Kind::Interval => "a number of records, or seconds as in 5s, above 0".to_owned(),
        Kind::Path => "a file name, or DD:NAME for the one in the variable DD_NAME".to_owned(),
        Kind::Servers => "HOST:PORT, several of them with commas between, or embedded".to_owned(),
        Kind::Delimiter => "text that is not empty, or X'...' with hexadecimal digits".to_owned(),
        Kind::Pair if name == Name::Set => {
            "NAME=VALUE; a name has letters, digits and underscores, and no leading digit"
                .to_owned()
        }
        _ => entry.placeholder.to_owned(),
    };
    format!("{name} takes {takes}")
}
