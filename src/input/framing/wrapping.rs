//! Puts a record back into its framing, for a reject file.

use super::Terminator;
use super::descriptor::{Segment, WORD, word_at};
use super::json::write_apart;
use super::variable::LONGEST_SEGMENT;
use crate::input::Variable;
use crate::input::block::Frame;

#[derive(Debug)]
pub enum Wrapping {
    Bare,
    Ended(Terminator),
    /// One document after another, also for the elements of an array, so that the file can grow.
    Json(Terminator),
    /// In blocks only if the commands insist on them: a block of one record is ambiguous.
    Described(Variable),
}

impl Wrapping {
    pub(in crate::input) fn write(&self, bytes: &[u8], frame: Frame, framed: &mut Vec<u8>) {
        let record = &bytes[frame.content()];
        let ending = &bytes[frame.end as usize..frame.next as usize];
        match self {
            Self::Bare => framed.extend_from_slice(record),
            Self::Ended(terminator) => terminator.write(record, ending, framed),
            Self::Json(line_end) => {
                let mut line = Vec::new();
                line_end.write(record, ending, &mut line);
                write_apart(line_end.alphabet, &line, framed);
            }
            Self::Described(settings) => {
                let word = word_at(bytes, frame.start as usize - WORD).unwrap_or_default();
                write_described(*settings, word, record, framed);
            }
        }
    }

    /// Whether another record can follow in a file that ends with these bytes.
    pub(in crate::input) fn can_follow(&self, end: &[u8]) -> bool {
        match self {
            Self::Ended(terminator) | Self::Json(terminator) => terminator.ends(end),
            _ => true,
        }
    }
}

fn write_described(settings: Variable, word: [u8; WORD], record: &[u8], framed: &mut Vec<u8>) {
    let descriptor = settings.descriptor;
    let mut write = |word: [u8; WORD], content: &[u8]| {
        if settings.block_descriptors == Some(true) {
            framed.extend(descriptor.write_block(WORD + content.len()));
        }
        framed.extend(word);
        framed.extend_from_slice(content);
    };
    if descriptor.read(word) == Some((record.len(), Segment::Complete)) {
        return write(word, record);
    }
    let count = record.len().div_ceil(LONGEST_SEGMENT).max(1);
    for index in 0..count {
        let rest = &record[index * LONGEST_SEGMENT..];
        let content = &rest[..rest.len().min(LONGEST_SEGMENT)];
        let segment = match (index == 0, index + 1 == count) {
            (true, true) => Segment::Complete,
            (true, false) => Segment::First,
            (false, true) => Segment::Last,
            (false, false) => Segment::Middle,
        };
        write(descriptor.write(content.len(), segment), content);
    }
}
