//! Hands routed messages to librdkafka, within the memory and the order that the settings ask for.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::types::RDKafkaType;

use super::client::Client;
use super::error::{Cause, DeliveryError, Fault};
use super::ffi::Descriptors;
use super::lookup::Topic;
use super::room::{Room, SNUG_BYTES};
use super::settings::{Acks, Cluster, Guarantee, Idempotence, ProducerSettings};
use super::size::wire_size;
use super::stop::Stop;
use super::tuning::{Tuning, USUAL_LINGER};
use super::window::{Acknowledgement, MESSAGE_OVERHEAD, Tally, Trouble, Window};
use crate::message::MessageBlock;

/// How often a wait looks for a signal.
pub const TICK: Duration = Duration::from_millis(20);
/// With this many batches queued, the brokers have work for longer than a nap.
const MANY_BATCHES: usize = 100;
const NAP: Duration = Duration::from_millis(3);
/// How long a flush goes on after it is no longer needed.
const FLUSH_SLICE: Duration = Duration::from_millis(2);
/// librdkafka looks for overdue messages once a second. This much later, the wait ends anyway.
const TIMEOUT_GRACE: Duration = Duration::from_secs(3);
/// The most that is kept for sending again until the cluster has accepted idempotence.
const UNPROVEN_BYTES: usize = 2 << 20;

pub struct Sender {
    pub(super) window: Window,
    pub(super) tuning: Tuning,
    pub(super) transaction_began: Option<Instant>,
    /// When the coordinator is likely to have finished the last commit.
    pub(super) ready_at: Option<Instant>,
    pub(super) room: Room,
    pub(super) topics: HashMap<Arc<str>, Topic>,
    /// The first lane of each topic id of the block in hand.
    lanes_by_id: Vec<Option<usize>>,
    staged_lanes: Vec<usize>,
    descriptors: Descriptors,
    round_began: Option<Instant>,
    /// Copies of the first blocks, while it is not known whether the cluster allows idempotence.
    unproven: Option<Vec<(MessageBlock, u64)>>,
    pub(super) notices: Vec<String>,
    pub(super) creator: Option<Client>,
    pub(super) client: Client,
}

impl Sender {
    pub(super) fn open(
        settings: &Arc<ProducerSettings>,
        tuning: Tuning,
        stop: &Stop,
    ) -> Result<Self, DeliveryError> {
        let properties = tuning.properties(settings);
        let may_fall_back = matches!(
            tuning.guarantee,
            Guarantee::Idempotent {
                idempotence: Idempotence::Preferred,
                ..
            }
        );
        let mut window = Window::default();
        window.in_order = tuning.keeps_order();
        window.has_true_clock = settings.cluster != Cluster::Embedded;
        Ok(Self {
            client: Client::new(settings, RDKafkaType::RD_KAFKA_PRODUCER, &properties, stop)?,
            window,
            room: Room::new(
                settings.buffer_memory as usize,
                tuning.sends_in_rounds() || tuning.lingers_long(),
            ),
            tuning,
            transaction_began: None,
            ready_at: None,
            topics: HashMap::new(),
            lanes_by_id: Vec::new(),
            staged_lanes: Vec::new(),
            descriptors: Descriptors::default(),
            round_began: None,
            unproven: may_fall_back.then(Vec::new),
            notices: Vec::new(),
            creator: None,
        })
    }

    /// A new client with the same topics, in place of this one.
    pub(super) fn reopen(&mut self, tuning: Tuning) -> Result<(), DeliveryError> {
        let mut fresh = Self::open(&self.client.settings, tuning, &self.client.stop)?;
        // An embedded cluster ends with its client, and the new one starts empty.
        for (name, topic) in self.topics.iter().filter(|_| self.client.is_embedded()) {
            let layout = (topic.facts.partitions.unwrap_or(1), 1);
            let _ = fresh.client.create(name, layout, &[])?;
        }
        fresh.greet(self.window.topics.first().map(|topic| &*topic.1))?;
        for (_, name) in &self.window.topics {
            fresh.add_topic(name, self.topics[name].facts)?;
        }
        fresh.notices = std::mem::take(&mut self.notices);
        fresh.window.acknowledgements = self.window.acknowledgements.as_ref().map(|_| Vec::new());
        *self = fresh;
        Ok(())
    }

