use super::*;

fn lines() -> InputSettings {
    InputSettings::default()
}

#[test]
fn lines_end_in_lf_or_crlf_and_blank_ones_are_counted() {
    let reading = read("a\r\n\n\r\nb\rc\n \nlast", &lines()).gives(&["a", "b\rc", " ", "last"]);
    assert_eq!(reading.blank, 2);
    assert_eq!(reading.numbers, [1, 2, 3, 4]);
    assert_eq!(reading.lines, [Some(1), Some(4), Some(5), Some(6)]);
    assert_eq!(reading.rejects(), b"a\r\nb\rc\n \nlast\n");
}

#[test]
fn ebcdic_lines_end_in_nl_or_lf() {
    let reading = read(
        b"\xc1\x15\xc2\x0a\x0d\x25\xc3",
        &in_charset("1047", lines()),
    );
    assert_eq!(reading.records, [&b"\xc1"[..], b"\xc2\x0a", b"\xc3"]);
}

#[test]
fn half_of_a_utf16_character_ends_no_line() {
    for name in ["UTF-16LE", "UTF-16BE"] {
        let reading = read(
            encoded(name, "\u{a00}\u{100}\u{a00}\r\n\u{10a}"),
            &in_charset(name, lines()),
        );
        let expected = ["\u{a00}\u{100}\u{a00}", "\u{10a}"].map(|text| encoded(name, text));
        assert_eq!(reading.records, expected);
    }
}

#[test]
fn a_file_that_ends_inside_a_utf16_character_is_truncated() {
    let bytes = encoded("UTF-16LE", "a\nb\nc");
    let csv = Format::Csv(CsvSettings::default());
    for (format, count) in [(Format::default(), 2), (Format::Json, 2), (csv, 1)] {
        let settings = in_charset("UTF-16LE", formatted_as(format));
        let reading = read(&bytes[..bytes.len() - 1], &settings);
        let reading = reading.fails(&["line 3", "middle of a UTF-16 character"]);
        assert_eq!(reading.records.len(), count);
    }
}

#[test]
fn a_byte_order_mark_is_dropped_unless_records_are_bytes() {
    read("\u{feff}a\n", &lines()).gives(&["a"]);
    let mut whole = framed_as(Framing::Whole);
    read("\u{feff}a\n", &whole).gives(&["a\n"]);
    whole.binary = true;
    read("\u{feff}a\n", &whole).gives(&["\u{feff}a\n"]);

    let reader = open(
        encoded("UTF-16LE", "\u{feff}a"),
        &in_charset("UTF-16", lines()),
    )
    .unwrap();
    assert_eq!(reader.preamble().charset, Charset::UTF16LE);
}

#[test]
fn the_marks_of_joined_files_are_dropped_too() {
    read("a\n\u{feff}b\u{feff}\n\u{feff}", &lines()).gives(&["a", "b\u{feff}"]);
    read("{}\n\u{feff}{}\n", &formatted_as(Format::Json)).gives(&["{}", "{}"]);
}

#[test]
fn a_last_ctrl_z_ends_the_file() {
    for text in ["a\x1a\r\nb\x1a", "a\x1a\r\nb\r\n\x1a"] {
        read(text, &lines()).gives(&["a\x1a", "b"]);
        Reading::of(open_pipe(text.as_bytes().chunks(1), &lines()), 1).gives(&["a\x1a", "b"]);
    }
    read("[1,2]\r\n\x1a", &formatted_as(Format::Json)).gives(&["1", "2"]);
    read("a|\r\n\x1a", &framed_as(Framing::Delimited(b"|".into()))).gives(&["a"]);
    read("a\x1a", &framed_as(Framing::Fixed(2))).gives(&["a\x1a"]);
}

#[test]
fn a_charset_is_never_guessed() {
    read(encoded("UTF-16", "a\n"), &lines()).fails(&["byte order mark", "-SENC UTF-16"]);
    read("\u{feff}a", &in_charset("cp1252", lines())).fails(&["-SENC UTF-8"]);
    let unmarked = encoded("UTF-16LE", "a line of text\n");
    read(&unmarked, &lines()).fails(&["-SENC UTF-16LE"]);
    read(&unmarked, &in_charset("UTF-16", lines())).fails(&["no byte order mark"]);
}

#[test]
fn what_is_no_text_is_named() {
    read(b"\x1f\x8b\x08\0\0", &lines()).fails(&["gzip", ".gz"]);
    read(b"PK\x03\x04\x14\0", &lines()).fails(&["spreadsheet", "CSV"]);
    read("a\u{85}b\u{85}", &lines()).fails(&["NEL", "-DLM \"X'C285'\""]);
    read("a\rb\r", &lines()).fails(&["carriage return", "-DLM \"X'0D'\""]);
}

