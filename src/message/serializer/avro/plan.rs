//! A schema in the form that the encoder walks: types in one table, names ready for look-up.

use std::cmp::Ordering;

use super::temporal::{Temporal, Unit};
use super::union::Union;

/// An index into [`Plan::types`].
pub type TypeId = usize;

#[derive(Debug)]
pub struct Plan {
    pub(super) types: Vec<Type>,
    pub(super) root: TypeId,
}

// A tag of its own is read faster than one folded into the fields.
#[derive(Debug)]
#[repr(u8)]
pub enum Type {
    Scalar(Scalar),
    Array(TypeId),
    Map(TypeId),
    Record(Record),
    Union(Box<Union>),
}

#[derive(Debug)]
#[repr(u8)]
pub enum Scalar {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    /// Bytes that say `decimal` in a way that Avro ignores: beside the type, or with a faulty precision.
    /// It has the size of a `fixed`.
    MisplacedDecimal(Option<usize>),
    String,
    Fixed(usize),
    Enum(Names),
    Decimal {
        precision: usize,
        scale: i64,
        fixed_size: Option<usize>,
    },
    BigDecimal,
    UuidText,
    UuidFixed,
    Temporal(Temporal),
    Duration,
}

#[derive(Debug)]
pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
    /// The fields' names and aliases.
    pub names: Names,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub type_id: TypeId,
    /// What to write if the input lacks the field: its default, or else a null that its type allows.
    pub when_absent: Option<Vec<u8>>,
}

/// Names with their positions, sorted for a binary search that can ignore letter case.
#[derive(Debug)]
pub struct Names(Vec<(Box<str>, usize)>);

impl Names {
    /// Of two equal names the earlier wins.
    pub fn new<'a>(names: impl Iterator<Item = (usize, &'a String)>) -> Self {
        let entry = |(position, name): (usize, &String)| (name.as_str().into(), position);
        let mut entries: Vec<(Box<str>, usize)> = names.map(entry).collect();
        entries.sort_by(|left, right| compare(&left.0, &right.0));
        Self(entries)
    }

    #[inline]
    fn in_any_case(&self, name: &str) -> impl Iterator<Item = &(Box<str>, usize)> {
        let start = self.0.partition_point(|it| compare(&it.0, name).is_lt());
        let rest = self.0.iter().skip(start);
        rest.take_while(move |entry| entry.0.eq_ignore_ascii_case(name))
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<usize> {
        let exact = self.in_any_case(name).find(|entry| *entry.0 == *name);
        exact.map(|entry| entry.1)
    }

    /// The exact name, or else the only one that differs in letter case.
    pub fn find_in_any_case(&self, name: &str) -> Option<usize> {
        self.find(name).or_else(|| {
            let mut positions = self.in_any_case(name).map(|entry| entry.1);
            let first = positions.next()?;
            positions.all(|other| other == first).then_some(first)
        })
    }
}

#[inline]
fn compare(left: &str, right: &str) -> Ordering {
    let lower = |byte: u8| byte.to_ascii_lowercase();
    let by_length = left.len().cmp(&right.len());
    by_length.then_with(|| left.bytes().map(lower).cmp(right.bytes().map(lower)))
}

impl Plan {
    /// The type's name for a message.
    pub(super) fn describe(&self, id: TypeId) -> String {
        match &self.types[id] {
            Type::Scalar(scalar) => scalar.describe(),
            Type::Array(_) => "array".into(),
            Type::Map(_) => "map".into(),
            Type::Record(record) => format!("record {}", record.name),
            Type::Union(union) => {
                let branches = union.branches.iter().map(|&branch| self.describe(branch));
                branches.collect::<Vec<_>>().join(" or ")
            }
        }
    }
}

impl Scalar {
    fn describe(&self) -> String {
        let with_unit = |name: &str, unit: &Unit| format!("{name}-{unit:?}").to_lowercase();
        match self {
            Self::Null => "null".into(),
            Self::Boolean => "boolean".into(),
            Self::Int => "int".into(),
            Self::Long => "long".into(),
            Self::Float => "float".into(),
            Self::Double => "double".into(),
            Self::Bytes | Self::MisplacedDecimal(None) => "bytes".into(),
            Self::String => "string".into(),
            Self::Fixed(size) | Self::MisplacedDecimal(Some(size)) => format!("fixed({size})"),
            Self::Enum(_) => "enum".into(),
            Self::Decimal {
                precision, scale, ..
            } => format!("decimal({precision},{scale})"),
            Self::BigDecimal => "big-decimal".into(),
            Self::UuidText | Self::UuidFixed => "uuid".into(),
            Self::Temporal(Temporal::Date) => "date".into(),
            Self::Temporal(Temporal::Time(unit)) => with_unit("time", unit),
            Self::Temporal(Temporal::Timestamp(unit)) => with_unit("timestamp", unit),
            Self::Temporal(Temporal::LocalTimestamp(unit)) => with_unit("local-timestamp", unit),
            Self::Duration => "duration".into(),
        }
    }
}
