//! Expressions: literal text with references, one reference, or a function of a reference.

mod bound;
mod date;
mod date_pattern;
mod number;
mod parser;
#[cfg(test)]
mod tests;

use std::fmt;

use crate::input::fields::FieldPath;
pub(super) use bound::{Blank, BoundExpression, Surroundings};
pub(super) use date::{is_date_in_digits, parse_iso_8601};
use date_pattern::DatePattern;
pub use number::write_number;
pub use parser::number_parse_call;

/// Displays as it was written.
#[derive(Clone, Debug)]
pub struct Expression {
    written: String,
    body: Box<Body>,
}

#[derive(Clone, Debug)]
enum Body {
    Literal(String),
    Template(Vec<Part>),
    Reference(Reference),
    Call(Function, Reference),
}

#[derive(Clone, Debug)]
enum Part {
    Literal(String),
    Reference(Reference),
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Reference {
    Field(FieldPath),
    Null,
    File,
    Stem,
    RecordNumber,
    LoadId,
}

#[derive(Clone, Debug)]
enum Function {
    JsonStringify,
    JsonParse,
    Base64Decode,
    NumberParse { decimal_mark: char },
    DateParse(Box<DatePattern>),
}

impl Expression {
    pub fn as_str(&self) -> &str {
        &self.written
    }

    /// The text of an expression that refers to nothing.
    pub fn as_literal(&self) -> Option<&str> {
        match &*self.body {
            Body::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// The field, if the expression is nothing else.
    pub fn as_field(&self) -> Option<&FieldPath> {
        match &*self.body {
            Body::Reference(Reference::Field(path)) => Some(path),
            _ => None,
        }
    }

    /// The field that the expression passes on or converts.
    pub(super) fn source(&self) -> Option<&FieldPath> {
        match &*self.body {
            Body::Call(_, Reference::Field(path)) => Some(path),
            _ => self.as_field(),
        }
    }

    /// The stretches of fixed text, as they will be sent.
    pub(super) fn literal_parts(&self) -> impl Iterator<Item = &str> {
        let parts = match &*self.body {
            Body::Template(parts) => parts.as_slice(),
            _ => &[],
        };
        let in_template = parts.iter().filter_map(|part| match part {
            Part::Literal(text) => Some(text.as_str()),
            Part::Reference(_) => None,
        });
        self.as_literal().into_iter().chain(in_template)
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}
