use super::{Reading, assert_fails};

const PARTIES: &str = "01 R. 05 KIND PIC X.
    05 PERSON. 10 NAME PIC X(4).
    05 FIRM REDEFINES PERSON. 10 FORM PIC X. 10 CODE PIC X(3). 10 NUMBER REDEFINES CODE PIC 999.";

const RECORDS: &str = "01 HEAD. 05 KIND PIC X. 05 DAY PIC 99.
    01 SALE. 05 KIND PIC X. 05 ITEM PIC X. 05 AMOUNT PIC 99.
    01 REFUND. 05 KIND PIC X. 05 AMOUNT PIC 9V9.";

fn parties<'a>(views: &'a [&'a str]) -> Reading<'a> {
    Reading {
        views,
        ..Reading::of(PARTIES)
    }
}

#[test]
fn the_first_definition_that_names_a_field_is_the_default() {
    assert_eq!(
        parties(&[]).get("$", "PAnna"),
        r#"{"KIND":"P","PERSON":{"NAME":"Anna"}}"#
    );
    assert_eq!(parties(&[]).plan().unwrap().never_emitted(), ["FIRM"]);
    let reading = Reading::of("05 AREA. 10 FILLER PIC XX. 05 FILLER REDEFINES AREA. 10 N PIC 99.");
    assert_eq!(reading.get("$", "07"), r#"{"N":7}"#);
}

#[test]
fn each_set_is_chosen_by_itself_inside_its_parent() {
    let reading = parties(&[
        "FIRM when $KIND=F,G",
        "PERSON",
        "number WHEN $FORM=N",
        "CODE",
    ]);
    assert_eq!(
        reading.get("$", "FN012"),
        r#"{"KIND":"F","FIRM":{"FORM":"N","NUMBER":12}}"#
    );
    assert_eq!(
        reading.get("$", "GA   "),
        r#"{"KIND":"G","FIRM":{"FORM":"A","CODE":""}}"#
    );
    assert_eq!(
        reading.get("$", "?Nora"),
        r#"{"KIND":"?","PERSON":{"NAME":"Nora"}}"#
    );
    assert!(reading.plan().unwrap().never_emitted().is_empty());
}

#[test]
fn a_record_without_a_view_is_bad_even_if_no_field_of_the_set_is_sent() {
    assert_fails(
        parties(&["FIRM WHEN $(1,1)=F"]).get("$KIND", "PAnna"),
        "no view of PERSON",
    );
}

#[test]
fn a_field_of_a_view_exists_only_in_its_records() {
    let reading = parties(&["FIRM WHEN $KIND=F", "PERSON"]);
    assert_eq!(reading.get("$NAME", "FN012"), "absent");
    assert_eq!(reading.get("$NUMBER", "FN012"), "12");
    assert_eq!(reading.get("$NUMBER", "PN012"), "absent");
    assert_fails(reading.get("$NUMBER", "FNabc"), "field NUMBER at offset 2");
}

#[test]
fn a_name_in_several_records_follows_the_view() {
    let views = ["SALE WHEN $KIND=S", "REFUND WHEN $KIND=R", "HEAD"];
    let reading = Reading {
        views: &views,
        ..Reading::of(RECORDS)
    };
    assert_eq!(
        reading.get("$", "Sx12"),
        r#"{"KIND":"S","ITEM":"x","AMOUNT":12}"#
    );
    assert_eq!(
        ["Sx12", "R34", "H01"].map(|record| reading.get("$AMOUNT", record)),
        ["12", "3.4", "absent"]
    );
    assert_eq!(reading.get("$KIND", "R34"), r#""R""#);
    let mut ruler = reading.plan().unwrap().ruler();
    assert_eq!(
        [&b"Sx12R"[..], b"R34Sx", b""].map(|bytes| ruler.measure(bytes).unwrap()),
        [Some(4), Some(3), None]
    );
}

#[test]
fn each_entry_of_a_table_has_its_own_view() {
    let text = "05 T OCCURS 2. 10 A PIC X. 10 N REDEFINES A PIC 9. 10 KIND PIC X.";
    let reading = Reading {
        views: &["N WHEN $KIND=n", "A"],
        ..Reading::of(text)
    };
    assert_eq!(
        reading.get("$T", "xa7n"),
        r#"[{"A":"x","KIND":"a"},{"N":7,"KIND":"n"}]"#
    );
    assert_eq!(
        ["$N[0]", "$N[1]"].map(|path| reading.get(path, "xa7n")),
        ["absent", "7"]
    );
}

#[test]
fn views_that_cannot_work_say_why() {
    let cases: [(&[&str], &str); 8] = [
        (&["FIRMA"], "the nearest is FIRM"),
        (&["FORM"], "name FIRM, which holds it"),
        (&["KIND"], "neither redefines"),
        (&["NUMBER"], "lies in FIRM, which no view selects"),
        (&["FIRM", "PERSON"], "add WHEN"),
        (&["FIRM $KIND=F"], "perhaps with WHEN"),
        (&["FIRM WHEN =F"], "starts with $"),
        (&["FIRM WHEN $PERSON=F"], "several values"),
    ];
    for (views, cause) in cases {
        assert_fails(parties(views).get("$", "PAnna"), cause);
    }
}
