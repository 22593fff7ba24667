//! Zoned, packed and binary numbers.

use super::digits::{CAPACITY, Digits};
use super::{Decoding, Flaw};
use crate::input::copybook::picture::Precision;
use crate::input::copybook::syntax::SignClause;

/// B and D are negative, and A, C, E and F positive, in a zone and in a packed number alike.
#[inline]
pub fn is_negative(sign: u8) -> Option<bool> {
    (sign >= 0xa).then_some((sign == 0xb) | (sign == 0xd))
}

#[inline]
pub fn packed(
    bytes: &[u8],
    precision: Precision,
    has_sign: bool,
    digits: &mut Digits,
) -> Result<(), Flaw> {
    for (pair, byte) in digits.buffer.as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [b'0' + (byte >> 4), b'0' + (byte & 0xf)];
    }
    digits.end = bytes.len() * 2;
    if has_sign {
        digits.end -= 1;
        let sign = std::mem::replace(&mut digits.buffer[digits.end], b'0') - b'0';
        digits.negative = is_negative(sign).ok_or(Flaw::NotPacked)?;
    }
    // Over the whole buffer, this is a few vector instructions and no loop.
    if digits
        .buffer
        .iter()
        .fold(false, |bad, &digit| bad | (digit > b'9'))
    {
        return Err(Flaw::NotPacked);
    }
    digits.start = digits.end - usize::from(precision.digits);
    if digits.start == 1 && digits.buffer[0] != b'0' {
        return Err(Flaw::PackedExceedsPicture);
    }
    Ok(())
}

impl Decoding {
    /// The ASCII digit of a byte that also carries a sign, and whether that is negative. In ASCII,
    /// `{`, `}` and `A` to `R` are translated EBCDIC, and `p` to `y` come from open-systems compilers.
    #[inline]
    pub(super) fn overpunch(byte: u8, is_ebcdic: bool) -> Option<(u8, bool)> {
        let (digit, negative) = match byte {
            _ if is_ebcdic => (byte & 0xf, is_negative(byte >> 4)?),
            b'0'..=b'9' => (byte - b'0', false),
            b'{' => (0, false),
            b'}' => (0, true),
            b'A'..=b'I' => (byte - b'A' + 1, false),
            b'J'..=b'R' => (byte - b'J' + 1, true),
            b'p'..=b'y' => (byte - b'p', true),
            _ => return None,
        };
        (digit <= 9).then_some((b'0' + digit, negative))
    }

    #[inline]
    pub(super) fn zoned(
        &self,
        bytes: &[u8],
        precision: Precision,
        sign: SignClause,
        digits: &mut Digits,
    ) -> Result<(), Flaw> {
        digits.end = bytes.len() - usize::from(sign.separate);
        let mut bytes = bytes;
        if self.options.pad_numbers {
            let is_filled = |byte: &u8| *byte != self.blank;
            let first = bytes.iter().position(is_filled).ok_or(Flaw::Blank)?;
            let last = bytes.iter().rposition(is_filled).unwrap_or(first);
            bytes = &bytes[first..=last];
        }
        let split = if sign.leading {
            bytes.split_first()
        } else {
            bytes.split_last()
        };
        let (&signed, rest) = split
            .filter(|(_, rest)| !(sign.separate && rest.is_empty()))
            .ok_or(Flaw::BadDigit)?;
        let rest_end = digits.end - usize::from(!sign.separate && !sign.leading);
        let rest_start = rest_end - rest.len();
        let zero = if self.is_ebcdic { 0xf0 } else { b'0' };
        let mut is_bad = false;
        for (place, byte) in digits.buffer[rest_start..rest_end].iter_mut().zip(rest) {
            let digit = byte.wrapping_sub(zero);
            is_bad |= digit > 9;
            *place = digit.wrapping_add(b'0');
        }
        if is_bad {
            return Err(Flaw::BadDigit);
        }
        if sign.separate {
            digits.negative = match self.plain[usize::from(signed)] {
                b'+' => false,
                b'-' => true,
                _ => return Err(Flaw::BadSign),
            };
        } else {
            let (digit, negative) = Self::overpunch(signed, self.is_ebcdic).ok_or(Flaw::BadSign)?;
            // In an unsigned number such a byte is as likely a stray letter as a sign.
            if !precision.signed && signed & 0xf0 != zero {
                return Err(Flaw::SignInUnsigned);
            }
            digits.buffer[if sign.leading {
                rest_start - 1
            } else {
                rest_end
            }] = digit;
            digits.negative = negative;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn binary(
        &self,
        bytes: &[u8],
        precision: Precision,
        native: bool,
        digits: &mut Digits,
    ) -> Result<(), Flaw> {
        let add = |value: u128, &byte: &u8| value << 8 | u128::from(byte);
        let bits = match native && self.options.native_is_little_endian {
            true => bytes.iter().rev().fold(0, add),
            false => bytes.iter().fold(0, add),
        };
        let unused = 128 - 8 * bytes.len();
        let signed = ((bits << unused) as i128) >> unused;
        digits.negative = precision.signed && signed < 0;
        let magnitude = if digits.negative {
            signed.unsigned_abs()
        } else {
            bits
        };
        let mut buffer = itoa::Buffer::new();
        let text = match u64::try_from(magnitude) {
            Ok(small) => buffer.format(small),
            Err(_) => buffer.format(magnitude),
        };
        let pictured = usize::from(precision.digits);
        if text.len() > pictured && !native && !self.options.binary_exceeds_picture {
            return Err(Flaw::BinaryExceedsPicture);
        }
        digits.buffer[CAPACITY - text.len()..].copy_from_slice(text.as_bytes());
        (digits.start, digits.end) = (CAPACITY - text.len().max(pictured), CAPACITY);
        Ok(())
    }
}
