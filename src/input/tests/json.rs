use super::*;

fn json(text: &str) -> Reading {
    read(text, &formatted_as(Format::Json))
}

#[test]
fn documents_may_share_a_line_or_span_several() {
    let pretty = "{\r\n  \"a\": [\r\n    {}\r\n  ]\r\n}";
    let reading = json(&format!(
        "{{}} {{\"b\":\"}}\\\"{{\"}}\n \n{pretty}{pretty}\n7\n\"x\""
    ))
    .gives(&["{}", "{\"b\":\"}\\\"{\"}", pretty, pretty, "7", "\"x\""]);
    assert_eq!(reading.lines, [1, 1, 3, 7, 12, 13].map(Some));
    assert_eq!(reading.blank, 1);
    json("{\"a\":\"{\"}{\"b\":\"}\"}\n").gives(&["{\"a\":\"{\"}", "{\"b\":\"}\"}"]);
    json("{\"a\":{}\n,\"b\":[\n{},\n{}]}\n").gives(&["{\"a\":{}\n,\"b\":[\n{},\n{}]}"]);
}

#[test]
fn a_broken_line_is_one_record_wherever_it_breaks() {
    let sound = r#"{"id":1,"tags":["a",{"b":"\""}],"c":{}}"#;
    let parts = (1..sound.len()).flat_map(|offset| [&sound[..offset], &sound[offset..]]);
    for broken in parts.chain(["not json", "{} x", "{}}", "{},", "12:30 warn: a, b"]) {
        for count in 0..4 {
            let mut lines = vec![sound, sound, broken];
            lines.extend(vec![sound; count]);
            json(&(lines.join("\n") + "\n")).gives(&lines);
            if !broken.starts_with('[') && !broken.ends_with('[') {
                json(&lines[2..].join("\n")).gives(&lines[2..]);
            }
        }
    }
}

#[test]
fn a_broken_document_whose_brackets_pair_up_is_one_record() {
    let sound = "{\n  \"a\": 1\n}";
    for broken in [
        "{\n  \"a\": 1\n  \"b\": 2\n}",
        "{\n\"a\": [\n{\"b\":1}\n{\"b\":2}\n]\n}",
        "{\"a\": [\n{\"b\":1},\n{\"b\":2}\n{\"b\":3}\n]}",
    ] {
        let records = [broken, sound, broken];
        let reading = json(&records.join("\n")).gives(&records);
        read(reading.rejects(), &formatted_as(Format::Json)).gives(&records);
    }
}

/// Whether a record is sound JSON, and none of these.
fn has_fragment(reading: &Reading, documents: &[&serde_json::Value]) -> bool {
    let parse = |record: &Vec<u8>| serde_json::from_slice(record).ok();
    (reading.records.iter().filter_map(parse)).any(|value| !documents.contains(&&value))
}

#[test]
fn a_document_without_a_certain_end_stops_the_file_before_any_inner_value() {
    for (text, place) in [
        (
            "{\n  \"a\": \"open,\n  \"b\": [\n    {}\n  ]\n}",
            "its line 2",
        ),
        ("{\n  \"a\": [\n    {}\n  ]\n{\n}", "its line 4"),
        ("{\"a\": [\n{\"b\":1}", "record 1, line 1"),
        ("{\"a\": [\n{}\n{}\n{}\n{}\n]}", "record 1, line 1"),
        ("{\n  \"a\": 1}\n  ,\"b\": 2\n}", "record 1, line 1"),
        ("{\"b\":1}\n]}", "lost its start"),
        ("\"a\": [{},\n{\"b\":1}\n{\"b\":2}\n]}", "line 2"),
        ("\"a\":\n{\n\"b\":1\n}", "line 2"),
        ("{\"text\":\"one\n2\n\"}", "line 2"),
    ] {
        assert!(!has_fragment(&json(text).fails(&[place]), &[]), "{text}");
    }
    json("{\n\"a\":1\n}\n\"b\":2}").fails(&["line 4", "rest of the one above"]);
}

