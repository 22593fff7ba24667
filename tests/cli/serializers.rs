//! Serializers and schemas, with a mock registry or none.

pub mod mock;
mod registry;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Folder, Run, checkout};
use mock::Mock;

const USER: &str = r#"{"type":"record","name":"User","fields":[
    {"name":"id","type":"long"},{"name":"u","type":["null","string"],"default":null}]}"#;

/// The bytes behind a key or value of a preview line.
fn bytes(shown: &Value) -> Vec<u8> {
    match shown {
        Value::String(text) => text.clone().into_bytes(),
        other => BASE64_STANDARD
            .decode(other["base64"].as_str().unwrap())
            .unwrap(),
    }
}

fn values(run: Run) -> Vec<Vec<u8>> {
    let lines = run.ends_with(0).lines();
    lines.iter().map(|line| bytes(&line["value"])).collect()
}

fn preview(folder: &Folder, commands: &str, input: &str) -> Run {
    folder
        .write("in", input)
        .kput(&["preview", "-IF in", commands])
}

fn with_user_schema() -> Folder {
    let folder = Folder::new();
    folder.write("user.avsc", USER);
    folder
}

#[test]
fn ordinary_json_fills_a_nullable_field_with_only_a_schema_file() {
    let input = r#"{"id":1,"u":"x"} {"u":null,"id":2} {"id":3}"#;
    let run = preview(
        &with_user_schema(),
        "-FMT json -VS avro -VSF user.avsc",
        input,
    );
    assert_eq!(
        values(run),
        [
            &b"\0\0\0\0\0\x02\x02\x02x"[..],
            b"\0\0\0\0\0\x04\0",
            b"\0\0\0\0\0\x06\0"
        ]
    );
}

#[test]
fn a_bad_record_is_named_by_file_record_and_field_but_not_shown() {
    let commands = "-FMT csv -VS avro -VSF user.avsc";
    let run = preview(&with_user_schema(), commands, "ID,U\n1,a\nhunter2,b\n");
    let run = run
        .ends_with(8)
        .says("record 2")
        .says("field ID: as Avro long");
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn columns_that_cannot_fit_are_all_named_before_any_record() {
    let commands = "-FMT csv -VS avro -VSF user.avsc";
    let run = preview(&with_user_schema(), commands, "nr,u,town\n1,a,b\n").ends_with(12);
    let run = run.says(r#""nr", "town": not in the schema"#);
    assert_eq!(run.says(r#""id": required"#).says("-FLD").stdout, "");
}

#[test]
fn json_lines_read_as_text_point_to_the_format() {
    let run = preview(
        &with_user_schema(),
        "-VS avro -VSF user.avsc",
        r#"{"id":1}"#,
    );
    run.ends_with(12).says("-FMT");
}

#[test]
fn the_excel_sample_becomes_avro() {
    let mut command = Folder::new().command(&["preview", "@samples/excel-to-avro/invoices.card"]);
    let run: Run = command.current_dir(checkout("")).output().unwrap().into();
    let lines = run.ends_with(0).lines();
    assert_eq!(lines.len(), 3);
    assert_eq!(bytes(&lines[1]["key"]), 1002_i64.to_be_bytes());
    assert_eq!(
        bytes(&lines[1]["value"]),
        b"\0\0\0\0\0\xd4\x0f\x1eLind; Berg & Co\xb6\xb4\x02\x04\x23\x1e\x06EUR\0\0"
    );
}

#[test]
fn keys_headers_and_tombstones_work_with_every_serializer() {
    let mut serializers = vec![
        ("string", &b"7"[..]),
        ("json", b"7"),
        ("bytearray", b"7"),
        ("int16", b"\0\x07"),
        ("int32", b"\0\0\0\x07"),
        ("int64", b"\0\0\0\0\0\0\0\x07"),
        ("float32", b"\x40\xe0\0\0"),
        ("float64", b"\x40\x1c\0\0\0\0\0\0"),
        ("biginteger", b"\x07"),
        ("bigdecimal", b"\0\0\0\0\x07"),
        ("avro", b"\0\0\0\0\x01\x0e"),
    ];
    if cfg!(feature = "json-schema") {
        serializers.push(("json_sr", b"\0\0\0\0\x017"));
    }
    let registry = Mock::start();
    for role in ["key", "value", "header"] {
        for (topic, schema) in [("avro", r#""int""#), ("json_sr", r#"{"type":"integer"}"#)] {
            let line = format!("GET /subjects/{topic}-{role}/versions/latest");
            registry.reply(&line, 200, json!({ "id": 1, "schema": schema }));
        }
    }
    for (name, expected) in serializers {
        let mut commands =
            format!("-TP {name} -FMT json -KEY $k -KS {name} -VAL $v -VS {name} -MH h:{name}=$v");
        if matches!(name, "avro" | "json_sr") {
            commands += &format!(" -SRU {}", registry.url);
        }
        let input = r#"{"k":7,"v":7} {"k":null,"v":null}"#;
        let lines = preview(&Folder::new(), &commands, input)
            .ends_with(0)
            .lines();
        for part in ["/key", "/value", "/headers/0/value"] {
            assert_eq!(
                bytes(lines[0].pointer(part).unwrap()),
                expected,
                "{name} {part}"
            );
            assert_eq!(lines[1].pointer(part), Some(&Value::Null), "{name} {part}");
        }
    }
}

#[cfg(feature = "json-schema")]
#[test]
fn csv_cells_stay_strings_under_a_json_schema_until_they_are_converted() {
    let folder = Folder::new();
    folder.write(
        "s.json",
        r#"{"properties":{"n":{"type":"number"}},"required":["n"]}"#,
    );
    let commands = "-FMT csv -VS json_sr -VSF s.json";
    preview(&folder, commands, "n\n1.50\n")
        .ends_with(12)
        .says("Number.parse");
    let converted = format!(r#"{commands} -FLD 'n=Number.parse($n, ".")'"#);
    assert_eq!(
        values(preview(&folder, &converted, "n\n1.50\n")),
        [b"\0\0\0\0\0{\"n\":1.50}"]
    );
}

#[cfg(feature = "json-schema")]
#[test]
fn a_json_schema_cannot_make_kput_read_a_url_or_a_file() {
    let (folder, server) = (Folder::new(), Mock::start());
    server.reply("GET /other.json", 200, "{}");
    folder.write("other.json", "{}");
    let file = format!("file://{}", folder.path("other.json").display());
    for target in [
        format!("{}/other.json", server.url),
        file,
        "other.json".into(),
    ] {
        folder.write("s.json", json!({ "$ref": target }).to_string());
        let run = preview(&folder, "-VS json_sr -VSF s.json", "{}");
        run.ends_with(12)
            .says("references come only from the registry");
    }
    assert!(server.requests().is_empty());
}
