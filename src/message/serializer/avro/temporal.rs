//! Dates and times as Avro counts them. Only ISO 8601 text is read, since it has one meaning.

use jiff::civil::Date;

use crate::message::serializer::decimal::{
    Decimal, Integer, Reason, append_digits, parse_integer, split_digits,
};
use crate::message::usual_time::{UsualTime, days_from_epoch};

const NANOS_PER_SECOND: i64 = 1_000_000_000;
const NANOS_PER_DAY: i64 = 86_400 * NANOS_PER_SECOND;
/// The years 1 to 9999.
const DAYS: std::ops::RangeInclusive<i64> = -719_162..=2_932_896;

pub const NOT_A_DATE: Reason = "the value is not an ISO 8601 date such as 2024-01-31 or \
    2024-01-31T12:00:00Z; state its pattern with Date.parse, as in Date.parse($field, \"dd.MM.yyyy\")";
const BARE_DIGITS: Reason = "digits alone are ambiguous as a date or time; state their pattern \
    with Date.parse, or use Number.parse if they are Avro's own count";
const SHAPED_LIKE_A_DATE: Reason = "the number looks like a calendar date, not like a count from \
    1970; state its pattern with Date.parse, as in Date.parse($field, \"yyyyMMdd\")";
const NO_SUCH_DAY: Reason = "the calendar has no such day";
const NOT_A_TIME: Reason = "the value is not a time of day such as 23:59:59.999";
const TOO_FINE: Reason = "the time has more decimal places than the type, and nothing is rounded";
const HAS_TIME: Reason =
    "the value is not midnight in UTC, so a date would lose its time; give Date.parse no zone";
const HAS_ZONE: Reason = "the value has a zone, which a local timestamp would lose";
const OUT_OF_RANGE: Reason = "the date or time is out of range";
const NOT_A_DURATION: Reason =
    "the value is not an ISO 8601 duration such as P1M2DT3.5S, in whole milliseconds from 0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Millis,
    Micros,
    Nanos,
}

impl Unit {
    #[inline]
    fn per_second(self) -> i64 {
        match self {
            Self::Millis => 1000,
            Self::Micros => 1_000_000,
            Self::Nanos => NANOS_PER_SECOND,
        }
    }

