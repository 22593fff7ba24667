//! Texts and numbers that are the same but for their spelling.

use super::Condition;
use crate::input::fields::BadRecord;

/// How a text that differs from an unquoted value may still be what that was meant to match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// In lower case, so that `Total` is like ` TOTAL:`.
    Word(String),
    /// A spreadsheet saves `01` as `1`, and `0` as `0.00`.
    Number(String),
    /// What stands before a `*`, which other tools take for a wildcard.
    Start(String),
}

impl Likeness {
    pub fn of(value: &str) -> Self {
        match value.strip_suffix('*') {
            Some(start) if !start.is_empty() && !start.contains('*') => Self::Start(start.into()),
            _ if is_number(value) => Self::Number(value.into()),
            _ => Self::Word(letters(value).collect()),
        }
    }

    #[inline]
    pub fn fits(&self, text: &str) -> bool {
        match self {
            Self::Word(word) => letters(text).eq(word.chars()),
            Self::Number(number) => is_same_number(text, number),
            Self::Start(start) => text.starts_with(start),
        }
    }

    #[cold]
    pub fn explain(&self, condition: &Condition) -> BadRecord {
        let (how, fix) = match self {
            Self::Word(_) => (
                "but for letter case, blanks or a colon",
                "add this spelling to it",
            ),
            Self::Number(_) => ("as a number, but not as text", "add this spelling to it"),
            Self::Start(_) => (
                "only if * were a wildcard",
                "compare columns, as in $(1,3)=END",
            ),
        };
        BadRecord::new(format!(
            "it equals a value of {condition} {how}; {fix}, or put the value in double quotes to \
             mean exactly that"
        ))
        .in_field(condition.path.name())
    }
}

#[inline]
fn letters(word: &str) -> impl Iterator<Item = char> {
    let word = word.strip_suffix(':').unwrap_or(word);
    word.chars().flat_map(char::to_lowercase)
}

/// A decimal reduced to what decides its value.
struct Reduced<'a> {
    negative: bool,
    /// From the first digit that is not zero to the last, perhaps with the point among them.
    digits: &'a str,
    /// The power of ten of the first digit.
    magnitude: i64,
}

fn reduce(number: &str) -> Option<Reduced<'_>> {
    let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut all = whole.bytes().chain(fraction.bytes());
    let zeros = all.clone().take_while(|&digit| digit == b'0').count();
    let is_decimal = whole.len() + fraction.len() > 0 && all.all(|byte| byte.is_ascii_digit());
    is_decimal.then(|| Reduced {
        negative: number.starts_with('-'),
        digits: mantissa.trim_matches(['0', '.']),
        magnitude: i64::from(exponent) + whole.len() as i64 - zeros as i64,
    })
}

pub fn is_number(text: &str) -> bool {
    reduce(text).is_some()
}

pub fn is_same_number(left: &str, right: &str) -> bool {
    let (Some(one), Some(other)) = (reduce(left), reduce(right)) else {
        return left == right;
    };
    let is_digit = u8::is_ascii_digit;
    let digits = one.digits.bytes().filter(is_digit);
    digits.eq(other.digits.bytes().filter(is_digit))
        && (one.digits.is_empty()
            || (one.negative, one.magnitude) == (other.negative, other.magnitude))
}
