//! The record batches in a broker's log, read by Kafka's documented format.

use std::fs;

use crate::rig::cluster::Cluster;
use crate::rig::topic::Topic;

const CODECS: [&str; 5] = ["none", "gzip", "snappy", "lz4", "zstd"];
const CODEC_BITS: u8 = 0x07;
const TRANSACTIONAL_BIT: u8 = 0x10;
const CONTROL_BIT: u8 = 0x20;

#[derive(Debug)]
pub struct Batch {
    pub bytes: usize,
    pub records: usize,
    pub codec: &'static str,
    pub is_idempotent: bool,
    pub is_transactional: bool,
}

/// Those of the first partition, without transaction markers. There is at least one.
pub fn batches(cluster: &Cluster, topic: &Topic) -> Vec<Batch> {
    topic.settle();
    let segment = fs::read(cluster.segment(&topic.name, 0)).unwrap();
    let (mut rest, mut batches) = (&segment[..], Vec::new());
    while !rest.is_empty() {
        let int = |at: usize| i32::from_be_bytes(*rest[at..].first_chunk().unwrap());
        let (bytes, attributes) = (12 + int(8) as usize, rest[22]);
        if attributes & CONTROL_BIT == 0 {
            batches.push(Batch {
                bytes,
                records: int(57) as usize,
                codec: CODECS[usize::from(attributes & CODEC_BITS)],
                is_idempotent: rest[43..51] != (-1_i64).to_be_bytes(),
                is_transactional: attributes & TRANSACTIONAL_BIT != 0,
            });
        }
        rest = &rest[bytes..];
    }
    assert!(!batches.is_empty(), "nothing is stored");
    batches
}
