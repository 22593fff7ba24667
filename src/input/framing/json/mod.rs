//! Finds JSON values by their brackets and quotes. Whether a value is sound is the parser's affair.

mod documents;
mod elements;
mod extent;

use memchr::memchr3;

pub use documents::Documents;
pub(super) use documents::write_apart;
pub use elements::{Elements, is_one_array};

use super::{Alphabet, Kind, Piece};

/// Stands before a document in a JSON text sequence (RFC 7464).
const SEQUENCE_MARK: u8 = 0x1e;

/// Bytes, read as ASCII where they are.
#[derive(Clone, Copy)]
struct Text<'a> {
    alphabet: Alphabet,
    bytes: &'a [u8],
    at_end: bool,
}

fn is_blank(character: u8) -> bool {
    matches!(character, b' ' | b'\t' | b'\r')
}

fn is_space(character: u8) -> bool {
    is_blank(character) || character == b'\n'
}

impl<'a> Text<'a> {
    fn new(alphabet: Alphabet, bytes: &'a [u8], at_end: bool) -> Self {
        Self {
            alphabet,
            bytes,
            at_end,
        }
    }

    #[inline(always)]
    fn at(self, offset: usize) -> Option<u8> {
        self.alphabet.at(self.bytes, offset)
    }

    #[inline(always)]
    fn after(self, offset: usize) -> usize {
        offset + self.alphabet.width()
    }

    /// The end of the file, if it has been reached.
    fn end(self) -> Option<usize> {
        self.at_end.then_some(self.bytes.len())
    }

    /// The character at `offset`, where the end of the file counts as a line end.
    fn peek(self, offset: usize) -> Option<u8> {
        self.at(offset).or(self.at_end.then_some(b'\n'))
    }

    fn opens_bracket(self, offset: usize) -> bool {
        matches!(self.at(offset), Some(b'{' | b'['))
    }

    /// The next character that is no blank, though it may be a line end.
    #[inline]
    fn skip_blanks(self, mut offset: usize) -> usize {
        while self.at(offset).is_some_and(is_blank) {
            offset = self.after(offset);
        }
        offset
    }

    fn after_line(self, offset: usize) -> Option<usize> {
        let feed = self.alphabet.find(self.bytes, offset, b'\n');
        feed.map(|feed| self.after(feed)).or(self.end())
    }

    /// The closing quote of a string, or the line end that breaks it.
    #[inline]
    fn string_end(self, quote: usize) -> Option<usize> {
        let mut offset = self.after(quote);
        loop {
            if let Alphabet::Ascii = self.alphabet {
                offset += memchr3(b'"', b'\\', b'\n', &self.bytes[offset..])?;
            }
            match self.at(offset)? {
                b'"' | b'\n' => return Some(offset),
                b'\\' if self.at(self.after(offset))? != b'\n' => offset = self.after(offset),
                _ => {}
            }
            offset = self.after(offset);
        }
    }

    /// The next character that is no white space.
    fn skip_space(self, mut offset: usize) -> usize {
        while self.at(offset).is_some_and(is_space) {
            offset = self.after(offset);
        }
        offset
    }

    fn trim_end(self, start: usize, mut end: usize) -> usize {
        let width = self.alphabet.width();
        while end > start
            && end.is_multiple_of(width)
            && self.alphabet.before(self.bytes, end).is_some_and(is_space)
        {
            end -= width;
        }
        end
    }

    /// The last character before `offset` that is no white space.
    fn last_before(self, offset: usize) -> u8 {
        let end = self.trim_end(0, offset);
        self.alphabet.before(self.bytes, end).unwrap_or(b'\n')
    }

    /// The record from `start` to `size`, without the white space at its end.
    fn piece(self, start: usize, size: usize) -> Piece {
        let end = self.trim_end(start, size);
        Piece {
            kind: match end > start {
                true => Kind::Record,
                false if self.at(0) == Some(SEQUENCE_MARK) => Kind::Gap,
                false => Kind::Blank,
            },
            content: start..end,
            size,
            line_ends: self.alphabet.count_line_ends(&self.bytes[..size]),
        }
    }
}
