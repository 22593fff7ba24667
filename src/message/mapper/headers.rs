//! The headers of a message.

use super::binder::Binder;
use super::encoder::{Destination, Encoder, Encoding};
use super::{MapError, Work};
use crate::input::fields::{BadRecord, BindError, Form, NodeId, OwnPart, Shape, Value};
use crate::message::expression::{Blank, BoundExpression};
use crate::message::serializer::{Role, SerializerSettings};
use crate::message::{HeaderRule, Piece, Rule, TopicId};

enum Naming {
    Literal(String),
    Computed(BoundExpression),
    /// The value is the record's own list of headers, and those with these names are left out.
    Own(Vec<String>),
}

pub struct BoundHeader {
    naming: Naming,
    value: BoundExpression,
    encoder: Encoder,
}

impl BoundHeader {
    /// Without rules, a message has the headers that its record brings.
    pub fn bind_all(rule: &Rule, destination: Destination, binder: &mut Binder) -> Vec<Self> {
        let rules = match rule.headers.as_slice() {
            [] => &[HeaderRule::Rest],
            rules => rules,
        };
        let bind = |header| Self::bind(header, rule, destination, binder);
        rules.iter().filter_map(bind).collect()
    }

    fn bind(
        header: &HeaderRule,
        rule: &Rule,
        destination: Destination,
        binder: &mut Binder,
    ) -> Option<Self> {
        let (naming, serializer, value) = match header {
            HeaderRule::Named {
                name,
                serializer,
                value,
            } => {
                let naming = match name.as_literal() {
                    Some(name) => Some(Naming::Literal(name.to_owned())),
                    None => binder
                        .expression(name, Form::Text, Blank::IsBad)
                        .map(Naming::Computed),
                };
                let value = binder.data(value, serializer);
                (naming?, serializer, value?)
            }
            HeaderRule::Rest => {
                let own = binder.own(OwnPart::Headers, &SerializerSettings::String);
                if own.is_none() && !rule.headers.is_empty() {
                    let error = BindError::new("these records bring no headers for * to stand for");
                    binder.fault(error.fix("use it with -FMT envelope or -HDR 3").about("*"));
                }
                let named = rule.headers.iter().filter_map(|header| match header {
                    HeaderRule::Named { name, .. } => name.as_literal().map(str::to_owned),
                    HeaderRule::Rest => None,
                });
                (
                    Naming::Own(named.collect()),
                    &SerializerSettings::String,
                    own?,
                )
            }
        };
        let encoding = Encoding {
            serializer,
            role: Role::Header,
            charset: rule.charset,
            destination,
        };
        let shape = match value.shape() {
            Shape::List(element) => element,
            shape => shape,
        };
        let encoder = Encoder::bind(&encoding, shape, value.as_field().is_some(), binder)?;
        Some(Self {
            naming,
            value,
            encoder,
        })
    }

    pub fn push(&mut self, topic: TopicId, work: &mut Work) -> Result<(), MapError> {
        let node = self.value.evaluate(work.record, work.surroundings)?;
        let name = match &mut self.naming {
            Naming::Literal(name) => Some(work.out.copy(name.as_bytes())),
            Naming::Computed(name) => {
                let node = name.evaluate(work.record, work.surroundings)?;
                Some(copy_name(node, work).map_err(|fault| name.blame(fault))?)
            }
            Naming::Own(_) => None,
        };
        let (mut next, is_list) = match work.record.tree().value(node) {
            Value::List(mut elements) => (elements.next(), true),
            _ => (Some(node), false),
        };
        while let Some(element) = next {
            next = work.record.tree().next_sibling(element).filter(|_| is_list);
            let header = match name {
                Some(name) => Some((name, element)),
                None => self.own_header(element, work)?,
            };
            if let Some((name, value)) = header {
                let value = self.encoder.write(value, topic, work);
                let value = value.map_err(|error| error.placed(|fault| self.value.blame(fault)))?;
                work.out.headers.push((name, value));
            }
        }
        Ok(())
    }

    fn own_header(
        &self,
        pair: NodeId,
        work: &mut Work,
    ) -> Result<Option<(Piece, NodeId)>, BadRecord> {
        let tree = work.record.tree();
        let mut members = tree.children(pair);
        let (Some(name), Some(value), Naming::Own(left_out)) =
            (members.next(), members.next(), &self.naming)
        else {
            return Ok(None);
        };
        if left_out
            .iter()
            .any(|other| tree.scalar_text(name) == Some(other))
        {
            return Ok(None);
        }
        Ok(Some((copy_name(name, work)?, value)))
    }
}

fn copy_name(node: NodeId, work: &mut Work) -> Result<Piece, BadRecord> {
    let tree = work.record.tree();
    match tree.scalar_text(node) {
        Some(name) => Ok(work.out.copy(name.as_bytes())),
        None => Err(BadRecord::new(format!(
            "a header's name is text, and this is {}",
            tree.value(node).kind()
        ))),
    }
}
