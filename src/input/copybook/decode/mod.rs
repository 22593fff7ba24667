//! The bytes of one elementary item to its value.

mod digits;
mod edited;
mod flaw;
mod float;
mod integer;
#[cfg(test)]
mod tests;
mod text;
mod usual;

use digits::Digits;
pub use flaw::Flaw;

use super::options::{CopybookOptions, FloatFormat};
use super::picture::Precision;
use super::storage::Storage;
use crate::input::Charset;
use crate::input::fields::{Form, Kind, Pen};

#[derive(Debug)]
pub struct Decoding {
    pub charset: Charset,
    pub options: CopybookOptions,
    is_ebcdic: bool,
    blank: u8,
    /// See [`text::plain_characters`].
    plain: [u8; 256],
    /// See [`edited::symbols`].
    symbols: [u8; 256],
    pub nulls: Vec<String>,
    /// Some null text starts as a number does.
    has_numeric_null: bool,
}

impl Decoding {
    pub fn new(charset: Charset, options: &CopybookOptions, nulls: &[String]) -> Self {
        let is_ebcdic = charset.is_ebcdic();
        Self {
            charset,
            options: options.clone(),
            is_ebcdic,
            blank: if is_ebcdic { 0x40 } else { b' ' },
            plain: text::plain_characters(charset, options.low_values),
            symbols: edited::symbols(charset),
            nulls: nulls.to_vec(),
            has_numeric_null: nulls
                .iter()
                .any(|null| matches!(null.as_bytes(), [b'-' | b'0'..=b'9', ..])),
        }
    }

    pub fn blank(&self) -> u8 {
        self.blank
    }

    /// Whether the bytes are all blanks and low-values.
    pub fn is_padding(&self, bytes: &[u8]) -> bool {
        text::trim(bytes, self.blank).is_empty()
    }

    /// Appends the value of the last `length` bytes as UTF-8, or nothing if it is null. After a
    /// flaw, a part of it may have been appended.
    #[inline(always)]
    pub fn value(
        &self,
        storage: &Storage,
        bytes: &[u8],
        length: usize,
        form: Form,
        pen: &mut Pen,
    ) -> Result<Kind, Flaw> {
        if self.nulls.is_empty() {
            return self.write(storage, bytes, length, form, pen);
        }
        self.value_or_null(storage, &bytes[bytes.len() - length..], form, pen)
    }

    #[inline(never)]
    fn value_or_null(
        &self,
        storage: &Storage,
        bytes: &[u8],
        form: Form,
        pen: &mut Pen,
    ) -> Result<Kind, Flaw> {
        let start = pen.len();
        let written = self.write_apart(storage, bytes, form, pen);
        let is_settled = written == Ok(Kind::Number) && !self.has_numeric_null;
        if !is_settled && self.is_null(storage, bytes, pen) {
            pen.truncate(start);
            return Ok(Kind::Null);
        }
        written
    }

    #[inline(always)]
    fn write(
        &self,
        storage: &Storage,
        bytes: &[u8],
        length: usize,
        form: Form,
        pen: &mut Pen,
    ) -> Result<Kind, Flaw> {
        let own = &bytes[bytes.len() - length..];
        if let Storage::Text = storage {
            self.text(own, pen).map(|()| Kind::Text)
        } else if form == Form::Typed && self.usual_number(storage, bytes, length, pen).is_some() {
            Ok(Kind::Number)
        } else {
            pen.as_vec(|out| self.write_in_full(storage, own, form, out))
        }
    }

    /// One copy of `write` for all callers but the walk itself.
    #[inline(never)]
    fn write_apart(
        &self,
        storage: &Storage,
        bytes: &[u8],
        form: Form,
        pen: &mut Pen,
    ) -> Result<Kind, Flaw> {
        self.write(storage, bytes, bytes.len(), form, pen)
    }

    /// A table's counter, which is never null.
    #[inline]
    pub fn count(&self, storage: &Storage, bytes: &[u8], scratch: &mut Pen) -> Result<usize, Flaw> {
        let start = scratch.len();
        self.write_apart(storage, bytes, Form::Typed, scratch)?;
        let count = scratch
            .since(start)
            .iter()
            .try_fold(0usize, |count, &digit| {
                count
                    .checked_mul(10)?
                    .checked_add(usize::from(digit.checked_sub(b'0')?))
            });
        scratch.truncate(start);
        Ok(count.unwrap_or(usize::MAX))
    }

