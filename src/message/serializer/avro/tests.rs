use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Avro;
use serde_json::{Value as Json, json};

use super::{Encoder, Plan, compile, misfits};
use crate::input::fields::{Member, NodeId, Shape, Tree};
use crate::message::serializer::misfit::report;

fn plan(schema: &Json) -> Plan {
    compile(&schema.to_string(), &[]).unwrap()
}

fn encode_built(schema: &Json, build: impl FnOnce(&mut Tree) -> NodeId) -> Result<Vec<u8>, String> {
    let (mut tree, mut out) = (Tree::new(), Vec::new());
    let node = build(&mut tree);
    let outcome = Encoder::new(plan(schema).into()).write(&tree, node, &mut out);
    outcome.map(|()| out).map_err(|fault| fault.to_string())
}

pub fn encode(schema: &Json, input: &str) -> Result<Vec<u8>, String> {
    encode_built(schema, |tree| tree.parse_json(input).unwrap())
}

/// By apache-avro, which must use up the bytes.
pub fn read(schema: &Json, bytes: &[u8]) -> Avro {
    let mut framed = Vec::new();
    if schema["type"] == "bytes" {
        super::wire::write_size(bytes.len(), &mut framed);
    }
    framed.extend(bytes);
    let mut bytes = framed.as_slice();
    let schema = Schema::parse(schema.clone()).unwrap();
    let reader = GenericDatumReader::builder(&schema).build().unwrap();
    let value = reader.read_value(&mut bytes).unwrap();
    assert_eq!(bytes, [0_u8; 0]);
    value
}

fn from_json(schema: &Json, input: &str) -> Avro {
    read(schema, &encode(schema, input).unwrap())
}

fn from_cell(schema: &Json, cell: &str) -> Result<Avro, String> {
    let build = |tree: &mut Tree| {
        let range = tree.store(cell);
        tree.cell_at(range)
    };
    encode_built(schema, build).map(|bytes| read(schema, &bytes))
}

fn branch(value: Avro) -> u32 {
    match value {
        Avro::Union(index, _) => index,
        other => panic!("{other:?} is no union"),
    }
}

fn record(name: &str, fields: &[(&str, Json)]) -> Json {
    let field = |(name, schema): &(&str, Json)| json!({ "name": name, "type": schema });
    json!({ "type": "record", "name": name, "fields": fields.iter().map(field).collect::<Json>() })
}

fn logical(name: &str) -> Json {
    let is_int = matches!(name, "date" | "time-millis");
    json!({ "type": if is_int { "int" } else { "long" }, "logicalType": name })
}

