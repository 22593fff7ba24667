//! Bytes to records.

pub mod copybook;
pub mod fields;
