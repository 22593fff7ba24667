//! The tuned path: a block of text or bytes whose keys and values are slices of its records.

use std::ops::Range;

use crate::input::Block;
use crate::input::fields::{Decoder, FieldPath, KeySeparator};
use crate::message::serializer::SerializerSettings;
use crate::message::{MappingSettings, Message, MessageBlock, Piece, ValueRule};

pub struct PlainRule {
    topic: String,
    partition: Option<i32>,
    separator: Option<KeySeparator>,
    must_be_utf8: bool,
}

impl PlainRule {
    /// `None` if the settings ask for more than this path does.
    pub fn new(settings: &MappingSettings, decoder: &Decoder) -> Option<Self> {
        let rule = &settings.base;
        let separator = decoder.key_separator();
        let serializers = [
            separator.map(|_| &rule.key_serializer),
            Some(&rule.value_serializer),
        ];
        let uses = |serializer| serializers.contains(&Some(serializer));
        let must_be_utf8 = uses(&SerializerSettings::String);
        let keeps_bytes = serializers
            .into_iter()
            .flatten()
            .all(|serializer| match serializer {
                SerializerSettings::String => {
                    rule.charset.is_utf8() && decoder.charset_of_fields().is_utf8()
                }
                other => *other == SerializerSettings::Bytes,
            });
        let sends_record = match &rule.value {
            Some(ValueRule::Expression(value)) => value.as_field().is_some_and(FieldPath::is_whole),
            other => other.is_none(),
        };
        let is_plain = decoder.is_plain()
            && keeps_bytes
            && sends_record
            && settings.cases.is_empty()
            && !settings.names_topics_by_field()
            && rule
                .partition
                .as_ref()
                .is_none_or(|partition| partition.as_literal().is_some())
            && rule.key.is_none()
            && rule.timestamp.is_none()
            && rule.headers.is_empty();
        is_plain.then(|| Self {
            topic: rule.fixed_topic().unwrap_or_default().to_owned(),
            partition: rule.fixed_partition(),
            separator: separator.cloned(),
            must_be_utf8,
        })
    }

    pub fn map(&self, block: &Block, out: &mut MessageBlock) -> bool {
        if self.must_be_utf8 && !records_are_utf8(block) {
            return false;
        }
        let topic = out.topic(&self.topic);
        let no_headers = out.headers.len() as u32;
        let message = |index: usize, key, value| Message {
            record: index as u32,
            topic,
            partition: self.partition,
            timestamp: 0,
            key,
            value: Piece::of_input(value),
            headers: no_headers..no_headers,
        };
        let Some(separator) = &self.separator else {
            let whole = |index| message(index, Piece::NULL, block.range(index));
            out.messages.extend((0..block.len()).map(whole));
            return true;
        };
        let before = out.messages.len();
        let mut all_have_keys = true;
        out.messages.extend((0..block.len()).map(|index| {
            let Range { start, end } = block.range(index);
            let found = separator.find(&block.bytes[start..end]);
            all_have_keys &= found.is_some();
            let found = found.unwrap_or_default();
            let key = Piece::of_input(start..start + found.start);
            message(index, key, start + found.end..end)
        }));
        if !all_have_keys {
            out.messages.truncate(before);
        }
        all_have_keys
    }
}

/// One check of the whole block serves, unless a record's edge cuts a character or the framing
/// between records is not text.
fn records_are_utf8(block: &Block) -> bool {
    let Some(last) = block.len().checked_sub(1) else {
        return true;
    };
    let first = block.range(0).start;
    let all = block.bytes.get(first..block.range(last).end);
    let mut ranges = (0..block.len()).map(|index| block.range(index));
    match all.and_then(|all| simdutf8::basic::from_utf8(all).ok()) {
        Some(text) => ranges.all(|range| {
            let edges = [range.start, range.end];
            edges
                .into_iter()
                .all(|edge| text.is_char_boundary(edge.wrapping_sub(first)))
        }),
        None => ranges.all(|range| simdutf8::basic::from_utf8(&block.bytes[range]).is_ok()),
    }
}
