//! Cuts runs of records, and keeps the position that they lead to.

use xxhash_rust::xxh3::Xxh3Default;

use super::json::{Documents, Elements};
use super::variable::VariableRecords;
use super::{Alphabet, Counted, Cutting, Fixed, Kind, Rows, Terminator, Whole};
use crate::input::block::{Frame, Position};
use crate::input::error::Fault;

#[derive(Clone, Debug)]
pub enum Framer {
    Terminated(Terminator),
    Rows(Rows),
    Documents(Documents),
    Elements(Elements),
    Whole(Whole),
    Fixed(Fixed),
    Variable(VariableRecords),
    Counted(Counted),
}

/// Runs the same code on whichever framer this is, compiled once for each.
macro_rules! with_framer {
    ($framer:expr, $name:ident => $code:expr) => {
        match $framer {
            Framer::Terminated($name) => $code,
            Framer::Rows($name) => $code,
            Framer::Documents($name) => $code,
            Framer::Elements($name) => $code,
            Framer::Whole($name) => $code,
            Framer::Fixed($name) => $code,
            Framer::Variable($name) => $code,
            Framer::Counted($name) => $code,
        }
    };
}

/// Which records are left out as blank.
#[derive(Clone, Copy, Debug)]
pub enum Blanks {
    None,
    Empty,
    WhiteSpace(Alphabet),
    /// With the separators that are still possible.
    EmptyCells(Alphabet, [u8; 4]),
}

impl Blanks {
    #[inline(always)]
    fn include(self, record: &[u8]) -> bool {
        match self {
            Self::None => false,
            Self::Empty => record.is_empty(),
            Self::WhiteSpace(alphabet) => {
                (alphabet.characters(record)).all(|one| one.is_ascii_whitespace())
            }
            Self::EmptyCells(alphabet, separators) => {
                let mut quotes = 0;
                let only_filler = alphabet.characters(record).all(|one| {
                    let is_between = matches!(quotes, 0 | 2)
                        && (one.is_ascii_whitespace() || separators.contains(&one));
                    quotes = if one == b'"' { quotes + 1 } else { 0 };
                    is_between || matches!(quotes, 1 | 2)
                });
                only_filler && quotes != 1
            }
        }
    }
}

/// Where a run stops at the latest.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub records: usize,
    /// It stops at the first boundary from this offset on.
    pub offset: u64,
    /// Blank records are framed like any other.
    pub with_blanks: bool,
}

impl Quota {
    pub fn of(records: usize) -> Self {
        Self {
            records,
            offset: u64::MAX,
            with_blanks: false,
        }
    }
}

#[derive(Debug, Default)]
pub struct Run {
    pub size: usize,
    pub blank: u64,
    pub line_ends: u32,
    /// What stopped it. The next run meets the same fault first.
    pub fault: Option<Fault>,
}

#[derive(Clone)]
pub struct Cutter {
    pub framer: Framer,
    pub blanks: Blanks,
    pub record_limit: usize,
    /// A byte order mark that is dropped before any record, or nothing.
    pub inner_mark: &'static [u8],
    /// Its digest is filled in by [`Cutter::position`].
    pub passed: Position,
    digest: Xxh3Default,
}

impl Cutter {
    /// `mark` is the byte order mark that was taken from the file already.
    pub fn new(framer: Framer, blanks: Blanks, record_limit: usize, mark: &[u8]) -> Self {
        let mut digest = Xxh3Default::new();
        digest.update(mark);
        let passed = Position {
            offset: mark.len() as u64,
            ..Position::default()
        };
        Self {
            framer,
            blanks,
            record_limit,
            inner_mark: &[],
            passed,
            digest,
        }
    }

    pub fn position(&self) -> Position {
        Position {
            digest: self.digest.digest128(),
            ..self.passed
        }
    }

    /// From now on a quote opens a cell only after this separator.
    pub fn settle_quotes(&mut self, separator: u8, spaced: bool) {
        if let Framer::Rows(rows) = &mut self.framer {
            (rows.separators, rows.spaced) = ([separator; 4], spaced);
        }
    }

    /// From now on only this separator divides the cells of a row.
    pub fn settle_separator(&mut self, separator: u8, spaced: bool) {
        self.settle_quotes(separator, spaced);
        if let Blanks::EmptyCells(_, separators) = &mut self.blanks {
            *separators = [separator; 4];
        }
    }

