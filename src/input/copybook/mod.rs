//! COBOL copybooks, and the records that they describe.
//!
//! `syntax` reads entries, `hierarchy` and `offsets` make items of them, and a [`Plan`] adds the
//! job's options and views. Each reference is compiled into steps, which a cursor runs on every record.

mod avro;
mod cursor;
mod decode;
mod error;
mod fields;
mod geometry;
mod hierarchy;
mod item;
mod layout;
mod lookup;
mod offsets;
mod options;
mod outline;
mod picture;
mod plan;
mod ruler;
mod sink;
mod step;
mod stop;
mod storage;
mod syntax;
#[cfg(test)]
mod tests;
mod view;

use std::sync::Arc;

pub use error::{CopybookError, Culprit, PlanError};
pub use layout::Layout;
pub use options::CopybookOptions;
pub use plan::Plan;
pub use ruler::Ruler;
pub use view::View;

/// IBM COBOL allows 31.
const MAX_DIGITS: usize = 38;
/// With every table full. A z/OS record has at most 32,760 bytes unless it is spanned.
const MAX_RECORD_LENGTH: usize = 32 << 20;
/// Of one record. Padding and empty tables take up no bytes, so its length does not bound them.
const MAX_VALUES: usize = 1_000_000;
/// IBM COBOL allows 7.
const MAX_TABLE_DEPTH: usize = 16;
/// DEPENDING ON and RENAMES clauses together.
const MAX_REFERENCES: usize = 2000;
/// Items of one name, FILLER apart.
const MAX_NAMESAKES: usize = 1000;
const MAX_ENTRIES: usize = 100_000;
const MAX_TEXT_LENGTH: usize = 8 << 20;
/// A file that is no copybook has a fault on every line.
const MAX_FAULTS: usize = 50;

/// The items of a COBOL copybook, with their places in the record.
#[derive(Clone, Debug)]
pub struct Copybook {
    items: Arc<item::Items>,
}

impl Copybook {
    /// Reads fixed or free form. It reports all faults of syntax at once, or else all of meaning.
    pub fn parse(text: &str) -> Result<Self, Vec<CopybookError>> {
        if text.len() > MAX_TEXT_LENGTH {
            let problem = format!("the copybook is longer than {MAX_TEXT_LENGTH} bytes");
            return Err(vec![CopybookError::new(
                &(0..0),
                problem,
                "name the copybook, not the data",
            )]);
        }
        let items = hierarchy::build(&syntax::parse(text)?)?;
        Ok(Self {
            items: Arc::new(items),
        })
    }

    /// The length of the longest record, in bytes.
    pub fn record_length(&self) -> usize {
        self.items[item::TOP].length
    }
}
