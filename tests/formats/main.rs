//! Files that version 1 wrote must stay readable, and today's must have their shape.
//!
//! The stored checkpoint is read by the tests of `job::checkpoint`.

#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

use std::fs;

use kput::job::{Outcome, Report, ReturnCode};
use serde_json::Value;
use support::{Folder, checkout};

fn stored(name: &str) -> String {
    fs::read_to_string(checkout("tests/formats").join(name)).unwrap()
}

fn rehearsal() -> Folder {
    let folder = Folder::new();
    folder.write("job.card", stored("job.card"));
    folder.write("payments.csv", stored("payments.csv"));
    folder.kput(&["@job.card", "-SRV embedded"]).ends_with(4);
    folder
}

/// The names of all members, at any depth.
fn names(value: &Value) -> Vec<String> {
    match value {
        Value::Object(members) => members
            .iter()
            .flat_map(|(name, value)| [vec![name.clone()], names(value)].concat())
            .collect(),
        Value::Array(items) => items.iter().take(1).flat_map(names).collect(),
        _ => Vec::new(),
    }
}

fn names_in(json: &str) -> Vec<String> {
    names(&serde_json::from_str(json).unwrap())
}

#[test]
fn the_stored_report_is_read() {
    let report = Report::from_json(&stored("report.json")).unwrap();
    assert_eq!(report.code(), ReturnCode::Warning);
    assert_eq!(report.outcome(), Outcome::Delivered);
    let counts = report.records();
    assert_eq!((counts.read, counts.delivered, counts.rejected), (3, 2, 1));
    assert_eq!(report.partitions()[0].topic, "payments");
}

#[test]
fn a_report_of_a_later_version_is_refused() {
    let later = stored("report.json").replace(r#""version": 1"#, r#""version": 2"#);
    let error = Report::from_json(&later).unwrap_err().to_string();
    assert!(error.contains("version 2"), "{error}");
}

#[test]
fn a_report_has_the_stored_members() {
    let report = rehearsal().read("report.json.rehearsal");
    assert_eq!(names_in(&report), names_in(&stored("report.json")));
}

#[test]
fn receipts_and_rejects_are_written_as_stored() {
    let folder = rehearsal();
    // The embedded cluster numbers its offsets in its own way.
    let without_offsets = |text: String| {
        let mut receipts = support::json_lines(&text);
        for receipt in &mut receipts {
            assert!(receipt["kafka_offset"].take().is_string());
        }
        receipts
    };
    assert_eq!(
        without_offsets(folder.read("receipts.jsonl.rehearsal")),
        without_offsets(stored("receipts.jsonl"))
    );
    assert_eq!(folder.read("rejects.csv.rehearsal"), stored("rejects.csv"));
    let place = |text: String| text.split_once(": ").map(|parts| parts.0.to_owned());
    assert_eq!(
        place(folder.read("rejects.csv.rehearsal.reasons")).unwrap(),
        place(stored("rejects.csv.reasons")).unwrap()
    );
}

#[test]
fn the_manual_names_every_member() {
    let manual = fs::read_to_string(checkout("docs/formats.md")).unwrap();
    let receipts = stored("receipts.jsonl");
    let receipt = receipts.lines().next().unwrap();
    // These are the example's own topic, partition, columns and header.
    let data = ["payments", "0", "id", "amount", "source"];
    for document in [&stored("report.json"), &stored("checkpoint.json"), receipt] {
        for name in names_in(document) {
            let is_named = manual.contains(&format!("`{name}`"));
            assert!(is_named || data.contains(&&*name), "{name}");
        }
    }
}
