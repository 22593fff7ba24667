//! The four-byte words in front of variable records and their blocks.

use crate::input::Descriptor;

pub const WORD: usize = 4;

/// The place of a segment in its record, as the third byte of its word gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Complete = 0,
    First = 1,
    Last = 2,
    Middle = 3,
}

impl Descriptor {
    fn counted_bytes(self) -> usize {
        match self {
            Self::Zos | Self::LittleEndianInclusive => WORD,
            _ => 0,
        }
    }

    /// The number of bytes that follow the word, or `None` if it is none of this convention.
    #[inline]
    pub(in crate::input) fn read(self, word: [u8; WORD]) -> Option<(usize, Segment)> {
        use Descriptor::{BigEndianExclusive, LittleEndianExclusive, LittleEndianInclusive, Zos};
        const SEGMENTS: [Segment; 4] = [
            Segment::Complete,
            Segment::First,
            Segment::Last,
            Segment::Middle,
        ];
        let (length, flags) = match (self, word) {
            (Zos | BigEndianExclusive, [high, low, flags, 0]) => {
                (u16::from_be_bytes([high, low]).into(), flags)
            }
            // Writers differ in which half they use, and leave the other zero.
            (
                LittleEndianInclusive | LittleEndianExclusive,
                [0, 0, low, high] | [low, high, 0, 0],
            ) => (u16::from_le_bytes([low, high]).into(), 0),
            (Self::Int32, _) => (usize::try_from(i32::from_be_bytes(word)).ok()?, 0),
            _ => return None,
        };
        let segment = *SEGMENTS.get(usize::from(flags))?;
        Some((length.checked_sub(self.counted_bytes())?, segment))
    }

    /// As [`Self::read`], for a block. z/OS marks one above 32,760 bytes with its first bit.
    #[inline]
    pub(in crate::input) fn read_block(self, word: [u8; WORD]) -> Option<usize> {
        if self == Self::Zos && word[0] >= 0x80 {
            return ((u32::from_be_bytes(word) & !(1 << 31)) as usize).checked_sub(WORD);
        }
        let (length, segment) = self.read(word)?;
        (segment == Segment::Complete).then_some(length)
    }

    pub(super) fn write(self, length: usize, segment: Segment) -> [u8; WORD] {
        let word = ((length + self.counted_bytes()) as u32).to_be_bytes();
        let [_, _, high, low] = word;
        match self {
            Self::Zos | Self::BigEndianExclusive => [high, low, segment as u8, 0],
            Self::LittleEndianInclusive | Self::LittleEndianExclusive => [0, 0, low, high],
            Self::Int32 => word,
        }
    }

    pub(super) fn write_block(self, length: usize) -> [u8; WORD] {
        match (length + WORD) as u32 {
            total @ 0x8000.. if self == Self::Zos => (total | 1 << 31).to_be_bytes(),
            _ => self.write(length, Segment::Complete),
        }
    }
}

#[inline]
pub fn word_at(bytes: &[u8], offset: usize) -> Option<[u8; WORD]> {
    bytes.get(offset..)?.first_chunk().copied()
}

/// The contents behind the words of `bytes`, up to the first that is no word or is cut short.
pub struct Walk<'a> {
    pub contents: Vec<&'a [u8]>,
    pub rest: &'a [u8],
    /// Whether `rest` starts with something that is no word.
    pub is_broken: bool,
}

impl<'a> Walk<'a> {
    pub fn new(bytes: &'a [u8], length_of: impl Fn([u8; WORD]) -> Option<usize>) -> Self {
        let mut walk = Self {
            contents: Vec::new(),
            rest: bytes,
            is_broken: false,
        };
        while let Some((&word, after)) = walk.rest.split_first_chunk() {
            let length = length_of(word);
            walk.is_broken = length.is_none();
            let Some((content, rest)) = length.and_then(|length| after.split_at_checked(length))
            else {
                break;
            };
            walk.contents.push(content);
            walk.rest = rest;
        }
        walk
    }

    pub fn of_records(bytes: &'a [u8], descriptor: Descriptor) -> Self {
        Self::new(bytes, |word| Some(descriptor.read(word)?.0))
    }

    /// Whether nothing speaks against this reading.
    pub fn fits(&self, at_end: bool) -> bool {
        !self.is_broken && (self.rest.is_empty() || !at_end)
    }
}
