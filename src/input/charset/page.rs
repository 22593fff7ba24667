//! Look-up tables for a charset with one byte for each character.

use super::{Undecodable, Unencodable};

/// Stands in [`Page::ascii`] for every character outside ASCII.
pub const NOT_ASCII: u8 = 0x80;
pub const EBCDIC_NL: u8 = 0x15;
/// Bytes are translated in runs of this length, and a run that is all ASCII needs no second look.
const RUN: usize = 64;

#[derive(Debug)]
pub struct Page {
    /// The character of each byte.
    pub characters: [Option<char>; 256],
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
            characters: std::array::from_fn(|byte| character_of(byte as u8)),
            ascii: [NOT_ASCII; 256],
            codes: [0; 128],
            others: Vec::new(),
            extends_ascii: false,
        };
        for byte in 0..=u8::MAX {
            match page.characters[usize::from(byte)] {
                Some(character) if character.is_ascii() => {
                    page.ascii[usize::from(byte)] = character as u8;
                    page.codes[character as usize] = byte;
                }
                Some(character) => page.others.push((character, byte)),
                None => {}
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
        page.characters[usize::from(EBCDIC_NL)] = Some('\n');
        page.ascii[usize::from(EBCDIC_NL)] = b'\n';
        page.codes[usize::from(b'\n')] = EBCDIC_NL;
        page
    }

    /// Appends UTF-8.
    #[inline]
    pub fn decode(&self, bytes: &[u8], utf8: &mut Vec<u8>) -> Result<(), Undecodable> {
        if self.extends_ascii && bytes.is_ascii() {
            utf8.extend_from_slice(bytes);
            return Ok(());
        }
        for (index, run) in bytes.chunks(RUN).enumerate() {
            let start = utf8.len();
            utf8.extend(run.iter().map(|&byte| self.ascii[usize::from(byte)]));
            if !utf8[start..].is_ascii() {
                utf8.truncate(start);
                self.decode_each(run, index * RUN, utf8)?;
            }
        }
        Ok(())
    }

    fn decode_each(&self, run: &[u8], start: usize, utf8: &mut Vec<u8>) -> Result<(), Undecodable> {
        for (offset, &byte) in (start..).zip(run) {
            match self.characters[usize::from(byte)].ok_or(Undecodable { offset })? {
                ascii @ '\0'..='\x7f' => utf8.push(ascii as u8),
                other => utf8.extend_from_slice(other.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        Ok(())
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
