//! The first stage: finds each command and its value as typed, and goes on after a fault.

mod recovery;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

use super::cursor::{Cursor, Medium, Piece};
use super::exception::Exception;
use super::script::{MapRunner, Script, TraceLevel};
use super::source::{Source, Span};
use super::symbols::Environment;
use super::syntax::{self, OUTPUT_CARD, strip_prefix_any_case, whole};
use super::table::Name;
use super::{Options, secrets};
pub(super) use values::Typed;

/// A command before its symbols are replaced and its value is checked.
pub(super) struct Written {
    pub name: Name,
    pub span: Span,
    pub value: Typed,
    pub variant: Variant,
    /// 0 on the command line, 1 on a card, 2 on a card that it includes, and so on.
    pub depth: usize,
}

/// What the spelling of a name adds to the command.
#[derive(Clone, Copy)]
pub(super) enum Variant {
    Plain,
    Trace { level: TraceLevel, append: bool },
    InputCard(u32),
}

/// A map-runner form. The commands of its adapter string follow it as items of their own.
pub(super) struct Call {
    pub facts: MapRunner,
    /// The adapter string, with any quotes.
    pub string: Span,
    pub depth: usize,
}

pub(super) enum Item {
    Command(Written),
    Call(Call),
}

pub(super) struct Scanner<'a> {
    pub options: &'a Options,
    pub environment: Environment<'a>,
    pub items: Vec<Item>,
    pub script: Script,
    /// A word before the first command, which is where a map runner takes its map.
    pub map_name: Option<Span>,
    /// The cards being read, outermost first, as canonical paths.
    pub open_cards: Vec<PathBuf>,
    pub card_bytes: usize,
    pub in_adapter_string: bool,
    /// The command that was read last, for the fix of a fault behind it.
    previous: Option<Name>,
}

impl<'a> Scanner<'a> {
    pub fn new(options: &'a Options, environment: Environment<'a>) -> Self {
        Self {
            options,
            environment,
            items: Vec::new(),
            script: Script::default(),
            map_name: None,
            open_cards: Vec::new(),
            card_bytes: 0,
            in_adapter_string: false,
            previous: None,
        }
    }

    pub fn scan_arguments(&mut self, arguments: &[OsString]) {
        let mut text = String::new();
        let mut ranges = Vec::new();
        for argument in arguments {
            if !ranges.is_empty() {
                text.push(' ');
            }
            let start = text.len();
            text.push_str(&argument.to_string_lossy());
            ranges.push(start..text.len());
        }
        let source = masked_source(Source::COMMAND_LINE.to_owned(), text);
        for (argument, range) in arguments.iter().zip(&ranges) {
            if argument.to_str().is_none() {
                let exception = Exception::new("this argument is not UTF-8 text")
                    .fix("write it in UTF-8; a file with such a name can be given as DD:NAME");
                self.script.lose(exception.at(&source.span(range.clone())));
            }
        }
        let pieces: Vec<_> = ranges
            .into_iter()
            .map(|range| Piece::new(&source, range))
            .collect();
        self.scan(Cursor::new(&source, &pieces, Medium::Arguments));
    }

    pub fn scan(&mut self, cursor: Option<Cursor>) {
        let Some(mut cursor) = cursor else { return };
        while cursor.skip_blanks() {
            if self.script.is_hopeless() {
                self.script.incomplete = true;
                // What is not read cannot be told from a secret.
                return cursor.take_all().mask();
            }
            self.item(&mut cursor);
        }
    }

    fn item(&mut self, cursor: &mut Cursor) {
        let word = cursor.short_word();
        let is_put = syntax::put_opening(cursor.rest()).is_ok();
        let is_call = is_put || strip_prefix_any_case(word, OUTPUT_CARD).is_some();
        if cursor.at_continuation() {
            cursor.take_rest();
        } else if word.starts_with('@') {
            self.previous = None;
            self.include(cursor);
        } else if is_call && self.in_adapter_string {
            let exception = Exception::new("a map-runner form stands inside an adapter string")
                .fix("close the string before it");
            self.script.lose(exception.at(&cursor.take(word.len())));
            cursor.take_all().mask();
        } else if is_put {
            self.put(cursor);
        } else if is_call {
            self.output_card(cursor);
        } else if let Some((name, variant, length)) = command_name(word) {
            let span = cursor.take(length);
            self.command(name, variant, span, cursor);
        } else {
            self.recover(cursor);
        }
    }

    fn command(&mut self, name: Name, variant: Variant, name_span: Span, cursor: &mut Cursor) {
        self.previous = Some(name);
        match values::read(name, &name_span, cursor) {
            Ok(value) => {
                secrets::mask_value(name, &value.text, &value.span);
                self.items.push(Item::Command(Written {
                    name,
                    span: name_span.through(&value.outer),
                    value,
                    variant,
                    depth: self.open_cards.len(),
                }));
            }
            Err(values::Fault::Missing(exception)) => self.script.refuse(name, exception),
            Err(values::Fault::Broken(exception, skipped)) => {
                if secrets::may_hold_secret(name) {
                    skipped.mask();
                }
                self.script.lose(exception);
                self.skip_strays(cursor, secrets::may_hold_secret(name));
            }
        }
    }
}

/// A source in which whatever looks like a secret is masked from the start.
pub(super) fn masked_source(label: String, text: String) -> Source {
    let source = Source::new(label, text);
    for range in secrets::find_secrets(source.text()) {
        source.mask(range);
    }
    source
}

/// The command that `word` starts with, and the length of its name.
fn command_name(word: &str) -> Option<(Name, Variant, usize)> {
    if let Some((level, append)) = whole(syntax::trace, word) {
        return Some((Name::Trace, Variant::Trace { level, append }, word.len()));
    }
    if let Some(number) = whole(syntax::input_card, word) {
        return Some((Name::InputFile, Variant::InputCard(number), word.len()));
    }
    let (tail, head) = syntax::name(word).ok()?;
    if let Some(name) = Name::find(head) {
        let ends =
            tail.is_empty() || (name.entry().kind.is_closed() && tail.starts_with(['-', '%']));
        return ends.then_some((name, Variant::Plain, 1 + head.len()));
    }
    let glued =
        names_at(word).filter(|&(name, length)| values::can_be_glued(name, &word[length..]));
    let (name, length) = glued.max_by_key(|&(_, length)| length)?;
    Some((name, Variant::Plain, length))
}

/// Every name that `word` starts with, and its length with the dash.
fn names_at(word: &str) -> impl Iterator<Item = (Name, usize)> {
    let undashed = word.strip_prefix('-').unwrap_or_default();
    Name::starting(undashed).map(|(name, length)| (name, 1 + length))
}
