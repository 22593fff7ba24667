//! Finds JSON values by their brackets and quotes. Whether a value is sound is the parser's affair.

use memchr::{memchr3, memchr3_iter};

use super::{Alphabet, Cutting, Kind, Piece};
use crate::input::error::Fault;

/// Stands before a document in a JSON text sequence (RFC 7464).
pub const SEQUENCE_MARK: u8 = 0x1e;
/// A longer line is scanned in full, so that a stray bracket in a string cannot hold it open.
const QUICK_LINE: usize = 64 << 10;
/// A document that is this deep at a line end counts as broken. It is above what the parser takes,
/// and bounds how often a line is scanned again.
const MAX_OPEN_DEPTH: usize = 256;
/// How far a broken document without indentation is followed, to see whether its brackets close.
const DOUBTFUL_BYTES: usize = 256 << 10;

/// JSON Lines, and documents that share a line or span several.
#[derive(Clone, Debug)]
pub struct Documents(pub Alphabet);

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

impl Text<'_> {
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

    /// The record from `start` to `size`, without the white space at its end.
    fn piece(self, start: usize, size: usize) -> Piece {
        let width = self.alphabet.width();
        let is_space = |character| is_blank(character) || character == b'\n';
        let mut end = size;
        while end > start
            && end.is_multiple_of(width)
            && self.alphabet.before(self.bytes, end).is_some_and(is_space)
        {
            end -= width;
        }
        Piece {
            kind: if end > start {
                Kind::Record
            } else {
                Kind::Blank
            },
            content: start..end,
            size,
            line_ends: self.alphabet.count_line_ends(&self.bytes[..size]),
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

    /// The size of the piece for the object or array at `start`.
    ///
    /// One that is broken ends before the next line that starts a document, so that it swallows
    /// no sound one, and none of its inner objects is taken for a record.
    fn document_size(self, start: usize) -> Option<usize> {
        let opens_alone = self.at(self.skip_blanks(self.after(start))) == Some(b'\n');
        let (mut offset, mut depth, mut last) = (start, 0_usize, b'[');
        let mut lines = LaterLines::default();
        while let Some(character) = self.at(offset) {
            match character {
                b'"' => {
                    let Some(end) = self.string_end(offset) else {
                        break;
                    };
                    if self.at(end) == Some(b'\n') {
                        (offset, lines.is_broken) = (end, true);
                        continue;
                    }
                    offset = end;
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => {
                    return match lines.last {
                        None => self.size_after_closing(self.after(offset)),
                        Some((indent, first)) => {
                            let is_in_place = indent <= start && first == offset;
                            self.size_after_last_line(start, offset, is_in_place)
                        }
                    };
                }
                b'}' | b']' => {
                    depth -= 1;
                    lines.next_document.take_if(|next| depth < next.depth);
                }
                b',' if lines.next_document.is_some_and(|next| next.depth == depth) => {
                    // What looked like a document is an element of a list.
                    (lines.next_document, lines.has_list) = (None, true);
                }
                b'\n' => {
                    let line = self.after(offset);
                    offset = self.skip_blanks(line);
                    let first = match self.at(offset) {
                        Some(b'\n') | None => continue,
                        Some(first) => first,
                    };
                    let is_marked = self.at(line) == Some(SEQUENCE_MARK);
                    let is_outermost = offset - line <= start || is_marked;
                    let may_start = match first {
                        b'{' | b'[' => !(lines.has_list && last == b','),
                        b'}' | b']' => false,
                        _ => !opens_alone && !self.starts_member(offset)?,
                    };
                    if lines.last.is_none() {
                        lines.is_laid_out = matches!(last, b'{' | b'[') || first == b'"';
                    }
                    lines.last = Some((offset - line, offset));
                    lines.is_indented |= !is_outermost;
                    if is_outermost && may_start {
                        lines.next_document.get_or_insert(Candidate { line, depth });
                    }
                    let is_hopeless = depth > MAX_OPEN_DEPTH || is_marked;
                    lines.is_broken |= is_hopeless || !may_follow(last, first);
                    if let Some(next) = lines.next_document
                        && lines.is_broken
                        && (is_hopeless || !lines.may_go_on() || line - next.line > DOUBTFUL_BYTES)
                    {
                        return Some(next.line);
                    }
                    continue;
                }
                _ => {}
            }
            if !is_blank(character) {
                last = character;
            }
            offset = self.after(offset);
        }
        (self.end()).map(|end| lines.next_document.map_or(end, |next| next.line))
    }

    /// A closed document takes the rest of its line with it, unless another starts there.
    fn size_after_closing(self, end: usize) -> Option<usize> {
        let next = self.skip_blanks(end);
        match self.at(next) {
            Some(b'{' | b'[') => Some(end),
            _ => self.after_line(next),
        }
    }

    /// A document of several lines may have closed early, for a bracket too many or one too few.
    /// It has if members or brackets follow. A bracket in its usual place is trusted, so that a
    /// pipe is not kept waiting for the next line.
    fn size_after_last_line(
        self,
        start: usize,
        bracket: usize,
        is_in_place: bool,
    ) -> Option<usize> {
        let mut next = self.skip_blanks(self.after(bracket));
        while !is_in_place && self.at(next) == Some(b'\n') {
            next = self.skip_blanks(self.after(next));
        }
        let goes_on = match self.at(next) {
            Some(b',' | b'}' | b']') => true,
            Some(_) => self.starts_member(next)?,
            None => self.end().map(|_| false)?,
        };
        match goes_on {
            true => self.size_of_remains(next, start),
            false => self.size_after_closing(self.after(bracket)),
        }
    }

    /// Whether `"name":` stands at `offset`, which no document starts with.
    fn starts_member(self, offset: usize) -> Option<bool> {
        if self.at(offset) != Some(b'"') {
            return Some(false);
        }
        let next = self.string_end(offset).and_then(|end| match self.at(end) {
            Some(b'"') => self.at(self.skip_blanks(self.after(end))),
            line_end => line_end,
        });
        (next.map(|next| next == b':')).or(self.at_end.then_some(false))
    }

    /// What is left of a broken document reaches to a line that opens one within `indent` bytes.
    fn size_of_remains(self, mut offset: usize, indent: usize) -> Option<usize> {
        loop {
            let line = self.after_line(offset)?;
            offset = self.skip_blanks(line);
            let is_outermost = offset - line <= indent || self.at(line) == Some(SEQUENCE_MARK);
            match self.at(offset) {
                Some(b'{' | b'[') if is_outermost => return Some(line),
                None => return self.end(),
                _ => {}
            }
        }
    }
}

/// What the lines after a document's first have shown.
#[derive(Default)]
struct LaterLines {
    /// The indentation of the latest line, and the place of its first character.
    last: Option<(usize, usize)>,
    is_broken: bool,
    /// The first line end stands where a document of several lines has it.
    is_laid_out: bool,
    is_indented: bool,
    /// A list has its elements at the start of their lines.
    has_list: bool,
    next_document: Option<Candidate>,
}

/// A line that may start the next document, and the brackets that are open before it.
#[derive(Clone, Copy)]
struct Candidate {
    line: usize,
    depth: usize,
}

impl LaterLines {
    /// Without indentation, only brackets further on tell an inner object from the next document.
    fn may_go_on(&self) -> bool {
        (self.is_laid_out || self.has_list) && !self.is_indented
    }
}

fn may_follow(last: u8, next: u8) -> bool {
    match next {
        b',' | b':' | b']' | b'}' => true,
        b'{' | b'[' => matches!(last, b'[' | b':' | b','),
        _ => matches!(last, b'[' | b'{' | b':' | b','),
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
        if let (Alphabet::Ascii, [b'{', ..]) = (self.0, bytes)
            && let Some(piece) = quick_line(bytes, at_end)
        {
            return Ok(piece);
        }
        let text = Text {
            alphabet: self.0,
            bytes,
            at_end,
        };
        let start = text.skip_blanks(0);
        let size = match text.at(start) {
            Some(b'{' | b'[') => text.document_size(start),
            _ => match text.starts_member(start) {
                Some(true) => text.size_of_remains(start, 0),
                Some(false) => text.after_line(start),
                None => None,
            },
        };
        Ok(size.map(|size| text.piece(start, size)))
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
        let text = Text {
            alphabet: self.alphabet,
            bytes,
            at_end,
        };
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
                    piece = text.piece(start, end);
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
    let text = Text {
        alphabet,
        bytes: head,
        at_end: is_all,
    };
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
