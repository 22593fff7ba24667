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
    let cut = (1..sound.len()).map(|end| &sound[..end]);
    for broken in cut.chain(["not json", "{} x", "{}}", "}", "{},"]) {
        for count in 0..4 {
            let mut lines = vec![broken];
            lines.extend(vec![sound; count]);
            json(&lines.join("\n")).gives(&lines);
            lines.insert(0, sound);
            json(&(lines.join("\n") + "\n")).gives(&lines);
        }
    }
}

#[test]
fn a_broken_pretty_document_is_one_record() {
    let sound = "{\n  \"a\": 1\n}";
    for broken in [
        "{\n  \"a\": [\n    {\"b\": 1}\n  ]",
        "{\n  \"a\": \"open,\n  \"b\": [\n    {}\n  ]\n}",
        "{\n  \"a\": 1\n  \"b\": 2\n}",
    ] {
        json(&[broken, sound, sound].join("\n")).gives(&[broken, sound, sound]);
    }
}

#[test]
fn no_inner_object_of_a_broken_document_is_a_record() {
    let sound = "{\"ok\":1}";
    for broken in [
        "{\n\"a\": [\n{\"b\":1}\n{\"b\":2}\n]\n}",
        "{\"a\": [\n{\"b\":1},\n{\"b\":2}\n{\"b\":3}\n]}",
        "{\"a\": [\n{\"b\":1},\n{\"b\":2}",
        "{\"id\": 1,\n\"a\": [\n{\"b\":1}\n{\"b\":2}]}",
        "{\n  \"a\": 1}\n  ,\"b\": 2\n}",
        "\"a\": [\n    {\"b\":1}\n  ]\n}",
        "    {\"b\":1},\n    {\"b\":2}\n  ]\n}",
        "    \"last\"\n  ]\n}",
        "{\"a\": 1}, \"c\": [\n{\"b\":1},\n{\"b\":2}\n]}",
        "{\n\"a\": \"open,\n\"c\": [\n[\n1\n]\n]\n}",
        "{\"text\":\"one\n2\n\"}",
    ] {
        let reading = json(&[sound, broken, sound].join("\n")).gives(&[sound, broken, sound]);
        read(reading.rejects(), &formatted_as(Format::Json)).gives(&[sound, broken, sound]);
    }
}

#[test]
fn an_indented_document_that_lacks_any_one_character_stays_apart_from_its_neighbours() {
    let document = serde_json::json!({"a": {"b": 1}, "c": [{"d": [{}]}, {"e": "f"}], "g": {}});
    let sound = serde_json::to_string_pretty(&document).unwrap();
    for lost in 0..sound.len() {
        let broken = format!("{}{}", &sound[..lost], &sound[lost + 1..]);
        let reading = json(&[sound.as_str(), &broken, &sound].join("\n"));
        reading.gives(&[&sound, broken.trim_matches('\n'), &sound]);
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
    let line = r#"{"a"]["b"],"c":1}"#;
    let rejects = json(&format!("{line}\n")).gives(&[line]).rejects();
    read(rejects, &formatted_as(Format::Json)).gives(&[line]);
}

#[test]
fn a_rejected_record_keeps_the_returns_in_front_of_it() {
    let rejects = json("\x1e\r\r?\n").gives(&["\r\r?"]).rejects();
    read(rejects, &formatted_as(Format::Json)).gives(&["\r\r?"]);
}

#[test]
fn broken_neighbours_in_a_reject_file_stay_apart() {
    let broken = [
        "{\"a\":", "{\"a\":[", "{}}", "1}", "true}", "text", "7", "\"b\": 1", "{},", "{}",
    ];
    let framed = |record| json(record).gives(&[record]).rejects();
    for first in broken {
        for second in broken {
            let rejects = [first, second, "{}"].map(framed).concat();
            read(rejects, &formatted_as(Format::Json)).gives(&[first, second, "{}"]);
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
