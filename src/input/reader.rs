//! Reads one file, block by block.

use std::sync::Arc;

use super::block::Frame;
use super::buffer::{BLOCK_SIZE, Buffer};
use super::error::{Fault, Place};
use super::framing::{Cutter, Framer, Quota, Terminator, Wrapping};
use super::{Block, InputError, InputFile, Position, Preamble};

/// Keeps the blocks of very short records, and what is made of them, small.
const BLOCK_RECORDS: usize = 16_384;
/// A record above the limit is measured up to this size, so that endless input ends too.
const MEASURED_SIZE: u64 = 1 << 30;

pub struct Reader {
    pub(super) file: InputFile,
    pub(super) buffer: Buffer,
    pub(super) cutter: Cutter,
    pub(super) wrapping: Arc<Wrapping>,
    pub(super) preamble: Arc<Preamble>,
    pub(super) has_lines: bool,
    /// Blank and skipped records that no block has reported.
    pub(super) blank: u64,
    /// The offset at which the last block ended.
    pub(super) reported: u64,
    /// Stored bytes that are read and that no block has reported.
    pub(super) stored_ahead: u64,
}

impl Reader {
    pub fn preamble(&self) -> &Arc<Preamble> {
        &self.preamble
    }

    /// Passes over the records before `position`. False if the bytes up to there differ from those
    /// that gave it, end early, or end inside a record because that has grown.
    pub fn resume(&mut self, position: &Position) -> Result<bool, InputError> {
        if position.offset == 0 {
            return Ok(true);
        }
        let quota = Quota {
            offset: position.offset,
            ..Quota::of(BLOCK_RECORDS)
        };
        let mut frames = Vec::new();
        while self.cutter.passed.offset < position.offset {
            match self.advance(quota, &mut frames) {
                Err(fault) if fault.is_of_access() => return Err(self.locate(fault, true)),
                Ok(0) | Err(_) => return Ok(false),
                Ok(_) => {}
            }
        }
        let reached = self.cutter.position();
        (self.blank, self.reported) = (0, reached.offset);
        Ok((reached.offset, reached.digest) == (position.offset, position.digest))
    }

    /// Reads the next block, which may hold no record. False at the end of the file.
    /// The records before a fault are returned first. A pipe is read only until a record is whole.
    pub fn fill(&mut self, block: &mut Block, max_records: usize) -> Result<bool, InputError> {
        block.first_line = self.has_lines.then_some(self.cutter.passed.lines + 1);
        let quota = Quota::of(max_records.clamp(1, BLOCK_RECORDS));
        let advanced = self.advance(quota, &mut block.frames);
        let size = advanced.map_err(|fault| self.locate(fault, true))?;
        self.buffer.hand_over(size, &mut block.bytes);
        block.end = self.cutter.position();
        block.has_met_end = self.buffer.at_end;
        block.blank = std::mem::take(&mut self.blank);
        // What is read ahead counts for later blocks, so that a throttled load shows its true progress.
        self.stored_ahead += self.buffer.stream.take_stored_count();
        let rest = self.buffer.pending().len() as u64;
        let ahead = (self.stored_ahead * rest)
            .checked_div(size as u64 + rest)
            .unwrap_or(0);
        block.stored_bytes = std::mem::replace(&mut self.stored_ahead, ahead) - ahead;
        block.wrapping = Some(self.wrapping.clone());
        let is_new = block.end.offset > self.reported || block.blank > 0;
        self.reported = block.end.offset;
        Ok(is_new)
    }

    /// Cuts at least one piece and returns the size of all, or 0 at the end of the file.
    /// The frames count from the start of that many consumed bytes.
    pub(super) fn advance(
        &mut self,
        quota: Quota,
        frames: &mut Vec<Frame>,
    ) -> Result<usize, Fault> {
        loop {
            let at_end = self.buffer.at_end;
            let run = (self.cutter).cut(self.buffer.pending_mut(), at_end, quota, frames);
            self.buffer.consume(run.size);
            self.blank += run.blank;
            match run.fault {
                _ if run.size > 0 => return Ok(run.size),
                Some(fault) => return Err(fault),
                None if at_end => return self.cutter.finish().map(|()| 0),
                None => self.read_within_limit()?,
            }
        }
    }

    /// Reads more of a record that is not whole yet.
    pub(super) fn read_within_limit(&mut self) -> Result<(), Fault> {
        let limit = self.cutter.record_limit;
        // Delimiters and the words between segments are no part of a record's size.
        if self.buffer.pending().len() <= limit + limit / 64 + BLOCK_SIZE {
            return self.buffer.read_more();
        }
        let (size, is_exact) = match self.cutter.awaited_end(self.buffer.pending())? {
            Some(terminator) => self.measure(Some(&terminator))?,
            None if matches!(self.cutter.framer, Framer::Whole(_)) => self.measure(None)?,
            None => (limit as u64 + 1, false),
        };
        Err(Fault::too_large(size, is_exact, limit))
    }

    /// The size of the pending record, which is dropped as it is read, and whether that is exact.
    fn measure(&mut self, terminator: Option<&Terminator>) -> Result<(u64, bool), Fault> {
        let overlap = terminator.map_or(0, Terminator::longest);
        let mut dropped = 0;
        while dropped < MEASURED_SIZE {
            let pending = self.buffer.pending();
            let ending = terminator.and_then(|terminator| terminator.find(pending, 0));
            let file_end = self.buffer.at_end.then_some(pending.len());
            if let Some(end) = ending.map(|ending| ending.start).or(file_end) {
                return Ok((dropped + end as u64, true));
            }
            // An even number, to stay in step with UTF-16.
            let size = pending.len().saturating_sub(overlap) & !1;
            self.buffer.consume(size);
            dropped += size as u64;
            self.buffer.read_more()?;
        }
        Ok((dropped, false))
    }

    pub(super) fn locate(&self, fault: Fault, is_in_data: bool) -> InputError {
        let passed = self.cutter.passed;
        fault.in_file(self.file.name()).at(Place {
            record: is_in_data.then_some(passed.records + 1),
            line: self.has_lines.then_some(passed.lines + 1),
            offset: passed.offset,
        })
    }
}
