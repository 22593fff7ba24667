use serde_json::json;

use super::{Reading, assert_fails};
use crate::input::copybook::{Copybook, Layout};
use crate::input::fields::Form;

/// `name@offset+length` for each item with a name.
fn places(text: &str) -> String {
    let copybook = Copybook::parse(text).unwrap();
    let named = copybook.items.all.iter().filter(|item| item.name.is_some());
    let places: Vec<String> = named
        .map(|item| format!("{}@{}+{}", item.label(), item.offset, item.length))
        .collect();
    places.join(" ")
}

#[test]
fn each_usage_has_its_length() {
    let cases = [
        ("PIC X(7)", 7),
        ("PIC A(3)BXX", 6),
        ("PIC S9(5)V99", 7),
        ("PIC S9(5) SIGN LEADING SEPARATE", 6),
        ("PIC S9(7)PPPV", 7),
        ("PIC S9(18)V", 18),
        ("PIC VPP99", 2),
        ("PIC 9(4) COMP", 2),
        ("PIC 9(5) BINARY", 4),
        ("PIC S9(10) COMP-5", 8),
        ("PIC S9(19) COMP", 9),
        ("PIC S9(38) COMP", 16),
        ("PIC 9(4) COMP-3", 3),
        ("PIC S9(5) PACKED-DECIMAL", 3),
        ("PIC 9(4) COMP-6", 2),
        ("COMP-1", 4),
        ("USAGE COMP-2", 8),
        ("POINTER", 4),
        ("PIC N(3)", 6),
        ("PIC 9(3) USAGE NATIONAL", 6),
        ("PIC U(2)", 8),
        ("PIC U BYTE-LENGTH 5", 5),
        ("PIC $$,$$9.99CR", 11),
        ("PIC 99/99/9999", 10),
        ("PIC +9.99E+99", 9),
        ("PIC X (4)", 4),
    ];
    for (clauses, length) in cases {
        assert_eq!(
            places(&format!("05 A {clauses}.")),
            format!("A@0+{length}"),
            "{clauses}"
        );
    }
}

#[test]
fn groups_hand_down_usage_and_sign() {
    let text = "01 R. 05 G COMP-3. 10 A PIC S9(5). 10 H. 15 B PIC 9(3).
                05 S SIGN LEADING SEPARATE. 10 C PIC S99. 10 D PIC 99. 10 E PIC X.";
    assert_eq!(
        places(text),
        "R@0+11 G@0+5 A@0+3 H@3+2 B@3+2 S@5+6 C@5+3 D@8+2 E@10+1"
    );
}

#[test]
fn sync_adds_slack_before_items_and_after_table_entries() {
    assert_eq!(
        places("05 A PIC X. 05 B PIC S9(9) COMP SYNC."),
        "A@0+1 B@4+4"
    );
    assert_eq!(
        places("05 A PIC X. 05 B PIC S9(18) COMP SYNC. 05 C COMP-2 SYNC."),
        "A@0+1 B@4+8 C@16+8"
    );
    assert_eq!(
        places("05 A PIC X(7). 05 G. 10 B PIC S9(6) COMP SYNC."),
        "A@0+7 G@8+4 B@8+4"
    );
    assert_eq!(
        places("01 R SYNC. 05 A PIC X. 05 B PIC 9 COMP. 05 C PIC 9 COMP-3."),
        "R@0+5 A@0+1 B@2+2 C@4+1"
    );
    let table = "05 A PIC X. 05 T OCCURS 10. 10 B PIC X. 10 C PIC S9(4)V99 COMP SYNC.
                 10 D PIC S9(3) COMP SYNC. 10 E PIC X(5). 05 F PIC X.";
    assert_eq!(
        places(table),
        "A@0+1 T@1+16 B@1+1 C@4+4 D@8+2 E@10+5 F@161+1"
    );
}

#[test]
fn the_longest_alternative_sets_the_length() {
    let text = "05 A PIC X(2). 05 B REDEFINES A PIC X(5). 05 C REDEFINES B PIC X. 05 D PIC X.";
    assert_eq!(places(text), "A@0+2 B@0+5 C@0+1 D@5+1");
    assert_eq!(
        Copybook::parse("01 A PIC X(3). 01 B. 05 C PIC X(9). 77 D PIC X.")
            .unwrap()
            .record_length(),
        9
    );
}

