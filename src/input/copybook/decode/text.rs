//! Text, without its trailing blanks and low-values.

use super::{Decoding, Flaw};
use crate::input::Charset;
use crate::input::charset::NOT_ASCII;
use crate::input::copybook::options::LowValues;
use crate::input::fields::Pen;

/// The ASCII character of each byte, or [`NOT_ASCII`] where it has none or needs a second look.
pub fn plain_characters(charset: Charset, low_values: LowValues) -> [u8; 256] {
    let mut plain = match charset.page() {
        Some(page) => page.ascii,
        None => std::array::from_fn(|byte| (byte as u8).min(NOT_ASCII)),
    };
    if low_values != LowValues::Keep {
        plain[0] = NOT_ASCII;
    }
    plain
}

/// A blank is a single bit in ASCII and in EBCDIC, so one mask finds it and low-values, a word at a time.
#[inline]
pub fn trim(mut bytes: &[u8], blank: u8) -> &[u8] {
    let mask = u64::from_ne_bytes([!blank; 8]);
    while let Some((rest, &word)) = bytes.split_last_chunk() {
        let filled = u64::from_le_bytes(word) & mask;
        if filled != 0 {
            return &bytes[..bytes.len() - filled.leading_zeros() as usize / 8];
        }
        bytes = rest;
    }
    while let [rest @ .., last] = bytes
        && last & !blank == 0
    {
        bytes = rest;
    }
    bytes
}

impl Decoding {
    #[inline(never)]
    pub(super) fn text(&self, bytes: &[u8], pen: &mut Pen) -> Result<(), Flaw> {
        let bytes = trim(bytes, self.blank);
        let mut seen = 0;
        pen.write(bytes.len(), |room| {
            for (character, &byte) in room.iter_mut().zip(bytes) {
                *character = self.plain[usize::from(byte)];
                seen |= *character;
            }
            if seen & NOT_ASCII == 0 {
                bytes.len()
            } else {
                0
            }
        });
        if seen & NOT_ASCII == 0 {
            return Ok(());
        }
        pen.as_vec(|out| self.transcode(self.charset, bytes, Flaw::Undecodable, out))
    }

    pub(super) fn national_text(&self, mut bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Flaw> {
        while let [rest @ .., 0, 0 | b' '] = bytes {
            bytes = rest;
        }
        self.transcode(Charset::UTF16BE, bytes, Flaw::NotUnicode, out)
    }

    pub(super) fn utf8_text(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Flaw> {
        self.transcode(Charset::UTF8, trim(bytes, b' '), Flaw::NotUnicode, out)
    }

    #[inline(never)]
    fn transcode(
        &self,
        charset: Charset,
        bytes: &[u8],
        flaw: Flaw,
        out: &mut Vec<u8>,
    ) -> Result<(), Flaw> {
        let start = out.len();
        charset.decode_to_utf8(bytes, out).map_err(|_| flaw)?;
        let mut low_values = out[start..].iter_mut().filter(|byte| **byte == 0);
        match self.options.low_values {
            LowValues::Reject if low_values.next().is_some() => return Err(Flaw::LowValues),
            LowValues::Space => low_values.for_each(|byte| *byte = b' '),
            _ => {}
        }
        Ok(())
    }
}
