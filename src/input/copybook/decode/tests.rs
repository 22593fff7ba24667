use bigdecimal::BigDecimal;
use proptest::prelude::*;

use crate::input::Charset;
use crate::input::copybook::tests::{Reading, assert_fails};
use crate::input::fields::Form;
use crate::testing::properties;

fn ebcdic(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    Charset::IBM037.encode(text, &mut bytes).unwrap();
    bytes
}

fn read(clauses: &str, like: Reading, bytes: impl AsRef<[u8]>) -> String {
    let copybook = &format!("05 A {clauses}.");
    Reading { copybook, ..like }.get("$A", bytes)
}

fn with<'a>(options: &'a [&'a str]) -> Reading<'a> {
    Reading {
        options,
        ebcdic: true,
        ..Reading::default()
    }
}

fn strict(clauses: &str, bytes: impl AsRef<[u8]>) -> String {
    read(clauses, with(&[]), bytes)
}

#[test]
fn zoned_signs_in_ascii_come_in_two_conventions() {
    for (text, value) in [
        ("123", "123"),
        ("12C", "123"),
        ("12L", "-123"),
        ("12s", "-123"),
        ("12}", "-120"),
        ("00}", "0"),
    ] {
        assert_eq!(read("PIC S999", Reading::default(), text), value);
    }
}

#[test]
fn each_bad_number_names_its_cause() {
    let cases: [(&str, &[u8], &str); 14] = [
        ("PIC S999", b"\xf1\xc2\xf3", "no digit"),
        ("PIC S999", b"\xf1\xf2\x73", "no valid sign"),
        (
            "PIC S99 TRAILING SEPARATE",
            b"\xf1\xf2\xf3",
            "no valid sign",
        ),
        ("PIC 999", b"\xf1\xf2\xd3", "no S"),
        ("PIC 999", b"\xf1\xf2\xc1", "no S"),
        ("PIC 999", b"\x40\xf2\xf3", "blanks=pad"),
        ("PIC 999", b"\x40\x40\x40", "-NULL ''"),
        ("PIC 999", b"123", "text mode"),
        ("PIC S9(5) COMP-3", b"\x00\x0c\x0c", "no packed decimal"),
        ("PIC S9(3) COMP-3", b"\x12\x34", "no packed decimal"),
        ("PIC S9(3) COMP-3", b"\0\0", "-NULL ''"),
        ("PIC S99 COMP-3", b"\x12\x3c", "exceeds its picture"),
        ("PIC 9(3) COMP-3", b"\x12\x3d", "no S"),
        ("PIC 9(4) COMP", b"\x27\x10", "binary=full"),
    ];
    for (clauses, bytes, cause) in cases {
        assert_fails(strict(clauses, bytes), cause);
    }
    assert_fails(
        read("PIC 999", Reading::default(), ebcdic("123")),
        "-SENC IBM037",
    );
}

#[test]
fn only_native_binaries_may_exceed_their_picture_unasked() {
    assert_eq!(strict("PIC 9(4) COMP-5", b"\xff\xff"), "65535");
    assert_eq!(
        strict("PIC S9(18) COMP-5", i64::MIN.to_be_bytes()),
        "-9223372036854775808"
    );
    assert_eq!(
        read("PIC 9(4) COMP", with(&["binary=full"]), b"\x27\x10"),
        "10000"
    );
    assert_eq!(
        read("PIC S9(4) COMP-5", with(&["native=little"]), b"\xfe\xff"),
        "-2"
    );
}

#[test]
fn scaling_and_the_text_form() {
    let cases = [
        ("PIC S9(3)V99", "0012J", "-1.21", "-001.21"),
        ("PIC 99PPP", "07", "7000", "07000"),
        ("PIC 99PPP", "00", "0", "00000"),
        ("PIC VPP99", "07", "0.0007", "0.0007"),
        ("PIC ZZ9.9-", "  1.5-", "-1.5", "-001.5"),
    ];
    for (clauses, record, typed, text) in cases {
        let copybook = format!("05 A {clauses}.");
        let get = |form| Reading::of(&copybook).get_as("$A", form, record).unwrap();
        assert_eq!(
            (get(Form::Typed), get(Form::Text)),
            (typed.to_owned(), format!("\"{text}\""))
        );
    }
}

#[test]
fn edited_numbers_are_read_by_their_pictures() {
    let cases = [
        ("$$$,$$9.99CR", " $1,234.50CR", "-1234.50"),
        ("$$$,$$9.99CR", "   $234.50  ", "234.50"),
        ("---,--9", "   -234", "-234"),
        ("+999.99", "+001.25", "1.25"),
        ("**,***.**", "******.**", "0.00"),
        ("ZZZ.ZZ", "      ", "0.00"),
        ("ZZZ.ZZ", "   .05", "0.05"),
        ("Z.ZZ9,99", "1.234,50", "1234.50"),
        ("+9999,99", "-0012,50", "-12.50"),
        ("Z,ZZ9", "1,234", "1234"),
        ("S999.99", "001.2J", "-1.21"),
        ("999 BLANK WHEN ZERO", "   ", "0"),
        ("+9.99E+99", "-1.25E-03", "-1.25e-03"),
        ("99/99/99", "01/02/03", "\"01/02/03\""),
        ("99.99.9999", "01.02.2027", "\"01.02.2027\""),
        ("999B999", "001 002", "\"001 002\""),
    ];
    for (picture, text, value) in cases {
        assert_eq!(
            strict(&format!("PIC {picture}"), ebcdic(text)),
            value,
            "{picture}"
        );
    }
    for (picture, text) in [
        ("ZZ9.99", "1 2.50"),
        ("ZZ9.99", "12.500"),
        ("ZZ9", " -1"),
        ("99CR", "12DB"),
        ("--9", "--1"),
    ] {
        assert_fails(strict(&format!("PIC {picture}"), ebcdic(text)), "field A");
    }
}

#[test]
fn a_decimal_comma_holds_for_the_whole_copybook() {
    assert_eq!(
        Reading::of("05 A PIC 9,999. 05 B PIC 9,99.").get("$A", "1,2341,00"),
        "1.234"
    );
    assert_eq!(
        Reading::of("05 A PIC 9,999. 05 B PIC $$,$$9.").get("$A", "1,234    $1"),
        "1234"
    );
    assert_eq!(
        Reading::of("DECIMAL-POINT IS COMMA.\n05 A PIC 9.999.").get("$A", "1.234"),
        "1234"
    );
}

#[test]
fn blanks_around_digits_are_allowed_on_request() {
    let padded = |clauses, text| read(clauses, with(&["blanks=pad"]), ebcdic(text));
    assert_eq!(padded("PIC 9(5)", "  12 "), "12");
    assert_eq!(padded("PIC S9(4) LEADING SEPARATE", " -12 "), "-12");
    assert_eq!(padded("PIC -9(4).99", "-12.5   "), "-12.50");
    for (clauses, text) in [
        ("PIC 9(5)", " 1 2 "),
        ("PIC 9(5)", "     "),
        ("PIC 99.99", "1.234"),
        ("PIC 99.99", "123.4"),
    ] {
        assert_fails(padded(clauses, text), "field A");
    }
}

#[test]
fn null_texts_cover_blank_numbers_and_named_values() {
    let nulled = |clauses, bytes: &[u8]| {
        read(
            clauses,
            Reading {
                nulls: &["", "000", "N/A"],
                ..with(&[])
            },
            bytes,
        )
    };
    for (clauses, bytes) in [
        ("PIC X(3)", &b"@@\0"[..]),
        ("PIC 999", b"@@@"),
        ("PIC 999 COMP-3", b"@@"),
        ("PIC 999 COMP-3", b"\0\x0f"),
    ] {
        assert_eq!(nulled(clauses, bytes), "null");
    }
    assert_eq!(nulled("PIC 999", &ebcdic("N/A")), "null");
    assert_eq!(nulled("PIC 9(4) COMP", b"\0\0"), "0");
    assert_fails(nulled("PIC 999", &ebcdic("N/B")), "field A");
}

#[test]
fn floats_in_both_formats() {
    let hex = |clauses, bytes: &[u8]| read(clauses, with(&["float=hex"]), bytes);
    assert_eq!(hex("COMP-1", b"\xc2\x76\xa0\x00"), "-118.625");
    assert_eq!(hex("COMP-1", b"\x80\0\0\0"), "0.0");
    assert_eq!(hex("COMP-1", b"\x7f\x10\0\0").parse(), Ok(16f64.powi(62)));
    assert_eq!(hex("COMP-2", b"\x41\x10\0\0\0\0\0\0"), "1.0");
    assert_eq!(
        read("COMP-1", with(&["float=ieee"]), 0.1f32.to_be_bytes()),
        "0.1"
    );
    assert_fails(
        read("COMP-2", with(&["float=ieee"]), f64::NAN.to_be_bytes()),
        "not a number",
    );
    assert_fails(strict("COMP-1", [0; 4]), "float=hex");
}

#[test]
fn national_and_utf8_fields_ignore_the_code_page() {
    let utf16 = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect::<Vec<u8>>()
    };
    assert_eq!(strict("PIC N(5)", utf16("Ā†😀 ")), "\"Ā†😀\"");
    assert_eq!(
        strict("PIC S99 NATIONAL LEADING SEPARATE", utf16("-07")),
        "-7"
    );
    assert_eq!(strict("PIC U", "é  "), "\"é\"");
    assert_fails(strict("PIC N", b"\xd8\x3d"), "UTF-16");
    assert_fails(read("PIC X", Reading::default(), b"\xe9"), "-SENC");
}

