//! Compiles the patterns of Java's `DateTimeFormatter`.

use jiff::tz::{Offset, TimeZone};

use crate::input::fields::SyntaxError;

/// How deep `[…]` may nest.
const MAX_OPTIONAL_DEPTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Year,
    Month,
    Day,
    DayOfYear,
    Weekday,
    /// 0 for AM, 1 for PM.
    HalfDay,
    Hour,
    Minute,
    Second,
    Nanosecond,
    /// In seconds.
    Offset,
}

impl Unit {
    pub const COUNT: usize = Self::Offset as usize + 1;
}

/// Digits that stand for a unit.
#[derive(Clone, Copy, Debug)]
pub struct Digits {
    pub unit: Unit,
    pub fewest: usize,
    pub most: usize,
    /// The digits to leave for the fields that follow without a separator, as in `Hmm`.
    pub reserved: usize,
    pub meaning: Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Plain,
    /// `yy`, from 2000.
    ShortYear,
    /// An hour on a clock with `period` hours that starts at `first`.
    Clock {
        first: i32,
        period: i32,
    },
    /// Decimals of a second.
    Fraction,
}

#[derive(Clone, Debug)]
pub enum Item {
    Literal(String),
    Digits(Digits),
    /// One of these names, or its first three letters, counted from `first`.
    Name {
        unit: Unit,
        names: &'static [&'static str],
        first: i32,
        short: bool,
    },
    Offset,
    Zone,
    Optional(Vec<Item>),
}

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];

#[derive(Clone, Debug)]
pub struct DatePattern {
    pub text: String,
    pub items: Vec<Item>,
    /// For times that state no offset or zone of their own.
    pub zone: TimeZone,
}

impl DatePattern {
    pub fn new(text: &str) -> Result<Self, SyntaxError> {
        let mut compiler = Compiler {
            text,
            rest: text,
            letters: String::new(),
        };
        let items = compiler.items(0)?;
        compiler.check_completeness()?;
        Ok(Self {
            text: text.to_owned(),
            items,
            zone: TimeZone::UTC,
        })
    }
}

struct Compiler<'a> {
    text: &'a str,
    rest: &'a str,
    /// One letter for each field so far.
    letters: String,
}

impl Compiler<'_> {
    fn fault(&self, problem: impl Into<String>, fix: &str) -> SyntaxError {
        SyntaxError::new(self.text, self.rest, problem, fix)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Item>, SyntaxError> {
        let mut items = Vec::new();
        while let Some(next) = self.rest.chars().next() {
            let after = &self.rest[next.len_utf8()..];
            match next {
                '[' if depth == MAX_OPTIONAL_DEPTH => {
                    let problem = format!("optional parts nest more than {depth} deep");
                    return Err(self.fault(problem, "put them one after another"));
                }
                '[' => {
                    self.rest = after;
                    items.push(Item::Optional(self.items(depth + 1)?));
                }
                ']' if depth == 0 => {
                    return Err(self.fault("this ] closes nothing", "write ']' for the character"));
                }
                ']' => {
                    self.rest = after;
                    break;
                }
                '\'' => items.push(Item::Literal(self.quoted_text()?)),
                'a'..='z' | 'A'..='Z' => items.push(self.field(next, depth)?),
                _ => {
                    items.push(Item::Literal(next.to_string()));
                    self.rest = after;
                }
            }
        }
        reserve_adjacent_digits(&mut items);
        Ok(items)
    }

    fn quoted_text(&mut self) -> Result<String, SyntaxError> {
        let mut stretches = Vec::new();
        while let Some(opened) = self.rest.strip_prefix('\'') {
            let unclosed = || self.fault("this quote is not closed", "write '' for a quote");
            let (stretch, rest) = opened.split_once('\'').ok_or_else(unclosed)?;
            stretches.push(stretch);
            self.rest = rest;
        }
        Ok(match stretches.as_slice() {
            [""] => "'".to_owned(),
            _ => stretches.join("'"),
        })
    }

    fn field(&mut self, letter: char, depth: usize) -> Result<Item, SyntaxError> {
        let after = self.rest.trim_start_matches(letter);
        let count = self.rest.len() - after.len();
        let item = item_for(letter, count).ok_or_else(|| {
            let fix = match letter {
                'Y' => "write yyyy for the year; Y is the year of a calendar week",
                _ => {
                    "use y M d D E a H h k K m s S X x Z z VV, and put other letters in \
                      single quotes, as in 'T'"
                }
            };
            self.fault(format!("{} is no known field", &self.rest[..count]), fix)
        })?;
        // Optional parts may be alternatives, as in [.SSSSSS][.SSS].
        if depth == 0 && self.letters.contains(letter) {
            let problem = format!("the pattern has {letter} twice");
            return Err(self.fault(problem, "MM is the month, mm the minute and ss the second"));
        }
        self.letters.push(letter);
        self.rest = after;
        Ok(item)
    }

    fn check_completeness(&self) -> Result<(), SyntaxError> {
        let has = |any: &str| any.chars().any(|letter| self.letters.contains(letter));
        let (problem, fix) = if !has("yu") {
            ("the pattern has no year", "add yyyy")
        } else if has("D") && has("ML") {
            (
                "D is the day of the year",
                "write dd for the day of the month",
            )
        } else if !has("D") && !has("ML") {
            (
                "the pattern has no month",
                "write MM for the month; mm is the minute",
            )
        } else if !has("Dd") {
            ("the pattern has no day", "add dd")
        } else if has("hK") && !has("a") {
            (
                "this hour runs only to 12",
                "write HH for 0 to 23, or add a for AM and PM",
            )
        } else if has("Sn") && !has("s") {
            ("S is a fraction of the second", "write ss for the second")
        } else if (has("s") && !has("m")) || (has("ma") && !has("HhkK")) {
            (
                "the time lacks its hour or minute",
                "write it as in HH:mm:ss",
            )
        } else {
            return Ok(());
        };
        Err(SyntaxError::new(self.text, self.text, problem, fix))
    }
}

