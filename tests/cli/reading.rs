//! Files, framings, charsets and formats, as a user meets them.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Folder, Run, checkout};

fn values(run: &Run) -> Vec<Value> {
    run.lines()
        .iter()
        .map(|line| line["value"].clone())
        .collect()
}

/// Previews the file `in`.
fn preview(content: impl AsRef<[u8]>, commands: &str) -> Run {
    Folder::new()
        .write("in", content)
        .kput(&["preview", "-IF in", commands])
}

#[test]
fn an_excel_export_says_what_it_needs_step_by_step() {
    let export = fs::read(checkout("samples/input/stock.csv")).unwrap();
    preview(&export, "-FMT csv").ends_with(8).says("-SKIP 2");
    preview(&export, "-FMT csv -SKIP 2")
        .ends_with(8)
        .says("record 2")
        .says("Name")
        .says("-SENC");
    let run = preview(&export, "-FMT csv -SKIP 2 -SENC cp1252 -NULL n/a -KEY $sku").ends_with(0);
    let parse = |value: &Value| serde_json::from_str(value.as_str().unwrap()).unwrap();
    assert_eq!(
        values(&run).iter().map(parse).collect::<Vec<Value>>(),
        [
            json!({"SKU": "A-100", "Name": "Bolt; zinc", "Price": "0,12"}),
            json!({"SKU": "A-200", "Name": "Mutter Ø 8", "Price": "0,05"}),
            json!({"SKU": "A-300", "Name": "Washer\r\n5\" wide", "Price": null}),
        ]
    );
    assert_eq!(run.lines()[2]["key"], "A-300");
}