fn money() -> Json {
    json!({ "type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2 })
}

#[test]
fn a_union_takes_the_branch_that_loses_nothing() {
    let (float, double) = ([("x", json!("float"))], [("x", json!("double"))]);
    let (string, long) = ([("x", json!("string"))], [("x", json!("long"))]);
    for (schema, input, expected) in [
        (json!(["int", "long"]), "7", 0),
        (json!(["int", "long"]), "3000000000", 1),
        (json!(["double", "long"]), "9007199254740993", 1),
        (json!(["long", "double"]), "1.0", 1),
        (json!(["float", "double"]), "0.1", 1),
        (json!(["string", "float"]), "0.1", 1),
        (json!(["string", "double"]), "0.30000000000000004", 1),
        (json!(["double", "string"]), "12345678901234567890123", 1),
        (json!(["long", "double"]), "12345678901234567890123", 1),
        (json!(["double", money()]), "1.25", 1),
        (json!([money(), "double"]), "1.255", 1),
        (json!(["long", "string"]), r#""12""#, 1),
        (json!(["string", "long"]), "12", 1),
        (json!(["string", "boolean"]), "true", 1),
        (json!(["bytes", "string"]), r#""a""#, 1),
        (
            json!([record("A", &float), record("B", &double)]),
            r#"{"x":0.1}"#,
            1,
        ),
        (
            json!([record("A", &string), record("B", &long)]),
            r#"{"x":1}"#,
            1,
        ),
        (
            json!([record("A", &long), { "type": "map", "values": "long" }]),
            r#"{"x":1,"y":2}"#,
            1,
        ),
    ] {
        assert_eq!(
            branch(from_json(&schema, input)),
            expected,
            "{input} as {schema}"
        );
    }
}

#[test]
fn a_cell_in_a_union_keeps_its_zeros_and_is_null_only_where_it_cannot_be_text() {
    for (schema, cell, expected) in [
        (json!(["null", "long"]), "", 0),
        (json!([logical("date"), "null"]), "", 1),
        (json!(["null", "string"]), "", 1),
        (json!(["long", "string"]), "7", 0),
        (json!(["long", "string"]), "007", 1),
        (json!(["string", "long"]), "7", 0),
        (json!(["null", "long", "double"]), "7.5", 2),
    ] {
        assert_eq!(
            branch(from_cell(&schema, cell).unwrap()),
            expected,
            "{cell} as {schema}"
        );
    }
    assert!(encode(&json!(["null", "long"]), r#""""#).is_err());
}

#[test]
fn text_becomes_the_type_of_the_schema() {
    let noon = 1_706_702_400_000;
    for (schema, cell, expected) in [
        (json!("boolean"), "TRUE", Avro::Boolean(true)),
        (json!("int"), " +007 ", Avro::Int(7)),
        (json!("long"), "-12.00", Avro::Long(-12)),
        (
            json!("double"),
            "-Infinity",
            Avro::Double(f64::NEG_INFINITY),
        ),
        (logical("date"), "2024-01-31 00:00:00", Avro::Date(19753)),
        (logical("time-millis"), "9:30", Avro::TimeMillis(34_200_000)),
        (
            logical("timestamp-millis"),
            "2024-01-31 12:00",
            Avro::TimestampMillis(noon),
        ),
        (
            logical("timestamp-millis"),
            "2024-01-31 13:00:00+01",
            Avro::TimestampMillis(noon),
        ),
        (
            logical("timestamp-millis"),
            "1706702400000",
            Avro::TimestampMillis(noon),
        ),
    ] {
        assert_eq!(from_cell(&schema, cell), Ok(expected), "{cell}");
    }
}

#[test]
fn what_would_be_rounded_or_guessed_is_refused_with_its_remedy() {
    for (schema, cell, expected) in [
        (money(), "1.255", "nothing is rounded"),
        (money(), "1000.00", "more digits than the precision"),
        (money(), "1,50", "Number.parse"),
        (money(), "1e999999999", "exceed 10000"),
        (json!(["null", "double"]), "1.234,5", "Number.parse"),
        (json!("long"), "2.000", "Number.parse"),
        (json!("long"), "1.23457E+11", "spreadsheet"),
        (json!("long"), "", "the cell is empty"),
        (json!("int"), "2147483648", "out of range"),
        (json!("float"), "1e39", "out of range"),
        (json!("boolean"), "yes", "not true, false"),
        (logical("date"), "01/02/2024", "Date.parse"),
        (logical("date"), "45322", "Date.parse"),
        (logical("date"), "2023-02-29", "no such day"),
        (logical("date"), "2024-01-31T10:00", "lose its time"),
        (logical("timestamp-millis"), "20240131", "Date.parse"),
        (logical("timestamp-millis"), "20240131120000", "Date.parse"),
        (
            logical("timestamp-millis"),
            "2024-01-31T12:00:00.0001Z",
            "nothing is rounded",
        ),
        (
            logical("timestamp-millis"),
            "2016-12-31T23:59:60Z",
            "out of range",
        ),
        (logical("timestamp-nanos"), "9999-12-31", "out of range"),
        (
            logical("local-timestamp-millis"),
            "2024-01-31T12:00Z",
            "has a zone",
        ),
        (logical("time-micros"), "24:00", "out of range"),
        (
            json!({ "type": "string", "logicalType": "uuid" }),
            "1234",
            "not a UUID",
        ),
        (
            json!({ "type": "enum", "name": "E", "symbols": ["A"], "default": "A" }),
            "Q",
            "symbols",
        ),
    ] {
        let fault = from_cell(&schema, cell).unwrap_err();
        assert!(fault.contains(expected), "{cell}: {fault}");
    }
}

#[test]
fn a_parsed_date_takes_the_unit_of_its_field() {
    let write = |name, millis: &str| {
        let schema = logical(name);
        let bytes = encode_built(&schema, |tree| {
            tree.store(millis);
            tree.instant_since(0)
        });
        bytes.map(|bytes| read(&schema, &bytes))
    };
    assert_eq!(write("date", "-86400000"), Ok(Avro::Date(-1)));
    assert_eq!(
        write("timestamp-micros", "-1.5"),
        Ok(Avro::TimestampMicros(-1500))
    );
    assert!(write("timestamp-millis", "1.5").is_err());
    assert!(write("date", "1").is_err());
}

#[test]
fn a_fault_names_its_path_and_no_value() {
    let line = record(
        "Line",
        &[("tags", json!({ "type": "map", "values": "int" }))],
    );
    let lines = json!({ "type": "array", "items": ["null", record("Other", &[]), line] });
    let schema = record("Order", &[("id", json!("long")), ("lines", lines)]);
    let fault = |input| encode(&schema, input).unwrap_err();

    assert_eq!(
        fault(r#"{"lines":[null,{"tags":{"private":"secret"}}],"id":1}"#),
        "field lines[1].tags.*: as Avro int: the text is not a number"
    );
    assert!(fault(r#"{"id":1}"#).starts_with("field lines: as Avro array: the field is missing"));
    assert!(fault(r#"{"id":null,"lines":[]}"#).contains("does not allow null"));
    let unknown = fault(r#"{"ID":1,"lines":[]}"#);
    assert!(
        unknown.starts_with("field ID") && unknown.contains("-FLD"),
        "{unknown}"
    );
}

#[test]
fn columns_match_by_alias_and_in_any_letter_case() {
    let schema = json!({ "type": "record", "name": "R", "fields": [
        { "name": "_1st", "type": "int", "aliases": ["1ST"] },
        { "name": "amount", "type": "int" },
    ]});
    let row = |names: &[&str]| {
        encode_built(&schema, |tree| {
            let row = tree.object();
            for (value, name) in (1..).zip(names) {
                let (name, cell) = (tree.intern(name), tree.integer(value));
                tree.insert(row, name, cell);
            }
            row
        })
    };
    assert_eq!(row(&["AMOUNT", "1ST"]), Ok(vec![4, 2]));
    assert!(
        row(&["1st", "Amount", "AMOUNT"])
            .unwrap_err()
            .contains("the same field")
    );
}

#[test]
fn defaults_are_read_in_avros_own_notation() {
    let inner = json!({ "type": "record", "name": "Inner", "fields": [
        { "name": "a", "type": "int", "default": 1 }, { "name": "b", "type": "int" },
    ]});
    let schema = json!({ "type": "record", "name": "R", "fields": [
        { "name": "price", "type": money(), "default": "\u{ff}" },
        { "name": "day", "type": logical("date"), "default": 3 },
        { "name": "inner", "type": inner, "default": { "b": 2 } },
        { "name": "late", "type": ["null", "string"], "default": "x" },
        { "name": "bare", "type": ["int", "null"] },
    ]});
    assert_eq!(
        encode(&schema, "{}").unwrap(),
        [2, 0xff, 6, 2, 4, 2, 2, b'x', 2]
    );
}

#[test]
fn a_faulty_or_endless_default_matters_only_where_it_is_needed() {
    let schema = json!({ "type": "record", "name": "R", "fields": [
        { "name": "text", "type": "string", "default": null },
        { "name": "next", "type": ["R", "null"], "default": {} },
    ]});
    assert_eq!(
        encode(&schema, r#"{"text":"","next":null}"#),
        Ok(vec![0, 2])
    );
    assert!(
        encode(&schema, r#"{"next":null}"#)
            .unwrap_err()
            .contains("no valid default")
    );
    let endless = json!({ "type": "record", "name": "R", "fields": [
        { "name": "next", "type": "R", "default": {} },
    ]});
    assert!(
        encode(&endless, "{}")
            .unwrap_err()
            .contains("no valid default")
    );
}

/// Each branch shows that it is wrong only after the whole rest, so plain search takes 2^100 steps.
#[test]
fn nested_unions_are_not_searched_again() {
    let b = record(
        "B",
        &[
            ("next", json!(["null", "A", "B"])),
            ("tag", json!("boolean")),
        ],
    );
    let schema = record(
        "A",
        &[("next", json!(["null", "A", b])), ("tag", logical("date"))],
    );
    let nest = |core: &str| {
        let (open, close) = (r#"{"next":"#.repeat(100), r#","tag":true}"#.repeat(100));
        format!(r#"{{"next":{open}{core}{close},"tag":0}}"#)
    };
    assert_eq!(encode(&schema, &nest("null")).unwrap()[..100], [4; 100]);
    assert!(
        encode(&schema, &nest("[]"))
            .unwrap_err()
            .contains("is a list")
    );
}

#[test]
fn referenced_types_resolve_even_when_nested_in_a_reference() {
    let currency = json!({ "type": "enum", "name": "Currency", "symbols": ["EUR", "USD"] });
    let references = [
        record("m.Money", &[("currency", currency)]),
        record("m.Rate", &[("to", json!("Currency"))]),
    ];
    let references = references.map(|schema| (String::new(), schema.to_string()));
    let plan = compile(r#"["m.Money","m.Rate"]"#, &references).unwrap();
    let (mut tree, mut out) = (Tree::new(), Vec::new());
    let node = tree.parse_json(r#"{"to":"USD"}"#).unwrap();
    Encoder::new(plan.into())
        .write(&tree, node, &mut out)
        .unwrap();
    assert_eq!(out, [2, 2]);
}

#[test]
fn a_schema_of_only_bytes_has_no_length_as_in_confluents_format() {
    let bytes = encode_built(&json!("bytes"), |tree| tree.bytes(&[0x80; 200]));
    assert_eq!(bytes, Ok(vec![0x80; 200]));
    assert_eq!(encode(&money(), "1.27"), Ok(vec![127]));
}

#[test]
fn every_misfit_of_a_shape_is_listed() {
    let member = |name: &str, shape| Member {
        name: name.into(),
        shape,
        optional: false,
    };
    let schema = plan(&record(
        "R",
        &[
            ("id", json!("long")),
            ("day", json!(["null", logical("date")])),
            ("tags", json!({ "type": "array", "items": "string" })),
            ("note", json!(["null", "string"])),
            ("total", money()),
        ],
    ));
    let shape = Shape::Object(vec![
        member("ID", Shape::Cell),
        member(
            "day",
            Shape::Number {
                digits: 6,
                scale: 0,
            },
        ),
        member("tags", Shape::Cell),
        member("extra", Shape::Cell),
    ]);
    let error = report(&misfits(&schema, &shape), "it").unwrap_err();
    assert_eq!(
        error.problem.split("; ").collect::<Vec<_>>(),
        [
            r#"the input cannot fit it. "day": a number where the schema has date (convert it with Date.parse)"#,
            r#""tags": text where the schema has array (convert it with JSON.parse)"#,
            r#""extra": not in the schema"#,
            r#""total": required by the schema, but not in the input"#,
        ]
    );
    assert!(misfits(&schema, &Shape::Any).is_empty());
}

#[test]
fn a_decimal_declared_beside_its_type_does_not_take_digits_as_bytes() {
    let schema = json!({ "type": "record", "name": "R", "fields": [
        { "name": "sum", "type": ["null", "bytes"], "logicalType": "decimal", "precision": 5 },
    ]});
    let fault = encode(&schema, r#"{"sum":"12"}"#).unwrap_err();
    assert!(fault.contains("inside its type"), "{fault}");
    assert_eq!(encode(&schema, "{}"), Ok(vec![0]));
}
