//! What the targets share: the form of an input, and what must hold for every input.

pub mod scratch;

use std::fmt::Display;

use kput::command::{self, Options, Script};
use kput::config::{self, Job, Purpose};
use kput::fuzzing::{self, Outcome};
use serde::de::IgnoredAny;

/// Divides an input at the lines `====`. The last part takes the rest; missing ones are empty.
pub fn parts<const N: usize>(mut input: &[u8]) -> [&[u8]; N] {
    const DIVIDER: &[u8] = b"\n====\n";
    std::array::from_fn(|index| match memchr::memmem::find(input, DIVIDER) {
        Some(at) if index + 1 < N => {
            let part = &input[..at];
            input = &input[at + DIVIDER.len()..];
            part
        }
        _ => std::mem::take(&mut input),
    })
}

/// The choice that a byte of the input stands for.
pub fn pick<T: Copy>(byte: u8, choices: &[T]) -> T {
    choices[usize::from(byte) % choices.len()]
}

/// The arguments for those lines `-NAME value` of `text` whose command is among `names`.
pub fn arguments(text: &[u8], names: &[&str]) -> Vec<String> {
    let text = String::from_utf8_lossy(text);
    let commands = text.lines().filter_map(|line| line.split_once(' '));
    let known = commands.filter(|(name, _)| names.contains(name));
    known
        .flat_map(|(name, value)| [name.to_owned(), value.to_owned()])
        .collect()
}

/// Validates a script, and renders its exceptions or its summary.
pub fn judge(script: Script, purpose: Purpose, width: usize) -> Option<Job> {
    let judged = config::validate(script, purpose);
    match &judged {
        Ok(job) => assert_printable(job.summary().render(width)),
        Err(exceptions) => {
            assert!(exceptions.iter().next().is_some());
            assert_printable(exceptions.render(false, width));
        }
    }
    judged.ok()
}

/// A job that can be previewed, if the arguments make one.
pub fn preview_job(arguments: &[String]) -> Option<Job> {
    let script = command::parse_arguments(arguments, &Options::default());
    config::validate(script, Purpose::Preview).ok()
}

/// Converts records. Every message must preview as one line of JSON.
pub fn convert(job: &Job, data: &[u8], block_records: usize) -> Outcome {
    let outcome = fuzzing::convert(job, data, block_records);
    for line in str::from_utf8(&outcome.preview).unwrap().lines() {
        serde_json::from_str::<IgnoredAny>(line).expect(line);
    }
    outcome
}

/// Nothing that a user wrote may steer a terminal.
pub fn assert_printable(text: impl Display) {
    let text = text.to_string();
    assert!(
        !text.contains(|c: char| c.is_control() && c != '\n'),
        "{text:?}"
    );
}