const NUMBERS: [&str; 10] = [
    "PIC S9(5)V9",
    "PIC S9(5) LEADING SEPARATE",
    "PIC S9(6) LEADING",
    "PIC S9(10) COMP-3",
    "PIC 9(12) COMP-6",
    "PIC -Z9.99",
    "PIC $9.9CR",
    "PIC S99V9 NATIONAL TRAILING SEPARATE",
    "PIC S9(9)V9(9) COMP",
    "COMP-2",
];

proptest! {
    #![proptest_config(properties(400))]

    #[test]
    fn numbers_read_back_exactly(digits in "[0-9]{1,38}", decimals in 0..=38usize, negative: bool) {
        let decimals = decimals.min(digits.len());
        let places = |count| if count > 0 { format!("9({count})") } else { String::new() };
        let picture = format!("PIC S{}V{}", places(digits.len() - decimals), places(decimals));
        let value = digits.parse::<i128>().unwrap() * if negative { -1 } else { 1 };
        let expected = BigDecimal::new(value.into(), decimals as i64).to_plain_string();

        let mut zoned = ebcdic(&digits);
        *zoned.last_mut().unwrap() &= if negative { 0xdf } else { 0xcf };
        prop_assert_eq!(&strict(&picture, zoned), &expected);

        let separate = ebcdic(&format!("{}{digits}", if negative { '-' } else { '+' }));
        prop_assert_eq!(&strict(&format!("{picture} LEADING SEPARATE"), separate), &expected);

        let halves = format!("{digits:0>width$}{}", if negative { 'd' } else { 'c' }, width = digits.len() | 1);
        let packed: Vec<u8> = (0..halves.len()).step_by(2).map(|at| u8::from_str_radix(&halves[at..at + 2], 16).unwrap()).collect();
        prop_assert_eq!(&strict(&format!("{picture} COMP-3"), packed), &expected);

        let length = Reading::of(&format!("05 A {picture} COMP.")).plan().unwrap().record_length();
        prop_assert_eq!(&strict(&format!("{picture} COMP"), &value.to_be_bytes()[16 - length..]), &expected);
    }

    /// The text form of a number always comes from the full decoders.
    #[test]
    fn usual_numbers_are_read_as_any_other(
        (whole, decimals, signed, is_ebcdic) in (1..=17usize, 0..4usize, any::<bool>(), any::<bool>()),
        (usage, before) in (0..4usize, 1..10usize),
        digits in "0{0,20}[0-9]{0,20}",
        (sign, place, stray) in (9..16u8, 0..40usize, any::<u8>()),
    ) {
        let clauses = format!(
            "PIC {}9({whole}){} {}",
            if signed { "S" } else { "" },
            ["", "V9", "V99", "V9(9)"][decimals],
            ["", "COMP-3", "COMP", "COMP-5"][usage],
        );
        let copybook = &format!("05 FILLER PIC X({before}). 05 A {clauses}.");
        let reading = Reading { copybook, ebcdic: is_ebcdic, ..Reading::default() };
        let length = reading.plan().unwrap().record_length() - before;
        let digit = |place: usize| digits.as_bytes().get(place).map_or(0, |digit| digit - b'0');
        let mut bytes: Vec<u8> = (0..length).map(|at| match usage {
            0 if !is_ebcdic => b'0' + digit(at),
            0 => digit(at) | if at + 1 == length { sign << 4 } else { 0xf0 },
            1 => digit(2 * at) << 4 | if at + 1 == length { sign } else { digit(2 * at + 1) },
            _ => (digit(at) * 27) ^ if sign % 2 == 0 { 0xff } else { 0 },
        }).collect();
        if let Some(byte) = bytes.get_mut(place) {
            *byte = stray;
        }
        let record = [vec![stray; before], bytes].concat();
        let plain = |text: String| text.trim_matches('"').parse::<BigDecimal>().unwrap().to_plain_string();
        let in_full = reading.get_as("$A", Form::Text, &record).map(plain);
        prop_assert_eq!(reading.get_as("$A", Form::Typed, &record), in_full);
    }

    #[test]
    fn text_loses_only_its_trailing_padding(text in "[a-zä \0]{1,40}") {
        let found = strict(&format!("PIC X({})", text.chars().count()), ebcdic(&text));
        prop_assert_eq!(serde_json::from_str::<String>(&found).unwrap(), text.trim_end_matches([' ', '\0']));
    }

    #[test]
    fn any_bytes_give_a_number_or_a_bad_record(
        clauses in prop::sample::select(&NUMBERS[..]),
        bytes in prop::array::uniform8(prop_oneof![any::<u8>(), 0xf0..=0xf9u8, Just(0x40), Just(0x60), Just(0x4b)]),
        blanks in prop::sample::select(&["blanks=pad", "blanks=strict"][..]),
    ) {
        let copybook = &format!("05 A {clauses}. 05 FILLER PIC XX.");
        let options = [blanks, "float=hex"];
        let found = Reading { copybook, ..with(&options) }.get("$A", bytes);
        prop_assert!(found.contains("field A at offset 0") || found.parse::<serde_json::Number>().is_ok(), "{}", found);
    }
}
