//! Judges a trial by its input, a `read_committed` consumer and the files. It reads no checkpoint.

use std::collections::BTreeMap;

use serde_json::Value;

use super::extract::{Extract, HEADER, Row};
use crate::rig::topic::Record;
use crate::support::Run;

pub type Judgement = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($complaint:tt)+) => {
        if !$holds {
            return Err(format!($($complaint)+));
        }
    };
}

/// How one run ended, and what was done to it.
#[derive(Debug)]
pub struct Ending {
    pub run: Run,
    pub was_killed: bool,
    /// Another copy of the job ran at the same time.
    pub had_rival: bool,
    /// Texts of which one makes code 12 true, given what was done.
    pub excuses: &'static [&'static str],
}

impl Ending {
    pub fn is_success(&self) -> bool {
        matches!(self.run.code, Some(0 | 4))
    }

    pub fn report(&self) -> Value {
        self.run.lines().pop().unwrap_or_default()
    }

    /// The input is sound and there is a load id, so 8 and 20 are never true.
    pub fn check_code(&self) -> Judgement {
        let is_possible = match self.run.code {
            None => self.was_killed,
            Some(12) => {
                let problem = self.report()["failure"]["problem"].to_string();
                self.excuses.iter().any(|text| problem.contains(text))
            }
            Some(code) => matches!(code, 0 | 4 | 16),
        };
        require!(is_possible, "nothing explains this end: {self:#?}");
        Ok(())
    }
}

#[derive(PartialEq, Eq)]
pub struct Files {
    pub receipts: String,
    /// Each step's rejects and their reasons.
    pub rejects: [(String, String); 2],
}

/// For the moment at which a run has first ended with 0 or 4.
pub fn check(extract: &Extract, log: &[Record], files: &Files, endings: &[Ending]) -> Judgement {
    let places = check_log(extract, log)?;
    check_receipts(extract, &places, &files.receipts)?;
    for (step, (rejects, reasons)) in files.rejects.iter().enumerate() {
        let bad: Vec<_> = extract.bad().filter(|row| row.step == step).collect();
        check_rejects(&bad, rejects, reasons)?;
    }
    check_reports(extract, log, endings)
}

/// Returns the record of each row.
fn check_log<'a>(
    extract: &Extract,
    log: &'a [Record],
) -> Result<BTreeMap<usize, &'a Record>, String> {
    let (mut places, mut latest) = (BTreeMap::new(), BTreeMap::new());
    for record in log {
        let id: usize = record.value_text().parse().unwrap();
        let row = &extract.rows[id];
        require!(
            !row.is_bad && row.account == record.key_text(),
            "{record:?} is no good row"
        );
        require!(places.insert(id, record).is_none(), "row {id} is doubled");
        let before = latest.insert(record.partition, id);
        require!(before < Some(id), "row {id} follows {before:?}");
    }
    for row in extract.good() {
        require!(places.contains_key(&row.id), "row {} is lost", row.id);
    }
    Ok(places)
}

fn check_receipts(extract: &Extract, places: &BTreeMap<usize, &Record>, text: &str) -> Judgement {
    let mut lines = text.split_inclusive('\n');
    for row in extract.good() {
        let (line, record) = (lines.next().unwrap_or_default(), places[&row.id]);
        let receipt: Value = serde_json::from_str(line).unwrap_or_default();
        let expected = [row.id as i64, record.partition.into(), record.offset];
        let found = ["/original/id", "/kafka_partition", "/kafka_offset"]
            .map(|path| receipt.pointer(path)?.as_str()?.parse().ok());
        require!(
            found == expected.map(Some) && line.ends_with('\n'),
            "the receipt for row, partition and offset {expected:?} is {line:?}"
        );
    }
    require!(lines.next().is_none(), "there are too many receipts");
    Ok(())
}

fn check_rejects(bad: &[&Row], rejects: &str, reasons: &str) -> Judgement {
    let rows: String = bad.iter().map(|row| &*row.line).collect();
    let header = if rows.is_empty() { "" } else { HEADER };
    require!(
        rejects == format!("{header}{rows}"),
        "the rejects are\n{rejects}instead of\n{rows}"
    );
    let mut pairs = reasons.lines().zip(bad);
    require!(
        reasons.lines().count() == bad.len()
            && pairs.all(|(line, row)| line.starts_with(&row.place)),
        "the reasons do not fit the rejects:\n{reasons}"
    );
    Ok(())
}

/// Each report must agree with the log, and with what the next run found to be standing.
fn check_reports(extract: &Extract, log: &[Record], endings: &[Ending]) -> Judgement {
    let mut standing = 0..=0;
    for ending in endings {
        let report = ending.report();
        let Some(code) = ending.run.code else {
            standing = *standing.start()..=u64::MAX;
            continue;
        };
        let count = |name: &str| report["records"][name].as_u64().unwrap();
        let (delivered, in_doubt) = (count("delivered"), count("in_doubt"));
        let others = count("rejected") + count("omitted") + count("not_sent");
        require!(
            report["code"] == code && count("read") == delivered + in_doubt + others,
            "this does not add up: {report}"
        );
        let mut found = 0;
        for entry in report["partitions"].as_array().unwrap() {
            let offsets = entry["first_offset"].as_i64()..=entry["last_offset"].as_i64();
            let is_within = |record: &&Record| {
                entry["partition"] == record.partition && offsets.contains(&Some(record.offset))
            };
            found += log.iter().filter(is_within).count() as u64;
        }
        require!(found == delivered, "{found} records are there: {report}");
        let Some(earlier) = report["delivered_earlier"].as_u64() else {
            continue;
        };
        if ending.is_success() {
            let has_news = extract.bad().count() > 0 || report["outcome"] == "already_loaded";
            require!(
                earlier + delivered == extract.good().count() as u64 && (code == 4) == has_news,
                "this is no true account of the load: {report}"
            );
        }
        if ending.had_rival {
            standing = *standing.start()..=u64::MAX;
            continue;
        }
        require!(
            standing.contains(&earlier),
            "earlier reports left {standing:?} records standing: {report}"
        );
        standing = earlier + delivered..=earlier + delivered + in_doubt;
    }
    Ok(())
}