#[test]
fn uneven_level_numbers_still_nest() {
    assert_eq!(
        places("01 R. 05 G. 20 A PIC X. 10 B PIC X. 03 C PIC X."),
        "R@0+3 G@0+2 A@0+1 B@1+1 C@2+1"
    );
}

#[test]
fn a_clause_that_cannot_be_honoured_is_pointed_at() {
    let cases = [
        ("05 A PIC X COMP-3.", "PIC X", "does not go with its usage"),
        ("05 A PIC 9(39).", "PIC 9(39)", "more than 38 digits"),
        (
            "05 A PIC 9V9V9.",
            "PIC 9V9V9",
            "more than one decimal point",
        ),
        ("05 A PIC 9P9.", "PIC 9P9", "P stands"),
        ("05 A PIC X(0).", "PIC X(0)", "cannot be read"),
        ("05 A PIC G(2) DISPLAY-1.", "PIC G(2)", "double-byte"),
        ("05 A PIC 9 COMP-1.", "PIC 9", "no picture"),
        ("05 A.", "05 A", "no picture"),
        ("05 A PIC X. 10 B PIC X.", "PIC X", "items below it"),
        (
            "05 A PIC X. 05 B PIC X. 05 C REDEFINES A PIC X.",
            "REDEFINES A",
            "not the item before",
        ),
        (
            "05 A PIC X. 05 B PIC XX. 05 C REDEFINES B PIC 9 COMP SYNC.",
            "05 C",
            "SYNC needs",
        ),
        (
            "05 A PIC X OCCURS 3 DEPENDING N.",
            "OCCURS 3 DEPENDING N",
            "not in the copybook",
        ),
        (
            "05 N PIC X. 05 A PIC X OCCURS 3 DEPENDING N.",
            "OCCURS 3 DEPENDING N",
            "no whole number",
        ),
        (
            "05 T OCCURS 3 DEPENDING N. 10 N PIC 9.",
            "OCCURS 3 DEPENDING N",
            "lies in a table",
        ),
        (
            "05 A PIC X OCCURS 1 TO 3.",
            "OCCURS 1 TO 3",
            "needs a counter",
        ),
        ("05 A PIC X OCCURS 0.", "OCCURS 0", "no entry"),
        (
            "05 T OCCURS 9999. 10 A PIC X(9) OCCURS 9999.",
            "05 T",
            "longer than",
        ),
        (
            "05 A PIC X OCCURS 99999999999999999999999.",
            "05 A",
            "longer than",
        ),
        (
            "05 A PIC X. 05 B PIC X. 66 C RENAMES B THRU A.",
            "66 C",
            "backwards",
        ),
        ("05 FILLER PIC X.", "05 FILLER", "only FILLER"),
        ("      * nothing", "", "describes no data"),
    ];
    for (text, culprit, problem) in cases {
        let error = Copybook::parse(text).unwrap_err().remove(0);
        assert_eq!(&text[error.range], culprit, "{text}");
        assert!(error.problem.contains(problem), "{text}: {}", error.problem);
    }
}

#[test]
fn deeply_nested_tables_are_refused() {
    let nested = |depth: usize| {
        (2..depth + 2)
            .map(|level| format!("{level} T OCCURS 1.\n"))
            .collect::<String>()
            + "49 A PIC X."
    };
    assert_eq!(Copybook::parse(&nested(16)).unwrap().record_length(), 1);
    assert!(
        Copybook::parse(&nested(17)).unwrap_err()[0]
            .problem
            .contains("nested")
    );
}

#[test]
fn counts_past_their_limits_are_refused() {
    let cases = [
        ("05 A PIC X.\n".repeat(1001), "have this name"),
        (
            "05 N PIC 9.\n".to_owned() + &"05 PIC X OCCURS 1 DEPENDING N.\n".repeat(2001),
            "DEPENDING ON and RENAMES",
        ),
    ];
    for (text, problem) in cases {
        assert!(
            Copybook::parse(&text).unwrap_err()[0]
                .problem
                .contains(problem),
            "{problem}"
        );
    }
}

