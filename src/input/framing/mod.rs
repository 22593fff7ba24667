//! Finds where records start and end, in the bytes as they are stored.

mod alphabet;
mod cutter;
pub mod descriptor;
pub mod json;
mod rows;
mod sized;
mod terminator;
pub mod variable;
mod wrapping;

use std::ops::Range;

pub use alphabet::Alphabet;
pub use cutter::{Blanks, Cutter, Framer, Quota};
pub use rows::Rows;
pub use sized::{Counted, Fixed, Whole};
pub use terminator::Terminator;
pub use wrapping::Wrapping;

use super::error::Fault;

/// One way of telling where a record ends.
trait Cutting {
    /// Takes one piece off the front of `bytes`, which is never empty, or asks for more bytes with
    /// `None`. The piece must not depend on how many bytes follow it, because a load resumes by
    /// cutting again. Nothing changes unless a piece is returned.
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault>;

    /// Moves the segments of the last piece together.
    fn join(&self, _piece: &mut [u8]) {}

    /// Whether the file may end here.
    fn finish(&self) -> Result<(), Fault> {
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Piece {
    kind: Kind,
    content: Range<usize>,
    /// The size of the piece with all its framing.
    size: usize,
    line_ends: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Record,
    /// A record whose content is in place only after [`Cutting::join`].
    Segments,
    Blank,
    /// Framing between records.
    Gap,
}

impl Piece {
    /// A record that ends where its content does.
    #[inline]
    fn record(content: Range<usize>) -> Self {
        Self {
            kind: Kind::Record,
            size: content.end,
            content,
            line_ends: 0,
        }
    }

    fn gap(size: usize) -> Self {
        Self {
            kind: Kind::Gap,
            ..Self::record(size..size)
        }
    }
}