#[test]
fn a_title_as_wide_as_the_header_is_not_taken_for_it() {
    for text in [
        "Report;;\na;b;c\n1;2;3\n",
        "Report;;\nid;2023;2024\n1;2;3\n",
    ] {
        let run = preview(text, "-FMT csv").ends_with(8).says("-SKIP");
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn the_first_record_of_a_file_without_a_header_is_not_lost() {
    for text in ["1001,Ann\n1002,Bo\n", "2024-01-31,Ann\n2024-02-01,Bo\n"] {
        preview(text, "-FMT csv").ends_with(8).says("-COLS");
        let run = preview(text, "-FMT csv -COLS id,name -VAL $name").ends_with(0);
        assert_eq!(values(&run), ["Ann", "Bo"]);
    }
}

#[test]
fn a_doubtful_first_row_is_the_header_only_if_the_job_names_a_column_of_it() {
    let run = preview("Ann,1001\nBo,1002\n", "-FMT csv").ends_with(8);
    assert_eq!(run.says("-COLS").stdout, "");
    let text = "name,age\nAnn,unknown\nBo,7\n";
    preview(text, "-FMT csv").ends_with(8).says("-SKIP 1");
    let run = preview(text, "-FMT csv -VAL $name").ends_with(0);
    assert_eq!(values(&run), ["Ann", "Bo"]);
}

#[test]
fn a_file_with_another_separator_than_the_stated_one_is_not_one_column() {
    let run = preview("id;name\n1;Ann\n", "-FMT csv -SEP ,").ends_with(8);
    assert_eq!(run.says("-SEP").stdout, "");
}

#[test]
fn rows_that_end_in_a_separator_need_a_comma_after_their_names() {
    let unloaded = "1|Ann|\n2|Bo|\n";
    preview(unloaded, "-FMT csv -COLS id,name")
        .ends_with(8)
        .says("with a comma");
    let run = preview(unloaded, "-FMT csv -COLS id,name,").ends_with(0);
    assert_eq!(values(&run)[1], r#"{"id":"2","name":"Bo"}"#);
}

#[test]
fn a_repeated_header_row_is_no_record() {
    let joined = "id,name\n1,Ann\nid,name\n2,Bo\n";
    let omit = "-OMIT '${id}=id'";
    preview(joined, "-FMT csv").ends_with(8).says(omit);
    preview(joined.replace("\nid", "\n\u{feff}id"), "-FMT csv")
        .ends_with(8)
        .says(omit);
    preview(joined, "-FMT csv -COLS ID,Name")
        .ends_with(8)
        .says("record 1");
    let run = preview(joined, &format!("-FMT csv -VAL $name {omit}")).ends_with(0);
    assert_eq!(values(&run), ["Ann", "Bo"]);
}

#[test]
fn a_row_of_totals_is_left_out_by_the_command_that_its_error_names() {
    let (export, omit) = (
        "name,sum\nAnn,5\nBo,6\nGrand total,11\n",
        "-OMIT '${name}=Grand total'",
    );
    preview(export, "-FMT csv").ends_with(8).says(omit);
    let run = preview(export, &format!("-FMT csv -VAL $name {omit}")).ends_with(0);
    assert_eq!(values(&run), ["Ann", "Bo"]);
}

#[test]
fn a_control_total_adds_decimal_commas_on_request() {
    let export = |total| format!("id;Betrag\n1;1.250,00\n2;\n3;-0,5\nTotal;{total}\n");
    let check = |total, check| {
        preview(
            export(total),
            &format!("-FMT csv -OMIT $id=Total -CHECK '{check}'"),
        )
    };
    let parsed = r#"Number.parse($Betrag, ",")"#;
    check("1249,5", "sum($Betrag)=1249.5".to_owned())
        .ends_with(8)
        .says("field Betrag")
        .says(parsed);
    for stated in ["1249.5", "$Betrag", parsed] {
        check("1.249,50", format!("sum({parsed})={stated}")).ends_with(0);
    }
    check("1.249", format!("sum({parsed})=$Betrag"))
        .ends_with(8)
        .says("1249.50, and 1249 is expected");
}

#[test]
fn the_total_of_a_pipe_is_judged_without_a_transaction_too() {
    let load =
        |total| Folder::new().kput_with_input(&["-SRV embedded -TP t -CHECK", total], "a\nb\n");
    load("count=2").ends_with(0);
    load("count=3")
        .ends_with(8)
        .says("does not match")
        .says("2 read = 2 delivered");
}

#[test]
fn an_unknown_column_is_a_configuration_exception() {
    preview("id,amount\n1,2\n", "-FMT csv -KEY $amuont")
        .ends_with(12)
        .says("\"amount\"");
}

#[test]
fn a_trailer_is_omitted_before_its_columns_are_counted() {
    let text = "type,amount\nD,5\nTRAILER\n";
    let run = preview(text, "-FMT csv -OMIT $type=TRAILER -VAL $amount").ends_with(0);
    assert_eq!(values(&run.says("1 omitted")), ["5"]);
    preview(text, "-FMT csv -OMIT $amount=0")
        .ends_with(8)
        .says("line 3")
        .says("expected 2 columns");
}

#[test]
fn a_glob_reads_plain_and_packed_files_with_their_own_headers() {
    let folder = Folder::new();
    folder
        .write("a.csv", "id,name\n1,a\n")
        .write("b.csv", "")
        .write(
            "c.csv.zst",
            zstd::encode_all(&b"NAME;ID\nc;3\n"[..], 1).unwrap(),
        );
    let run = folder
        .kput(&["preview", "-IF *.csv* -FMT csv -VAL ${id}${name}"])
        .ends_with(0);
    assert_eq!(values(&run), ["1a", "3c"]);
}

#[test]
fn a_packed_file_may_be_named_in_capitals() {
    let run = Folder::new()
        .write("DAY.TXT.ZST", zstd::encode_all(&b"a\n"[..], 1).unwrap())
        .kput(&["preview", "-IF DAY.TXT.ZST -VAL $@stem"]);
    assert_eq!(values(&run.ends_with(0)), ["DAY"]);
}

#[test]
fn a_faulty_second_file_stops_the_job_before_the_first_is_read() {
    let folder = Folder::new();
    folder.write("a", "1234").write("b", "12345");
    let run = folder
        .kput(&["preview", "-IF a -IF b -IF c -LRECL 4"])
        .ends_with(8);
    assert_eq!(
        run.says("b: the size of 5 bytes")
            .says("c: there is no such file")
            .stdout,
        ""
    );
}

#[test]
fn standard_input_may_be_utf16() {
    let text: Vec<u8> = "\u{feff}k\tv\r\né\t€\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let run =
        Folder::new().kput_with_input(&["preview", "-FMT csv -SENC UTF-16 -VAL ${k}${v}"], text);
    assert_eq!(values(&run.ends_with(0)), ["é€"]);
}

#[test]
fn a_line_from_an_open_pipe_is_not_kept_waiting() {
    let folder = Folder::new();
    let mut child = folder
        .command(&["preview"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"first\n").unwrap();
    let (output, (sender, receiver)) = (child.stdout.take().unwrap(), std::sync::mpsc::channel());
    std::thread::spawn(move || sender.send(BufReader::new(output).lines().next()));
    let line = receiver.recv_timeout(std::time::Duration::from_secs(60));
    drop(input);
    child.wait().unwrap();
    assert!(line.unwrap().unwrap().unwrap().contains("first"));
}

#[test]
fn a_zos_record_needs_no_option_and_another_convention_is_named() {
    let run = preview(b"\0\x06\0\0\xc1\xc2", "-RECFM V -SENC 037").ends_with(0);
    assert_eq!(values(&run), ["AB"]);
    let other = b"\0\0\x02\0\xc1\xc2";
    preview(other, "-RECFM V -SENC 037")
        .ends_with(8)
        .says("-RDW le-exclusive");
    let run = preview(other, "-RECFM V -SENC 037 -RDW le-exclusive").ends_with(0);
    assert_eq!(values(&run), ["AB"]);
}

#[test]
fn the_commands_that_a_diagnosis_names_read_the_file() {
    let cases: [(&[u8], &str, &str, &str); 3] = [
        (b"AB\rAB\r", "", "-DLM \"X'0D'\"", ""),
        (
            b"\0\x0a\0\0\0\x06\0\0AB",
            "-RECFM VB",
            "-BDW yes",
            "-RECFM VB",
        ),
        (
            b"AB\r\nAB\r\n",
            "-LRECL 2 -SENC 037",
            "-RECFM TEXT -SENC ISO-8859-1",
            "",
        ),
    ];
    for (content, wrong, fix, kept) in cases {
        preview(content, &format!("-VAL $ {wrong}"))
            .ends_with(8)
            .says(fix);
        let run = preview(content, &format!("{kept} {fix}")).ends_with(0);
        assert_eq!(values(&run)[0], "AB");
    }
}

#[test]
fn bytes_keep_their_byte_order_mark() {
    let run = preview("\u{feff}<a/>\r\n", "-VS bytearray").ends_with(0);
    assert_eq!(values(&run), ["\u{feff}<a/>\r\n"]);
    let run = preview("\u{feff}a,b\n1,2\n", "-FMT csv -KEY $a -VS bytearray").ends_with(0);
    assert_eq!(run.lines()[0]["key"], "1");
}

#[test]
fn no_reject_follows_one_that_can_take_no_delimiter() {
    let folder = Folder::new();
    folder.write("a", "x||1||y|").write("b", "z");
    let load = "-SRV embedded -TP t -MAXREJ 3 -REJ rejects -VS int32 -DLM ||";
    folder
        .kput(&[load, "-IF a -IF b"])
        .ends_with(4)
        .says("rejects.rehearsal.2");
    folder.kput(&[load, "-IF b"]).ends_with(4);
    assert_eq!(folder.read("rejects.rehearsal"), "x||y|");
    assert_eq!(folder.read("rejects.rehearsal.2"), "z||z||");
}

#[test]
fn a_repaired_reject_file_loads_with_the_same_commands() {
    let cases: [(&[u8], &str); 4] = [
        (
            b"\xef\xbb\xbfTitle\r\nn;t\r\n1;a\r\nx;\"b\r\nc\"\r\n",
            "-FMT csv -SKIP 1 -VAL $n",
        ),
        (b"[{\"n\":\"1\"},\n {\"n\":\"x\"}]", "-FMT json -VAL $n"),
        (b"\0\x0e\0\0\0\x05\0\x001\0\x05\0\0x", "-RECFM VB"),
        (b"1;x", "-DLM ;"),
    ];
    for (content, commands) in cases {
        let folder = Folder::new();
        folder.write("in", content);
        let load = "-SRV embedded -TP t -MAXREJ 1 -REJ rejects -VS int32 -IF in";
        folder.kput(&[load, commands]).ends_with(4);
        folder.write(
            "repaired",
            folder.read("rejects.rehearsal").replace('x', "7"),
        );
        let run = folder
            .kput(&["preview", "-IF repaired", commands])
            .ends_with(0);
        assert_eq!(values(&run), ["7"], "{commands}");
    }
}
