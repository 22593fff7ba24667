//! The bytes that have been read and not yet cut into records.

use std::ops::Range;

use super::error::Fault;
use super::stream::Stream;

pub const BLOCK_SIZE: usize = 256 << 10;
/// A writer that keeps a pipe full hands over whole pages.
const PAGE: usize = 4096;
/// How many times its size a buffer reserves once it outgrows a block.
const SPARE_ROOM: usize = 8;
pub const CTRL_Z: u8 = 0x1a;

pub struct Buffer {
    pub stream: Stream,
    /// Its length never shrinks in use, so that it is zeroed only once.
    bytes: Vec<u8>,
    pending: Range<usize>,
    pub at_end: bool,
    /// A Ctrl-Z is held back until more follows it.
    pub drops_end_mark: bool,
    holds_end_mark: bool,
    /// A small file needs no whole block.
    next_read: usize,
}

impl Buffer {
    pub fn new(stream: Stream, size: Option<u64>) -> Self {
        let with_end = size.map_or(u64::MAX, |size| size.saturating_add(1));
        Self {
            stream,
            bytes: Vec::new(),
            pending: 0..0,
            at_end: false,
            drops_end_mark: false,
            holds_end_mark: false,
            next_read: with_end.min(BLOCK_SIZE as u64) as usize,
        }
    }

    pub fn pending(&self) -> &[u8] {
        &self.bytes[self.pending.clone()]
    }

    pub fn pending_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.pending.clone()]
    }

    pub fn consume(&mut self, size: usize) {
        self.pending.start += size;
    }

    /// The last `size` bytes that were consumed. They last until the next read.
    pub fn consumed(&self, size: usize) -> &[u8] {
        &self.bytes[self.pending.start - size..self.pending.start]
    }

    /// Reads on. A long record makes it read more at a time, so that cutting it again and again
    /// stays linear.
    pub fn read_more(&mut self) -> Result<(), Fault> {
        let kept = self.pending.len();
        if self.pending.start > 0 {
            self.bytes.copy_within(self.pending.clone(), 0);
            self.pending = 0..kept;
        }
        let size = match kept {
            0 => self.next_read,
            _ if kept <= BLOCK_SIZE / 2 => BLOCK_SIZE,
            _ => kept + BLOCK_SIZE.max(kept / 4),
        };
        self.next_read = BLOCK_SIZE;
        grow(&mut self.bytes, size);
        if self.holds_end_mark {
            self.bytes[kept] = CTRL_Z;
            self.pending.end += 1;
        }
        loop {
            let (count, at_end) = self.stream.read(&mut self.bytes[self.pending.end..size])?;
            self.pending.end += count;
            self.at_end = at_end;
            let more_is_coming = kept > BLOCK_SIZE && count.is_multiple_of(PAGE);
            if at_end || self.pending.end == size || !more_is_coming {
                break;
            }
        }
        self.holds_end_mark = self.drops_end_mark && self.pending()[kept..].ends_with(&[CTRL_Z]);
        self.pending.end -= usize::from(self.holds_end_mark);
        Ok(())
    }

    /// Reads until `judge` has an answer about the pending bytes. It must have one when it is
    /// told that these are all: at the end of the file, or after a block's worth.
    pub fn judge_head<T: Default>(
        &mut self,
        judge: impl Fn(&[u8], bool) -> Result<Option<T>, Fault>,
    ) -> Result<T, Fault> {
        loop {
            let is_all = self.at_end || self.pending.len() > BLOCK_SIZE / 2;
            match judge(self.pending(), is_all)? {
                Some(answer) => return Ok(answer),
                None if is_all => return Ok(T::default()),
                None => self.read_more()?,
            }
        }
    }

    /// Puts the last `size` consumed bytes at the front of `block`, by trading buffers where that
    /// copies less.
    pub fn hand_over(&mut self, size: usize, block: &mut Vec<u8>) {
        if block.len() > 4 * BLOCK_SIZE.max(size) {
            *block = Vec::new();
        }
        let rest = self.pending.len();
        if size == self.pending.start && rest < size {
            grow(block, rest);
            block[..rest].copy_from_slice(self.pending());
            std::mem::swap(block, &mut self.bytes);
            self.pending = 0..rest;
        } else {
            grow(block, size);
            block[..size].copy_from_slice(self.consumed(size));
        }
    }
}

fn grow(bytes: &mut Vec<u8>, size: usize) {
    if bytes.len() < size {
        // Spare room costs nothing until it is written, and each move of a long record leaves a copy.
        if size > BLOCK_SIZE.max(bytes.capacity()) {
            let _ = bytes.try_reserve_exact(size.saturating_mul(SPARE_ROOM));
        }
        bytes.resize(size, 0);
    }
}
