use proptest::prelude::*;

use super::*;
use crate::testing::properties;

fn decode(name: &str, bytes: &[u8]) -> Result<String, Undecodable> {
    let mut text = String::new();
    let decoded = Charset::from_name(name).unwrap().decode(bytes, &mut text);
    decoded.map(|()| text)
}

fn encode(name: &str, text: &str) -> Result<Vec<u8>, Unencodable> {
    let mut bytes = Vec::new();
    let encoded = Charset::from_name(name).unwrap().encode(text, &mut bytes);
    encoded.map(|()| bytes)
}

#[test]
fn names_have_their_usual_spellings() {
    for charset in Charset::all() {
        assert_eq!(Charset::from_name(charset.name()), Some(charset));
    }
    for (name, spellings) in [
        ("IBM037", &["037", "cp37", "IBM-037", "ebcdic-037"][..]),
        ("IBM1140", &["IBM01140", "Cp1140", "CCSID01140"]),
        ("ISO-8859-1", &["latin1", "ISO8859_1"]),
        ("windows-1252", &["CP1252"]),
        ("UTF-8", &["utf8"]),
    ] {
        for spelling in spellings {
            assert_eq!(Charset::from_name(spelling).unwrap().name(), name);
        }
    }
    assert_eq!(Charset::from_name("IBM930"), None);
    assert_eq!(Charset::from_name(""), None);
    assert_eq!(Charset::IBM037.name(), "IBM037");
}

#[test]
fn pages_differ_where_they_should() {
    for (name, bytes, text) in [
        ("037", &b"\xc1\x81\xf0\x40\xba\x9f"[..], "Aa0 [¤"),
        ("1047", b"\xad\x5f", "[^"),
        ("1140", b"\x9f", "€"),
        ("273", b"\x4a\xa1", "Äß"),
        ("278", b"\x71\xe0", "\\É"),
        ("285", b"\xa1\x5b", "¯£"),
        ("871", b"\x4a\xc0", "Þþ"),
        ("875", b"\x41", "Α"),
        ("ISO-8859-1", b"\x80\xa4", "\u{80}¤"),
        ("ISO-8859-9", b"\x80\xfd", "\u{80}ı"),
        ("ISO-8859-15", b"\xa4", "€"),
        ("windows-1252", b"\x80", "€"),
        ("UTF-16LE", b"\x3d\xd8\x00\xde", "😀"),
    ] {
        assert_eq!(decode(name, bytes).unwrap(), text, "{name}");
        assert_eq!(encode(name, text).unwrap(), bytes, "{name}");
    }
    assert_eq!(encode("UTF-16", "a").unwrap(), b"\xfe\xff\0a");
}

#[test]
fn both_ebcdic_line_ends_read_as_lf_which_is_written_as_nl() {
    assert_eq!(decode("037", b"\x15\x25").unwrap(), "\n\n");
    assert_eq!(encode("1047", "\n\u{85}").unwrap(), b"\x15\x15");
}

#[test]
fn nothing_is_replaced() {
    let late = [&[b'a'; 100][..], b"\x81"].concat();
    assert_eq!(
        decode("windows-1252", &late),
        Err(Undecodable { offset: 100 })
    );
    assert_eq!(decode("UTF-8", b"ab\xc3"), Err(Undecodable { offset: 2 }));
    assert_eq!(decode("875", b"\xdc"), Err(Undecodable { offset: 0 }));
    assert_eq!(
        decode("UTF-16BE", b"\0a\xd8\x3d\0b"),
        Err(Undecodable { offset: 2 })
    );
    assert_eq!(decode("UTF-16BE", b"\0a\0"), Err(Undecodable { offset: 2 }));
    assert_eq!(encode("037", "é€"), Err(Unencodable { offset: 2 }));
    assert_eq!(encode("US-ASCII", "é"), Err(Unencodable { offset: 0 }));
}

#[test]
fn every_page_has_all_of_ascii_and_gives_its_bytes_back() {
    let ascii: String = (0..128).map(char::from).collect();
    for charset in Charset::all().filter(|charset| charset.page().is_some()) {
        let name = charset.name();
        assert_eq!(
            decode(name, &encode(name, &ascii).unwrap()).unwrap(),
            ascii,
            "{name}"
        );
        for byte in (0..=255).filter(|&byte| byte != 0x25) {
            if let Ok(text) = decode(name, &[byte]) {
                assert_eq!(encode(name, &text).unwrap(), [byte], "{name}");
            }
        }
    }
}

proptest! {
    #![proptest_config(properties(200))]

    #[test]
    fn text_comes_back(text in "([ -~]{0,90}[éÄ€]?){0,4}", any in ".*") {
        for (name, text) in [("1141", &text), ("cp1252", &text), ("UTF-16LE", &any), ("UTF-16BE", &any)] {
            prop_assert_eq!(&decode(name, &encode(name, text).unwrap()).unwrap(), text);
        }
    }

    #[test]
    fn a_page_is_decoded_as_if_byte_by_byte(bytes in prop::collection::vec(prop_oneof![9 => 0x60..0x70u8, 1 => any::<u8>()], 0..40)) {
        for name in ["875", "037", "cp1252", "ISO-8859-3"] {
            let one = |(offset, &byte)| decode(name, &[byte]).map_err(|_| Undecodable { offset });
            prop_assert_eq!(decode(name, &bytes), bytes.iter().enumerate().map(one).collect());
        }
    }

    #[test]
    fn utf_16_is_encoded_as_by_the_standard_library(text in "[aé😀]{0,300}") {
        let expected: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        prop_assert_eq!(encode("UTF-16BE", &text), Ok(expected));
    }

    #[test]
    fn the_bytes_before_a_fault_are_sound(bytes: Vec<u8>) {
        for name in ["UTF-8", "UTF-16LE", "875", "ISO-8859-3"] {
            if let Err(Undecodable { offset }) = decode(name, &bytes) {
                prop_assert!(offset < bytes.len() && decode(name, &bytes[..offset]).is_ok());
            }
        }
    }
}
