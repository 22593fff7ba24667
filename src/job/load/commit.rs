//! Ends a chunk, one way or the other, so that Kafka, the checkpoint, the files and the counts agree.

use std::time::Duration;

use super::{Chunk, Load};
use crate::delivery::{Cause, Commit, DeliveryError, Tally};
use crate::job::checkpoint::{Checkpoint, Mark};
use crate::job::failure::Failure;
use crate::job::receipts::Receipts;
use crate::job::report::Counts;

/// How long a failing job goes on to end its transaction, or to learn the fate of its messages.
const FAREWELL: Duration = Duration::from_secs(10);
/// The same, when the cluster has been silent for a whole -PTO already.
const FAREWELL_AFTER_OUTAGE: Duration = Duration::from_secs(1);

impl Load<'_> {
    pub(super) fn begin_chunk(&mut self) {
        self.open = Chunk::default();
        if self.is_transactional() {
            self.outputs.begin(&self.committed.next_stamp(&self.run));
        }
    }

    /// Without a transaction, this waits for the acknowledgements and books them.
    pub(super) fn commit(&mut self) -> Result<(), Failure> {
        let is_last = self.cursor.step == self.plan.steps.len();
        self.drain()?;
        if let Some(file) = self
            .plan
            .steps
            .get(self.cursor.step)
            .and_then(|step| step.files.get(self.cursor.file))
        {
            file.check_unchanged()?;
        }
        if is_last {
            self.targets.check_ids(&mut self.sender)?;
        }
        let tally = self.take_tally();
        let acknowledged: u64 = tally.partitions.iter().map(|entry| entry.2.messages).sum();
        if acknowledged != self.open.messages {
            let problem = format!(
                "{acknowledged} acknowledgements came for {} messages",
                self.open.messages
            );
            return Err(Failure::try_again(problem));
        }
        let next = self.next_checkpoint(&tally, is_last);
        let mut needs_renewal = false;
        if self.is_transactional() {
            self.outputs.seal()?;
            // An empty file is often a mistake, and the real one may follow under the same id.
            if self.job.restart.is_some() && next.delivered + next.rejected > 0 {
                self.sender.write_journal(
                    &self.job.checkpoint_topic,
                    &next.key(),
                    Some(&next.to_json()),
                )?;
            }
            let is_open = self.sender.transaction_age().is_some();
            match self.sender.commit() {
                Commit::Done {
                    needs_renewal: was_disturbed,
                } => needs_renewal = was_disturbed && !is_last,
                Commit::Refused(error) => return Err(self.locate(error)),
                Commit::InDoubt(error) => self.resolve_doubt(error, &next)?,
            }
            self.report.commits += u64::from(is_open);
            log::info!("committed {} records", next.delivered);
        }
        self.report.records.add(
            Counts {
                delivered: acknowledged,
                ..self.open.counts
            }
            .balanced(),
        );
        tally
            .partitions
            .iter()
            .for_each(|(topic, partition, stored)| self.placements.add(topic, *partition, *stored));
        self.committed = next;
        self.publish(is_last)?;
        if needs_renewal { self.renew() } else { Ok(()) }
    }

    fn take_tally(&mut self) -> Tally {
        let mut tally = self.sender.take_tally();
        tally
            .partitions
            .retain(|entry| *entry.0 != self.job.checkpoint_topic || self.job.restart.is_none());
        tally
    }

    fn next_checkpoint(&self, tally: &Tally, is_last: bool) -> Checkpoint {
        let mut next = self.committed.clone();
        next.stamp(next.next_stamp(&self.run));
        next.done = is_last && !self.plan.has_disabled_steps;
        next.cursor = self.cursor;
        next.mapping_digest = self.plan.mapping_digest(&self.cursor);
        next.delivered += self.open.messages;
        next.rejected += self.open.counts.rejected;
        next.omitted += self.open.counts.omitted;
        for (topic, partition, stored) in &tally.partitions {
            let target = next.targets.entry(topic.to_string()).or_default();
            target.topic_id = self.targets.id_of(topic);
            let end_offset = stored.offsets.map_or(0, |(_, last)| last + 1);
            target.partitions.insert(
                *partition,
                Mark {
                    end_offset,
                    timestamp: self.router.latest_timestamp(topic, *partition),
                },
            );
        }
        next
    }

    /// A new epoch makes the coordinator finish the transaction, and the checkpoint tells which way.
    fn resolve_doubt(&mut self, error: DeliveryError, next: &Checkpoint) -> Result<(), Failure> {
        self.open.is_in_doubt = true;
        // Taking the id back from a run that fenced this one would make the two evict each other.
        if self.job.restart.is_none() || matches!(error.cause, Cause::Fenced | Cause::Stopped) {
            return Err(error.into());
        }
        log::warn!("{}; asking the checkpoint", error.problem);
        let stored = self
            .sender
            .renew()
            .map_err(Failure::from)
            .and_then(|()| self.stored_checkpoint());
        let Ok(stored) = stored else {
            return Err(DeliveryError {
                cause: Cause::Outage,
                ..error
            }
            .into());
        };
        if stored == *next {
            self.open.is_in_doubt = false;
            return Ok(());
        }
        self.check_not_overtaken(&stored)?;
        self.open.is_in_doubt = false;
        Err(DeliveryError {
            cause: Cause::Passing,
            ..error
        }
        .into())
    }

    /// Goes on with a new producer epoch.
    pub(super) fn renew(&mut self) -> Result<(), Failure> {
        self.sender.renew()?;
        match self.job.restart {
            Some(_) => self.check_not_overtaken(&self.stored_checkpoint()?),
            None => Ok(()),
        }
    }

    fn check_not_overtaken(&self, stored: &Checkpoint) -> Result<(), Failure> {
        if (stored.delivered, stored.rejected, stored.done)
            == (
                self.committed.delivered,
                self.committed.rejected,
                self.committed.done,
            )
        {
            return Ok(());
        }
        Err(Failure::configuration(
            "fenced: another run with the same -TID has moved this load's checkpoint",
            "run the job once more when no other copy is running; it goes on from the checkpoint",
        ))
    }

    /// The records stand by now, so a failure here must not invite a second load.
    fn publish(&mut self, is_last: bool) -> Result<(), Failure> {
        let settled = if self.is_transactional() {
            self.outputs.settle(&self.committed)
        } else {
            Ok(())
        };
        self.begin_chunk();
        match settled {
            Err(failure) if is_last && self.job.restart.is_none() => {
                self.report
                    .warn(format!("the load is committed, but {}", failure.problem()));
                Ok(())
            }
            other => other,
        }
    }

    /// Returns what became of the open chunk's records, and whether its transaction is surely over.
    pub(super) fn give_up_chunk(&mut self, failure: &Failure, will_replay: bool) -> (Counts, bool) {
        let patience = match failure.cause {
            Some(Cause::Outage) => FAREWELL_AFTER_OUTAGE,
            _ if will_replay => self.job.producer.block_timeout,
            _ => FAREWELL.min(self.job.producer.block_timeout),
        };
        let Chunk {
            mut counts,
            messages,
            is_in_doubt,
            ..
        } = std::mem::take(&mut self.open);
        if !self.is_transactional() {
            // A fault of the input, or a signal, leaves the messages before it sound.
            if !matches!(failure.cause, None | Some(Cause::Stopped)) || self.sender.drain().is_err()
            {
                self.sender.abandon(patience);
            }
            if let Err(failure) = self.write_receipts(true) {
                self.report.notice(failure.problem());
            }
            let tally = self.take_tally();
            for (topic, partition, stored) in &tally.partitions {
                counts.delivered += stored.messages;
                self.placements.add(topic, *partition, *stored);
            }
            return (
                Counts {
                    in_doubt: tally.in_doubt,
                    ..counts
                }
                .balanced(),
                false,
            );
        }
        counts.rejected = 0;
        if is_in_doubt {
            // The spools stay for the rerun to settle.
            return (
                Counts {
                    in_doubt: messages,
                    ..counts
                }
                .balanced(),
                false,
            );
        }
        let aborted = self.sender.abort(patience);
        match &aborted {
            Err(error) if error.cause != Cause::Fenced && failure.cause != Some(Cause::Fenced) => self.report.notice(
                "the transaction could not be aborted: its records stay invisible, but read_committed consumers \
                 wait until a rerun, `kput reset` or its timeout",
            ),
            _ => {}
        }
        self.outputs.discard();
        self.receipts = Receipts::default();
        self.origins.clear();
        (counts.balanced(), aborted.is_ok())
    }
}
