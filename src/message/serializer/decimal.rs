//! Decimal text to exact integers, scaled integers and the nearest floats.

use std::io::Write;
use std::str::FromStr;

use bigdecimal::BigDecimal;
use num_bigint::{BigInt, Sign};

/// The most digits that a number may have, and the largest exponent.
pub const MAX_DIGITS: usize = 10_000;
/// As many digits as always fit an `i128`.
const SMALL_DIGITS: usize = 38;
const POWERS_OF_TEN: [i128; SMALL_DIGITS + 1] = {
    let mut powers = [1; SMALL_DIGITS + 1];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// Why a value was refused. It never holds any part of the value.
pub type Reason = &'static str;

pub const OUT_OF_RANGE: Reason = "the number is out of range";
pub const TOO_MANY_DIGITS: Reason = "the number has more digits than the precision allows";
pub const EMPTY: Reason = "the value is empty; to send null for it, add -NULL ''";
const NOT_A_NUMBER: Reason = "the text is not a number";
const SEPARATORS: Reason = "the number has a decimal comma or thousands separators; name its \
    decimal mark with Number.parse, as in Number.parse($field, \",\")";
const TOO_LONG: Reason = "the number's digits or exponent exceed 10000";
const FRACTION: Reason = "the number has a fraction, and nothing is rounded";
const TOO_MANY_PLACES: Reason =
    "the number has more decimal places than the scale allows, and nothing is rounded";
const SHORTENED: Reason = "the number has an exponent, as when a spreadsheet drops the last \
    digits of a long one; export it in full, or accept it with Number.parse";

/// Reads a decimal number of bounded size.
pub fn parse_decimal(text: &str) -> Result<BigDecimal, Reason> {
    let number = Decimal::parse(text)?;
    let scale = number.scale();
    let unscaled = match number.unscaled(scale, usize::MAX)? {
        Integer::Small(small) => small.into(),
        Integer::Big(big) => big,
    };
    Ok(BigDecimal::new(unscaled, scale))
}

/// The parts of `[+-]digits[.digits][e[+-]digits]`.
#[derive(Clone, Copy, Debug)]
pub struct Decimal<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i32,
    /// All the digits as one number, if they are at most 18.
    size: i64,
}

impl<'a> Decimal<'a> {
    /// Blanks around the number are ignored.
    #[inline(always)]
    pub fn parse(text: &'a str) -> Result<Self, Reason> {
        let text = text.as_bytes().trim_ascii();
        let (negative, rest) = split_sign(text);
        let mut size = 0;
        let (whole, rest) = read_digits(rest, &mut size);
        let (fraction, rest) = match rest {
            [b'.', rest @ ..] => read_digits(rest, &mut size),
            _ => (&[][..], rest),
        };
        let exponent = match (whole.len() + fraction.len(), rest) {
            (1..=MAX_DIGITS, []) => 0,
            (1..=MAX_DIGITS, [b'e' | b'E', rest @ ..]) => parse_exponent(rest)?,
            (0..=MAX_DIGITS, _) => return Err(diagnose(text)),
            _ => return Err(TOO_LONG),
        };
        Ok(Self {
            negative,
            whole,
            fraction,
            exponent,
            size,
        })
    }

    /// The scale as written, which is Java's: 2 for `1.50`, -3 for `1e3`.
    pub fn scale(&self) -> i64 {
        self.fraction.len() as i64 - i64::from(self.exponent)
    }

    /// The number times 10 to the power of `scale`, if that is whole and within `precision` digits.
    #[inline(always)]
    pub fn unscaled(&self, scale: i64, precision: usize) -> Result<Integer, Reason> {
        let shift = scale.saturating_sub(self.scale());
        let length = self.whole.len() + self.fraction.len();
        if let Ok(shift @ ..=18) = usize::try_from(shift)
            && length + shift <= precision.min(18)
        {
            let size = self.size * POWERS_OF_TEN[shift] as i64;
            let signed = if self.negative { -size } else { size };
            return Ok(Integer::Small(signed.into()));
        }
        self.unscaled_in_general(shift, precision)
            .map_err(|reason| {
                if reason == FRACTION && scale > 0 {
                    TOO_MANY_PLACES
                } else {
                    reason
                }
            })
    }

