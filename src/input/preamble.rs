//! What stands before the first record of a file.

use super::Charset;

/// Two are equal if the same decoder reads the records after both.
#[derive(Clone, Debug, Default)]
pub struct Preamble {
    /// The stated charset, with the byte order that a mark gives to UTF-16.
    pub charset: Charset,
    /// The names of the CSV columns. A file that ends before its header row has none.
    pub columns: Vec<String>,
    /// The CSV separator, in ASCII.
    pub separator: u8,
    pub(super) prefix: Vec<u8>,
}

impl Preamble {
    /// What a reject file starts with, so that the same commands load it.
    pub fn reject_prefix(&self) -> Vec<u8> {
        self.prefix.clone()
    }
}

impl PartialEq for Preamble {
    fn eq(&self, other: &Self) -> bool {
        (self.charset, self.separator, &self.columns)
            == (other.charset, other.separator, &other.columns)
    }
}
