//! Expressions that are bound to the fields of a format, and their evaluation.

use super::date::write_milliseconds;
use super::number::write_number;
use super::{Body, Expression, Function, Part, Reference};
use crate::input::fields::{BadRecord, BindError, Decoder, Field, Form, NodeId, Record};
use crate::input::fields::{Shape, Tree, Value, decode_base64};

/// What an expression can refer to outside its record.
#[derive(Debug, Default)]
pub struct Surroundings {
    pub file: String,
    pub stem: String,
    pub record_number: u64,
    pub load_id: Option<String>,
}

/// What a function that parses makes of blank text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blank {
    /// For keys and values, where null would mean something else altogether.
    IsBad,
    /// An empty CSV cell is null, as it is for any nullable type that is not text.
    CellIsNull,
    IsNull,
}

#[derive(Debug)]
enum Term {
    Literal(String),
    Field(Field),
    /// Any reference but a field.
    BuiltIn(Reference),
}

#[derive(Debug)]
enum Plan {
    Term(Term),
    /// Each term, with its name and whether it may be null.
    Template(Vec<(Term, String, bool)>),
    Call(Function, Term, Blank),
}

#[derive(Debug)]
pub struct BoundExpression {
    plan: Plan,
    shape: Shape,
    /// What to call the result in an error. The whole record needs no name.
    name: Option<String>,
    /// Text from the tree cannot be read while the tree grows, so it passes through these.
    text: String,
    bytes: Vec<u8>,
}

impl Term {
    fn bind(
        reference: &Reference,
        form: Form,
        decoder: &mut Decoder,
        surroundings: &Surroundings,
    ) -> Result<Self, BindError> {
        match reference {
            Reference::Field(path) => decoder.bind(path, form).map(Self::Field),
            Reference::LoadId if surroundings.load_id.is_none() => Err(BindError::new(
                "$@lid is the load id, and this job has none",
            )
            .fix("add -LID")
            .about("@lid")),
            other => Ok(Self::BuiltIn(other.clone())),
        }
    }

    #[inline]
    fn evaluate(&self, record: &mut Record, around: &Surroundings) -> Result<NodeId, BadRecord> {
        let text = match self {
            Self::Field(field) => return record.require(*field),
            Self::Literal(text) => Some(text),
            Self::BuiltIn(Reference::File) => Some(&around.file),
            Self::BuiltIn(Reference::Stem) => Some(&around.stem),
            Self::BuiltIn(Reference::LoadId) => around.load_id.as_ref(),
            Self::BuiltIn(Reference::RecordNumber) => {
                return Ok(record.tree_mut().integer(around.record_number));
            }
            Self::BuiltIn(Reference::Null | Reference::Field(_)) => None,
        };
        let tree = record.tree_mut();
        Ok(match text {
            Some(text) => tree.text(text),
            None => tree.null(),
        })
    }
}

impl BoundExpression {
    /// `form` is that of an expression that is one reference.
    pub fn bind(
        expression: &Expression,
        form: Form,
        blank: Blank,
        decoder: &mut Decoder,
        surroundings: &Surroundings,
    ) -> Result<Self, Vec<BindError>> {
        let mut bind = |reference, form| Term::bind(reference, form, decoder, surroundings);
        let (plan, shape) = match &*expression.body {
            Body::Literal(text) => (Plan::Term(Term::Literal(text.clone())), Shape::Text),
            Body::Reference(reference) => {
                match bind(reference, form).map_err(|error| vec![error])? {
                    Term::Field(field) => return Ok(Self::of_field(field, decoder)),
                    term @ Term::BuiltIn(Reference::RecordNumber | Reference::Null) => {
                        (Plan::Term(term), Shape::Any)
                    }
                    term => (Plan::Term(term), Shape::Text),
                }
            }
            Body::Call(function, reference) => {
                let (form, shape) = match function {
                    Function::JsonStringify => (Form::Typed, Shape::Text),
                    Function::Base64Decode => (Form::Text, Shape::Bytes),
                    Function::DateParse(_) => (Form::Text, Shape::Instant),
                    Function::JsonParse | Function::NumberParse { .. } => (Form::Typed, Shape::Any),
                };
                let term = bind(reference, form).map_err(|error| vec![error])?;
                (Plan::Call(function.clone(), term, blank), shape)
            }
            Body::Template(parts) => {
                let (mut terms, mut errors) = (Vec::new(), Vec::new());
                for part in parts {
                    let (term, name, optional) = match part {
                        Part::Literal(text) => (Ok(Term::Literal(text.clone())), "", false),
                        Part::Reference(reference @ Reference::Field(path)) => {
                            (bind(reference, Form::Text), path.name(), path.is_optional())
                        }
                        Part::Reference(reference) => (bind(reference, Form::Text), "", false),
                    };
                    match term {
                        Ok(term) => terms.push((term, name.to_owned(), optional)),
                        Err(error) => errors.push(error),
                    }
                }
                if !errors.is_empty() {
                    return Err(errors);
                }
                (Plan::Template(terms), Shape::Text)
            }
        };
        let name = match expression.source() {
            Some(path) => (!path.is_whole()).then(|| path.name()),
            None => Some(expression.as_str()),
        };
        Ok(Self::new(plan, shape, name))
    }

    pub fn of_field(field: Field, decoder: &Decoder) -> Self {
        let path = decoder.path(field);
        let name = (!path.is_whole()).then(|| path.name());
        Self::new(Plan::Term(Term::Field(field)), decoder.shape(field), name)
    }

