use bigdecimal::BigDecimal;
use num_bigint::BigInt;
use proptest::prelude::*;

use super::registry::RegistryUrl;
use super::*;
use crate::testing::properties;

fn bind(
    settings: &SerializerSettings,
    shape: &Shape,
    charset: Charset,
) -> Result<Serializer, BindError> {
    let schemas = Schemas::new(None, false);
    Serializer::bind(settings, Role::Value, None, shape, charset, &schemas)
}

fn named(name: &str) -> SerializerSettings {
    SerializerSettings::from_name(name).unwrap()
}

fn write(serializer: &mut Serializer, json: &str) -> Result<Vec<u8>, String> {
    let (mut tree, mut out) = (Tree::new(), Vec::new());
    let node = tree.parse_json(json).unwrap();
    let outcome = serializer.write(&tree, node, &mut out);
    outcome.map(|()| out).map_err(|fault| fault.to_string())
}

fn from_json(name: &str, json: &str) -> Result<Vec<u8>, String> {
    write(
        &mut bind(&named(name), &Shape::Any, Charset::UTF8).unwrap(),
        json,
    )
}

fn with_file(name: &str, schema: &str) -> SerializerSettings {
    let mut settings = named(name);
    settings.schema_mut().unwrap().file = Some(schema.into());
    settings
}

#[test]
fn names_go_both_ways() {
    for name in SerializerSettings::names() {
        assert_eq!(named(&name.to_uppercase()).name(), name);
    }
}

