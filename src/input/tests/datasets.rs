use super::VariableFormat::{V, Vb, Vbs};
use super::*;

fn zos(format: VariableFormat) -> InputSettings {
    variable(format, Descriptor::Zos)
}

fn with_blocks(format: VariableFormat, stated: bool) -> InputSettings {
    framed_as(Framing::Variable(Variable {
        format,
        descriptor: Descriptor::Zos,
        block_descriptors: Some(stated),
    }))
}

fn block(records: &[&str]) -> Vec<u8> {
    described(records.iter().flat_map(described).collect::<Vec<_>>())
}

const CONVENTIONS: [(Descriptor, &[u8]); 5] = [
    (Descriptor::Zos, b"\0\x06\0\0AB\0\x07\0\0CDE"),
    (Descriptor::BigEndianExclusive, b"\0\x02\0\0AB\0\x03\0\0CDE"),
    (
        Descriptor::LittleEndianInclusive,
        b"\0\0\x06\0AB\0\0\x07\0CDE",
    ),
    (
        Descriptor::LittleEndianExclusive,
        b"\x02\0\0\0AB\x03\0\0\0CDE",
    ),
    (Descriptor::Int32, b"\0\0\0\x02AB\0\0\0\x03CDE"),
];

#[test]
fn each_convention_reads_its_own_file_and_names_that_of_another() {
    for (written, bytes) in CONVENTIONS {
        for stated in Descriptor::ALL {
            let reading = read(bytes, &variable(V, stated));
            if stated == written {
                assert_eq!(reading.gives(&["AB", "CDE"]).rejects(), bytes);
            } else {
                reading.fails(&[&format!("try -RDW {}", written.name())]);
            }
        }
    }
}

#[test]
fn a_blocked_format_reads_with_and_without_block_words() {
    let records = ["one", "", "three"];
    read(records.map(described).concat(), &zos(Vb)).gives(&records);
    read(
        [block(&records[..2]), block(&records[2..])].concat(),
        &zos(Vb),
    )
    .gives(&records);
}

#[test]
fn a_block_may_have_an_extended_word() {
    let record = "x".repeat(30_000);
    let content = described(&record).repeat(10);
    let word = (content.len() as u32 + 4) | 1 << 31;
    read([&word.to_be_bytes()[..], &content].concat(), &zos(Vb)).gives(&[record.as_str(); 10]);
}

#[test]
fn a_block_never_loads_as_one_record() {
    read(block(&["a", "b"]), &zos(V)).fails(&["-RECFM VB"]);
    let single = [block(&["a"]), block(&["b"])].concat();
    read(&single, &zos(V)).fails(&["-RECFM VB"]);
    read(&single, &zos(Vb)).fails(&["both readings fit", "-BDW yes"]);
    let reading = read(&single, &with_blocks(Vb, true)).gives(&["a", "b"]);
    assert_eq!(reading.rejects(), single);
    read(&single, &with_blocks(Vb, false)).gives(&["\0\x05\0\0a", "\0\x05\0\0b"]);
}

#[test]
fn a_record_that_overruns_its_block_fails() {
    let mut damaged = block(&["one", "two"]);
    damaged[12] += 1;
    let sound = block(&["a", "b"]);
    read([&sound[..], &damaged].concat(), &zos(Vb)).fails(&["record 4, offset 25", "overruns"]);
    read([&damaged[..], &sound].concat(), &zos(Vb)).fails(&["record 2", "overruns"]);
    assert!(read(&damaged, &zos(Vb)).fails(&["-BDW"]).records.is_empty());
}

#[test]
fn a_truncated_dataset_fails_wherever_it_is_cut() {
    let first = block(&["one", "two"]);
    let bytes = [first.clone(), block(&["three", "four"])].concat();
    for end in (1..bytes.len()).filter(|&end| end != first.len()) {
        assert!(read(&bytes[..end], &zos(Vb)).error.is_some(), "{end}");
    }
}

