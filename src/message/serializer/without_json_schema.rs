//! Stands in for `json_schema` in a build without that feature, where no such schema can exist.

use super::misfit::Misfit;
use super::schemas::SchemaError;
use crate::input::fields::{BadRecord, NodeId, Shape, Tree};

pub enum JsonSchema {}

impl JsonSchema {
    pub fn compile(_: &str, _: &[(String, String)]) -> Result<Self, SchemaError> {
        let cause = "this kput was built without the cargo feature json-schema";
        Err(SchemaError::Invalid(cause.into()))
    }

    pub fn validate(&self, _: &Tree, _: NodeId, _: &[u8]) -> Result<(), BadRecord> {
        match *self {}
    }

    pub fn misfits(&self, _: &Shape) -> Vec<Misfit> {
        match *self {}
    }
}
