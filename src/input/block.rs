//! A run of records, in the buffer that they were read into.

use std::ops::Range;
use std::sync::Arc;

use super::framing::Wrapping;

/// A place in a file where reading can resume.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// Bytes before it, after unpacking.
    pub offset: u64,
    /// Data records before it.
    pub records: u64,
    /// Line ends before it, where records are lines.
    pub lines: u64,
    /// xxh3 of the bytes before it.
    pub digest: u128,
}

/// Where one record lies in its block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub start: u32,
    pub end: u32,
    /// The end of the line end or delimiter after it.
    pub next: u32,
    /// Line ends between the start of the block and the record.
    pub line: u32,
}

impl Frame {
    #[inline]
    pub fn content(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Debug, Default)]
pub struct Block {
    /// The bytes as read. It may be longer than the part in use.
    pub bytes: Vec<u8>,
    /// The place after the block.
    pub end: Position,
    /// Blank and skipped records since the last block.
    pub blank: u64,
    /// Bytes taken from the file since the last block, before unpacking.
    pub stored_bytes: u64,
    /// Whether the end of the file had been met when the block was cut.
    pub has_met_end: bool,
    pub(super) frames: Vec<Frame>,
    /// The number of the first line, where records are lines.
    pub(super) first_line: Option<u64>,
    pub(super) wrapping: Option<Arc<Wrapping>>,
}

impl Block {
    /// The number of records.
    #[inline]
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    /// The content of a record, as a range of `bytes`.
    #[inline]
    pub fn range(&self, index: usize) -> Range<usize> {
        self.frames[index].content()
    }

    #[inline]
    pub fn record(&self, index: usize) -> &[u8] {
        &self.bytes[self.range(index)]
    }

    /// The number of a record in its file, from 1. Blank, skipped and header rows have none.
    #[inline]
    pub fn number(&self, index: usize) -> u64 {
        self.end.records - (self.len() - index) as u64 + 1
    }

    /// The line of its file on which a record starts, where records are lines.
    pub fn line(&self, index: usize) -> Option<u64> {
        Some(self.first_line? + u64::from(self.frames[index].line))
    }

    /// Whether its records can be appended to a reject file that ends with these bytes.
    pub fn can_follow(&self, end: &[u8]) -> bool {
        (self.wrapping.as_ref()).is_none_or(|wrapping| wrapping.can_follow(end))
    }

    /// Appends a record in its original bytes and framing, for a reject file.
    pub fn write_framed(&self, index: usize, framed: &mut Vec<u8>) {
        if let Some(wrapping) = &self.wrapping {
            wrapping.write(&self.bytes, self.frames[index], framed);
        }
    }
}
