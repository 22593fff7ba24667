//! The bytes of one file: unpacked, and watched for changes.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;

use super::error::Fault;
use super::file::Stamp;

const PACKED_BUFFER: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Gzip,
    Zstd,
}

impl Packing {
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gz" => Some(Self::Gzip),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
        }
    }

    /// Whether a file of this kind may start so.
    pub fn matches(self, head: &[u8]) -> bool {
        match self {
            Self::Gzip => matches!(head, [0x1f, 0x8b, 8, ..]),
            Self::Zstd => matches!(
                head,
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]
            ),
        }
    }
}

/// The name that a file has once it is unpacked.
pub fn unpacked_name(name: &str) -> &str {
    let packed = Packing::of_path(Path::new(name)).and(name.rsplit_once('.'));
    packed.map_or(name, |(unpacked, _)| unpacked)
}

pub enum Origin {
    /// Only a regular file has a stamp.
    File(File, Option<Stamp>),
    Literal(Cursor<Arc<[u8]>>),
    /// Gives a few bytes at a time, as a slow pipe does.
    #[cfg(test)]
    Trickle(std::collections::VecDeque<Vec<u8>>),
}

struct Stored {
    origin: Origin,
    /// Bytes read since they were last reported.
    count: u64,
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &mut self.origin {
            Origin::File(file, _) => file.read(buffer)?,
            Origin::Literal(bytes) => bytes.read(buffer)?,
            #[cfg(test)]
            Origin::Trickle(chunks) => {
                (&chunks.pop_front().unwrap_or_default()[..]).read(buffer)?
            }
        };
        self.count += count as u64;
        Ok(count)
    }
}

enum Unpacker {
    None(Stored),
    Gzip(Box<MultiGzDecoder<BufReader<Stored>>>),
    Zstd(Box<zstd::Decoder<'static, BufReader<Stored>>>),
}

pub struct Stream {
    unpacker: Unpacker,
    /// A read may wait for a writer.
    is_pipe: bool,
}

impl Stream {
    pub fn new(origin: Origin, packing: Option<Packing>) -> Result<Self, Fault> {
        let is_pipe = !matches!(origin, Origin::File(_, Some(_)) | Origin::Literal(_));
        let stored = Stored { origin, count: 0 };
        let buffered = |stored| BufReader::with_capacity(PACKED_BUFFER, stored);
        let unpacker = match packing {
            None => Unpacker::None(stored),
            Some(Packing::Gzip) => Unpacker::Gzip(Box::new(MultiGzDecoder::new(buffered(stored)))),
            Some(Packing::Zstd) => {
                Unpacker::Zstd(Box::new(zstd::Decoder::with_buffer(buffered(stored))?))
            }
        };
        Ok(Self { unpacker, is_pipe })
    }

    fn stored(&mut self) -> &mut Stored {
        match &mut self.unpacker {
            Unpacker::None(stored) => stored,
            Unpacker::Gzip(decoder) => decoder.get_mut().get_mut(),
            Unpacker::Zstd(decoder) => decoder.get_mut().get_mut(),
        }
    }

    /// The bytes taken from the file since the last call.
    pub fn take_stored_count(&mut self) -> u64 {
        std::mem::take(&mut self.stored().count)
    }

    /// Fills `buffer`, though from a pipe only with what one read gives.
    /// Returns the number of bytes, and whether they are the last.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<(usize, bool), Fault> {
        let mut filled = 0;
        let outcome = loop {
            if filled == buffer.len() || (self.is_pipe && filled > 0) {
                break Ok((filled, false));
            }
            match self.read_once(&mut buffer[filled..]) {
                Ok(0) => break Ok((filled, true)),
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => break Err(self.explain(error)),
            }
        };
        // After the read, so that no byte of a changed file is ever handed on.
        if let Origin::File(file, Some(stamp)) = &self.stored().origin {
            stamp.check(&file.metadata()?)?;
        }
        outcome
    }

    fn read_once(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.unpacker {
            Unpacker::None(stored) => stored.read(buffer),
            Unpacker::Gzip(decoder) => decoder.read(buffer),
            Unpacker::Zstd(decoder) => decoder.read(buffer),
        }
    }

    fn explain(&self, error: io::Error) -> Fault {
        let name = match self.unpacker {
            Unpacker::Gzip(_) if error.raw_os_error().is_none() => Packing::Gzip.name(),
            Unpacker::Zstd(_) if error.raw_os_error().is_none() => Packing::Zstd.name(),
            _ => return error.into(),
        };
        if error.to_string().contains("too much memory") {
            return Fault::of_access(
                "the zstd data needs a window of more than 128 MiB".to_owned(),
            )
            .fix(
                "pack it with at most --long=27, or unpack it into a pipe with zstd -dc --long=31",
            );
        }
        Fault::of_access(match error.kind() {
            io::ErrorKind::UnexpectedEof => format!("the {name} data is truncated"),
            _ => format!("the {name} data cannot be unpacked: {error}"),
        })
        .fix("write or transfer the file again, in binary and to its end")
    }
}
