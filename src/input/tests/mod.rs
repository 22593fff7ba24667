//! Reads bytes the way a job does, from the first record to the last.

mod csv;
mod datasets;
mod files;
mod json;
mod lines;
mod properties;

use super::buffer::Buffer;
use super::stream::{Origin, Stream};
use super::*;

const LIMIT: usize = 1 << 20;

/// Everything that a reader gave.
#[derive(Debug, Default, PartialEq)]
struct Reading {
    records: Vec<Vec<u8>>,
    numbers: Vec<u64>,
    lines: Vec<Option<u64>>,
    framed: Vec<Vec<u8>>,
    blank: u64,
    ends: Vec<Position>,
    prefix: Vec<u8>,
    error: Option<InputError>,
}

impl Reading {
    fn of(reader: Result<Reader, InputError>, max_records: usize) -> Self {
        let mut reading = Self::default();
        reading.error = reader
            .and_then(|reader| reading.take(reader, max_records))
            .err();
        reading
    }

    fn take(&mut self, mut reader: Reader, max_records: usize) -> Result<(), InputError> {
        self.prefix = reader.preamble().reject_prefix();
        let mut block = Block::default();
        while reader.fill(&mut block, max_records)? {
            assert!(block.len() <= max_records);
            for index in 0..block.len() {
                self.records.push(block.record(index).to_vec());
                self.numbers.push(block.number(index));
                self.lines.push(block.line(index));
                self.framed.push(Vec::new());
                block.write_framed(index, self.framed.last_mut().unwrap());
            }
            self.blank += block.blank;
            self.ends.push(block.end);
        }
        Ok(())
    }

    fn texts(&self) -> Vec<&str> {
        self.records
            .iter()
            .map(|record| str::from_utf8(record).unwrap())
            .collect()
    }

    #[track_caller]
    fn gives(self, records: &[&str]) -> Self {
        assert_eq!(self.error.as_ref().map(ToString::to_string), None);
        assert_eq!(self.texts(), records);
        self
    }

    #[track_caller]
    fn fails(self, words: &[&str]) -> Self {
        let error = self.error.as_ref().expect("no error").to_string();
        for word in words {
            assert!(error.contains(word), "no {word:?} in: {error}");
        }
        self
    }

    /// The reject file for all records.
    fn rejects(&self) -> Vec<u8> {
        [self.prefix.clone(), self.framed.concat()].concat()
    }
}

fn open(bytes: impl AsRef<[u8]>, settings: &InputSettings) -> Result<Reader, InputError> {
    Reader::open(&InputFile::literal(bytes.as_ref()), settings, LIMIT)
}

/// Opens a pipe that gives these pieces.
fn open_pipe<'a>(
    pieces: impl IntoIterator<Item = &'a [u8]>,
    settings: &InputSettings,
) -> Result<Reader, InputError> {
    let origin = Origin::Trickle(pieces.into_iter().map(<[u8]>::to_vec).collect());
    let buffer = Buffer::new(Stream::new(origin, None).unwrap(), None);
    Reader::from_buffer(&InputFile::literal(b""), buffer, settings, LIMIT)
}

fn read(bytes: impl AsRef<[u8]>, settings: &InputSettings) -> Reading {
    Reading::of(open(bytes, settings), usize::MAX)
}

fn framed_as(framing: Framing) -> InputSettings {
    InputSettings {
        framing,
        ..InputSettings::default()
    }
}

fn formatted_as(format: Format) -> InputSettings {
    InputSettings {
        format,
        ..InputSettings::default()
    }
}

fn in_charset(name: &str, settings: InputSettings) -> InputSettings {
    InputSettings {
        charset: Charset::from_name(name).unwrap(),
        ..settings
    }
}

fn skipping(skip: u64, settings: InputSettings) -> InputSettings {
    InputSettings { skip, ..settings }
}

fn encoded(name: &str, text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    Charset::from_name(name)
        .unwrap()
        .encode(text, &mut bytes)
        .unwrap();
    bytes
}

fn variable(format: VariableFormat, descriptor: Descriptor) -> InputSettings {
    framed_as(Framing::Variable(Variable {
        format,
        descriptor,
        block_descriptors: None,
    }))
}

/// Records of one EBCDIC digit, and as many bytes as it says.
fn counted() -> InputSettings {
    let text = "01 R.\n 05 N PIC 9.\n 05 T PIC X OCCURS 0 TO 5 DEPENDING ON N.\n";
    let copybook = copybook::Copybook::parse(text).unwrap();
    let plan = copybook::Plan::new(
        &copybook,
        &Default::default(),
        &[],
        Charset::IBM037,
        None,
        &[],
    );
    InputSettings {
        format: Format::Copybook(plan.unwrap().into()),
        ..in_charset("037", framed_as(Framing::Copybook))
    }
}

/// Content behind a z/OS descriptor word with these segment flags.
fn segment(flags: u8, content: impl AsRef<[u8]>) -> Vec<u8> {
    let length = content.as_ref().len() as u16 + 4;
    [&length.to_be_bytes()[..], &[flags, 0], content.as_ref()].concat()
}

fn described(content: impl AsRef<[u8]>) -> Vec<u8> {
    segment(0, content)
}
