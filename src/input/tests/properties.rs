use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use super::*;
use crate::input::fields::Decoder;
use crate::testing::properties;

/// A sound file, and the records that were written into it.
#[derive(Clone, Debug)]
struct Case {
    settings: InputSettings,
    bytes: Vec<u8>,
    records: Vec<Vec<u8>>,
}

const CHARSETS: [&str; 4] = ["UTF-8", "UTF-16LE", "UTF-16BE", "IBM500"];

fn text_case(charset: &str, settings: InputSettings, text: &str, records: &[String]) -> Case {
    Case {
        settings: in_charset(charset, settings),
        bytes: encoded(charset, text),
        records: records.iter().map(|one| encoded(charset, one)).collect(),
    }
}

fn terminated() -> impl Strategy<Value = Case> {
    let records = vec("[a-cé<\" ]{1,9}", 0..12);
    let ending = select(&["\n", "\r\n", "<>"][..]);
    (
        records,
        ending,
        1..3_usize,
        any::<bool>(),
        select(&CHARSETS[..]),
    )
        .prop_map(|(records, ending, times, ends, charset)| {
            let text = records.join(&ending.repeat(times)) + if ends { ending } else { "" };
            let framing = match ending {
                "<>" => Framing::DelimitedByText(ending.into()),
                _ => Framing::Lines,
            };
            text_case(charset, framed_as(framing), &text, &records)
        })
}

fn rows() -> impl Strategy<Value = Case> {
    let quoted = "[aé,;\"\r\n]{1,6}".prop_map(|cell| format!("\"a{}\"", cell.replace('"', "\"\"")));
    let row = (quoted, "(1[1\" ]{0,3})?").prop_map(|(one, other)| format!("{one};{other}"));
    let ending = select(&["\n", "\r\n", "\n;\n"][..]);
    (vec(row, 0..10), ending, 0..2_u64, select(&CHARSETS[..])).prop_map(
        |(rows, ending, skip, charset)| {
            let text = "title\n".repeat(skip as usize) + "a;b" + ending + &rows.join(ending);
            let settings = skipping(skip, formatted_as(Format::Csv(CsvSettings::default())));
            text_case(charset, settings, &text, &rows)
        },
    )
}

fn documents() -> impl Strategy<Value = Case> {
    let text = "[a{}\\[\\],\"\\\\\né]{0,5}";
    let scalar = prop_oneof![
        text.prop_map(Value::from),
        any::<i8>().prop_map(Value::from)
    ];
    let value = scalar.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec((text, inner), 0..3).prop_map(Value::from_iter),
        ]
    });
    let between = select(&["\n", "\r\n\n", " ", "", ",", " ,\n "][..]);
    (
        vec((value, any::<bool>()), 0..8),
        between,
        select(&CHARSETS[..]),
    )
        .prop_map(|(values, between, charset)| {
            let is_array = between.contains(',');
            let write = |(value, pretty): (Value, bool)| {
                let value = if is_array {
                    value
                } else {
                    serde_json::json!({ "a": value })
                };
                if pretty {
                    format!("{value:#}")
                } else {
                    value.to_string()
                }
            };
            let records: Vec<_> = values.into_iter().map(write).collect();
            let text = records.join(between);
            let text = if is_array {
                format!("[{text}]\n")
            } else {
                text
            };
            text_case(charset, formatted_as(Format::Json), &text, &records)
        })
}

fn spanned() -> impl Strategy<Value = Case> {
    let records = vec(vec(vec(0x80..=0xff_u8, 1..6), 1..4), 2..10);
    (records, 1..5_usize).prop_map(|(records, per_block)| {
        let mut segments = Vec::new();
        for parts in &records {
            for (index, part) in parts.iter().enumerate() {
                let flags = u8::from(index + 1 < parts.len()) | u8::from(index > 0) << 1;
                segments.push(segment(flags, part));
            }
        }
        if per_block > 1 {
            segments = segments
                .chunks(per_block)
                .map(|some| described(some.concat()))
                .collect();
        }
        Case {
            settings: variable(VariableFormat::Vbs, Descriptor::Zos),
            bytes: segments.concat(),
            records: records.iter().map(|parts| parts.concat()).collect(),
        }
    })
}

fn fixed() -> impl Strategy<Value = Case> {
    vec(vec(0x80..0xe0_u8, 5), 0..10).prop_map(|records| Case {
        settings: framed_as(Framing::Fixed(5)),
        bytes: records.concat(),
        records,
    })
}

fn with_counters() -> impl Strategy<Value = Case> {
    let record =
        vec(any::<u8>(), 0..=5).prop_map(|table| [vec![0xf0 + table.len() as u8], table].concat());
    vec(record, 0..10).prop_map(|records| Case {
        settings: counted(),
        bytes: records.concat(),
        records,
    })
}

fn case() -> impl Strategy<Value = Case> {
    prop_oneof![
        terminated(),
        rows(),
        documents(),
        documents(),
        spanned(),
        fixed(),
        with_counters()
    ]
}