#[test]
fn segments_are_joined_across_blocks_or_refused_by_name() {
    let segments = [
        segment(0, "a"),
        segment(1, "b"),
        segment(3, "c"),
        segment(2, "d"),
        segment(0, "e"),
    ];
    read(segments.concat(), &zos(Vbs)).gives(&["a", "bcd", "e"]);
    let blocks: Vec<_> = segments
        .chunks(2)
        .map(|two| described(two.concat()))
        .collect();
    read(blocks.concat(), &zos(Vbs)).gives(&["a", "bcd", "e"]);

    read(segments.concat(), &zos(Vb)).fails(&["record 2", "spanned", "-RECFM VBS"]);
    read(segments[2..].concat(), &zos(Vbs)).fails(&["lacks its first segment"]);
    read([&segments[1][..], &segments[0]].concat(), &zos(Vbs)).fails(&["lacks its last segment"]);
}

#[test]
fn a_long_spanned_record_is_rejected_in_segments() {
    let part = "x".repeat(30_000);
    let reading = read(
        [1, 3, 2].map(|flags| segment(flags, &part)).concat(),
        &zos(Vbs),
    );
    read(reading.rejects(), &zos(Vbs)).gives(&[&part.repeat(3)]);
}

#[test]
fn a_partial_fixed_record_gives_size_length_and_remainder() {
    let reading = read("aaabbbc", &framed_as(Framing::Fixed(3)));
    assert_eq!(
        reading
            .fails(&["7 bytes", "length 3", "remainder of 1"])
            .texts(),
        ["aaa", "bbb"]
    );
}

#[test]
fn a_transfer_in_text_mode_is_named_even_if_the_size_divides() {
    let fixed = |length| in_charset("037", framed_as(Framing::Fixed(length)));
    read("ABCD\r\n".repeat(2), &fixed(4)).fails(&["text mode", "-RECFM TEXT -SENC ISO-8859-1"]);
    read(encoded("037", &"ABCD\n".repeat(4)), &fixed(4)).fails(&["text mode", "-RECFM TEXT"]);
    read("0001 JOHN SMITH     ", &fixed(20)).fails(&["ASCII", "text mode", "-SENC"]);
    read("0001 JOHN SMITH\n0002 JO\n", &zos(Vb)).fails(&["text mode", "quote site rdw"]);
    // Here the line end is a part of the record.
    read("abc\n".repeat(5), &framed_as(Framing::Fixed(4))).gives(&["abc\n"; 5]);
}

#[test]
fn greek_capitals_are_not_taken_for_ascii() {
    let bytes = encoded("875", "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥ");
    assert_eq!(
        read(&bytes, &in_charset("875", framed_as(Framing::Fixed(20)))).records,
        [bytes]
    );
}

#[test]
fn a_counter_that_hides_the_end_of_its_record_ends_the_file() {
    read(b"\xf1\xc1\xf9\xc1", &counted()).fails(&["record 2, offset 2", "cannot be found"]);
    read(b"\xf1\xc1\xf3\xc1", &counted()).fails(&["record 2", "ends 2 bytes into"]);
}

#[test]
fn a_dataset_without_its_descriptor_words_says_how_to_transfer_it() {
    let bytes = encoded("037", &"0001 JOHN SMITH     ".repeat(3));
    read(bytes, &in_charset("037", zos(Vb))).fails(&["record 1, offset 0", "quote site rdw"]);
}

#[test]
fn blocks_whose_records_look_like_blocks_must_be_stated() {
    let record = described([described("a"), described("b")].concat());
    let settings = variable(VariableFormat::Vb, Descriptor::Zos);
    read(described(record.repeat(2)), &settings).fails(&["-BDW yes"]);
}

#[test]
fn a_block_behind_many_plain_records_is_not_one_record() {
    let plain = described("plain").repeat(20);
    let spanned = b"\0\x06\x01\0\0\x05\0\x0c\x02\0\0\0a\0\x05\0\0b".to_vec();
    for late in [block(&["a", "b"]), spanned] {
        read([&plain[..], &late].concat(), &zos(Vbs)).fails(&["-BDW no"]);
    }
}
