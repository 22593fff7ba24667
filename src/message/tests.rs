use proptest::prelude::*;

use super::serializer::{Schemas, SerializerSettings};
use super::*;
use crate::input::fields::Decoder;
use crate::input::{Block, Format, Framing, InputFile, InputSettings, Reader};
use crate::testing::properties;

/// The first block of some bytes, with what maps it.
struct Bench {
    block: Block,
    decoder: Decoder,
    mapper: Mapper,
    out: MessageBlock,
}

impl Bench {
    fn new(bytes: &[u8], input: InputSettings, base: Rule) -> Self {
        let mut reader = Reader::open(&InputFile::literal(bytes), &input, 1 << 20).unwrap();
        let mut block = Block::default();
        reader.fill(&mut block, usize::MAX).unwrap();
        let mut decoder = Decoder::new(&input, reader.preamble()).unwrap();
        let settings = MappingSettings {
            base,
            ..MappingSettings::default()
        };
        let mapper = Mapper::bind(&settings, &mut decoder, &Schemas::new(None, false)).unwrap();
        let mut out = MessageBlock::default();
        out.input.clone_from(&block.bytes);
        Self {
            block,
            decoder,
            mapper,
            out,
        }
    }

    fn map(&mut self, index: usize) -> Result<(), MapError> {
        let mut record = self.decoder.record(self.block.record(index));
        self.mapper
            .map(&mut record, &self.block, index, &mut self.out)
    }

    fn take_preview(&mut self) -> Vec<u8> {
        let mut lines = Vec::new();
        for message in &self.out.messages {
            write_preview(&self.out.view(message), message.partition, &mut lines);
        }
        self.out.clear();
        lines
    }
}

fn json() -> InputSettings {
    InputSettings {
        format: Format::Json,
        ..InputSettings::default()
    }
}

fn with_headers(headers: &[&str]) -> Rule {
    let headers = headers
        .iter()
        .map(|header| header.parse().unwrap())
        .collect();
    Rule {
        headers,
        ..Rule::default()
    }
}

#[test]
fn the_search_for_unknown_fields_stops_at_its_limit() {
    let header = |number| format!("h=$unknown{number}").parse().unwrap();
    let mut settings = MappingSettings::default();
    settings.base.headers = (0..1000).map(header).collect();
    let input = InputSettings {
        format: Format::Csv(Default::default()),
        ..InputSettings::default()
    };
    let reader = Reader::open(&InputFile::literal(b"a,b\n"), &input, 100).unwrap();
    let mut decoder = Decoder::new(&input, reader.preamble()).unwrap();
    let bound = Mapper::bind(&settings, &mut decoder, &Schemas::new(None, false));
    assert_eq!(bound.err().map(|errors| errors.len()), Some(200));
}

#[test]
fn a_json_line_and_its_key_are_sent_without_a_copy() {
    let rule = Rule {
        key: Some("$id".parse().unwrap()),
        ..Rule::default()
    };
    let mut bench = Bench::new(b"{\"id\": \"a\"}\n{\"n\":[],\"id\":7}\n", json(), rule);
    (0..2).for_each(|index| bench.map(index).unwrap());
    let second = bench.out.view(&bench.out.messages[1]);
    assert_eq!(
        (second.key(), second.value()),
        (Some(&b"7"[..]), Some(bench.block.record(1)))
    );
    assert_eq!(bench.out.built, b"");
}

#[test]
fn topics_keep_their_ids_when_their_hashes_meet() {
    let mut block = MessageBlock::default();
    for number in (0..3000).chain(0..3000) {
        assert_eq!(block.topic(&format!("t{number}")).index(), number);
    }
}

#[test]
fn a_bad_record_leaves_nothing_behind() {
    let mut bench = Bench::new(b"{}\n", json(), with_headers(&["a=1", "b=$b"]));
    assert!(matches!(bench.map(0), Err(MapError::Bad(fault)) if fault.field() == Some("b")));
    let out = &bench.out;
    assert_eq!(
        (out.messages.len(), out.headers.len(), out.built.len()),
        (0, 0, 0)
    );
}

#[test]
fn a_receipt_merges_headers_of_one_name() {
    let mut bench = Bench::new(b"{}\n", json(), with_headers(&["z=1", "a=$null", "z=2"]));
    bench.map(0).unwrap();
    let mut members = Vec::new();
    write_receipt_members(
        &bench.out.view(&bench.out.messages[0]),
        Some(5),
        &mut members,
    );
    let expected = r#","key":null,"value":"{}","headers":{"z":["1","2"],"a":null},"timestamp":5"#;
    assert_eq!(str::from_utf8(&members), Ok(expected));
}

#[test]
fn a_file_gives_its_name_and_stem() {
    let rule = Rule {
        key: Some("${@file} ${@stem}".parse().unwrap()),
        ..Rule::default()
    };
    let mut bench = Bench::new(b"{}\n", json(), rule);
    bench.mapper.enter_file("in/2027.01.csv.gz");
    bench.map(0).unwrap();
    assert_eq!(
        bench.out.view(&bench.out.messages[0]).key(),
        Some(&b"2027.01.csv.gz 2027.01"[..])
    );
}

#[test]
fn fixed_topics_are_listed_once_with_their_partitions() {
    let rule = |topic: &str, partition: Option<&str>| Rule {
        topic: Some(topic.parse().unwrap()),
        partition: partition.map(|partition| partition.parse().unwrap()),
        ..Rule::default()
    };
    let case = |rule| Case {
        condition: "$a=1".parse().unwrap(),
        rule,
    };
    let mut settings = MappingSettings {
        base: rule("a:1", None),
        ..MappingSettings::default()
    };
    settings.cases = [rule("a", Some("1")), rule("b", Some("$p"))]
        .map(case)
        .into();
    assert_eq!(
        settings.fixed_topics(),
        [("a".to_owned(), Some(1)), ("b".to_owned(), None)]
    );
    assert!(!settings.names_topics_by_field());
    settings.cases.push(case(rule("${a:b}:2", None)));
    assert!(settings.names_topics_by_field());
}

proptest! {
    #![proptest_config(properties(400))]

    #[test]
    fn the_plain_path_gives_what_the_general_one_gives(
        pairs in prop::collection::vec(prop::sample::select(vec![*b"a|", *b"||", *b"\xc3\xa9", *b"|\xc3", *b"\xa9\n", *b"b\n"]), 1..6),
        separator in prop::option::of(prop::sample::select(vec!["|", "||", "é"])),
        (is_fixed, as_bytes) in any::<(bool, bool)>(),
    ) {
        let input = InputSettings {
            format: Format::Text { key_separator: separator.map(str::to_owned) },
            framing: if is_fixed { Framing::Fixed(2) } else { Framing::Lines },
            ..InputSettings::default()
        };
        let serializer = if as_bytes { SerializerSettings::Bytes } else { SerializerSettings::String };
        let rule = Rule {
            topic: Some("t:3".parse().unwrap()),
            key_serializer: serializer.clone(),
            value_serializer: serializer,
            ..Rule::default()
        };
        let mut bench = Bench::new(&pairs.concat(), input, rule);
        let all_are_sound = (0..bench.block.len()).all(|index| bench.map(index).is_ok());
        let general = bench.take_preview();
        prop_assert_eq!(bench.mapper.map_plain(&bench.block, &mut bench.out), all_are_sound);
        prop_assert_eq!(bench.take_preview(), if all_are_sound { general } else { Vec::new() });
    }
}
