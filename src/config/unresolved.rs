//! Stands in for the resolver of producer settings.

use std::path::PathBuf;

use super::{Purpose, findings::Findings};
use crate::command::{Script, Span};

pub(crate) struct Resolved {
    pub settings: crate::delivery::ProducerSettings,
    pub registry: Option<crate::message::serializer::RegistrySettings>,
    pub key_serializer: Option<(&'static str, Span)>,
    pub value_serializer: Option<(&'static str, Span)>,
    pub transactional_id: Option<Span>,
    pub names_registry: bool,
    pub files: Vec<(PathBuf, Span)>,
}

pub(crate) fn resolve(_: &Script, _: Purpose, _: &mut Findings) -> Resolved {
    todo!()
}