#[test]
fn numbers_have_javas_bytes() {
    for (name, json, expected) in [
        ("int16", "-2", &[0xff, 0xfe][..]),
        ("int32", r#""1e3""#, &[0, 0, 3, 0xe8]),
        ("int64", "9007199254740993", &[0, 0x20, 0, 0, 0, 0, 0, 1]),
        // By way of a double it would round twice, to 0x3f800002.
        (
            "float32",
            "1.00000017881393432617187499",
            &[0x3f, 0x80, 0, 1],
        ),
        ("float32", r#""NaN""#, &[0x7f, 0xc0, 0, 0]),
        ("float64", "-0.0", &[0x80, 0, 0, 0, 0, 0, 0, 0]),
        ("biginteger", "0", &[0]),
        ("biginteger", "128", &[0, 0x80]),
        ("biginteger", "-128", &[0x80]),
        ("bigdecimal", "-1.50", &[0, 0, 0, 2, 0xff, 0x6a]),
        ("bigdecimal", "1e3", &[0xff, 0xff, 0xff, 0xfd, 1]),
    ] {
        assert_eq!(
            from_json(name, json).as_deref(),
            Ok(expected),
            "{json} as {name}"
        );
    }
}

#[test]
fn numbers_that_do_not_fit_are_bad_records() {
    for (name, json, expected) in [
        ("int16", "32768", "out of range"),
        ("int64", "9223372036854775808", "out of range"),
        ("int64", "1e9999", "out of range"),
        ("int32", "1.5", "nothing is rounded"),
        ("int32", r#""""#, "-NULL"),
        ("int32", "true", "a boolean"),
        ("float32", "3.5e38", "out of range"),
        ("float64", "1e-400", "out of range"),
        ("float64", r#""inf""#, "not a number"),
        ("biginteger", "1e1000000000", "exceed 10000"),
        ("bigdecimal", "1e-99999999999999999999", "exceed 10000"),
        ("bigdecimal", r#""1 234,56""#, "Number.parse"),
    ] {
        let fault = from_json(name, json).unwrap_err();
        assert!(fault.contains(expected), "{json} as {name}: {fault}");
    }
    let row = Shape::Object(Vec::new());
    assert!(bind(&named("int32"), &row, Charset::UTF8).is_err());
}

#[test]
fn json_quotes_a_json_string_and_checks_untyped_text() {
    assert_eq!(from_json("string", r#""a""#).unwrap(), b"a");
    assert_eq!(from_json("json", r#""a""#).unwrap(), br#""a""#);
    assert_eq!(from_json("json", "[1.10, 1e400]").unwrap(), b"[1.10,1e400]");
    let mut lines = bind(&named("json"), &Shape::Text, Charset::UTF8).unwrap();
    assert_eq!(write(&mut lines, r#""[1.10]""#).unwrap(), b"[1.10]");
    assert!(write(&mut lines, r#""[1] x""#).is_err());
}

#[test]
fn text_takes_the_target_charset_or_is_refused() {
    let mut string = bind(&named("string"), &Shape::Any, Charset::IBM037).unwrap();
    assert_eq!(write(&mut string, r#""Aé""#).unwrap(), [0xc1, 0x51]);
    assert_eq!(write(&mut string, "12").unwrap(), [0xf1, 0xf2]);
    assert!(
        write(&mut string, r#"["€"]"#)
            .unwrap_err()
            .contains("-TENC")
    );
}

#[test]
fn subjects_may_hold_colons() {
    let subject = |name: &str, version| {
        Ok(Subject::Named {
            name: name.into(),
            version,
        })
    };
    assert_eq!("a-value:3".parse(), subject("a-value", Some(3)));
    assert_eq!("a:LATEST".parse(), subject("a", None));
    assert_eq!(":.test:a".parse(), subject(":.test:a", None));
    assert_eq!("id=7".parse(), Ok(Subject::Id(7)));
    for faulty in [
        "",
        ":1",
        "a:",
        "a:0",
        "a:99999999999",
        "id=",
        "id=x",
        "id=0",
    ] {
        assert!(faulty.parse::<Subject>().is_err(), "{faulty}");
    }
}

#[test]
fn a_registry_url_prints_without_its_credentials() {
    let url: RegistryUrl = "HTTPS://ann:p%2Fw@d@host:8081/api/".parse().unwrap();
    assert_eq!(url.to_string(), "https://host:8081/api");
    assert!(!format!("{url:?}").contains("ann"));
    for faulty in [
        "host:8081",
        "ftp://host",
        "http://",
        "http://a:b/c@host",
        "http://h:x",
        "http://h?a",
    ] {
        assert!(faulty.parse::<RegistryUrl>().is_err(), "{faulty}");
    }
}

#[test]
fn a_schema_file_is_judged_offline() {
    let problem = |text, has_registry| {
        check_offline(&with_file("avro", text), has_registry).map_err(|error| error.problem)
    };
    assert_eq!(problem("\u{feff}\"string\"\r\n", false), Ok(()));
    assert!(
        problem("{\n\"type\":", true)
            .unwrap_err()
            .contains("line 2")
    );
    assert!(
        problem(r#"["a.Money"]"#, false)
            .unwrap_err()
            .contains("a.Money")
    );
    assert_eq!(problem(r#"["a.Money"]"#, true), Ok(()));
    let huge = r#"{"type":"fixed","name":"F","size":99999999999}"#;
    assert!(problem(huge, true).unwrap_err().contains("larger than"));
}

#[cfg(not(feature = "json-schema"))]
#[test]
fn json_sr_names_the_feature_that_was_left_out() {
    let error = check_offline(&named("json_sr"), true).unwrap_err();
    assert!(error.to_string().contains("json-schema"));
}

#[cfg(feature = "json-schema")]
#[test]
fn a_json_schema_judges_exact_numbers_and_shows_no_value() {
    let schema = r#"{"properties":{"n":{"items":{"multipleOf":0.01,"maximum":9007199254740992}}}}"#;
    let mut json = bind(&with_file("json_sr", schema), &Shape::Any, Charset::UTF8).unwrap();
    assert_eq!(
        write(&mut json, r#"{"n":[19.90]}"#).unwrap(),
        b"\0\0\0\0\0{\"n\":[19.90]}"
    );
    let fault = write(&mut json, r#"{"n":[1,9007199254740993]}"#).unwrap_err();
    assert!(
        fault.starts_with("field n[1]: ") && !fault.contains("993"),
        "{fault}"
    );
    let fault = write(&mut json, r#"{"n":[1e999999999]}"#).unwrap_err();
    assert!(fault.contains("exceed 10000"), "{fault}");
}

#[cfg(feature = "json-schema")]
#[test]
fn a_long_list_of_required_names_is_judged_as_a_short_one() {
    for count in [3, 100] {
        let names: Vec<_> = (0..count).map(|it| format!("n{it}")).collect();
        let schema = serde_json::json!({ "items": { "required": names } }).to_string();
        let mut json = bind(&with_file("json_sr", &schema), &Shape::Any, Charset::UTF8).unwrap();
        let members: String = names.iter().map(|name| format!(",{name:?}:1")).collect();
        let whole = format!(r#"[7,{{"other":1{members}}}]"#);
        assert!(write(&mut json, &whole).is_ok());
        assert_eq!(
            write(&mut json, &whole.replace(r#""n1""#, r#""n""#)).unwrap_err(),
            r#"field [1]: against the JSON Schema: "n1" is a required property"#
        );
    }
}

proptest! {
    #![proptest_config(properties(1000))]

    #[test]
    fn decimals_agree_with_bigdecimal(text in "[+-]?0{0,2}[0-9]{1,45}(\\.[0-9]{1,25}0{0,3})?([eE][+-]?[0-9]{1,2})?") {
        let (unscaled, scale) = text.parse::<BigDecimal>().unwrap().into_bigint_and_exponent();
        let expected = [&(scale as i32).to_be_bytes()[..], &unscaled.to_signed_bytes_be()].concat();
        prop_assert_eq!(from_json("bigdecimal", &format!("{text:?}")), Ok(expected));
        prop_assert_eq!(parse_decimal(&text).unwrap().into_bigint_and_exponent(), (unscaled, scale));
    }

    #[test]
    fn an_integer_is_exact_or_refused(json in "-?[1-9][0-9]{0,20}(\\.[01]0{0,2})?(e-?[0-9])?") {
        let number = json.parse::<BigDecimal>().unwrap();
        let whole: Option<BigInt> = number.is_integer().then(|| number.with_scale(0).into_bigint_and_exponent().0);
        let long = whole.as_ref().and_then(|whole| i64::try_from(whole).ok());
        prop_assert_eq!(from_json("int64", &json).ok(), long.map(|it| it.to_be_bytes().to_vec()));
        prop_assert_eq!(from_json("biginteger", &json).ok(), whole.map(|it| it.to_signed_bytes_be()));
    }

    #[test]
    fn date_like_text_is_a_timestamp_or_a_clear_fault(text in "([0-9]{4}-[01][0-9]-[0-3][0-9])?[ T]?[-+0-9:.,ZTé]{0,24}") {
        let schema = with_file("avro", r#"{"type":"long","logicalType":"timestamp-nanos"}"#);
        let mut avro = bind(&schema, &Shape::Any, Charset::UTF8).unwrap();
        let outcome = write(&mut avro, &format!("{text:?}"));
        prop_assert!(outcome.map_or_else(|fault| fault.starts_with("as Avro"), |bytes| bytes.len() > 5));
    }
}
