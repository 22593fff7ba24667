//! The one spelling that nearly all timestamps have, read a word at a time.

use jiff::civil::Date;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// `2024-01-31T12:00:00`, or with a blank for the T, then perhaps a point and up to nine decimals,
/// then perhaps `Z` or an offset such as `+01:00`.
pub struct UsualTime {
    /// From 1970 to the date as it is written.
    pub days: i64,
    /// From midnight in UTC of that date, so an offset can take it out of the day.
    pub nanos: i64,
    pub has_zone: bool,
}

impl UsualTime {
    /// `None` leaves the text to a reader that knows every spelling, and can explain a fault.
    #[inline]
    pub fn read(text: &[u8]) -> Option<Self> {
        let (head, rest) = text.split_first_chunk::<19>()?;
        let (&[tens, units], head) = head.split_first_chunk()?;
        let (&date, [b'T' | b' ', time @ ..]) = head.split_first_chunk()? else {
            return None;
        };
        let [year, month, day] = three_pairs(date, b'-')?;
        let [hour @ ..24, minute @ ..60, second @ ..60] = three_pairs(*time.first_chunk()?, b':')?
        else {
            return None;
        };
        let year = pair(tens, units)? * 100 + i64::from(year);
        let date = Date::new(year as i16, month as i8, day as i8).ok()?;
        let (fraction, zone) = match rest {
            [b'.', rest @ ..] => nanoseconds(rest)?,
            _ => (0, rest),
        };
        let offset = match *zone {
            [] | [b'Z'] => 0,
            [sign @ (b'+' | b'-'), a, b, b':', c, d] => {
                let (hours @ ..24, minutes @ ..60) = (pair(a, b)?, pair(c, d)?) else {
                    return None;
                };
                (hours * 60 + minutes) * if sign == b'-' { -1 } else { 1 }
            }
            _ => return None,
        };
        let minutes = i64::from(hour) * 60 + i64::from(minute) - offset;
        Some(Self {
            days: days_from_epoch(date),
            nanos: (minutes * 60 + i64::from(second)) * NANOS_PER_SECOND + fraction,
            has_zone: !zone.is_empty(),
        })
    }
}

/// Years count from March, so that a leap day ends one, and from 400 years before the year 0.
#[inline]
pub fn days_from_epoch(date: Date) -> i64 {
    const EPOCH: i64 = 719_468 + 146_097;
    let months = (date.year() + 400) as u32 * 12 + date.month() as u32 - 3;
    let (year, month) = (months / 12, months % 12);
    let leap_days = year / 4 - year / 100 + year / 400;
    i64::from(365 * year + leap_days + (153 * month + 2) / 5) + i64::from(date.day()) - 1 - EPOCH
}

#[inline]
fn pair(tens: u8, units: u8) -> Option<i64> {
    let [tens, units] = [tens, units].map(|digit| i64::from(digit ^ b'0'));
    (tens <= 9 && units <= 9).then_some(tens * 10 + units)
}

/// The numbers of `12:34:56`, where `mark` is the colon.
#[inline]
fn three_pairs(text: [u8; 8], mark: u8) -> Option<[u8; 3]> {
    let zeros = [b'0', b'0', mark, b'0', b'0', mark, b'0', b'0'];
    let values = u64::from_le_bytes(text) ^ u64::from_le_bytes(zeros);
    // With these added, a byte above its limit has the top bit.
    let room = u64::from_le_bytes([9, 9, 0, 9, 9, 0, 9, 9].map(|limit| 0x7f - limit));
    let is_sound = (values.wrapping_add(room) | values) & u64::from_le_bytes([0x80; 8]) == 0;
    let pairs = values
        .wrapping_mul(10)
        .wrapping_add(values >> 8)
        .to_le_bytes();
    is_sound.then_some([pairs[0], pairs[3], pairs[6]])
}

/// One to nine decimals of a second, and the rest.
#[inline(always)]
fn nanoseconds(mut text: &[u8]) -> Option<(i64, &[u8])> {
    const UNITS: [i64; 9] = [
        100_000_000,
        10_000_000,
        1_000_000,
        100_000,
        10_000,
        1000,
        100,
        10,
        1,
    ];
    text.first().filter(|first| first.is_ascii_digit())?;
    let mut nanos = 0;
    for unit in UNITS {
        let [digit @ b'0'..=b'9', rest @ ..] = text else {
            break;
        };
        (nanos, text) = (nanos + i64::from(digit - b'0') * unit, rest);
    }
    Some((nanos, text))
}

/// Times in the usual spelling, at its limits and just outside it.
#[cfg(test)]
pub fn near_misses() -> impl proptest::strategy::Strategy<Value = String> {
    use proptest::prelude::*;
    let spelling = "(0000|19(69|70)|2[0-9]{3}|9999)-(0[0-9]|1[0-3])-([0-2][0-9]|3[0-2])[T ]\
        ([01][0-9]|2[0-4]):([0-5][0-9]|60):([0-5][0-9]|60)(\\.[0-9]{0,4}0{0,7})?\
        (Z|[+-]([01][0-9]|2[0-6]):[0-6][0-9])?";
    (spelling, 0..90usize, "[/:0 ,.tz+é-]?").prop_map(|(mut text, place, other)| {
        if place < text.len() {
            text.replace_range(place..=place, &other);
        }
        text
    })
}
