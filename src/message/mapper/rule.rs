//! One rule, bound: where a message goes, and its key, value, headers and timestamp.

use super::binder::Binder;
use super::encoder::{Destination, Encoder, Encoding};
use super::headers::BoundHeader;
use super::object::BoundObject;
use super::{MapError, Work};
use crate::input::fields::{BadRecord, Form, NodeId, OwnPart, ShortCut, Tree};
use crate::message::expression::{Blank, BoundExpression};
use crate::message::placement::{self, TOPIC_RULE, Time};
use crate::message::serializer::{Role, SerializerSettings};
use crate::message::{Expression, Message, Piece, Rule, TopicId, ValueRule};

/// A key or a value.
enum Data {
    Null,
    Expression(BoundExpression, Encoder, Option<ShortCut>),
    Object(BoundObject, Encoder),
}

impl Data {
    fn bind(
        value: Option<BoundExpression>,
        encoding: &Encoding,
        binder: &mut Binder,
    ) -> Option<Self> {
        // What is always null needs no schema.
        let Some(value) = value.filter(|value| !value.is_always_null()) else {
            return Some(Self::Null);
        };
        let encoder = Encoder::bind(encoding, value.shape(), value.as_field().is_some(), binder)?;
        let field = value.as_field().filter(|_| encoder.takes_short_cuts());
        let short_cut = field.and_then(|field| binder.decoder.short_cut(field));
        Some(Self::Expression(value, encoder, short_cut))
    }

    #[inline(always)]
    fn write(&mut self, topic: TopicId, work: &mut Work) -> Result<Piece, MapError> {
        match self {
            Self::Null => Ok(Piece::NULL),
            Self::Expression(value, encoder, short_cut) => {
                if let Some(piece) = short_cut.and_then(|it| encoder.take(it, work)) {
                    return Ok(piece);
                }
                let node = value.evaluate(work.record, work.surroundings)?;
                let written = encoder.write(node, topic, work);
                written.map_err(|error| error.placed(|fault| value.blame(fault)))
            }
            Self::Object(object, encoder) => {
                let node = object.evaluate(work.record, work.surroundings)?;
                encoder.write(node, topic, work)
            }
        }
    }
}

pub struct BoundRule {
    /// The adapter header's topic, which comes before the rule's.
    own_topic: Option<BoundExpression>,
    computed_topic: Option<BoundExpression>,
    fixed_topic: String,
    /// That of `topic:partition`, for messages that go to that topic and name no other.
    topic_partition: Option<i32>,
    partition: Option<BoundExpression>,
    key: Data,
    value: Data,
    headers: Vec<BoundHeader>,
    timestamp: Option<BoundExpression>,
    read_time: fn(&Tree, NodeId) -> Result<Time, BadRecord>,
}

/// Evaluates an expression, if there is one, and reads its result.
#[inline(always)]
fn read<T: Default>(
    expression: &mut Option<BoundExpression>,
    work: &mut Work,
    reader: fn(&Tree, NodeId) -> Result<T, BadRecord>,
) -> Result<T, BadRecord> {
    let Some(expression) = expression else {
        return Ok(T::default());
    };
    let node = expression.evaluate(work.record, work.surroundings)?;
    reader(work.record.tree(), node).map_err(|fault| expression.blame(fault))
}

/// `None` for null.
#[inline]
fn topic_of(
    expression: &mut BoundExpression,
    work: &mut Work,
) -> Result<Option<TopicId>, BadRecord> {
    let node = expression.evaluate(work.record, work.surroundings)?;
    let tree = work.record.tree();
    match tree.scalar_text(node) {
        Some(name) if placement::is_topic_name(name) => Ok(Some(work.out.topic(name))),
        _ if tree.is_null(node) => Ok(None),
        _ => Err(expression.blame(BadRecord::new(format!(
            "this is no legal topic: {TOPIC_RULE}"
        )))),
    }
}

