//! The binary header that the adapter puts before a payload (`-HDR`).

use std::ops::Range;

use super::envelope::HeaderList;
use super::{BadRecord, NodeId, OwnPart, Tree};

/// Ranges are of the record. A negative size or number in the header is `None` here.
#[derive(Clone, Debug, Default)]
pub struct AdapterHeader {
    key: Option<Range<usize>>,
    topic: Option<Range<usize>>,
    partition: Option<i32>,
    timestamp: Option<i64>,
    pairs: Range<usize>,
    /// Where the payload starts.
    pub end: usize,
}

struct Cursor<'a> {
    /// The record, up to the end of the section that is being read.
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn overrun(&self, what: &str) -> BadRecord {
        let reason =
            format!("the adapter header's {what} runs past the end; check -HDR and -RECFM");
        BadRecord::new(reason).at_offset(self.at)
    }

    fn array<const N: usize>(&mut self, what: &str) -> Result<[u8; N], BadRecord> {
        let array = self.bytes[self.at..].first_chunk();
        let array = *array.ok_or_else(|| self.overrun(what))?;
        self.at += N;
        Ok(array)
    }

    fn int32(&mut self, what: &str) -> Result<i32, BadRecord> {
        self.array(what).map(i32::from_be_bytes)
    }

    fn sized(&mut self, what: &str) -> Result<Option<Range<usize>>, BadRecord> {
        let Ok(size) = usize::try_from(self.int32(what)?) else {
            return Ok(None);
        };
        if size > self.bytes.len() - self.at {
            return Err(self.overrun(what));
        }
        self.at += size;
        Ok(Some(self.at - size..self.at))
    }
}

impl AdapterHeader {
    pub fn parse(record: &[u8], version: u8) -> Result<Self, BadRecord> {
        let mut cursor = Cursor {
            bytes: record,
            at: 0,
        };
        let stated_size = cursor.int32("size")?;
        let stated_version = cursor.int32("version")?;
        if stated_version != i32::from(version) {
            return Err(wrong_version(stated_version, version));
        }
        let mut header = Self {
            key: cursor.sized("key")?,
            ..Self::default()
        };
        if version >= 2 {
            header.topic = cursor.sized("topic")?.filter(|name| !name.is_empty());
            header.partition = Some(cursor.int32("partition")?).filter(|&number| number >= 0);
            cursor.array::<8>("offset")?;
            let timestamp = i64::from_be_bytes(cursor.array("timestamp")?);
            header.timestamp = Some(timestamp).filter(|&time| time >= 0);
        }
        if version >= 3 {
            header.pairs = cursor.sized("section of headers")?.unwrap_or_default();
        }
        header.end = cursor.at;

        let size = header.end as i64 - 4;
        // The vendor's formula for version 3 leaves out the size field of the section of headers.
        let shortfall = size - i64::from(stated_size);
        if shortfall != 0 && (version, shortfall) != (3, 4) {
            let reason = format!(
                "the adapter header's fields take {size} bytes, which is not the size that it states"
            );
            return Err(BadRecord::new(reason).at_offset(0));
        }
        Ok(header)
    }

    pub fn get(&self, part: OwnPart, record: &[u8], tree: &mut Tree) -> Result<NodeId, BadRecord> {
        let node = match part {
            OwnPart::Key => self.key.clone().map(|key| tree.bytes(&record[key])),
            OwnPart::Value => Some(tree.bytes(&record[self.end..])),
            OwnPart::Topic => match self.topic.clone() {
                Some(topic) => Some(tree.text(name_at(record, topic)?)),
                None => None,
            },
            OwnPart::Partition => self.partition.map(|partition| tree.integer(partition)),
            OwnPart::Timestamp => self.timestamp.map(|time| {
                let digits = tree.store(itoa::Buffer::new().format(time));
                tree.instant_since(digits.start)
            }),
            OwnPart::Headers => Some(self.headers(record, tree)?),
        };
        Ok(node.unwrap_or_else(|| tree.null()))
    }

    fn headers(&self, record: &[u8], tree: &mut Tree) -> Result<NodeId, BadRecord> {
        let list = HeaderList::new(tree);
        let mut cursor = Cursor {
            bytes: &record[..self.pairs.end],
            at: self.pairs.start,
        };
        while cursor.at < self.pairs.end {
            let start = cursor.at;
            let nameless = || BadRecord::new("a header in the adapter header has no name");
            let name = cursor.sized("header name")?;
            let name = name.ok_or_else(|| nameless().at_offset(start))?;
            let name = tree.text(name_at(record, name)?);
            let value = match cursor.sized("header value")? {
                Some(value) => tree.bytes(&record[value]),
                None => tree.null(),
            };
            list.push(tree, name, value);
        }
        Ok(list.node)
    }
}

fn name_at(record: &[u8], range: Range<usize>) -> Result<&str, BadRecord> {
    let start = range.start;
    str::from_utf8(&record[range])
        .map_err(|_| BadRecord::new("a name in the adapter header is not UTF-8").at_offset(start))
}

#[cold]
fn wrong_version(stated: i32, expected: u8) -> BadRecord {
    let reason = match (stated, stated.swap_bytes()) {
        (1..=3, _) => {
            format!("the adapter header has version {stated}, not {expected}; write -HDR {stated}")
        }
        (_, 1..=3) => "the adapter header is little-endian, and must be big-endian".to_owned(),
        _ => "the record does not start with an adapter header; leave out -HDR if it has none"
            .to_owned(),
    };
    BadRecord::new(reason).at_offset(4)
}
