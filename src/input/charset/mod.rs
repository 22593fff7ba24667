//! Charsets, strict in both directions: nothing is ever replaced.

mod ebcdic;
mod page;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::OnceLock;

use encoding_rs::{self as web, Encoding};

pub use page::{NOT_ASCII, Page};

/// The pages that extend ASCII. The web standard folds some ISO pages into their Windows
/// relatives, which differ from them only in the bytes 80 to 9F.
static ASCII_PAGES: [(&str, &Encoding); 25] = [
    ("US-ASCII", web::WINDOWS_1252),
    ("ISO-8859-1", web::WINDOWS_1252),
    ("ISO-8859-2", web::ISO_8859_2),
    ("ISO-8859-3", web::ISO_8859_3),
    ("ISO-8859-4", web::ISO_8859_4),
    ("ISO-8859-5", web::ISO_8859_5),
    ("ISO-8859-6", web::ISO_8859_6),
    ("ISO-8859-7", web::ISO_8859_7),
    ("ISO-8859-8", web::ISO_8859_8),
    ("ISO-8859-9", web::WINDOWS_1254),
    ("ISO-8859-10", web::ISO_8859_10),
    ("ISO-8859-11", web::WINDOWS_874),
    ("ISO-8859-13", web::ISO_8859_13),
    ("ISO-8859-14", web::ISO_8859_14),
    ("ISO-8859-15", web::ISO_8859_15),
    ("ISO-8859-16", web::ISO_8859_16),
    ("windows-1250", web::WINDOWS_1250),
    ("windows-1251", web::WINDOWS_1251),
    ("windows-1252", web::WINDOWS_1252),
    ("windows-1253", web::WINDOWS_1253),
    ("windows-1254", web::WINDOWS_1254),
    ("windows-1255", web::WINDOWS_1255),
    ("windows-1256", web::WINDOWS_1256),
    ("windows-1257", web::WINDOWS_1257),
    ("windows-1258", web::WINDOWS_1258),
];

/// The offset of the first byte that is no text in the charset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecodable {
    pub offset: usize,
}

/// The offset in the text of the first character that the charset lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unencodable {
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Charset(Kind);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Kind {
    #[default]
    Utf8,
    /// A byte order mark tells the order.
    Utf16,
    Utf16Be,
    Utf16Le,
    Ascii(u8),
    Ebcdic(u8),
}

impl Charset {
    pub const UTF8: Self = Self(Kind::Utf8);
    pub const UTF16: Self = Self(Kind::Utf16);
    pub const UTF16BE: Self = Self(Kind::Utf16Be);
    pub const UTF16LE: Self = Self(Kind::Utf16Le);
    pub const IBM037: Self = Self(Kind::Ebcdic(0));

    pub fn all() -> impl Iterator<Item = Self> {
        [Kind::Utf8, Kind::Utf16, Kind::Utf16Be, Kind::Utf16Le]
            .into_iter()
            .chain((0..ASCII_PAGES.len() as u8).map(Kind::Ascii))
            .chain((0..ebcdic::PAGES.len() as u8).map(Kind::Ebcdic))
            .map(Self)
    }