#[test]
fn fillers_vanish_but_not_the_fields_within_them() {
    let text =
        "01 R. 05 A PIC X. 88 YES VALUE 'Y'. 05 FILLER PIC X. 05. 10 B-1 PIC X. 05 G. 10 PIC X.
                05 FILLER OCCURS 2. 10 C PIC X. 05 A PIC X. 05 :TAG:-D PIC X.";
    let reading = Reading::of(text);
    assert_eq!(
        reading.get("$", "a-b-cdef"),
        r#"{"A":"a","B_1":"b","FILLER":[{"C":"c"},{"C":"d"}],"A_2":"e","TAG_D":"f"}"#
    );
    assert_eq!(reading.get("$A_2", "a-b-cdef"), r#""e""#);
    assert_eq!(reading.get("$FILLER[1].C", "a-b-cdef"), r#""d""#);
}

#[test]
fn references_take_any_spelling_and_may_skip_groups() {
    let text = "01 R. 05 BUYER. 10 INFO. 15 THE-ID PIC 99. 15 CITY PIC X. 05 SELLER. 10 THE-ID PIC 99. 88 OWN VALUE 1.
                66 BOTH RENAMES CITY THRU SELLER. 66 TOWN RENAMES CITY.";
    let (reading, record) = (Reading::of(text), "07c08");
    assert_eq!(reading.get("$buyer.the_id", record), "7");
    assert_eq!(reading.get("$R.SELLER.THE-ID", record), "8");
    assert_eq!(reading.get("$BOTH", record), r#""c08""#);
    assert_eq!(reading.get("$TOWN", record), r#""c""#);
    assert_eq!(reading.get("$SELLER", record), r#"{"THE_ID":8}"#);
    assert_eq!(
        reading.get_as("$BUYER", Form::Text, record).unwrap(),
        r#""07c""#
    );
    assert_fails(
        reading.get("$THE-ID", record),
        "R.BUYER.INFO.THE-ID or R.SELLER.THE-ID",
    );
    assert_fails(reading.get("$CITTY", record), "the nearest is CITY");
    assert_fails(
        reading.get("$SELLER.CITY", record),
        "its path is R.BUYER.INFO.CITY",
    );
    assert_fails(reading.get("$OWN", record), "$THE-ID=1");
}

#[test]
fn a_record_of_another_length_is_bad_unless_only_padding_differs() {
    let reading = Reading::of("05 A PIC X(3). 05 FILLER PIC X.");
    assert_eq!(reading.get("$A", "abc"), r#""abc""#);
    assert_eq!(reading.get("$A", "abcd \0"), r#""abc""#);
    assert_fails(reading.get("$A", "abcde"), "describes only 4");
    assert_fails(
        reading.get("$A", "ab"),
        "field A at offset 0: the record has only 2 bytes",
    );
    assert_eq!(
        Reading {
            options: &["short=pad"],
            ..reading
        }
        .get("$A", "ab"),
        r#""ab""#
    );
    assert_fails(
        Reading {
            fixed_length: Some(2),
            ..reading
        }
        .get("$A", "ab"),
        "cannot hold A",
    );
}

#[test]
fn the_avro_schema_covers_every_view() {
    let text = "01 HEAD. 05 KIND PIC X. 05 SIZE PIC 9(4). 05 1ST PIC X.
                01 BODY. 05 KIND PIC X. 05 SIZE PIC X(4). 05 T OCCURS 2. 10 SUM PIC S9(3)V99 COMP-3. 10 N PIC 9(9) COMP-5.";
    let copybook = Copybook::parse(text).unwrap();
    let schema = Layout::new(&copybook).avro_schema(false);
    let entry = json!({"type": "record", "name": "T", "fields": [
        {"name": "SUM", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}},
        {"name": "N", "type": "long"},
    ]});
    let fields = json!([
        {"name": "KIND", "type": "string"},
        {"name": "SIZE", "type": ["int", "string"]},
        {"name": "_1ST", "type": ["null", "string"], "default": null, "aliases": ["1ST"]},
        {"name": "T", "type": ["null", {"type": "array", "items": entry}], "default": null},
    ]);
    assert_eq!(schema["fields"], fields);
    for nullable in [false, true] {
        apache_avro::Schema::parse(Layout::new(&copybook).avro_schema(nullable)).unwrap();
    }
}
