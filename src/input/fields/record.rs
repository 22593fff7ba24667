//! One record, read no further than its fields are asked for.

use std::ops::Range;

use super::adapter_header::AdapterHeader;
use super::cut::{Cut, undecodable};
use super::decoder::{FormatKind, Place};
use super::json_writer::{is_binary, write_bytes_as_json};
use super::{BadRecord, BoundCondition, Decoder, Field, NodeId, Tree, Value, Verbatim};

pub struct Record<'a> {
    pub(super) decoder: &'a mut Decoder,
    bytes: &'a [u8],
    /// `None` until it is read, and for ever if records have none.
    header: Option<AdapterHeader>,
    /// The payload, once its format has started on it.
    started: Option<&'a [u8]>,
}

impl<'a> Record<'a> {
    #[inline]
    pub(super) fn new(decoder: &'a mut Decoder, bytes: &'a [u8]) -> Self {
        Self {
            decoder,
            bytes,
            header: None,
            started: None,
        }
    }

    #[inline]
    pub fn tree(&self) -> &Tree {
        &self.decoder.tree
    }

    #[inline]
    pub fn tree_mut(&mut self) -> &mut Tree {
        &mut self.decoder.tree
    }

    /// The record after its adapter header.
    #[inline]
    fn payload(&mut self) -> Result<&'a [u8], BadRecord> {
        let Some(version) = self.decoder.adapter_header else {
            return Ok(self.bytes);
        };
        let header = match &self.header {
            Some(header) => header,
            None => self
                .header
                .insert(AdapterHeader::parse(self.bytes, version)?),
        };
        Ok(&self.bytes[header.end..])
    }

    /// The payload, ready for its format's fields.
    #[inline(always)]
    fn start(&mut self) -> Result<&'a [u8], BadRecord> {
        if let Some(payload) = self.started {
            return Ok(payload);
        }
        let payload = self.payload()?;
        if let Some(format) = &mut self.decoder.format {
            format.start(payload, &mut self.decoder.tree)?;
        }
        self.started = Some(payload);
        Ok(payload)
    }

    /// Checks what must hold for every record that becomes a message.
    #[inline]
    pub fn check(&mut self) -> Result<(), BadRecord> {
        let payload = self.start()?;
        match &mut self.decoder.format {
            Some(format) => format.check(payload, &mut self.decoder.tree),
            None => Ok(()),
        }
    }

    /// `None` if the record lacks the field.
    #[inline(always)]
    pub fn get(&mut self, field: Field) -> Result<Option<NodeId>, BadRecord> {
        let decoder = &mut *self.decoder;
        let found = match (
            &decoder.slots[field.0].place,
            &mut decoder.format,
            self.started,
        ) {
            (&Place::Format(own), Some(format), Some(payload)) => {
                format.get(own, payload, &mut decoder.tree)
            }
            _ => return self.start_and_get(field),
        };
        found.map_err(|fault| self.about(field, fault))
    }

    #[inline(never)]
    fn start_and_get(&mut self, field: Field) -> Result<Option<NodeId>, BadRecord> {
        let payload = match self.decoder.slots[field.0].place {
            Place::Format(_) => self.start()?,
            _ => self.payload()?,
        };
        self.read(field, payload)
            .map_err(|fault| self.about(field, fault))
    }

    #[inline]
    fn read(&mut self, field: Field, payload: &[u8]) -> Result<Option<NodeId>, BadRecord> {
        let decoder = &mut *self.decoder;
        let tree = &mut decoder.tree;
        match (
            &decoder.slots[field.0].place,
            &mut decoder.format,
            &self.header,
        ) {
            (Place::Format(field), Some(format), _) => format.get(*field, payload, tree),
            (Place::AdapterHeader(part), _, Some(header)) => {
                header.get(*part, self.bytes, tree).map(Some)
            }
            (Place::Bytes(cut), ..) => Ok(cut.locate(payload).map(|range| {
                let bytes = &payload[range];
                let is_null = decoder.null_bytes.iter().any(|null| null == bytes);
                if is_null {
                    tree.null()
                } else {
                    tree.bytes(bytes)
                }
            })),
            (Place::Text(cut), ..) => {
                let Some(range) = cut.locate(payload) else {
                    return Ok(None);
                };
                let start = self.bytes.len() - payload.len() + range.start;
                let text = decoder.charset.text(&payload[range], &mut decoder.scratch);
                let text =
                    text.map_err(|error| undecodable(decoder.charset, start + error.offset))?;
                let is_null = decoder.nulls.iter().any(|null| {
                    null == text || (cut.is_columns() && null == text.trim_end_matches(' '))
                });
                Ok(Some(if is_null {
                    tree.null()
                } else {
                    tree.text(text)
                }))
            }
            _ => Ok(None),
        }
    }

    /// A field that the record lacks is null if its path allows that, and otherwise a fault.
    #[inline(always)]
    pub fn require(&mut self, field: Field) -> Result<NodeId, BadRecord> {
        match self.get(field)? {
            Some(node) => Ok(node),
            None if self.decoder.path(field).is_optional() => Ok(self.decoder.tree.null()),
            None => Err(self.missing(field)),
        }
    }

    #[cold]
    fn missing(&mut self, field: Field) -> BadRecord {
        if let Some(member) = self.near_member(field) {
            let reason = format!("the record has no such field, but one spelt {member:?}");
            return self.about(field, BadRecord::new(reason));
        }
        let slot = &self.decoder.slots[field.0];
        let path = &slot.path;
        match &slot.place {
            Place::Text(Cut::Key(_)) | Place::Bytes(Cut::Key(_)) => BadRecord::new(
                "the record has no key separator; check -KSEP, or add -KEY '$key?' to send such \
                 records without a key",
            ),
            Place::Text(_) | Place::Bytes(_) => BadRecord::new(format!(
                "the record ends before these columns do; write {path}? to take that for null"
            ))
            .in_field(path.name()),
            _ => BadRecord::new(format!(
                "the record has no such field; write {path}? to take that for null"
            ))
            .in_field(path.name()),
        }
    }

    #[cold]
    fn about(&self, field: Field, fault: BadRecord) -> BadRecord {
        match self.decoder.path(field) {
            path if path.is_whole() => fault,
            path => fault.in_field(path.name()),
        }
    }

    /// The bytes of the record that are the field's value already: its text in UTF-8, or the very
    /// bytes if it was bound untouched. `None` means that the field must be asked for in full.
    #[inline]
    pub fn verbatim(&mut self, field: Field) -> Option<Verbatim> {
        let payload = self.start().ok()?;
        let decoder = &*self.decoder;
        let plain = |range: Range<usize>| Verbatim {
            range,
            is_json: false,
        };
        let found = match &decoder.slots[field.0].place {
            Place::Format(field) => decoder.format.as_ref()?.verbatim(*field, payload)?,
            _ if !decoder.nulls.is_empty() => return None,
            Place::Bytes(cut) => plain(cut.locate(payload)?),
            Place::Text(cut) if decoder.charset.is_utf8() => {
                let range = cut.locate(payload)?;
                simdutf8::basic::from_utf8(&payload[range.clone()]).ok()?;
                plain(range)
            }
            _ => return None,
        };
        let shift = self.bytes.len() - payload.len();
        Some(Verbatim {
            range: shift + found.range.start..shift + found.range.end,
            ..found
        })
    }

    /// A list or an object as JSON. `None` means that the field must be asked for in full.
    #[inline]
    pub fn json(&mut self, field: Field) -> Option<&[u8]> {
        let payload = self.start().ok()?;
        let decoder = &mut *self.decoder;
        let Place::Format(field) = decoder.slots[field.0].place else {
            return None;
        };
        decoder
            .format
            .as_mut()?
            .json(field, payload, &mut decoder.tree)
    }

    #[inline]
    pub fn holds(&mut self, bound: &BoundCondition) -> Result<bool, BadRecord> {
        let payload = self.payload()?;
        let decoder = &mut *self.decoder;
        if let Place::Text(cut) = &decoder.slots[bound.field.0].place
            && cut.is_columns()
        {
            let bytes = cut.locate(payload).map(|range| &payload[range]);
            let text =
                bytes.and_then(|bytes| decoder.charset.text(bytes, &mut decoder.scratch).ok());
            let holds = bound.condition.holds_for_columns(bytes, text);
            return bound.condition.confirm(holds, text);
        }
        let node = self.get(bound.field)?;
        // The field of one layout is rightly missing from the records of another.
        let may_be_missing = bound.condition.path().is_optional()
            || (self.decoder.kind == FormatKind::Copybook && !bound.condition.is_negated());
        if node.is_none() && !may_be_missing {
            return Err(self.missing(bound.field));
        }
        let text = node.and_then(|node| match self.tree().value(node) {
            Value::Text(text) => Some(text),
            _ => None,
        });
        let holds = bound.condition.holds(self.tree(), node);
        bound.condition.confirm(holds, text)
    }

    /// One condition that holds is enough, even if another cannot be judged.
    #[inline]
    pub fn is_omitted(&mut self) -> Result<bool, BadRecord> {
        if self.decoder.omit.is_empty() {
            return Ok(false);
        }
        let conditions = std::mem::take(&mut self.decoder.omit);
        let mut verdict = Ok(false);
        for bound in &conditions {
            match self.holds(bound) {
                Ok(true) => {
                    verdict = Ok(true);
                    break;
                }
                Ok(false) => {}
                Err(fault) => verdict = verdict.and(Err(fault)),
            }
        }
        self.decoder.omit = conditions;
        verdict
    }

    /// Writes the record as one JSON value on one line: as its structure if it has one that can be
    /// read, or else as text, or else as bytes.
    pub fn write_original(&mut self, out: &mut Vec<u8>) {
        if let Some(whole) = self.decoder.whole {
            if let Some(Verbatim {
                range,
                is_json: true,
            }) = self.verbatim(whole)
            {
                return out.extend_from_slice(&self.bytes[range]);
            }
            if let Some(json) = self.json(whole) {
                return out.extend_from_slice(json);
            }
            if let Ok(Some(node)) = self.get(whole) {
                return self.tree().write_json(node, out);
            }
        }
        let payload = self.payload().unwrap_or(self.bytes);
        let Decoder {
            charset, scratch, ..
        } = &mut *self.decoder;
        let text = charset.text(payload, scratch).ok();
        let text = text.filter(|text| charset.is_utf8() || !is_binary(text.as_bytes()));
        write_bytes_as_json(Some(text.map_or(payload, str::as_bytes)), out);
    }
}
