//! What binding needs, and the faults that it gathers.

use crate::input::fields::{BindError, Decoder, FieldPath, Form, OwnPart, Shape};
use crate::message::Expression;
use crate::message::expression::{Blank, BoundExpression, Surroundings};
use crate::message::serializer::{Schemas, SerializerSettings};

/// Each fault searches all fields for a near miss, so more would only cost time.
const MAX_FAULTS: usize = 200;

/// A method that gives `None` has noted why, unless it says otherwise.
pub struct Binder<'a> {
    pub decoder: &'a mut Decoder,
    pub schemas: &'a Schemas,
    pub errors: Vec<BindError>,
    surroundings: &'a Surroundings,
}

impl<'a> Binder<'a> {
    pub fn new(
        decoder: &'a mut Decoder,
        schemas: &'a Schemas,
        surroundings: &'a Surroundings,
    ) -> Self {
        Self {
            decoder,
            schemas,
            errors: Vec::new(),
            surroundings,
        }
    }

    /// Cases repeat the commands of the base rule, and so its faults.
    pub fn fault(&mut self, error: BindError) {
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    fn is_hopeless(&self) -> bool {
        self.errors.len() >= MAX_FAULTS
    }

    pub fn keep<T>(&mut self, outcome: Result<T, BindError>) -> Option<T> {
        outcome.map_err(|error| self.fault(error)).ok()
    }

    pub fn expression(
        &mut self,
        expression: &Expression,
        form: Form,
        blank: Blank,
    ) -> Option<BoundExpression> {
        if self.is_hopeless() {
            return None;
        }
        let outcome =
            BoundExpression::bind(expression, form, blank, self.decoder, self.surroundings);
        outcome
            .map_err(|errors| errors.into_iter().for_each(|error| self.fault(error)))
            .ok()
    }

    /// Binds the expression of a key, a value or a header.
    pub fn data(
        &mut self,
        expression: &Expression,
        serializer: &SerializerSettings,
    ) -> Option<BoundExpression> {
        match expression.as_field() {
            Some(path) => self.field(path, serializer),
            None => self.expression(expression, Form::Typed, Blank::IsBad),
        }
    }

    fn field(
        &mut self,
        path: &FieldPath,
        serializer: &SerializerSettings,
    ) -> Option<BoundExpression> {
        if self.is_hopeless() {
            return None;
        }
        let field = match serializer {
            SerializerSettings::Bytes => self.decoder.bind_untouched(path),
            _ => self.decoder.bind(path, Form::Typed),
        };
        let mut field = self.keep(field)?;
        // Braces put a reference in text, and there is no other way to ask for a key's leading zeros.
        if matches!(serializer, SerializerSettings::String)
            && path.as_str().starts_with("${")
            && matches!(self.decoder.shape(field), Shape::Number { .. })
        {
            let as_text = self.decoder.bind(path, Form::Text);
            field = self.keep(as_text)?;
        }
        Some(BoundExpression::of_field(field, self.decoder))
    }

    /// The part as the record brings it. `None` also if records of this kind have no such part.
    pub fn own(
        &mut self,
        part: OwnPart,
        serializer: &SerializerSettings,
    ) -> Option<BoundExpression> {
        match self.decoder.own_path(part) {
            Some(path) => self.field(&path, serializer),
            None => {
                let field = self.decoder.bind_adapter_header(part)?;
                Some(BoundExpression::of_field(field, self.decoder))
            }
        }
    }
}
