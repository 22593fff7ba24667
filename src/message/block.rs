//! A block of finished messages, in buffers that are used again.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::input::fields::is_same;

/// Past this many names a cleared block forgets them, so that bad data cannot grow it.
const REMEMBERED_TOPICS: usize = 4096;
const TOPIC_GUESSES: usize = 1024;

/// Where some bytes of a message lie: in the input block, among the built bytes, or nowhere (null).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    start: u32,
    length: u32,
}

impl Piece {
    pub const NULL: Self = Self {
        start: u32::MAX,
        length: 0,
    };
    const BUILT: u32 = 1 << 31;

    /// Bytes of the input block, which are sent without a copy.
    #[inline]
    pub fn of_input(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            length: range.len() as u32,
        }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.length as usize
    }
}

/// A topic, as an index that holds within one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TopicId(u32);

impl TopicId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    /// The index of its record in the input block.
    pub record: u32,
    pub topic: TopicId,
    pub partition: Option<i32>,
    /// Epoch milliseconds above 0, or 0 for the time of sending.
    pub timestamp: i64,
    pub key: Piece,
    pub value: Piece,
    /// A range of [`MessageBlock::headers`].
    pub headers: Range<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct MessageBlock {
    /// The bytes of the input block, lent once its records are mapped.
    pub input: Vec<u8>,
    /// Serializers append here. It must stay below [`MessageBlock::BUILT_LIMIT`].
    pub built: Vec<u8>,
    pub messages: Vec<Message>,
    /// Names and values.
    pub headers: Vec<(Piece, Piece)>,
    topics: Vec<Arc<str>>,
    topic_ids: HashMap<Arc<str>, TopicId>,
    last_topic: usize,
    /// By a quick hash of the name, the topic that last had that hash.
    topic_guesses: Vec<u32>,
}

impl MessageBlock {
    pub const BUILT_LIMIT: usize = Piece::BUILT as usize - 1;

    pub fn clear(&mut self) {
        self.built.clear();
        self.messages.clear();
        self.headers.clear();
        if self.topics.len() > REMEMBERED_TOPICS {
            self.topics.clear();
            self.topic_ids.clear();
        }
    }

    /// Drops the messages of the records that `is_dropped` picks.
    pub fn remove(&mut self, is_dropped: impl Fn(u32) -> bool) {
        self.messages.retain(|message| !is_dropped(message.record));
    }

    /// The piece that was appended to `built` since it had the length `start`.
    #[inline]
    pub fn built_since(&self, start: usize) -> Piece {
        Piece {
            start: start as u32 | Piece::BUILT,
            length: (self.built.len() - start) as u32,
        }
    }

    pub fn copy(&mut self, bytes: &[u8]) -> Piece {
        let start = self.built.len();
        self.built.extend_from_slice(bytes);
        self.built_since(start)
    }

    /// The id of a topic. The empty name stands for none, which only a preview allows.
    #[inline]
    pub fn topic(&mut self, name: &str) -> TopicId {
        if !self.is_topic(self.last_topic, name) {
            self.last_topic = self.guess_topic(name);
        }
        TopicId(self.last_topic as u32)
    }

    #[inline]
    fn is_topic(&self, index: usize, name: &str) -> bool {
        self.topics
            .get(index)
            .is_some_and(|known| is_same(known.as_bytes(), name.as_bytes()))
    }

    fn guess_topic(&mut self, name: &str) -> usize {
        self.topic_guesses.resize(TOPIC_GUESSES, 0);
        let slot = xxh3_64(name.as_bytes()) as usize % TOPIC_GUESSES;
        if !self.is_topic(self.topic_guesses[slot] as usize, name) {
            self.topic_guesses[slot] = self.look_up_topic(name).0;
        }
        self.topic_guesses[slot] as usize
    }

    fn look_up_topic(&mut self, name: &str) -> TopicId {
        if let Some(&id) = self.topic_ids.get(name) {
            return id;
        }
        let id = TopicId(self.topics.len() as u32);
        let name = Arc::<str>::from(name);
        self.topics.push(name.clone());
        self.topic_ids.insert(name, id);
        id
    }

    /// The names, by [`TopicId::index`]. Some may belong to no message of this block.
    pub fn topics(&self) -> &[Arc<str>] {
        &self.topics
    }

    #[inline]
    pub fn bytes(&self, piece: Piece) -> Option<&[u8]> {
        if piece == Piece::NULL {
            return None;
        }
        let buffer = if piece.start & Piece::BUILT == 0 {
            &self.input
        } else {
            &self.built
        };
        let start = (piece.start & !Piece::BUILT) as usize;
        Some(&buffer[start..start + piece.len()])
    }

    #[inline]
    pub fn view<'a>(&'a self, message: &'a Message) -> MessageView<'a> {
        MessageView {
            block: self,
            message,
        }
    }
}

/// A message with its bytes.
#[derive(Clone, Copy)]
pub struct MessageView<'a> {
    block: &'a MessageBlock,
    message: &'a Message,
}

impl<'a> MessageView<'a> {
    pub fn topic(self) -> &'a str {
        &self.block.topics[self.message.topic.index()]
    }

    #[inline]
    pub fn key(self) -> Option<&'a [u8]> {
        self.block.bytes(self.message.key)
    }

    #[inline]
    pub fn value(self) -> Option<&'a [u8]> {
        self.block.bytes(self.message.value)
    }

    /// The bytes of its key, value and headers.
    pub fn size(self) -> usize {
        let headers = self
            .headers()
            .map(|(name, value)| name.len() + value.map_or(0, <[u8]>::len));
        self.message.key.len() + self.message.value.len() + headers.sum::<usize>()
    }

    pub fn timestamp(self) -> Option<i64> {
        (self.message.timestamp != 0).then_some(self.message.timestamp)
    }

    pub fn headers(self) -> impl Iterator<Item = (&'a [u8], Option<&'a [u8]>)> + Clone {
        let Range { start, end } = self.message.headers;
        let block = self.block;
        block.headers[start as usize..end as usize]
            .iter()
            .map(move |&(name, value)| (block.bytes(name).unwrap_or_default(), block.bytes(value)))
    }
}
