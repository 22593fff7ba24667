//! Records that end in a line end or a delimiter.

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem::Finder;

use super::{Alphabet, Cutting, Kind, Piece};
use crate::input::error::Fault;

#[derive(Clone, Debug)]
pub struct Terminator {
    pub alphabet: Alphabet,
    /// `None` for line ends.
    delimiter: Option<Arc<Delimiter>>,
}

#[derive(Debug)]
struct Delimiter {
    finder: Finder<'static>,
    /// Text counts only at the start of a code unit.
    alignment: usize,
}

impl Terminator {
    pub fn line_end(alphabet: Alphabet) -> Self {
        let delimiter = None;
        Self {
            alphabet,
            delimiter,
        }
    }

    pub fn delimiter(alphabet: Alphabet, bytes: &[u8]) -> Result<Self, Fault> {
        if bytes.is_empty() {
            return Err(Fault::of_access("the -DLM delimiter is empty"));
        }
        let width = alphabet.width();
        let delimiter = Some(Arc::new(Delimiter {
            finder: Finder::new(bytes).into_owned(),
            alignment: if bytes.len().is_multiple_of(width) {
                width
            } else {
                1
            },
        }));
        Ok(Self {
            alphabet,
            delimiter,
        })
    }

    pub fn is_line_end(&self) -> bool {
        self.delimiter.is_none()
    }

    pub fn alignment(&self) -> usize {
        let delimiter = self.delimiter.as_ref();
        delimiter.map_or(self.alphabet.width(), |delimiter| delimiter.alignment)
    }

    /// The most bytes that it can take.
    pub fn longest(&self) -> usize {
        match &self.delimiter {
            Some(delimiter) => delimiter.finder.needle().len(),
            None => 2 * self.alphabet.width(),
        }
    }

    #[inline(always)]
    pub fn find(&self, bytes: &[u8], from: usize) -> Option<Range<usize>> {
        if let Some(delimiter) = &self.delimiter {
            return delimiter.find(bytes, from);
        }
        let width = self.alphabet.width();
        let feed = self.alphabet.find(bytes, from, b'\n')?;
        let returns = self.alphabet.before(bytes, feed) == Some(b'\r');
        Some(feed - if returns { width } else { 0 }..feed + width)
    }

    /// The record before `ending`, or the last of the file, which needs none.
    #[inline(always)]
    pub(super) fn piece(
        &self,
        bytes: &[u8],
        ending: Option<Range<usize>>,
        at_end: bool,
    ) -> Option<Piece> {
        match ending {
            Some(ending) => Some(Piece {
                size: ending.end,
                line_ends: self.is_line_end().into(),
                ..Piece::record(0..ending.start)
            }),
            None => at_end.then(|| self.last_piece(bytes)),
        }
    }

    #[cold]
    fn last_piece(&self, bytes: &[u8]) -> Piece {
        let mut piece = Piece::record(0..bytes.len());
        // An editor adds a line end after the last delimiter.
        if Self::line_end(self.alphabet).find(bytes, 0) == Some(0..bytes.len()) {
            (piece.kind, piece.content) = (Kind::Blank, 0..0);
        }
        piece
    }

    /// Writes a record with the terminator that stood in `ending`, or with a new one. A record gets
    /// none if its last bytes would form one too early, as `a|` does with `||`.
    pub(in crate::input) fn write(&self, record: &[u8], ending: &[u8], framed: &mut Vec<u8>) {
        let start = framed.len();
        framed.extend_from_slice(record);
        if let Some(found) = self.find(ending, 0) {
            return framed.extend_from_slice(&ending[found]);
        }
        if let Some(delimiter) = &self.delimiter {
            framed.extend_from_slice(delimiter.finder.needle());
            let from = record.len().saturating_sub(self.longest() - 1);
            if self.find(&framed[start..], from).map(|found| found.start) != Some(record.len()) {
                framed.truncate(start + record.len());
            }
            return;
        }
        if self.alphabet.before(record, record.len()) == Some(b'\r') {
            self.alphabet.push(b'\r', framed);
        }
        self.alphabet.push(b'\n', framed);
    }

    pub(super) fn ends(&self, bytes: &[u8]) -> bool {
        match &self.delimiter {
            Some(delimiter) => bytes.ends_with(delimiter.finder.needle()),
            None => self.alphabet.before(bytes, bytes.len()) == Some(b'\n'),
        }
    }
}

impl Delimiter {
    #[inline]
    fn find(&self, bytes: &[u8], mut from: usize) -> Option<Range<usize>> {
        loop {
            let start = from + self.finder.find(bytes.get(from..)?)?;
            if start & (self.alignment - 1) == 0 {
                return Some(start..start + self.finder.needle().len());
            }
            from = start + 1;
        }
    }
}

impl Cutting for Terminator {
    #[inline(always)]
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault> {
        Ok(self.piece(bytes, self.find(bytes, 0), at_end))
    }
}
