//! Transactions, settings and failures of loads without a load id.

mod all_or_nothing;
mod failover;
mod failures;
mod gate;
mod java;
mod receipts;
mod settings;
mod stored;
mod topics;

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::process::{Child, Stdio};

use crate::rig::client::fresh_name;
use crate::rig::topic::{Record, Topic};
use crate::support::{Folder, Run};

/// The usual adapter string, short of its `-TID`.
const ADAPTER_STRING: &str = "-ACK -1 -BM 33554432 -BS 16384 -LM 5 -CT lz4 -RET 3 -EI";

/// The adapter string with a fresh transactional id.
fn transaction() -> String {
    format!("{ADAPTER_STRING} -TID {}", fresh_name("job"))
}

/// The commands that load [`lines`] into a topic.
fn keyed_load(servers: &str, topic: &Topic, settings: &str) -> String {
    format!("-SRV {servers} -TP {} -KSEP '|' {settings}", topic.name)
}

/// A line of about 100 bytes whose key is its number.
fn line(number: usize) -> String {
    let amount = number * 7919 % 1_000_003;
    let memo = ["rent", "salary", "refund"][number % 3];
    format!(
        r#"{number}|{{"payment":{number},"amount":{amount},"currency":"EUR","status":"booked","memo":"{memo}"}}"#
    )
}

fn lines(numbers: Range<usize>) -> String {
    numbers.map(|number| line(number) + "\n").collect()
}

/// A folder whose `in.txt` holds this many [`lines`].
fn folder_with_lines(count: usize) -> Folder {
    let folder = Folder::new();
    folder.write("in.txt", lines(0..count));
    folder
}

/// Each of these [`lines`] is there once, unchanged, and in input order within its partition.
#[track_caller]
fn assert_holds(records: &[Record], numbers: Range<usize>) {
    let mut latest = BTreeMap::new();
    let mut found = Vec::new();
    for record in records {
        let number: usize = record.key_text().parse().unwrap();
        assert_eq!(format!("{number}|{}", record.value_text()), line(number));
        let before = latest.insert(record.partition, number);
        assert!(before < Some(number), "{number} follows {before:?}");
        found.push(number);
    }
    found.sort_unstable();
    assert_eq!(found.len(), numbers.len(), "the number of records");
    assert!(found.into_iter().eq(numbers), "other records were loaded");
}

/// A run in the background, whose standard input stays open until it is finished.
struct Running(Option<Child>);

impl Running {
    fn start(folder: &Folder, commands: &str) -> Self {
        let mut command = folder.command(&[commands]);
        Self(Some(command.stdin(Stdio::piped()).spawn().unwrap()))
    }

    fn process(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    #[track_caller]
    fn feed(&mut self, text: &str) {
        let pipe = self.process().stdin.as_mut().unwrap();
        if pipe.write_all(text.as_bytes()).is_err() {
            panic!("kput stopped reading: {:?}", self.finish());
        }
    }

    /// Waits for something that the run is to bring about, and fails at once if it ends instead.
    #[track_caller]
    fn wait_until(&mut self, what: &str, mut holds: impl FnMut() -> bool) {
        crate::rig::process::wait_until(what, || {
            if self.process().try_wait().unwrap().is_some() {
                panic!("kput ended before {what}: {:?}", self.finish());
            }
            holds()
        });
    }

    #[track_caller]
    fn wait_for_offsets(&mut self, topic: &Topic, offsets: i64) {
        self.wait_until("its records to arrive", || {
            topic.end_offsets().iter().sum::<i64>() >= offsets
        });
    }

    /// Sends a signal, and waits for the end with the input still open.
    fn stop_with(&mut self, signal: &str) -> Run {
        crate::rig::process::signal(self.process(), signal);
        crate::rig::process::wait_until("kput to end", || {
            self.process().try_wait().unwrap().is_some()
        });
        self.finish()
    }

    /// Ends the input, and waits.
    fn finish(&mut self) -> Run {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut process) = self.0.take() {
            process.kill().and_then(|()| process.wait()).unwrap();
        }
    }
}
