use proptest::prelude::*;
use serde_json::json;

use super::json::MAX_DEPTH;
use super::*;
use crate::input::{Charset, Format, Framing, InputSettings, Preamble};
use crate::testing::properties;

fn decoder(settings: &InputSettings) -> Decoder {
    let mut preamble = Preamble::default();
    preamble.charset = settings.charset;
    Decoder::new(settings, &preamble).unwrap()
}

fn of_format(format: Format) -> InputSettings {
    InputSettings {
        format,
        ..InputSettings::default()
    }
}

fn json_of(tree: &Tree, node: NodeId) -> String {
    let mut json = Vec::new();
    tree.write_json(node, &mut json);
    String::from_utf8(json).unwrap()
}

/// The field as JSON, or the fault.
fn read(settings: &InputSettings, path: &str, record: impl AsRef<[u8]>) -> Result<String, String> {
    let mut decoder = decoder(settings);
    let field = decoder.bind(&path.parse().unwrap(), Form::Typed).unwrap();
    let mut record = decoder.record(record.as_ref());
    let node = record.require(field).map_err(|fault| fault.to_string())?;
    Ok(json_of(record.tree(), node))
}

fn member(name: &str) -> PathStep {
    PathStep::Member(name.to_owned())
}

#[test]
fn paths_have_steps_a_name_and_may_be_optional() {
    let cases = [
        ("$", vec![], "$", false),
        ("${$}", vec![], "$", false),
        ("$ACCT-ID", vec![member("ACCT-ID")], "ACCT-ID", false),
        ("$größe?", vec![member("größe")], "größe", true),
        (
            "$a[0].b",
            vec![member("a"), PathStep::Index(0), member("b")],
            "a[0].b",
            false,
        ),
        ("${odd name}?", vec![member("odd name")], "odd name", true),
        ("${a b.c?}", vec![member("a b"), member("c")], "a b.c", true),
        (
            "${Price [EUR]}",
            vec![member("Price [EUR]")],
            "Price [EUR]",
            false,
        ),
        ("${No.}", vec![member("No.")], "No.", false),
        (r#"${"a.b}?"}"#, vec![member("a.b}?")], "a.b}?", false),
    ];
    for (text, steps, name, optional) in cases {
        let path: FieldPath = text.parse().unwrap();
        assert_eq!(
            (path.steps(), path.name(), path.is_optional()),
            (&steps[..], name, optional)
        );
        assert_eq!(path.to_string(), text);
    }
}

#[test]
fn a_faulty_path_says_where() {
    for (text, offset) in [
        ("id", 0),
        ("$(0,3)", 1),
        ("$(1)", 1),
        ("${a", 1),
        ("${}", 1),
        ("$a[x]", 2),
        ("$a b", 2),
    ] {
        assert_eq!(
            text.parse::<FieldPath>().unwrap_err().offset,
            offset,
            "{text}"
        );
    }
}

fn omits(
    settings: &InputSettings,
    condition: &str,
    record: impl AsRef<[u8]>,
) -> Result<bool, BadRecord> {
    let omit = vec![condition.parse().unwrap()];
    decoder(&InputSettings {
        omit,
        ..settings.clone()
    })
    .record(record.as_ref())
    .is_omitted()
}

#[test]
fn conditions_compare_text_exactly_and_numbers_by_value() {
    let cases = [
        ("$f=a,b", r#""b""#, true),
        ("$f = a, b", r#""b""#, true),
        (r#"$f="a""#, r#""A""#, false),
        ("$f=a,A", r#""A""#, true),
        ("$f!=a,b", r#""c""#, true),
        ("$f='1'", r#""01""#, false),
        ("$f=01", "1", true),
        ("$f=1.5", "15e-1", true),
        ("$f=100", "1", false),
        ("$f=0.05", "0.5", false),
        ("$f=0", "-0.00", true),
        ("$f=-1", "1", false),
        ("$f=9007199254740993", "9007199254740992", false),
        ("$f=true", "true", true),
        ("$f=TRUE", "true", true),
        (r#"$f="a,b",' '"#, r#""a,b""#, true),
        ("$f=", r#""""#, true),
        ("$f=", "null", false),
        ("$f=$null", "null", true),
        ("$f=null", "null", true),
        ("$f=C'a'", r#""a""#, true),
        (r#"$f="$END",US$"#, r#""$END""#, true),
        ("$f=$null", r#""""#, false),
        ("$g?=$null", "1", true),
    ];
    for (condition, value, expected) in cases {
        let record = format!(r#"{{"f":{value}}}"#);
        assert_eq!(
            omits(&of_format(Format::Json), condition, record),
            Ok(expected),
            "{condition} {value}"
        );
    }
    assert!(omits(&of_format(Format::Json), "$g=1", "{}").is_err());
    let never_true = [
        "$f=1 AND $g=2",
        "$f=1,$g=2",
        "$f=$g",
        "$f=HIGH-VALUES",
        "$f='a' OR 'b'",
        "$f=“a”",
    ];
    for faulty in ["f=1", "$f", "$f==1", "$f>1", "$f=X'00'"]
        .iter()
        .chain(&never_true)
    {
        assert!(faulty.parse::<Condition>().is_err(), "{faulty}");
    }
}

#[test]
fn a_condition_on_columns_needs_no_readable_record() {
    let json = of_format(Format::Json);
    assert_eq!(omits(&json, "$(1,5)=TRL", "TRL  3"), Ok(true));
    assert_eq!(omits(&json, "$(1,5)=TRL", "{}"), Ok(false));
    assert_eq!(omits(&json, "$(1,2)=X'FFFF'", b"\xff\xff\x00"), Ok(true));
}

#[test]
fn columns_are_characters_in_lines_and_bytes_in_datasets() {
    let lines = InputSettings::default();
    assert_eq!(read(&lines, "$(2,3)", "äöü€x").unwrap(), r#""öü€""#);
    assert!(
        read(&lines, "$(2,5)", "äöü€x")
            .unwrap_err()
            .contains("ends before")
    );
    assert_eq!(read(&lines, "$(9,1)?", "abc").unwrap(), "null");

    let wide = InputSettings {
        charset: Charset::UTF16LE,
        ..lines.clone()
    };
    let record: Vec<u8> = "a😀bc".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&wide, "$(2,2)", record).unwrap(), r#""😀b""#);

    let fixed = InputSettings {
        framing: Framing::Fixed(4),
        ..lines
    };
    assert_eq!(read(&fixed, "$(3,2)", "äxy").unwrap(), r#""xy""#);
    assert!(
        read(&fixed, "$(2,2)", "äxy")
            .unwrap_err()
            .contains("offset 1")
    );
}

#[test]
fn a_key_separator_is_found_in_the_charset_of_the_file() {
    let keyed = of_format(Format::Text {
        key_separator: Some("|".into()),
    });
    let ebcdic = InputSettings {
        charset: Charset::IBM037,
        ..keyed.clone()
    };
    assert_eq!(
        read(&ebcdic, "$key", b"\xc1\x4f\xc2\x4f").unwrap(),
        r#""A""#
    );
    assert_eq!(read(&ebcdic, "$", b"\xc1\x4f\xc2\x4f").unwrap(), r#""B|""#);

    // The bytes 00 7C also occur across two characters here.
    let wide = InputSettings {
        charset: Charset::UTF16BE,
        ..keyed
    };
    let record: Vec<u8> = "Ā簀|v".encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(read(&wide, "$key", record).unwrap(), r#""Ā簀""#);
}

#[test]
fn json_numbers_keep_every_digit() {
    let record = "[1.10,-0.0,12345678901234567890123456789.000000001,1E+999999999]";
    assert_eq!(read(&of_format(Format::Json), "$", record).unwrap(), record);
}

#[test]
fn json_that_is_not_sound_is_refused_wherever_the_fault_is() {
    let faults: [&[u8]; 7] = [
        b"01",
        b"NaN",
        b"'x'",
        b"\"\\q\"",
        b"\"\xe9\"",
        b"[1,]",
        b"1} {\"b\":2",
    ];
    for fault in faults {
        let record = [br#"{"id":1,"x":"#, fault, b"}"].concat();
        for path in ["$id", "$"] {
            let message = read(&of_format(Format::Json), path, &record).unwrap_err();
            assert!(message.contains("offset"), "{message}");
        }
    }
}

#[test]
fn json_nests_to_its_limit_and_no_further() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    for path in ["$", "$x?"] {
        assert!(read(&of_format(Format::Json), path, nested(MAX_DEPTH)).is_ok());
        for depth in [MAX_DEPTH + 1, 1_000_000] {
            let message = read(&of_format(Format::Json), path, nested(depth)).unwrap_err();
            assert!(message.contains("200 levels"), "{message}");
        }
    }
}

#[test]
fn a_name_that_stands_twice_is_never_resolved() {
    let json = of_format(Format::Json);
    let record = r#"{"a":{"x":1},"b":2,"\u0061":{}}"#;
    for path in ["$", "$a", "$a.x", "$a.y?"] {
        assert!(
            read(&json, path, record).unwrap_err().contains("twice"),
            "{path}"
        );
    }
    assert_eq!(read(&json, "$b", record).unwrap(), "2");
}

#[test]
fn many_fields_are_found_beside_the_whole_record() {
    let mut decoder = decoder(&of_format(Format::Json));
    let mut bind = |path: &str| decoder.bind(&path.parse().unwrap(), Form::Typed).unwrap();
    let whole = bind("$");
    let fields: Vec<_> = (0..100).map(|at| bind(&format!("$f{at}"))).collect();
    for text in [r#"{"f99":[1]}"#, r#"{"f0":0,"f99":[1]}"#] {
        let mut record = decoder.record(text.as_bytes());
        let [all, last] = [whole, fields[99]].map(|field| record.require(field).unwrap());
        assert_eq!(json_of(record.tree(), all), text);
        assert_eq!(json_of(record.tree(), last), "[1]");
        assert_eq!(record.get(fields[50]), Ok(None));
    }
}

#[test]
fn a_difference_in_any_place_makes_names_differ() {
    for length in 0..20 {
        let name = vec![b'a'; length];
        assert!(is_same(&name, &name) && !is_same(&name, &vec![b'a'; length + 1]));
        for place in 0..length {
            let mut other = name.clone();
            other[place] = b'b';
            assert!(!is_same(&name, &other), "{place} of {length}");
        }
    }
}

#[test]
fn null_texts_apply_inside_json() {
    let nulls = vec!["N/A".to_owned(), "-999".to_owned()];
    let settings = InputSettings {
        nulls,
        ..of_format(Format::Json)
    };
    let record = r#"{"N/A":["N/A","",-999]}"#;
    assert_eq!(
        read(&settings, "$", record).unwrap(),
        r#"{"N/A":[null,"",null]}"#
    );
}

#[test]
fn envelopes_of_both_kinds_read_alike() {
    let expected = r#"{"topic":"t","partition":2,"key":null,"value":"","headers":[{"key":"a","value":"1"},{"key":"a","value":null}],"timestamp":7}"#;
    let kcat = |headers| {
        format!(
            r#"{{"topic":"t","partition":2,"offset":5,"tstype":"create","ts":7,"broker":1,"headers":{headers},"key":null,"payload":""}}"#
        )
    };
    let envelope = of_format(Format::Envelope);
    for line in [
        expected.to_owned(),
        kcat(r#"["a","1","a",null]"#),
        kcat(r#"{"a":["1",null]}"#),
    ] {
        assert_eq!(read(&envelope, "$", line).unwrap(), expected);
    }
    assert_eq!(read(&envelope, "$offset", kcat("[]")).unwrap(), "5");
}

#[test]
fn kcat_lines_keep_their_raw_bytes() {
    let line = b"{\"key\":\"\xc3\xa4\",\"payload\":\"\\u0000\xff\"}";
    assert_eq!(
        read(&of_format(Format::Envelope), "$key", line).unwrap(),
        r#""ä""#
    );
    assert_eq!(
        read(&of_format(Format::Envelope), "$value", line).unwrap(),
        r#""AP8=""#
    );
}

#[test]
fn a_faulty_envelope_never_becomes_a_delete_marker() {
    let lines = [
        r#"{"key":"k"}"#,
        r#"{"key":"k","payload":null,"payload_error":"no schema"}"#,
        r#"{"value":{"base64":"!"}}"#,
        r#"{"value":"v","headers":["a"]}"#,
        "[]",
    ];
    for line in lines {
        assert!(
            read(&of_format(Format::Envelope), "$value", line).is_err(),
            "{line}"
        );
    }
}

fn json_values() -> impl Strategy<Value = serde_json::Value> {
    let scalar = prop_oneof![
        Just(json!(null)),
        any::<bool>().prop_map(|truth| json!(truth)),
        "-?(0|[1-9][0-9]{0,30})(\\.[0-9]{1,20})?".prop_map(|digits| digits.parse().unwrap()),
        "[a-z\"\\\\\\x00-\\x1f é😀]{0,20}".prop_map(|text| json!(text)),
    ];
    scalar.prop_recursive(4, 40, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(|list| json!(list)),
            prop::collection::btree_map("[ab\"]", inner, 0..4).prop_map(|map| json!(map)),
        ]
    })
}

fn sized(bytes: Option<&[u8]>) -> Vec<u8> {
    let size = bytes.map_or(-1, |bytes| bytes.len() as i32);
    [&size.to_be_bytes(), bytes.unwrap_or_default()].concat()
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 0..12)
}

fn as_bytes(tree: &Tree, node: NodeId) -> Option<Vec<u8>> {
    match tree.value(node) {
        Value::Bytes(bytes) => Some(bytes.to_vec()),
        Value::Null => None,
        other => panic!("{other:?}"),
    }
}

proptest! {
    #![proptest_config(properties(300))]

    #[test]
    fn any_name_can_be_written_as_a_path(names in prop::collection::vec(".{0,8}", 1..4)) {
        let quoted: Vec<_> = names.iter().map(|name| format!("\"{}\"", name.replace('"', "\"\""))).collect();
        let path: FieldPath = format!("${{{}}}", quoted.join(".")).parse().unwrap();
        let steps: Vec<_> = names.iter().map(|name| member(name)).collect();
        prop_assert_eq!(path.steps(), steps);
    }

    #[test]
    fn faults_in_paths_and_conditions_lie_within_the_text(text in r#"\$?[$a1é.,?!="'(){}\[\] X]{0,12}"#) {
        for fault in [text.parse::<FieldPath>().err(), text.parse::<Condition>().err()].into_iter().flatten() {
            prop_assert!(text.is_char_boundary(fault.offset));
        }
    }

    #[test]
    fn json_is_written_back_as_serde_writes_it(value in json_values()) {
        let pretty = serde_json::to_string_pretty(&value).unwrap();
        prop_assert_eq!(read(&of_format(Format::Json), "$", pretty).unwrap(), value.to_string());
    }

    #[test]
    fn a_row_is_written_as_serde_writes_it(cells in prop::collection::btree_map("[a-z]{0,40}\"?", "[a-zé]{0,40}([\"\\\\\n]{1,300})?", 0..4)) {
        let mut tree = Tree::new();
        let names: Vec<_> = cells.keys().map(|name| tree.intern(name)).collect();
        let ranges: Vec<_> = cells.values().map(|text| tree.store(text)).collect();
        tree.add_spare_text();
        let row = tree.row(names.into_iter().zip(ranges));
        prop_assert_eq!(json_of(&tree, row), json!(cells).to_string());
    }

    #[test]
    fn a_name_has_its_first_position_among_few_or_many(names in prop::collection::vec("[a-e]{1,2}", 0..30), wanted in "[a-e]{1,2}") {
        let index: NameIndex = names.iter().collect();
        prop_assert_eq!(index.find(&wanted), names.iter().position(|name| *name == wanted));
    }

    #[test]
    fn scanning_and_parsing_find_the_same_fields(values in prop::collection::vec((json_values(), any::<bool>()), 1..5)) {
        let mut decoder = decoder(&of_format(Format::Json));
        let mut bind = |path: &str| decoder.bind(&path.parse().unwrap(), Form::Typed).unwrap();
        let whole = bind("$");
        let fields = [("$a", "/a"), ("$a.b", "/a/b"), ("$b[1]", "/b/1"), ("$[0].a", "/0/a"), ("${\"\"\"\"}", "/\"")]
            .map(|(path, pointer)| (bind(path), pointer));
        for (value, parse_next) in values {
            let text = value.to_string();
            let mut record = decoder.record(text.as_bytes());
            for (field, pointer) in fields {
                let expected = value.pointer(pointer);
                if let Some(verbatim) = record.verbatim(field) {
                    let expected = expected.unwrap();
                    prop_assert_eq!(&text[verbatim.range], expected.as_str().map_or(expected.to_string(), str::to_owned));
                }
                let found = record.get(field).unwrap().map(|node| json_of(record.tree(), node));
                prop_assert_eq!(found, expected.map(ToString::to_string));
            }
            if parse_next {
                record.get(whole).unwrap();
            }
        }
    }

    #[test]
    fn json_is_accepted_where_serde_accepts_it(text in r#"([\[\]{}:, ]|"a"|"|-|0|1|\.|e|null|true|\\){1,8}"#) {
        let expected = serde_json::from_str::<serde_json::Value>(&text).is_ok();
        prop_assert_eq!(check_json(&text).is_ok(), expected);
        prop_assert_eq!(Tree::new().parse_json(&text).is_ok(), expected);
    }

    #[test]
    fn damaged_json_is_parsed_with_the_fault_that_a_scan_finds(value in json_values(), at: prop::sample::Index, other in r#"[\[\]{}:, 0.e"\\-]?"#) {
        let mut text: Vec<String> = value.to_string().chars().map(String::from).collect();
        *at.get_mut(&mut text) = other;
        let text = text.concat();
        let parsed = Tree::new().parse_json(&text).map(drop);
        prop_assume!(!parsed.as_ref().is_err_and(|fault| fault.reason().contains("twice")));
        prop_assert_eq!(parsed, check_json(&text));
    }

    #[test]
    fn adapter_headers_give_back_their_parts(
        version in 1..=3u8,
        key in prop::option::of(bytes()),
        topic in prop::option::of("[a-z]{1,5}"),
        (partition, timestamp) in (-2..5i32, -2..5i64),
        pairs in prop::collection::vec(("[a-c]{0,2}", prop::option::of(bytes())), 0..4),
        payload in bytes(),
        vendor_size in any::<bool>(),
        cut in any::<prop::sample::Index>(),
    ) {
        let mut header = [&i32::from(version).to_be_bytes()[..], &sized(key.as_deref())].concat();
        if version >= 2 {
            header.extend(sized(topic.as_ref().map(String::as_bytes)));
            header.extend(partition.to_be_bytes());
            header.extend([99, timestamp].map(i64::to_be_bytes).concat());
        }
        if version == 3 {
            let section = pairs.iter().flat_map(|(name, value)| [sized(Some(name.as_bytes())), sized(value.as_deref())]);
            header.extend(sized(Some(&section.flatten().collect::<Vec<_>>())));
        }
        let size = header.len() as i32 - if version == 3 && vendor_size { 4 } else { 0 };
        let bytes = [&size.to_be_bytes()[..], &header, &payload].concat();

        let mut decoder = decoder(&InputSettings { adapter_header: Some(version), ..InputSettings::default() });
        let whole = decoder.bind_untouched(&FieldPath::whole()).unwrap();
        let parts = [OwnPart::Key, OwnPart::Topic, OwnPart::Partition, OwnPart::Timestamp, OwnPart::Headers]
            .map(|part| decoder.bind_adapter_header(part));
        prop_assert!(decoder.record(&bytes[..cut.index(4 + header.len())]).check().is_err());

        let mut record = decoder.record(&bytes);
        prop_assert_eq!(&bytes[record.verbatim(whole).unwrap().range], payload);
        let [found_key, found_topic, found_partition, found_timestamp, headers] =
            parts.map(|field| field.map(|field| record.require(field).unwrap()));
        let tree = record.tree();
        let text = |node: Option<NodeId>| node.and_then(|node| tree.scalar_text(node)).map(str::to_owned);
        let number = |number: i64| (version >= 2 && number >= 0).then(|| number.to_string());
        prop_assert_eq!(as_bytes(tree, found_key.unwrap()), key);
        prop_assert_eq!(text(found_topic), topic.filter(|_| version >= 2));
        prop_assert_eq!(text(found_partition), number(partition.into()));
        prop_assert_eq!(text(found_timestamp), number(timestamp));
        let pair = |pair| (text(tree.member(pair, "key")).unwrap(), as_bytes(tree, tree.member(pair, "value").unwrap()));
        let found_pairs = headers.map(|list| tree.children(list).map(pair).collect::<Vec<_>>());
        prop_assert_eq!(found_pairs, (version == 3).then_some(pairs));
    }

    #[test]
    fn a_sound_adapter_header_lies_within_its_record(version in 1..=3u8, words in prop::collection::vec(-1..9i32, 0..16), size in 0..60i32) {
        let bytes: Vec<u8> = [size, version.into()].into_iter().chain(words).flat_map(i32::to_be_bytes).collect();
        if let Ok(header) = adapter_header::AdapterHeader::parse(&bytes, version) {
            prop_assert!(header.end <= bytes.len());
            let headers = header.get(OwnPart::Headers, &bytes, &mut Tree::new());
            prop_assert!(version == 3 || headers.is_ok());
        }
    }
}
