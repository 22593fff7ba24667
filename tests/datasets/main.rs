//! Copybook decoding, judged by others: public datasets with their published values, and GnuCOBOL.

mod dataset;
mod gnucobol;
mod published;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

use bigdecimal::BigDecimal;
use serde_json::Value;

/// Numbers are equal by value, since tools spell floats differently. Everything else is exact.
fn is_same(one: &Value, other: &Value) -> bool {
    let decimal = |number: &serde_json::Number| number.as_str().parse::<BigDecimal>().unwrap();
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => decimal(one) == decimal(other),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len()
                && one
                    .iter()
                    .zip(other)
                    .all(|(one, other)| is_same(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.keys().eq(other.keys())
                && one
                    .values()
                    .zip(other.values())
                    .all(|(one, other)| is_same(one, other))
        }
        _ => one == other,
    }
}

#[track_caller]
fn assert_same(found: &[Value], expected: &[Value]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            is_same(found, expected),
            "\n   found {found}\nexpected {expected}"
        );
    }
}

/// The values of the previewed messages.
fn records(run: &support::Run) -> Vec<Value> {
    let parse = |line: &Value| serde_json::from_str(line["value"].as_str().unwrap()).unwrap();
    run.lines().iter().map(parse).collect()
}
