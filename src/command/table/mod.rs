//! The shape of the command table, and look-ups in it.

mod entries;

use std::fmt;
use std::sync::LazyLock;

use super::syntax::strip_prefix_any_case;
pub use entries::Name;

/// In many typefaces it cannot be told from `-EI`, so it is taken for that.
const LOOKS_LIKE_EI: &str = "El";

/// One row of the command table.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The short name with its dash, such as `-TID`.
    pub short: &'static str,
    /// The long name with its dash. It equals `short` if there is only one name.
    pub long: &'static str,
    /// What the value may be.
    pub kind: Kind,
    /// How the help shows the value, such as `BYTES`. Empty for a flag.
    pub placeholder: &'static str,
    /// The language's default, in words where it is no single value.
    pub default: Option<&'static str>,
    /// The Java producer property that it sets.
    pub property: Option<&'static str>,
    /// Where the help lists it.
    pub group: Group,
    /// The narrowest scope in which it can differ.
    pub level: Level,
    /// Whether several of it make a list.
    pub repeatable: bool,
    /// Whether its value is a password.
    pub secret: bool,
    /// What it does, in one line.
    pub help: &'static str,
    /// Its rules and details.
    pub rule: &'static str,
    /// Commands that show it in use.
    pub example: &'static str,
}

/// What the value of a command may be, and the [`Value`](super::Value) that it becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// No value.
    Flag,
    /// Free text, which may be empty.
    Text,
    /// `name=value`, as `Text`.
    Pair,
    /// A file name or `DD:NAME`, as `Path`.
    Path,
    /// A list with commas, as `Text` without blanks.
    Servers,
    /// A `Number` from the first bound to the second.
    Number(u64, u64),
    /// A `Number` from 0 to the bound, for which `max` stands.
    Count(u64),
    /// A `Number` of bytes between the bounds, also written with K, M or G.
    Size(u64, u64),
    /// One of these words, as `Choice`.
    Choice(&'static [&'static str]),
    /// The `Choice` `0`, `1` or `all`, also written `none`, `one` and `-1`.
    Acknowledgements,
    /// A `Layout`, or the `Choice` `never`.
    Layout,
    /// A `Number` of records a second, or `BytesPerSecond`.
    Rate,
    /// A `Number` of records, or `Seconds`.
    Interval,
    /// `Text` that is not empty, or `Bytes`.
    Delimiter,
    /// An optional file name, as `Trace`.
    Trace,
    /// An optional value that is not used. These words are known, and may be glued on.
    Unused(&'static [&'static str]),
}

impl Kind {
    /// Whether the value is a number or from a closed set, so that its end can be told.
    pub(super) fn is_closed(self) -> bool {
        use Kind::*;
        !matches!(
            self,
            Flag | Text | Pair | Path | Servers | Delimiter | Trace
        )
    }
}

/// The sections of the help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Where messages go and how they are sent.
    Producer,
    /// TLS and SASL.
    Security,
    /// How bytes become records.
    Input,
    /// How a record becomes a message.
    Message,
    /// Steps, restart, rejects and reports.
    JobControl,
    /// Accepted with a notice. They never reach a [`Script`](super::Script).
    Consumer,
    /// Refused with an exception. They never reach a [`Script`](super::Script).
    Unsupported,
}

/// The narrowest scope in which a command can differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// One value for the whole job.
    Job,
    /// One value for each step.
    Step,
    /// One value for each `-WHEN` of a step.
    Case,
}

impl Name {
    /// The command with this short or long name, in any letter case, with or without its dash.
    pub fn find(name: &str) -> Option<Self> {
        let name = name.strip_prefix('-').unwrap_or(name);
        let (found, _) = Self::starting(name).find(|&(_, length)| length == name.len())?;
        Some(found)
    }

    /// Every name that `text` starts with, without a dash, and its length there.
    pub(super) fn starting(text: &str) -> impl Iterator<Item = (Self, usize)> {
        /// Sorted, so that a long run of glued commands does not search the table for each.
        static SPELLINGS: LazyLock<Vec<(Option<u8>, &str, Name)>> = LazyLock::new(|| {
            let of = |&name: &Name| name.spellings().map(|spelling| (spelling, name));
            let all = Name::ALL.iter().flat_map(of);
            let all = all.chain([(LOOKS_LIKE_EI, Name::EnableIdempotence)]);
            let mut all: Vec<_> = all.map(|(it, name)| (initial(it), it, name)).collect();
            all.sort_by_key(|&(letter, ..)| letter);
            all
        });
        let letter = initial(text);
        let first = SPELLINGS.partition_point(|each| each.0 < letter);
        let alike = SPELLINGS[first..].iter();
        alike
            .take_while(move |each| each.0 == letter)
            .filter(|(_, spelling, _)| strip_prefix_any_case(text, spelling).is_some())
            .map(|&(_, spelling, name)| (name, spelling.len()))
    }

    /// The short and the long name, without their dashes.
    pub(super) fn spellings(self) -> [&'static str; 2] {
        let entry = self.entry();
        [&entry.short[1..], &entry.long[1..]]
    }
}

fn initial(text: &str) -> Option<u8> {
    text.as_bytes().first().map(u8::to_ascii_uppercase)
}

/// The short name, such as `-TID`.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.entry().short)
    }
}
