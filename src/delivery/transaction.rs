//! Beginning and ending transactions, where "unknown" is an outcome of its own.

use std::time::{Duration, Instant};

use super::error::{Cause, DeliveryError, Fault};
use super::ffi::TransactionCall;
use super::sender::{Sender, TICK};

/// librdkafka waits longer than this before it repeats a request whose reply was lost.
const SINGLE_REQUEST: Duration = Duration::from_millis(75);

/// About how long a near coordinator needs to finish a commit after it has answered. A transaction
/// that begins sooner is turned away, and librdkafka then waits 20 ms.
const MARKER_PAUSE: Duration = Duration::from_micros(1500);

pub enum Commit {
    /// After a lost connection, a late copy of the request could end the next transaction too.
    Done {
        needs_renewal: bool,
    },
    /// Certainly not committed.
    Refused(DeliveryError),
    InDoubt(DeliveryError),
}

impl Sender {
    pub fn transaction_timeout(&self) -> Option<Duration> {
        self.tuning.transaction_timeout
    }

    /// How long the open transaction has been open.
    pub fn transaction_age(&self) -> Option<Duration> {
        self.transaction_began.map(|began| began.elapsed())
    }

    /// Does nothing without a transactional id, or inside a transaction.
    pub fn begin(&mut self) -> Result<(), DeliveryError> {
        if self.transaction_timeout().is_some() && self.transaction_began.is_none() {
            if let Some(ready_at) = self.ready_at.take() {
                std::thread::sleep(ready_at.saturating_duration_since(Instant::now()));
            }
            let outcome = self
                .client
                .native
                .transaction(TransactionCall::Begin, Duration::ZERO);
            outcome.map_err(|fault| self.explain(fault, None))?;
            self.transaction_began = Some(Instant::now());
        }
        Ok(())
    }

    /// A signal does not end the wait for the reply, since that would leave the outcome unknown.
    pub fn commit(&mut self) -> Commit {
        if let Err(error) = self.drain() {
            return Commit::Refused(error);
        }
        if self.transaction_began.is_none() {
            return Commit::Done {
                needs_renewal: false,
            };
        }
        let (started, complaints) = (Instant::now(), self.client.complaint_count());
        let limit = self.client.settings.block_timeout;
        loop {
            let outcome = self
                .client
                .native
                .transaction(TransactionCall::Commit, TICK * 5);
            self.client
                .serve(Duration::ZERO, |report| self.window.book(report));
            let was_disturbed = self.client.complaint_count() > complaints;
            match outcome {
                Ok(()) => {
                    self.transaction_began = None;
                    self.ready_at = Some(Instant::now() + MARKER_PAUSE);
                    return Commit::Done {
                        needs_renewal: was_disturbed,
                    };
                }
                Err(fault) if fault.may_pass() && self.client.stop.is_urgent() => {
                    return Commit::InDoubt(DeliveryError::stopped());
                }
                Err(fault) if fault.may_pass() && started.elapsed() >= limit => {
                    return Commit::InDoubt(
                        self.client
                            .timed_out("waiting for the reply to the commit", limit),
                    );
                }
                Err(fault) if fault.may_pass() => {}
                // The refusal may answer a repeat of a request that had worked.
                Err(fault) if was_disturbed || started.elapsed() > SINGLE_REQUEST => {
                    return Commit::InDoubt(self.explain(fault, None));
                }
                Err(fault) => return Commit::Refused(self.explain(fault, None)),
            }
        }
    }

    /// Frees the consumers that the open transaction holds back. Unless a commit was tried, its
    /// records never become visible, whether or not this succeeds.
    pub fn abort(&mut self, patience: Duration) -> Result<(), DeliveryError> {
        let started = Instant::now();
        while self.transaction_began.is_some() {
            // The call waits for reports that only this thread can poll, so it starts short.
            let slice = (started.elapsed() / 4).clamp(Duration::from_millis(2), TICK * 5);
            let outcome = self
                .client
                .native
                .transaction(TransactionCall::Abort, slice);
            self.client
                .serve(Duration::ZERO, |report| self.window.book(report));
            match outcome {
                Ok(()) => self.transaction_began = None,
                Err(fault) if !fault.may_pass() => return Err(self.explain(fault, None)),
                Err(_) if started.elapsed() > patience || self.client.stop.is_urgent() => {
                    return Err(self.client.timed_out("aborting the transaction", patience));
                }
                Err(_) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        Ok(())
    }

    /// Why the transaction has failed, once a message was purged or refused for that reason.
    /// librdkafka tells it only to a commit, which it cannot start in that state.
    pub(super) fn transaction_fault(&self) -> Option<Fault> {
        self.transaction_began?;
        let fault = self
            .client
            .native
            .transaction(TransactionCall::Commit, TICK * 5)
            .err()?;
        (fault.needs_abort || fault.fatal).then_some(fault)
    }

    /// The timeout, if the open transaction has outlasted it.
    pub fn expired_after(&self) -> Option<Duration> {
        self.transaction_timeout()
            .filter(|&timeout| self.transaction_age() >= Some(timeout))
    }

    /// The coordinator ends an overdue transaction by fencing it, as another run would.
    pub(super) fn blame_expiry(&self, error: DeliveryError) -> DeliveryError {
        match (self.expired_after(), error.cause) {
            (Some(timeout), Cause::Fenced | Cause::Passing) => DeliveryError::new(
                Cause::Fenced,
                format!(
                    "the load is too long for one transaction, which expired after {} ms",
                    timeout.as_millis()
                ),
                "commit in chunks with -CI (on files, with -LID), or raise transaction.timeout.ms \
                 and the brokers' transaction.max.timeout.ms",
            ),
            _ => error,
        }
    }
}
