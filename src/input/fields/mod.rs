//! The fields of a record, whatever its format: paths that name them, conditions on them, and the
//! tree that holds their values.

mod adapter_header;
mod condition;
mod cut;
mod decoder;
mod envelope;
mod error;
mod json;
pub mod json_writer;
mod name_index;
pub mod path;
mod pen;
mod record;
mod shape;
mod spelling;
#[cfg(test)]
mod tests;
mod tree;

use std::ops::Range;

pub use condition::Condition;
pub use cut::{KeySeparator, undecodable};
pub use decoder::{BoundCondition, Decoder, OwnPart, ShortCut};
pub use envelope::decode_base64;
pub use error::{BadRecord, BindError, SyntaxError};
pub use json::check_json;
pub use json_writer::write_json_string;
pub use name_index::{NameIndex, is_same};
pub use path::{Columns, FieldPath, PathStep};
pub use pen::Pen;
pub use record::Record;
pub use shape::{Member, Shape};
pub use spelling::bare_spelling;
pub use tree::{Children, Kind, Name, NodeId, Short, Siblings, Tree, Value};

/// A bound field: an index that means something only to whoever bound it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field(pub usize);

/// How the value of a field is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Typed,
    /// For use inside text, where a copybook number keeps its picture's digits.
    /// Other formats may ignore it.
    Text,
}

/// Bytes of a record that are a field's text, in UTF-8, just as they stand.
#[derive(Clone, Debug)]
pub struct Verbatim {
    pub range: Range<usize>,
    /// The field is a JSON object or list, and the text is known to be sound.
    pub is_json: bool,
}

/// Finds the fields of one record format. Paths are bound once; then, for each record, the tree is
/// cleared and `start` is called before any `get` or `check`.
pub trait Fields: Send {
    /// The path is the whole record or has steps. Column ranges are served by the decoder.
    fn bind(&mut self, path: &FieldPath, form: Form, tree: &mut Tree) -> Result<Field, BindError>;

    fn shape(&self, field: Field) -> Shape;

    /// The most characters that a text field can hold, if the format limits them.
    fn width(&self, _field: Field) -> Option<usize> {
        None
    }

    /// Must be cheap, and lenient enough that a condition can look at a trailer.
    fn start(&mut self, record: &[u8], tree: &mut Tree) -> Result<(), BadRecord>;

    /// `None` if this record lacks the field. The caller knows whether the path allows that.
    fn get(
        &mut self,
        field: Field,
        record: &[u8],
        tree: &mut Tree,
    ) -> Result<Option<NodeId>, BadRecord>;

    /// A short cut past `get`, for a field that is there and not null.
    fn verbatim(&self, _field: Field, _record: &[u8]) -> Option<Verbatim> {
        None
    }

    /// A short cut past `get` and [`Tree::write_json`], for a list or an object.
    fn json(&mut self, _field: Field, _record: &[u8], _tree: &mut Tree) -> Option<&[u8]> {
        None
    }

    /// What must hold for a record that is not omitted, such as its column count or its views.
    fn check(&mut self, record: &[u8], tree: &mut Tree) -> Result<(), BadRecord>;
}