impl BoundRule {
    pub fn bind(rule: &Rule, binder: &mut Binder) -> Option<Self> {
        let text = &SerializerSettings::String;
        let own_topic = binder.own(OwnPart::Topic, text);
        let written_topic = rule.topic.as_ref().map(|topic| &topic.name);
        let computed_topic = written_topic.filter(|name| name.as_literal().is_none());
        let destination = match own_topic.is_some() || computed_topic.is_some() {
            true => Destination::ByRecord,
            false => Destination::Fixed(rule.fixed_topic()),
        };
        let computed_topic =
            computed_topic.and_then(|name| binder.expression(name, Form::Text, Blank::IsBad));
        let mut setting = |written: &Option<Expression>, part| match written {
            Some(written) => binder.expression(written, Form::Typed, Blank::IsNull),
            None => binder.own(part, text),
        };
        let partition = setting(&rule.partition, OwnPart::Partition);
        let timestamp = setting(&rule.timestamp, OwnPart::Timestamp);

        let encoding = |serializer, role| Encoding {
            serializer,
            role,
            charset: rule.charset,
            destination,
        };
        let key = match &rule.key {
            Some(key) => binder.data(key, &rule.key_serializer),
            None => binder.own(OwnPart::Key, &rule.key_serializer),
        };
        let key = Data::bind(key, &encoding(&rule.key_serializer, Role::Key), binder);
        let value = bind_value(rule, &encoding(&rule.value_serializer, Role::Value), binder);
        let headers = BoundHeader::bind_all(rule, destination, binder);
        Some(Self {
            own_topic,
            computed_topic,
            fixed_topic: rule.fixed_topic().unwrap_or_default().to_owned(),
            topic_partition: rule.topic.as_ref().and_then(|topic| topic.partition),
            partition,
            key: key?,
            value: value?,
            headers,
            timestamp,
            read_time: match rule.timestamp {
                Some(_) => placement::time_of,
                None => placement::replayed_time_of,
            },
        })
    }

    #[inline]
    fn topic(&mut self, work: &mut Work) -> Result<(TopicId, Option<i32>), BadRecord> {
        let mut partition = self.topic_partition;
        if let Some(own) = &mut self.own_topic
            && let Some(topic) = topic_of(own, work)?
        {
            partition.take_if(|_| *work.out.topics()[topic.index()] != self.fixed_topic);
            return Ok((topic, partition));
        }
        let topic = match &mut self.computed_topic {
            None => work.out.topic(&self.fixed_topic),
            Some(name) => topic_of(name, work)?
                .ok_or_else(|| name.blame(BadRecord::new("the topic is null")))?,
        };
        Ok((topic, partition))
    }

    #[inline]
    pub fn apply(&mut self, index: usize, work: &mut Work) -> Result<Message, MapError> {
        let (topic, topic_partition) = self.topic(work)?;
        let partition = read(&mut self.partition, work, placement::partition_of)?;
        let time = read(&mut self.timestamp, work, self.read_time)?;
        *work.has_cut_times |= time.is_cut;
        let key = self.key.write(topic, work)?;
        let value = self.value.write(topic, work)?;
        let first_header = work.out.headers.len() as u32;
        for header in &mut self.headers {
            header.push(topic, work)?;
        }
        Ok(Message {
            record: index as u32,
            topic,
            partition: partition.or(topic_partition),
            timestamp: time.milliseconds,
            key,
            value,
            headers: first_header..work.out.headers.len() as u32,
        })
    }
}

fn bind_value(rule: &Rule, encoding: &Encoding, binder: &mut Binder) -> Option<Data> {
    let value = match &rule.value {
        Some(ValueRule::Fields(fields)) => {
            let object = BoundObject::bind(fields, binder)?;
            let encoder = Encoder::bind(encoding, &object.shape, false, binder)?;
            return Some(Data::Object(object, encoder));
        }
        Some(ValueRule::Expression(value)) => binder.data(value, encoding.serializer),
        None => binder.own(OwnPart::Value, encoding.serializer),
    };
    Data::bind(value, encoding, binder)
}
