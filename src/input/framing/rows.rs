//! CSV rows, which go on past a line end inside a quoted cell.

use super::{Cutting, Piece, Terminator};
use crate::input::error::Fault;

#[derive(Clone, Debug)]
pub struct Rows {
    pub terminator: Terminator,
    /// All that are still possible. A quote opens a cell only after one of them.
    pub separators: [u8; 4],
    /// One blank may stand between the separator and the quote.
    pub spaced: bool,
}

/// The bytes end inside a quoted cell.
struct OpenQuote;

impl Rows {
    #[inline]
    fn row(&self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, OpenQuote> {
        let alphabet = self.terminator.alphabet;
        let mut ending = self.terminator.find(bytes, 0);
        let mut spans_lines = false;
        let mut from = 0;
        loop {
            let end = ending.as_ref().map_or(bytes.len(), |ending| ending.start);
            let Some(quote) = alphabet.find(&bytes[..end], from, b'"') else {
                break;
            };
            from = quote + alphabet.width();
            if self.starts_cell(bytes, quote) {
                from = self.after_closing_quote(bytes, from)?;
                if from > end {
                    ending = self.terminator.find(bytes, from);
                    spans_lines = true;
                }
            }
        }
        let piece = self.terminator.piece(bytes, ending, at_end);
        Ok(piece.map(|mut piece| {
            if !self.terminator.is_line_end() {
                return piece;
            }
            if spans_lines {
                piece.line_ends = alphabet.count_line_ends(&bytes[..piece.size]);
            }
            // On Windows, a writer of CRLF into a file in text mode makes CR CR LF.
            while alphabet.before(bytes, piece.content.end) == Some(b'\r') {
                piece.content.end -= alphabet.width();
            }
            piece
        }))
    }

    #[inline]
    fn starts_cell(&self, bytes: &[u8], offset: usize) -> bool {
        let alphabet = self.terminator.alphabet;
        let follows_separator = |offset| {
            alphabet
                .before(bytes, offset)
                .is_some_and(|before| self.separators.contains(&before))
        };
        offset == 0
            || follows_separator(offset)
            || (self.spaced
                && alphabet.before(bytes, offset) == Some(b' ')
                && follows_separator(offset - alphabet.width()))
    }

    #[inline]
    fn after_closing_quote(&self, bytes: &[u8], mut from: usize) -> Result<usize, OpenQuote> {
        let alphabet = self.terminator.alphabet;
        loop {
            from = alphabet.find(bytes, from, b'"').ok_or(OpenQuote)? + alphabet.width();
            if alphabet.at(bytes, from) != Some(b'"') {
                return Ok(from);
            }
            from += alphabet.width();
        }
    }

    /// Explains a row that has not ended within `limit`, if a quote is the cause.
    pub(super) fn blame_quote(&self, bytes: &[u8], limit: usize) -> Option<Fault> {
        let is_open = self.row(bytes, false).is_err();
        is_open.then(|| unclosed_quote(&format!("within {limit} bytes")))
    }
}

impl Cutting for Rows {
    #[inline]
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault> {
        match self.row(bytes, at_end) {
            Ok(piece) => Ok(piece),
            Err(OpenQuote) if at_end => Err(unclosed_quote("before the file ends")),
            Err(OpenQuote) => Ok(None),
        }
    }
}

fn unclosed_quote(when: &str) -> Fault {
    Fault::new(format!(
        "unclosed quote: a cell of this row opens one that is not closed {when}"
    ))
    .fix("close the quote, and write a quote inside a quoted cell twice")
}
