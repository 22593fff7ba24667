use std::fmt::Write;

use fastrand::Rng;
use proptest::prelude::*;
use serde_json::{Map, Value, json};

use super::{Reading, assert_fails};
use crate::testing::properties;

const ORDER: &str = "05 N PIC S9. 05 T PIC X OCCURS 1 TO 3 DEPENDING ON N. 05 LAST PIC X.";

#[test]
fn a_counter_out_of_range_is_a_bad_record() {
    for record in ["0z", "4abcdz", "qaz", " az"] {
        assert_fails(
            Reading::of(ORDER).get("$LAST", record),
            "field N at offset 0: this counter is out of range",
        );
    }
}

#[test]
fn fixed_records_must_say_how_tables_are_stored_only_if_it_matters() {
    let fixed = |copybook| Reading {
        fixed_length: Some(5),
        ..Reading::of(copybook)
    };
    assert_fails(fixed(ORDER).get("$", "1az  "), "odo=shifted");
    let nested = "05 T OCCURS 2. 10 N PIC 9. 10 A PIC X OCCURS 1 DEPENDING N.";
    assert_fails(fixed(nested).get("$", "00   "), "odo=shifted");
    let at_end = "05 N PIC 9. 05 T PIC X OCCURS 3 DEPENDING N. 05 FILLER PIC X.";
    assert_eq!(fixed(at_end).get("$", "1abcd"), r#"{"N":1,"T":["a"]}"#);
}

#[test]
fn a_padded_table_is_not_read_as_shifted() {
    for record in ["1a  z", "1a   "] {
        assert_fails(Reading::of(ORDER).get("$", record), "odo=padded");
    }
}

#[test]
fn only_a_padded_table_may_have_its_counter_after_it() {
    let reading = Reading::of("05 T PIC X OCCURS 3 DEPENDING N. 05 N PIC 9.");
    assert_fails(reading.get("$T", "ab 2"), "put the counter before");
    assert_eq!(
        Reading {
            options: &["odo=padded"],
            ..reading
        }
        .get("$T", "ab 2"),
        r#"["a","b"]"#
    );
}

#[test]
fn a_variable_table_in_the_last_alternative_ends_the_record() {
    let text =
        "05 K PIC X. 05 A PIC X(4). 05 B REDEFINES A. 10 N PIC 9. 10 T PIC X OCCURS 3 DEPENDING N.";
    let reading = Reading {
        views: &["B WHEN $K=b", "A"],
        ..Reading::of(text)
    };
    let mut ruler = reading.plan().unwrap().ruler();
    assert_eq!(
        [b"b1xyz", b"a1xyz"].map(|bytes| ruler.measure(bytes).unwrap()),
        [Some(3), Some(5)]
    );
}

#[test]
fn indexes_are_checked_against_the_copybook_and_the_counter() {
    let reading = Reading::of("05 N PIC 9. 05 T OCCURS 3 DEPENDING N. 10 A PIC X.");
    assert_eq!(
        ["$T[0].A", "$A[0]", "$A[1]"].map(|path| reading.get(path, "1a")),
        [r#""a""#, r#""a""#, "absent"]
    );
    assert_fails(reading.get("$A", "1a"), "write $T[0].A");
    assert_fails(reading.get("$A[3]", "1a"), "count from 0 to 2");
}

/// A field of two digits, or a table of such members. A variable table has its counter before it.
struct Member {
    name: String,
    table: Option<(usize, bool, Vec<Member>)>,
}

fn members(random: &mut Rng, depth: usize, copybook: &mut String) -> Vec<Member> {
    let member = |_| {
        let (name, level) = (format!("F{}", copybook.len()), depth + 2);
        if depth == 3 || random.bool() {
            writeln!(copybook, "{level} {name} PIC 99.").unwrap();
            return Member { name, table: None };
        }
        let (max, is_variable) = (random.usize(1..=3), random.u8(..4) > 0);
        match is_variable {
            true => writeln!(
                copybook,
                "{level} N{name} PIC 9.\n{level} {name} OCCURS {max} DEPENDING N{name}."
            ),
            false => writeln!(copybook, "{level} {name} OCCURS {max}."),
        }
        .unwrap();
        Member {
            name,
            table: Some((max, is_variable, members(random, depth + 1, copybook))),
        }
    };
    (0..1 + depth % 2 + usize::from(depth == 0) * 2)
        .map(member)
        .collect()
}

struct Writer {
    random: Rng,
    padded: bool,
    record: String,
    /// The path and value of each field.
    fields: Vec<(String, u8)>,
}

impl Writer {
    fn write(&mut self, members: &[Member], path: &str) -> Value {
        let mut object = Map::new();
        for Member { name, table } in members {
            let Some((max, is_variable, inner)) = table else {
                let value = self.random.u8(..100);
                write!(self.record, "{value:02}").unwrap();
                self.fields.push((format!("{path}{name}"), value));
                object.insert(name.clone(), json!(value));
                continue;
            };
            let count = if *is_variable {
                self.random.usize(..=*max)
            } else {
                *max
            };
            if *is_variable {
                write!(self.record, "{count}").unwrap();
                object.insert(format!("N{name}"), json!(count));
            }
            let entries = (0..count).map(|at| self.write(inner, &format!("{path}{name}[{at}].")));
            object.insert(name.clone(), entries.collect());
            if self.padded {
                self.record += &"?".repeat((max - count) * full_length(inner));
            }
        }
        Value::Object(object)
    }
}

fn full_length(members: &[Member]) -> usize {
    let length = |member: &Member| match &member.table {
        Some((max, is_variable, inner)) => usize::from(*is_variable) + max * full_length(inner),
        None => 2,
    };
    members.iter().map(length).sum()
}

#[test]
fn one_byte_does_not_become_millions_of_values() {
    for innermost in ["", " OCCURS 0 TO 1 DEPENDING ON N"] {
        let copybook = format!(
            "01 R.\n 05 N PIC 9.\n 05 A OCCURS 5000.\n 10 B OCCURS 5000.\n 15 C PIC X{innermost}.\n"
        );
        let reading = Reading {
            options: &["short=pad"],
            ..Reading::of(&copybook)
        };
        assert_fails(reading.get("$", "0"), "more than 1000000 fields");
    }
}

proptest! {
    #![proptest_config(properties(300))]

    #[test]
    fn nested_tables_read_back_whole_by_path_and_by_length(seed: u64, padded: bool) {
        let (mut random, mut copybook) = (Rng::with_seed(seed), String::new());
        let members = members(&mut random, 0, &mut copybook);
        let mut writer = Writer { random, padded, record: String::new(), fields: Vec::new() };
        let expected = writer.write(&members, "$");
        let Writer { mut random, record, fields, .. } = writer;
        let options = [if padded { "odo=padded" } else { "odo=shifted" }];
        let reading = Reading { options: &options, ..Reading::of(&copybook) };

        prop_assert_eq!(reading.get("$", &record), expected.to_string());
        for (path, value) in (0..3).filter_map(|_| random.choice(&fields)) {
            prop_assert_eq!(reading.get(path, &record), value.to_string());
        }
        let mut ruler = reading.plan().unwrap().ruler();
        prop_assert_eq!(ruler.measure(format!("{record}999").as_bytes()), Ok(Some(record.len())));
        let early = ruler.measure(&record.as_bytes()[..random.usize(..record.len())]).unwrap();
        prop_assert!(early.is_none_or(|length| length == record.len()));
    }

    #[test]
    fn any_bytes_give_json_or_a_bad_record(seed: u64, record in "[0-3 ]{0,40}") {
        let mut copybook = String::new();
        members(&mut Rng::with_seed(seed), 0, &mut copybook);
        let outcome = Reading::of(&copybook).get("$", record);
        prop_assert!(outcome.contains("at offset") || outcome.parse::<Value>().is_ok(), "{}", outcome);
    }
}
