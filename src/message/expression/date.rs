//! Reads dates and times, strictly.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::date_pattern::{DatePattern, Digits, Item, Meaning, Unit, parse_offset, parse_zone};
use crate::input::fields::BadRecord;

/// What a text has stated so far.
#[derive(Clone, Default)]
struct Stated {
    units: [Option<i32>; Unit::COUNT],
    zone: Option<TimeZone>,
}

impl Stated {
    fn get(&self, unit: Unit) -> Option<i32> {
        self.units[unit as usize]
    }

    fn set(&mut self, unit: Unit, value: i32) -> Option<()> {
        (*self.units[unit as usize].get_or_insert(value) == value).then_some(())
    }

    /// Gives the unread rest: as an error, that at which the text stopped fitting.
    fn read<'a>(&mut self, items: &[Item], mut text: &'a str) -> Result<&'a str, &'a str> {
        for item in items {
            // Most items are digits or one ASCII character, which need no call.
            let rest = match item {
                Item::Digits(digits) => self.read_digits(digits, text),
                Item::Literal(literal)
                    if literal.len() == 1
                        && literal.as_bytes().first() == text.as_bytes().first() =>
                {
                    text.get(1..)
                }
                _ => self.read_item(item, text),
            };
            text = rest.ok_or(text)?;
        }
        Ok(text)
    }

    #[inline(never)]
    fn read_item<'a>(&mut self, item: &Item, text: &'a str) -> Option<&'a str> {
        match item {
            Item::Literal(literal) => text.strip_prefix(literal.as_str()),
            Item::Digits(digits) => self.read_digits(digits, text),
            Item::Name {
                unit,
                names,
                first,
                short,
            } => (*first..).zip(*names).find_map(|(value, name)| {
                let name = name.get(..3).filter(|_| *short).unwrap_or(name);
                let (found, rest) = text.split_at_checked(name.len())?;
                found.eq_ignore_ascii_case(name).then_some(())?;
                self.set(*unit, value).map(|()| rest)
            }),
            Item::Offset => {
                let (seconds, rest) = parse_offset(text)?;
                self.set(Unit::Offset, seconds).map(|()| rest)
            }
            Item::Zone => {
                let in_name = |next: char| next.is_ascii_alphanumeric() || "/_+-:".contains(next);
                let rest = text.trim_start_matches(in_name);
                let name = &text[..text.len() - rest.len()];
                // An abbreviation such as EST or IST means different things in different places.
                if !name.contains('/') {
                    return self.read_item(&Item::Offset, text);
                }
                self.zone = Some(parse_zone(name)?);
                Some(rest)
            }
            Item::Optional(items) => {
                let mut attempt = self.clone();
                let Ok(rest) = attempt.read(items, text) else {
                    return Some(text);
                };
                *self = attempt;
                Some(rest)
            }
        }
    }

    #[inline(always)]
    fn read_digits<'a>(&mut self, digits: &Digits, text: &'a str) -> Option<&'a str> {
        let count = if digits.fewest == digits.most {
            digits.most
        } else {
            let run = text.bytes().take_while(u8::is_ascii_digit).count();
            let available = run.saturating_sub(digits.reserved);
            available.clamp(digits.fewest, digits.most)
        };
        let (found, rest) = text.split_at_checked(count)?;
        let number = found.bytes().try_fold(0, |number, byte| {
            byte.is_ascii_digit()
                .then(|| number * 10 + i32::from(byte - b'0'))
        })?;
        let value = match digits.meaning {
            Meaning::Plain => number,
            Meaning::ShortYear => 2000 + number,
            Meaning::Fraction => number * 10_i32.pow(9 - count as u32),
            Meaning::Clock { first, period } => {
                (first..first + period).contains(&number).then_some(())?;
                number % period
            }
        };
        self.set(digits.unit, value).map(|()| rest)
    }

    fn date(&self) -> Option<Date> {
        let year = self.get(Unit::Year)? as i16;
        let date = match self.get(Unit::DayOfYear) {
            Some(day) => {
                let new_year = Date::new(year, 1, 1).ok()?;
                new_year.with().day_of_year(day as i16).build()
            }
            None => Date::new(
                year,
                self.get(Unit::Month)? as i8,
                self.get(Unit::Day)? as i8,
            ),
        }
        .ok()?;
        let weekday = || i32::from(date.weekday().to_monday_one_offset());
        let agrees = self.get(Unit::Weekday).is_none_or(|day| day == weekday());
        agrees.then_some(date)
    }

    fn time(&self) -> Option<Time> {
        let part = |unit| self.get(unit).unwrap_or(0);
        let hour = match (part(Unit::Hour), self.get(Unit::HalfDay)) {
            (hour @ ..12, Some(1)) => hour + 12,
            (12.., Some(0)) => return None,
            (hour, _) => hour,
        };
        let (minute, second) = (part(Unit::Minute) as i8, part(Unit::Second) as i8);
        Time::new(hour as i8, minute, second, part(Unit::Nanosecond)).ok()
    }
}

