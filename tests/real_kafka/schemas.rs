//! Serializers with a real broker and registry. Java's and Confluent's deserializers judge.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::rig::client::fresh_name;
use crate::rig::cluster::Cluster;
use crate::rig::process::output_of;
use crate::rig::registry::Registry;
use crate::rig::tools::{java, python};
use crate::rig::topic::Topic;
use crate::support::{Folder, Run, checkout, json_lines};

/// One transaction, with the registry at hand.
fn connection(topic: &Topic) -> String {
    let (servers, registry) = (Cluster::shared().servers(), Registry::shared().url());
    let (topic, job) = (&topic.name, fresh_name("job"));
    format!("-SRV {servers} -SRU {registry} -TP {topic} -ACK all -RET max -EI -TID {job}")
}

fn load(folder: &Folder, topic: &Topic, commands: &str, input: &str) -> Run {
    folder
        .write("in", input)
        .kput(&[&connection(topic), "-IF in", commands])
}

fn new_topic() -> (Topic, String) {
    let topic = Cluster::shared().new_topic(1);
    let subject = format!("{}-value", topic.name);
    (topic, subject)
}

fn read_by_confluent(serializer: &str, topic: &Topic, messages: Vec<Vec<u8>>) -> Vec<Value> {
    json_lines(&output_of(
        python()
            .arg(checkout("tests/real_kafka/schemas/deserialize.py"))
            .args([Registry::shared().url(), serializer, &topic.name])
            .args(messages.iter().map(|it| BASE64_STANDARD.encode(it))),
    ))
}

fn values(topic: &Topic) -> Vec<Vec<u8>> {
    let records = topic.committed().into_iter();
    records.filter_map(|record| record.value).collect()
}

fn record(name: &str, fields: Value) -> String {
    json!({ "type": "record", "name": name, "fields": fields }).to_string()
}

