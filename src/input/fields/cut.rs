//! Parts of a record that need no format: the whole, what stands around a key separator, columns.

use std::ops::Range;

use memchr::memmem::Finder;

use super::{BadRecord, BindError, Columns};
use crate::input::Charset;

#[cold]
pub fn undecodable(charset: Charset, offset: usize) -> BadRecord {
    let name = charset.name();
    BadRecord::new(format!(
        "this is not {name} text; name the file's charset with -SENC, or send its bytes with \
         -VS bytearray"
    ))
    .at_offset(offset)
}

/// Text in the bytes that it has within a record: with no byte order mark.
pub fn as_in_record(text: &str, charset: Charset) -> Option<Vec<u8>> {
    let charset = if charset == Charset::UTF16 {
        Charset::UTF16BE
    } else {
        charset
    };
    let mut bytes = Vec::new();
    charset.encode(text, &mut bytes).ok().map(|()| bytes)
}

#[derive(Clone, Debug)]
pub struct KeySeparator {
    finder: Finder<'static>,
    /// The size of the charset's code units, at whose boundaries alone a match counts.
    unit: usize,
}

impl KeySeparator {
    pub(super) fn new(text: &str, charset: Charset) -> Result<Self, BindError> {
        let bytes = as_in_record(text, charset).filter(|bytes| !bytes.is_empty());
        let bytes = bytes.ok_or_else(|| {
            BindError::new(format!(
                "the key separator is no text in {}",
                charset.name()
            ))
            .fix("give -KSEP one or more characters that the file's charset has")
            .about(text)
        })?;
        Ok(Self {
            finder: Finder::new(&bytes).into_owned(),
            unit: if charset.is_utf16() { 2 } else { 1 },
        })
    }

    /// The first occurrence.
    #[inline]
    pub fn find(&self, record: &[u8]) -> Option<Range<usize>> {
        let needle = self.finder.needle();
        let start = match needle {
            [byte] => memchr::memchr(*byte, record),
            _ if self.unit == 1 => self.finder.find(record),
            _ => (record.windows(needle.len()).step_by(self.unit))
                .position(|window| window == needle)
                .map(|units| units * self.unit),
        }?;
        Some(start..start + needle.len())
    }
}

#[derive(Clone, Debug)]
pub enum Cut {
    Whole,
    Key(Box<KeySeparator>),
    /// What follows the separator, or the whole of a record that has none.
    Rest(Box<KeySeparator>),
    Bytes(Columns),
    /// Columns of a charset whose characters differ in size.
    Characters(Columns, Charset),
}

impl Cut {
    /// `None` if the record lacks this part, or some of it.
    #[inline]
    pub fn locate(&self, record: &[u8]) -> Option<Range<usize>> {
        match self {
            Self::Whole => Some(0..record.len()),
            Self::Key(separator) => Some(0..separator.find(record)?.start),
            Self::Rest(separator) => {
                Some(separator.find(record).map_or(0, |found| found.end)..record.len())
            }
            Self::Bytes(columns) => Some(columns.range()).filter(|range| range.end <= record.len()),
            Self::Characters(columns, charset) => {
                let start = length_of(columns.offset, record, *charset)?;
                Some(start..start + length_of(columns.length, &record[start..], *charset)?)
            }
        }
    }

    pub fn is_columns(&self) -> bool {
        matches!(self, Self::Bytes(_) | Self::Characters(..))
    }
}

/// The bytes that the first `characters` of UTF-8 or UTF-16 take.
#[inline]
fn length_of(characters: usize, bytes: &[u8], charset: Charset) -> Option<usize> {
    if charset.is_utf8() {
        if bytes.get(..characters)?.is_ascii() {
            return Some(characters);
        }
        let starts = (0..bytes.len()).filter(|&at| bytes[at] & 0xc0 != 0x80);
        return starts.chain([bytes.len()]).nth(characters);
    }
    let high = usize::from(charset == Charset::UTF16LE);
    let units = bytes.as_chunks::<2>().0;
    let starts = (0..units.len()).filter(|&at| units[at][high] & 0xfc != 0xdc);
    Some(2 * starts.chain([units.len()]).nth(characters)?)
}
