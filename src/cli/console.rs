//! Standard output and standard error. Neither can panic, as the print macros do.

use std::borrow::Cow;
use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use kput::command::{Exceptions, help};
use kput::job::ReturnCode;

/// The width of text that goes to a file or a pipe.
const LOG_WIDTH: usize = 120;
const HANG: &str = "  ";

/// Writes lines to standard error. If that fails there is nobody left to tell.
pub fn tell(text: impl Display) {
    tell_verbatim(&harmless(&text.to_string()));
}

pub fn tell_exceptions(exceptions: &Exceptions) {
    let plain = exceptions.render(false, width(io::stderr()));
    match harmless(&plain) {
        // Only where users' text holds no escape sequence can ours be let through.
        Cow::Borrowed(_) if stderr_takes_colour() => {
            tell_verbatim(&exceptions.render(true, width(io::stderr())));
        }
        text => tell_verbatim(&text),
    }
}

fn tell_verbatim(text: &str) {
    let text = fitted(io::stderr(), |_| with_line_end(text));
    let _ = io::stderr().write_all(text.as_bytes());
}

/// What `render` gives for the width of a terminal, in lines that fit it. Files get whole lines.
pub fn fitted(stream: impl AsFd, render: impl FnOnce(usize) -> String) -> String {
    match columns(stream) {
        Some(width) => render(width).lines().map(|line| fit(line, width)).collect(),
        None => render(usize::MAX),
    }
}

/// Breaks a line between words, unless it holds a command to paste.
fn fit(line: &str, width: usize) -> String {
    let words = line.trim_start_matches(' ');
    let indent = &line[..line.len() - words.len()];
    let is_whole =
        line.contains("`kafka-") || line.contains(" && ") || help::wrap(line, width).len() == 1;
    if is_whole {
        return format!("{line}\n");
    }
    let lines = help::wrap(words, width.saturating_sub(indent.len() + HANG.len()));
    format!("{indent}{}\n", lines.join(&format!("\n{indent}{HANG}")))
}

/// Writes what was asked for to standard output. A reader that has seen enough is no fault.
pub fn answer(text: impl Display) -> ReturnCode {
    let text = with_line_end(&harmless(&text.to_string()));
    let mut output = io::stdout().lock();
    match output
        .write_all(text.as_bytes())
        .and_then(|()| output.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            tell(format_args!("kput: cannot write standard output: {error}"));
            ReturnCode::TryAgain
        }
        _ => ReturnCode::Success,
    }
}

pub fn answer_json(value: &impl serde::Serialize) -> ReturnCode {
    match serde_json::to_string_pretty(value) {
        Ok(json) => answer(json),
        Err(error) => {
            tell(format_args!("kput: cannot write JSON: {error}"));
            ReturnCode::TryAgain
        }
    }
}

fn with_line_end(text: &str) -> String {
    format!("{}\n", text.trim_end_matches('\n'))
}

pub fn width(stream: impl AsFd) -> usize {
    columns(stream).unwrap_or(LOG_WIDTH)
}

fn columns(stream: impl AsFd) -> Option<usize> {
    terminal_size::terminal_size_of(stream).map(|(width, _)| width.0.into())
}

/// Whether standard error is a terminal that can move its cursor.
pub fn stderr_is_screen() -> bool {
    io::stderr().is_terminal() && env::var_os("TERM").is_some_and(|term| term != "dumb")
}

fn stderr_takes_colour() -> bool {
    stderr_is_screen() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Spells out the characters that would steer a terminal or turn text around, as JSON does.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let steers = |character: char| match character {
        '\n' | '\t' => false,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    };
    if !text.contains(steers) {
        return text.into();
    }
    let mut spelled = String::with_capacity(text.len());
    for character in text.chars() {
        if steers(character) {
            spelled.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            spelled.push(character);
        }
    }
    spelled.into()
}
