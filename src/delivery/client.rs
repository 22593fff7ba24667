//! One librdkafka client: its creation, its events, and calls that are tried until a deadline.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use log::Level;
use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::types::RDKafkaType;
use secrecy::ExposeSecret;

use super::error::{Cause, DeliveryError, Fault};
use super::ffi::{self, Event, Native, Report};
use super::settings::{Cluster, ProducerSettings};
use super::stop::Stop;

/// The longest that one blocking call may hide a signal or a refused login.
const LONGEST_SLICE: Duration = Duration::from_secs(2);
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(10);

pub struct Client {
    pub native: Native,
    pub settings: Arc<ProducerSettings>,
    pub stop: Stop,
    /// Connection failures that security has not looked at yet.
    complaints: RefCell<Vec<String>>,
    last_complaint: RefCell<String>,
    complaint_count: Cell<u64>,
    token_error: RefCell<Option<DeliveryError>>,
}

impl Client {
    /// `own` are the properties of this client's role. The user's own override them.
    pub fn new(
        settings: &Arc<ProducerSettings>,
        kind: RDKafkaType,
        own: &[(&str, String)],
        stop: &Stop,
    ) -> Result<Self, DeliveryError> {
        let mut config = ClientConfig::new();
        config
            .set("client.id", &settings.client_id)
            .set("client.software.name", env!("CARGO_PKG_NAME"))
            .set("client.software.version", env!("CARGO_PKG_VERSION"))
            // A look at a mistyped topic must not create it.
            .set("allow.auto.create.topics", "false")
            // Each of these three would cost a small load more time than its records do.
            .set("enable.metrics.push", "false")
            .set("reconnect.backoff.ms", "20")
            .set("socket.nagle.disable", "true")
            .set("reconnect.backoff.max.ms", "1000");
        for (name, value) in own {
            config.set(*name, value);
        }
        for (name, value) in &settings.properties {
            config.set(name, value.expose_secret());
        }
        // librdkafka refuses to wait longer for one answer than the transaction may last.
        let number = |name| config.get(name).and_then(|value| value.parse::<u64>().ok());
        if let (Some(wait), Some(limit)) = (
            number("socket.timeout.ms"),
            number("transaction.timeout.ms"),
        ) {
            config.set("socket.timeout.ms", wait.min(limit).to_string());
        }
        config.set_log_level(match config.get("debug") {
            Some(_) => RDKafkaLogLevel::Debug,
            None => RDKafkaLogLevel::Info,
        });
        match &settings.cluster {
            Cluster::Embedded => {
                config.set("test.mock.num.brokers", "1");
            }
            Cluster::Servers(servers) => {
                config.set("bootstrap.servers", servers.join(","));
                for (name, value) in settings.security.properties() {
                    config.set(name, value.expose_secret());
                }
                for (name, value) in settings.security.environment() {
                    ffi::set_environment(name, &value);
                }
            }
        }
        let native = Native::new(&config, kind)
            .map_err(|error| DeliveryError::explain(&error.into(), None))?;
        let client = Self {
            native,
            settings: settings.clone(),
            stop: stop.clone(),
            complaints: RefCell::default(),
            last_complaint: RefCell::default(),
            complaint_count: Cell::new(0),
            token_error: RefCell::default(),
        };
        // The first event asks for the OAuth token, without which nothing connects.
        client.serve(Duration::ZERO, |_| {});
        client.native.connect_ahead();
        Ok(client)
    }

    pub fn is_embedded(&self) -> bool {
        self.settings.cluster == Cluster::Embedded
    }

    /// Waits for one event at most this long, then serves all that are there.
    pub fn serve(&self, mut wait: Duration, mut on_report: impl FnMut(Report)) {
        while let Some(event) = self.native.poll(std::mem::take(&mut wait)) {
            match event {
                Event::Report(report) => on_report(report),
                Event::Error(fault) if fault.code == Code::AllBrokersDown => {}
                Event::Error(fault) => self.note_complaint(fault.text),
                Event::Log {
                    level,
                    facility,
                    text,
                } => {
                    // These are passing troubles, and the report says so if one lasts.
                    let level = if level <= 4 && facility != "CONFWARN" {
                        Level::Info
                    } else {
                        Level::Debug
                    };
                    log::log!(target: "librdkafka", level, "{facility}: {text}");
                    if facility == "FAIL" {
                        self.note_complaint(text);
                    }
                }
                Event::TokenWanted => self.renew_token(),
            }
        }
    }

