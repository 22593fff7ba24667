//! Schema text to a plan.

use std::collections::HashMap;

use apache_avro::Schema;
use apache_avro::error::Details;
use apache_avro::schema::{FixedSchema, InnerDecimalSchema, Name, RecordSchema, UuidSchema};
use serde_json::{Value, json};

use super::defaults::{self, Defaults};
use super::dialect::{HIDDEN_DEFAULT, Rewriter, VOID_PRECISION, original};
use super::plan::{Field, Names, Plan, Record, Scalar, Type, TypeId};
use super::temporal::{Temporal, Unit};
use super::union::Union;
use crate::message::serializer::schemas::{SchemaError, parse_schema};

pub const MAX_FIXED_BYTES: usize = 16 << 20;

/// `references` are names and texts, each after those that it needs.
pub fn compile(text: &str, references: &[(String, String)]) -> Result<Plan, SchemaError> {
    // As fields of one record, the schemas are parsed in this order and see each other's types.
    let texts = references.iter().map(|(_, text)| text.as_str());
    let (mut fields, mut rewriter) = (Vec::new(), Rewriter::default());
    for (index, text) in texts.chain([text]).enumerate() {
        let mut schema = parse_schema(text)?;
        rewriter.rewrite(&mut schema)?;
        fields.push(json!({ "name": format!("schema{index}"), "type": schema }));
    }
    let bundle = json!({ "type": "record", "name": "__kput_bundle", "fields": fields });
    let bundle = parse(bundle)?;

    let mut compiler = Compiler::default();
    let mut root = 0;
    if let Schema::Record(bundle) = &bundle {
        for field in &bundle.fields {
            root = compiler.add(&field.schema)?;
        }
    }
    let mut types = compiler.types;
    defaults::fill(&mut types, &compiler.defaults)?;
    Ok(Plan { types, root })
}

fn parse(schema: Value) -> Result<Schema, SchemaError> {
    Schema::parse(schema).map_err(|error| match error.details() {
        Details::ParsePrimitive(name) if name == "object" => {
            SchemaError::Invalid("\"object\" is a type of JSON Schema, not of Avro".into())
        }
        Details::ParsePrimitive(name) => SchemaError::Unresolved(original(name)),
        _ => SchemaError::Invalid(original(&error.to_string())),
    })
}

#[derive(Default)]
struct Compiler<'s> {
    types: Vec<Type>,
    named: HashMap<String, TypeId>,
    defaults: Defaults<'s>,
}

impl<'s> Compiler<'s> {
    fn add(&mut self, schema: &'s Schema) -> Result<TypeId, SchemaError> {
        let temporal = |temporal| Type::Scalar(Scalar::Temporal(temporal));
        let compiled = match schema {
            Schema::Ref { name } => {
                let name = name.fullname(None);
                let id = self.named.get(&name).copied();
                return id.ok_or(SchemaError::Unresolved(name));
            }
            Schema::Record(record) => return self.add_record(record),
            Schema::Array(array) => Type::Array(self.add(&array.items)?),
            Schema::Map(map) => Type::Map(self.add(&map.types)?),
            Schema::Union(union) => {
                let branches = union.variants().iter().map(|branch| self.add(branch));
                let branches = branches.collect::<Result<_, _>>()?;
                Type::Union(Box::new(Union::new(branches, &self.types)))
            }
            Schema::Enum(schema) => {
                self.name_next(&schema.name);
                let symbols: Vec<_> = schema.symbols.iter().map(|it| original(it)).collect();
                Type::Scalar(Scalar::Enum(Names::new(symbols.iter().enumerate())))
            }
            Schema::Fixed(fixed) => Type::Scalar(Scalar::Fixed(self.name_fixed(fixed)?)),
            Schema::Decimal(decimal) => {
                let fixed_size = match &decimal.inner {
                    InnerDecimalSchema::Bytes => None,
                    InnerDecimalSchema::Fixed(fixed) => Some(self.name_fixed(fixed)?),
                };
                Type::Scalar(match decimal.precision.get() {
                    VOID_PRECISION => Scalar::MisplacedDecimal(fixed_size),
                    precision => Scalar::Decimal {
                        precision,
                        scale: decimal.scale.try_into().unwrap_or(i64::MAX),
                        fixed_size,
                    },
                })
            }
            Schema::Uuid(UuidSchema::Fixed(fixed)) => {
                self.name_fixed(fixed)?;
                Type::Scalar(Scalar::UuidFixed)
            }
            Schema::Duration(fixed) => {
                self.name_fixed(fixed)?;
                Type::Scalar(Scalar::Duration)
            }
            Schema::Null => Type::Scalar(Scalar::Null),
            Schema::Boolean => Type::Scalar(Scalar::Boolean),
            Schema::Int => Type::Scalar(Scalar::Int),
            Schema::Long => Type::Scalar(Scalar::Long),
            Schema::Float => Type::Scalar(Scalar::Float),
            Schema::Double => Type::Scalar(Scalar::Double),
            // The specification has no uuid on bytes, so that logical type is to be ignored.
            Schema::Bytes | Schema::Uuid(UuidSchema::Bytes) => Type::Scalar(Scalar::Bytes),
            Schema::String => Type::Scalar(Scalar::String),
            Schema::Uuid(UuidSchema::String) => Type::Scalar(Scalar::UuidText),
            Schema::BigDecimal => Type::Scalar(Scalar::BigDecimal),
            Schema::Date => temporal(Temporal::Date),
            Schema::TimeMillis => temporal(Temporal::Time(Unit::Millis)),
            Schema::TimeMicros => temporal(Temporal::Time(Unit::Micros)),
            Schema::TimestampMillis => temporal(Temporal::Timestamp(Unit::Millis)),
            Schema::TimestampMicros => temporal(Temporal::Timestamp(Unit::Micros)),
            Schema::TimestampNanos => temporal(Temporal::Timestamp(Unit::Nanos)),
            Schema::LocalTimestampMillis => temporal(Temporal::LocalTimestamp(Unit::Millis)),
            Schema::LocalTimestampMicros => temporal(Temporal::LocalTimestamp(Unit::Micros)),
            Schema::LocalTimestampNanos => temporal(Temporal::LocalTimestamp(Unit::Nanos)),
        };
        self.types.push(compiled);
        Ok(self.types.len() - 1)
    }

