//! The command language: text in, commands with their places out.
//!
//! One table describes every command. The parser, the help, the man page and the
//! completions all read it. Nothing here knows of Kafka.
//!
//! Parsing has three stages. `scanner` records what was typed, in arguments, cards and
//! map-runner forms. `symbols` and `value` turn each value's text into a checked value.
//! `scopes` sorts the commands into the job, its steps and their cases.

mod card;
mod cursor;
mod deck;
mod exception;
mod excerpt;
pub mod help;
mod map_runner;
mod mistakes;
mod overrides;
mod scanner;
mod scopes;
mod script;
mod secrets;
mod source;
mod symbols;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod usage;
mod value;

use std::ffi::OsString;

pub use exception::{Exception, Exceptions};
pub(crate) use excerpt::printable;
pub use script::{Case, Command, Form, MapRunner, Retry, Script, Step, Trace, TraceLevel, Value};
pub(crate) use secrets::{MASK, is_secret_property, mask_url_credentials};
pub use source::{Source, Span};
pub use table::{Entry, Group, Kind, Level, Name};
pub use usage::{Subcommand, Switch};

/// How much of each line of a control card holds commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Columns {
    /// Columns 73 to 80 are dropped if every line is numbered there. Doubt is an exception.
    #[default]
    Detect,
    /// `--columns 72`: columns 73 to 80 are always dropped.
    Numbered,
    /// `--columns 80`: nothing is dropped.
    Whole,
}

/// Turns one 80-byte record of a deck into text, or says why it cannot.
pub type CardDecoder = std::sync::Arc<dyn Fn(&[u8]) -> Result<String, String> + Send + Sync>;

/// How control cards are read.
#[derive(Clone, Default)]
pub struct Options {
    /// Which columns hold commands.
    pub columns: Columns,
    /// For decks of fixed 80-byte records. Without it a card is UTF-8 text.
    pub card_decoder: Option<CardDecoder>,
}

/// Parses one command string. Faults are gathered in [`Script::exceptions`].
///
/// ```
/// use kput::command::{Name, parse};
///
/// let script = parse("-SRV broker:9092 -TP payments -BM 32M");
/// assert!(script.exceptions.is_empty());
/// let memory = script.job.iter().find(|command| command.name == Name::BufferMemory);
/// assert_eq!(memory.and_then(|command| command.number()), Some(33_554_432));
/// ```
pub fn parse(text: &str) -> Script {
    parse_arguments([text], &Options::default())
}

/// Parses a program's arguments: separate words, whole strings, `@CARD`s and map-runner forms.
///
/// It reads the cards that they name, and the environment for symbols and DD names.
pub fn parse_arguments(
    arguments: impl IntoIterator<Item: Into<OsString>>,
    options: &Options,
) -> Script {
    let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    parse_in(&arguments, options, &|name| std::env::var_os(name))
}

fn parse_in(
    arguments: &[OsString],
    options: &Options,
    environment: symbols::Environment,
) -> Script {
    let mut scanner = scanner::Scanner::new(options, environment);
    scanner.scan_arguments(arguments);
    let scanner::Scanner {
        items,
        mut script,
        map_name,
        ..
    } = scanner;

    if let Some(rewrite) = map_name.and_then(|name| map_runner::refuse_map(&name, &items)) {
        // The rest of the line is meant for the map runner, so its faults would only mislead.
        script.exceptions = vec![rewrite];
        script.incomplete = true;
        script.steps.push(Step::default());
        return script;
    }
    let symbols = symbols::Symbols::new(&items, environment);
    scopes::resolve(items, symbols, &mut script);
    script
}
