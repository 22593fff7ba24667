//! Generated schemas and values, judged by apache-avro's reader.

use apache_avro::types::Value as Avro;
use apache_avro::{Days, Decimal, Duration, Millis, Months, Uuid};
use bigdecimal::BigDecimal;
use fastrand::Rng;
use jiff::Timestamp;
use num_bigint::BigInt;
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::tests::{encode, read};
use crate::testing::properties;

/// A value as the input has it, and as a reader must find it.
type Sample = (Json, Avro);

#[derive(Clone)]
enum Model {
    Leaf(Json, fn(&mut Rng) -> Sample),
    Array(Box<Model>),
    Map(Box<Model>),
    Union(Vec<Model>),
    /// Its number and its fields, each perhaps with a default.
    Record(usize, Vec<(Model, Option<Sample>)>),
    /// The record around it.
    Parent(usize),
}

fn number(text: impl ToString) -> Json {
    serde_json::from_str(&text.to_string()).unwrap()
}

fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..80)).map(|_| rng.char(..)).collect()
}

fn long(rng: &mut Rng) -> i64 {
    rng.i64(..) >> rng.u32(..64)
}

fn unscaled(rng: &mut Rng, precision: usize) -> BigInt {
    let digits: String = (0..rng.usize(1..=precision))
        .map(|_| rng.digit(10))
        .collect();
    digits.parse::<BigInt>().unwrap() * if rng.bool() { 1 } else { -1 }
}

fn decimal(rng: &mut Rng, precision: usize, scale: i64) -> Sample {
    let unscaled = unscaled(rng, precision);
    let expected = Decimal::new(unscaled.to_signed_bytes_be()).unwrap();
    (
        number(BigDecimal::new(unscaled, scale)),
        Avro::Decimal(expected),
    )
}

/// A count of units, and the same instant as jiff prints it.
fn instant(rng: &mut Rng, unit_nanos: i64) -> (i64, Timestamp) {
    let count = rng.i64(..) / unit_nanos;
    (
        count,
        Timestamp::from_nanosecond((count * unit_nanos).into()).unwrap(),
    )
}

fn zoned(rng: &mut Rng, unit_nanos: i64, wrap: fn(i64) -> Avro) -> Sample {
    let (count, instant) = instant(rng, unit_nanos);
    let offset = jiff::tz::Offset::from_seconds(rng.i32(-48..=56) * 900).unwrap();
    (
        json!(instant.display_with_offset(offset).to_string()),
        wrap(count),
    )
}

fn local(rng: &mut Rng, unit_nanos: i64, wrap: fn(i64) -> Avro) -> Sample {
    let (count, instant) = instant(rng, unit_nanos);
    (
        json!(instant.to_string().trim_end_matches('Z')),
        wrap(count),
    )
}

fn time(rng: &mut Rng, unit_nanos: i64, wrap: fn(i64) -> Avro) -> Sample {
    let count = rng.i64(0..86_400_000_000_000 / unit_nanos);
    let instant = Timestamp::from_nanosecond((count * unit_nanos).into()).unwrap();
    (
        json!(instant.to_string()[11..].trim_end_matches('Z')),
        wrap(count),
    )
}

fn uuid(rng: &mut Rng) -> Sample {
    let uuid = Uuid::from_u128(rng.u128(..));
    (json!(uuid.to_string()), Avro::Uuid(uuid))
}

fn logical(base: &str, name: &str) -> Json {
    json!({ "type": base, "logicalType": name })
}

fn fixed(size: usize, name: &str) -> Json {
    json!({ "type": "fixed", "size": size, "logicalType": name, "precision": 12, "scale": 3 })
}

/// Types whose default is written as their plain JSON is.
fn plain_numbers() -> Vec<Model> {
    vec![
        Model::Leaf(json!("int"), |rng| {
            let int = rng.i32(..) >> rng.u32(..32);
            (json!(int), Avro::Int(int))
        }),
        Model::Leaf(json!("long"), |rng| {
            let long = long(rng);
            (json!(long), Avro::Long(long))
        }),
        Model::Leaf(json!("float"), |rng| {
            let float = f32::from_bits(rng.u32(..0x7f80_0000));
            (number(format!("{float:e}")), Avro::Float(float))
        }),
        Model::Leaf(json!("double"), |rng| {
            let double = -f64::from_bits(rng.u64(..0x7ff0 << 48));
            (number(format!("{double:e}")), Avro::Double(double))
        }),
    ]
}

