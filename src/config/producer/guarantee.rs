//! Acknowledgements, retries, idempotence and transactions: their rules, and their floor.

use std::time::Duration;

use super::setting::{Given, INT, Layer, Setting};
use super::written::Written;
use crate::command::{Exception, Name, Span};
use crate::config::job::Purpose;
use crate::delivery::{Acks, Guarantee, Idempotence, TransactionSettings};

/// A broker remembers this many batches of a producer.
const MAX_IDEMPOTENT_IN_FLIGHT: u32 = 5;
const IN_FLIGHT: &str = "max.in.flight.requests.per.connection";
const UNLIMITED: u32 = i32::MAX as u32;
const ACKS: [(&str, Acks); 4] = [
    ("0", Acks::None),
    ("1", Acks::Leader),
    ("all", Acks::All),
    ("-1", Acks::All),
];

pub struct Promise {
    pub guarantee: Guarantee,
    pub max_in_flight: Option<u32>,
    pub id_span: Option<Span>,
    /// In milliseconds, if it is written and there is a transaction.
    pub transaction_timeout: Option<(u64, Setting)>,
}

struct Asked {
    acks: Given<Acks>,
    retries: Given<u32>,
    idempotence: Given<bool>,
    id: Given<String>,
    in_flight: Given<u32>,
}

pub fn resolve(written: &mut Written, purpose: Purpose) -> Promise {
    let count = |range| move |it: &Setting| it.number(range).map(|number| number as u32);
    let asked = Asked {
        acks: written.read("acks", |it| it.choice(&ACKS)),
        retries: written.read("retries", count(0..=INT)),
        idempotence: written.read("enable.idempotence", Setting::flag),
        id: written.read("transactional.id", Setting::identifier),
        in_flight: written.read(IN_FLIGHT, count(1..=INT)),
    };
    let timeout = written.read("transaction.timeout.ms", count(1000..=INT));
    let sends_nothing = matches!(purpose, Purpose::Status | Purpose::Reset);
    for fault in asked.faults(sends_nothing) {
        written.findings.fault(fault);
    }

    let preserves_order = written.command(Name::PreserveOrder).is_some();
    let time = timeout.value().map(|ms| Duration::from_millis(ms.into()));
    let guarantee = asked.guarantee(preserves_order, time);
    asked.show(written, &guarantee);
    let mut transaction_timeout = None;
    match (timeout.both(), asked.id.setting()) {
        (Some((&ms, setting)), Some(_)) => {
            written
                .findings
                .show(setting.row().becomes(&setting.name, ms));
            transaction_timeout = Some((ms.into(), setting.clone()));
        }
        (Some((_, setting)), None) => written.ignore(setting, "there is no -TID"),
        (None, _) => {}
    }
    Promise {
        guarantee,
        max_in_flight: asked.max_in_flight(),
        id_span: asked.id.setting().map(|it| it.span.clone()),
        transaction_timeout,
    }
}

impl Asked {
    fn max_in_flight(&self) -> Option<u32> {
        const LIBRDKAFKA_LIMIT: u32 = 1_000_000;
        self.in_flight.value().map(|it| it.min(LIBRDKAFKA_LIMIT))
    }

    /// What turns idempotence on. In Java a transactional id does so by itself.
    fn idempotence_by(&self) -> Option<&Setting> {
        match &self.idempotence {
            Given::Yes(true, setting) => Some(setting),
            Given::No => self.id.setting().filter(|id| id.layer != Layer::Command),
            _ => None,
        }
    }

    /// Properties that ask for idempotence count on Java's defaults, not on the adapter's.
    fn has_java_defaults(&self) -> bool {
        let askers = [self.idempotence_by(), self.id.setting()];
        askers.iter().flatten().any(|it| it.layer != Layer::Command)
    }

    fn faults(&self, sends_nothing: bool) -> Vec<Exception> {
        let mut faults = Vec::new();
        if let Some((id, setting)) = self.id.both() {
            const RULE: &str = "-TID needs -EI, and an id that is not empty";
            if id.trim().is_empty() {
                let fix = "give the job an id that stays the same from run to run";
                faults.push(setting.fault("is empty").rule(RULE).fix(fix));
            }
            let is_decided = !matches!(self.idempotence, Given::Faulty);
            if is_decided && self.idempotence_by().is_none() && !sends_nothing {
                faults.push(self.lacks_idempotence(setting).rule(RULE));
            }
        }
        let Some(by) = self.idempotence_by().filter(|_| !sends_nothing) else {
            return faults;
        };
        let (acks, retries) = match self.has_java_defaults() {
            true => (Acks::All, UNLIMITED),
            false => (Acks::Leader, 0),
        };
        if self.retries.or_default(retries) == Some(0) {
            let fault = conflict(by, self.retries.setting(), "-RET is 0 by default");
            let fix = fix(self.retries.setting(), "-RET", "3");
            faults.push(fault.rule("-EI needs -RET above 0").fix(fix));
        }
        if self.acks.or_default(acks).is_some_and(|it| it != Acks::All) {
            let fault = conflict(by, self.acks.setting(), "-ACK is 1 by default");
            let fix = fix(self.acks.setting(), "-ACK", "all");
            faults.push(fault.rule("-EI needs -ACK -1 or all").fix(fix));
        }
        if self.in_flight.value() > Some(MAX_IDEMPOTENT_IN_FLIGHT) {
            let fault = conflict(by, self.in_flight.setting(), "");
            let fix = fix(self.in_flight.setting(), IN_FLIGHT, "5");
            faults.push(
                fault
                    .rule("-EI allows at most 5 requests in flight")
                    .fix(fix),
            );
        }
        faults
    }