    #[inline(never)]
    fn unscaled_in_general(self, shift: i64, precision: usize) -> Result<Integer, Reason> {
        let (count, trailing_zeros) = self.significance();
        if count == 0 {
            return Ok(Integer::Small(0));
        }
        let zeros = shift.saturating_add(trailing_zeros as i64);
        let zeros = usize::try_from(zeros).map_err(|_| FRACTION)?;
        let length = count.saturating_add(zeros);
        if length > precision {
            return Err(TOO_MANY_DIGITS);
        }
        if length > MAX_DIGITS {
            return Err(TOO_LONG);
        }
        let digits = self.significant_digits().take(count);
        let digits = digits.map(|digit| digit - b'0');
        if length <= SMALL_DIGITS {
            let size = digits.fold(0, |size, digit| size * 10 + i128::from(digit));
            let size = size * POWERS_OF_TEN[zeros];
            return Ok(Integer::Small(if self.negative { -size } else { size }));
        }
        let digits: Vec<u8> = digits.chain(std::iter::repeat_n(0, zeros)).collect();
        let sign = if self.negative {
            Sign::Minus
        } else {
            Sign::Plus
        };
        let big = BigInt::from_radix_be(sign, &digits, 10);
        big.map(Integer::Big).ok_or(NOT_A_NUMBER)
    }

    /// The digits from the first that is not 0.
    fn significant_digits(&self) -> impl Iterator<Item = u8> {
        let digits = self.whole.iter().chain(self.fraction).copied();
        digits.skip_while(|&digit| digit == b'0')
    }

