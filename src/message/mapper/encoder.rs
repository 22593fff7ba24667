//! A value to its bytes, with the serializer for the message's topic.

use std::collections::HashMap;
use std::sync::Arc;

use super::binder::Binder;
use super::{MapError, Work};
use crate::input::Charset;
use crate::input::fields::{BadRecord, BindError, Kind, NodeId, Shape, ShortCut, Value};
use crate::message::serializer::{Role, Schemas, Serializer, SerializerSettings, Subject};
use crate::message::{Piece, TopicId};

/// Where the messages of a rule go, as far as that is known before any record.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Fixed(Option<&'a str>),
    ByRecord,
}

/// What decides the bytes of a key, a value or a header.
pub struct Encoding<'a> {
    pub serializer: &'a SerializerSettings,
    pub role: Role,
    pub charset: Charset,
    pub destination: Destination<'a>,
}

/// Serializers that are bound as their topics turn up, because the subject follows the topic.
struct PerTopic {
    settings: SerializerSettings,
    role: Role,
    shape: Shape,
    charset: Charset,
    schemas: Schemas,
    serializers: Vec<Serializer>,
    indexes: HashMap<Arc<str>, usize>,
    /// By topic id. Ids hold only within a block, so each entry keeps the name that it is for.
    recent: Vec<Option<(Arc<str>, usize)>>,
}

impl PerTopic {
    #[inline]
    fn serializer(&mut self, id: TopicId, topic: &Arc<str>) -> Result<&mut Serializer, BindError> {
        let index = match self.recent.get(id.index()) {
            Some(Some((name, index))) if name == topic => *index,
            _ => self.look_up(id, topic)?,
        };
        Ok(&mut self.serializers[index])
    }

    #[cold]
    fn look_up(&mut self, id: TopicId, topic: &Arc<str>) -> Result<usize, BindError> {
        let index = match self.indexes.get(topic) {
            Some(&index) => index,
            None => {
                let name = Some(&**topic).filter(|name| !name.is_empty());
                let Self {
                    settings,
                    shape,
                    schemas,
                    ..
                } = &*self;
                let bound =
                    Serializer::bind(settings, self.role, name, shape, self.charset, schemas)?;
                self.serializers.push(bound);
                self.indexes
                    .insert(topic.clone(), self.serializers.len() - 1);
                self.serializers.len() - 1
            }
        };
        self.recent
            .resize(self.recent.len().max(id.index() + 1), None);
        self.recent[id.index()] = Some((topic.clone(), index));
        Ok(index)
    }
}

enum Serializers {
    One(Serializer),
    PerTopic(Box<PerTopic>),
}

/// Which bytes of a record may be sent as they stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unchanged {
    Nothing,
    Json,
    Anything,
}

pub struct Encoder {
    serializers: Serializers,
    unchanged: Unchanged,
    /// Bytes have no charset to convert from, so `string` passes them on as `bytearray` does.
    passes_bytes: bool,
    /// For `bytearray` on a text field: the charset that gives back the bytes of the record.
    source_charset: Option<Charset>,
}

impl Encoder {
    pub fn bind(
        encoding: &Encoding,
        shape: &Shape,
        is_field: bool,
        binder: &mut Binder,
    ) -> Option<Self> {
        let &Encoding {
            serializer: settings,
            role,
            charset,
            destination,
        } = encoding;
        let follows_topic = settings
            .schema()
            .is_some_and(|schema| schema.subject == Subject::OfTopic);
        let schemas = binder.schemas;
        let mut one = |topic| {
            let bound = Serializer::bind(settings, role, topic, shape, charset, schemas);
            binder.keep(bound).map(Serializers::One)
        };
        let serializers = match destination {
            Destination::Fixed(topic) => one(topic)?,
            Destination::ByRecord if !follows_topic => one(None)?,
            Destination::ByRecord => Serializers::PerTopic(Box::new(PerTopic {
                settings: settings.clone(),
                role,
                shape: shape.clone(),
                charset,
                schemas: schemas.clone(),
                serializers: Vec::new(),
                indexes: HashMap::new(),
                recent: Vec::new(),
            })),
        };
        let is_bytes = *settings == SerializerSettings::Bytes;
        let source_charset = binder.decoder.charset_of_fields();
        Some(Self {
            serializers,
            unchanged: match settings {
                SerializerSettings::Bytes => Unchanged::Anything,
                SerializerSettings::String if charset.is_utf8() => Unchanged::Anything,
                SerializerSettings::Json if charset.is_utf8() => Unchanged::Json,
                _ => Unchanged::Nothing,
            },
            passes_bytes: is_bytes || *settings == SerializerSettings::String,
            source_charset: (is_bytes && is_field && !source_charset.is_utf8())
                .then_some(source_charset),
        })
    }

    pub fn takes_short_cuts(&self) -> bool {
        self.unchanged != Unchanged::Nothing
    }

    /// The field's bytes as its format has them, if they are the very ones to send.
    #[inline]
    pub fn take(&self, short_cut: ShortCut, work: &mut Work) -> Option<Piece> {
        let field = match short_cut {
            ShortCut::Json(field) => {
                return work.record.json(field).map(|json| work.out.copy(json));
            }
            ShortCut::Verbatim(field) => field,
        };
        let found = work.record.verbatim(field)?;
        (found.is_json || self.unchanged == Unchanged::Anything)
            .then(|| Piece::of_input(work.start + found.range.start..work.start + found.range.end))
    }

    #[inline(always)]
    pub fn write(
        &mut self,
        node: NodeId,
        topic: TopicId,
        work: &mut Work,
    ) -> Result<Piece, MapError> {
        let (tree, out) = (work.record.tree(), &mut *work.out);
        let start = out.built.len();
        let kind = tree.kind(node);
        let is_text = matches!(kind, Kind::Text | Kind::Cell);
        if is_text && let Some(charset) = self.source_charset {
            let lacking = |_| BadRecord::new("its text has no bytes in the input's charset");
            let text = tree.scalar_text(node).unwrap_or_default();
            charset.encode(text, &mut out.built).map_err(lacking)?;
        } else if is_text
            && self.unchanged == Unchanged::Anything
            && let Some(text) = tree.short_text(node)
        {
            out.built.extend_from_slice(text.bytes);
            out.built.truncate(start + text.length);
        } else if kind == Kind::Null {
            return Ok(Piece::NULL);
        } else if kind == Kind::Bytes
            && self.passes_bytes
            && let Value::Bytes(bytes) = tree.value(node)
        {
            return Ok(out.copy(bytes));
        } else {
            let serializer = match &mut self.serializers {
                Serializers::One(serializer) => serializer,
                Serializers::PerTopic(all) => all
                    .serializer(topic, &out.topics()[topic.index()])
                    .map_err(MapError::Bind)?,
            };
            serializer.write(tree, node, &mut out.built)?;
        }
        Ok(out.built_since(start))
    }
}

impl MapError {
    /// Adds to a bad record's place.
    #[cold]
    pub(super) fn placed(self, place: impl FnOnce(BadRecord) -> BadRecord) -> Self {
        match self {
            Self::Bad(fault) => Self::Bad(place(fault)),
            other => other,
        }
    }
}
