//! What a job did, as versioned JSON.

mod text;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::failure::{Failure, ReturnCode};
use super::stored::{self, Digest};
use crate::config::Job;
use crate::delivery::{Acks, Cluster, Guarantee, Stored, Tally};
pub(super) use text::counted;

const VERSION: u32 = 1;

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The brokers acknowledged every message.
    Delivered,
    /// Every message was sent at `-ACK 0`, where the brokers do not answer.
    Sent,
    /// An earlier run had finished this load, and nothing was sent.
    AlreadyLoaded,
    /// The messages were shown, and nothing was sent.
    Previewed,
    /// See [`Report::failure`].
    Failed,
}

/// What became of the records of one run. `read` is the sum of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// Records taken from the input, blank and skipped ones included.
    pub read: u64,
    /// Acknowledged, and in a transaction also committed.
    pub delivered: u64,
    /// Written to the reject file.
    pub rejected: u64,
    /// Blank, skipped, or matched by `-OMIT`.
    pub omitted: u64,
    /// May or may not be in Kafka.
    pub in_doubt: u64,
    /// Not in Kafka for a `read_committed` consumer.
    pub not_sent: u64,
}

impl Counts {
    pub(super) fn add(&mut self, other: Counts) {
        self.read += other.read;
        self.delivered += other.delivered;
        self.rejected += other.rejected;
        self.omitted += other.omitted;
        self.in_doubt += other.in_doubt;
        self.not_sent += other.not_sent;
    }

    /// Books the records that have no other place as not sent.
    pub(super) fn balanced(self) -> Self {
        let placed = self.delivered + self.rejected + self.omitted + self.in_doubt;
        Self {
            not_sent: self.read.saturating_sub(placed),
            ..self
        }
    }
}

/// The records that one run delivered to one partition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PartitionReport {
    /// The topic's name.
    pub topic: String,
    /// The partition's number.
    pub partition: i32,
    /// How many records went there.
    pub records: u64,
    /// The offset of the first, unless the brokers were not asked to answer.
    pub first_offset: Option<i64>,
    /// The offset of the last. Other producers' records may lie between the two.
    pub last_offset: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct InputReport {
    pub files: usize,
    pub bytes: u64,
    /// Known once all input was read.
    pub digest: Option<Digest>,
}

/// What a job did. `Display` gives the short report, and `Serialize` the JSON of `-RPT`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use = "a failure is part of the report"]
pub struct Report {
    version: u32,
    label: String,
    pub(super) outcome: Outcome,
    pub(super) code: ReturnCode,
    transactional_id: Option<String>,
    load_id: Option<String>,
    rehearsal: bool,
    acknowledged: bool,
    pub(super) records: Counts,
    /// Delivered by earlier runs of this load, once its checkpoint was read.
    pub(super) delivered_earlier: Option<u64>,
    pub(super) partitions: Vec<PartitionReport>,
    pub(super) input: InputReport,
    pub(super) commits: u64,
    pub(super) replays: u32,
    started_at: String,
    pub(super) milliseconds: u64,
    pub(super) notices: Vec<String>,
    pub(super) failure: Option<Failure>,
}

impl Report {
    pub(super) fn new(job: &Job) -> Self {
        let acknowledged = !matches!(
            job.producer.guarantee,
            Guarantee::Plain {
                acks: Acks::None,
                ..
            }
        );
        Self {
            version: VERSION,
            label: job.label.clone(),
            outcome: if acknowledged {
                Outcome::Delivered
            } else {
                Outcome::Sent
            },
            code: ReturnCode::Success,
            transactional_id: job
                .producer
                .transaction()
                .map(|transaction| transaction.id.clone()),
            load_id: job.restart.as_ref().map(|restart| restart.load_id.clone()),
            rehearsal: job.producer.cluster == Cluster::Embedded,
            acknowledged,
            records: Counts::default(),
            delivered_earlier: None,
            partitions: Vec::new(),
            input: InputReport::default(),
            commits: 0,
            replays: 0,
            started_at: stored::now(),
            milliseconds: 0,
            notices: job.notices.clone(),
            failure: None,
        }
    }

    /// Reads what `-RPT` wrote, in this release or an earlier one. A later format is refused.
    pub fn from_json(json: &str) -> Result<Self, std::io::Error> {
        Ok(stored::read_versioned(json.as_bytes(), VERSION)?)
    }

    /// The return code.
    pub fn code(&self) -> ReturnCode {
        self.code
    }

    /// How the job ended.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// What became of the records.
    pub fn records(&self) -> Counts {
        self.records
    }

    /// Where the delivered records are, by topic and partition.
    pub fn partitions(&self) -> &[PartitionReport] {
        &self.partitions
    }

    /// What an operator should know, such as a topic that was created.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Why the job failed, if it did.
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    /// The report of a job that ended with code 0 or 4, or else its failure.
    pub fn into_result(self) -> Result<Self, Failure> {
        self.failure.clone().map_or(Ok(self), Err)
    }

    pub(super) fn notice(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !self.notices.contains(&text) {
            log::info!("{text}");
            self.notices.push(text);
        }
    }

    /// A notice that raises code 0 to 4.
    pub(super) fn warn(&mut self, text: impl Into<String>) {
        self.notice(text);
        self.code = self.code.max(ReturnCode::Warning);
    }

    /// The counts must be final, since they decide whether a rerun is harmless.
    pub(super) fn fail(&mut self, mut failure: Failure) {
        let leaves_records = self.records.delivered + self.records.in_doubt > 0;
        let can_double =
            self.outcome != Outcome::Previewed && self.load_id.is_none() && leaves_records;
        if failure.code == ReturnCode::TryAgain && can_double {
            failure.code = ReturnCode::DoNotRerun;
        }
        self.code = failure.code;
        if self.outcome != Outcome::Previewed {
            self.outcome = Outcome::Failed;
        }
        self.failure = Some(failure);
    }
}

/// Adds up what partitions have stored, in the order of topic and partition.
#[derive(Default)]
pub(super) struct Placements(BTreeMap<(String, i32), Stored>);

impl Placements {
    pub fn add(&mut self, tally: &Tally) {
        for (topic, partition, stored) in &tally.partitions {
            self.0
                .entry((topic.to_string(), *partition))
                .or_default()
                .add(*stored);
        }
    }

    pub fn into_reports(self) -> Vec<PartitionReport> {
        let report = |((topic, partition), stored): ((String, i32), Stored)| {
            let (first_offset, last_offset) = stored.offsets.unzip();
            PartitionReport {
                topic,
                partition,
                records: stored.messages,
                first_offset,
                last_offset,
            }
        };
        self.0.into_iter().map(report).collect()
    }
}