    /// Queues a routed block whose topics were looked up. Each message is tagged `first_tag` plus its record.
    pub fn send(&mut self, block: &MessageBlock, first_tag: u64) -> Result<(), DeliveryError> {
        if self.window.answered_well > 0 {
            self.unproven = None;
        }
        if let Some(unproven) = &mut self.unproven {
            unproven.push((block.clone(), first_tag));
        }
        let mut outcome = self.queue(block, first_tag);
        if outcome.is_ok() && self.unproven.is_some() && self.window.memory > UNPROVEN_BYTES {
            outcome = self.wait_until(self.tuning.lingers_long(), |window| {
                window.answered_well > 0
            });
        }
        self.or_fall_back(outcome)
    }

    fn queue(&mut self, block: &MessageBlock, first_tag: u64) -> Result<(), DeliveryError> {
        let room = self.room.bytes(self.window.content());
        let one_by_one = self.client.settings.synchronous;
        self.lanes_by_id.clear();
        self.lanes_by_id.resize(block.topics().len(), None);
        let mut is_full = false;
        for (index, message) in block.messages.iter().enumerate() {
            let id = message.topic.index();
            let first_lane = *self.lanes_by_id[id]
                .get_or_insert_with(|| self.topics[&block.topics()[id]].first_lane);
            let lane_index = first_lane + message.partition.unwrap_or_default() as usize;
            let size = wire_size(block, message);
            let cost = size + MESSAGE_OVERHEAD;
            let lane = &self.window.lanes[lane_index];
            let over_quota = lane.bytes > 0 && lane.bytes + size > lane.quota;
            if over_quota || self.window.memory + cost > room || (one_by_one && index > 0) {
                self.hand_over(block, first_tag)?;
                if over_quota || one_by_one || self.tuning.sends_in_rounds() {
                    self.settle()?;
                    is_full = false;
                } else {
                    self.await_room(cost)?;
                }
            }
            let lane = &mut self.window.lanes[lane_index];
            if lane.staged.is_empty() {
                self.staged_lanes.push(lane_index);
            }
            lane.staged.push(index as u32);
            lane.staged_bytes += size;
            lane.bytes += size;
            is_full |= lane.bytes >= lane.quota;
            self.window.memory += cost;
        }
        self.hand_over(block, first_tag)?;
        if is_full || one_by_one {
            self.settle()
        } else {
            self.serve(Duration::ZERO)
        }
    }

    fn await_room(&mut self, needed: usize) -> Result<(), DeliveryError> {
        let (room, started) = (self.room.bytes(self.window.content()), Instant::now());
        let before = self.window.memory;
        // Small batches are answered so often that waking for each would cost more than booking it.
        if self.window.memory / self.tuning.batch_bytes.max(1) > MANY_BATCHES && room >= SNUG_BYTES
        {
            std::thread::sleep(NAP);
        }
        let level = room.saturating_sub(needed.max(room / 16));
        self.wait_until(self.tuning.lingers_long(), |window| window.memory <= level)?;
        self.room
            .note_wait(started.elapsed(), before - self.window.memory);
        Ok(())
    }

    fn hand_over(&mut self, block: &MessageBlock, first_tag: u64) -> Result<(), DeliveryError> {
        let native = &self.client.native;
        let mut refusal = None;
        for lane_index in self.staged_lanes.drain(..) {
            let lane = &self.window.lanes[lane_index];
            let target = (lane.topic, lane.partition);
            let messages = lane
                .staged
                .iter()
                .map(|&index| &block.messages[index as usize]);
            let is_bare = messages
                .clone()
                .all(|message| message.timestamp == 0 && message.headers.is_empty());
            let tagged = messages
                .map(|message| (block.view(message), first_tag + u64::from(message.record)));
            let outcome = match refusal {
                Some((_, code)) => Err((0, code)),
                None if is_bare => native.produce_batch(target, tagged, &mut self.descriptors),
                None => {
                    let now = jiff::Timestamp::now().as_millisecond();
                    tagged.enumerate().try_for_each(|(queued, message)| {
                        native
                            .produce(target, message, now)
                            .map_err(|code| (queued, code))
                    })
                }
            };
            let queued = outcome.map_or_else(|(queued, _)| queued, |()| lane.staged.len());
            refusal = refusal.or(outcome.err().map(|(_, code)| (lane.topic, code)));
            self.window.handed_over(lane_index, queued);
            self.round_began.get_or_insert_with(Instant::now);
        }
        let Some((topic, code)) = refusal else {
            return Ok(());
        };
        // The first cause is in a report or in the transaction's state, if it is not this code.
        self.serve(TICK)?;
        Err(self.explain(code.into(), Some(topic)))
    }

