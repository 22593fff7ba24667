//! From settings to a sender that is ready, with as long a transaction as the cluster allows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::error::RDKafkaErrorCode as Code;

use super::error::{Cause, DeliveryError, Fault};
use super::ffi::TransactionCall;
use super::sender::{Sender, TICK};
use super::settings::ProducerSettings;
use super::stop::Stop;
use super::tuning::Tuning;
use crate::message::MessageBlock;

/// The default of the brokers' `transaction.max.timeout.ms`.
const USUAL_TIMEOUT_CAP: Duration = Duration::from_secs(900);
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);

/// What is known of a load before it starts.
#[derive(Clone, Copy, Default)]
pub struct Outlook<'a> {
    pub first_topic: Option<&'a str>,
    /// Messages like those to come, for the size of compressed batches.
    pub sample: Option<&'a MessageBlock>,
    /// Whether it is worth asking if the cluster allows a longer transaction than usual.
    pub may_be_long: bool,
}

impl Sender {
    /// With a transactional id, this fences earlier runs and ends what they left open.
    pub fn connect(
        settings: &Arc<ProducerSettings>,
        outlook: Outlook,
        stop: &Stop,
    ) -> Result<Self, DeliveryError> {
        let mut tries_left = settings.reconnect.times;
        loop {
            match Self::connect_once(settings, outlook, stop) {
                Err(error) if error.cause == Cause::Outage && tries_left > 0 => {
                    log::warn!("{}; trying again ({tries_left} left)", error.problem);
                    tries_left -= 1;
                }
                outcome => return outcome,
            }
            let paused = Instant::now();
            while paused.elapsed() < settings.reconnect.pause {
                if stop.is_requested() {
                    return Err(DeliveryError::stopped());
                }
                std::thread::sleep(TICK);
            }
        }
    }

    fn connect_once(
        settings: &Arc<ProducerSettings>,
        outlook: Outlook,
        stop: &Stop,
    ) -> Result<Self, DeliveryError> {
        let mut tuning = Tuning::new(settings, outlook.sample);
        let transaction = settings.transaction();
        tuning.transaction_timeout =
            transaction.map(|transaction| transaction.timeout.unwrap_or(USUAL_TIMEOUT_CAP));
        let mut sender = Self::open(settings, tuning, stop)?;
        let broker = sender.greet(outlook.first_topic)?;
        log::info!("connected to broker {broker}");
        let Some(transaction) = transaction else {
            return Ok(sender);
        };
        let is_free = transaction.timeout.is_none();
        if is_free
            && outlook.may_be_long
            && let Some(cap) = sender.timeout_cap(broker)
        {
            sender.set_timeout(cap)?;
        }
        loop {
            let timeout = sender.transaction_timeout().unwrap_or_default();
            match sender.initialise()? {
                Ok(()) => return Ok(sender),
                Err(fault)
                    if fault.code == Code::InvalidTransactionTimeout
                        && is_free
                        && timeout > SHORTEST_TIMEOUT =>
                {
                    // This client is dead, and cannot ask.
                    sender.reopen(sender.tuning.clone())?;
                    let cap = sender.timeout_cap(broker).filter(|&cap| cap < timeout);
                    sender.set_timeout(cap.unwrap_or(timeout / 2))?;
                }
                Err(fault) => return Err(sender.explain(fault, None)),
            }
        }
    }

    fn timeout_cap(&self, broker: i32) -> Option<Duration> {
        let settings = self.client.settings_if_known(None, broker)?;
        settings
            .get("transaction.max.timeout.ms")?
            .parse()
            .ok()
            .map(Duration::from_millis)
    }

    fn set_timeout(&mut self, timeout: Duration) -> Result<(), DeliveryError> {
        let transaction_timeout = Some(timeout.max(SHORTEST_TIMEOUT));
        if transaction_timeout == self.tuning.transaction_timeout {
            return Ok(());
        }
        self.reopen(Tuning {
            transaction_timeout,
            ..self.tuning.clone()
        })
    }

    /// While a crashed run's transaction is being aborted, librdkafka asks again only after
    /// 500 ms, but each new call asks at once. So the calls are short.
    fn initialise(&self) -> Result<Result<(), Fault>, DeliveryError> {
        let (doing, started) = ("waiting for the transaction coordinator", Instant::now());
        self.client.persist(doing, TICK, |wait| {
            self.client.native.transaction(
                TransactionCall::Init,
                wait.min(TICK + started.elapsed() / 4),
            )
        })
    }

    /// Starts over with a new producer epoch, which ends the open transaction one way or the other.
    pub fn renew(&mut self) -> Result<(), DeliveryError> {
        self.reopen(self.tuning.clone())?;
        if self.transaction_timeout().is_none() {
            return Ok(());
        }
        self.initialise()?
            .map_err(|fault| self.explain(fault, None))
    }

    pub fn check_not_fenced(&self) -> Result<(), DeliveryError> {
        let error = self
            .client
            .fatal_fault()
            .map(|fault| self.explain(fault, None));
        error
            .filter(|error| error.cause == Cause::Fenced)
            .map_or(Ok(()), Err)
    }
}
