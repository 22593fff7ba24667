//! What is known of a value before any record is read.

/// Any value may still be null, through `-NULL` or an optional reference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Only the record can tell, as in JSON.
    Any,
    /// The text of a CSV cell, which may stand for any scalar.
    Cell,
    Text,
    Bytes,
    /// An exact decimal with `digits` digits in all, `scale` of them after the point.
    Number {
        digits: u32,
        scale: u32,
    },
    /// A number that was a floating-point value, of 64 bits if `double`.
    Float {
        double: bool,
    },
    /// A point in time, as [`Tree::is_instant`](super::Tree::is_instant) describes it.
    Instant,
    List(Box<Shape>),
    Object(Vec<Member>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    pub shape: Shape,
    /// Some records lack it, as they do an alternative of a REDEFINES.
    pub optional: bool,
}
