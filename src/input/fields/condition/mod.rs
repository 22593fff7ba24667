//! `$field=value[,value…]` and `$field!=value[,value…]`, for `-OMIT`, `-WHEN` and `-VIEW`.

mod likeness;
mod syntax;

use std::fmt;

use super::{BadRecord, BindError, FieldPath, NodeId, Shape, Tree, Value};
use likeness::{Likeness, is_number, is_same_number};

#[derive(Clone, Debug, PartialEq, Eq)]
enum Candidate {
    /// `$null`.
    Null,
    Text(String),
    /// `X'FFFF'`.
    Bytes(Vec<u8>),
}

/// Displays as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    written: String,
    path: FieldPath,
    negated: bool,
    candidates: Vec<Candidate>,
    likenesses: Vec<Likeness>,
}

impl Condition {
    pub fn path(&self) -> &FieldPath {
        &self.path
    }

    /// Whether the operator is `!=`.
    pub fn is_negated(&self) -> bool {
        self.negated
    }

    /// The condition for a field of this shape. `width` is that of a copybook's text, which has
    /// lost its trailing blanks. `is_null` knows the texts that are read as null, so that they still
    /// match. A value that no record can equal is a fault: it would omit nothing.
    pub fn fit(
        &self,
        shape: &Shape,
        width: Option<usize>,
        is_null: impl Fn(&str) -> bool,
    ) -> Result<Self, BindError> {
        let (path, mut fitted) = (&self.path, self.clone());
        let fault =
            |problem: String, fix: &str| Err(BindError::new(problem).fix(fix).about(path.as_str()));
        if matches!(shape, Shape::List(_) | Shape::Object(_)) {
            let fix = "compare one field within it, or its columns as in $(1,3)";
            return fault(
                format!("{path} holds several values, so it equals none"),
                fix,
            );
        }
        let mut takes_null = false;
        for candidate in &mut fitted.candidates {
            if let (Candidate::Text(text), Some(_)) = (&mut *candidate, width) {
                text.truncate(text.trim_end_matches(' ').len());
            }
            let length = match (&*candidate, path.columns()) {
                (Candidate::Text(text), None) if is_null(text) => {
                    takes_null = true;
                    continue;
                }
                (Candidate::Text(text), None)
                    if matches!(shape, Shape::Number { .. }) && !is_number(text) =>
                {
                    let fix =
                        "compare it with a number, or its columns with text, as in $(1,3)=END";
                    return fault(
                        format!("{path} is a number, so it never equals {text:?}"),
                        fix,
                    );
                }
                (Candidate::Text(text), _) => text.trim_end_matches(' ').chars().count(),
                (Candidate::Bytes(bytes), _) => bytes.len(),
                (Candidate::Null, _) => 0,
            };
            // Text is padded with blanks, and bytes are not.
            let is_exact = matches!(candidate, Candidate::Bytes(_));
            let fix = match (path.columns().map(|columns| columns.length), width) {
                (Some(columns), _) if length > columns || is_exact && length < columns => {
                    "write $(start,length) with the length of the value"
                }
                (_, Some(width)) if length > width && *shape == Shape::Text => {
                    "write a value that fits the field's picture; for a level-88 name, its VALUE"
                }
                _ => continue,
            };
            return fault(
                format!("{path} never equals a value of length {length}"),
                fix,
            );
        }
        fitted
            .candidates
            .extend(takes_null.then_some(Candidate::Null));
        Ok(fitted)
    }

    /// Judges the field, bound in its typed form. A number is compared by value, so that `01` is
    /// 1, and text exactly. A field that is missing counts as null.
    #[inline]
    pub fn holds(&self, tree: &Tree, node: Option<NodeId>) -> bool {
        let found = node.map_or(Value::Null, |node| tree.value(node));
        self.judge(|candidate| match (&found, candidate) {
            (Value::Null, Candidate::Null) => true,
            (Value::Text(text), Candidate::Text(wanted)) => text == wanted,
            (Value::Number(text), Candidate::Text(wanted)) => is_same_number(text, wanted),
            (Value::Bool(truth), Candidate::Text(wanted)) => {
                wanted.eq_ignore_ascii_case(if *truth { "true" } else { "false" })
            }
            (Value::Bytes(bytes), Candidate::Text(wanted)) => *bytes == wanted.as_bytes(),
            (Value::Bytes(bytes), Candidate::Bytes(wanted)) => bytes == wanted,
            _ => false,
        })
    }

    /// Judges a column range by its bytes and, if they decode, by their text, in which trailing
    /// blanks do not count. A record that is too short has no bytes there.
    #[inline]
    pub fn holds_for_columns(&self, bytes: Option<&[u8]>, text: Option<&str>) -> bool {
        self.judge(|candidate| match candidate {
            Candidate::Null => bytes.is_none(),
            Candidate::Bytes(wanted) => bytes == Some(wanted),
            Candidate::Text(wanted) => {
                text.is_some_and(|text| text.trim_end_matches(' ') == wanted.trim_end_matches(' '))
            }
        })
    }

    /// Passes a verdict on, unless it rests on a mere spelling of the field's text.
    #[inline]
    pub fn confirm(&self, holds: bool, text: Option<&str>) -> Result<bool, BadRecord> {
        let unequal = text.filter(|_| holds == self.negated).map(str::trim_ascii);
        match unequal.and_then(|text| self.likenesses.iter().find(|it| it.fits(text))) {
            Some(likeness) => Err(likeness.explain(self)),
            None => Ok(holds),
        }
    }

    #[inline]
    fn judge(&self, is_equal: impl FnMut(&Candidate) -> bool) -> bool {
        self.candidates.iter().any(is_equal) != self.negated
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}
