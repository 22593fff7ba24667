//! One line for each delivered message, in input order, with the offset that the broker gave it.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::delivery::Acknowledgement;
use crate::input::fields::{Record, write_json_string};
use crate::message::{MessageBlock, write_receipt_members};

/// The parts of receipts that are known before sending, made on the converting threads.
#[derive(Default)]
pub struct Endings {
    originals: Vec<u8>,
    /// Where the original of each record ends.
    original_ends: Vec<u32>,
    /// With -OR: each message's members, up to the value of its timestamp.
    members: Vec<u8>,
    /// For each record up to the last message.
    member_ends: Vec<u32>,
}

impl Endings {
    pub fn clear(&mut self) {
        self.originals.clear();
        self.original_ends.clear();
        self.members.clear();
        self.member_ends.clear();
    }

    #[inline]
    pub fn add_original(&mut self, record: &mut Record) {
        record.write_original(&mut self.originals);
        self.skip();
    }

    #[inline]
    pub fn skip(&mut self) {
        self.original_ends.push(self.originals.len() as u32);
    }

    pub fn add_messages(&mut self, block: &MessageBlock) {
        for message in &block.messages {
            self.member_ends
                .resize(message.record as usize, self.members.len() as u32);
            write_receipt_members(&block.view(message), None, &mut self.members);
            self.members.truncate(self.members.len() - "null".len());
            self.member_ends.push(self.members.len() as u32);
        }
    }

    fn memory(&self) -> usize {
        self.originals.len() + self.members.len() + self.original_ends.len() * size_of::<Slot>()
    }
}

fn part<'a>(bytes: &'a [u8], ends: &[u32], record: usize) -> Option<&'a [u8]> {
    let start = record
        .checked_sub(1)
        .and_then(|before| ends.get(before))
        .map_or(0, |&end| end as usize);
    Some(&bytes[start..*ends.get(record)? as usize])
}

/// A record's message, and once it is acknowledged its offset.
#[derive(Clone, Copy, Default)]
struct Slot {
    topic: u32,
    partition: i32,
    timestamp: i64,
    offset: Option<i64>,
}

#[derive(Default)]
struct Pending {
    first_tag: u64,
    topics: Vec<Arc<str>>,
    slots: Vec<Slot>,
    unanswered: usize,
    endings: Endings,
}

/// The blocks whose receipts wait for acknowledgements.
#[derive(Default)]
pub struct Receipts {
    pending: VecDeque<Pending>,
    spare: Vec<Pending>,
    memory: usize,
    lines: Vec<u8>,
}

impl Receipts {
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// Takes the endings, and leaves empty buffers in their place.
    pub fn expect(&mut self, block: &MessageBlock, endings: &mut Endings, first_tag: u64) {
        let mut pending = self.spare.pop().unwrap_or_default();
        std::mem::swap(&mut pending.endings, endings);
        pending.first_tag = first_tag;
        pending.unanswered = block.messages.len();
        block.topics().clone_into(&mut pending.topics);
        let now = jiff::Timestamp::now().as_millisecond();
        pending.slots.clear();
        pending
            .slots
            .resize(pending.endings.original_ends.len(), Slot::default());
        for message in &block.messages {
            let (topic, partition) = (
                message.topic.index() as u32,
                message.partition.unwrap_or_default(),
            );
            pending.slots[message.record as usize] = Slot {
                topic,
                partition,
                timestamp: if message.timestamp == 0 {
                    now
                } else {
                    message.timestamp
                },
                offset: None,
            };
        }
        self.memory += pending.endings.memory();
        self.pending.push_back(pending);
    }

    pub fn acknowledge(&mut self, acknowledgements: impl Iterator<Item = Acknowledgement>) {
        let blocks = self.pending.make_contiguous();
        let mut index = 0;
        for Acknowledgement {
            tag,
            offset,
            timestamp,
        } in acknowledgements
        {
            // Neighbours are mostly of one block.
            let holds =
                |block: &Pending| tag.wrapping_sub(block.first_tag) < block.slots.len() as u64;
            if !blocks.get(index).is_some_and(holds) {
                index = blocks
                    .partition_point(|block| block.first_tag <= tag)
                    .saturating_sub(1);
            }
            if let Some(block) = blocks.get_mut(index).filter(|block| holds(block)) {
                let slot = &mut block.slots[(tag - block.first_tag) as usize];
                slot.offset = Some(offset);
                slot.timestamp = timestamp.unwrap_or(slot.timestamp);
                block.unanswered -= 1;
            }
        }
    }

    /// The lines of the oldest block, once it is wholly acknowledged or nothing more will be.
    pub fn next_lines(&mut self, is_final: bool) -> Option<&[u8]> {
        let block = self
            .pending
            .pop_front_if(|block| is_final || block.unanswered == 0)?;
        let (lines, endings) = (&mut self.lines, &block.endings);
        let mut digits = itoa::Buffer::new();
        let (mut quoted_topic, mut topic) = (Vec::new(), None);
        lines.clear();
        for (record, slot) in block.slots.iter().enumerate() {
            let Some(offset) = slot.offset else {
                continue;
            };
            if topic.replace(slot.topic) != Some(slot.topic) {
                quoted_topic.clear();
                quoted_topic.extend_from_slice(b"\",\"kafka_topic\":");
                write_json_string(&block.topics[slot.topic as usize], &mut quoted_topic);
                quoted_topic.extend_from_slice(b",\"original\":");
            }
            lines.extend_from_slice(b"{\"kafka_offset\":\"");
            lines.extend_from_slice(digits.format(offset).as_bytes());
            lines.extend_from_slice(b"\",\"kafka_partition\":\"");
            lines.extend_from_slice(digits.format(slot.partition).as_bytes());
            lines.extend_from_slice(&quoted_topic);
            lines.extend_from_slice(
                part(&endings.originals, &endings.original_ends, record).unwrap_or(b"null"),
            );
            if let Some(members) = part(&endings.members, &endings.member_ends, record) {
                lines.extend_from_slice(members);
                lines.extend_from_slice(digits.format(slot.timestamp).as_bytes());
            }
            lines.extend_from_slice(b"}\n");
        }
        self.memory -= endings.memory();
        self.spare.push(block);
        Some(&self.lines)
    }
}
