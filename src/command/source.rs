//! Texts that commands and settings come from, and places in them.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::excerpt::printable;
use super::secrets::apply_masks;

/// A text that exceptions can quote: the command line, a card, a properties file.
///
/// Clones share the text and its masks.
#[derive(Clone)]
pub struct Source(Arc<Shared>);

struct Shared {
    label: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    masks: Mutex<Vec<Range<usize>>>,
}

impl Source {
    /// The label of the source that holds a program's arguments.
    pub(crate) const COMMAND_LINE: &str = "command line";

    /// A source that is shown as `label`, usually its path.
    pub(crate) fn new(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self(Arc::new(Shared {
            label: label.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
            masks: Mutex::default(),
        }))
    }

    /// The name under which the source is shown.
    pub fn label(&self) -> &str {
        &self.0.label
    }

    /// The whole text, secrets included.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The place of a byte range, widened to whole characters and kept within the text.
    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        Span {
            source: self.clone(),
            range: self.clamp(range),
        }
    }

    /// Hides a byte range in every excerpt, also those of exceptions made earlier.
    pub(crate) fn mask(&self, range: Range<usize>) {
        let range = self.clamp(range);
        if !range.is_empty() {
            self.masks().push(range);
        }
    }

    pub(super) fn masks(&self) -> MutexGuard<'_, Vec<Range<usize>>> {
        self.0.masks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The number, from 1, and the bytes of the line that holds `offset`, without its ending.
    pub(super) fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let text = self.text();
        let starts = self.0.line_starts.get_or_init(|| {
            let breaks = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes());
            let breaks = breaks.filter(|&at| !text[at..].starts_with("\r\n"));
            let after_breaks = breaks.map(|at| at + 1);
            std::iter::once(0).chain(after_breaks).collect()
        });
        let number = starts.partition_point(|&start| start <= offset);
        let start = starts[number - 1];
        let end = starts.get(number).map_or(text.len(), |next| next - 1);
        let length = text[start..end].trim_end_matches('\r').len();
        (number, start..start + length)
    }

    fn clamp(&self, range: Range<usize>) -> Range<usize> {
        let start = self.text().floor_char_boundary(range.start);
        start..self.text().ceil_char_boundary(range.end).max(start)
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Source {}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.label()).finish()
    }
}

/// A place in a [`Source`]. It is displayed as `job.card:3:9`.
#[derive(Clone, PartialEq, Eq)]
pub struct Span {
    source: Source,
    range: Range<usize>,
}

impl Span {
    /// The text that this is a part of.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The bytes within the source.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The source's label.
    pub fn label(&self) -> &str {
        self.source.label()
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.source.line_at(self.range.start).0
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        let (_, line) = self.source.line_at(self.range.start);
        let before = &self.source.text()[line.start..self.range.start];
        before.chars().count() + 1
    }

    /// `command line`, or a file and line such as `job.card:3`.
    pub fn origin(&self) -> String {
        match self.label() {
            Source::COMMAND_LINE => Source::COMMAND_LINE.to_owned(),
            label => format!("{}:{}", printable(label), self.line()),
        }
    }

    /// Hides this place in every excerpt.
    pub(crate) fn mask(&self) {
        self.source.mask(self.range());
    }

    pub(crate) fn text(&self) -> &str {
        &self.source.text()[self.range()]
    }

    pub(super) fn masked_text(&self) -> String {
        let Range { start, end } = self.range();
        let masks = self.source.masks();
        let inside = masks
            .iter()
            .filter(|mask| mask.start < end && start < mask.end);
        let inside = inside.map(|mask| mask.start.max(start) - start..mask.end.min(end) - start);
        apply_masks(self.text(), inside.collect())
    }

    /// From the start of this span to the end of `last`, in the same source.
    pub(super) fn through(&self, last: &Span) -> Span {
        self.source.span(self.range.start..last.range.end)
    }

    /// What follows the first `length` bytes.
    pub(super) fn after(&self, length: usize) -> Span {
        let start = (self.range.start + length).min(self.range.end);
        self.source.span(start..self.range.end)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = printable(self.label());
        write!(f, "{label}:{}:{}", self.line(), self.column())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
