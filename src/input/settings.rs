//! What a step reads, and how its bytes divide into records and fields.

use std::path::PathBuf;
use std::sync::Arc;

use super::Charset;
use super::copybook::Plan;
use super::fields::Condition;

#[derive(Clone, Debug, Default)]
pub struct InputSettings {
    pub sources: Vec<Source>,
    pub framing: Framing,
    /// As stated. Records are decoded with [`Preamble::charset`](super::Preamble::charset).
    pub charset: Charset,
    pub format: Format,
    /// Leading records of each file, blank ones included.
    pub skip: u64,
    pub nulls: Vec<String>,
    pub omit: Vec<Condition>,
    pub adapter_header: Option<u8>,
    /// Records are sent as bytes, so a byte order mark is data and nothing is expected to be text.
    pub binary: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    StandardInput,
    /// A path, or a glob if no file has that very name.
    Pattern(PathBuf),
    Literal(Vec<u8>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Framing {
    /// LF or CRLF, or NL in EBCDIC. Quoted CSV cells and JSON documents may span lines.
    #[default]
    Lines,
    /// A separator given as bytes.
    Delimited(Vec<u8>),
    /// A separator given as text, which is looked for in the charset of the file.
    DelimitedByText(String),
    Whole,
    Fixed(usize),
    Variable(Variable),
    /// The counters of the copybook end each record.
    Copybook,
}

/// Records that each stand behind a descriptor word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variable {
    pub format: VariableFormat,
    pub descriptor: Descriptor,
    /// Whether there are block descriptor words, if that is stated.
    pub block_descriptors: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VariableFormat {
    #[default]
    V,
    Vb,
    Vbs,
}

/// How the four bytes of a descriptor word give a length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Descriptor {
    /// Two big-endian bytes that count the word itself, then two bytes of flags.
    #[default]
    Zos,
    BigEndianExclusive,
    LittleEndianInclusive,
    LittleEndianExclusive,
    /// Four big-endian bytes that do not count themselves.
    Int32,
}

impl Descriptor {
    pub const ALL: [Self; 5] = [
        Self::Zos,
        Self::BigEndianExclusive,
        Self::LittleEndianInclusive,
        Self::LittleEndianExclusive,
        Self::Int32,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Zos => "zos",
            Self::BigEndianExclusive => "be-exclusive",
            Self::LittleEndianInclusive => "le-inclusive",
            Self::LittleEndianExclusive => "le-exclusive",
            Self::Int32 => "int32",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let is_named = |descriptor: &Self| descriptor.name().eq_ignore_ascii_case(name);
        Self::ALL.into_iter().find(is_named)
    }
}

#[derive(Clone, Debug)]
pub enum Format {
    Text { key_separator: Option<String> },
    Csv(CsvSettings),
    Json,
    Envelope,
    Copybook(Arc<Plan>),
}

impl Default for Format {
    fn default() -> Self {
        Self::Text {
            key_separator: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CsvSettings {
    /// An ASCII character other than a quote or a line end. Without it the first rows tell.
    pub separator: Option<u8>,
    /// The names, for files without a header row. The last is empty if rows end in a separator.
    pub columns: Option<Vec<String>>,
}
