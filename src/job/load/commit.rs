//! Ends a chunk, one way or the other, so that Kafka, the checkpoint, the files and the counts agree.

use std::time::Duration;

use super::{Chunk, Load};
use crate::delivery::{Cause, Commit, DeliveryError, Tally};
use crate::input::InputFile;
use crate::job::checkpoint::Checkpoint;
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
        let step = self.plan.steps.get(self.cursor.step);
        let is_last = step.is_none();
        // Between chunks, the checkpoint travels beside the last batches, unless receipts wait for those.
        if step.is_none_or(|step| step.step.receipts.is_some()) {
            self.drain()?;
        }
        match step.map(|step| step.files.get(self.cursor.file)) {
            Some(file) => file.into_iter().try_for_each(InputFile::check_unchanged)?,
            None => self.targets.check_ids(&mut self.sender)?,
        }
        let next = self.next_checkpoint(is_last);
        self.outputs.seal()?;
        // An empty file is often a mistake, and the real one may follow under the same id.
        if self.job.restart.is_some() && next.delivered + next.rejected > 0 {
            let (topic, json) = (&self.job.checkpoint_topic, next.to_json());
            let written = self.sender.write_journal(topic, &next.key(), Some(&json));
            written.map_err(|error| self.locate(error))?;
        }
        self.drain()?;
        let tally = self.take_tally();
        let delivered = tally.messages();
        if delivered != self.open.messages {
            let problem = format!(
                "{delivered} acknowledgements came for {} messages",
                self.open.messages
            );
            return Err(Failure::try_again(problem));
        }
        let needs_renewal = self.end_transaction(&next)? && !is_last;
        self.report.records.add(
            Counts {
                delivered,
                ..self.open.counts
            }
            .balanced(),
        );
        self.placements.add(&tally);
        self.committed = next;
        self.publish(is_last)?;
        if needs_renewal { self.renew() } else { Ok(()) }
    }

    /// Commits, if a transaction is open. Returns whether the next one needs a new producer.
    fn end_transaction(&mut self, next: &Checkpoint) -> Result<bool, Failure> {
        if self.sender.transaction_age().is_none() {
            return Ok(false);
        }
        let needs_renewal = match self.sender.commit() {
            Commit::Done { needs_renewal } => needs_renewal,
            Commit::Refused(error) => return Err(self.locate(error)),
            Commit::InDoubt(error) => self.resolve_doubt(error, next).map(|()| false)?,
        };
        self.report.commits += 1;
        log::info!("committed, with {} records in all", next.delivered);
        Ok(needs_renewal)
    }

    fn take_tally(&mut self) -> Tally {
        let mut tally = self.sender.take_tally();
        tally
            .partitions
            .retain(|entry| *entry.0 != self.job.checkpoint_topic || self.job.restart.is_none());
        tally
    }

    fn next_checkpoint(&self, is_last: bool) -> Checkpoint {
        let mut next = self.committed.clone();
        next.stamp(next.next_stamp(&self.run));
        next.done = is_last && !self.plan.has_disabled_steps;
        next.cursor = self.cursor;
        next.mapping_digest = self.plan.mapping_digest(&self.cursor);
        next.delivered += self.open.messages;
        next.rejected += self.open.counts.rejected;
        next.omitted += self.open.counts.omitted;
        for (topic, partition, end_offset) in self.sender.least_ends() {
            let target = next.targets.entry(topic.to_owned()).or_default();
            target.topic_id = self.targets.id_of(topic);
            let mark = target.partitions.entry(partition).or_default();
            mark.end_offset = mark.end_offset.max(end_offset);
            mark.timestamp = self.router.latest_timestamp(topic, partition);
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
            counts.delivered = tally.messages();
            self.placements.add(&tally);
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
            // With a load id, the spools stay for the rerun to settle.
            if let Err(failure) = self.outputs.set_aside() {
                self.report.notice(failure.problem());
            }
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
