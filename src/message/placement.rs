//! The rules for a message's topic, partition and timestamp.

use super::expression::{is_date_in_digits, parse_iso_8601};
use crate::input::fields::{BadRecord, NodeId, Tree, Value};

const MAX_TOPIC_LENGTH: usize = 249;

pub const TOPIC_RULE: &str =
    "a topic's name has 1 to 249 letters, digits, dots, hyphens and underscores";

pub fn is_topic_character(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-')
}

pub fn is_topic_name(name: &str) -> bool {
    (1..=MAX_TOPIC_LENGTH).contains(&name.len())
        && name.bytes().all(is_topic_character)
        && !matches!(name, "." | "..")
}

/// A whole number, which a spreadsheet may have saved as `3.0`.
fn whole_number(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| {
        let (whole, fraction) = text.split_once('.')?;
        let is_whole = fraction.bytes().all(|digit| digit == b'0');
        whole.parse().ok().filter(|_| is_whole)
    })
}

fn not_a_partition() -> BadRecord {
    BadRecord::new("a partition is a whole number from 0 to 2147483647")
}

/// Blank leaves the choice to the key.
pub fn partition_from_text(text: &str) -> Result<Option<i32>, BadRecord> {
    let text = text.trim_ascii();
    if text.is_empty() {
        return Ok(None);
    }
    match whole_number(text).map(i32::try_from) {
        Some(Ok(partition @ 0..)) => Ok(Some(partition)),
        _ => Err(not_a_partition()),
    }
}

pub fn partition_of(tree: &Tree, node: NodeId) -> Result<Option<i32>, BadRecord> {
    match tree.value(node) {
        Value::Null => Ok(None),
        Value::Number(text) | Value::Text(text) => partition_from_text(text),
        _ => Err(not_a_partition()),
    }
}

pub fn sendable_timestamp(milliseconds: i64) -> Result<i64, BadRecord> {
    match milliseconds {
        1.. => Ok(milliseconds),
        0 => Err(BadRecord::new(
            "the timestamp is 0, which cannot be sent; -TS '$null' gives the time of sending",
        )),
        _ => Err(BadRecord::new(
            "the timestamp is negative, and Kafka has no times before 1970",
        )),
    }
}

fn not_a_timestamp() -> BadRecord {
    BadRecord::new(
        "a timestamp is whole epoch milliseconds or ISO 8601; read other spellings with \
         Date.parse and a pattern, as in Date.parse($day, \"dd.MM.yyyy\")",
    )
}

/// Epoch milliseconds, or 0 for the time of sending.
pub fn timestamp_from_text(text: &str) -> Result<i64, BadRecord> {
    let text = text.trim_ascii();
    if text.is_empty() {
        return Ok(0);
    }
    match whole_number(text) {
        Some(number) if is_date_in_digits(number) => Err(BadRecord::new(
            "the number looks like a date, not like epoch milliseconds; read it with \
             Date.parse and a pattern, as in Date.parse($day, \"yyyyMMdd\")",
        )),
        Some(number) => sendable_timestamp(number),
        None => {
            let instant = parse_iso_8601(text).ok_or_else(not_a_timestamp)?;
            sendable_timestamp(instant.as_millisecond())
        }
    }
}

pub fn timestamp_of(tree: &Tree, node: NodeId) -> Result<i64, BadRecord> {
    match tree.value(node) {
        Value::Null => Ok(0),
        Value::Number(text) if tree.is_instant(node) => {
            let whole = text.split_once('.').map_or(text, |(whole, _)| whole);
            sendable_timestamp(whole.parse().map_err(|_| not_a_timestamp())?)
        }
        Value::Number(text) | Value::Text(text) => timestamp_from_text(text),
        _ => Err(not_a_timestamp()),
    }
}