    fn lacks_idempotence(&self, id: &Setting) -> Exception {
        if let Some(off) = self.idempotence.setting() {
            return conflict(id, Some(off), "").fix(fix(Some(off), "-EI", "true"));
        }
        // The fix names what the other rules will ask for next.
        let mut missing = String::from("-EI");
        if self
            .acks
            .or_default(Acks::Leader)
            .is_some_and(|it| it != Acks::All)
        {
            missing.push_str(" -ACK all");
        }
        if self.retries.or_default(0) == Some(0) {
            missing.push_str(" -RET 3");
        }
        let fault = Exception::new(format!("{} is given without -EI", id.name));
        fault.at(&id.span).fix(format!("write {missing}"))
    }

    /// Written values keep their meaning. The others are raised as far as those allow.
    fn guarantee(&self, preserves_order: bool, timeout: Option<Duration>) -> Guarantee {
        let acks = self.acks.value().unwrap_or(Acks::All);
        let floor = if acks == Acks::All { UNLIMITED } else { 0 };
        let retries = self.retries.value().unwrap_or(floor);
        let in_flight = self.in_flight.value().unwrap_or(MAX_IDEMPOTENT_IN_FLIGHT);
        let is_possible = acks == Acks::All && retries > 0 && in_flight <= MAX_IDEMPOTENT_IN_FLIGHT;
        let idempotence = match (self.id.value(), self.idempotence.value()) {
            (Some(id), _) => Idempotence::Transactional(TransactionSettings { id, timeout }),
            (None, Some(true)) => Idempotence::Required,
            (None, None) if is_possible => Idempotence::Preferred,
            (None, _) => {
                let may_overtake = self.retries.value() > Some(0) && in_flight > 1;
                return Guarantee::Plain {
                    acks,
                    retries,
                    ordered: preserves_order || !may_overtake,
                };
            }
        };
        Guarantee::Idempotent {
            // Only status and reset get here with 0, and librdkafka would refuse it.
            retries: retries.max(1),
            idempotence,
        }
    }

    fn show(&self, written: &mut Written, guarantee: &Guarantee) {
        let (acks, retries, idempotence) = match guarantee {
            Guarantee::Plain { acks, retries, .. } => (*acks, *retries, None),
            Guarantee::Idempotent {
                retries,
                idempotence,
            } => (Acks::All, *retries, Some(idempotence)),
        };
        let level = ACKS.iter().find(|(_, each)| *each == acks);
        let why = "at 1 an acknowledged record is lost if the leader dies";
        let level = level.map_or("all", |(word, _)| word);
        written.show(Name::Acknowledgements, &self.acks, level, why);
        let why = match retries {
            0 => "",
            _ => "retried until -PTO runs out, as a leader election outlasts a few retries",
        };
        written.show(Name::Retries, &self.retries, retries, why);
        let why = match idempotence {
            None => "",
            Some(Idempotence::Preferred) => {
                "no duplicate or reordering on a retry, if the cluster permits it"
            }
            Some(_) => "a transaction is always idempotent",
        };
        let is_on = idempotence.is_some();
        written.show(Name::EnableIdempotence, &self.idempotence, is_on, why);
        if let Some((id, _)) = self.id.both() {
            written.show(Name::TransactionalId, &self.id, id, "");
        }
        if let Some((limit, setting)) = self.max_in_flight().zip(self.in_flight.setting()) {
            written
                .findings
                .show(setting.row().becomes(IN_FLIGHT, limit));
        }
    }
}

fn conflict(asker: &Setting, other: Option<&Setting>, default: &str) -> Exception {
    let name = &asker.name;
    match other {
        Some(other) => Exception::new(format!("{name} cannot be used with {}", other.quoted()))
            .at(&asker.span)
            .also(&other.span, "set here"),
        None => Exception::new(format!("{name} is given, but {default}")).at(&asker.span),
    }
}

/// A property beats a command, so the fix goes where the value came from.
fn fix(written: Option<&Setting>, command: &str, value: &str) -> String {
    match written.map(|it| (it.layer, &it.name)) {
        None => format!("add {command} {value}"),
        Some((Layer::Command, _)) => format!("write {command} {value}"),
        Some((Layer::File, name)) => {
            format!("write {name}={value} in the file, or override it with -AP {name}={value}")
        }
        Some((_, name)) => format!("write -AP {name}={value}"),
    }
}
