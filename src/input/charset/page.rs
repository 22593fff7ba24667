//! Look-up tables for a charset with one byte for each character.

use encoding_rs::Encoding;

use super::{Undecodable, Unencodable};

/// Stands in [`Page::ascii`] for every character outside ASCII.
pub const NOT_ASCII: u8 = 0x80;
const EBCDIC_NL: u8 = 0x15;
/// Bytes are translated in runs of this length, and a run that is all ASCII needs no second look.
const RUN: usize = 8;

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

    pub(super) fn decode(&self, bytes: &[u8], utf8: &mut Vec<u8>) -> Result<(), Undecodable> {
        let (runs, rest) = bytes.as_chunks::<RUN>();
        for (index, run) in runs.iter().enumerate() {
            let ascii = match self.extends_ascii {
                true => u64::from_le_bytes(*run),
                false => u64::from_le_bytes(run.map(|byte| self.ascii[usize::from(byte)])),
            };
            if ascii & u64::from_le_bytes([NOT_ASCII; RUN]) == 0 {
                utf8.extend_from_slice(&ascii.to_le_bytes());
            } else {
                self.decode_run(run, index * RUN, utf8)?;
            }
        }
        self.decode_run(rest, runs.len() * RUN, utf8)
    }

    #[inline]
    fn decode_run(&self, run: &[u8], start: usize, utf8: &mut Vec<u8>) -> Result<(), Undecodable> {
        let mut end = utf8.len();
        utf8.extend_from_slice(&[0; 4 * RUN]);
        let room = utf8.as_mut_slice();
        for (offset, &byte) in (start..).zip(run) {
            let (character, length) = self.utf8[usize::from(byte)].ok_or(Undecodable { offset })?;
            room[end..end + 4].copy_from_slice(&character);
            end += usize::from(length);
        }
        utf8.truncate(end);
        Ok(())
    }

    pub fn encode(&self, text: &str, bytes: &mut Vec<u8>) -> Result<(), Unencodable> {
        let mut offset = 0;
        while offset < text.len() {
            let rest = &text.as_bytes()[offset..];
            let ascii = &rest[..Encoding::ascii_valid_up_to(rest)];
            if self.extends_ascii {
                bytes.extend_from_slice(ascii);
            } else {
                bytes.extend(ascii.iter().map(|&it| self.codes[usize::from(it & 0x7f)]));
            }
            offset += ascii.len();
            for character in text[offset..].chars().take_while(|it| !it.is_ascii()) {
                bytes.push(self.code(character).ok_or(Unencodable { offset })?);
                offset += character.len_utf8();
            }
        }
        Ok(())
    }

    /// Of a character outside ASCII.
    fn code(&self, character: char) -> Option<u8> {
        let found = self.others.binary_search_by_key(&character, |pair| pair.0);
        Some(self.others[found.ok()?].1)
    }
}
