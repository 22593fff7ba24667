//! The command language: text in, commands with their places out.
//!
//! One table describes every command. The parser, the help, the man page and the
//! completions all read it. Nothing here knows of Kafka.

mod exception;
mod excerpt;
pub mod help;
mod script;
mod secrets;
mod source;
mod table;

use std::ffi::OsString;

pub use exception::{Exception, Exceptions};
pub use excerpt::printable;
pub use script::{Case, Command, Form, MapRunner, Retry, Script, Step, Trace, TraceLevel, Value};
pub use secrets::{MASK, is_secret_property, mask_url_credentials};
pub use source::{Source, Span};
pub use table::{Entry, Group, Kind, Level, Name};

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
pub fn parse(text: &str) -> Script {
    parse_arguments([text], &Options::default())
}

/// Parses a program's arguments: separate words, whole strings, `@CARD`s and map-runner forms.
pub fn parse_arguments(
    _arguments: impl IntoIterator<Item: Into<OsString>>,
    _options: &Options,
) -> Script {
    todo!()
}
