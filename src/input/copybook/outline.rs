//! The types of a decoded record, from which its shape and its Avro schema are made.

use std::collections::HashMap;
use std::mem::discriminant;

use super::item::{ItemId, Items};
use super::storage::Storage;
use crate::input::fields::{Member, Shape};

#[derive(Clone, Debug)]
pub enum Outline {
    Text,
    Number {
        whole: u32,
        scale: u32,
    },
    Float {
        double: bool,
    },
    List(Box<Outline>),
    Object(Vec<Part>),
    /// Records of different 01 levels give one name these types, no two of one kind.
    Either(Vec<Outline>),
}

#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub outline: Outline,
    pub optional: bool,
}

impl Outline {
    /// What both fit.
    pub fn merge(self, other: Self) -> Self {
        match (self, other) {
            (Self::Text, Self::Text) => Self::Text,
            (
                Self::Number { whole, scale },
                Self::Number {
                    whole: other_whole,
                    scale: other_scale,
                },
            ) => Self::Number {
                whole: whole.max(other_whole),
                scale: scale.max(other_scale),
            },
            (Self::Float { double }, Self::Float { double: other }) => Self::Float {
                double: double || other,
            },
            (Self::List(one), Self::List(other)) => Self::List(Box::new(one.merge(*other))),
            (Self::Object(one), Self::Object(other)) => Self::Object(merge_parts(vec![one, other])),
            (one, Self::Either(others)) => others.into_iter().fold(one, Self::merge),
            (Self::Either(kinds), other) if kinds.is_empty() => other,
            (Self::Either(mut kinds), other) => {
                let same = kinds
                    .iter()
                    .position(|kind| discriminant(kind) == discriminant(&other));
                let merged = same
                    .map(|at| kinds.remove(at))
                    .into_iter()
                    .fold(other, Self::merge);
                kinds.push(merged);
                Self::Either(kinds)
            }
            (one, other) => Self::Either(vec![one, other]),
        }
    }

    pub fn shape(&self) -> Shape {
        let member = |part: &Part| Member {
            name: part.name.clone(),
            shape: part.outline.shape(),
            optional: part.optional,
        };
        match self {
            Self::Text => Shape::Text,
            &Self::Number { whole, scale } => Shape::Number {
                digits: whole + scale,
                scale,
            },
            &Self::Float { double } => Shape::Float { double },
            Self::List(entry) => Shape::List(Box::new(entry.shape())),
            Self::Object(parts) => Shape::Object(parts.iter().map(member).collect()),
            Self::Either(_) => Shape::Any,
        }
    }
}

/// The parts of an object that has those of one alternative. A part that some lack is optional.
fn merge_parts(alternatives: Vec<Vec<Part>>) -> Vec<Part> {
    let all = alternatives.len();
    let mut merged: Vec<(Part, usize)> = Vec::new();
    let mut places = HashMap::new();
    for part in alternatives.into_iter().flatten() {
        let place = *places.entry(part.name.clone()).or_insert(merged.len());
        match merged.get_mut(place) {
            Some((known, times)) => {
                known.outline =
                    std::mem::replace(&mut known.outline, Outline::Text).merge(part.outline);
                known.optional |= part.optional;
                *times += 1;
            }
            None => merged.push((part, 1)),
        }
    }
    let settle = |(part, times): (Part, usize)| Part {
        optional: part.optional || times < all,
        ..part
    };
    merged.into_iter().map(settle).collect()
}

pub struct Outliner<'a> {
    pub items: &'a Items,
    /// Whether a record can have this item among those over its bytes.
    pub is_shown: &'a dyn Fn(ItemId) -> bool,
    pub binary_exceeds_picture: bool,
}

impl Outliner<'_> {
    pub fn value(&self, id: ItemId) -> Outline {
        match self.items[id].occurs {
            Some(_) => Outline::List(Box::new(self.entry(id))),
            None => self.entry(id),
        }
    }

    pub fn entry(&self, id: ItemId) -> Outline {
        let item = &self.items[id];
        let Some(storage) = &item.storage else {
            return Outline::Object(self.parts(id));
        };
        let Some(precision) = storage.precision() else {
            return match storage {
                Storage::Float | Storage::Edited(_) => Outline::Float {
                    double: item.length != 4,
                },
                _ => Outline::Text,
            };
        };
        let digits = match storage {
            Storage::Binary { native, .. } if *native || self.binary_exceeds_picture => {
                let largest = u128::MAX >> (128 - 8 * item.length + usize::from(precision.signed));
                largest.ilog10() + 1
            }
            _ => precision.digits.into(),
        };
        Outline::Number {
            whole: digits.saturating_add_signed(-i32::from(precision.scale)),
            scale: precision.scale.max(0) as u32,
        }
    }

    fn parts(&self, group: ItemId) -> Vec<Part> {
        let parts_of = |id: ItemId| match &self.items[id] {
            item if !item.has_fields => Vec::new(),
            item if item.is_transparent() => self.parts(id),
            item => vec![Part {
                name: item.member.clone(),
                outline: self.value(id),
                optional: false,
            }],
        };
        let merged = |area: &[ItemId]| {
            merge_parts(
                area.iter()
                    .copied()
                    .filter(|&id| (self.is_shown)(id))
                    .map(parts_of)
                    .collect(),
            )
        };
        self.items.areas(group).flat_map(merged).collect()
    }
}