fn any_settings() -> impl Strategy<Value = InputSettings> {
    let mut framings = vec![
        Framing::Lines,
        Framing::Delimited(b"\"".into()),
        Framing::DelimitedByText("a,".into()),
        Framing::Whole,
        Framing::Fixed(3),
    ];
    framings.extend(vec![Framing::Lines; 8]);
    for descriptor in Descriptor::ALL {
        framings.extend([None, Some(true)].map(|block_descriptors| {
            Framing::Variable(Variable {
                format: VariableFormat::Vbs,
                descriptor,
                block_descriptors,
            })
        }));
    }
    let formats = vec![
        Format::default(),
        Format::Json,
        Format::Csv(CsvSettings::default()),
    ];
    let charsets = select(&["UTF-8", "UTF-8", "UTF-16LE", "IBM875"][..]);
    (select(framings), select(formats), charsets, 0..2_u64).prop_map(
        |(framing, format, name, skip)| {
            in_charset(
                name,
                InputSettings {
                    framing,
                    skip,
                    ..formatted_as(format)
                },
            )
        },
    )
}

fn noise() -> impl Strategy<Value = Vec<u8>> {
    let telling = select(&b"\0\0\0\0\x01\x02\x05\x08\n\n\r{}[]\"\",;:\\ a\x1e"[..]);
    vec(prop_oneof![9 => telling, 1 => any::<u8>()], 0..40)
}

proptest! {
    #![proptest_config(properties(400))]

    #[test]
    fn a_file_and_any_pipe_give_the_records_that_were_written(case in case(), size in 1..9_usize) {
        let file = read(&case.bytes, &case.settings);
        prop_assert_eq!((&file.error, &file.records), (&None, &case.records));
        let pipe = Reading::of(open_pipe(case.bytes.chunks(size), &case.settings), usize::MAX);
        prop_assert_eq!(pipe.ends.last(), file.ends.last());
        prop_assert_eq!(Reading { ends: file.ends.clone(), ..pipe }, file);
    }

    #[test]
    fn resuming_at_the_end_of_any_block_gives_the_rest(case in case(), size in 1..9_usize) {
        let all = Reading::of(open_pipe(case.bytes.chunks(size), &case.settings), 2);
        for end in &all.ends {
            prop_assert_eq!(end.digest, xxhash_rust::xxh3::xxh3_128(&case.bytes[..end.offset as usize]));
            let mut reader = open(&case.bytes, &case.settings).unwrap();
            prop_assert!(reader.resume(end).unwrap());
            let (rest, done) = (Reading::of(Ok(reader), 3), end.records as usize);
            prop_assert_eq!(&rest.records, &case.records[done..]);
            prop_assert_eq!(&rest.numbers, &all.numbers[done..]);
            prop_assert_eq!(&rest.lines, &all.lines[done..]);
        }
    }

    #[test]
    fn any_choice_of_rejects_loads_with_the_same_settings(case in case(), choice: u16) {
        let mut reading = read(&case.bytes, &case.settings);
        let chosen = |all: Vec<Vec<u8>>| -> Vec<_> {
            (0..).zip(all).filter(|(index, _)| choice >> index & 1 == 1).map(|pair| pair.1).collect()
        };
        reading.framed = chosen(reading.framed);
        let again = read(reading.rejects(), &case.settings);
        prop_assert_eq!((again.error, again.records), (None, chosen(case.records)));
    }
}

proptest! {
    #![proptest_config(properties(1000))]

    #[test]
    fn noise_is_read_to_its_end_or_refused(bytes in noise(), settings in any_settings()) {
        let file = read(&bytes, &settings);
        if file.error.is_none() {
            let end = file.ends.last().map_or(0, |end| end.offset);
            prop_assert!(matches!(bytes[end as usize..], [] | [0x1a]));
        }
        if let Ok(reader) = open(&bytes, &settings) {
            let mut decoder = Decoder::new(&settings, reader.preamble()).unwrap();
            for record in &file.records {
                decoder.record(record).write_original(&mut Vec::new());
            }
        }
    }

    #[test]
    fn any_choice_of_broken_json_records_reads_back(
        text in "(\\[\n)?[\\[\\]{}{}\",:a1 \n\n\x1e]{0,30}",
        skip in 0..3_u64,
        choice: u16,
    ) {
        let settings = skipping(skip, formatted_as(Format::Json));
        let reading = read(text, &settings);
        let all = (0..16).zip(reading.records.into_iter().zip(reading.framed));
        let (records, framed): (Vec<_>, Vec<_>) =
            all.filter(|(index, _)| choice >> index & 1 == 1).map(|pair| pair.1).unzip();
        prop_assert_eq!(read([reading.prefix, framed.concat()].concat(), &settings).records, records);
    }

    #[test]
    fn noise_is_cut_into_the_same_json_records_from_a_pipe(bytes in noise()) {
        let settings = InputSettings { binary: true, ..formatted_as(Format::Json) };
        let file = read(&bytes, &settings);
        // That is judged by what has arrived.
        prop_assume!(!file.error.as_ref().is_some_and(|it| it.to_string().contains("lost its start")));
        let pipe = Reading::of(open_pipe(bytes.chunks(1), &settings), usize::MAX);
        prop_assert_eq!(Reading { ends: file.ends.clone(), ..pipe }, file);
    }
}
