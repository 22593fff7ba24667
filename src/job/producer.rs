//! Sends messages that a program holds in memory.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use super::failure::{Failure, ReturnCode};
use super::pace::Throttle;
use super::report::{PartitionReport, Placements};
use super::worker::on_thread;
use crate::config::Job;
use crate::delivery::{Commit, Outlook, Router, Sender, Stop};
use crate::message::{self, MessageBlock, Piece, TOPIC_RULE, is_topic_name};

/// Messages are handed to the sending thread in blocks of about this size.
const BLOCK_BYTES: usize = 256 << 10;
const ABORT_PATIENCE: Duration = Duration::from_secs(10);

/// One message. `None` is null, which differs from empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Message<'a> {
    /// The topic, which is created if `-CTP` and the cluster allow.
    pub topic: &'a str,
    /// Without it, the key picks the partition, as in Java.
    pub partition: Option<u32>,
    /// The key.
    pub key: Option<&'a [u8]>,
    /// The value. Null is a tombstone.
    pub value: Option<&'a [u8]>,
    /// Names and values, in order. A name may repeat.
    pub headers: &'a [(&'a str, Option<&'a [u8]>)],
    /// Milliseconds since the epoch, above 0. Without it, the time of sending.
    pub timestamp: Option<i64>,
}

/// A connection for messages from memory.
#[derive(Debug)]
pub struct Producer {
    requests: mpsc::UnboundedSender<Request>,
    spare: MessageBlock,
}

/// Messages that stand or fall together. Dropping it aborts them.
///
/// Without `-TID` nothing can be taken back, and [`commit`](Self::commit) only waits for the brokers.
#[derive(Debug)]
#[must_use = "a transaction is aborted unless it is committed"]
pub struct Transaction<'a> {
    producer: &'a mut Producer,
    block: MessageBlock,
    /// The answer for the block that is under way.
    pending: Option<oneshot::Receiver<Result<MessageBlock, Failure>>>,
    /// After a message was refused, the rest must not commit without it.
    failure: Option<Failure>,
}

#[derive(Debug)]
enum Request {
    Send(MessageBlock, oneshot::Sender<Result<MessageBlock, Failure>>),
    Commit(oneshot::Sender<Result<Vec<PartitionReport>, Failure>>),
    Abort(Option<oneshot::Sender<Result<(), Failure>>>),
}

impl Producer {
    /// Connects with the job's producer settings. With `-TID`, this fences earlier users of that id.
    pub async fn connect(job: &Job) -> Result<Self, Failure> {
        let (settings, stop) = (Arc::new(job.producer.clone()), Stop::default());
        let (router, throttle) = (Router::new(&settings), settings.rate.map(Throttle::new));
        let outlook = Outlook {
            may_be_long: true,
            ..Outlook::default()
        };
        let sender = on_thread(stop.clone(), move || {
            Sender::connect(&settings, outlook, &stop)
        })
        .await?;
        let (requests, mut inbox) = mpsc::unbounded_channel();
        let mut session = Session {
            sender,
            router,
            throttle,
            sent: 0,
            is_spent: false,
        };
        std::thread::spawn(move || {
            while let Some(request) = inbox.blocking_recv() {
                session.serve(request);
            }
        });
        Ok(Self {
            requests,
            spare: MessageBlock::default(),
        })
    }

    /// Starts the next transaction.
    pub fn begin(&mut self) -> Transaction<'_> {
        Transaction {
            block: MessageBlock::default(),
            producer: self,
            pending: None,
            failure: None,
        }
    }

    fn ask<T>(&self, request: impl FnOnce(oneshot::Sender<T>) -> Request) -> oneshot::Receiver<T> {
        let (reply, answer) = oneshot::channel();
        let _ = self.requests.send(request(reply));
        answer
    }
}

fn answered<T>(
    answer: Result<Result<T, Failure>, oneshot::error::RecvError>,
) -> Result<T, Failure> {
    answer.unwrap_or_else(|_| Err(Failure::try_again("the sending thread has ended")))
}