    fn new(plan: Plan, shape: Shape, name: Option<&str>) -> Self {
        Self {
            plan,
            shape,
            name: name.map(str::to_owned),
            text: String::new(),
            bytes: Vec::new(),
        }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    #[inline]
    pub fn as_field(&self) -> Option<Field> {
        match self.plan {
            Plan::Term(Term::Field(field)) => Some(field),
            _ => None,
        }
    }

    pub fn is_always_null(&self) -> bool {
        matches!(self.plan, Plan::Term(Term::BuiltIn(Reference::Null)))
    }

    /// Places a fault that was found in the result.
    #[cold]
    pub fn blame(&self, fault: BadRecord) -> BadRecord {
        match &self.name {
            Some(name) => fault.within(name),
            None => fault,
        }
    }

    #[inline(always)]
    pub fn evaluate(
        &mut self,
        record: &mut Record,
        around: &Surroundings,
    ) -> Result<NodeId, BadRecord> {
        match self.as_field() {
            Some(field) => record.require(field),
            None => self.compute(record, around),
        }
    }

    #[inline(never)]
    fn compute(&mut self, record: &mut Record, around: &Surroundings) -> Result<NodeId, BadRecord> {
        let (text, bytes) = (&mut self.text, &mut self.bytes);
        match &self.plan {
            Plan::Term(term) => term.evaluate(record, around),
            Plan::Template(terms) => fill_template(terms, record, around, text, bytes),
            Plan::Call(function, term, blank) => {
                let argument = term.evaluate(record, around)?;
                let result = function.call(argument, *blank, record.tree_mut(), text, bytes);
                result.map_err(|fault| self.blame(fault))
            }
        }
    }
}

/// A value as text: a list or an object as JSON. `bytes` is working space.
#[inline]
fn text_of<'a>(tree: &'a Tree, node: NodeId, bytes: &'a mut Vec<u8>) -> Result<&'a str, BadRecord> {
    if let Some(text) = tree.scalar_text(node) {
        return Ok(text);
    }
    let bytes = match tree.value(node) {
        Value::Bytes(bytes) => bytes,
        _ => as_json(tree, node, bytes),
    };
    utf8(bytes)
}

fn as_json<'a>(tree: &Tree, node: NodeId, bytes: &'a mut Vec<u8>) -> &'a [u8] {
    bytes.clear();
    tree.write_json(node, bytes);
    bytes
}

fn utf8(bytes: &[u8]) -> Result<&str, BadRecord> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| BadRecord::new("these bytes are not UTF-8 text"))
}

fn fill_template(
    terms: &[(Term, String, bool)],
    record: &mut Record,
    around: &Surroundings,
    text: &mut String,
    bytes: &mut Vec<u8>,
) -> Result<NodeId, BadRecord> {
    text.clear();
    for (term, name, optional) in terms {
        if let Term::Literal(literal) = term {
            text.push_str(literal);
            continue;
        }
        let node = term.evaluate(record, around)?;
        if record.tree().is_null(node) {
            if *optional {
                return Ok(node);
            }
            return Err(BadRecord::new(format!(
                "null cannot stand within text; write ${{{name}?}} to make the whole text null"
            ))
            .in_field(name));
        }
        text.push_str(text_of(record.tree(), node, bytes).map_err(|fault| fault.in_field(name))?);
    }
    Ok(record.tree_mut().text(text))
}

impl Function {
    /// Null stays null.
    fn call(
        &self,
        argument: NodeId,
        blank: Blank,
        tree: &mut Tree,
        text: &mut String,
        bytes: &mut Vec<u8>,
    ) -> Result<NodeId, BadRecord> {
        match (self, tree.value(argument)) {
            (_, Value::Null) | (Self::NumberParse { .. }, Value::Number(_)) => return Ok(argument),
            (Self::JsonStringify, _) => {
                let json = utf8(as_json(tree, argument, bytes))?;
                return Ok(tree.text(json));
            }
            (Self::JsonParse, Value::List(_) | Value::Object(_)) => return Ok(argument),
            (_, found @ (Value::List(_) | Value::Object(_))) => {
                return Err(BadRecord::new(format!(
                    "the function takes text, and this is {}",
                    found.kind()
                )));
            }
            _ => {}
        }
        text.clear();
        text.push_str(text_of(tree, argument, bytes)?);
        let text = text.trim_ascii();
        let start = tree.text_end();
        match self {
            Self::Base64Decode => decode_base64(text, bytes).map(|()| tree.bytes(bytes)),
            _ if text.is_empty() => match blank {
                Blank::IsNull => Ok(tree.null()),
                Blank::CellIsNull if tree.is_cell(argument) => Ok(tree.null()),
                _ => Err(BadRecord::new(
                    "it is blank, so there is nothing to parse; add -NULL '' to take that for null",
                )),
            },
            Self::JsonParse | Self::JsonStringify => tree.parse_json(text),
            Self::NumberParse { decimal_mark } => {
                match write_number(text, *decimal_mark, tree.text_buffer()) {
                    Some(()) => Ok(tree.number_since(start)),
                    None => Err(BadRecord::new(format!(
                        "this is no number with \"{decimal_mark}\" as its decimal mark"
                    ))),
                }
            }
            Self::DateParse(pattern) => {
                write_milliseconds(pattern.parse(text)?, tree.text_buffer());
                Ok(tree.instant_since(start))
            }
        }
    }
}
