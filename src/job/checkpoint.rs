//! The record that commits with the data and says how far a load has come.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::stored::{self, Digest};
use crate::input::Position;

const VERSION: u32 = 1;
/// Spool files of older runs than these are no longer known to be committed.
const RUNS_REMEMBERED: usize = 100;

/// A place in the input of a job. All before it is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub step: usize,
    pub file: usize,
    pub offset: u64,
    pub records: u64,
    pub lines: u64,
    /// Of this file's bytes before the offset.
    pub file_digest: Digest,
    /// Of the files and the ends of steps before this file.
    pub earlier_digest: Digest,
    /// Records rejected in this step, which count towards -MAXREJ.
    pub rejected: u64,
}

impl Cursor {
    pub fn position(&self) -> Position {
        Position {
            offset: self.offset,
            records: self.records,
            lines: self.lines,
            digest: self.file_digest.0,
        }
    }

    pub fn move_to(&mut self, end: Position) {
        (self.offset, self.records, self.lines, self.file_digest) =
            (end.offset, end.records, end.lines, Digest(end.digest));
    }

    pub fn end_file(&mut self) {
        self.earlier_digest = self.earlier_digest.then(self.file_digest.0);
        self.file += 1;
        self.move_to(Position::default());
    }

    pub fn end_step(&mut self) {
        *self = Self {
            step: self.step + 1,
            earlier_digest: self.earlier_digest.then(0),
            ..Self::default()
        };
    }

    pub fn is_inside_step(&self) -> bool {
        self.file > 0 || self.offset > 0
    }

    /// How many steps have records before this place.
    pub fn steps_begun(&self) -> usize {
        self.step.saturating_add(self.is_inside_step().into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    version: u32,
    pub transactional_id: String,
    pub load_id: String,
    pub done: bool,
    pub committed_at: String,
    pub delivered: u64,
    pub rejected: u64,
    pub omitted: u64,
    pub cursor: Cursor,
    /// Of the commands that shape the messages of the steps begun.
    pub mapping_digest: Digest,
    pub targets: BTreeMap<String, Target>,
    /// The last commit of each run that made one, oldest first.
    runs: Vec<Stamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub topic_id: Option<String>,
    pub partitions: BTreeMap<i32, Mark>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// The partition is at least this long.
    pub end_offset: i64,
    /// The latest supplied timestamp, for the order rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<i64>,
}

/// Names one transaction: commits are numbered through all runs of a load.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp {
    pub commit: u64,
    pub run: String,
}

impl Checkpoint {
    pub fn new(transactional_id: &str, load_id: &str) -> Self {
        Self {
            version: VERSION,
            transactional_id: transactional_id.into(),
            load_id: load_id.into(),
            ..Self::default()
        }
    }

    /// A JSON array, so that no pair of ids can look like another.
    pub fn key(&self) -> Vec<u8> {
        serde_json::json!([self.transactional_id, self.load_id])
            .to_string()
            .into_bytes()
    }

    /// The transactional id and the load id in a key.
    pub fn ids_in(key: &[u8]) -> Option<(String, String)> {
        serde_json::from_slice(key).ok()
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    pub fn from_json(json: &[u8], load_id: &str) -> Result<Self, Failure> {
        let read = stored::read_versioned(json, VERSION).and_then(|checkpoint: Self| {
            // Without a commit it would pass for the start of a load.
            match checkpoint.commits() {
                0 | u64::MAX => Err(serde::de::Error::custom("it names no possible commit")),
                _ => Ok(checkpoint),
            }
        });
        read.map_err(|error| {
            Failure::configuration(
                format!("the checkpoint of load {load_id} cannot be read: {error}"),
                "use the kput release that wrote it; or find out what stands in Kafka, then drop it with `kput reset --forget`",
            )
        })
    }

    pub fn commits(&self) -> u64 {
        self.runs.last().map_or(0, |stamp| stamp.commit)
    }

    pub fn next_stamp(&self, run: &str) -> Stamp {
        Stamp {
            commit: self.commits() + 1,
            run: run.to_owned(),
        }
    }

    pub fn stamp(&mut self, stamp: Stamp) {
        self.runs.retain(|earlier| earlier.run != stamp.run);
        self.runs.push(stamp);
        self.runs
            .drain(..self.runs.len().saturating_sub(RUNS_REMEMBERED));
        self.committed_at = stored::now();
    }

    /// Whether that transaction committed. `None` while it still could.
    pub fn has_committed(&self, stamp: &Stamp) -> Option<bool> {
        if self
            .runs
            .iter()
            .any(|last| last.run == stamp.run && last.commit >= stamp.commit)
        {
            return Some(true);
        }
        (self.done || stamp.commit <= self.commits()).then_some(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Job;
    use crate::delivery::Stop;
    use crate::job::plan::Plan;
    use crate::job::{Report, ReturnCode};

    const STORED: &str = include_str!("../../tests/formats/checkpoint.json");

    fn stamp(commit: u64, run: &str) -> Stamp {
        let run = run.to_owned();
        Stamp { commit, run }
    }

    /// Fails if a digest is taken differently, which would turn away every rerun after an upgrade.
    #[test]
    fn the_stored_checkpoint_still_resumes_its_load() {
        let checkpoint = Checkpoint::from_json(STORED.as_bytes(), "day").unwrap();
        assert_eq!(checkpoint.key(), br#"["nightly","2027-01-04"]"#);
        assert_eq!(checkpoint.to_json(), STORED.trim_end().as_bytes());
        let commands = "@tests/formats/job.card -SRV embedded -IF tests/formats/payments.csv";
        let job: Job = commands.parse().unwrap();
        let plan = Plan::new(&job, false, &Stop::default(), &mut Report::new(&job)).unwrap();
        let reader = plan.resume(&checkpoint, &Stop::default()).unwrap();
        assert!(reader.is_some());
    }

    #[test]
    fn a_later_version_is_refused() {
        let later = STORED.replace(r#""version":1"#, r#""version":2"#);
        let failure = Checkpoint::from_json(later.as_bytes(), "day").unwrap_err();
        assert_eq!(failure.code(), ReturnCode::Configuration);
        assert!(failure.problem().contains("version 2"));
    }

    #[test]
    fn a_transaction_is_lost_once_another_run_has_taken_its_number() {
        let mut checkpoint = Checkpoint::new("job", "day");
        checkpoint.stamp(stamp(1, "first"));
        assert_eq!(checkpoint.has_committed(&stamp(2, "first")), None);
        checkpoint.stamp(stamp(2, "second"));
        assert_eq!(checkpoint.has_committed(&stamp(1, "first")), Some(true));
        assert_eq!(checkpoint.has_committed(&stamp(2, "first")), Some(false));
    }
}
