//! Finds JSON values by their brackets and quotes. Whether a value is sound is the parser's affair.

mod document;

use memchr::{memchr3, memchr3_iter};

use super::{Alphabet, Cutting, Kind, Piece};
use crate::input::error::Fault;
use document::Extent;

/// Stands before a document in a JSON text sequence (RFC 7464).
const SEQUENCE_MARK: u8 = 0x1e;
/// A longer line is scanned in full, so that a stray bracket in a string cannot hold it open.
const QUICK_LINE: usize = 64 << 10;

/// JSON Lines, and documents that share a line or span several.
#[derive(Clone, Debug)]
pub struct Documents {
    pub alphabet: Alphabet,
    /// What is no document ends with its line, as a title does for whoever counts its lines.
    pub in_title: bool,
}

/// The elements of one top-level array.
#[derive(Clone, Debug)]
pub struct Elements {
    alphabet: Alphabet,
    awaited: Awaited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Awaited {
    Opening,
    FirstElement,
    Element,
    Comma,
    Nothing,
}

/// Bytes, read as ASCII where they are.
#[derive(Clone, Copy)]
struct Text<'a> {
    alphabet: Alphabet,
    bytes: &'a [u8],
    at_end: bool,
}

fn is_blank(character: u8) -> bool {
    matches!(character, b' ' | b'\t' | b'\r' | SEQUENCE_MARK)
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

    /// The record from `start` to `size`, without the white space at its end.
    fn piece(self, start: usize, size: usize) -> Piece {
        let end = self.trim_end(start, size);
        Piece {
            kind: match end > start {
                true => Kind::Record,
                false if self.is_marked(0) => Kind::Gap,
                false => Kind::Blank,
            },
            content: start..end,
            size,
            line_ends: self.alphabet.count_line_ends(&self.bytes[..size]),
        }
    }

    /// Whether the rest of an object follows the element that ends at `end`.
    fn closes_early(self, end: usize) -> Option<bool> {
        let next = self.skip_space(end);
        match self.at(next) {
            Some(b',') => match self.skip_space(self.after(next)) {
                following if matches!(self.at(following), Some(b',' | b']')) => Some(false),
                following => self.continues(following),
            },
            Some(other) => Some(other == b'}'),
            None => self.end().map(|_| false),
        }
    }

    /// The end of the value at `start`, by brackets alone.
    fn value_end(self, start: usize) -> Option<usize> {
        let (mut offset, mut depth) = (start, 0_usize);
        loop {
            match self.at(offset)? {
                b'"' => offset = self.string_end(offset)?,
                b'{' | b'[' => depth += 1,
                b',' | b']' | b'\n' if depth == 0 => return Some(offset),
                b'}' | b']' if depth == 1 => return Some(self.after(offset)),
                b'}' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            offset = self.after(offset);
        }
    }
}

/// The usual line: one object, whose braces pair up even if strings are not told apart.
/// `Some(None)` asks for more bytes, and `None` for a full scan.
#[inline]
fn quick_line(bytes: &[u8], at_end: bool) -> Option<Option<Piece>> {
    let window = &bytes[..bytes.len().min(QUICK_LINE)];
    let mut depth = 0_usize;
    for offset in memchr3_iter(b'{', b'}', b'\n', window) {
        match window[offset] {
            b'{' => depth += 1,
            b'}' if depth > 1 => match window[offset + 1..].iter().find(|&&one| !is_blank(one)) {
                Some(b'{' | b'[') => return None,
                _ => depth -= 1,
            },
            b'}' => {
                let size = match bytes[offset + 1..] {
                    [b'\n', ..] => offset + 2,
                    [b'\r', b'\n', ..] => offset + 3,
                    [] | [b'\r'] if !at_end => return Some(None),
                    _ => return None,
                };
                return Some(Some(Piece {
                    size,
                    line_ends: 1,
                    ..Piece::record(0..offset + 1)
                }));
            }
            _ => return None,
        }
    }
    (!at_end && window.len() < QUICK_LINE).then_some(None)
}

impl Cutting for Documents {
    #[inline]
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault> {
        // A mark that a reject file adds must not change where the line is cut.
        let mark = usize::from(bytes.first() == Some(&SEQUENCE_MARK));
        if let (Alphabet::Ascii, line @ [b'{', ..]) = (self.alphabet, &bytes[mark..])
            && let Some(piece) = quick_line(line, at_end)
        {
            return Ok(piece.map(|piece| Piece {
                size: mark + piece.size,
                content: mark..mark + piece.content.end,
                ..piece
            }));
        }
        let text = Text::new(self.alphabet, bytes, at_end);
        let start = text.skip_blanks(0);
        // A broken record keeps its indentation, which shows in a reject file too where it ends.
        let broken = |size| text.piece(text.after_marks(), size);
        Ok(text.extent(start).and_then(|extent| match extent {
            Extent::Apart(size) => Some(text.piece(start, size)),
            Extent::Broken if text.is_marked(0) => text.size_to_next_mark().map(broken),
            Extent::Broken if self.in_title => text.after_line(start).map(broken),
            Extent::Broken => text.size_of_broken(start).map(broken),
        }))
    }
}

/// Appends a record and its line end, with the sequence marks that keep it apart from any other.
/// Unmarked and alone in a file, an array would be taken for its elements.
pub(super) fn write_apart(alphabet: Alphabet, line: &[u8], framed: &mut Vec<u8>) {
    let size = |bytes: &[u8], in_title| {
        let piece = Documents { alphabet, in_title }.cut(bytes, true);
        piece.ok().flatten().map(|piece| piece.size)
    };
    let (text, start) = (Text::new(alphabet, line, true), framed.len());
    let starts_plainly = |first: u8| match first {
        b'\r' | b'\n' => text.skip_space(0) == line.len(),
        _ => first == b'{' || first.is_ascii_alphabetic(),
    };
    let stands_alone = text.at(0).is_some_and(starts_plainly)
        && text.stray_punctuation(0, true) == Some(None)
        && size(line, true) == Some(line.len());
    if !stands_alone {
        alphabet.push(SEQUENCE_MARK, framed);
    }
    framed.extend_from_slice(line);
    let end = framed.len();
    alphabet.push(b'x', framed);
    let swallows_next = size(&framed[start..], false) > Some(end - start);
    framed.truncate(end);
    if swallows_next {
        // On a line of its own, so that the next record is not taken for a marked one.
        alphabet.push(SEQUENCE_MARK, framed);
        alphabet.push(b'\n', framed);
    }
}

impl Elements {
    pub fn new(alphabet: Alphabet) -> Self {
        let awaited = Awaited::Opening;
        Self { alphabet, awaited }
    }
}

impl Cutting for Elements {
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault> {
        let text = Text::new(self.alphabet, bytes, at_end);
        let start = text.skip_blanks(0);
        let mut piece = Piece::gap(text.after(start));
        self.awaited = match (self.awaited, text.at(start)) {
            (_, None) if start == bytes.len() || !at_end => return Ok(text.end().map(Piece::gap)),
            (awaited, Some(b'\n')) => {
                piece.line_ends = 1;
                awaited
            }
            (Awaited::Opening, Some(b'[')) => Awaited::FirstElement,
            (Awaited::FirstElement | Awaited::Comma, Some(b']')) => Awaited::Nothing,
            (Awaited::Comma, Some(b',')) => Awaited::Element,
            (Awaited::Nothing, _) => {
                return Err(Fault::new("more follows the top-level JSON array")
                    .fix("put each array into a file of its own, or each record on a line"));
            }
            (Awaited::Opening | Awaited::Comma, _) => {
                return Err(broken_array("lacks a comma or its closing bracket here"));
            }
            (_, Some(b',' | b']')) => return Err(broken_array("has a comma too many here")),
            _ => match text.value_end(start) {
                Some(end) => {
                    match text.closes_early(end) {
                        Some(false) => piece = text.piece(start, end),
                        Some(true) => return Err(broken_array(STRAY_MEMBERS)),
                        None => return Ok(None),
                    }
                    Awaited::Comma
                }
                None if at_end => return Err(unclosed_array()),
                None => return Ok(None),
            },
        };
        Ok(Some(piece))
    }

    fn finish(&self) -> Result<(), Fault> {
        match self.awaited {
            Awaited::Nothing => Ok(()),
            _ => Err(unclosed_array()),
        }
    }
}

const STRAY_MEMBERS: &str =
    "has members outside an object: a brace of this element or the next is missing or too many";

fn broken_array(problem: &str) -> Fault {
    Fault::new(format!("the top-level JSON array {problem}"))
        .fix("repair the file; in JSON Lines a broken record can be rejected by itself")
}

fn unclosed_array() -> Fault {
    Fault::new("the file ends before its top-level JSON array is closed")
        .fix("it was probably truncated, or a quote or bracket is missing; write it again")
}

/// Whether a file is one array, or `None` if more bytes would tell.
/// An array that closes on its first line with more behind it is the first of several documents.
pub fn is_one_array(alphabet: Alphabet, head: &[u8], is_all: bool) -> Option<bool> {
    let text = Text::new(alphabet, head, is_all);
    let after_space = |mut offset| {
        while let Some(b' ' | b'\t' | b'\r' | b'\n') = text.at(offset) {
            offset = text.after(offset);
        }
        offset
    };
    let start = after_space(0);
    match text.at(start) {
        Some(b'[') => {}
        None if !is_all => return None,
        _ => return Some(false),
    }
    let line_end = alphabet.find(head, start, b'\n');
    match text.value_end(start) {
        Some(end) if line_end.is_none_or(|line_end| end <= line_end) => {
            let is_followed = text.at(after_space(end)).is_some();
            (is_followed || is_all).then_some(!is_followed)
        }
        _ => (line_end.is_some() || is_all).then_some(true),
    }
}
