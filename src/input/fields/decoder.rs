//! Binds references to the records of one format.

use super::cut::{Cut, KeySeparator, as_in_record};
use super::envelope::EnvelopeFields;
use super::json::JsonFields;
use super::{BindError, Columns, Condition, Field, FieldPath, Fields, Form, Record, Shape, Tree};
use crate::input::csv::CsvFields;
use crate::input::{Charset, Format, Framing, InputSettings, Preamble};

/// A part of a message that a record can bring along.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnPart {
    Topic,
    Partition,
    Key,
    Value,
    /// A list of objects, each with `key` and then `value`.
    Headers,
    Timestamp,
}

/// The method of [`Record`] that may give the bytes of a field without the tree.
#[derive(Clone, Copy, Debug)]
pub enum ShortCut {
    Verbatim(Field),
    Json(Field),
}

#[derive(Debug)]
pub(super) enum Place {
    /// A cut, decoded.
    Text(Cut),
    /// A cut, untouched.
    Bytes(Cut),
    Format(Field),
    AdapterHeader(OwnPart),
}

#[derive(Debug)]
pub(super) struct Slot {
    pub place: Place,
    pub path: FieldPath,
}

#[derive(Clone, Debug)]
pub struct BoundCondition {
    pub(super) condition: Condition,
    pub(super) field: Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FormatKind {
    Text,
    Csv,
    Json,
    Envelope,
    Copybook,
}

/// One for each thread and [`Preamble`].
pub struct Decoder {
    pub(super) tree: Tree,
    pub(super) charset: Charset,
    pub(super) kind: FormatKind,
    /// Text has none: all its fields are cuts.
    pub(super) format: Option<Box<dyn Fields>>,
    pub(super) slots: Vec<Slot>,
    pub(super) omit: Vec<BoundCondition>,
    pub(super) adapter_header: Option<u8>,
    pub(super) nulls: Vec<String>,
    pub(super) null_bytes: Vec<Vec<u8>>,
    /// The record as a structure, where the format has one.
    pub(super) whole: Option<Field>,
    pub(super) scratch: Vec<u8>,
    key_separator: Option<Box<KeySeparator>>,
    columns_are_bytes: bool,
}

impl Decoder {
    pub fn new(settings: &InputSettings, preamble: &Preamble) -> Result<Self, Vec<BindError>> {
        let charset = preamble.charset;
        let mut tree = Tree::new();
        let mut key_separator = None;
        let (kind, format): (_, Option<Box<dyn Fields>>) = match &settings.format {
            Format::Text {
                key_separator: text,
            } => {
                let bound = text.as_deref().map(|text| KeySeparator::new(text, charset));
                key_separator = bound
                    .transpose()
                    .map_err(|error| vec![error])?
                    .map(Box::new);
                (FormatKind::Text, None)
            }
            Format::Csv(_) => (
                FormatKind::Csv,
                Some(Box::new(CsvFields::new(settings, preamble))),
            ),
            Format::Json => (
                FormatKind::Json,
                Some(Box::new(JsonFields::new(charset, &settings.nulls))),
            ),
            Format::Envelope => (
                FormatKind::Envelope,
                Some(Box::new(EnvelopeFields::new(charset, &mut tree))),
            ),
            Format::Copybook(plan) => (FormatKind::Copybook, Some(plan.fields(&settings.omit))),
        };
        let is_dataset = matches!(
            settings.framing,
            Framing::Fixed(_) | Framing::Variable(_) | Framing::Copybook
        );
        let null_bytes = settings
            .nulls
            .iter()
            .filter_map(|null| as_in_record(null, charset));
        let mut decoder = Self {
            tree,
            charset,
            kind,
            format,
            slots: Vec::new(),
            omit: Vec::new(),
            adapter_header: settings.adapter_header,
            nulls: settings.nulls.clone(),
            null_bytes: null_bytes.collect(),
            whole: None,
            scratch: Vec::new(),
            key_separator,
            columns_are_bytes: is_dataset
                || settings.binary
                || kind == FormatKind::Copybook
                || !(charset.is_utf8() || charset.is_utf16()),
        };
        if kind != FormatKind::Text {
            decoder.whole = decoder.bind(&FieldPath::whole(), Form::Typed).ok();
        }
        let mut errors = Vec::new();
        for condition in &settings.omit {
            match decoder.bind_condition(condition) {
                Ok(bound) => decoder.omit.push(bound),
                Err(error) => errors.push(error),
            }
        }
        if errors.is_empty() {
            Ok(decoder)
        } else {
            Err(errors)
        }
    }

    pub fn bind(&mut self, path: &FieldPath, form: Form) -> Result<Field, BindError> {
        let place = match (path.columns(), &mut self.format) {
            (Some(columns), _) => Ok(Place::Text(self.columns(columns))),
            (None, Some(format)) => format.bind(path, form, &mut self.tree).map(Place::Format),
            (None, None) => self.cut_of_text(path).map(Place::Text),
        };
        let place = place.map_err(|error| error.about(path.as_str()))?;
        Ok(self.add(place, path))
    }

    /// Binds the bytes of the record, or of a cut of it, as they are. Other fields are bound typed.
    pub fn bind_untouched(&mut self, path: &FieldPath) -> Result<Field, BindError> {
        if path.is_whole() && self.kind != FormatKind::Text {
            return Ok(self.add(Place::Bytes(Cut::Whole), path));
        }
        let field = self.bind(path, Form::Typed)?;
        let place = &mut self.slots[field.0].place;
        if let Place::Text(cut) = place {
            *place = Place::Bytes(cut.clone());
        }
        Ok(field)
    }

