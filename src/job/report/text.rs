//! The report as a few lines for people.

use std::fmt;

use super::{Counts, Outcome, Report};

/// The text lists this many topics, and this many partitions of each. The JSON lists all.
const LINES_SHOWN: usize = 8;

impl Report {
    fn verb(&self) -> &'static str {
        match self.outcome {
            Outcome::Previewed => "shown",
            _ if self.acknowledged => "delivered",
            _ => "sent",
        }
    }

    /// What a failure leaves in Kafka, and what a rerun would do.
    fn what_stands(&self) -> String {
        let Counts {
            delivered,
            in_doubt,
            ..
        } = self.records;
        let standing = delivered + self.delivered_earlier.unwrap_or_default();
        let mut text = match (standing, &self.load_id, self.delivered_earlier) {
            (0, Some(_), None) => "nothing from this run".to_owned(),
            (0, ..) if in_doubt == 0 => "nothing".to_owned(),
            (0, ..) => "nothing for certain".to_owned(),
            _ => counted(standing, "record"),
        };
        if in_doubt > 0 {
            text += &format!(", and {} in doubt", grouped(in_doubt));
        }
        match &self.load_id {
            _ if standing + in_doubt == 0 => text,
            Some(_) => {
                text + "; a rerun with this -LID goes on from the checkpoint and doubles nothing"
            }
            None => text + "; a rerun would send them again",
        }
    }

    fn write_topics(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let topics: Vec<_> = self
            .partitions
            .chunk_by(|one, next| one.topic == next.topic)
            .collect();
        for partitions in topics.iter().take(LINES_SHOWN) {
            let records = counted(partitions.iter().map(|entry| entry.records).sum(), "record");
            let spread = counted(partitions.len() as u64, "partition");
            write!(
                out,
                "\n  topic {}: {records} in {spread}",
                partitions[0].topic
            )?;
            if topics.len() > 1 || partitions.len() > LINES_SHOWN {
                continue;
            }
            for entry in *partitions {
                write!(
                    out,
                    "\n    partition {}: {}",
                    entry.partition,
                    counted(entry.records, "record")
                )?;
                match entry.first_offset.zip(entry.last_offset) {
                    Some((only, last)) if only == last => write!(out, ", offset {only}")?,
                    Some((first, last)) => write!(out, ", offsets {first} to {last}")?,
                    None => {}
                }
            }
        }
        match topics.len().saturating_sub(LINES_SHOWN) {
            0 => Ok(()),
            more => write!(
                out,
                "\n  and {}, which -RPT lists",
                counted(more as u64, "more topic")
            ),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(failure) = &self.failure {
            writeln!(out, "{failure}")?;
        }
        let headline = match self.outcome {
            _ if self.failure.is_some() => "failed".to_owned(),
            Outcome::AlreadyLoaded => "already loaded".to_owned(),
            _ => format!(
                "{} {}",
                counted(self.records.delivered, "record"),
                self.verb()
            ),
        };
        let seconds = self.milliseconds as f64 / 1000.0;
        writeln!(
            out,
            "{}: {headline} ({seconds:.2} s, return code {})",
            self.label, self.code as u8
        )?;
        let Counts {
            read,
            delivered,
            rejected,
            omitted,
            in_doubt,
            not_sent,
        } = self.records;
        let [read, delivered, rejected, omitted, in_doubt, not_sent] =
            [read, delivered, rejected, omitted, in_doubt, not_sent].map(grouped);
        let verb = self.verb();
        write!(
            out,
            "  {read} read = {delivered} {verb} + {rejected} rejected + {omitted} omitted + {in_doubt} in doubt + {not_sent} not sent"
        )?;
        self.write_topics(out)?;
        if let (Some(id), 1..) = (&self.transactional_id, self.commits) {
            write!(
                out,
                "\n  {} committed as {id}",
                counted(self.commits, "transaction")
            )?;
        }
        if self.outcome == Outcome::Failed {
            write!(out, "\n  stands in Kafka: {}", self.what_stands())?;
        }
        if self.rehearsal && self.outcome != Outcome::Previewed {
            write!(
                out,
                "\n  a rehearsal on the embedded cluster: nothing was kept"
            )?;
        }
        self.notices
            .iter()
            .try_for_each(|notice| write!(out, "\n  notice: {notice}"))
    }
}

fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

pub fn counted(number: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(number),
        if number == 1 { "" } else { "s" }
    )
}
