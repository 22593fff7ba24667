//! The loop that takes the parcels of a step in order and hands them to the sender.

use std::time::Duration;

use super::Load;
use crate::config::CommitInterval;
use crate::delivery::{DeliveryError, JOURNAL_TAG};
use crate::job::audit::Audit;
use crate::job::convert::Parcel;
use crate::job::failure::Failure;
use crate::job::feed::Feed;
use crate::job::plan::StepPlan;
use crate::job::survey::needs_first_pass;

/// Receipts that wait for one slow partition may take this much, and then the load waits too.
const RECEIPT_MEMORY: usize = 6 << 20;
/// A chunk is committed once it has used this share of the transaction's timeout.
const SHARE_OF_TIMEOUT: u32 = 3;
/// A worker that is a little behind is no reason to send a batch that is not full.
const BRIEF_WAIT: Duration = Duration::from_millis(1);

impl Load<'_> {
    pub(super) fn send_step(&mut self, plan: &StepPlan, mut feed: Feed) -> Result<(), Failure> {
        let judges_totals = !needs_first_pass(self.job, plan, self.is_whole);
        let mut audit = Audit::new(plan, judges_totals, self.cursor.rejected);
        let (is_resumed, has_pipe) = (self.cursor.is_inside_step(), !plan.can_reread());
        self.sender
            .keep_acknowledgements(plan.step.receipts.is_some());
        loop {
            let mut parcel = self.next_parcel(&mut feed)?;
            self.open.counts.read += parcel.records_read();
            self.open.counts.omitted += parcel.omitted;
            self.control.advance(&parcel);
            // A signal to a whole pipeline ends the writer too, maybe in the middle of a record.
            let ends_pipe = has_pipe && (parcel.block.has_met_end || !parcel.has_block);
            if ends_pipe && !parcel.ends_step && self.control.was_stopped_by_now() {
                return Err(Failure::stopped());
            }
            let (job, targets, sender) = (self.job, &mut self.targets, &mut self.sender);
            audit.admit(&mut parcel, &mut self.router, &mut |topic| {
                targets.look_up(job, topic, true, sender)
            })?;
            if let Err(failure) = audit.check_limit() {
                // What came through a pipe cannot be read again, so the good records before are kept.
                if !plan.can_reread() && !self.is_transactional() {
                    parcel.cut_at_excess(audit.excess());
                    self.send_parcel(plan, &mut parcel)?;
                }
                return Err(failure);
            }
            audit.check_totals(&parcel)?;
            if parcel.has_block {
                self.send_parcel(plan, &mut parcel)?;
                self.commit_if_due()?;
            } else if parcel.ends_file {
                self.cursor.end_file();
            } else {
                break;
            }
            feed.give_back(parcel);
        }
        audit.conclude(is_resumed, self.report);
        if plan.step.receipts.is_some() {
            self.drain()?;
        }
        self.cursor.end_step();
        Ok(())
    }

    fn next_parcel(&mut self, feed: &mut Feed) -> Result<Box<Parcel>, Failure> {
        let mut wait = BRIEF_WAIT;
        loop {
            let is_stopping = self.control.stop.is_requested();
            if is_stopping
                && (self.is_transactional() || self.control.stop.is_urgent() || !feed.halt())
            {
                return Err(Failure::stopped());
            }
            let delay = self
                .throttle
                .as_ref()
                .map_or(Duration::ZERO, |throttle| throttle.delay());
            if !delay.is_zero()
                && !is_stopping
                && feed
                    .peek(Duration::ZERO)
                    .is_none_or(|parcel| parcel.has_block)
            {
                std::thread::sleep(delay.min(wait));
            } else if let Some(parcel) = feed.take(wait) {
                return Ok(parcel);
            }
            wait = self.sender.idle().map_err(|error| self.locate(error))?;
            self.write_receipts(false)?;
            self.commit_if_due()?;
        }
    }

    fn send_parcel(&mut self, plan: &StepPlan, parcel: &mut Parcel) -> Result<(), Failure> {
        self.outputs
            .write_rejects(self.cursor.step, plan, parcel, self.report)?;
        self.open.counts.rejected += parcel.bad.len() as u64;
        self.cursor.rejected += parcel.bad.len() as u64;
        let first_tag = self.next_tag;
        let is_new_file = self
            .origins
            .last()
            .is_none_or(|last| (last.1, last.2) != (self.cursor.step, parcel.file));
        if is_new_file && !parcel.block.is_empty() {
            self.origins.push((
                first_tag,
                self.cursor.step,
                parcel.file,
                parcel.block.number(0),
            ));
        }
        self.next_tag += parcel.block.len() as u64;
        self.open.records += parcel.block.len() as u64;
        self.open.messages += parcel.messages.messages.len() as u64;
        if let Some(throttle) = &mut self.throttle {
            throttle.charge(&parcel.messages);
        }
        if plan.step.receipts.is_some() {
            self.receipts
                .expect(&parcel.messages, &mut parcel.endings, first_tag);
        }
        self.sender.begin()?;
        self.sender
            .send(&parcel.messages, first_tag)
            .map_err(|error| self.locate(error))?;
        self.cursor.move_to(parcel.block.end);
        self.write_receipts(false)?;
        while self.receipts.memory() > RECEIPT_MEMORY {
            self.sender
                .await_answer()
                .map_err(|error| self.locate(error))?;
            self.write_receipts(false)?;
        }
        Ok(())
    }

    /// Waits for every acknowledgement, and writes the receipts.
    pub(super) fn drain(&mut self) -> Result<(), Failure> {
        self.sender.drain().map_err(|error| self.locate(error))?;
        self.write_receipts(true)
    }

    pub(super) fn write_receipts(&mut self, is_final: bool) -> Result<(), Failure> {
        self.receipts.acknowledge(self.sender.acknowledgements());
        while let Some(lines) = self.receipts.next_lines(is_final) {
            self.outputs.write_receipts(self.cursor.step, lines)?;
        }
        Ok(())
    }

    fn commit_if_due(&mut self) -> Result<(), Failure> {
        let (Some(interval), Some(age), Some(timeout)) = (
            self.job.commit_interval,
            self.sender.transaction_age(),
            self.sender.transaction_timeout(),
        ) else {
            return Ok(());
        };
        let is_due = match interval {
            CommitInterval::Records(records) => self.open.records >= records,
            CommitInterval::Time(time) => age >= time,
        };
        if is_due || age >= timeout / SHARE_OF_TIMEOUT {
            self.commit()
        } else {
            Ok(())
        }
    }

    /// Adds the file and the record to an error about one message.
    pub(super) fn locate(&self, mut error: DeliveryError) -> Failure {
        let tag = error.tag.filter(|&tag| tag != JOURNAL_TAG);
        let origin = self.origins.iter().rfind(|origin| Some(origin.0) <= tag);
        if let (Some(tag), Some(&(first_tag, step, file, first_number))) = (tag, origin) {
            let file = self.plan.steps[step].files[file].name();
            error.problem = format!(
                "{file}, record {} or one sent with it: {}",
                first_number + (tag - first_tag),
                error.problem
            );
        }
        error.into()
    }
}