    /// How many digits there are between the outer zeros, and how many zeros follow them.
    fn significance(&self) -> (usize, usize) {
        let backwards = self.whole.iter().chain(self.fraction).rev();
        let trailing_zeros = backwards.take_while(|&&digit| digit == b'0').count();
        let count = self.significant_digits().count();
        (count.saturating_sub(trailing_zeros), trailing_zeros)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Integer {
    Small(i128),
    Big(BigInt),
}

impl Integer {
    /// Lends the shortest big-endian two's complement, as Java's `toByteArray` makes it.
    #[inline]
    pub fn with_bytes<T>(&self, take: impl FnOnce(&[u8]) -> T) -> T {
        match self {
            Self::Small(small) => {
                let sign_bits = (small ^ (small >> 127)).leading_zeros() as usize;
                take(&small.to_be_bytes()[(sign_bits - 1) / 8..])
            }
            Self::Big(big) => take(&big.to_signed_bytes_be()),
        }
    }
}

/// A whole number of any size. Text, unlike a number, is refused where it may mean another value.
pub fn parse_whole(text: &str, is_text: bool, precision: usize) -> Result<Integer, Reason> {
    let number = Decimal::parse(text)?;
    if is_text && !number.fraction.is_empty() {
        if number.exponent > number.fraction.len() as i32 {
            return Err(SHORTENED);
        }
        // `2.000` is two thousand in much of the world.
        let may_be_grouped = matches!(number.whole, [b'1'..=b'9', rest @ ..] if rest.len() < 3);
        if may_be_grouped && number.fraction.len() == 3 && number.exponent == 0 {
            return Err(SEPARATORS);
        }
    }
    number.unscaled(0, precision)
}

#[inline]
pub fn parse_integer<T: TryFrom<i64>>(text: &str, is_text: bool) -> Result<T, Reason> {
    let wide = match text.parse::<i64>() {
        Ok(plain) => plain,
        Err(_) => match parse_whole(text, is_text, SMALL_DIGITS) {
            Ok(Integer::Small(small)) => small.try_into().map_err(|_| OUT_OF_RANGE)?,
            Ok(Integer::Big(_)) | Err(TOO_MANY_DIGITS) => return Err(OUT_OF_RANGE),
            Err(reason) => return Err(reason),
        },
    };
    T::try_from(wide).map_err(|_| OUT_OF_RANGE)
}

/// The nearest `f32` or `f64`, in one rounding. Java's words for the other values are taken too.
#[inline]
pub fn parse_float<T: FromStr + Into<f64> + Copy>(text: &str) -> Result<T, Reason> {
    let text = text.trim_ascii();
    match text.parse::<T>() {
        Ok(float) if float.into().is_normal() => Ok(float),
        Ok(float) if matches!(text, "NaN" | "Infinity" | "-Infinity") => Ok(float),
        parsed => {
            let is_zero = Decimal::parse(text)?.significance().0 == 0;
            let is_in_range = |float: &T| is_zero || (*float).into().is_subnormal();
            parsed.ok().filter(is_in_range).ok_or(OUT_OF_RANGE)
        }
    }
}

/// Whether `float`, printed to as many digits as `text` has, is `text` again.
pub fn float_keeps(text: &str, float: f64) -> bool {
    let Ok(number) = Decimal::parse(text) else {
        return true;
    };
    let (count, trailing_zeros) = number.significance();
    if count == 0 {
        return true;
    }
    // The zeros that end an integer are digits that a reader relies on.
    let count = count
        + if number.scale() == 0 {
            trailing_zeros
        } else {
            0
        };
    if count <= f64::DIGITS as usize && float.is_normal() && text.parse() == Ok(float) {
        return true;
    }
    let mut buffer = [0; 64];
    if write!(&mut buffer[..], "{:.*e}", count - 1, float.abs()).is_err() {
        return false;
    }
    let printed = buffer.into_iter().filter(u8::is_ascii_digit).take(count);
    printed.eq(number.significant_digits().take(count))
}

/// Whether the text is a number as a program would print it, so not a code such as `007` or `1E5`.
pub fn is_plain_number(text: &str) -> bool {
    let text = text.as_bytes();
    let (whole, rest) = split_digits(text.strip_prefix(b"-").unwrap_or(text));
    let fraction_is_plain = match rest {
        [] => true,
        [b'.', digits @ ..] => !digits.is_empty() && digits.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    fraction_is_plain && matches!(whole, [b'0'] | [b'1'..=b'9', ..])
}

#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    // Signs follow no pattern, so a branch would often be guessed wrong.
    let first = text.first().copied().unwrap_or(0);
    let has_sign = (first == b'-') | (first == b'+');
    (first == b'-', &text[usize::from(has_sign)..])
}

#[inline]
pub fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    read_digits(text, &mut 0)
}

/// Splits off the leading digits and appends them to `number`, which wraps past 18 of them.
#[inline(always)]
fn read_digits<'a>(text: &'a [u8], number: &mut i64) -> (&'a [u8], &'a [u8]) {
    let mut count = 0;
    while let Some(digit @ b'0'..=b'9') = text.get(count) {
        *number = number.wrapping_mul(10).wrapping_add((digit - b'0').into());
        count += 1;
    }
    text.split_at(count)
}

/// The caller keeps the result within 18 digits.
#[inline]
pub fn append_digits(number: i64, digits: &[u8]) -> i64 {
    let append = |number, digit: &u8| number * 10 + i64::from(digit - b'0');
    digits.iter().fold(number, append)
}

fn parse_exponent(text: &[u8]) -> Result<i32, Reason> {
    let (negative, rest) = split_sign(text);
    let (digits @ [_, ..], []) = split_digits(rest) else {
        return Err(NOT_A_NUMBER);
    };
    let append = |size: i32, digit: &u8| {
        Some(size * 10 + i32::from(digit - b'0')).filter(|&size| size <= MAX_DIGITS as i32)
    };
    let size = digits.iter().try_fold(0, append).ok_or(TOO_LONG)?;
    Ok(if negative { -size } else { size })
}

#[cold]
fn diagnose(text: &[u8]) -> Reason {
    let is_separator = |character| ",.' \u{a0}\u{202f}".contains(character);
    let unsigned = String::from_utf8_lossy(split_sign(text).1);
    let mut others = unsigned.chars().filter(|it| !is_separator(*it)).peekable();
    if text.is_empty() {
        EMPTY
    } else if others.peek().is_some() && others.all(|it| it.is_ascii_digit()) {
        SEPARATORS
    } else {
        NOT_A_NUMBER
    }
}
