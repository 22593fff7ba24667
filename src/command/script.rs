//! What the parser hands to the validator.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::exception::Exception;
use super::secrets::{MASK, apply_masks, is_secret_property, mask_secrets, registry_login};
use super::source::Span;
use super::table::Name;

/// A whole invocation, after cards, symbols, overrides and scopes are resolved.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// The commands of [`Level::Job`](super::Level::Job), from wherever they stood.
    /// Only a repeatable command occurs twice.
    pub job: Vec<Command>,
    /// At least one step.
    pub steps: Vec<Step>,
    /// What the user should know, such as consumer commands that have no effect.
    pub notices: Vec<String>,
    /// Every fault found so far. The script may be run only if there is none.
    pub exceptions: Vec<Exception>,
    /// Commands that were written with a faulty value and left out. Their absence is no new fault.
    pub(crate) faulty: Vec<Name>,
    /// A card could not be read or a name is unknown, so any command may be missing.
    pub(crate) incomplete: bool,
    /// The control cards that were read.
    pub cards: Vec<PathBuf>,
    /// The `@-` that has used up standard input.
    pub(crate) card_on_standard_input: Option<Span>,
}

impl Script {
    /// Past this many, a file is plainly no card, and more exceptions would only cost time.
    const MAX_EXCEPTIONS: usize = 200;

    pub(super) fn is_hopeless(&self) -> bool {
        self.exceptions.len() >= Self::MAX_EXCEPTIONS
    }

    pub(super) fn fault(&mut self, exception: Exception) {
        if !self.is_hopeless() {
            self.exceptions.push(exception);
        }
    }

    /// A fault for which the command `name` is left out.
    pub(super) fn refuse(&mut self, name: Name, exception: Exception) {
        if !self.faulty.contains(&name) {
            self.faulty.push(name);
        }
        self.fault(exception);
    }

    /// A fault that may hide any command.
    pub(super) fn lose(&mut self, exception: Exception) {
        self.incomplete = true;
        self.fault(exception);
    }
}

/// One input with its topic and mapping.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The name after `-STEP`, or that of an output card.
    pub name: Option<String>,
    /// Where the step starts, unless it is the only one and implicit.
    pub span: Option<Span>,
    /// Its own commands and the shared ones that it does not override, without those of `cases`.
    /// Only a repeatable command occurs twice.
    pub commands: Vec<Command>,
    /// Its `-WHEN` cases, in order.
    pub cases: Vec<Case>,
    /// Set if the step was written in a map-runner form.
    pub map_runner: Option<MapRunner>,
}

/// A `-WHEN` with the mapping of the records that match it.
#[derive(Clone, Debug)]
pub struct Case {
    /// The `-WHEN`; its text is the condition.
    pub when: Command,
    /// The whole mapping: the case's own commands, and the step's commands of
    /// [`Level::Case`](super::Level::Case) that they do not replace.
    pub commands: Vec<Command>,
}

/// What a map-runner form says besides its adapter string. `-IFn` becomes the step's `-IF`.
#[derive(Clone)]
pub struct MapRunner {
    /// Which form it is.
    pub form: Form,
    /// The `-OAKAFKAn` or the `PUT`.
    pub span: Span,
    /// `Rcount:seconds`.
    pub retry: Option<Retry>,
    /// `B`: rollback on failure.
    pub rollback: bool,
    /// The literal third argument of a `PUT`, which stands in for the input.
    pub data: Option<String>,
}

/// Leaves out the data, which is a record's content.
impl fmt::Debug for MapRunner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapRunner")
            .field("form", &self.form)
            .field("retry", &self.retry)
            .field("rollback", &self.rollback)
            .finish_non_exhaustive()
    }
}

/// The two map-runner forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `-OAKAFKAn`, with its number.
    OutputCard(u32),
    /// `PUT("KAFKA", ...)`.
    Put,
}

/// How often and how far apart an unreachable target is tried again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retry {
    /// Tries after the first.
    pub count: u32,
    /// The pause before each.
    pub seconds: u32,
}

/// A value that has passed the checks of its [`Kind`](super::Kind).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// The command takes no value.
    Flag,
    /// Free text, a server list or a `name=value`: see [`Command::text`].
    Text,
    /// A number in range. `max` is the top of the range.
    Number(u64),
    /// A word of a closed set, as the table spells it.
    Choice(&'static str),
    /// A file name, after `DD:` is resolved. It may be `-`.
    Path(PathBuf),
    /// `X'hex'`.
    Bytes(Vec<u8>),
    /// A rate written as `5MB`.
    BytesPerSecond(u64),
    /// An interval written as `5s`.
    Seconds(u64),
    /// `partitions[:replicas]`.
    Layout {
        /// At least 1.
        partitions: i32,
        /// At least 1.
        replicas: Option<i32>,
    },
    /// The form of `-T`.
    Trace(Trace),
}

/// `-T[E|V][+] [file]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// How much is written.
    pub level: TraceLevel,
    /// Whether an existing file is kept.
    pub append: bool,
    /// The file, or the default one.
    pub file: PathBuf,
}

/// How much a trace file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceLevel {
    /// `-TE`.
    Errors,
    /// `-T`.
    Normal,
    /// `-TV`.
    Verbose,
}

/// One command with its value and its place.
#[derive(Clone)]
pub struct Command {
    /// Which command it is.
    pub name: Name,
    /// The name and the value.
    pub span: Span,
    /// The value without its quotes, or the name if there is no value.
    pub value_span: Span,
    /// The checked value.
    pub value: Value,
    /// The command that this one overrides, on a card or among the shared commands.
    pub overrides: Option<Span>,
    pub(super) text: String,
}

impl Command {
    /// The value as text, after quotes and symbols. It may be a secret: print [`Self::shown`].
    /// A server list has no blanks, and `embedded` is in lower case.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The value with its secrets masked.
    pub fn shown(&self) -> String {
        match (self.name, self.pair()) {
            _ if self.name.entry().secret => MASK.to_owned(),
            (Name::Set, Some((name, _))) => format!("{name}={MASK}"),
            (Name::AdditionalProperty, Some((name, _))) if is_secret_property(name) => {
                format!("{name}={MASK}")
            }
            (Name::SchemaRegistryUrl, _) => {
                apply_masks(&self.text, Vec::from_iter(registry_login(&self.text)))
            }
            _ => mask_secrets(&self.text),
        }
    }

    /// The value, if it is a plain number.
    pub fn number(&self) -> Option<u64> {
        match self.value {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The value, if it is a word of a closed set, as the table spells it.
    pub fn choice(&self) -> Option<&'static str> {
        match self.value {
            Value::Choice(word) => Some(word),
            _ => None,
        }
    }

    /// The value, if it is a file name.
    pub fn path(&self) -> Option<&Path> {
        match &self.value {
            Value::Path(path) | Value::Trace(Trace { file: path, .. }) => Some(path),
            _ => None,
        }
    }

    /// The text before and after the first `=`. The name has no blanks around it.
    pub fn pair(&self) -> Option<(&str, &str)> {
        let (name, value) = self.text.split_once('=')?;
        Some((name.trim(), value))
    }

    /// The place of a byte range of [`Self::text`], or of the whole value if symbols or
    /// doubled quotes have moved it.
    pub(crate) fn part(&self, range: Range<usize>) -> Span {
        if self.value_span.text() != self.text {
            return self.value_span.clone();
        }
        let start = self.value_span.range().start;
        let within = |offset: usize| start + offset.min(self.text.len());
        let range = within(range.start)..within(range.end);
        self.value_span.source().span(range)
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} at {}", self.name, self.shown(), self.span)
    }
}
