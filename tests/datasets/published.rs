//! Datasets of CardDemo, Cobrix and mainframe-data-utilities, against what those projects publish.

use serde_json::{Value, json};

use crate::dataset::Dataset;
use crate::support::Folder;
use crate::{assert_same, records};

const LOAD: [&str; 4] = ["-SRV", "embedded", "-TP", "t"];

/// Drops the members with these names, at any depth.
fn without(mut values: Vec<Value>, names: &[&str]) -> Vec<Value> {
    fn strip(value: &mut Value, names: &[&str]) {
        match value {
            Value::Array(entries) => entries.iter_mut().for_each(|entry| strip(entry, names)),
            Value::Object(members) => {
                members.retain(|name, _| !names.contains(&name.as_str()));
                members.values_mut().for_each(|member| strip(member, names));
            }
            _ => {}
        }
    }
    values.iter_mut().for_each(|value| strip(value, names));
    values
}

#[test]
fn carddemo_transactions_equal_their_ascii_twin() {
    let dataset = Dataset::new("carddemo-dalytran");
    let columns = [
        ("ID", 16),
        ("TYPE_CD", 2),
        ("CAT_CD", 4),
        ("SOURCE", 10),
        ("DESC", 100),
        ("AMT", 11),
        ("MERCHANT_ID", 9),
        ("MERCHANT_NAME", 50),
        ("MERCHANT_CITY", 50),
        ("MERCHANT_ZIP", 10),
        ("CARD_NUM", 16),
        ("ORIG_TS", 26),
        ("PROC_TS", 26),
    ];
    let slice = |mut line: &str| {
        let members = columns.map(|(name, width)| {
            let cell;
            (cell, line) = line.split_at(width);
            let value = match name {
                "CAT_CD" | "MERCHANT_ID" => json!(cell.parse::<u64>().unwrap()),
                "AMT" => {
                    let last = "{ABCDEFGHI}JKLMNOPQR".find(&cell[10..]).unwrap();
                    let cents = cell[..10].parse::<usize>().unwrap() * 10 + last % 10;
                    let sign = if last < 10 { "" } else { "-" };
                    format!("{sign}{}.{:02}", cents / 100, cents % 100)
                        .parse()
                        .unwrap()
                }
                _ => json!(cell.trim_end()),
            };
            (format!("DALYTRAN_{name}"), value)
        });
        Value::Object(members.into_iter().collect())
    };
    let expected: Vec<Value> = dataset.text("expected.txt").lines().map(slice).collect();
    assert_eq!(expected.len(), 300);
    assert_eq!(dataset.records(&[]), expected);

    let twin = dataset.text("expected.txt");
    let from_twin = dataset.run_on(
        twin.as_bytes(),
        &["preview"],
        &["-RECFM", "TEXT", "-SENC", "UTF-8"],
    );
    assert_eq!(records(&from_twin.ends_with(0)), expected);
}

#[test]
fn carddemo_transactions_load_with_their_control_total() {
    let dataset = Dataset::new("carddemo-dalytran");
    let load = |total| {
        dataset.run_on(
            &dataset.bytes(),
            &LOAD,
            &["-KEY", "$DALYTRAN-CARD-NUM", "-CHECK", total],
        )
    };
    load("sum($DALYTRAN-AMT)=104801.54")
        .ends_with(0)
        .says("300");
    load("sum($DALYTRAN-AMT)=104801.55").ends_with(8);
}

