use jiff::Timestamp;
use jiff::tz::TimeZone;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::input::fields::{Condition, Decoder, Form};
use crate::input::{Format, InputSettings, Preamble};
use crate::message::serializer::SerializerSettings;
use crate::message::{FieldRule, HeaderRule};
use crate::testing::{Grammar, properties};

/// The result for a JSON record, as JSON, or the fault.
fn evaluate(expression: &str, record: &str) -> Result<String, String> {
    let settings = InputSettings {
        format: Format::Json,
        ..InputSettings::default()
    };
    let mut decoder = Decoder::new(&settings, &Preamble::default()).unwrap();
    let around = Surroundings {
        file: "a.xml".into(),
        stem: "a".into(),
        record_number: 7,
        load_id: Some("day1".into()),
    };
    let expression = expression.parse().unwrap();
    let mut bound = BoundExpression::bind(
        &expression,
        Form::Typed,
        Blank::IsBad,
        &mut decoder,
        &around,
    )
    .unwrap();
    let mut record = decoder.record(record.as_bytes());
    let node = bound
        .evaluate(&mut record, &around)
        .map_err(|fault| fault.to_string())?;
    let mut json = Vec::new();
    record.tree().write_json(node, &mut json);
    Ok(String::from_utf8(json).unwrap())
}

fn call(function: &str, text: &str, arguments: &str) -> Result<String, String> {
    evaluate(
        &format!("{function}($f, {arguments})"),
        &json!({ "f": text }).to_string(),
    )
}

