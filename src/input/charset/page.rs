//! Look-up tables for a charset with one byte for each character.

use super::{Undecodable, Unencodable, check_utf8};

/// Stands in [`Page::ascii`] for every character outside ASCII.
pub const NOT_ASCII: u8 = 0x80;
const EBCDIC_NL: u8 = 0x15;
/// Bytes are translated in runs of this length, and a run that is all ASCII needs no second look.
const RUN: usize = 64;

#[derive(Debug)]
pub struct Page {
    /// The character of each byte in UTF-8, with its length.
    utf8: [Option<([u8; 4], u8)>; 256],
    /// The ASCII character of each byte, or `0x80` if it has another or none.
    pub ascii: [u8; 256],
    /// The byte of each ASCII character. Every page has them all.
    pub codes: [u8; 128],
    /// The bytes of the other characters, sorted by character.
    others: Vec<(char, u8)>,
    extends_ascii: bool,
}

impl Page {
    pub(super) fn new(character_of: impl Fn(u8) -> Option<char>) -> Self {
        let mut page = Self {
            utf8: [None; 256],
            ascii: [NOT_ASCII; 256],
            codes: [0; 128],
            others: Vec::new(),
            extends_ascii: false,
        };
        for byte in 0..=u8::MAX {
            if let Some(character) = character_of(byte) {
                page.assign(byte, character);
            }
        }
        page.others.sort_unstable();
        page.extends_ascii = page.codes.iter().copied().eq(0..128);
        page
    }

    /// NL and LF both read as a line feed, and a line feed is written as NL, as in Java's IBM037.
    pub(super) fn ebcdic(code_points: &[u16; 256]) -> Self {
        let mut page = Self::new(|byte| {
            char::from_u32(code_points[usize::from(byte)].into())
                .filter(|&character| character != char::REPLACEMENT_CHARACTER)
        });
        page.assign(EBCDIC_NL, '\n');
        page
    }

    fn assign(&mut self, byte: u8, character: char) {
        let mut utf8 = [0; 4];
        let length = character.encode_utf8(&mut utf8).len() as u8;
        self.utf8[usize::from(byte)] = Some((utf8, length));
        if character.is_ascii() {
            self.ascii[usize::from(byte)] = character as u8;
            self.codes[character as usize] = byte;
        } else {
            self.others.push((character, byte));
        }
    }

    /// Gives the text to `emit`, piece by piece.
    #[inline]
    pub(super) fn decode(
        &self,
        bytes: &[u8],
        mut emit: impl FnMut(&str),
    ) -> Result<(), Undecodable> {
        if self.extends_ascii && bytes.is_ascii() {
            return check_utf8(bytes).map(emit);
        }
        let mut translated = [0; RUN];
        for (index, run) in bytes.chunks(RUN).enumerate() {
            for (ascii, &byte) in translated.iter_mut().zip(run) {
                *ascii = self.ascii[usize::from(byte)];
            }
            // `NOT_ASCII` is no UTF-8, so one check finds it and makes text of a run without it.
            match str::from_utf8(&translated[..run.len()]) {
                Ok(text) => emit(text),
                Err(_) => emit(self.decode_run(run, index * RUN, &mut [0; _])?),
            }
        }
        Ok(())
    }

    fn decode_run<'a>(
        &self,
        run: &[u8],
        start: usize,
        buffer: &'a mut [u8; 4 * RUN],
    ) -> Result<&'a str, Undecodable> {
        let mut end = 0;
        for (offset, &byte) in (start..).zip(run) {
            let (utf8, length) = self.utf8[usize::from(byte)].ok_or(Undecodable { offset })?;
            buffer[end..end + 4].copy_from_slice(&utf8);
            end += usize::from(length);
        }
        check_utf8(&buffer[..end])
    }

    pub fn encode(&self, text: &str, bytes: &mut Vec<u8>) -> Result<(), Unencodable> {
        if !text.is_ascii() {
            for (offset, character) in text.char_indices() {
                bytes.push(self.code(character).ok_or(Unencodable { offset })?);
            }
        } else if self.extends_ascii {
            bytes.extend_from_slice(text.as_bytes());
        } else {
            bytes.extend(text.bytes().map(|c| self.codes[usize::from(c & 0x7f)]));
        }
        Ok(())
    }

    fn code(&self, character: char) -> Option<u8> {
        self.codes.get(character as usize).copied().or_else(|| {
            let found = self.others.binary_search_by_key(&character, |pair| pair.0);
            Some(self.others[found.ok()?].1)
        })
    }
}
