//! Finds ASCII punctuation in any charset, without decoding it.

use memchr::{memchr, memchr_iter, memchr2};

use crate::input::Charset;
use crate::input::charset::{NOT_ASCII, Page};

const EBCDIC_LF: u8 = 0x25;

#[derive(Clone, Copy, Debug)]
pub enum Alphabet {
    Ascii,
    Ebcdic(&'static Page),
    /// With the index of the low byte in a code unit.
    Utf16(usize),
}

impl Alphabet {
    pub fn of(charset: Charset) -> Self {
        match charset.page() {
            _ if charset.extends_ascii() => Self::Ascii,
            Some(page) => Self::Ebcdic(page),
            None => Self::Utf16(usize::from(charset != Charset::UTF16LE)),
        }
    }

    /// Bytes in a code unit.
    #[inline(always)]
    pub fn width(self) -> usize {
        match self {
            Self::Utf16(_) => 2,
            _ => 1,
        }
    }

    /// The ASCII character at an offset, a value above 127 for any other, or `None` past the end.
    #[inline(always)]
    pub fn at(self, bytes: &[u8], offset: usize) -> Option<u8> {
        match self {
            Self::Ascii => bytes.get(offset).copied(),
            Self::Ebcdic(page) => Some(page.ascii[usize::from(*bytes.get(offset)?)]),
            Self::Utf16(low) => {
                let unit = bytes.get(offset..offset + 2)?;
                Some(if unit[1 - low] == 0 {
                    unit[low]
                } else {
                    NOT_ASCII
                })
            }
        }
    }

    #[inline(always)]
    pub fn before(self, bytes: &[u8], offset: usize) -> Option<u8> {
        self.at(bytes, offset.checked_sub(self.width())?)
    }

    /// The offset of the next such character. `from` is the start of a code unit.
    #[inline(always)]
    pub fn find(self, bytes: &[u8], from: usize, ascii: u8) -> Option<usize> {
        let rest = bytes.get(from..)?;
        let found = match self {
            Self::Ascii => memchr(ascii, rest),
            Self::Ebcdic(page) => match page.codes[usize::from(ascii)] {
                code if ascii == b'\n' => memchr2(code, EBCDIC_LF, rest),
                code => memchr(code, rest),
            },
            Self::Utf16(_) => memchr_iter(ascii, rest)
                .map(|offset| offset & !1)
                .find(|&unit| self.at(rest, unit) == Some(ascii)),
        };
        Some(from + found?)
    }

    pub fn characters(self, bytes: &[u8]) -> impl Iterator<Item = u8> {
        let units = bytes.chunks(self.width());
        units.map(move |unit| self.at(unit, 0).unwrap_or(NOT_ASCII))
    }

    pub fn count_line_ends(self, bytes: &[u8]) -> u32 {
        match self {
            Self::Ascii => memchr_iter(b'\n', bytes).count() as u32,
            _ => self.characters(bytes).filter(|&one| one == b'\n').count() as u32,
        }
    }

    pub fn push(self, ascii: u8, bytes: &mut Vec<u8>) {
        match self {
            Self::Ascii => bytes.push(ascii),
            Self::Ebcdic(page) => bytes.push(page.codes[usize::from(ascii)]),
            Self::Utf16(0) => bytes.extend([ascii, 0]),
            Self::Utf16(_) => bytes.extend([0, ascii]),
        }
    }
}
