//! COBOL copybooks.

mod error;
mod options;

use std::fmt;
use std::str::FromStr;

pub use error::{CopybookError, Culprit, PlanError};
pub use options::CopybookOptions;

use super::Charset;
use super::fields::{BadRecord, Fields};

/// The items of a COBOL copybook, with their places in the record.
#[derive(Clone, Debug)]
pub struct Copybook;

impl Copybook {
    /// Reads fixed or free form, and reports every fault at once.
    pub fn parse(_text: &str) -> Result<Self, Vec<CopybookError>> {
        todo!()
    }

    /// The length of the longest record, in bytes.
    pub fn record_length(&self) -> usize {
        todo!()
    }
}

/// What `kput layout` prints. `Display` gives the table.
#[derive(Debug)]
pub struct Layout<'a>(&'a Copybook);

impl<'a> Layout<'a> {
    /// The layout of this copybook.
    pub fn new(copybook: &'a Copybook) -> Self {
        Self(copybook)
    }

    /// The table, as JSON.
    pub fn json(&self) -> serde_json::Value {
        todo!()
    }

    /// An Avro schema for the decoded records. With `nullable`, every field takes the nulls of -NULL.
    pub fn avro_schema(&self, _nullable: bool) -> serde_json::Value {
        todo!()
    }
}

impl fmt::Display for Layout<'_> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}

#[derive(Clone, Debug)]
pub struct View;

impl FromStr for View {
    type Err = PlanError;

    fn from_str(_text: &str) -> Result<Self, PlanError> {
        todo!()
    }
}

#[derive(Debug)]
pub struct Plan;

impl Plan {
    /// `fixed_length` is the length of every record under -RECFM F: -LRECL, or else `Copybook::record_length`.
    pub fn new(
        _copybook: &Copybook,
        _options: &CopybookOptions,
        _views: &[View],
        _charset: Charset,
        _fixed_length: Option<usize>,
        _nulls: &[String],
    ) -> Result<Self, Vec<PlanError>> {
        todo!()
    }

    pub fn record_length(&self) -> usize {
        todo!()
    }

    /// The length of the record that `bytes` starts with, or `None` if more bytes are needed.
    pub fn measure(&self, _bytes: &[u8]) -> Result<Option<usize>, BadRecord> {
        todo!()
    }

    pub fn fields(self: &std::sync::Arc<Self>) -> Box<dyn Fields> {
        todo!()
    }

    /// The names of the alternatives that no view selects.
    pub fn never_emitted(&self) -> Vec<String> {
        todo!()
    }
}
