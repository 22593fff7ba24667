//! A reading position in arguments, in the lines of a card, or in an adapter string.

use std::borrow::Cow;
use std::ops::Range;

use super::source::{Source, Span};
use super::syntax::is_blank;

/// One argument, one line of a card, or the part of an adapter string that lies in either.
pub(super) struct Piece<'a> {
    text: Cow<'a, str>,
    /// Where it starts in the source.
    start: usize,
    /// The offsets in `text` before which the source has one more byte: half a doubled quote.
    dropped: Vec<usize>,
}

impl<'a> Piece<'a> {
    pub fn new(source: &'a Source, range: Range<usize>) -> Self {
        Self {
            start: range.start,
            text: Cow::Borrowed(&source.text()[range]),
            dropped: Vec::new(),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn in_source(&self, offset: usize) -> usize {
        self.start + offset + self.dropped.partition_point(|&at| at <= offset)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Medium {
    Arguments,
    Card,
}

/// Copy it to look ahead.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    source: &'a Source,
    medium: Medium,
    piece: &'a Piece<'a>,
    later: &'a [Piece<'a>],
    offset: usize,
}

impl<'a> Cursor<'a> {
    /// `None` if there are no pieces.
    pub fn new(source: &'a Source, pieces: &'a [Piece<'a>], medium: Medium) -> Option<Self> {
        let (piece, later) = pieces.split_first()?;
        Some(Self {
            source,
            medium,
            piece,
            later,
            offset: 0,
        })
    }

    /// A cursor on other pieces of the same source.
    pub fn over(&self, pieces: &'a [Piece<'a>]) -> Option<Self> {
        Self::new(self.source, pieces, self.medium)
    }

    pub fn is_on_card(&self) -> bool {
        self.medium == Medium::Card
    }

    pub fn starts_argument(&self) -> bool {
        !self.is_on_card() && self.offset == 0
    }

    /// What is left of this piece.
    pub fn rest(&self) -> &'a str {
        &self.piece.text[self.offset..]
    }

    /// The place of the next `length` bytes.
    pub fn span(&self, length: usize) -> Span {
        let start = self.piece.in_source(self.offset);
        self.source
            .span(start..self.piece.in_source(self.offset + length))
    }

    pub fn take(&mut self, length: usize) -> Span {
        let span = self.span(length);
        self.offset += length;
        span
    }

    pub fn take_rest(&mut self) -> Span {
        self.take(self.rest().len())
    }

    /// Moves to the end of the last piece.
    pub fn take_all(&mut self) -> Span {
        let start = self.span(0);
        while let Some(next) = self.over(self.later) {
            *self = next;
        }
        start.through(&self.take_rest())
    }

    /// Moves to the next character that is no blank. False at the end of all pieces.
    pub fn skip_blanks(&mut self) -> bool {
        loop {
            let rest = self.rest().trim_start_matches(is_blank);
            self.offset = self.piece.text.len() - rest.len();
            match self.over(self.later) {
                Some(next) if rest.is_empty() => *self = next,
                _ => return !rest.is_empty(),
            }
        }
    }

    /// Passes blanks and then `mark`, if that is what comes.
    pub fn accept(&mut self, mark: char) -> bool {
        let mut ahead = *self;
        let found = ahead.skip_blanks() && ahead.rest().starts_with(mark);
        if found {
            ahead.offset += mark.len_utf8();
            *self = ahead;
        }
        found
    }

    /// The start of the next argument, if nothing is left of this one.
    pub fn next_argument(&self) -> Option<Self> {
        let ended = !self.is_on_card() && self.rest().chars().all(is_blank);
        self.over(self.later).filter(|_| ended)
    }

    /// The text up to the next blank, without a comma that marks a continuation.
    pub fn word(&self) -> &'a str {
        self.word_within(usize::MAX)
    }

    /// As much of the word as any name or closed value needs. Bounding it keeps a long run of
    /// glued commands linear.
    pub fn short_word(&self) -> &'a str {
        self.word_within(128)
    }

    fn word_within(&self, limit: usize) -> &'a str {
        let rest = self.rest();
        let bounded = &rest[..rest.floor_char_boundary(limit)];
        let word = bounded.split(is_blank).next().unwrap_or_default();
        match word.strip_suffix(',') {
            Some(head) if self.is_on_card() && word.len() == rest.len() && !head.is_empty() => head,
            _ => word,
        }
    }

    /// Whether the `-` or `,` that may end a line of a card comes next.
    pub fn at_continuation(&self) -> bool {
        self.is_on_card() && matches!(self.rest(), "-" | ",")
    }

    pub fn at_word_end(&self) -> bool {
        self.rest().chars().next().is_none_or(is_blank) || (self.is_on_card() && self.rest() == ",")
    }

    /// Reads a string from its opening quote to its closing one, over any number of pieces.
    /// A backtick is closed by a single quote or another backtick. `None` if it is never closed.
    pub fn take_enclosed(&mut self) -> Option<Vec<Piece<'a>>> {
        let opening = self.rest().chars().next()?;
        let closes = |c: char| c == opening || (opening == '`' && c == '\'');
        let mut at = *self;
        at.offset += opening.len_utf8();
        let mut pieces = Vec::new();
        loop {
            let start = at.span(0).range().start;
            let (mut text, mut dropped) = (String::new(), Vec::new());
            let mut closed = false;
            while let Some(c) = at.rest().chars().next() {
                at.offset += c.len_utf8();
                closed = closes(c) && !at.rest().starts_with(c);
                if closed {
                    break;
                }
                text.push(c);
                if closes(c) {
                    at.offset += c.len_utf8();
                    dropped.push(text.len());
                }
            }
            pieces.push(Piece {
                text: Cow::Owned(text),
                start,
                dropped,
            });
            if closed {
                *self = at;
                return Some(pieces);
            }
            at = at.over(at.later)?;
        }
    }

    /// Reads the rest of an argument that starts and ends with a quote, without those two.
    pub fn take_between_outer_quotes(&mut self) -> Option<Vec<Piece<'a>>> {
        let quotes = ['\'', '`'];
        self.rest().strip_prefix(quotes)?.strip_suffix(quotes)?;
        let outer = self.take_rest().range();
        Some(vec![Piece::new(
            self.source,
            outer.start + 1..outer.end - 1,
        )])
    }
}
