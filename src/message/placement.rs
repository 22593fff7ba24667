//! The rules for a message's topic, partition and timestamp.

use std::ops::Range;

use super::expression::{is_date_in_digits, parse_iso_8601};
use super::usual_time::UsualTime;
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

fn sendable_timestamp(milliseconds: i64) -> Result<i64, BadRecord> {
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

/// The years 2000 to 2049, in a cell that a spreadsheet has not formatted as a date.
const SPREADSHEET_DAYS: Range<i64> = 36_526..54_789;
/// Ten digits are 1970 as milliseconds, and the years 2001 to 2286 as seconds.
const EPOCH_SECONDS: Range<i64> = 1_000_000_000..10_000_000_000;
/// The year 10000 as milliseconds, and 1978 as microseconds.
const FIRST_EPOCH_MICROSECONDS: i64 = 253_402_300_800_000;
/// Days from 1970 that no offset takes before it, or past the last that jiff counts.
const USUAL_DAYS: Range<i64> = 1..2_900_000;

/// A message's time, as Kafka keeps it.
#[derive(Default)]
pub struct Time {
    /// Epoch milliseconds, or 0 for the time of sending.
    pub milliseconds: i64,
    /// The input was finer than a millisecond.
    pub is_cut: bool,
}

impl Time {
    fn new(milliseconds: i64, is_cut: bool) -> Result<Self, BadRecord> {
        Ok(Self {
            milliseconds: sendable_timestamp(milliseconds)?,
            is_cut,
        })
    }
}

/// Retention would delete a message of 1970 at once, and never one of the year 50000.
fn time_from_number(number: i64) -> Result<Time, BadRecord> {
    let problem = match number {
        _ if is_date_in_digits(number) => {
            "the number looks like a date, not like epoch milliseconds; read it with \
             Date.parse and a pattern, as in Date.parse($day, \"yyyyMMdd\")"
        }
        _ if SPREADSHEET_DAYS.contains(&number) => {
            "the number looks like a spreadsheet's count of days, and as epoch milliseconds it \
             lies in 1970; format the column as a date before saving the file"
        }
        _ if EPOCH_SECONDS.contains(&number) => {
            "the number looks like epoch seconds, and as milliseconds it lies in 1970; \
             add three zeros, as in -TS '${seconds}000'"
        }
        FIRST_EPOCH_MICROSECONDS.. => {
            "the number looks like microseconds or nanoseconds, and as epoch milliseconds it \
             lies after the year 9999; supply milliseconds or ISO 8601"
        }
        _ => return Time::new(number, false),
    };
    Err(BadRecord::new(problem))
}

pub fn time_from_text(text: &str) -> Result<Time, BadRecord> {
    if let Some(time) = UsualTime::read(text.as_bytes())
        && USUAL_DAYS.contains(&time.days)
    {
        let milliseconds = time.days * 86_400_000 + time.nanos.div_euclid(1_000_000);
        return Time::new(milliseconds, time.nanos % 1_000_000 != 0);
    }
    let text = text.trim_ascii();
    if text.is_empty() {
        return Ok(Time::default());
    }
    if let Some(number) = whole_number(text) {
        return time_from_number(number);
    }
    let instant = parse_iso_8601(text).ok_or_else(not_a_timestamp)??;
    let is_cut = instant.subsec_nanosecond() % 1_000_000 != 0;
    Time::new(instant.as_millisecond(), is_cut)
}

pub fn time_of(tree: &Tree, node: NodeId) -> Result<Time, BadRecord> {
    match tree.value(node) {
        Value::Null => Ok(Time::default()),
        Value::Number(text) if tree.is_instant(node) => {
            let cut = || text.split_once('.')?.0.parse().ok();
            match text.parse() {
                Ok(milliseconds) => Time::new(milliseconds, false),
                Err(_) => Time::new(cut().ok_or_else(not_a_timestamp)?, true),
            }
        }
        Value::Number(text) | Value::Text(text) => time_from_text(text),
        _ => Err(not_a_timestamp()),
    }
}

/// The timestamp that a message had before is milliseconds, whatever it looks like.
pub fn replayed_time_of(tree: &Tree, node: NodeId) -> Result<Time, BadRecord> {
    match tree.scalar_text(node).and_then(whole_number) {
        Some(milliseconds) => Time::new(milliseconds, false),
        None => time_of(tree, node),
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::properties(3000))]

    /// The blank sends a text past the short cut.
    #[test]
    fn the_usual_spelling_is_read_as_any_other(text in super::usual_time::near_misses()) {
        let read = |text: &str| time_from_text(text).map(|time| (time.milliseconds, time.is_cut));
        assert_eq!(read(&text), read(&format!(" {text}")));
    }
}
