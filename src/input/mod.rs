//! Bytes to records.

mod block;
pub mod charset;
pub mod copybook;
pub mod csv;
mod error;
pub mod fields;
mod file;
mod framing;
mod preamble;
mod reader;
mod settings;

pub use block::{Block, Position};
pub use charset::Charset;
pub use error::InputError;
pub use file::{InputFile, resolve};
pub use preamble::Preamble;
pub use reader::Reader;
pub use settings::{
    CsvSettings, Descriptor, Format, Framing, InputSettings, Source, Variable, VariableFormat,
};
