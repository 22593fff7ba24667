//! Values to the bytes of keys, values and headers.

pub mod http;
mod settings;

use bigdecimal::BigDecimal;

use crate::input::Charset;
use crate::input::fields::{BadRecord, BindError, NodeId, Shape, Tree};
pub use settings::{
    RegistrySettings, RegistryUrl, Role, SchemaChoice, SerializerSettings, Subject,
};

#[derive(Clone)]
pub struct Schemas;

impl Schemas {
    pub fn new(_registry: Option<RegistrySettings>, _may_register: bool) -> Self {
        Self
    }
}

pub struct Serializer;

impl Serializer {
    pub fn bind(
        _settings: &SerializerSettings,
        _role: Role,
        _topic: Option<&str>,
        _shape: &Shape,
        _charset: Charset,
        _schemas: &Schemas,
    ) -> Result<Self, BindError> {
        todo!()
    }

    pub fn write(
        &mut self,
        _tree: &Tree,
        _node: NodeId,
        _out: &mut Vec<u8>,
    ) -> Result<(), BadRecord> {
        todo!()
    }
}

/// Reads a decimal number of bounded size. The error is a reason that holds no part of the text.
pub fn parse_decimal(_text: &str) -> Result<BigDecimal, &'static str> {
    todo!()
}

/// The faults that show without a registry: a serializer left out of the build, or a broken schema file.
pub fn check_offline(_settings: &SerializerSettings, _has_registry: bool) -> Result<(), BindError> {
    todo!()
}