#[test]
fn a_cut_byte_is_refused_with_size_length_and_remainder() {
    let dataset = Dataset::new("carddemo-dalytran");
    let run = dataset
        .run_on(&dataset.bytes()[1..], &LOAD, &[])
        .ends_with(8);
    for number in ["104999", "350", "349"] {
        assert!(
            run.stderr.replace(',', "").contains(number),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn every_kind_of_number() {
    let dataset = Dataset::new("cobrix-all-numerics");
    dataset.preview(&[]).ends_with(12).says("float=ieee");
    let (found, expected) = (dataset.records(&["-CPO", "float=ieee"]), dataset.expected());
    assert_eq!(found.len(), 100);
    // Java does not always print the fewest digits of a float.
    for (found, expected) in found.iter().zip(&expected) {
        let single = |record: &Value| record["FLOAT_01"].to_string().parse::<f32>().unwrap();
        assert_eq!(single(found), single(expected));
        assert_eq!(found["DOUBLE_01"].as_f64(), expected["DOUBLE_01"].as_f64());
    }
    let floats = ["FLOAT_01", "DOUBLE_01"];
    assert_same(&without(found, &floats), &without(expected, &floats));
    let [ours, theirs] = dataset.places();
    assert_eq!(ours, theirs);
}

#[test]
fn bad_display_numbers_load_only_as_far_as_options_allow() {
    let dataset = Dataset::new("cobrix-bad-display-numbers");
    dataset
        .preview(&[])
        .ends_with(8)
        .says("WS-AMOUNT-FRACTION2")
        .says("blanks=pad");
    let padded = dataset
        .preview(&["-CPO", "blanks=pad"])
        .ends_with(8)
        .says("record 6")
        .says("-NULL ''");
    let mut expected = without(dataset.expected(), &["File_Id", "Record_Id"]);
    assert_eq!(records(&padded), expected[..5]);

    // Cobrix makes one blank number zero and drops the others, and those that hold letters.
    for name in ["WS_DATE_NUM", "WS_AMOUNT_NUMERIC", "WS_AMOUNT_FRACTION"] {
        expected[5][name] = Value::Null;
    }
    let with_nulls = dataset
        .preview(&["-CPO", "blanks=pad", "-NULL", ""])
        .ends_with(8);
    assert_eq!(
        records(&with_nulls.says("record 7: field WS-DATE-NUM at offset 0")),
        expected[..6]
    );
}

#[test]
fn five_code_pages() {
    let dataset = Dataset::new("cobrix-codepages");
    let bytes = dataset.bytes();
    for page in ["cp273", "cp500", "cp1140", "cp1141", "cp1148"] {
        let expected = dataset.text(&format!("expected-{page}.jsonl"));
        let found = dataset.records(&["-SENC", page]);
        assert_eq!(
            (found.len(), expected.split_terminator('\n').count()),
            (1000, 60)
        );
        for ((found, line), record) in found
            .iter()
            .zip(expected.split_terminator('\n'))
            .zip(bytes.chunks(45))
        {
            let expected: Value = serde_json::from_str(line).unwrap();
            let text = |record: &Value, name: &str| record[name].as_str().unwrap().to_owned();
            for name in ["CURRENCY", "SIGNATURE", "COMPANY_ID"] {
                assert_eq!(
                    text(found, name),
                    text(&expected, name).trim_end_matches([' ', '\0'])
                );
            }
            assert_eq!(
                (&found["WEALTH_QFY"], &found["AMOUNT"]),
                (&expected["WEALTH_QFY"], &expected["AMOUNT"])
            );
            // Cobrix blanks most control characters.
            let graphic = |record_value: &Value| -> String {
                let padded = format!("{:15}", text(record_value, "COMPANY_NAME_NP"));
                let pairs = padded.chars().zip(&record[11..26]);
                pairs
                    .filter(|(_, byte)| (0x40..=0xfe).contains(*byte))
                    .map(|(character, _)| character)
                    .collect()
            };
            assert_eq!(graphic(found), graphic(&expected), "{page}");
        }
    }
}

#[test]
fn a_table_stored_at_full_size() {
    let dataset = Dataset::new("cobrix-fb-odo-padded");
    let expected = without(dataset.expected(), &["COMPANY_ID_STR", "ACCOUNT_TYPE_X"]);
    assert_eq!(expected.len(), 10);
    assert_eq!(dataset.records(&[]), expected);
    assert_eq!(dataset.records(&["-CPO", "odo=padded"]), expected);
}

#[test]
fn fillers_and_their_redefinitions() {
    let dataset = Dataset::new("cobrix-fillers");
    // Cobrix trims both ends, leaves out text of low-values, and widens ADDRESS to its redefinition.
    fn pairs(record: &Value, all: &mut Vec<String>) {
        for (name, value) in record.as_object().unwrap() {
            match value.as_str().map(|text| text.replace('\0', " ")) {
                _ if value.is_object() => pairs(value, all),
                Some(text) if text.trim().is_empty() => {}
                Some(text) if name == "ADDRESS" => {
                    all.push(format!("{name}={}", format!("{text:.25}").trim()))
                }
                Some(text) => all.push(format!("{name}={}", text.trim())),
                None => all.push(format!("{name}={:.2}", value.as_f64().unwrap())),
            }
        }
    }
    let lowest = |mut records: Vec<Value>| {
        let key = |record: &Value| {
            let mut all = Vec::new();
            pairs(record, &mut all);
            (
                (record["AMOUNT"].as_f64().unwrap() * 100.0).round() as i64,
                all,
            )
        };
        records.sort_by_key(key);
        records[..100].iter().map(key).collect::<Vec<_>>()
    };
    let published = |file| serde_json::from_str::<Vec<Value>>(&dataset.text(file)).unwrap();
    assert_eq!(
        lowest(dataset.records(&[])),
        lowest(published("expected-drop-all.json"))
    );
    assert_eq!(
        lowest(dataset.records(&["-VIEW", "STR1", "-VIEW", "STR4"])),
        lowest(without(
            published("expected.json"),
            &["COMPANY_NAME", "ADDRESS"]
        ))
    );
    let starts = dataset.places().map(|places| {
        places
            .into_iter()
            .map(|(name, start, _)| (name, start))
            .collect::<Vec<_>>()
    });
    assert_eq!(starts[0], starts[1]);
}

#[test]
fn nested_variable_tables_without_framing() {
    let dataset = Dataset::new("cobrix-nested-odo");
    let expected: Vec<Value> = dataset
        .expected()
        .iter()
        .map(|line| line["RECORD"].clone())
        .collect();
    assert_eq!(expected.len(), 5);
    assert_eq!(
        dataset.records(&["-RECFM", "CPY", "-SENC", "UTF-8"]),
        expected
    );
}

#[test]
fn two_record_types_behind_little_endian_descriptors() {
    let dataset = Dataset::new("cobrix-rdw-le-exclusive");
    let views = [
        "-RECFM",
        "V",
        "-VIEW",
        "STATIC-DETAILS WHEN $SEGMENT-ID=C,D",
        "-VIEW",
        "CONTACTS WHEN $SEGMENT-ID=P",
    ];
    dataset.preview(&views).ends_with(8).says("le-exclusive");
    let taxpayers = [
        "-VIEW",
        "TAXPAYER-STR WHEN $TAXPAYER-TYPE=A",
        "-VIEW",
        "TAXPAYER-NUM",
    ];
    let found = dataset.records(&[&views[..], &taxpayers, &["-RDW", "le-exclusive"]].concat());
    assert_eq!(
        found
            .iter()
            .filter(|record| record["SEGMENT_ID"] == "C")
            .count(),
        316
    );
    assert_eq!(found.len(), 1000);
    let generated = ["File_Id", "Record_Id", "Record_Byte_Length", "Seg_Id0"];
    let expected = without(dataset.expected(), &generated)
        .into_iter()
        .flat_map(|record| {
            let is_text = record["STATIC_DETAILS"]["TAXPAYER"]["TAXPAYER_TYPE"] == "A";
            without(
                vec![record],
                &[if is_text {
                    "TAXPAYER_NUM"
                } else {
                    "TAXPAYER_STR"
                }],
            )
        });
    assert_eq!(found[..60], expected.collect::<Vec<_>>());
}

const CLIENT_VIEWS: [&str; 4] = [
    "-VIEW",
    "CLIENT-MAIN WHEN $CLIENT-TYPE=1",
    "-VIEW",
    "CLIENT-ADDRESS WHEN $CLIENT-TYPE=2",
];

#[test]
fn a_header_and_two_detail_types() {
    let dataset = Dataset::new("mdu-client-multitype");
    let header = ["-VIEW", "CLIENT-HEADER WHEN $CLIENT-TYPE=0"];
    let found = dataset.records(&[&CLIENT_VIEWS[..], &header].concat());
    let cells = |record: &Value| -> String {
        let groups = record.as_object().unwrap().values();
        let cell = |(name, value): (&String, &Value)| match value.as_str() {
            Some(text) => format!("{text}|"),
            None if name == "CLIENT_INCOME" => format!("{:0>10}|", value.to_string()),
            None => format!("{value}|"),
        };
        groups
            .flat_map(|group| group.as_object().unwrap())
            .map(cell)
            .collect()
    };
    let expected = dataset.text("expected.txt");
    assert_eq!(
        found.iter().map(cells).collect::<Vec<_>>(),
        expected.lines().collect::<Vec<_>>()
    );
    assert_eq!(found.len(), 221);
}

#[test]
fn the_count_in_a_header_catches_a_missing_detail() {
    let dataset = Dataset::new("mdu-client-multitype");
    let commands = [
        &CLIENT_VIEWS[..],
        &[
            "-OMIT",
            "$CLIENT-TYPE=0",
            "-CHECK",
            "count=$CLIENT-RECORD-COUNT",
        ],
    ]
    .concat();
    let bytes = dataset.bytes();
    dataset
        .run_on(&bytes, &LOAD, &commands)
        .ends_with(0)
        .says("220");
    dataset
        .run_on(&bytes[..bytes.len() - 500], &LOAD, &commands)
        .ends_with(8)
        .says("219");
}

fn assert_variable_records(dataset: &Dataset, format: &str) {
    let expected = dataset.text("expected.txt");
    assert_eq!(expected.lines().count(), 20);
    let line = |record: &Value| {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let number = |value: &Value| value.as_u64().unwrap();
        let entries = record["OUT_REC"].as_array().unwrap();
        let slots = (0..10).map(|at| match entries.get(at) {
            Some(entry) => format!(
                "|{:09}|{}",
                number(&entry["OUT_REC_NO"]),
                text(&entry["OUT_NAME"])
            ),
            None => "||".to_owned(),
        });
        let (key, count) = (&record["OUT_KEY"], number(&record["OUT_REC_CNT"]));
        format!(
            "{}|{:02}|{count:03}{}",
            text(&key["OUTK_TYPE"]),
            number(&key["OUTK_SEQT"]),
            slots.collect::<String>()
        )
    };
    let found: Vec<String> = dataset
        .records(&["-RECFM", format])
        .iter()
        .map(line)
        .collect();
    assert_eq!(found, expected.lines().collect::<Vec<_>>());
}

#[test]
fn variable_records_as_ftp_delivers_them() {
    assert_variable_records(&Dataset::new("mdu-vb-odo"), "V");
    assert_variable_records(&Dataset::new("mdu-vb-odo"), "VB");
}

#[test]
fn blocked_variable_records() {
    let dataset = Dataset::new("mdu-vb-bdw-derived");
    assert_variable_records(&dataset, "VB");
    let mut bytes = dataset.bytes();
    // The first record of the second block now claims more bytes than the block has.
    bytes[694 + 4] = 3;
    dataset
        .run_on(&bytes, &LOAD, &["-RECFM", "VB"])
        .ends_with(8)
        .says("block");
}

#[test]
fn records_fit_the_avro_schema_of_their_copybook() {
    let cases: [(&str, &[&str]); 5] = [
        ("carddemo-dalytran", &[]),
        ("cobrix-all-numerics", &["-CPO", "float=ieee"]),
        ("cobrix-fb-odo-padded", &[]),
        ("cobrix-fillers", &["-VIEW", "STR1"]),
        (
            "mdu-client-multitype",
            &[CLIENT_VIEWS[0], CLIENT_VIEWS[1], "-VIEW", "CLIENT-ADDRESS"],
        ),
    ];
    for (name, commands) in cases {
        let dataset = Dataset::new(name);
        let folder = Folder::new();
        folder.write("record.avsc", dataset.layout("--avro").to_string());
        let schema = folder.path("record.avsc");
        let run = dataset
            .preview(&[commands, &["-VS", "avro", "-VSF", schema.to_str().unwrap()]].concat());
        assert_eq!(
            run.ends_with(0).lines().len(),
            dataset.records(commands).len()
        );
    }
}
