//! A number as its decimal digits. No arithmetic touches them, so they stay exact at any length.

use crate::input::fields::Form;

/// The 39 digits of a 128-bit integer, or the 40 half-bytes of the longest packed number.
pub const CAPACITY: usize = 40;

pub struct Digits {
    /// ASCII, at `start..end`.
    pub buffer: [u8; CAPACITY],
    pub start: usize,
    pub end: usize,
    pub negative: bool,
}

impl Digits {
    /// The buffer starts as zeros, so a decoder may leave leading places alone.
    #[inline]
    pub fn new() -> Self {
        Self {
            buffer: [b'0'; CAPACITY],
            start: 0,
            end: 0,
            negative: false,
        }
    }

    pub fn push(&mut self, digit: u8) {
        if let Some(place) = self.buffer.get_mut(self.end) {
            *place = digit;
            self.end += 1;
        }
    }

    /// The typed form is a JSON number, and the text form keeps its leading zeros.
    #[inline]
    pub fn write(&self, scale: i8, form: Form, out: &mut Vec<u8>) {
        let digits = &self.buffer[self.start..self.end];
        let zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
        let is_zero = zeros == digits.len();
        if self.negative && !is_zero {
            out.push(b'-');
        }
        let decimals = scale.max(0) as usize;
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
        let whole = if form == Form::Typed {
            &whole[zeros.min(whole.len())..]
        } else {
            whole
        };
        if whole.is_empty() {
            out.push(b'0');
        } else {
            out.extend_from_slice(whole);
            if scale < 0 {
                out.resize(out.len() + usize::from(scale.unsigned_abs()), b'0');
            }
        }
        if decimals > 0 {
            out.push(b'.');
            if decimals > fraction.len() {
                out.resize(out.len() + decimals - fraction.len(), b'0');
            }
            out.extend_from_slice(fraction);
        }
    }
}