    /// For when no input is ready. Returns how long the caller may wait before it calls again.
    pub fn idle(&mut self) -> Result<Duration, DeliveryError> {
        let mut outcome = self.serve(Duration::ZERO);
        let mut patience = TICK;
        if let (Ok(()), true, Some(began)) =
            (&outcome, self.tuning.sends_in_rounds(), self.round_began)
        {
            match self.tuning.linger.checked_sub(began.elapsed()) {
                Some(left) => patience = patience.min(left),
                None => outcome = self.settle(),
            }
        }
        self.or_fall_back(outcome).map(|()| patience)
    }

    /// Waits until every message is acknowledged, without waiting for the linger time.
    pub fn drain(&mut self) -> Result<(), DeliveryError> {
        let outcome = self.settle();
        self.or_fall_back(outcome)?;
        // After a fall back, the messages are under way again.
        self.settle()
    }

    /// Waits until some more messages are acknowledged, if any are outstanding.
    pub fn await_answer(&mut self) -> Result<(), DeliveryError> {
        if self.tuning.sends_in_rounds() {
            return self.drain();
        }
        let before = self.window.unanswered.max(1);
        let outcome = self.wait_until(self.tuning.lingers_long(), |window| {
            window.unanswered < before
        });
        self.or_fall_back(outcome)
    }

    fn settle(&mut self) -> Result<(), DeliveryError> {
        let lingers = self.tuning.sends_in_rounds() || self.tuning.linger > USUAL_LINGER;
        self.wait_until(lingers && !self.client.settings.synchronous, |window| {
            window.unanswered == 0
        })?;
        self.round_began = None;
        Ok(())
    }

    fn serve(&mut self, wait: Duration) -> Result<(), DeliveryError> {
        self.client.serve(wait, |report| self.window.book(report));
        self.check()
    }

    /// Serves reports until `done`, a failure or a signal. With `flush`, batches leave at once.
    fn wait_until(
        &mut self,
        flush: bool,
        done: impl Fn(&Window) -> bool,
    ) -> Result<(), DeliveryError> {
        if done(&self.window) {
            return self.check();
        }
        let limit = self.tuning.publish_timeout(&self.client.settings) + TIMEOUT_GRACE;
        let (client, window) = (&self.client, &mut self.window);
        let is_transactional = self.tuning.transaction_timeout.is_some();
        let (started, finished) = (Instant::now(), AtomicBool::new(false));
        let outcome = std::thread::scope(|scope| {
            if flush {
                // A flush returns only when the reports have been polled, so it needs its own thread.
                let (native, finished) = (&client.native, &finished);
                scope.spawn(move || {
                    while !finished.load(Ordering::Relaxed) && !native.flush(FLUSH_SLICE) {}
                });
            }
            let outcome = loop {
                client.serve(TICK, |report| window.book(report));
                if window.trouble.is_some() || done(window) {
                    break Ok(());
                }
                // Outside a transaction, what was read is delivered even after a signal.
                if client.stop.is_urgent() || (is_transactional && client.stop.is_requested()) {
                    break Err(DeliveryError::stopped());
                }
                if started.elapsed() > limit {
                    break Err(client.timed_out("waiting for the brokers to acknowledge", limit));
                }
                if started.elapsed() > TICK * 10 {
                    if let Err(refusal) = client.check_login() {
                        break Err(refusal);
                    }
                    if client.fatal_fault().is_some() {
                        break Ok(());
                    }
                }
            };
            finished.store(true, Ordering::Relaxed);
            outcome
        });
        self.check().and(outcome)
    }

