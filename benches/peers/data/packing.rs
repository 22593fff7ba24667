//! How records lie in files.

use std::io::{self, Write};

use flate2::write::GzEncoder;

use super::Rows;

/// Half a track, the usual block size on z/OS.
const BLOCK_BYTES: usize = 27_998;
const DESCRIPTOR_BYTES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Packing {
    /// Text in lines, and datasets back to back.
    Plain,
    /// This many records in each file.
    Files(u64),
    Delimited(&'static str),
    JsonArray,
    Gzip,
    Zstd,
    /// With one more line, which is too large for Kafka.
    Damaged,
    /// RECFM V.
    Variable,
    /// RECFM VB, with block descriptors.
    Blocked,
    /// RECFM VBS, with block descriptors.
    Spanned,
}

impl Packing {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => "gz",
            Self::Zstd => "zst",
            _ => "dat",
        }
    }

    /// `next` replaces its argument with a record, or returns false at the end.
    pub fn write(
        self,
        rows: Rows,
        mut next: impl FnMut(&mut Vec<u8>) -> bool,
        mut out: impl Write,
    ) -> io::Result<()> {
        let mut record = Vec::new();
        let mut lines = |end: &[u8], out: &mut dyn Write| {
            out.write_all(rows.header().as_bytes())?;
            while next(&mut record) {
                record.extend(end);
                out.write_all(&record)?;
            }
            io::Result::Ok(())
        };
        match self {
            Self::Plain | Self::Files(_) => lines(rows.line_end(), &mut out)?,
            Self::Delimited(end) => lines(end.as_bytes(), &mut out)?,
            Self::Gzip => {
                let mut encoder = GzEncoder::new(&mut out, flate2::Compression::new(3));
                lines(rows.line_end(), &mut io::BufWriter::new(&mut encoder))?;
                encoder.finish()?;
            }
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(&mut out, 0)?;
                lines(rows.line_end(), &mut encoder)?;
                encoder.finish()?;
            }
            Self::Damaged => {
                lines(rows.line_end(), &mut out)?;
                writeln!(out, "key|{}", "x".repeat(2 << 20))?;
            }
            Self::JsonArray => {
                let mut before = b"[\n";
                while next(&mut record) {
                    out.write_all(before)?;
                    out.write_all(&record)?;
                    before = b",\n";
                }
                out.write_all(b"\n]\n")?;
            }
            Self::Variable => {
                while next(&mut record) {
                    described(&record, 0, &mut out)?;
                }
            }
            Self::Blocked | Self::Spanned => blocks(self == Self::Spanned, next, &mut out)?,
        }
        out.flush()
    }
}

fn described(content: &[u8], segment_code: u8, out: &mut impl Write) -> io::Result<()> {
    let [high, low] = ((content.len() + DESCRIPTOR_BYTES) as u16).to_be_bytes();
    out.write_all(&[high, low, segment_code, 0])?;
    out.write_all(content)
}

fn blocks(
    may_span: bool,
    mut next: impl FnMut(&mut Vec<u8>) -> bool,
    out: &mut impl Write,
) -> io::Result<()> {
    const WHOLE: u8 = 0;
    const FIRST: u8 = 1;
    const LAST: u8 = 2;
    let (mut block, mut record) = (Vec::new(), Vec::new());
    while next(&mut record) {
        let room = BLOCK_BYTES.saturating_sub(block.len() + 2 * DESCRIPTOR_BYTES);
        let (mut rest, mut code) = (&record[..], WHOLE);
        if record.len() > room {
            if may_span && room > 0 {
                described(&record[..room], FIRST, &mut block)?;
                (rest, code) = (&record[room..], LAST);
            }
            described(&block, 0, out)?;
            block.clear();
        }
        described(rest, code, &mut block)?;
    }
    described(&block, 0, out)
}