    #[inline]
    fn count(self, days: i64, nanos: i64) -> Result<i64, Reason> {
        let (units, rest) = match self {
            Self::Millis => (nanos / 1_000_000, nanos % 1_000_000),
            Self::Micros => (nanos / 1000, nanos % 1000),
            Self::Nanos => (nanos, 0),
        };
        if rest != 0 {
            return Err(TOO_FINE);
        }
        let count = i128::from(days * 86_400) * i128::from(self.per_second());
        i64::try_from(count + i128::from(units)).map_err(|_| OUT_OF_RANGE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    Date,
    Time(Unit),
    Timestamp(Unit),
    LocalTimestamp(Unit),
}

impl Temporal {
    #[inline(always)]
    pub fn read_text(self, text: &str) -> Result<i64, Reason> {
        match (self, UsualTime::read(text.as_bytes())) {
            (Self::Timestamp(unit), Some(time)) => unit.count(time.days, time.nanos),
            (Self::LocalTimestamp(unit), Some(time)) if !time.has_zone => {
                unit.count(time.days, time.nanos)
            }
            _ => self.read_any_spelling(text),
        }
    }

    #[inline(never)]
    fn read_any_spelling(self, text: &str) -> Result<i64, Reason> {
        let text = text.trim_ascii();
        let bytes = text.as_bytes();
        if split_digits(bytes.strip_prefix(b"-").unwrap_or(bytes))
            .1
            .is_empty()
        {
            // `240131`, a spreadsheet's 45322 and `123000` would all pass as counts.
            let count = parse_integer(text, true)?;
            return match self {
                Self::Date | Self::Time(_) => Err(BARE_DIGITS),
                _ => self.check_count(count),
            };
        }
        if let Self::Time(unit) = self {
            return match time_of_day(bytes) {
                Some((nanos, [])) => unit.count(0, nanos?),
                _ => Err(NOT_A_TIME),
            };
        }
        let (days, rest) = date(bytes)?;
        let (nanos, offset) = match rest {
            [] => (0, None),
            [b'T' | b't' | b' ', rest @ ..] => {
                let (nanos, rest) = time_of_day(rest).ok_or(NOT_A_DATE)?;
                (nanos?, zone_offset(rest).ok_or(NOT_A_DATE)?)
            }
            _ => return Err(NOT_A_DATE),
        };
        if offset.is_some() && matches!(self, Self::LocalTimestamp(_)) {
            return Err(HAS_ZONE);
        }
        self.count(days, nanos - offset.unwrap_or(0))
    }

    /// From the epoch milliseconds of `Date.parse`, read on a clock in UTC.
    pub fn read_instant(self, millis: &str) -> Result<i64, Reason> {
        let Integer::Small(nanos) = Decimal::parse(millis)?.unscaled(6, 24)? else {
            return Err(OUT_OF_RANGE);
        };
        let day = i128::from(NANOS_PER_DAY);
        self.count(nanos.div_euclid(day) as i64, nanos.rem_euclid(day) as i64)
    }

    /// A number is Avro's own count, unless it cannot have been meant so.
    #[inline]
    pub fn check_count(self, count: i64) -> Result<i64, Reason> {
        match self {
            Self::Time(unit) if (0..86_400 * unit.per_second()).contains(&count) => Ok(count),
            Self::Time(_) => Err(OUT_OF_RANGE),
            _ if Self::is_shaped_like_a_date(count) => Err(SHAPED_LIKE_A_DATE),
            Self::Date if !DAYS.contains(&count) => Err(OUT_OF_RANGE),
            _ => Ok(count),
        }
    }

    /// `yyyyMMdd` or `yyyyMMddHHmmss`. As counts, both lie centuries or decades from our time.
    fn is_shaped_like_a_date(count: i64) -> bool {
        let day = match count {
            19_000_000..21_000_000 => count,
            19_000_000_000_000..21_000_000_000_000 => count / 1_000_000,
            _ => return false,
        };
        (1..=12).contains(&(day / 100 % 100)) && (1..=31).contains(&(day % 100))
    }

    #[inline]
    fn count(self, days: i64, nanos: i64) -> Result<i64, Reason> {
        match self {
            Self::Date if nanos != 0 => Err(HAS_TIME),
            Self::Date => Ok(days),
            Self::Time(_) if days != 0 => Err(NOT_A_TIME),
            Self::Time(unit) | Self::Timestamp(unit) | Self::LocalTimestamp(unit) => {
                unit.count(days, nanos)
            }
        }
    }
}

/// Months, days and milliseconds.
pub fn read_duration(text: &str) -> Result<[u32; 3], Reason> {
    let iso = Some(text.trim_ascii()).filter(|text| text.starts_with('P'));
    let span: jiff::Span = iso.and_then(|it| it.parse().ok()).ok_or(NOT_A_DURATION)?;
    let minutes = i128::from(span.get_hours()) * 60 + i128::from(span.get_minutes());
    let millis = (minutes * 60 + i128::from(span.get_seconds())) * 1000;
    let millis = millis + i128::from(span.get_milliseconds());
    let months = i128::from(span.get_years()) * 12 + i128::from(span.get_months());
    let days = i128::from(span.get_weeks()) * 7 + i128::from(span.get_days());
    if span.get_microseconds() != 0 || span.get_nanoseconds() != 0 {
        return Err(TOO_FINE);
    }
    let narrow = |part: i128| u32::try_from(part).map_err(|_| OUT_OF_RANGE);
    Ok([narrow(months)?, narrow(days)?, narrow(millis)?])
}

/// Exactly `N` digits, and what follows them.
#[inline]
fn digits<const N: usize>(text: &[u8]) -> Option<(i64, &[u8])> {
    let (digits, rest) = text.split_first_chunk::<N>()?;
    let are_digits = digits.iter().all(u8::is_ascii_digit);
    are_digits.then(|| (append_digits(0, digits), rest))
}

/// Days from 1970, and the rest.
#[inline]
fn date(text: &[u8]) -> Result<(i64, &[u8]), Reason> {
    let parts = || {
        let (year, rest) = digits::<4>(text)?;
        let (month, rest) = digits::<2>(rest.strip_prefix(b"-")?)?;
        let (day, rest) = digits::<2>(rest.strip_prefix(b"-")?)?;
        Some((Date::new(year as i16, month as i8, day as i8), rest))
    };
    let (date, rest) = parts().ok_or(NOT_A_DATE)?;
    Ok((days_from_epoch(date.map_err(|_| NO_SUCH_DAY)?), rest))
}

/// Nanoseconds from midnight, and the rest. jiff would turn a leap second into the one before.
#[inline]
fn time_of_day(text: &[u8]) -> Option<(Result<i64, Reason>, &[u8])> {
    let (hour, rest) = digits::<2>(text).or_else(|| digits::<1>(text))?;
    let (minute, rest) = digits::<2>(rest.strip_prefix(b":")?)?;
    let (second, fraction, rest) = match rest {
        [b':', rest @ ..] => match digits::<2>(rest)? {
            (second, [b'.' | b',', rest @ ..]) => {
                let (fraction, rest) = split_digits(rest);
                (second, fraction, rest)
            }
            (second, rest) => (second, &[][..], rest),
        },
        _ => (0, &[][..], rest),
    };
    let (fraction, excess) = fraction.split_at(fraction.len().min(9));
    let nanos = append_digits(0, fraction) * 10_i64.pow(9 - fraction.len() as u32);
    let nanos = ((hour * 60 + minute) * 60 + second) * NANOS_PER_SECOND + nanos;
    let checked = if minute > 59 || second > 59 || nanos >= NANOS_PER_DAY {
        Err(OUT_OF_RANGE)
    } else if excess.iter().any(|&digit| digit != b'0') {
        Err(TOO_FINE)
    } else {
        Ok(nanos)
    };
    Some((checked, rest))
}

/// Nanoseconds ahead of UTC, or `Some(None)` if no zone is written.
#[inline]
fn zone_offset(text: &[u8]) -> Option<Option<i64>> {
    let (sign, rest) = match text.trim_ascii_start() {
        [] => return Some(None),
        b"Z" | b"z" | b"UTC" => return Some(Some(0)),
        [b'+', rest @ ..] => (1, rest),
        [b'-', rest @ ..] => (-1, rest),
        _ => return None,
    };
    let (hours, rest) = digits::<2>(rest)?;
    let (minutes, rest) = match rest {
        [] => (0, rest),
        _ => digits::<2>(rest.strip_prefix(b":").unwrap_or(rest))?,
    };
    let nanos = sign * (hours * 60 + minutes) * 60 * NANOS_PER_SECOND;
    (rest.is_empty() && hours < 24 && minutes < 60).then_some(Some(nanos))
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::properties(3000))]

    #[test]
    fn the_usual_spelling_is_read_as_any_other(text in crate::message::usual_time::near_misses()) {
        for unit in [Unit::Millis, Unit::Micros, Unit::Nanos] {
            for temporal in [Temporal::Timestamp(unit), Temporal::LocalTimestamp(unit)] {
                assert_eq!(temporal.read_text(&text), temporal.read_any_spelling(&text));
            }
        }
    }
}
