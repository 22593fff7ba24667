//! Sound numbers of the usual kinds and of up to 16 digits, read a word at a time.

use super::Decoding;
use super::integer::is_negative;
use crate::input::copybook::picture::Precision;
use crate::input::copybook::storage::Storage;
use crate::input::fields::Pen;

const DIGITS: usize = 16;
const ONES: u64 = u64::from_be_bytes([1; 8]);
const HUNDRED_MILLION: u64 = 100_000_000;

/// Each byte is a digit's value.
struct Number {
    high: u64,
    low: u64,
    negative: bool,
}

/// The last `length` bytes, from one to eight, as a big-endian number.
#[inline(always)]
fn last_bytes(bytes: &[u8], length: usize, flipped: u64) -> u64 {
    let word = match bytes.last_chunk() {
        Some(&word) => u64::from_be_bytes(word),
        None => bytes
            .iter()
            .fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    (word ^ flipped) & u64::MAX.wrapping_shr((64 - 8 * length) as u32)
}

/// Gives each half-byte a byte.
#[inline(always)]
fn spread(halves: u32) -> u64 {
    let halves = u64::from(halves);
    let halves = (halves | halves << 16) & 0x0000_ffff_0000_ffff;
    let halves = (halves | halves << 8) & 0x00ff_00ff_00ff_00ff;
    (halves | halves << 4) & (ONES * 0xf)
}

/// Splits the number into halves, quarters and single digits. The multiplications divide by 100 and 10.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let halves = (number / 10_000) << 32 | (number % 10_000);
    let hundreds = ((halves * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let quarters = hundreds << 16 | (halves - hundreds * 100);
    let tens = ((quarters * 103) >> 10) & 0x000f_000f_000f_000f;
    tens << 8 | (quarters - tens * 10)
}

#[inline(always)]
fn packed(bytes: &[u8], length: usize, precision: Precision) -> Option<Number> {
    let word = last_bytes(bytes, length, 0);
    let (halves, negative) = (word >> 4, is_negative(word as u8 & 0xf)?);
    let above_nine = halves & (halves << 1 | halves << 2) & (ONES * 0x88);
    let excess = halves.wrapping_shr(4 * u32::from(precision.digits));
    if above_nine | excess != 0 {
        return None;
    }
    Some(Number {
        high: if length > 4 {
            spread((halves >> 32) as u32)
        } else {
            0
        },
        low: spread(halves as u32),
        negative,
    })
}

#[inline(always)]
fn binary(bytes: &[u8], length: usize, precision: Precision) -> Option<Number> {
    let (bits, unused) = (last_bytes(bytes, length, 0), 64 - 8 * length);
    let signed = (bits << unused) as i64 >> unused;
    let negative = precision.signed & (signed < 0);
    let size = if negative {
        signed.unsigned_abs()
    } else {
        bits
    };
    let digits = size.checked_ilog10().unwrap_or(0) as usize + 1;
    if digits > DIGITS.min(precision.digits.into()) {
        return None;
    }
    Some(Number {
        high: if digits > 8 {
            eight_digits(size / HUNDRED_MILLION)
        } else {
            0
        },
        low: eight_digits(size % HUNDRED_MILLION),
        negative,
    })
}

impl Decoding {
    #[inline(always)]
    fn usual_zoned(&self, bytes: &[u8], length: usize, precision: Precision) -> Option<Number> {
        let (zero, last) = (if self.is_ebcdic { 0xf0 } else { b'0' }, *bytes.last()?);
        let zeros = ONES * u64::from(zero);
        let (mut low, mut negative) = (last_bytes(bytes, length.min(8), zeros), false);
        if precision.signed {
            let digit;
            (digit, negative) = Self::overpunch(last, self.is_ebcdic)?;
            low = low & !0xff | u64::from(digit - b'0');
        }
        let high = match length {
            9.. => last_bytes(&bytes[..bytes.len() - 8], length - 8, zeros),
            _ => 0,
        };
        let above_nine = |word: u64| (word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80);
        (above_nine(high) | above_nine(low) == 0).then_some(Number {
            high,
            low,
            negative,
        })
    }

    /// Writes the last `length` bytes as a JSON number, or leaves them to the full decoders.
    #[inline(never)]
    pub(super) fn usual_number(
        &self,
        storage: &Storage,
        bytes: &[u8],
        length: usize,
        pen: &mut Pen,
    ) -> Option<()> {
        let (number, precision) = match (storage, length) {
            (
                &Storage::Packed {
                    precision,
                    has_sign: true,
                },
                1..=8,
            ) => (packed(bytes, length, precision)?, precision),
            (&Storage::Zoned(precision, sign), 1..=DIGITS) if !sign.leading && !sign.separate => {
                (self.usual_zoned(bytes, length, precision)?, precision)
            }
            (&Storage::Binary { precision, native }, 1..=8)
                if !(native && self.options.native_is_little_endian) =>
            {
                (binary(bytes, length, precision)?, precision)
            }
            _ => return None,
        };
        let decimals = usize::try_from(precision.scale)
            .ok()
            .filter(|&it| it < DIGITS)?;
        if number.negative & !precision.signed {
            return None;
        }
        number.write(decimals, pen);
        Some(())
    }
}

impl Number {
    /// Signs and lengths follow no pattern, so nothing here branches on them.
    #[inline(always)]
    fn write(&self, decimals: usize, pen: &mut Pen) {
        let values = u128::from(self.high) << 64 | u128::from(self.low);
        let mut text = [0; 2 * DIGITS];
        text[..DIGITS].copy_from_slice(&(values | u128::from_be_bytes([b'0'; _])).to_be_bytes());
        let point = DIGITS - decimals;
        let first = (values.leading_zeros() as usize / 8).min(point - 1);
        let sign = usize::from(self.negative & (values != 0));
        pen.write(
            2 * DIGITS + 2,
            #[inline(always)]
            |room| {
                let end = sign + (point - first - 1) % DIGITS + 1;
                room[0] = b'-';
                room[sign..][..DIGITS].copy_from_slice(&text[first..][..DIGITS]);
                if decimals == 0 {
                    return end;
                }
                room[end] = b'.';
                room[end + 1..][..DIGITS].copy_from_slice(&text[point..][..DIGITS]);
                end + 1 + decimals
            },
        );
    }
}
