//! What stands before the first record of a file.

use super::csv::Layout;
use super::{Charset, InputError};

/// Skipped records are kept up to this many bytes. One of them stands in for the rest.
const KEPT_BYTES: usize = 64 << 10;

/// Two are equal if the same decoder reads the records after both.
#[derive(Clone, Debug, Default)]
pub struct Preamble {
    /// The stated charset, with the byte order that a mark gives to UTF-16.
    pub charset: Charset,
    /// The names of the CSV columns. A file that ends before its header row has none.
    pub columns: Vec<String>,
    /// Columns without a name after the last name. Their cells must be empty.
    pub unnamed_columns: usize,
    /// The CSV separator, in ASCII.
    pub separator: u8,
    /// A blank after the separator is part of it, as the header row shows.
    pub spaced: bool,
    /// Why the header row may be none. A job that finds its own column names there knows better.
    pub doubt: Option<InputError>,
    pub(super) layout: Layout,
    kept: Vec<u8>,
    stand_in: Vec<u8>,
    stand_ins: usize,
    /// Where in `kept` the stand-ins go.
    stand_ins_at: usize,
}

impl Preamble {
    /// What a reject file starts with, so that the same commands load it.
    pub fn reject_prefix(&self) -> Vec<u8> {
        let (before, after) = self.kept.split_at(self.stand_ins_at);
        [before, &self.stand_in.repeat(self.stand_ins), after].concat()
    }

    pub(super) fn keep(&mut self, framed: &[u8]) {
        self.kept.extend_from_slice(framed);
    }

    pub(super) fn keep_skipped(&mut self, framed: &[u8]) {
        if self.kept.len() < KEPT_BYTES {
            return self.keep(framed);
        }
        if self.stand_ins == 0 || framed.len() < self.stand_in.len() {
            self.stand_in = framed.to_vec();
        }
        self.stand_ins += 1;
        self.stand_ins_at = self.kept.len();
    }
}

impl PartialEq for Preamble {
    fn eq(&self, other: &Self) -> bool {
        (self.charset, self.separator, self.unnamed_columns)
            == (other.charset, other.separator, other.unnamed_columns)
            && (self.spaced, &self.columns, &self.layout)
                == (other.spaced, &other.columns, &other.layout)
    }
}