    /// Fails once any message or the client has.
    fn check(&self) -> Result<(), DeliveryError> {
        match &self.window.trouble {
            Some(Trouble::Failed { topic, fate }) => {
                let error = self.explain(fate.code.into(), Some(*topic));
                Err(DeliveryError {
                    tag: (error.cause == Cause::Data).then_some(fate.tag),
                    ..error
                })
            }
            Some(Trouble::Shrunk { topic, partition }) => Err(DeliveryError::configuration(
                format!(
                    "partition {partition} of topic {} became shorter during the load, so acknowledged records are gone",
                    self.window.topics[*topic].1
                ),
                "find out whether the topic was deleted, or lost its leader at -ACK 1",
            )),
            None => self
                .client
                .fatal_fault()
                .map_or(Ok(()), |fault| Err(self.explain(fault, None))),
        }
    }

    pub(super) fn explain(&self, fault: Fault, topic: Option<usize>) -> DeliveryError {
        let mut fault = self.client.fatal_fault().unwrap_or(fault);
        if matches!(
            fault.code,
            Code::PurgeQueue | Code::PurgeInflight | Code::State
        ) {
            fault = self.transaction_fault().unwrap_or(fault);
        }
        let only_topic = (self.window.topics.len() == 1).then_some(0);
        let error = DeliveryError::explain_for(
            &self.client.settings,
            &fault,
            topic
                .or(only_topic)
                .map(|topic| &*self.window.topics[topic].1),
        );
        self.blame_expiry(error)
    }

    /// An older cluster may refuse idempotence that nobody asked for. Nothing is stored by then.
    fn or_fall_back(&mut self, outcome: Result<(), DeliveryError>) -> Result<(), DeliveryError> {
        let refused = || {
            self.client
                .fatal_fault()
                .is_some_and(|fault| fault.refuses_idempotence())
        };
        if outcome.is_ok() || self.window.answered_well > 0 || !refused() {
            return outcome;
        }
        let (Some(blocks), &Guarantee::Idempotent { retries, .. }) =
            (self.unproven.take(), &self.tuning.guarantee)
        else {
            return outcome;
        };
        let guarantee = Guarantee::Plain {
            acks: Acks::All,
            retries,
            ordered: true,
        };
        self.reopen(Tuning {
            guarantee,
            ..self.tuning.clone()
        })?;
        self.notices.push(
            "the cluster refuses idempotent writes, so records were sent in order without them, and a retry \
             can double a record; upgrade to Kafka 2.8 or later, or grant IdempotentWrite on the cluster"
                .to_owned(),
        );
        blocks
            .iter()
            .try_for_each(|(block, first_tag)| self.queue(block, *first_tag))
    }

    /// After a failure outside a transaction: drops what is still queued, and learns the fate of the rest.
    pub fn abandon(&mut self, patience: Duration) {
        let started = Instant::now();
        while self.window.unanswered > 0 && started.elapsed() < patience + TICK * 5 {
            self.client
                .native
                .purge(started.elapsed() >= patience || self.client.stop.is_urgent());
            self.client.serve(TICK, |report| self.window.book(report));
        }
    }

    /// From now on, keeps the offset of each message for [`Self::acknowledgements`].
    pub fn keep_acknowledgements(&mut self, keep: bool) {
        self.window.acknowledgements = keep.then(Vec::new);
    }

    pub fn acknowledgements(&mut self) -> impl Iterator<Item = Acknowledgement> {
        self.window
            .acknowledgements
            .iter_mut()
            .flat_map(|list| list.drain(..))
    }

    /// Topic, partition and least length of all that was written since the last tally.
    pub fn least_ends(&self) -> impl Iterator<Item = (&str, i32, i64)> {
        self.window.least_ends()
    }

    pub fn take_tally(&mut self) -> Tally {
        self.window.take_tally()
    }

    /// Ends the connections. Taking librdkafka's threads down lasts a fifth of a small load, so the
    /// caller waits for it only where a process that exits meanwhile could come to harm: OpenSSL
    /// may be cleaned up under them, or unanswered messages may still be on their way.
    pub fn close(self) {
        if self.client.settings.security.is_plaintext() && self.tuning.keeps_order() {
            std::thread::spawn(move || drop(self));
        }
    }

    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }
}
