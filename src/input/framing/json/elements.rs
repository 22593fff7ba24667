//! The elements of one top-level array.

use super::{SEQUENCE_MARK, Text};
use crate::input::error::Fault;
use crate::input::framing::{Alphabet, Cutting, Piece};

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

impl Text<'_> {
    /// Whether the rest of an object follows the element that ends at `end`.
    fn closes_early(self, end: usize) -> Option<bool> {
        let next = self.skip_space(end);
        let following = match self.peek(next)? {
            b',' => self.skip_space(self.after(next)),
            other => return Some(other == b'}'),
        };
        if self.peek(following)? == b'"' {
            let name_end = self.string_end(following).or(self.end())?;
            return Some(self.peek(self.skip_blanks(self.after(name_end)))? == b':');
        }
        Some(matches!(self.at(following), Some(b':' | b'}')))
    }

    /// The end of the value at `start`, by brackets alone.
    fn value_end(self, start: usize) -> Option<usize> {
        let (mut offset, mut depth) = (start, 0_usize);
        loop {
            match self.at(offset)? {
                b'"' => offset = self.string_end(offset)?,
                b'{' | b'[' => depth += 1,
                // In a reject file it would start another record.
                SEQUENCE_MARK if offset > start => return Some(offset),
                b',' | b']' | b'\n' if depth == 0 => return Some(offset),
                b'}' | b']' if depth == 1 => return Some(self.after(offset)),
                b'}' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            offset = self.after(offset);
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
    let start = text.skip_space(0);
    match text.at(start) {
        Some(b'[') => {}
        None if !is_all => return None,
        _ => return Some(false),
    }
    let line_end = alphabet.find(head, start, b'\n');
    match text.value_end(start) {
        Some(end) if line_end.is_none_or(|line_end| end <= line_end) => {
            let is_followed = text.at(text.skip_space(end)).is_some();
            (is_followed || is_all).then_some(!is_followed)
        }
        _ => (line_end.is_some() || is_all).then_some(true),
    }
}
