//! How large messages are on the wire, before and after compression.

use std::io::Write;

use super::settings::Compression;
use crate::message::{Message, MessageBlock, MessageView};

pub const BATCH_HEADER: usize = 61;

/// An upper bound for a record inside a batch, a few bytes above its true size.
#[inline]
pub fn wire_size(block: &MessageBlock, message: &Message) -> usize {
    let mut content = message.key.len() + message.value.len();
    if message.timestamp != 0 || !message.headers.is_empty() {
        let headers = &block.headers[message.headers.start as usize..message.headers.end as usize];
        let framed = |length: usize| length + varint_size(length);
        content += 8 + headers
            .iter()
            .map(|(name, value)| framed(name.len()) + framed(value.len()))
            .sum::<usize>();
    }
    content + 8 + 3 * varint_size(content + 17)
}

#[inline]
fn varint_size(length: usize) -> usize {
    ((usize::BITS - (length << 1 | 1).leading_zeros()) as usize).div_ceil(7)
}

/// Appends about what a batch holds for this message.
fn write_sample(message: MessageView, index: usize, sample: &mut Vec<u8>) {
    let (key, value) = (
        message.key().unwrap_or_default(),
        message.value().unwrap_or_default(),
    );
    let [low, high, ..] = (index * 2).to_le_bytes();
    sample.extend([
        (key.len() + value.len()) as u8,
        1,
        0,
        0,
        low,
        high,
        key.len() as u8,
    ]);
    sample.extend(key);
    sample.extend([value.len() as u8, 1]);
    sample.extend(value);
    for (name, value) in message.headers() {
        sample.extend(name);
        sample.extend(value.unwrap_or_default());
    }
    sample.push(0);
}

fn compressed_size(compression: Compression, bytes: &[u8]) -> usize {
    let size = match compression {
        Compression::None => None,
        // Snappy packs about as tightly as lz4.
        Compression::Lz4 | Compression::Snappy => Some(lz4_flex::block::compress(bytes).len()),
        Compression::Zstd => zstd::bulk::compress(bytes, 0)
            .ok()
            .map(|packed| packed.len()),
        Compression::Gzip => {
            let mut encoder =
                flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder
                .write_all(bytes)
                .and_then(|()| encoder.finish())
                .ok()
                .map(|packed| packed.len())
        }
    };
    size.unwrap_or(usize::MAX).min(bytes.len())
}

/// About how large a message is when it is sent alone.
pub fn compressed_alone(compression: Compression, message: MessageView) -> usize {
    let mut sample = Vec::new();
    write_sample(message, 0, &mut sample);
    BATCH_HEADER + compressed_size(compression, &sample)
}

/// How many bytes of messages like these fill `batch_size` bytes once compressed. Java counts
/// a batch after compression, and librdkafka before.
pub fn uncompressed_batch_size(
    compression: Compression,
    batch_size: usize,
    block: &MessageBlock,
) -> usize {
    let mut estimate = batch_size;
    let mut sample = Vec::new();
    let mut messages = block.messages.iter().enumerate();
    // The ratio grows with the batch, so it is taken again at the size that it suggests.
    for _ in 0..2 {
        while sample.len() < estimate
            && let Some((index, message)) = messages.next()
        {
            write_sample(block.view(message), index, &mut sample);
        }
        let packed = compressed_size(compression, &sample);
        estimate = (batch_size * sample.len())
            .checked_div(packed)
            .unwrap_or(batch_size);
    }
    estimate
}
