//! A copybook; commands, one to a line; the records. The file `b` is the copybook's Avro schema.

#![no_main]

use kput::{Copybook, Layout};
use kput_fuzz::{arguments, assert_printable, convert, parts, preview_job, scratch};

const COMMANDS: &[&str] = &[
    "-RECFM", "-LRECL", "-SENC", "-CPO", "-VIEW", "-NULL", "-OMIT", "-KEY", "-VAL", "-FLD", "-VS",
    "-VSF",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [text, commands, records] = parts(input);
    let Ok(copybook) = Copybook::parse(&String::from_utf8_lossy(text)) else {
        return;
    };
    let layout = Layout::new(&copybook);
    assert_printable(&layout);
    assert!(layout.json().is_object());
    let schema = layout.avro_schema(records.len() % 2 == 0).to_string();
    scratch::enter(&[text, schema.as_bytes()]);

    let mut arguments = arguments(commands, COMMANDS);
    arguments.push("-CPY a".to_owned());
    if let Some(job) = preview_job(&arguments) {
        convert(&job, records, usize::MAX);
    }
});