    /// A number equals a null text in either of its forms, and so do bytes that are no number.
    fn is_null(&self, storage: &Storage, bytes: &[u8], scratch: &mut Pen) -> bool {
        let start = scratch.len();
        let mut equals = |storage: &Storage, form| {
            let written = self.write_apart(storage, bytes, form, scratch);
            let is_listed = self
                .nulls
                .iter()
                .any(|null| null.as_bytes() == scratch.since(start));
            scratch.truncate(start);
            written.map(|written| (written, is_listed))
        };
        let otherwise = match (equals(storage, Form::Typed), storage) {
            (Ok((Kind::Number, false)), _) => equals(storage, Form::Text),
            (Err(_), Storage::Edited(edited)) if edited.national => {
                equals(&Storage::NationalText, Form::Text)
            }
            (Err(_), _) => equals(&Storage::Text, Form::Text),
            (found, _) => found,
        };
        otherwise.is_ok_and(|(_, is_listed)| is_listed)
    }

    #[inline(never)]
    fn write_in_full(
        &self,
        storage: &Storage,
        bytes: &[u8],
        form: Form,
        out: &mut Vec<u8>,
    ) -> Result<Kind, Flaw> {
        let mut digits = Digits::new();
        let (read, precision): (_, Precision) = match storage {
            Storage::Text => {
                return Pen::append_to(out, |pen| self.text(bytes, pen)).map(|()| Kind::Text);
            }
            Storage::NationalText => return self.national_text(bytes, out).map(|()| Kind::Text),
            Storage::Utf8Text => return self.utf8_text(bytes, out).map(|()| Kind::Text),
            Storage::Float => return self.float(bytes, out).map(|()| Kind::Number),
            &Storage::Zoned(precision, sign) => {
                (self.zoned(bytes, precision, sign, &mut digits), precision)
            }
            &Storage::Packed {
                precision,
                has_sign,
            } => (
                integer::packed(bytes, precision, has_sign, &mut digits),
                precision,
            ),
            &Storage::Binary { precision, native } => (
                self.binary(bytes, precision, native, &mut digits),
                precision,
            ),
            Storage::Edited(edited) if edited.has_exponent => {
                return self.scientific(edited, bytes, out).map(|()| Kind::Number);
            }
            Storage::Edited(edited) => (self.edited(edited, bytes, &mut digits), edited.precision),
        };
        if let Err(flaw) = read {
            return Err(self.explain(flaw, storage, bytes));
        }
        if digits.negative && !precision.signed {
            return Err(Flaw::SignInUnsigned);
        }
        digits.write(precision.scale, form, out);
        Ok(if form == Form::Typed {
            Kind::Number
        } else {
            Kind::Text
        })
    }

    /// Looks for the likely cause of a number that does not decode.
    #[cold]
    fn explain(&self, flaw: Flaw, storage: &Storage, bytes: &[u8]) -> Flaw {
        let other_digits = if self.is_ebcdic {
            0x30..=0x39
        } else {
            0xf0..=0xf9
        };
        let foreign = bytes
            .iter()
            .filter(|byte| other_digits.contains(*byte))
            .count();
        if self.is_padding(bytes) && flaw != Flaw::BinaryExceedsPicture {
            Flaw::Blank
        } else if !storage.is_display() {
            flaw
        } else if foreign * 2 > bytes.len() {
            if self.is_ebcdic {
                Flaw::AsciiDigits
            } else {
                Flaw::EbcdicDigits
            }
        } else if !self.options.pad_numbers
            && [bytes.first(), bytes.last()].contains(&Some(&self.blank))
        {
            Flaw::Padded
        } else {
            flaw
        }
    }

    fn float(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Flaw> {
        match self.options.float {
            Some(FloatFormat::Ieee) => {
                float::ieee(bytes, self.options.native_is_little_endian, out)
            }
            _ => float::hexadecimal(bytes, out),
        }
    }
}
