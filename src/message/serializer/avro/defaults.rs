//! Field defaults, which Avro writes in a JSON form of its own, encoded once.

use std::collections::HashMap;

use serde_json::Value;

use super::plan::{Scalar, Type, TypeId};
use super::temporal::{Temporal, Unit};
use super::wire::{end_blocks, start_block, write_bytes, write_long, write_size};
use crate::message::serializer::decimal::{parse_float, parse_integer};
use crate::message::serializer::schemas::SchemaError;

/// By record and position of the field.
pub type Defaults<'s> = HashMap<(TypeId, usize), &'s Value>;

/// Defaults can refer to each other without end, or double at each level.
const MAX_DEPTH: usize = 128;
/// For all defaults of a schema, in values and bytes of text.
const MAX_WORK: usize = 4 << 20;

/// A default that does not fit its type counts as none.
pub fn fill(types: &mut [Type], defaults: &Defaults) -> Result<(), SchemaError> {
    let mut writer = Writer {
        types,
        defaults,
        work: 0,
        out: Vec::new(),
    };
    let mut encoded = Vec::new();
    for (id, compiled) in types.iter().enumerate() {
        if let Type::Record(record) = compiled {
            for (position, field) in record.fields.iter().enumerate() {
                let default = defaults.get(&(id, position)).copied();
                let written = writer.write(field.type_id, default.unwrap_or(&Value::Null), 0);
                let bytes = std::mem::take(&mut writer.out);
                encoded.push(written.map(|()| bytes));
            }
        }
    }
    if writer.work > MAX_WORK {
        let problem = format!("its defaults come to more than {} MiB", MAX_WORK >> 20);
        return Err(SchemaError::Invalid(problem));
    }
    let fields = types.iter_mut().flat_map(|compiled| match compiled {
        Type::Record(record) => record.fields.as_mut_slice(),
        _ => &mut [],
    });
    for (field, bytes) in fields.zip(encoded) {
        field.when_absent = bytes;
    }
    Ok(())
}

struct Writer<'a> {
    types: &'a [Type],
    defaults: &'a Defaults<'a>,
    work: usize,
    out: Vec<u8>,
}

impl Writer<'_> {
    fn write(&mut self, id: TypeId, value: &Value, depth: usize) -> Option<()> {
        let depth = Some(depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        self.spend(1)?;
        match &self.types[id] {
            Type::Scalar(scalar) => {
                let text = value.as_str().filter(|_| !matches!(scalar, Scalar::Null));
                self.spend(text.map_or(0, str::len))?;
                write_scalar(scalar, value, &mut self.out)?;
            }
            Type::Array(items) => {
                let elements = value.as_array()?;
                start_block(elements.len(), &mut self.out);
                for element in elements {
                    self.write(*items, element, depth)?;
                }
                end_blocks(&mut self.out);
            }
            Type::Map(values) => {
                let entries = value.as_object()?;
                start_block(entries.len(), &mut self.out);
                for (key, entry) in entries {
                    self.spend(key.len())?;
                    write_bytes(key.as_bytes(), &mut self.out);
                    self.write(*values, entry, depth)?;
                }
                end_blocks(&mut self.out);
            }
            Type::Record(record) => {
                let members = value.as_object()?;
                for (position, field) in record.fields.iter().enumerate() {
                    let own_default = self.defaults.get(&(id, position)).copied();
                    let member = members.get(&field.name).or(own_default)?;
                    self.write(field.type_id, member, depth)?;
                }
            }
            Type::Union(union) => {
                let start = self.out.len();
                let mut branches = union.branches.iter().enumerate();
                branches.find_map(|(index, &branch)| {
                    self.out.truncate(start);
                    write_size(index, &mut self.out);
                    self.write(branch, value, depth)
                })?;
            }
        }
        Some(())
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.work += work;
        (self.work <= MAX_WORK).then_some(())
    }
}

fn write_scalar(scalar: &Scalar, value: &Value, out: &mut Vec<u8>) -> Option<()> {
    let number = || value.as_number().map(|number| number.as_str());
    // JSON has no NaN or Infinity, so Java reads those from a string.
    let float = || number().or(value.as_str());
    // Each character stands for the byte of its code point.
    let bytes = || -> Option<Vec<u8>> {
        let characters = value.as_str()?.chars();
        characters.map(|it| u8::try_from(it).ok()).collect()
    };
    let fixed = |size: usize| bytes().filter(|bytes| bytes.len() == size);
    match scalar {
        Scalar::Null => value.as_null()?,
        Scalar::Boolean => out.push(value.as_bool()?.into()),
        Scalar::Int | Scalar::Temporal(Temporal::Date | Temporal::Time(Unit::Millis)) => {
            write_long(parse_integer::<i32>(number()?, false).ok()?.into(), out);
        }
        Scalar::Long | Scalar::Temporal(_) => {
            write_long(parse_integer(number()?, false).ok()?, out)
        }
        Scalar::Float => out.extend(parse_float::<f32>(float()?).ok()?.to_le_bytes()),
        Scalar::Double => out.extend(parse_float::<f64>(float()?).ok()?.to_le_bytes()),
        Scalar::String | Scalar::UuidText => write_bytes(value.as_str()?.as_bytes(), out),
        Scalar::Enum(symbols) => write_size(symbols.find(value.as_str()?)?, out),
        Scalar::Fixed(size)
        | Scalar::MisplacedDecimal(Some(size))
        | Scalar::Decimal {
            fixed_size: Some(size),
            ..
        } => out.extend(fixed(*size)?),
        Scalar::Bytes
        | Scalar::MisplacedDecimal(None)
        | Scalar::BigDecimal
        | Scalar::Decimal { .. } => write_bytes(&bytes()?, out),
        Scalar::UuidFixed => out.extend(fixed(16)?),
        Scalar::Duration => out.extend(fixed(12)?),
    }
    Some(())
}