fn decimals() -> Vec<Model> {
    let on_bytes = |precision, scale| json!({ "type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale });
    vec![
        Model::Leaf(on_bytes(9, 2), |rng| decimal(rng, 9, 2)),
        Model::Leaf(on_bytes(60, 20), |rng| decimal(rng, 60, 20)),
        Model::Leaf(fixed(8, "decimal"), |rng| decimal(rng, 12, 3)),
        Model::Leaf(logical("bytes", "big-decimal"), |rng| {
            let big = BigDecimal::new(unscaled(rng, 70), rng.i64(-90..90));
            (number(&big), Avro::BigDecimal(big))
        }),
    ]
}

fn string() -> Model {
    Model::Leaf(json!("string"), |rng| {
        let text = text(rng);
        (json!(text), Avro::String(text))
    })
}

fn boolean() -> Model {
    Model::Leaf(json!("boolean"), |rng| {
        let flag = rng.bool();
        (json!(flag), Avro::Boolean(flag))
    })
}

fn null() -> Model {
    Model::Leaf(json!("null"), |_| (Json::Null, Avro::Null))
}

fn texts() -> Vec<Model> {
    let on_long = |name, sample| Model::Leaf(logical("long", name), sample);
    vec![
        string(),
        Model::Leaf(json!("bytes"), |rng| {
            let text = text(rng);
            (json!(text), Avro::Bytes(text.into()))
        }),
        Model::Leaf(json!({ "type": "fixed", "size": 3 }), |rng| {
            let text: String = (0..3).map(|_| rng.alphabetic()).collect();
            (json!(text), Avro::Fixed(3, text.into()))
        }),
        Model::Leaf(
            json!({ "type": "enum", "symbols": ["b", "AA", "B"] }),
            |rng| {
                let index = rng.u32(..3);
                let symbol = ["b", "AA", "B"][index as usize];
                (json!(symbol), Avro::Enum(index, symbol.into()))
            },
        ),
        Model::Leaf(logical("string", "uuid"), uuid),
        Model::Leaf(fixed(16, "uuid"), uuid),
        Model::Leaf(fixed(12, "duration"), |rng| {
            let (months, days, millis) = (rng.u32(..9999), rng.u32(..9999), rng.u32(..));
            let text = format!("P{months}M{days}DT{}.{:03}S", millis / 1000, millis % 1000);
            let duration = Duration::new(Months::new(months), Days::new(days), Millis::new(millis));
            (json!(text), Avro::Duration(duration))
        }),
        Model::Leaf(logical("int", "date"), |rng| {
            let days = rng.i32(-719_162..2_932_000);
            let midnight = Timestamp::from_second(i64::from(days) * 86_400).unwrap();
            (json!(midnight.to_string()[..10]), Avro::Date(days))
        }),
        Model::Leaf(logical("int", "time-millis"), |rng| {
            time(rng, 1_000_000, |count| Avro::TimeMillis(count as i32))
        }),
        on_long("time-micros", |rng| time(rng, 1000, Avro::TimeMicros)),
        on_long("timestamp-millis", |rng| {
            zoned(rng, 1_000_000, Avro::TimestampMillis)
        }),
        on_long("timestamp-micros", |rng| {
            zoned(rng, 1000, Avro::TimestampMicros)
        }),
        on_long("timestamp-nanos", |rng| zoned(rng, 1, Avro::TimestampNanos)),
        on_long("local-timestamp-millis", |rng| {
            local(rng, 1_000_000, Avro::LocalTimestampMillis)
        }),
        on_long("local-timestamp-micros", |rng| {
            local(rng, 1000, Avro::LocalTimestampMicros)
        }),
        on_long("local-timestamp-nanos", |rng| {
            local(rng, 1, Avro::LocalTimestampNanos)
        }),
    ]
}

struct Generator {
    rng: Rng,
    names: usize,
}

impl Generator {
    fn one_of(&mut self, models: Vec<Model>) -> Model {
        self.rng.choice(models).unwrap()
    }

    fn model(&mut self, depth: u32) -> Model {
        match self.rng.u32(if depth == 0 { 5..10 } else { 0..10 }) {
            0 => Model::Array(self.model(depth - 1).into()),
            1 => Model::Map(self.model(depth - 1).into()),
            2 => self.record(depth),
            3 | 4 => self.union(depth),
            5 | 6 => self.one_of([plain_numbers(), decimals(), vec![boolean(), null()]].concat()),
            _ => self.one_of(texts()),
        }
    }

    /// Each value has one right branch: the kinds differ, and so do the records' field names.
    fn union(&mut self, depth: u32) -> Model {
        let mut branches = vec![
            null(),
            boolean(),
            self.one_of(texts()),
            Model::Array(self.model(depth - 1).into()),
            self.record(depth),
            self.record(depth),
        ];
        let number = self.one_of(plain_numbers()[2..].to_vec());
        if !matches!(&branches[2], Model::Leaf(schema, _) if schema == "string") {
            branches.push(number);
        }
        self.rng.shuffle(&mut branches);
        branches.truncate(self.rng.usize(1..5));
        Model::Union(branches)
    }

    fn record(&mut self, depth: u32) -> Model {
        self.names += 1;
        let id = self.names;
        let mut fields = vec![(self.model(depth - 1), None)];
        for _ in 0..self.rng.usize(..5) {
            fields.push(match self.rng.u32(..5) {
                0 => {
                    let none = (Json::Null, Avro::Union(0, Avro::Null.into()));
                    (Model::Union(vec![null(), Model::Parent(id)]), Some(none))
                }
                1 => {
                    let leaf = self.one_of([plain_numbers(), vec![string(), boolean()]].concat());
                    let list = Model::Array(leaf.clone().into());
                    let model = self.one_of(vec![leaf, list]);
                    let default = self.sample(&model, None);
                    (model, Some(default))
                }
                _ => (self.model(depth - 1), None),
            });
        }
        Model::Record(id, fields)
    }

    fn schema(&mut self, model: &Model) -> Json {
        match model {
            Model::Leaf(schema, _) if schema["type"] == "fixed" || schema["type"] == "enum" => {
                self.names += 1;
                let mut schema = schema.clone();
                schema["name"] = json!(format!("Named{}", self.names));
                schema
            }
            Model::Leaf(schema, _) => schema.clone(),
            Model::Array(items) => json!({ "type": "array", "items": self.schema(items) }),
            Model::Map(values) => json!({ "type": "map", "values": self.schema(values) }),
            Model::Union(branches) => branches.iter().map(|it| self.schema(it)).collect(),
            Model::Parent(id) => json!(format!("R{id}")),
            Model::Record(id, fields) => {
                let fields = fields
                    .iter()
                    .enumerate()
                    .map(|(position, (model, default))| {
                        let name = format!("f{id}_{position}");
                        let mut field = json!({ "name": name, "type": self.schema(model) });
                        if let Some((default, _)) = default {
                            field["default"] = default.clone();
                        }
                        field
                    });
                let (name, fields) = (format!("space{}.R{id}", id % 2), fields.collect::<Json>());
                json!({ "type": "record", "name": name, "fields": fields })
            }
        }
    }

    /// `parent` is `None` inside a record that recurs, which keeps samples small.
    fn sample(&mut self, model: &Model, parent: Option<&Model>) -> Sample {
        match model {
            Model::Leaf(_, sample) => sample(&mut self.rng),
            Model::Array(items) => {
                let samples = (0..self.rng.usize(..3)).map(|_| self.sample(items, None));
                let (input, expected): (Vec<_>, _) = samples.unzip();
                (input.into(), Avro::Array(expected))
            }
            Model::Map(values) => {
                let entries = (0..self.rng.usize(..3)).map(|index| {
                    let (key, sample) = (format!("ké y{index}"), self.sample(values, None));
                    ((key.clone(), sample.0), (key, sample.1))
                });
                let (input, expected) = entries.unzip();
                (Json::Object(input), Avro::Map(expected))
            }
            Model::Union(branches) => {
                let index = self.rng.usize(..branches.len());
                let (input, expected) = self.sample(&branches[index], parent);
                (input, Avro::Union(index as u32, expected.into()))
            }
            Model::Parent(_) => self.sample_record(parent.unwrap(), false),
            Model::Record(..) => self.sample_record(model, true),
        }
    }

    fn sample_record(&mut self, record: &Model, may_recur: bool) -> Sample {
        let Model::Record(id, fields) = record else {
            unreachable!()
        };
        let (mut input, mut expected) = (Vec::new(), Vec::new());
        for (position, (model, default)) in fields.iter().enumerate() {
            let name = format!("f{id}_{position}");
            let value = match default {
                Some((_, default)) if !may_recur || self.rng.bool() => default.clone(),
                _ => {
                    let sample = self.sample(model, Some(record));
                    input.push((name.clone(), sample.0));
                    sample.1
                }
            };
            expected.push((name, value));
        }
        if self.rng.bool() {
            self.rng.shuffle(&mut input);
        }
        (
            Json::Object(input.into_iter().collect()),
            Avro::Record(expected),
        )
    }
}

proptest! {
    #![proptest_config(properties(400))]

    #[test]
    fn another_reader_finds_the_values_that_were_written(seed: u64) {
        let mut generator = Generator { rng: Rng::with_seed(seed), names: 0 };
        let model = generator.record(4);
        let schema = generator.schema(&model);
        for _ in 0..3 {
            let (input, expected) = generator.sample(&model, None);
            let bytes = encode(&schema, &input.to_string()).unwrap();
            prop_assert_eq!(read(&schema, &bytes), expected, "{} as {}", input, schema);
        }
    }

    #[test]
    fn a_value_of_another_schema_is_refused_or_readable(seed: u64) {
        let mut generator = Generator { rng: Rng::with_seed(seed), names: 0 };
        let (model, other) = (generator.model(2), generator.model(1));
        let schema = json!({ "type": "array", "items": generator.schema(&model) });
        let input = json!([generator.sample(&other, None).0]);
        match encode(&schema, &input.to_string()) {
            Ok(bytes) => prop_assert!(matches!(read(&schema, &bytes), Avro::Array(_))),
            Err(fault) => prop_assert!(fault.starts_with("field [0]"), "{}", fault),
        }
    }
}
