//! Mainframe datasets through their copybooks.

use std::fs;

use serde_json::Value;

use crate::support::{Folder, Run, checkout};

fn bytes(hexadecimal: &str) -> Vec<u8> {
    let digits = hexadecimal.replace(' ', "");
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}

fn dataset(copybook: &str, hexadecimal: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("r.cpy", copybook)
        .write("r.dat", bytes(hexadecimal));
    folder
}

fn preview(copybook: &str, hexadecimal: &str, commands: &str) -> Run {
    dataset(copybook, hexadecimal).kput(&["preview", &format!("-IF r.dat -CPY r.cpy {commands}")])
}

fn column(run: Run, name: &str) -> Vec<String> {
    let text = |line: &Value| line[name].as_str().unwrap().to_owned();
    run.ends_with(0).lines().iter().map(text).collect()
}

fn values(run: Run) -> Vec<String> {
    column(run, "value")
}

fn in_checkout(arguments: &[&str]) -> Run {
    let folder = Folder::new();
    let mut command = folder.command(arguments);
    command.current_dir(checkout("")).output().unwrap().into()
}

#[test]
fn a_descriptor_word_counts_itself() {
    assert_eq!(
        values(preview("05 A PIC XX.", "00060000 C1C2", "-RECFM V -VAL $A")),
        ["AB"]
    );
    preview("05 A PIC XX.", "00020000 C1C2", "-RECFM V")
        .ends_with(8)
        .says("be-exclusive");
}

#[test]
fn blocks_are_read_and_a_record_may_not_overrun_its_block() {
    let block = "00100000 00060000 C1C2 00060000 C3C4";
    let read = |second| {
        preview(
            "05 A PIC XX.",
            &format!("{block} {second}"),
            "-RECFM VB -VAL $A",
        )
    };
    assert_eq!(values(read(block)), ["AB", "CD", "AB", "CD"]);
    read("00100000 00060000 C1C2 00070000 C3C4C5")
        .ends_with(8)
        .says("block");
}

#[test]
fn spanned_records_are_joined_or_refused_by_name() {
    let read = |commands| preview("05 A PIC X(4).", "00060100 C1C2 00060200 C3C4", commands);
    assert_eq!(values(read("-RECFM VBS -VAL $A")), ["ABCD"]);
    read("-RECFM V").ends_with(8).says("VBS");
}

#[test]
fn a_size_that_is_no_multiple_of_the_length_sends_nothing() {
    let run = preview("05 A PIC X(7).", &"C1".repeat(20), "").ends_with(8);
    assert_eq!(run.says("20").says("7").says("6").stdout, "");
}

#[test]
fn bad_packed_data_is_named_by_record_field_and_offset() {
    preview(
        "05 A PIC X. 05 AMOUNT PIC S9(5) COMP-3.",
        "C1 00001C C2 000C0C",
        "",
    )
    .ends_with(8)
    .says("record 2: field AMOUNT at offset 1");
}

#[test]
fn a_rejected_record_keeps_its_bytes_and_framing() {
    let folder = dataset(
        "05 A PIC S9(3) COMP-3.",
        "00060000 001C 00060000 0C0C 00060000 002D",
    );
    let commands = "-SRV embedded -TP t -IF r.dat -CPY r.cpy -RECFM V -MAXREJ 1 -REJ bad.dat";
    folder.kput(&[commands]).ends_with(4).says("1 rejected");
    assert_eq!(
        fs::read(folder.path("bad.dat.rehearsal")).unwrap(),
        bytes("00060000 0C0C")
    );
}