    /// The record has its id before its fields are compiled, since they may refer to it.
    fn add_record(&mut self, schema: &'s RecordSchema) -> Result<TypeId, SchemaError> {
        let id = self.types.len();
        let numbered = || schema.fields.iter().enumerate();
        let aliases = numbered().flat_map(|(at, it)| it.aliases.iter().map(move |name| (at, name)));
        let names: Vec<_> = numbered().map(|(_, it)| original(&it.name)).collect();
        self.name_next(&schema.name);
        self.types.push(Type::Record(Record {
            name: original(&schema.name.fullname(None)),
            fields: Vec::new(),
            names: Names::new(names.iter().enumerate().chain(aliases)),
        }));
        let mut fields = Vec::new();
        for (position, field) in numbered() {
            if let Some(default) = field.custom_attributes.get(HIDDEN_DEFAULT) {
                self.defaults.insert((id, position), default);
            }
            let type_id = self.add(&field.schema)?;
            if field.custom_attributes.get("logicalType") == Some(&json!("decimal")) {
                self.mark_misplaced_decimal(type_id);
            }
            fields.push(Field {
                name: names[position].clone(),
                type_id,
                when_absent: None,
            });
        }
        if let Type::Record(record) = &mut self.types[id] {
            record.fields = fields;
        }
        Ok(id)
    }

    /// Otherwise the digits of a number would be sent as bytes, which its readers would misread.
    fn mark_misplaced_decimal(&mut self, id: TypeId) {
        match &mut self.types[id] {
            Type::Scalar(scalar) => match *scalar {
                Scalar::Bytes => *scalar = Scalar::MisplacedDecimal(None),
                Scalar::Fixed(size) => *scalar = Scalar::MisplacedDecimal(Some(size)),
                _ => {}
            },
            Type::Union(union) => {
                for branch in union.branches.clone() {
                    self.mark_misplaced_decimal(branch);
                }
            }
            _ => {}
        }
    }

    /// Names the type that will be added next.
    fn name_next(&mut self, name: &Name) {
        self.named.insert(name.fullname(None), self.types.len());
    }

    /// Returns its size.
    fn name_fixed(&mut self, fixed: &FixedSchema) -> Result<usize, SchemaError> {
        self.name_next(&fixed.name);
        if fixed.size > MAX_FIXED_BYTES {
            let problem = format!("{} is larger than {MAX_FIXED_BYTES} bytes", fixed.name);
            return Err(SchemaError::Invalid(problem));
        }
        Ok(fixed.size)
    }
}