    /// Takes the usual spellings: `utf8`, `latin1`, `cp1252`, `IBM-1047`, `cp037`, `037`.
    pub fn from_name(name: &str) -> Option<Self> {
        let wanted = spelling(name);
        Self::all().find(|charset| spelling(charset.name()) == wanted)
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Utf8 => "UTF-8",
            Kind::Utf16 => "UTF-16",
            Kind::Utf16Be => "UTF-16BE",
            Kind::Utf16Le => "UTF-16LE",
            Kind::Ascii(index) => ASCII_PAGES[usize::from(index)].0,
            Kind::Ebcdic(index) => ebcdic::PAGES[usize::from(index)].0,
        }
    }

    #[inline]
    pub fn is_utf8(self) -> bool {
        self.0 == Kind::Utf8
    }

    #[inline]
    pub fn is_utf16(self) -> bool {
        matches!(self.0, Kind::Utf16 | Kind::Utf16Be | Kind::Utf16Le)
    }

    #[inline]
    pub fn is_ebcdic(self) -> bool {
        matches!(self.0, Kind::Ebcdic(_))
    }

    /// Whether ASCII text has the same bytes in this charset.
    #[inline]
    pub fn extends_ascii(self) -> bool {
        matches!(self.0, Kind::Utf8 | Kind::Ascii(_))
    }

    /// The tables of a charset with one byte for each character, built on first use.
    #[inline]
    pub fn page(self) -> Option<&'static Page> {
        static ASCII: [OnceLock<Box<Page>>; ASCII_PAGES.len()] = [const { OnceLock::new() }; _];
        static EBCDIC: [OnceLock<Box<Page>>; ebcdic::PAGES.len()] = [const { OnceLock::new() }; _];
        match self.0 {
            Kind::Ascii(index) => {
                let index = usize::from(index);
                Some(ASCII[index].get_or_init(|| Box::new(ascii_page(ASCII_PAGES[index]))))
            }
            Kind::Ebcdic(index) => {
                let index = usize::from(index);
                Some(EBCDIC[index].get_or_init(|| Box::new(Page::ebcdic(&ebcdic::PAGES[index].1))))
            }
            _ => None,
        }
    }

    /// Appends the text as UTF-8. After an error a part of it may have been appended.
    #[inline]
    pub fn decode_to_utf8(self, bytes: &[u8], utf8: &mut Vec<u8>) -> Result<(), Undecodable> {
        match (self.page(), self.0) {
            (Some(page), _) => page.decode(bytes, utf8),
            (None, Kind::Utf8) => check_utf8(bytes).map(|_| utf8.extend_from_slice(bytes)),
            (None, Kind::Utf16Le) => decode_utf16(web::UTF_16LE, bytes, utf8),
            (None, _) => decode_utf16(web::UTF_16BE, bytes, utf8),
        }
    }

    /// The bytes as text: themselves where they are UTF-8 already, or else decoded into `scratch`.
    #[inline]
    pub fn text<'a>(
        self,
        bytes: &'a [u8],
        scratch: &'a mut Vec<u8>,
    ) -> Result<&'a str, Undecodable> {
        if self.is_utf8() || (self.extends_ascii() && bytes.is_ascii()) {
            return check_utf8(bytes);
        }
        scratch.clear();
        self.decode_to_utf8(bytes, scratch)?;
        check_utf8(scratch)
    }

    /// Appends the text.
    pub fn decode(self, bytes: &[u8], text: &mut String) -> Result<(), Undecodable> {
        text.push_str(self.text(bytes, &mut Vec::new())?);
        Ok(())
    }

    /// Appends a whole text. Plain `UTF-16` starts it with a byte order mark, as Java does.
    pub fn encode(self, text: &str, bytes: &mut Vec<u8>) -> Result<(), Unencodable> {
        if self.0 == Kind::Utf16 && !text.is_empty() {
            bytes.extend_from_slice(&[0xfe, 0xff]);
        }
        match (self.page(), self.0) {
            (Some(page), _) => return page.encode(text, bytes),
            (None, Kind::Utf8) => bytes.extend_from_slice(text.as_bytes()),
            (None, Kind::Utf16Le) => encode_utf16(text, u16::to_le_bytes, bytes),
            (None, _) => encode_utf16(text, u16::to_be_bytes, bytes),
        }
        Ok(())
    }
}

impl fmt::Display for Charset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// What the spellings of one name have in common.
fn spelling(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace(['-', '_', ' '], "");
    let mut rest = name.as_str();
    for prefix in ["ebcdic", "ibm", "windows", "win", "ccsid", "cp", "iso"] {
        rest = rest.strip_prefix(prefix).unwrap_or(rest);
    }
    match rest.trim_start_matches('0') {
        "" if name == "ebcdic" => "37",
        "ascii" => "usascii",
        "latin1" => "88591",
        "latin2" => "88592",
        "latin9" => "885915",
        "utf8sig" | "utf8bom" => "utf8",
        other => other,
    }
    .to_owned()
}

fn ascii_page((name, encoding): (&str, &'static Encoding)) -> Page {
    Page::new(|byte| match byte {
        0..0x80 => Some(char::from(byte)),
        _ if name == "US-ASCII" => None,
        0x80..0xa0 if name.starts_with("ISO") => Some(char::from(byte)),
        // The web standard fills the holes of the Windows pages with control characters.
        _ => (encoding.decode_without_bom_handling_and_without_replacement(&[byte])?)
            .chars()
            .find(|character| !character.is_control()),
    })
}

#[inline]
fn check_utf8(bytes: &[u8]) -> Result<&str, Undecodable> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| Undecodable {
        offset: error.valid_up_to(),
    })
}

fn encode_utf16(mut text: &str, in_order: impl Fn(u16) -> [u8; 2], bytes: &mut Vec<u8>) {
    let mut units = [0; 128];
    while !text.is_empty() {
        let (run, rest) = text.split_at(text.floor_char_boundary(units.len()));
        let count = web::mem::convert_str_to_utf16(run, &mut units);
        bytes.extend(units[..count].iter().flat_map(|&unit| in_order(unit)));
        text = rest;
    }
}

fn decode_utf16(
    encoding: &'static Encoding,
    bytes: &[u8],
    utf8: &mut Vec<u8>,
) -> Result<(), Undecodable> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let (mut buffer, mut offset) = ([0; 256], 0);
    loop {
        let (result, read, written) =
            decoder.decode_to_utf8_without_replacement(&bytes[offset..], &mut buffer, true);
        utf8.extend_from_slice(&buffer[..written]);
        offset += read;
        match result {
            web::DecoderResult::InputEmpty => return Ok(()),
            web::DecoderResult::OutputFull => {}
            web::DecoderResult::Malformed(length, after) => {
                let offset = offset.saturating_sub(usize::from(length + after));
                return Err(Undecodable { offset });
            }
        }
    }
}
