//! The fields of a record, whatever its format: paths that name them, conditions on them, and the
//! tree that holds their values.

mod condition;
mod error;
pub mod json_writer;
pub mod path;
mod shape;
mod tree;

pub use condition::Condition;
pub use error::{BadRecord, BindError, SyntaxError};
pub use json_writer::write_json_string;
pub use path::{Columns, FieldPath, PathStep};
pub use shape::{Member, Shape};
pub use tree::{Children, Name, NodeId, Tree, Value};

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

/// Finds the fields of one record format. Paths are bound once; then, for each record, the tree is
/// cleared and `start` is called before any `get` or `check`.
pub trait Fields: Send {
    /// The path is the whole record or has steps. Column ranges are served by the decoder.
    fn bind(&mut self, path: &FieldPath, form: Form, tree: &mut Tree) -> Result<Field, BindError>;

    fn shape(&self, field: Field) -> Shape;

    /// Must be cheap, and lenient enough that a condition can look at a trailer.
    fn start(&mut self, record: &[u8], tree: &mut Tree) -> Result<(), BadRecord>;

    /// `None` if this record lacks the field. The caller knows whether the path allows that.
    fn get(
        &mut self,
        field: Field,
        record: &[u8],
        tree: &mut Tree,
    ) -> Result<Option<NodeId>, BadRecord>;

    /// What must hold for a record that is not omitted, such as its column count or its views.
    fn check(&mut self, record: &[u8], tree: &mut Tree) -> Result<(), BadRecord>;
}