    /// Replaces `frames` with the records at the front of `bytes`.
    pub(in crate::input) fn cut(
        &mut self,
        bytes: &mut [u8],
        at_end: bool,
        quota: Quota,
        frames: &mut Vec<Frame>,
    ) -> Run {
        frames.clear();
        let to_offset = quota.offset.saturating_sub(self.passed.offset);
        // As a reject, half of a character would put all later rejects out of step.
        let is_cut_short = at_end && !bytes.len().is_multiple_of(self.alignment());
        let mut pass = Pass {
            stop: to_offset.min(bytes.len() as u64) as usize,
            at_end: at_end && !is_cut_short,
            quota,
            blanks: self.blanks,
            record_limit: self.record_limit,
            // Inside an array it is as wrong as any other character.
            inner_mark: match self.framer {
                Framer::Elements(_) => &[],
                _ => self.inner_mark,
            },
            digest: &mut self.digest,
        };
        let mut run = with_framer!(&mut self.framer, framer => pass.run(framer, bytes, frames));
        if is_cut_short && run.size == 0 {
            run.fault.get_or_insert_with(|| {
                Fault::new("the file ends in the middle of a UTF-16 character")
                    .fix("it was probably truncated; transfer it again in binary, or check -SENC")
            });
        }
        self.passed.offset += run.size as u64;
        self.passed.records += frames.len() as u64;
        self.passed.lines += u64::from(run.line_ends);
        run
    }

    /// What the size of every piece is a multiple of.
    fn alignment(&self) -> usize {
        match &self.framer {
            Framer::Terminated(terminator) => terminator.alignment(),
            Framer::Rows(rows) => rows.terminator.alignment(),
            Framer::Documents(documents) => documents.alphabet.width(),
            _ => 1,
        }
    }

    /// Whether the file may end here.
    pub(in crate::input) fn finish(&self) -> Result<(), Fault> {
        with_framer!(&self.framer, framer => framer.finish())
    }

    /// What will end the unfinished record that `bytes` starts, where that can be looked for
    /// without keeping the record.
    pub(in crate::input) fn awaited_end(&self, bytes: &[u8]) -> Result<Option<Terminator>, Fault> {
        let terminator = match &self.framer {
            Framer::Terminated(terminator) => terminator.clone(),
            Framer::Rows(rows) => match rows.blame_quote(bytes, self.record_limit) {
                Some(fault) => return Err(fault),
                None => rows.terminator.clone(),
            },
            Framer::Documents(documents) => Terminator::line_end(documents.alphabet),
            _ => return Ok(None),
        };
        Ok(terminator.find(bytes, 0).is_none().then_some(terminator))
    }
}

struct Pass<'a> {
    stop: usize,
    at_end: bool,
    quota: Quota,
    blanks: Blanks,
    record_limit: usize,
    inner_mark: &'static [u8],
    digest: &'a mut Xxh3Default,
}

impl Pass<'_> {
    fn run(&mut self, framer: &mut impl Cutting, bytes: &mut [u8], frames: &mut Vec<Frame>) -> Run {
        let mut run = Run::default();
        let mut digested = 0;
        while run.size < self.stop && frames.len() < self.quota.records {
            let start = run.size;
            if self.inner_mark.first() == Some(&bytes[start])
                && bytes[start..].starts_with(self.inner_mark)
            {
                run.size += self.inner_mark.len();
                continue;
            }
            let piece = match framer.cut(&bytes[start..], self.at_end) {
                Ok(Some(piece)) => piece,
                Ok(None) => break,
                Err(fault) => {
                    run.fault = Some(fault);
                    break;
                }
            };
            if piece.content.len() > self.record_limit {
                let size = piece.content.len() as u64;
                run.fault = Some(Fault::too_large(size, true, self.record_limit));
                break;
            }
            run.size += piece.size;
            if piece.kind == Kind::Segments {
                self.digest.update(&bytes[digested..run.size]);
                digested = run.size;
                framer.join(&mut bytes[start..run.size]);
            }
            let frame = Frame {
                start: (start + piece.content.start) as u32,
                end: (start + piece.content.end) as u32,
                next: run.size as u32,
                line: run.line_ends,
            };
            run.line_ends += piece.line_ends;
            if piece.kind == Kind::Gap {
                continue;
            }
            let is_blank =
                piece.kind == Kind::Blank || self.blanks.include(&bytes[frame.content()]);
            if is_blank && !self.quota.with_blanks {
                run.blank += 1;
            } else {
                frames.push(frame);
            }
        }
        self.digest.update(&bytes[digested..run.size]);
        run
    }
}