fn out_of_range<E>(_: E) -> BadRecord {
    BadRecord::new("the date lies past 9999-12-30; if it stands for no date, name it with -NULL")
}

/// Of a time that occurs twice, when the clocks go back, this is the first, as in Java.
fn in_zone(local: DateTime, zone: &TimeZone) -> Result<Timestamp, BadRecord> {
    match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => {
            offset.to_timestamp(local).map_err(out_of_range)
        }
        AmbiguousOffset::Gap { .. } => Err(BadRecord::new(
            "this time does not exist in its zone, because the clocks went forward",
        )),
    }
}

impl DatePattern {
    pub fn parse(&self, text: &str) -> Result<Timestamp, BadRecord> {
        let mut stated = Stated::default();
        match stated.read(&self.items, text) {
            Ok("") => {}
            Ok(rest) | Err(rest) => {
                let place = text[..text.len() - rest.len()].chars().count() + 1;
                return Err(BadRecord::new(format!(
                    "does not fit the pattern \"{}\" from character {place}",
                    self.text
                )));
            }
        }
        let (Some(date), Some(time)) = (stated.date(), stated.time()) else {
            return Err(BadRecord::new(format!(
                "read with the pattern \"{}\", this date or time does not exist",
                self.text
            )));
        };
        let local = date.to_datetime(time);
        match stated.get(Unit::Offset) {
            Some(seconds) => Offset::from_seconds(seconds)
                .and_then(|offset| offset.to_timestamp(local))
                .map_err(out_of_range),
            None => in_zone(local, stated.zone.as_ref().unwrap_or(&self.zone)),
        }
    }
}

/// A date alone is its midnight, and a time with no offset or zone is UTC.
/// `None` if the text has another spelling.
pub fn parse_iso_8601(text: &str) -> Option<Result<Timestamp, BadRecord>> {
    let pieces = Pieces::parse(text).ok()?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    Some(match pieces.to_numeric_offset() {
        Some(offset) => offset.to_timestamp(local).map_err(out_of_range),
        None => in_zone(local, &pieces.to_time_zone().ok()?.unwrap_or(TimeZone::UTC)),
    })
}

/// Whether a number reads as `yyMMdd` or `yyyyDDD`, or as `yyyyMMdd` alone or with `HHmm`, `HHmmss` or `HHmmssSSS` behind it.
pub fn is_date_in_digits(number: i64) -> bool {
    let day = match number.checked_ilog10() {
        Some(5) => 20_000_000 + number,
        Some(6) => {
            return (1900..2200).contains(&(number / 1000)) && (1..=366).contains(&(number % 1000));
        }
        Some(7) => number,
        Some(11) if number % 10_000 < 2400 => number / 10_000,
        Some(13) => number / 1_000_000,
        Some(16) => number / 1_000_000_000,
        _ => return false,
    };
    let (year, month, day) = (day / 10_000, day / 100 % 100, day % 100);
    (1900..2200).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day)
}

/// Writes epoch milliseconds, with decimals only if the time is finer than that.
pub fn write_milliseconds(instant: Timestamp, out: &mut String) {
    if instant < Timestamp::UNIX_EPOCH {
        out.push('-');
    }
    let mut digits = itoa::Buffer::new();
    out.push_str(digits.format(instant.as_millisecond().unsigned_abs()));
    let nanoseconds = instant.subsec_nanosecond().unsigned_abs() % 1_000_000;
    if nanoseconds != 0 {
        out.push('.');
        out.push_str(digits.format(1_000_000 + nanoseconds)[1..].trim_end_matches('0'));
    }
}