    fn note_complaint(&self, text: String) {
        let text = match text
            .strip_prefix("[thrd:")
            .and_then(|rest| rest.split_once("]: "))
        {
            Some((_, rest)) => rest.to_owned(),
            None => text,
        };
        self.complaint_count.set(self.complaint_count.get() + 1);
        let mut complaints = self.complaints.borrow_mut();
        if complaints.len() < 8 && !complaints.contains(&text) {
            complaints.push(text.clone());
        }
        *self.last_complaint.borrow_mut() = text;
    }

    /// How often a connection has failed so far.
    pub fn complaint_count(&self) -> u64 {
        self.complaint_count.get()
    }

    fn renew_token(&self) {
        let Some(source) = self.settings.security.token_source() else {
            return;
        };
        let outcome = match source.fetch() {
            Ok(token) => {
                let pairs = token.extensions.iter();
                let extensions: Vec<&str> = pairs
                    .flat_map(|(name, value)| [name.as_str(), value])
                    .collect();
                self.native
                    .set_token(
                        token.value.expose_secret(),
                        token.expires_ms,
                        &token.principal,
                        &extensions,
                    )
                    .map_err(|fault| {
                        let problem = format!("the OAuth token cannot be used: {}", fault.text);
                        DeliveryError::configuration(
                            problem,
                            "check the token endpoint, and this machine's clock",
                        )
                    })
            }
            Err(error) => {
                let cause = if error.is_outage {
                    Cause::Outage
                } else {
                    Cause::Configuration
                };
                Err(DeliveryError::new(cause, error.problem, error.fix))
            }
        };
        if outcome.is_err() {
            self.native.refuse_token();
        }
        *self.token_error.borrow_mut() = outcome.err();
    }

    /// Fails if the connections so far show that waiting cannot help.
    pub fn check_login(&self) -> Result<(), DeliveryError> {
        if let Some(error) = &*self.token_error.borrow()
            && error.cause == Cause::Configuration
        {
            return Err(error.clone());
        }
        let complaints = self.complaints.take();
        match complaints
            .iter()
            .find_map(|text| self.settings.security.diagnose(text))
        {
            Some(refusal) => Err(DeliveryError::configuration(refusal.problem, refusal.fix)),
            None => Ok(()),
        }
    }

    pub fn fatal_fault(&self) -> Option<Fault> {
        let (code, text) = self.native.client().fatal_error()?;
        Some(Fault {
            fatal: true,
            ..Fault::new(code, text)
        })
    }

    pub fn timed_out(&self, doing: &str, waited: Duration) -> DeliveryError {
        if let Some(error) = self.token_error.borrow().clone() {
            return error;
        }
        let mut problem = format!("timeout after {} ms while {doing}", waited.as_millis());
        match (
            self.last_complaint.borrow().as_str(),
            &self.settings.cluster,
        ) {
            ("", Cluster::Servers(servers)) => {
                problem += &format!(": no answer from {}", servers.join(","))
            }
            ("", Cluster::Embedded) => {}
            (complaint, _) => problem += &format!(": {complaint}"),
        }
        DeliveryError::outage(problem)
    }

    /// Repeats a call while its fault may pass. The outer error ends the wait; the inner is the cluster's answer.
    ///
    /// Each try gets twice the time of the one before, so that a slow network succeeds too.
    pub fn persist<T>(
        &self,
        doing: &str,
        first_slice: Duration,
        mut call: impl FnMut(Duration) -> Result<T, Fault>,
    ) -> Result<Result<T, Fault>, DeliveryError> {
        let (started, limit) = (Instant::now(), self.settings.block_timeout);
        let mut slice = first_slice;
        loop {
            let tried = Instant::now();
            let wait = slice
                .min(limit.saturating_sub(started.elapsed()))
                .max(PAUSE_BETWEEN_TRIES);
            match call(wait) {
                Err(fault) if fault.may_pass() => log::debug!("{doing}: {}", fault.text),
                answer => return Ok(answer),
            }
            // Reports stay queued for the sender: it settles them all before it makes such a call.
            self.serve(Duration::ZERO, |_| {
                debug_assert!(false, "a report came during a call")
            });
            self.check_login()?;
            if self.stop.is_requested() {
                return Err(DeliveryError::stopped());
            }
            if started.elapsed() >= limit {
                return Err(self.timed_out(doing, limit));
            }
            let pause = (started.elapsed() / 8).clamp(PAUSE_BETWEEN_TRIES, LONGEST_SLICE / 8);
            std::thread::sleep(pause.saturating_sub(tried.elapsed()));
            slice = (slice * 2).min(LONGEST_SLICE.max(started.elapsed() / 4));
        }
    }
}