#[test]
fn a_dataset_is_not_blamed_on_its_line_ends() {
    let packed = [encoded("037", "Jones     0012"), b"\x12\x0d".to_vec()].concat();
    read(&packed, &lines()).fails(&["EBCDIC", "-CPY", "-SENC"]);
    read(&packed, &in_charset("latin1", lines())).fails(&["EBCDIC"]);
    read(b"\xc1\0\0\x0d", &in_charset("037", lines())).fails(&["-CPY"]);
    let russian = encoded("cp1251", "сухарь, хрусть\rтрус и шутх\r");
    read(russian, &in_charset("cp1251", lines())).fails(&["carriage return"]);
}

#[test]
fn a_delimiter_has_any_length() {
    let settings = framed_as(Framing::DelimitedByText("<>\n".into()));
    let reading = read("a\n<b<>\n<>\nc<>\n\n", &settings).gives(&["a\n<b", "c"]);
    assert_eq!((reading.blank, reading.lines[0]), (2, None));
    let ebcdic = in_charset("037", framed_as(Framing::DelimitedByText("|".into())));
    assert_eq!(read(b"\xc1\x4f\xc2", &ebcdic).records, [b"\xc1", b"\xc2"]);
}

#[test]
fn an_empty_file_has_no_record() {
    assert_eq!(read("", &lines()).gives(&[]).blank, 0);
    assert_eq!(read("", &framed_as(Framing::Whole)).gives(&[]).blank, 1);
}

#[test]
fn skipping_counts_blank_lines_too() {
    let reading = read("title\n\na\n", &skipping(2, lines())).gives(&["a"]);
    assert_eq!(
        (reading.blank, reading.numbers[0], reading.lines[0]),
        (2, 1, Some(3))
    );
    assert_eq!(
        read("a\n", &skipping(u64::MAX, lines())).gives(&[]).blank,
        1
    );
}

#[test]
fn many_skipped_records_are_not_kept_but_still_lead_a_reject_file() {
    let settings = skipping(50_000, lines());
    let reading = read("skipped\n".repeat(50_000) + "a\n", &settings).gives(&["a"]);
    read(reading.rejects(), &settings).gives(&["a"]);
}

#[test]
fn a_record_above_the_limit_is_measured_after_the_good_ones() {
    for size in [LIMIT + 1, 3 * LIMIT + 1] {
        let reading = read(format!("a\n{}\r\nb\n", "x".repeat(size)), &lines());
        assert_eq!(reading.texts(), ["a"]);
        assert_eq!(
            reading.error.unwrap().is_too_large(),
            Some((2, size as u64))
        );
        let whole = read("x".repeat(size), &framed_as(Framing::Whole));
        assert_eq!(whole.error.unwrap().is_too_large(), Some((1, size as u64)));
    }
    assert_eq!(read("x".repeat(LIMIT), &lines()).records[0].len(), LIMIT);
}

#[test]
fn records_cross_the_ends_of_blocks() {
    let records: Vec<_> = (0..3000)
        .map(|index| format!("{index:0>0$}", index % 997))
        .collect();
    let reading = read(records.join("\r\n"), &lines());
    assert_eq!(reading.texts(), records);
    assert!(reading.ends.len() > 4);
}

#[test]
fn a_pipe_is_not_read_past_a_whole_record() {
    let row = formatted_as(Format::Csv(CsvSettings::default()));
    let cases = [
        (lines(), &b"a\n"[..]),
        (row, b"id,name\n1,a\n"),
        (formatted_as(Format::Json), b"{\"a\":1}\n"),
        (framed_as(Framing::Fixed(2)), b"ab"),
        (
            variable(VariableFormat::Vb, Descriptor::Zos),
            b"\0\x05\0\0a",
        ),
    ];
    for (settings, first) in cases {
        let mut reader = open_pipe([first, b"later"], &settings).unwrap();
        let mut block = Block::default();
        assert!(reader.fill(&mut block, 100).unwrap());
        assert_eq!((block.len(), block.stored_bytes), (1, first.len() as u64));
    }
}

#[test]
fn resuming_needs_the_same_bytes_up_to_the_position() {
    let resumes = |first: &str, then: &str| {
        let position = Reading::of(open(first, &lines()), 1).ends[1];
        open(then, &lines()).unwrap().resume(&position).unwrap()
    };
    assert!(resumes("a\nb\nbad\n", "a\nb\nrepaired\n"));
    assert!(!resumes("a\nb\nc\n", "a\nB\nc\n"));
    assert!(!resumes("a\nb\nc\n", "a\n"));
    assert!(!resumes("a\nb", "a\nbc\n"));
}