impl Transaction<'_> {
    /// Copies a message into the transaction. It waits only while `-BM` is used up. A fault may
    /// show at a later call, and at the latest at the commit.
    pub async fn send(&mut self, message: Message<'_>) -> Result<(), Failure> {
        if self.block.built.len() + self.block.messages.len() * 64 >= BLOCK_BYTES {
            self.hand_over().await;
        }
        if self.failure.is_none() {
            self.failure = push(&mut self.block, message).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Waits until every message is acknowledged, and commits. Returns where they are.
    ///
    /// After [`ReturnCode::DoNotRerun`], some or all may stand. After any other failure in a
    /// transaction, none does.
    pub async fn commit(mut self) -> Result<Vec<PartitionReport>, Failure> {
        self.hand_over().await;
        self.await_pending().await;
        match self.failure.take() {
            Some(failure) => Err(failure),
            None => answered(self.producer.ask(Request::Commit).await),
        }
    }

    /// Aborts, and waits until consumers are no longer held up.
    pub async fn abort(self) -> Result<(), Failure> {
        answered(self.producer.ask(|reply| Request::Abort(Some(reply))).await)
    }

    async fn hand_over(&mut self) {
        self.await_pending().await;
        if self.failure.is_none() {
            let block = mem::replace(&mut self.block, mem::take(&mut self.producer.spare));
            self.pending = Some(self.producer.ask(|reply| Request::Send(block, reply)));
        }
    }

    async fn await_pending(&mut self) {
        if let Some(pending) = &mut self.pending {
            match answered(pending.await) {
                Ok(emptied) => self.producer.spare = emptied,
                Err(failure) => self.failure = Some(failure),
            }
            self.pending = None;
        }
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // After a commit or an abort there is nothing left to abort.
        let _ = self.producer.requests.send(Request::Abort(None));
    }
}

fn push(block: &mut MessageBlock, message: Message) -> Result<(), Failure> {
    let headers = message
        .headers
        .iter()
        .map(|(name, value)| name.len() + value.map_or(0, <[u8]>::len));
    let size = [message.key, message.value]
        .into_iter()
        .flatten()
        .map(<[u8]>::len)
        .chain(headers)
        .sum::<usize>();
    if size > MessageBlock::BUILT_LIMIT / 2 {
        return Err(Failure::bad_data(format!(
            "a message of {size} bytes is above any limit"
        )));
    }
    if message.timestamp.is_some_and(|time| time <= 0) {
        return Err(Failure::bad_data("a timestamp must be above 0"));
    }
    let known = block.topics().len();
    let topic = block.topic(message.topic);
    if topic.index() >= known && !is_topic_name(message.topic) {
        return Err(Failure::bad_data("a message has no legal topic").fix(TOPIC_RULE));
    }
    let copy = |block: &mut MessageBlock, bytes: Option<&[u8]>| {
        bytes.map_or(Piece::NULL, |bytes| block.copy(bytes))
    };
    let first_header = block.headers.len() as u32;
    for (name, value) in message.headers {
        let header = (block.copy(name.as_bytes()), copy(block, *value));
        block.headers.push(header);
    }
    let message = message::Message {
        record: block.messages.len() as u32,
        topic,
        partition: message
            .partition
            .map(|partition| partition.min(i32::MAX as u32) as i32),
        timestamp: message.timestamp.unwrap_or(0),
        key: copy(block, message.key),
        value: copy(block, message.value),
        headers: first_header..block.headers.len() as u32,
    };
    block.messages.push(message);
    Ok(())
}

/// The sending thread's side.
struct Session {
    sender: Sender,
    router: Router,
    throttle: Option<Throttle>,
    /// Messages of the open transaction.
    sent: u64,
    /// The client has seen a failure, and the next transaction needs a new one.
    is_spent: bool,
}

impl Session {
    fn serve(&mut self, request: Request) {
        match request {
            Request::Send(mut block, reply) => {
                let outcome = self.send(&mut block).map_err(|failure| self.fail(failure));
                block.clear();
                let _ = reply.send(outcome.map(|()| block));
            }
            Request::Commit(reply) => drop(reply.send(self.commit())),
            Request::Abort(reply) => {
                let outcome = self.abort();
                reply
                    .into_iter()
                    .for_each(|reply| drop(reply.send(outcome.clone())));
            }
        }
    }

    fn send(&mut self, block: &mut MessageBlock) -> Result<(), Failure> {
        if self.is_spent {
            // Taking the id back from a producer that fenced this one would make the two evict each other.
            self.sender.check_not_fenced()?;
            self.sender.renew()?;
            self.is_spent = false;
        }
        let refused = self
            .router
            .route(block, false, &mut |topic| self.sender.look_up(topic, true))?;
        if let Some((index, refusal)) = refused.first() {
            return Err(Failure::bad_data(format!(
                "message {}: {refusal}",
                self.sent + u64::from(*index) + 1
            )));
        }
        if let Some(throttle) = &mut self.throttle {
            std::thread::sleep(throttle.delay());
            throttle.charge(block);
        }
        self.sender.begin()?;
        self.sent += block.messages.len() as u64;
        Ok(self.sender.send(block, 0)?)
    }

    fn commit(&mut self) -> Result<Vec<PartitionReport>, Failure> {
        match self.sender.commit() {
            Commit::Done { needs_renewal } => self.is_spent = needs_renewal,
            Commit::Refused(error) => return Err(self.fail(error.into())),
            Commit::InDoubt(error) => {
                let failure = self.fail(error.into());
                return Err(failure.with_code(ReturnCode::DoNotRerun));
            }
        }
        self.sent = 0;
        let mut placements = Placements::default();
        placements.add(&self.sender.take_tally());
        Ok(placements.into_reports())
    }

    fn fail(&mut self, failure: Failure) -> Failure {
        self.is_spent = true;
        let may_stand = self.sender.transaction_timeout().is_none() && self.sent > 0;
        match failure.code() {
            ReturnCode::TryAgain if may_stand => failure.with_code(ReturnCode::DoNotRerun),
            _ => failure,
        }
    }

    fn abort(&mut self) -> Result<(), Failure> {
        self.is_spent |= mem::take(&mut self.sent) > 0;
        if self.sender.transaction_timeout().is_none() {
            self.sender.abandon(ABORT_PATIENCE);
        }
        Ok(self.sender.abort(ABORT_PATIENCE)?)
    }
}
