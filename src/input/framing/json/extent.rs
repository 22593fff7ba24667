//! How far a document reaches, by its brackets and quotes. `None` always asks for more bytes.

use super::{SEQUENCE_MARK, Text};

/// A document that is this deep at a line end counts as broken. It is above what the parser takes,
/// and bounds how often a line is scanned again.
const MAX_OPEN_DEPTH: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Extent {
    /// A value that ends here, with nothing but another document behind it on its line.
    Whole { end: usize, spans_lines: bool },
    /// No value, and nothing shows that the next line belongs to it.
    BrokenLine,
    /// A document of several lines, which cannot be followed beyond this offset.
    Endless(usize),
}

/// Why the scan of a line stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    ValueEnd(usize),
    /// With brackets still open.
    LineEnd(usize),
    /// An open string, or a word that is no value.
    Flaw,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequel {
    /// A comma, colon or closing bracket, which can only stand inside a document.
    Punctuation,
    BrokenLine,
    Other,
}

impl Text<'_> {
    /// Of the document whose first character is at `start`.
    pub(super) fn extent(self, start: usize) -> Option<Extent> {
        let (mut from, mut depth, mut is_laid_out) = (start, 0, false);
        loop {
            let line_end = match self.scan_line(from, &mut depth)? {
                Stop::ValueEnd(end) if self.stands_apart(start, end)? => {
                    let spans_lines = from > start;
                    return Some(Extent::Whole { end, spans_lines });
                }
                Stop::ValueEnd(_) if from > start => return Some(Extent::Endless(from)),
                Stop::LineEnd(offset) if depth <= MAX_OPEN_DEPTH => offset,
                _ => break,
            };
            let next = self.skip_space(line_end);
            let first = self.peek(next)?;
            if matches!(first, b'\n' | SEQUENCE_MARK) {
                break;
            }
            let last = self.last_before(line_end);
            let is_inner = self.indentation(next) > start
                || (last, first) == (b'{', b'"')
                || self.sequel(next, 1)? == Sequel::Punctuation;
            if !is_inner && !matches!(last, b'[' | b':' | b',') {
                break;
            }
            (from, is_laid_out) = (next, is_laid_out || is_inner);
        }
        Some(match is_laid_out {
            true => Extent::Endless(from),
            false => Extent::BrokenLine,
        })
    }

    /// Follows a value inside `depth` brackets, up to the end of the line.
    pub(super) fn scan_line(self, mut offset: usize, depth: &mut usize) -> Option<Stop> {
        loop {
            match self.at(offset) {
                None => return self.end().map(Stop::LineEnd),
                Some(b'\n') => return Some(Stop::LineEnd(offset)),
                Some(b'"') => match self.string_end(offset).or(self.end())? {
                    end if self.at(end) == Some(b'"') => offset = end,
                    _ => return Some(Stop::Flaw),
                },
                Some(b'{' | b'[') => *depth += 1,
                Some(_) if *depth == 0 => return self.scan_word(offset),
                Some(b'}' | b']') => *depth -= 1,
                Some(_) => {}
            }
            offset = self.after(offset);
            if *depth == 0 {
                return Some(Stop::ValueEnd(offset));
            }
        }
    }

    fn scan_word(self, start: usize) -> Option<Stop> {
        let is_in_word = |one: &u8| one.is_ascii_alphanumeric() || b"+-.".contains(one);
        let word = || (self.alphabet.characters(&self.bytes[start..])).take_while(is_in_word);
        let end = start + word().count() * self.alphabet.width();
        self.peek(end)?;
        let is_value = matches!(self.at(start), Some(b'-' | b'0'..=b'9'))
            || (["true", "false", "null"].iter()).any(|name| word().eq(name.bytes()));
        Some(if is_value {
            Stop::ValueEnd(end)
        } else {
            Stop::Flaw
        })
    }

    /// Only values in brackets may share a line.
    fn stands_apart(self, start: usize, end: usize) -> Option<bool> {
        Some(match self.peek(self.skip_blanks(end))? {
            b'{' | b'[' => self.opens_bracket(start),
            next => next == b'\n',
        })
    }

    /// What comes from `offset` on, after at most this many values that take a line or less.
    pub(super) fn sequel(self, offset: usize, values: usize) -> Option<Sequel> {
        let start = self.skip_space(offset);
        Some(match self.peek(start)? {
            // As in the time at the start of a log line.
            b':' if self.last_before(start).is_ascii_digit() => Sequel::BrokenLine,
            b',' | b':' | b']' | b'}' => Sequel::Punctuation,
            first if first == b'\n' || values == 0 => Sequel::Other,
            _ => match self.scan_line(start, &mut 0)? {
                Stop::ValueEnd(end) => self.sequel(end, values - 1)?,
                _ => Sequel::BrokenLine,
            },
        })
    }

    /// The bytes of white space between the start of its line and `offset`.
    fn indentation(self, offset: usize) -> usize {
        let mut line = offset;
        while (self.alphabet.before(self.bytes, line)).is_some_and(|before| before != b'\n') {
            line -= self.alphabet.width();
        }
        offset - line
    }
}