#[test]
fn a_document_that_lacks_a_character_or_one_end_gives_no_inner_value() {
    let document = serde_json::json!({"a": {"b": 1}, "c": [{"d": [{}]}, {"e": "f"}, 7], "g": {}});
    let indented = format!("{document:#}");
    let in_rows = document
        .to_string()
        .replace(",{", ",\n{")
        .replace("[{", "[\n{");
    for sound in [indented.replace("  ", ""), indented, in_rows] {
        for offset in 1..sound.len() - 1 {
            let (head, tail) = sound.split_at(offset);
            for broken in [head, tail, &[head, &tail[1..]].concat()] {
                let reading = json(&[&sound, broken, &sound].join("\n"));
                let changed = serde_json::from_str(broken).unwrap_or_default();
                assert!(!has_fragment(&reading, &[&document, &changed]), "{broken}");
            }
        }
    }
}

#[test]
fn a_top_level_array_gives_its_elements() {
    let reading = json("\n[\n {\"a\":\"],\"} ,\n [1,\n2], 3 ,\"x\",null\n]\n\n").gives(&[
        "{\"a\":\"],\"}",
        "[1,\n2]",
        "3",
        "\"x\"",
        "null",
    ]);
    assert_eq!(reading.lines, [3, 4, 5, 5, 5].map(Some));
    json("[1,2]\n").gives(&["1", "2"]);
    json("[ ]").gives(&[]);
    json("[1,2]\n[3]\n").gives(&["[1,2]", "[3]"]);
}

#[test]
fn an_array_larger_than_the_limit_is_streamed() {
    let element = format!("{{\"a\":\"{}\"}}", "x".repeat(1000));
    let elements = vec![element.as_str(); 2000];
    json(&format!("[{}]", elements.join(","))).gives(&elements);
}

#[test]
fn a_broken_array_ends_the_file() {
    assert_eq!(
        json("[{},{}")
            .fails(&["record 3", "truncated"])
            .records
            .len(),
        2
    );
    json("[{},{\"a\":").fails(&["record 2", "truncated"]);
    json("[\n{}\n{}]").fails(&["line 3", "lacks a comma"]);
    let closed_early = json("[\n{},{\"a\":{}},\"c\":[{},{}]}]").fails(&["record 2", "brace"]);
    assert_eq!(closed_early.texts(), ["{}"]);
    json("[{\n\x1e}]").fails(&["lacks a comma"]);
    json("[{},\n]").fails(&["comma too many"]);
    json("[\n{}]\n[{}]").fails(&["more follows"]);
}

#[test]
fn a_rejected_array_stays_one_record() {
    let rejects = json("[[1,2]]").gives(&["[1,2]"]).rejects();
    read(rejects, &formatted_as(Format::Json)).gives(&["[1,2]"]);
}

#[test]
fn a_rejected_line_with_a_stray_bracket_stays_one_record() {
    let lines = ["{}", r#"{"a"]["b"],"c":1}"#];
    let rejects = json(&(lines.join("\n") + "\n")).gives(&lines).rejects();
    read(rejects, &formatted_as(Format::Json)).gives(&lines);
}

#[test]
fn broken_neighbours_in_a_reject_file_stay_apart() {
    let broken = [
        "{\"a\":", "{\"a\":[", "{}}", "1}", "true}", "true,", "text", "7", "\"b\": 1", "{},", "{}",
    ];
    let framed = |record| json(&format!("\x1e{record}")).gives(&[record]).rejects();
    for first in broken {
        for second in broken {
            let records = [first, second, "{}", first];
            read(records.map(framed).concat(), &formatted_as(Format::Json)).gives(&records);
        }
    }
    assert_eq!(
        [framed("{\"a\":"), framed("text")].concat(),
        b"{\"a\":\ntext\n"
    );
}

#[test]
fn skipping_passes_over_elements_or_a_title() {
    let settings = skipping(1, formatted_as(Format::Json));
    read("[1,2]", &settings).gives(&["2"]);
    read("Export\n[1,2]", &settings).gives(&["1", "2"]);
    let settings = skipping(2, settings);
    let reading = read("[INFO] Export {\n2024\n{}\n", &settings).gives(&["{}"]);
    read(reading.rejects(), &settings).gives(&["{}"]);
}

#[test]
fn lines_that_open_and_never_close_stay_single() {
    assert_eq!(json(&"{\"a\":\n".repeat(2000)).records.len(), 2000);
    json(&"[".repeat(3 * LIMIT)).fails(&["record 1", "above the limit"]);
}