#[test]
fn blanks_in_a_binary_field_exceed_its_picture_unless_it_is_native() {
    let read = |usage, commands| preview(&format!("05 A PIC S9(9) {usage}."), "40404040", commands);
    read("COMP", "")
        .ends_with(8)
        .says("field A at offset 0")
        .says("exceeds its picture");
    assert_eq!(values(read("COMP", "-NULL ''")), [r#"{"A":null}"#]);
    assert_eq!(
        values(read("COMP", "-CPO binary=full")),
        [r#"{"A":1077952576}"#]
    );
    assert_eq!(values(read("COMP-5", "")), [r#"{"A":1077952576}"#]);
}

#[test]
fn valid_pictures_and_usages_are_read() {
    let copybook = "05 G COMP-3. 10 A PIC S9(7)PPPV. 10 B PIC S9(18)V. 05 C USAGE COMP-2.";
    let run = preview(
        copybook,
        "1234567D 0999999999999999999C 43142EFCCAF709B7",
        "-CPO float=hex",
    );
    let record = values(run).remove(0);
    assert!(
        record.starts_with(r#"{"G":{"A":-1234567000,"B":999999999999999999},"C":322.936717"#),
        "{record}"
    );
}

#[test]
fn floats_need_their_format_stated() {
    preview("05 C COMP-2.", "43142EFCCAF709B7", "")
        .ends_with(12)
        .says("r.cpy:1:1")
        .says("float=hex");
}

#[test]
fn fields_after_a_variable_table_are_right_in_both_storages() {
    let copybook = "05 N PIC 9. 05 T PIC X OCCURS 0 TO 2 DEPENDING ON N. 05 P PIC S9(3) COMP-3.";
    let expected = [
        r#"{"N":0,"T":[],"P":-7}"#,
        r#"{"N":1,"T":["A"],"P":8}"#,
        r#"{"N":2,"T":["A","B"],"P":9}"#,
    ];
    let cases = [
        ("F0007D4040 F1C1008C40 F2C1C2009C", "-CPO odo=shifted"),
        ("F04040007D F1C140008C F2C1C2009C", "-CPO odo=padded"),
        ("F0007D F1C1008C F2C1C2009C", "-RECFM CPY"),
        (
            "00070000F0007D 00080000F1C1008C 00090000F2C1C2009C",
            "-RECFM V",
        ),
    ];
    for (data, commands) in cases {
        assert_eq!(values(preview(copybook, data, commands)), expected);
    }
    preview(copybook, cases[0].0, "")
        .ends_with(12)
        .says("odo=shifted")
        .says("odo=padded");
    preview(copybook, "F3C1C2009C", "-CPO odo=padded")
        .ends_with(8)
        .says("record 1: field N at offset 0");
}

#[test]
fn sync_puts_a_number_after_its_slack_bytes() {
    let copybook = "05 A PIC X. 05 B PIC S9(9) COMP SYNC.";
    assert_eq!(
        values(preview(copybook, "C1 FFFFFF 00000102", "")),
        [r#"{"A":"A","B":258}"#]
    );
    let run = dataset(copybook, "")
        .kput(&["layout", "r.cpy", "--json"])
        .ends_with(0);
    let layout: Value = run.stdout.parse().unwrap();
    assert_eq!(
        (&layout["fields"][1]["offset"], &layout["record_length"]),
        (&4.into(), &8.into())
    );
}

#[test]
fn low_values_are_trimmed_at_the_end_and_follow_the_policy_inside() {
    let read = |commands| preview("05 A PIC X(3).", "C10000 C100C2", commands);
    assert_eq!(values(read("")), [r#"{"A":"A"}"#, r#"{"A":"A\u0000B"}"#]);
    assert_eq!(values(read("-CPO nul=space -VAL $A")), ["A", "A B"]);
    read("-CPO nul=reject")
        .ends_with(8)
        .says("record 2: field A");
    read("-CPO nul=drop").ends_with(12).says("nul=space");
}

#[test]
fn fixed_and_free_form_both_parse_or_the_fault_has_line_and_column() {
    for copybook in [
        "01 R.\n05 A PIC X.\n",
        "000100 01 R.\r\n000200     05 A PIC X.\r\n",
    ] {
        assert_eq!(values(preview(copybook, "C1", "")), [r#"{"A":"A"}"#]);
    }
    preview("01 R.\n05 A PIC 9 COMP-X.\n", "C1", "")
        .ends_with(12)
        .says("r.cpy:2:12");
}

#[test]
fn only_the_selected_view_is_validated() {
    let copybook = "05 K PIC X. 05 TEXT PIC XX. 05 N REDEFINES TEXT PIC 99.";
    let read = |commands| preview(copybook, "E34040 D5F4F2", commands);
    assert_eq!(
        values(read("-VIEW 'N WHEN $K=N' -VIEW TEXT")),
        [r#"{"K":"T","TEXT":""}"#, r#"{"K":"N","N":42}"#]
    );
    read("").ends_with(0).says("never emitted").says(": N");
    read("-VIEW 'N WHEN $K=N'")
        .ends_with(8)
        .says("record 1")
        .says("no view");
}

#[test]
fn a_view_takes_the_same_conditions_as_other_commands() {
    let copybook = "05 K PIC X. 88 IS-N VALUE 'N'. 05 T PIC XX. 05 N REDEFINES T PIC 99.";
    let read = |commands| preview(copybook, "40F4F2", commands);
    for commands in ["-VIEW 'N WHEN $K=IS-N' -VIEW T", "-OMIT $K=IS-N"] {
        read(commands).ends_with(12).says("level-88");
    }
    read("-VIEW 'T WHEN $N=END'").ends_with(12).says("a number");
    assert_eq!(
        values(read("-NULL '' -VIEW 'N WHEN $K=' -VIEW T")),
        [r#"{"K":null,"N":42}"#]
    );
}

const LEDGER: &str = "01 DETAIL. 05 KIND PIC X. 05 AMOUNT PIC S9(3) COMP-3.
01 HEADER. 05 H-KIND PIC X. 05 DAY PIC 99.
01 TRAILER. 05 T-KIND PIC X. 05 DETAILS PIC 99.";

#[test]
fn a_trailer_is_read_through_the_view_that_defines_it() {
    let ways = [
        "-OMIT $H-KIND=H -OMIT $T-KIND=T",
        "-OMIT $KIND=H,T -VIEW 'TRAILER WHEN $KIND=T' -VIEW DETAIL",
        "-OMIT $DAY=31 -OMIT $T-KIND=T",
    ];
    for commands in ways {
        let read = |details| {
            preview(
                LEDGER,
                &format!("C8F3F1 {details} E3F0F2"),
                &format!("{commands} -CHECK count=$DETAILS"),
            )
        };
        assert_eq!(
            values(read("C4001C C4002D")),
            [r#"{"KIND":"D","AMOUNT":1}"#, r#"{"KIND":"D","AMOUNT":-2}"#]
        );
        read("C4001C").ends_with(8).says("count=$DETAILS");
    }
}

#[test]
fn a_transfer_in_text_mode_is_named() {
    let copybook = "05 NAME PIC X(6). 05 AMOUNT PIC 9(4).";
    let folder = dataset(copybook, "");
    for lines in [10, 11] {
        folder.write("r.dat", "Bolts 0012\n".repeat(lines));
        folder
            .kput(&["preview", "-IF r.dat -CPY r.cpy"])
            .ends_with(8)
            .says("text mode");
    }
    folder
        .write("r.dat", "0012Bolts\r\n0003\r\n")
        .write("r.cpy", "05 AMOUNT PIC 9(4). 05 NAME PIC X(6).");
    let run = folder.kput(&["preview", "-IF r.dat -CPY r.cpy -RECFM TEXT -SENC UTF-8"]);
    assert_eq!(
        values(run),
        [
            r#"{"AMOUNT":12,"NAME":"Bolts"}"#,
            r#"{"AMOUNT":3,"NAME":""}"#
        ]
    );
}

#[test]
fn a_huge_table_and_an_unknown_field_are_configuration_exceptions() {
    preview("05 T OCCURS 999999999. 10 A PIC X OCCURS 999999.", "C1", "")
        .ends_with(12)
        .says("longer than");
    preview("05 NAME PIC X.", "C1", "-KEY $NAMES")
        .ends_with(12)
        .says("the nearest is NAME");
}

#[test]
fn the_fixed_sample_loads() {
    let card = "@samples/accounts/accounts.card";
    assert_eq!(
        values(in_checkout(&["preview", card]))[1],
        r#"{"ACCT_ID":10587,"ACCT_NAME":"Café Müller","ACCT_STATUS":"O","ACCT_OPENED":20211122,"ACCT_BALANCE":-919.00,"ACCT_RATE":0.000,"ACCT_BRANCH":12}"#
    );
    assert_eq!(
        column(in_checkout(&["preview", card]), "key")[0],
        "00010442"
    );
    assert_eq!(
        column(in_checkout(&["preview", card, "-KEY", "$ACCT-ID"]), "key")[0],
        "10442"
    );
    in_checkout(&["-SRV", "embedded", card])
        .ends_with(0)
        .says("4 read");
    let layout = in_checkout(&["layout", "samples/accounts/account.cpy"])
        .ends_with(0)
        .stdout;
    let row = |line: &str| {
        line.split_whitespace()
            .eq(["05", "ACCT-BALANCE", "41", "6", "packed", "S9(9)V99"])
    };
    assert!(
        layout.lines().any(row) && layout.ends_with("Record length: 60 bytes\n"),
        "{layout}"
    );
}

#[test]
fn the_variable_sample_loads() {
    let card = "@samples/orders/orders.card";
    assert_eq!(
        values(in_checkout(&["preview", card]))[2..],
        [
            r#"{"REC_TYPE":"C","ORDER_ID":"A-0977","REASON":"Out of stock"}"#,
            r#"{"REC_TYPE":"O","ORDER_ID":"A-1003","LINE_COUNT":1,"ORDER_LINE":[{"SKU":"LADDER","QUANTITY":1,"UNIT_PRICE":189.00}],"ORDER_TOTAL":189.00}"#,
        ]
    );
    in_checkout(&["-SRV", "embedded", card])
        .ends_with(0)
        .says("2 omitted");
}

#[test]
fn records_of_every_view_fit_the_printed_avro_schema() {
    let copybook = "01 A. 05 KIND PIC X. 05 1ST PIC S9V99 COMP-3. 05 SIZE PIC 9.
01 B. 05 KIND PIC X. 05 T PIC X OCCURS 2. 05 SIZE PIC X.";
    let folder = dataset(copybook, "C1 125D F7 C2 E7E8 F7 C1 4040 F1");
    let schema = folder
        .kput(&["layout", "--avro", "--nullable", "r.cpy"])
        .ends_with(0)
        .stdout;
    folder.write("r.avsc", &schema);
    let commands =
        "-IF r.dat -CPY r.cpy -VIEW 'A WHEN $KIND=A' -VIEW B -NULL '' -VS avro -VSF r.avsc";
    let lines = folder.kput(&["preview", commands]).ends_with(0).lines();
    let sent = |line: &Value| match line["value"].as_str() {
        Some(text) => text.as_bytes().to_vec(),
        None => base64::Engine::decode(
            &base64::prelude::BASE64_STANDARD,
            line["value"]["base64"].as_str().unwrap(),
        )
        .unwrap(),
    };
    // After the schema id come KIND, 1ST, SIZE and T, each behind the number of its branch.
    let expected = [
        "020241 020283 020E 00",
        "020242 00 040237 02 04 020258 020259 00",
        "020241 00 0202 00",
    ];
    assert_eq!(
        lines.iter().map(sent).collect::<Vec<_>>(),
        expected.map(|body| bytes(&format!("0000000000 {body}")))
    );
}