#[test]
fn javas_deserializers_read_keys_values_and_headers_as_they_were_written() {
    let big = "-123456789012345678901234567890123456789012345678901234567890";
    // Each is spelled as Java prints it.
    let cases: [(&str, &str, &[&str]); 12] = [
        ("string", "UTF-8", &["Grüße 東京 🙂", ""]),
        ("string", "UTF-16", &["Grüße 🙂"]),
        ("string", "IBM037", &["Grüße [1]"]),
        ("json", "UTF-8", &["[1.10,12345678901234567890123]"]),
        ("bytearray", "UTF-8", &["é"]),
        ("int16", "UTF-8", &["-32768", "32767"]),
        ("int32", "UTF-8", &["-2147483648", "2147483647"]),
        (
            "int64",
            "UTF-8",
            &["-9223372036854775808", "9007199254740993"],
        ),
        (
            "float32",
            "UTF-8",
            &["0.1", "3.4028235E38", "1.4E-45", "NaN"],
        ),
        (
            "float64",
            "UTF-8",
            &["0.1", "-0.0", "4.9E-324", "-Infinity"],
        ),
        ("biginteger", "UTF-8", &["0", "128", "-129", big]),
        (
            "bigdecimal",
            "UTF-8",
            &["-919.00", "1E+3", "0.000", &format!("{big}.5")],
        ),
    ];
    let (folder, topic) = (Folder::new(), Cluster::shared().new_topic(1));
    let (mut steps, mut expected) = (String::new(), Vec::new());
    for (step, (name, charset, texts)) in cases.iter().enumerate() {
        let rows: String = texts.iter().map(|text| format!("x|{text}\n")).collect();
        folder.write(&format!("{step}.csv"), format!("x|v\n{rows}"));
        steps += &format!(
            " -STEP s{step} -IF {step}.csv -FMT csv -SEP | -TENC {charset} \
             -KEY $v -KS {name} -VAL $v -VS {name} -MH h:{name}=$v"
        );
        expected.extend(texts.iter().map(|text| (name, charset, *text)));
    }
    let servers = Cluster::shared().servers();
    folder
        .kput(&["-SRV", servers, "-TP", &topic.name, &steps])
        .ends_with(0);

    let records = topic.committed();
    assert_eq!(records.len(), expected.len());
    let mut lines = String::new();
    for (record, (name, charset, _)) in records.iter().zip(&expected) {
        assert_eq!([&record.key, &record.headers[0].1], [&record.value; 2]);
        let bytes = BASE64_STANDARD.encode(record.value.as_ref().unwrap());
        lines += &format!("{name} {charset} {bytes}\n");
    }
    let judge = checkout("tests/real_kafka/schemas/Deserialize.java");
    let read = output_of(
        java()
            .arg(judge)
            .arg(folder.write("sent", lines).path("sent")),
    );
    let expected: Vec<&str> = expected.iter().map(|case| case.2).collect();
    assert_eq!(read.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn the_excel_sample_is_registered_only_on_request_and_read_by_confluent() {
    let ((topic, subject), folder) = (new_topic(), Folder::new());
    let run = |extra: &str| -> Run {
        let commands = format!(
            "@samples/excel-to-avro/invoices.card {} {extra}",
            connection(&topic)
        );
        let mut command = folder.command(&[&commands]);
        command.current_dir(checkout("")).output().unwrap().into()
    };
    run("").ends_with(12).says("-REG");
    assert!(!Registry::shared().has_subject(&subject));
    run("-REG").ends_with(0);
    run("").ends_with(0);

    let versions = Registry::shared().get(&format!("subjects/{subject}/versions"));
    assert_eq!(versions.unwrap(), json!([1]));
    let read = read_by_confluent("avro", &topic, values(&topic));
    assert_eq!(read[..3], read[3..]);
    assert_eq!(
        read[0],
        json!({ "invoice": 1001, "customer": "Café Müller", "issued": "2024-01-03",
                "amount": "1250.00", "currency": "EUR", "paid": true, "discount": 3 })
    );
    assert_eq!(
        (&read[2]["amount"], &read[2]["discount"]),
        (&json!("-15.25"), &Value::Null)
    );
}

#[test]
fn plain_json_becomes_avro_with_references_keys_headers_and_tombstones() {
    let (registry, (topic, subject)) = (Registry::shared(), new_topic());
    let logical =
        |base, name| json!({ "type": base, "logicalType": name, "precision": 30, "scale": 2 });
    let money = fresh_name("money");
    registry.register(
        &money,
        &record(
            "pay.Money",
            json!([{ "name": "sum", "type": logical("bytes", "decimal") }]),
        ),
    );
    let order = record(
        "pay.Order",
        json!([
            { "name": "u", "type": ["null", "string"], "default": null },
            { "name": "state", "type": "string", "default": "new" },
            { "name": "at", "type": logical("long", "timestamp-micros") },
            { "name": "lines", "type": { "type": "array", "items": "pay.Money" }, "default": [] },
        ]),
    );
    let references = json!([{ "name": "pay.Money", "subject": money, "version": 1 }]);
    registry.register_request(
        &subject,
        &json!({ "schema": order, "references": references }),
    );
    for (role, name) in [("key", "Key"), ("header", "Origin")] {
        let schema = record(name, json!([{ "name": "n", "type": "long" }]));
        registry.register(&format!("{}-{role}", topic.name), &schema);
    }
    let input = r#"
        {"k":{"n":9007199254740993},"v":{"u":"x","at":"2024-01-31T13:00:00.000001+01:00",
            "lines":[{"sum":1234567890123456789012345678.91}]}}
        {"k":{"n":2},"v":{"at":1,"u":null,"state":"paid"}}
        {"k":{"n":3},"v":null}"#;
    let commands = "-FMT json -KEY $k -KS avro -VAL $v -VS avro -MH origin:avro=$k";
    let folder = Folder::new();
    load(&folder, &topic, commands, input).ends_with(0);

    let records = topic.committed();
    assert_eq!((records.len(), &records[2].value), (3, &None));
    let mut messages = values(&topic);
    messages.extend([&records[0].key, &records[2].headers[0].1].map(|it| it.clone().unwrap()));
    assert_eq!(
        read_by_confluent("avro", &topic, messages),
        [
            json!({ "u": "x", "state": "new", "at": "2024-01-31 12:00:00.000001+00:00",
                    "lines": [{ "sum": "1234567890123456789012345678.91" }] }),
            json!({ "u": null, "state": "paid", "at": "1970-01-01 00:00:00.000001+00:00", "lines": [] }),
            json!({ "n": 9_007_199_254_740_993_i64 }),
            json!({ "n": 3 }),
        ]
    );

    // A file that needs references is found too, and gives the same bytes.
    folder.write("order.avsc", &order);
    load(
        &folder,
        &topic,
        &format!("{commands} -VSF order.avsc"),
        input,
    )
    .ends_with(0);
    assert_eq!(values(&topic)[2..], values(&topic)[..2]);
}

#[test]
fn a_version_an_id_or_a_file_in_another_layout_picks_the_registrys_copy() {
    let (registry, (topic, subject), folder) = (Registry::shared(), new_topic(), Folder::new());
    let (a, b) = (
        json!({ "name": "a", "type": "int" }),
        json!({ "name": "b", "type": "int", "default": 5 }),
    );
    let first = record("Versioned", json!([a]));
    let id = registry.register(&subject, &first);
    registry.register(&subject, &record("Versioned", json!([a, b])));
    folder.write(
        "first.avsc",
        format!("\u{feff}{}\r\n", first.replace(',', ",\r\n  ")),
    );

    let choices = [
        format!("-VSUB {subject}:1"),
        format!("-VSUB id={id}"),
        "-VSF first.avsc".into(),
        String::new(),
    ];
    for choice in choices {
        load(
            &folder,
            &topic,
            &format!("-FMT csv -VS avro {choice}"),
            "A\n1\n",
        )
        .ends_with(0);
    }
    let (old, new) = (json!({ "a": 1 }), json!({ "a": 1, "b": 5 }));
    assert_eq!(
        read_by_confluent("avro", &topic, values(&topic)),
        [old.clone(), old.clone(), old, new]
    );
}

#[test]
fn bad_schemas_send_nothing_and_after_a_bad_record_nothing_stands() {
    let ((topic, subject), folder) = (new_topic(), Folder::new());
    let avro = |commands: &str, input: &str| {
        load(
            &folder,
            &topic,
            &format!("-FMT csv -VS avro {commands}"),
            input,
        )
    };
    avro("", "a\n1\n").ends_with(12).says("no subject");
    Registry::shared().register(
        &subject,
        &record("Strict", json!([{ "name": "a", "type": "int" }])),
    );
    avro(&format!("-VSUB {subject}:9"), "a\n1\n")
        .ends_with(12)
        .says("no version 9");
    avro("-VSUB id=999999", "a\n1\n")
        .ends_with(12)
        .says("no schema with id");
    avro("", "b\n1\n").ends_with(12).says("-FLD");
    assert_eq!(topic.end_offsets(), [0]);

    let input = format!("a\n{}1.5\n", "1\n".repeat(200_000));
    avro("", &input)
        .ends_with(8)
        .says("record 200001")
        .says("field a")
        .says("fraction");
    assert_eq!(topic.committed(), []);
}

#[cfg(feature = "json-schema")]
#[test]
fn json_is_checked_against_a_schema_with_references_and_read_by_confluent() {
    const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";
    let (registry, (topic, subject), folder) = (Registry::shared(), new_topic(), Folder::new());
    let request = |schema: Value, references: Value| json!({ "schema": schema.to_string(), "schemaType": "JSON", "references": references });
    let amount = fresh_name("amount");
    let positive = json!({ "$schema": DRAFT_7, "type": "number", "minimum": 0 });
    registry.register_request(&amount, &request(positive, json!([])));
    let order = json!({ "$schema": DRAFT_7, "type": "object", "required": ["sum"],
                        "properties": { "sum": { "$ref": "amount.json" } } });
    let references = json!([{ "name": "amount.json", "subject": amount, "version": 1 }]);
    registry.register_request(&subject, &request(order, references));

    let refused = load(
        &folder,
        &topic,
        "-FMT json -VS json_sr",
        r#"{"sum":1} {"sum":-4711}"#,
    );
    let refused = refused
        .ends_with(8)
        .says("record 2")
        .says("field sum")
        .says("minimum");
    assert!(!refused.stderr.contains("-4711"));
    load(&folder, &topic, "-FMT json -VS avro", "{}")
        .ends_with(12)
        .says("json_sr");
    let input = r#"{"sum":12345678901234567890123,"note":"é"}"#;
    load(&folder, &topic, "-FMT json -VS json_sr", input).ends_with(0);
    assert_eq!(
        read_by_confluent("json_sr", &topic, values(&topic)),
        json_lines(input)
    );

    let (other, subject) = new_topic();
    folder.write(
        "s.json",
        json!({ "$schema": DRAFT_7, "type": "object" }).to_string(),
    );
    load(&folder, &other, "-VS json_sr -VSF s.json -REG", input).ends_with(0);
    assert!(registry.has_subject(&subject));
    assert_eq!(
        read_by_confluent("json_sr", &other, values(&other)),
        json_lines(input)
    );
}