#[test]
fn a_reference_keeps_its_type_and_text_joins_them() {
    let record = r#"{"id":1.50,"c":{"l":["x",true]},"odd name":"","nullable":null,"null":3,"j":"[1.0]","b":"/w"}"#;
    let cases = [
        (
            "plain text (with brackets)",
            r#""plain text (with brackets)""#,
        ),
        ("", r#""""#),
        ("$$5", r#""$5""#),
        ("$id", "1.50"),
        ("${id}", "1.50"),
        ("$c.l[1]", "true"),
        ("${odd name}", r#""""#),
        ("$null", "null"),
        ("$nullable", "null"),
        ("${null}", "3"),
        ("$absent?", "null"),
        ("${id}/${c.l[0]}?", r#""1.50/x?""#),
        ("<${c.l}>", r#""<[\"x\",true]>""#),
        ("k-${absent?}", "null"),
        ("$@recno", "7"),
        ("${@file} ${@stem} ${@recno} ${@lid}", r#""a.xml a 7 day1""#),
        ("${(3,2)}!", r#""id!""#),
        ("JSON.stringify($c)", r#""{\"l\":[\"x\",true]}""#),
        ("json.parse( $j )", "[1.0]"),
        ("JSON.parse($nullable)", "null"),
        ("Base64.decode($b)", r#""/w==""#),
        ("Number.parse($id, \",\")", "1.50"),
    ];
    for (expression, expected) in cases {
        assert_eq!(
            evaluate(expression, record).as_deref(),
            Ok(expected),
            "{expression}"
        );
    }
}

#[test]
fn a_bad_value_names_its_field_but_not_itself() {
    let record = r#"{"f":"s3cr3t!","n":null,"e":""}"#;
    let cases = [
        ("$g", "field g: the record has no such field; write $g?"),
        ("a${n}", "field n: null cannot stand within text"),
        ("JSON.parse($f)", "field f at offset 0: this is not JSON"),
        ("JSON.parse($e)", "field e: it is blank"),
        ("Base64.decode($f)", "field f: this is not Base64"),
        ("Number.parse($f)", "field f: this is no number"),
        (
            "Date.parse($f, \"yyyyMMdd\")",
            "field f: does not fit the pattern",
        ),
    ];
    for (expression, expected) in cases {
        let fault = evaluate(expression, record).unwrap_err();
        assert!(
            fault.starts_with(expected) && !fault.contains("s3cr3t"),
            "{fault}"
        );
    }
}

#[test]
fn a_faulty_expression_says_where_and_what_to_write() {
    let cases = [
        ("orders.$region", 7, "${name}"),
        ("cost: 5$", 7, "$$"),
        ("$first name", 0, "${name}"),
        ("a${b", 2, "${name}"),
        ("$(0,1)", 1, "from 1"),
        ("$@line", 0, "$@recno"),
        ("JSON.pars($a)", 0, "JSON.parse"),
        ("JSON.parse(a)", 11, "JSON.parse($cell)"),
        ("JSON.parse($a", 13, "JSON.parse($cell)"),
        ("JSON.parse($a)x", 14, "JSON.parse($cell)"),
        ("Number.parse($a, \";\")", 17, "Number.parse"),
        ("Date.parse($a)", 13, "yyyy-MM-dd"),
        ("Date.parse($a, yyyy)", 13, "yyyy-MM-dd"),
        ("Date.parse($a, \"dd.MM.YYYY\")", 22, "yyyy"),
        ("Date.parse($a, \"yyyy-mm-dd\")", 16, "MM for the month"),
        ("Date.parse($a, \"yyyy-MM-DD\")", 16, "dd"),
        ("Date.parse($a, \"yyyyMMdd hh:mm\")", 16, "HH"),
        ("Date.parse($a, \"yyyyMMdd HH:MM\")", 28, "mm the minute"),
        ("Date.parse($a, \"yyyyMMddTHH\")", 24, "'T'"),
        (
            "Date.parse($a, \"yyyyMMdd\", \"Mars/Base\")",
            27,
            "Europe/Berlin",
        ),
    ];
    for (text, offset, fix) in cases {
        let fault = text.parse::<Expression>().unwrap_err();
        assert!(
            fault.offset == offset && fault.fix.contains(fix),
            "{text}: {fault:?}"
        );
    }
}

#[test]
fn numbers_are_read_with_their_decimal_mark() {
    let sound = [
        ("1.234.567,80", ",", "1234567.80"),
        (" -0,50 ", ",", "-0.50"),
        ("1 234,5-", ",", "-1234.5"),
        (",5", ",", "0.5"),
        ("+007", ".", "7"),
        ("1'234.00", ".", "1234.00"),
        ("1,5E+03", ",", "1.5E+03"),
    ];
    for (text, mark, expected) in sound {
        assert_eq!(
            call("Number.parse", text, &format!("\"{mark}\"")).as_deref(),
            Ok(expected)
        );
    }
    for text in [
        "1.5",
        "0.123",
        "1,234.50",
        "1,2,3",
        "12 €",
        "-",
        ",",
        "1e",
        "--1",
        "1.234 567",
        "NaN",
    ] {
        assert!(call("Number.parse", text, "\",\"").is_err(), "{text}");
    }
}

fn date(text: &str, pattern: &str, zone: &str) -> Result<String, String> {
    call("Date.parse", text, &format!("\"{pattern}\", \"{zone}\""))
}

#[test]
fn dates_are_read_as_java_reads_them() {
    let cases = [
        (
            "2024-01-31T12:30:45.123Z",
            "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'",
            "UTC",
            "2024-01-31T12:30:45.123Z",
        ),
        ("29.02.24", "dd.MM.yy", "UTC", "2024-02-29T00:00Z"),
        (
            "1/2/2024 12:05 AM",
            "M/d/yyyy h:mm a",
            "UTC",
            "2024-01-02T00:05Z",
        ),
        (
            "31-JAN-24 1pm",
            "dd-MMM-yy ha",
            "GMT+1",
            "2024-01-31T12:00Z",
        ),
        (
            "Wednesday, 31 January 2024",
            "EEEE, d MMMM yyyy",
            "-05:30",
            "2024-01-31T05:30Z",
        ),
        ("2024366", "yyyyDDD", "UTC", "2024-12-31T00:00Z"),
        (
            "20240701930",
            "yyyyMMddHmm",
            "Europe/Berlin",
            "2024-07-01T07:30Z",
        ),
        (
            "2024-10-27 02:30",
            "yyyy-MM-dd HH:mm",
            "Europe/Berlin",
            "2024-10-27T00:30Z",
        ),
        (
            "2024-01-31 12:00+0530",
            "yyyy-MM-dd HH:mmZ",
            "Europe/Berlin",
            "2024-01-31T06:30Z",
        ),
        (
            "2024-01-31 12 Asia/Tokyo",
            "yyyy-MM-dd HH VV",
            "UTC",
            "2024-01-31T03:00Z",
        ),
        (
            "2024-01-31",
            "yyyy-MM-dd[ HH:mm[:ss]]",
            "UTC",
            "2024-01-31T00:00Z",
        ),
        (
            "2024-01-31 5 o'clock",
            "yyyy-MM-dd H 'o''clock'",
            "UTC",
            "2024-01-31T05:00Z",
        ),
        ("1969-12-31", "yyyy-MM-dd", "UTC", "1969-12-31T00:00Z"),
    ];
    for (text, pattern, zone, expected) in cases {
        let expected = expected.parse::<Timestamp>().unwrap().as_millisecond();
        assert_eq!(
            date(text, pattern, zone),
            Ok(expected.to_string()),
            "{text}"
        );
    }
}

#[test]
fn a_time_finer_than_milliseconds_keeps_its_decimals() {
    let pattern = "yyyy-MM-dd-HH.mm.ss.SSSSSS";
    assert_eq!(
        date("1970-01-01-00.00.01.002030", pattern, "UTC").unwrap(),
        "1002.03"
    );
    assert_eq!(
        date("1969-12-31-23.59.59.999500", pattern, "UTC").unwrap(),
        "-0.5"
    );
}

#[test]
fn a_date_that_does_not_exist_is_never_moved() {
    let cases = [
        ("2023-02-29", "yyyy-MM-dd"),
        ("2024-13-01", "yyyy-MM-dd"),
        ("2024-1-31", "yyyy-MM-dd"),
        ("24-01-31", "yyyy-MM-dd"),
        ("2024-01-31x", "yyyy-MM-dd"),
        ("2023366", "yyyyDDD"),
        ("Mon 2024-01-31", "EEE yyyy-MM-dd"),
        ("2024-01-31 24:00", "yyyy-MM-dd HH:mm"),
        ("2024-01-31 23:59:60", "yyyy-MM-dd HH:mm:ss"),
        ("2024-01-31 13 AM", "yyyy-MM-dd HH a"),
        ("2024-01-31 12 EST", "yyyy-MM-dd HH z"),
        ("2024-03-31 02:30", "yyyy-MM-dd HH:mm"),
    ];
    for (text, pattern) in cases {
        assert!(date(text, pattern, "Europe/Berlin").is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(properties(500))]

    #[test]
    fn any_text_can_be_a_literal(text in ".{0,20}") {
        let expression: Expression = text.replace('$', "$$").parse().unwrap();
        prop_assert_eq!(expression.as_literal(), Some(&*text));
    }

    #[test]
    fn faults_lie_within_the_text(text in r#"(Date\.parse\(\$a,"|JSON\.parse\()?[$a1é@.,?"'(){}\[\] yMd]{0,12}("\))?"#) {
        match text.parse::<Expression>() {
            Ok(expression) => prop_assert_eq!(expression.to_string(), text),
            Err(fault) => prop_assert!(text.is_char_boundary(fault.offset)),
        }
    }

    #[test]
    fn a_formatted_time_reads_back(milliseconds in -2_000_000_000_000..8_000_000_000_000i64, minutes in -720..840) {
        let zone = TimeZone::fixed(jiff::tz::Offset::from_seconds(minutes * 60).unwrap());
        let time = Timestamp::from_millisecond(milliseconds).unwrap().to_zoned_datetime(zone);
        let spellings = [
            ("%Y-%m-%dT%H:%M:%S.%3f%:z", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
            ("%a %-d %B %Y %-I:%M:%S %p %3f %z", "EEE d MMMM yyyy h:mm:ss a SSS Z"),
            ("%Y%j%H%M%S%9f%z", "uuuuDDDHHmmssSSSSSSSSSxx"),
        ];
        for (format, pattern) in spellings {
            prop_assert_eq!(date(&time.strftime(format).to_string(), pattern, "UTC"), Ok(milliseconds.to_string()));
        }
        let iso = time.strftime(spellings[0].0).to_string();
        prop_assert_eq!(parse_iso_8601(&iso), Some(Ok(time.timestamp())));
    }

    #[test]
    fn any_pattern_gives_a_time_or_a_fault(
        pattern in "y{1,4}(M{1,3}d|D)(H|ha|k|m|s|S|n|X|VV|E|\\[|\\]|é| ){0,6}",
        text in "[0-9]{4,9}[0-9é+:Z/ APM]{0,8}",
    ) {
        if let Ok(Err(fault)) = DatePattern::new(&pattern).map(|compiled| compiled.parse(&text)) {
            prop_assert!(!fault.reason().contains(&text));
        }
    }

    #[test]
    fn grouped_digits_come_through_unchanged(groups in "-?[1-9][0-9]{0,2}(\\.[0-9]{3}){0,12}(,[0-9]{1,30})?") {
        let expected = groups.replace('.', "").replace(',', ".");
        prop_assert_eq!(call("Number.parse", &groups, "\",\""), Ok(expected));
    }

    #[test]
    fn a_parsed_number_is_a_json_number(text in "[0-9.,eE+ -]{1,7}") {
        if let Ok(number) = call("Number.parse", &text, "\".\"") {
            prop_assert!(number.parse::<serde_json::Number>().is_ok(), "{}", number);
        }
    }
}

fn grammar() -> Grammar {
    Grammar::parse(include_str!("../../../grammar/expressions.ebnf"))
        .class("letter", char::is_alphabetic, "abÉ")
        .class("digit", |next| next.is_ascii_digit(), "0129")
        .class("any character", |_| true, "abé1 $@.,:=?\"'(){}[]")
        .phrases("serializer", &SerializerSettings::names())
        .phrases(
            "Java date pattern",
            &["yyyyMMdd", "yyyy-MM-dd'T'HH:mm[:ss]XXX"],
        )
        .phrases("time zone", &["UTC", "+01:00", "Europe/Berlin"])
}

#[test]
fn the_grammar_names_every_function_and_built_in() {
    let grammar = grammar();
    assert_eq!(
        grammar.terminals("built in"),
        parser::BUILT_INS.map(|(name, _)| name)
    );
    let mut functions = [
        grammar.terminals("plain function"),
        grammar.terminals("call"),
    ]
    .concat();
    functions.retain(|terminal| terminal.len() > 1);
    assert_eq!(functions, parser::FUNCTIONS.map(|(name, _)| name));
    for (_, example) in parser::FUNCTIONS {
        assert!(example.parse::<Expression>().is_ok(), "{example}");
    }
}

#[test]
fn what_the_grammar_generates_parses() {
    let (grammar, mut random) = (grammar(), fastrand::Rng::with_seed(1));
    let mut sentence = |rule| grammar.generate(rule, &mut random);
    for _ in 0..500 {
        let rules = ["expression", "field rule", "header rule", "condition"];
        let [expression, field, header, condition] = rules.map(&mut sentence);
        assert_eq!(expression.parse::<Expression>().err(), None, "{expression}");
        assert_eq!(field.parse::<FieldRule>().err(), None, "{field}");
        assert_eq!(header.parse::<HeaderRule>().err(), None, "{header}");
        assert_eq!(condition.parse::<Condition>().err(), None, "{condition}");
    }
}

#[test]
fn the_parser_and_the_grammar_accept_the_same_texts() {
    let tokens = [
        "$",
        "$",
        "${",
        "}",
        "a",
        "null",
        "@",
        "file",
        ".",
        "[0]",
        "[",
        "(1,2)",
        "(0,2)",
        "?",
        " ",
        "\"a\"",
        "JSON.parse(",
        "Number.parse(",
        ",",
        "\",\"",
        ")",
    ];
    let (grammar, mut random) = (grammar(), fastrand::Rng::with_seed(1));
    for _ in 0..5000 {
        let text: String = (0..random.usize(1..7))
            .map(|_| random.choice(tokens).unwrap())
            .collect();
        let parses = text.parse::<Expression>().is_ok();
        assert_eq!(parses, grammar.accepts("expression", &text), "{text}");
    }
}
