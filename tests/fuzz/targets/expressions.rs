//! Commands that map records, one to a line; the schema `a` that they may name; the records.

#![no_main]

use kput_fuzz::{arguments, convert, parts, preview_job, scratch};

const COMMANDS: &[&str] = &[
    "-FMT", "-SEP", "-COLS", "-SKIP", "-NULL", "-KSEP", "-SENC", "-OMIT", "-CHECK", "-TP", "-KEY",
    "-VAL", "-FLD", "-WHEN", "-PN", "-TS", "-MH", "-KS", "-VS", "-KSF", "-VSF", "-TENC",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [commands, schema, records] = parts(input);
    scratch::enter(&[schema]);
    if let Some(job) = preview_job(&arguments(commands, COMMANDS)) {
        convert(&job, records, usize::MAX);
    }
});
