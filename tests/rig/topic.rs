//! Reads a topic as a consumer would, with none of kput's code.

use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::{BorrowedMessage, Headers, Message};
use rdkafka::{Offset, TopicPartitionList};

use super::client::Client;
use super::process::{PATIENCE, wait_until};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub partition: i32,
    pub offset: i64,
    pub timestamp: Option<i64>,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

impl Record {
    pub fn key_text(&self) -> &str {
        str::from_utf8(self.key.as_deref().expect("the key is null")).unwrap()
    }

    pub fn value_text(&self) -> &str {
        str::from_utf8(self.value.as_deref().expect("the value is null")).unwrap()
    }
}

impl From<&BorrowedMessage<'_>> for Record {
    fn from(message: &BorrowedMessage) -> Self {
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        Self {
            partition: message.partition(),
            offset: message.offset(),
            timestamp: message.timestamp().to_millis(),
            key: message.key().map(<[u8]>::to_vec),
            value: message.payload().map(<[u8]>::to_vec),
            headers: headers
                .map(|header| (header.key.to_owned(), header.value.map(<[u8]>::to_vec)))
                .collect(),
        }
    }
}

/// Records come in the order of partition, then offset.
#[derive(Clone)]
pub struct Topic {
    client: Client,
    pub name: String,
}

impl Topic {
    pub(super) fn new(client: Client, name: &str) -> Self {
        let name = name.to_owned();
        Self { client, name }
    }

    /// What a `read_committed` consumer gets once every transaction so far has ended. Markers lag
    /// behind a commit or an abort, so this waits for them; an open transaction makes it fail.
    pub fn committed(&self) -> Vec<Record> {
        self.settle();
        self.committed_so_far()
    }

    /// Counts, in flat memory, what [`Topic::committed`] holds from an offset of each partition on.
    pub fn count_committed_from(&self, offsets: &[i64]) -> u64 {
        self.settle();
        let mut count = 0;
        self.scan("read_committed", |message| {
            count += u64::from(message.offset() >= offsets[message.partition() as usize]);
        });
        count
    }

    /// What a `read_committed` consumer gets now, short of any open transaction.
    pub fn committed_so_far(&self) -> Vec<Record> {
        self.collect("read_committed")
    }

    /// Everything in the log, open and aborted transactions included.
    pub fn uncommitted(&self) -> Vec<Record> {
        self.collect("read_uncommitted")
    }

    /// The end of each partition's log. Aborted records and transaction markers take offsets too.
    pub fn end_offsets(&self) -> Vec<i64> {
        let end = |partition| self.client.end_offset(&self.name, partition);
        self.partitions().map(end).collect()
    }

    /// Waits until the partitions' logs, committed or not, hold this many offsets together.
    pub fn wait_for_offsets(&self, offsets: i64) {
        wait_until(&format!("{offsets} offsets in {}", self.name), || {
            self.end_offsets().iter().sum::<i64>() >= offsets
        });
    }

    /// Whether a transaction, or a marker still on its way, holds `read_committed` consumers back.
    pub fn has_open_transaction(&self) -> bool {
        self.lags(&self.end_offsets())
    }

    /// Waits until every transaction so far has its markers.
    pub fn settle(&self) {
        let ends = self.end_offsets();
        let what = format!("the transactions on {} to end", self.name);
        wait_until(&what, || !self.lags(&ends));
    }

    pub fn delete(&self) {
        self.client.delete_topics(&[&self.name]);
    }

    fn partitions(&self) -> std::ops::Range<i32> {
        0..self.client.leaders(&self.name).len() as i32
    }

    fn consumer(&self, isolation: &str) -> BaseConsumer {
        let mut config = self.client.config();
        config
            .set("group.id", "never-joined")
            .set("isolation.level", isolation)
            .set("enable.auto.commit", "false")
            .set("enable.partition.eof", "true")
            .set("auto.offset.reset", "error")
            .set("check.crcs", "true")
            .set("fetch.wait.max.ms", "10")
            .set("fetch.queue.backoff.ms", "5");
        config.create().unwrap()
    }

    fn lags(&self, ends: &[i64]) -> bool {
        let mut ends = (0..).zip(ends);
        ends.any(|(partition, &end)| self.client.stable_offset(&self.name, partition) < end)
    }

    fn collect(&self, isolation: &str) -> Vec<Record> {
        let mut records = Vec::new();
        self.scan(isolation, |message| records.push(Record::from(message)));
        records.sort_by_key(|record| record.partition);
        records
    }

    fn scan(&self, isolation: &str, mut visit: impl FnMut(&BorrowedMessage)) {
        let consumer = self.consumer(isolation);
        let mut unfinished: Vec<_> = self.partitions().collect();
        let mut assignment = TopicPartitionList::new();
        for &partition in &unfinished {
            let added = assignment.add_partition_offset(&self.name, partition, Offset::Beginning);
            added.unwrap();
        }
        consumer.assign(&assignment).unwrap();
        let (start, mut last_error) = (Instant::now(), None);
        while !unfinished.is_empty() {
            match consumer.poll(Duration::from_millis(100)) {
                Some(Ok(message)) => visit(&message),
                Some(Err(KafkaError::PartitionEOF(partition))) => {
                    unfinished.retain(|&each| each != partition);
                }
                // A killed broker is reported here too, and its partitions move on.
                other => {
                    last_error = other.and_then(Result::err).or(last_error);
                    let name = &self.name;
                    assert!(start.elapsed() < PATIENCE, "{name}: {last_error:?}");
                }
            }
        }
    }
}
