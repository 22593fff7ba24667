//! Five bytes that choose the input commands, and the content of a file.

#![no_main]

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use kput::config::Job;
use kput_fuzz::{convert, pick, preview_job, scratch};

const FRAMINGS: &[&str] = &[
    "-RECFM TEXT",
    "-RECFM V",
    "-RECFM VB",
    "-RECFM VBS",
    "-RECFM VB -BDW yes",
    "-RECFM VBS -BDW no",
    "-RECFM WHOLE",
    "-LRECL 6",
    "-DLM X'1E'",
    "-DLM abc",
    "-RECFM CPY -CPY a",
    "-DLM aba",
];
const DESCRIPTORS: &[&str] = &[
    "",
    "-RDW be-exclusive",
    "-RDW le-inclusive",
    "-RDW le-exclusive",
    "-RDW int32",
];
const CONTENTS: &[&str] = &[
    "",
    "-VS bytearray",
    "-FMT csv",
    "-FMT csv -COLS x,y",
    "-FMT json",
    "-FMT envelope",
    "-HDR 1",
    "-HDR 2",
    "-HDR 3",
];
const CHARSETS: &[&str] = &["", "-SENC 037", "-SENC UTF-16", "-SENC windows-1252"];
const SKIPS: &[&str] = &["", "-SKIP 2"];
const COPYBOOK: &[u8] = b"01 R.\n 05 N PIC 9.\n 05 T PIC X OCCURS 0 TO 5 DEPENDING ON N.\n";

/// Validating takes longer than reading, so each job is kept.
static JOBS: LazyLock<Mutex<HashMap<Vec<String>, Option<Job>>>> = LazyLock::new(|| {
    scratch::enter(&[COPYBOOK]);
    Mutex::default()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choices, data)) = input.split_first_chunk::<5>() else {
        return;
    };
    let lists = [FRAMINGS, DESCRIPTORS, CONTENTS, CHARSETS, SKIPS];
    let chosen = choices.iter().zip(lists).map(|(&it, list)| pick(it, list));
    let arguments = chosen.filter(|it| !it.is_empty()).map(str::to_owned);
    let mut jobs = JOBS.lock().unwrap();
    let job = jobs.entry(arguments.collect());
    if let Some(job) = job.or_insert_with_key(|arguments| preview_job(arguments)) {
        check(job, data);
    }
});

fn check(job: &Job, data: &[u8]) {
    let (whole, small) = (convert(job, data, usize::MAX), convert(job, data, 2));
    assert_eq!(whole.error, small.error, "the size of a block matters");
    assert_eq!(whole.records, small.records, "the size of a block matters");
    if whole.error.is_some() || whole.records.is_empty() {
        return;
    }
    assert!(
        small.can_resume(job, data),
        "a restart refuses its own data"
    );
    let again = convert(job, &whole.rejects, usize::MAX);
    // Where two readings fit, the reader asks for -BDW or -SEP. It must never take the wrong one.
    if again.error.is_none() {
        assert_eq!(
            whole.records, again.records,
            "rejects read back differently"
        );
    }
}
