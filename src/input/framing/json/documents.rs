//! JSON Lines, and documents that share a line or span several. A broken line is a record of its
//! own. Where it may be a part of something larger, the file ends, since no end is ever guessed.

use memchr::memchr3_iter;

use super::extent::{Extent, Sequel, Stop};
use super::{SEQUENCE_MARK, Text, is_blank};
use crate::input::error::Fault;
use crate::input::framing::{Alphabet, Cutting, Piece};

/// A longer line is scanned in full, so that a stray bracket in a string cannot hold it open.
const QUICK_LINE: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct Documents {
    pub alphabet: Alphabet,
    after: After,
}

/// What stands before the next document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum After {
    /// Only what `-SKIP` passes over, where each line that is no document counts as one.
    Title,
    Nothing,
    Line,
    BrokenLine,
    SeveralLines,
}

impl Documents {
    pub fn new(alphabet: Alphabet, in_title: bool) -> Self {
        let after = if in_title {
            After::Title
        } else {
            After::Nothing
        };
        Self { alphabet, after }
    }

    fn next(&mut self, text: Text) -> Option<Result<Piece, Fault>> {
        let start = text.skip_blanks(0);
        if text.at(0) == Some(SEQUENCE_MARK) {
            return marked(text).map(Ok);
        }
        if text.peek(start)? == b'\n' {
            return Some(Ok(text.piece(start, text.after_line(start)?)));
        }
        let extent = text.extent(start)?;
        let size = match extent {
            Extent::Whole { end, .. } => match text.skip_blanks(end) {
                next if text.opens_bracket(next) => next,
                next => text.after_line(next)?,
            },
            _ => text.after_line(start)?,
        };
        if self.after != After::Title {
            match self.judge(text, start, size, extent)? {
                Ok(after) => self.after = after,
                Err(fault) => return Some(Err(fault)),
            }
        }
        Some(Ok(text.piece(start, size)))
    }

    /// What the piece is, if it is certain to be no part of a larger document.
    fn judge(
        &self,
        text: Text,
        start: usize,
        size: usize,
        extent: Extent,
    ) -> Option<Result<After, Fault>> {
        let (end, spans_lines) = match (extent, self.after) {
            (Extent::Whole { end, spans_lines }, _) => (end, spans_lines),
            (Extent::Endless(offset), _) => return Some(Err(endless(text, offset))),
            (_, After::Nothing) if text.last_before(size) == b'[' => {
                return Some(Err(fragment(OPEN_LIST)));
            }
            (_, After::SeveralLines) => return Some(Err(fragment(BELOW_DOCUMENT))),
            _ => return Some(Ok(After::BrokenLine)),
        };
        let problem = match self.after {
            After::BrokenLine if spans_lines => Some(BELOW_BROKEN_LINE),
            // One value may stand between, where a comma is missing.
            After::BrokenLine => match text.sequel(end, 1)? {
                Sequel::Punctuation => Some(BELOW_BROKEN_LINE),
                Sequel::BrokenLine if !text.opens_bracket(start) => Some(BELOW_BROKEN_LINE),
                _ => None,
            },
            After::Line if !spans_lines && text.opens_bracket(0) => None,
            // Judged by what has arrived, so that a pipe is not kept waiting for the next line.
            _ => (text.sequel(end, 0) == Some(Sequel::Punctuation)).then_some(ABOVE_PUNCTUATION),
        };
        Some(match problem {
            Some(problem) => Err(fragment(problem)),
            None if spans_lines => Ok(After::SeveralLines),
            None => Ok(After::Line),
        })
    }
}

impl Cutting for Documents {
    #[inline]
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault> {
        if let (Alphabet::Ascii, After::Line, [b'{', ..]) = (self.alphabet, self.after, bytes)
            && let Some(piece) = quick_line(bytes, at_end)
        {
            return Ok(piece);
        }
        self.next(Text::new(self.alphabet, bytes, at_end))
            .transpose()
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

/// The piece behind a sequence mark: a value that ends with its line, or else all up to the next mark.
fn marked(text: Text) -> Option<Piece> {
    let start = text.skip_blanks(text.after(0));
    let size = own_end(text, start)?.or_else(|| {
        let mut line = text.after_line(start)?;
        while text.at(line).is_some_and(|first| first != SEQUENCE_MARK) {
            line = text.after_line(line)?;
        }
        text.peek(line).map(|_| line)
    })?;
    Some(text.piece(start, size))
}

/// The end of the line on which a marked record ends, if that shows without another mark.
fn own_end(text: Text, start: usize) -> Option<Option<usize>> {
    let end = match text.peek(start)? {
        b'\n' => start,
        _ => match text.extent(start)? {
            Extent::Whole { end, .. } if !text.opens_bracket(text.skip_blanks(end)) => end,
            _ => return Some(None),
        },
    };
    text.after_line(end).map(Some)
}

/// Appends a record and its line end. Unless it is a line that no neighbour can change the reading
/// of, it goes behind a sequence mark.
pub fn write_apart(alphabet: Alphabet, line: &[u8], framed: &mut Vec<u8>) {
    let text = Text::new(alphabet, line, true);
    if is_plain_line(text) {
        return framed.extend_from_slice(line);
    }
    let (start, width) = (framed.len(), alphabet.width());
    alphabet.push(SEQUENCE_MARK, framed);
    framed.extend_from_slice(line);
    if own_end(Text::new(alphabet, &framed[start..], true), width) == Some(None) {
        // On a line of its own, so that the next record is not taken for a marked one.
        alphabet.push(SEQUENCE_MARK, framed);
        alphabet.push(b'\n', framed);
    }
}

/// An object, the start of one, or words: nothing that could go on with a document or close it.
fn is_plain_line(text: Text) -> bool {
    let end = text.trim_end(0, text.bytes.len());
    let closes = || (text.alphabet.characters(text.bytes)).any(|one| matches!(one, b']' | b'}'));
    let is_plain = match (text.at(0), text.scan_line(0, &mut 0)) {
        (Some(b'{'), Some(Stop::ValueEnd(value_end))) => value_end == end,
        (Some(b'{'), _) => true,
        (Some(first), Some(Stop::Flaw)) if first.is_ascii_alphabetic() => !closes(),
        _ => end == 0,
    };
    is_plain && text.last_before(end) != b'[' && text.after_line(0) == Some(text.bytes.len())
}

const OPEN_LIST: &str = "the lines below may be parts of the broken JSON document that starts here";
const BELOW_DOCUMENT: &str =
    "this line is no JSON document, and may be the rest of the one above it";
const BELOW_BROKEN_LINE: &str = "this JSON value may be a part of the broken document above it";
const ABOVE_PUNCTUATION: &str = "a comma or closing bracket follows this JSON value, \
                                 so it may be a part of a document that has lost its start";

fn fragment(problem: &str) -> Fault {
    Fault::new(problem).fix(
        "repair the document, or transfer the file again if it was cut off; \
         in JSON Lines a broken record can be rejected by itself",
    )
}

fn endless(text: Text, offset: usize) -> Fault {
    let line = text.alphabet.count_line_ends(&text.bytes[..offset]) + 1;
    fragment(&format!(
        "the end of the JSON document that starts here cannot be found: \
         a bracket, quote or comma is missing or too many, by its line {line}"
    ))
}