fn item_for(letter: char, count: usize) -> Option<Item> {
    let digits = |unit, fewest, most, meaning| {
        Item::Digits(Digits {
            unit,
            fewest,
            most,
            reserved: 0,
            meaning,
        })
    };
    let pair = |unit| digits(unit, count, 2, Meaning::Plain);
    let hour = |first, period| digits(Unit::Hour, count, 2, Meaning::Clock { first, period });
    let name = |unit, names, first| Item::Name {
        unit,
        names,
        first,
        short: count < 4,
    };
    Some(match (letter, count) {
        ('y' | 'u', 2) => digits(Unit::Year, 2, 2, Meaning::ShortYear),
        ('y' | 'u', ..=4) => digits(Unit::Year, 4, 4, Meaning::Plain),
        ('M' | 'L', ..=2) => pair(Unit::Month),
        ('M' | 'L', ..=4) => name(Unit::Month, &MONTHS[..], 1),
        ('d', ..=2) => pair(Unit::Day),
        ('D', ..=3) => digits(Unit::DayOfYear, count, 3, Meaning::Plain),
        ('E', ..=4) => name(Unit::Weekday, &WEEKDAYS[..], 1),
        ('a', 1) => name(Unit::HalfDay, &["AM", "PM"][..], 0),
        ('H', ..=2) => hour(0, 24),
        ('k', ..=2) => hour(1, 24),
        ('K', ..=2) => hour(0, 12),
        ('h', ..=2) => hour(1, 12),
        ('m', ..=2) => pair(Unit::Minute),
        ('s', ..=2) => pair(Unit::Second),
        ('S', ..=9) => digits(Unit::Nanosecond, count, count, Meaning::Fraction),
        ('n', ..=9) => digits(Unit::Nanosecond, count, 9, Meaning::Plain),
        ('X' | 'x' | 'Z', ..=5) | ('O', 1 | 4) => Item::Offset,
        ('V', 2) | ('z', ..=3) => Item::Zone,
        _ => return None,
    })
}

fn reserve_adjacent_digits(items: &mut [Item]) {
    let mut following = 0;
    for item in items.iter_mut().rev() {
        following = match item {
            Item::Digits(digits) => {
                digits.reserved = following;
                following + digits.fewest
            }
            _ => 0,
        };
    }
}

/// Reads `Z`, `+01`, `+0100`, `+01:00`, `UTC` or `GMT+1` from the start of the text. Gives the
/// offset in seconds, and the rest.
pub fn parse_offset(text: &str) -> Option<(i32, &str)> {
    if let Some(rest) = text.strip_prefix('Z') {
        return Some((0, rest));
    }
    let named = text.strip_prefix("UTC").or(text.strip_prefix("GMT"));
    let signed = named.unwrap_or(text);
    let Some(unsigned) = signed.strip_prefix(['+', '-']) else {
        return named.map(|rest| (0, rest));
    };
    let leading = |text: &str, count: usize| {
        let digits = text.get(..count)?;
        let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
        digits.parse::<i32>().ok().filter(|_| is_number)
    };
    let (hours, mut rest) = match leading(unsigned, 2) {
        Some(hours) => (hours, &unsigned[2..]),
        None => (named.and(leading(unsigned, 1))?, &unsigned[1..]),
    };
    let mut seconds = hours * 3600;
    for unit in [60, 1] {
        let digits = rest.strip_prefix(':').unwrap_or(rest);
        let Some(count) = leading(digits, 2).filter(|&count| count < 60) else {
            break;
        };
        seconds += count * unit;
        rest = &digits[2..];
    }
    let sign = if signed.starts_with('-') { -1 } else { 1 };
    (seconds <= 18 * 3600).then_some((sign * seconds, rest))
}

/// An offset, or a name in the tz database.
pub fn parse_zone(name: &str) -> Option<TimeZone> {
    match parse_offset(name) {
        Some((seconds, "")) => Offset::from_seconds(seconds).ok().map(TimeZone::fixed),
        _ => TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()),
    }
}
