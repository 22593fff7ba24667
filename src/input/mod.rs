//! Bytes to records.

mod block;
mod buffer;
pub mod charset;
pub mod copybook;
pub mod csv;
mod diagnosis;
mod error;
pub mod fields;
mod file;
mod framing;
mod opening;
mod preamble;
mod reader;
mod settings;
mod stream;
#[cfg(test)]
mod tests;

pub use block::{Block, Position};
pub use charset::Charset;
pub use error::InputError;
pub use file::{GLOB_OPTIONS, InputFile, expand_glob, is_glob, resolve};
pub use preamble::Preamble;
pub use reader::Reader;
pub use settings::{
    CsvSettings, Descriptor, Format, Framing, InputSettings, Source, Variable, VariableFormat,
};
pub use stream::unpacked_name;