    pub fn bind_condition(&mut self, condition: &Condition) -> Result<BoundCondition, BindError> {
        let field = self.bind(condition.path(), Form::Typed)?;
        let is_null = |text: &str| {
            self.nulls.iter().any(|null| null == text)
                || (self.kind == FormatKind::Json && text == "null")
        };
        let width = match (&self.slots[field.0].place, &self.format) {
            (Place::Format(field), Some(format)) => format.width(*field),
            _ => None,
        };
        let condition = condition.fit(&self.shape(field), width, is_null)?;
        Ok(BoundCondition { condition, field })
    }

    /// The path of the part that records of this format hold themselves. An envelope's topic and
    /// partition are not among them: they are used only on request.
    pub fn own_path(&self, part: OwnPart) -> Option<FieldPath> {
        let name = match (self.kind, part) {
            (FormatKind::Envelope, OwnPart::Value) => "value",
            (_, OwnPart::Value) => return Some(FieldPath::whole()),
            (FormatKind::Envelope, OwnPart::Headers) => "headers",
            (FormatKind::Envelope, OwnPart::Timestamp) => "timestamp",
            (FormatKind::Envelope, OwnPart::Key) => "key",
            (_, OwnPart::Key) if self.key_separator.is_some() => "key",
            _ => return None,
        };
        Some(FieldPath::member(name))
    }

    /// Binds a part of the adapter header, if records have one in a version that holds the part.
    pub fn bind_adapter_header(&mut self, part: OwnPart) -> Option<Field> {
        let (since, name) = match part {
            OwnPart::Value => return None,
            OwnPart::Key => (1, "key"),
            OwnPart::Topic => (2, "topic"),
            OwnPart::Partition => (2, "partition"),
            OwnPart::Timestamp => (2, "timestamp"),
            OwnPart::Headers => (3, "headers"),
        };
        let path = FieldPath::member(&format!("{name} of the adapter header"));
        (self.adapter_header? >= since).then(|| self.add(Place::AdapterHeader(part), &path))
    }

    pub fn shape(&self, field: Field) -> Shape {
        match (&self.slots[field.0].place, &self.format) {
            (Place::Text(_), _) => Shape::Text,
            (Place::Bytes(_), _) => Shape::Bytes,
            (Place::Format(field), Some(format)) => format.shape(*field),
            _ => Shape::Any,
        }
    }

    pub fn short_cut(&self, field: Field) -> Option<ShortCut> {
        match (&self.slots[field.0].place, self.kind) {
            (Place::Format(_), FormatKind::Copybook) => {
                matches!(self.shape(field), Shape::List(_) | Shape::Object(_))
                    .then_some(ShortCut::Json(field))
            }
            (Place::Format(_), FormatKind::Csv | FormatKind::Envelope) => None,
            _ => Some(ShortCut::Verbatim(field)),
        }
    }

    pub fn path(&self, field: Field) -> &FieldPath {
        &self.slots[field.0].path
    }

    /// The charset in which the text of a field stood in its record.
    pub fn charset_of_fields(&self) -> Charset {
        match self.kind {
            FormatKind::Json | FormatKind::Envelope => Charset::UTF8,
            _ => self.charset,
        }
    }

    /// Whether every record is text to be sent, with at most a key separator to look for.
    pub fn is_plain(&self) -> bool {
        self.kind == FormatKind::Text
            && self.adapter_header.is_none()
            && self.omit.is_empty()
            && self.nulls.is_empty()
    }

    pub fn names_a_field(&self) -> bool {
        let is_named =
            |slot: &Slot| matches!(slot.place, Place::Format(_)) && !slot.path.is_whole();
        self.slots.iter().any(is_named)
    }

    pub fn key_separator(&self) -> Option<&KeySeparator> {
        self.key_separator.as_deref()
    }

    /// For interning names.
    pub fn tree_mut(&mut self) -> &mut Tree {
        &mut self.tree
    }

    /// Reads nothing yet.
    #[inline]
    pub fn record<'a>(&'a mut self, bytes: &'a [u8]) -> Record<'a> {
        self.tree.clear();
        Record::new(self, bytes)
    }

    fn add(&mut self, place: Place, path: &FieldPath) -> Field {
        let path = path.clone();
        self.slots.push(Slot { place, path });
        Field(self.slots.len() - 1)
    }

    fn columns(&self, columns: Columns) -> Cut {
        if self.columns_are_bytes {
            Cut::Bytes(columns)
        } else {
            Cut::Characters(columns, self.charset)
        }
    }

    fn cut_of_text(&self, path: &FieldPath) -> Result<Cut, BindError> {
        let formats = "-FMT csv, -FMT json or -CPY";
        let (problem, fix) = match (self.key_separator.clone(), path.name()) {
            (None, _) if path.is_whole() => return Ok(Cut::Whole),
            (Some(separator), "key") => return Ok(Cut::Key(separator)),
            (Some(separator), name) if path.is_whole() || name == "value" => {
                return Ok(Cut::Rest(separator));
            }
            (Some(_), _) => (
                format!("text with -KSEP has the fields $key and $value, but no {path}"),
                format!("use {formats} for named fields, or take columns as in $(1,10)"),
            ),
            (None, _) => (
                format!("text has no named fields, so there is no {path}"),
                format!("add {formats}, or take columns as in $(1,10)"),
            ),
        };
        Err(BindError::new(problem).fix(fix))
    }
}
