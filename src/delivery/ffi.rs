//! The librdkafka calls that rdkafka does not wrap, or wraps at a cost per message. All `unsafe` is here.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::time::Duration;

use rdkafka::bindings::*;
use rdkafka::client::{Client, DefaultClientContext};
use rdkafka::error::{KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::{ClientConfig, TopicPartitionList};

use super::error::Fault;
use crate::message::MessageView;

/// A pointer that librdkafka gave us, with the function that gives it back.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    fn new(pointer: *mut T, destroy: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        (!pointer.is_null()).then(|| Self(pointer, destroy))
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the pointer is ours, and the client outlives it.
        unsafe { (self.1)(self.0) }
    }
}

/// An admin call, given its options and the queue for its reply.
trait Request: FnOnce(*mut rd_kafka_AdminOptions_t, *mut rd_kafka_queue_t) {}
impl<F: FnOnce(*mut rd_kafka_AdminOptions_t, *mut rd_kafka_queue_t)> Request for F {}

/// A client with its event queue and its topic handles, which are dropped before it.
pub struct Native {
    topics: Vec<Owned<rd_kafka_topic_t>>,
    events: Owned<rd_kafka_queue_t>,
    client: Client,
}

// SAFETY: librdkafka's client, queue and topic handles are thread-safe.
unsafe impl Send for Native {}
// SAFETY: as above.
unsafe impl Sync for Native {}

/// Room for the descriptors of one `produce_batch` call. They point nowhere between calls.
#[derive(Default)]
pub struct Descriptors(Vec<rd_kafka_message_t>);

// SAFETY: the pointers in it are never read after the call that wrote them.
unsafe impl Send for Descriptors {}

pub enum Event<'a> {
    Report(Report<'a>),
    Error(Fault),
    Log {
        level: i32,
        facility: String,
        text: String,
    },
    TokenWanted,
}

/// The fate of messages of one topic. Those that succeeded together are one batch of one partition.
pub struct Report<'a> {
    pub count: usize,
    pub failed: bool,
    event: Owned<rd_kafka_event_t>,
    native: &'a Native,
}

pub struct Fate {
    pub tag: u64,
    pub partition: i32,
    pub offset: i64,
    pub timestamp: i64,
    pub code: Code,
    pub maybe_stored: bool,
}

pub enum Fetched<'a> {
    Record {
        offset: i64,
        key: Option<&'a [u8]>,
        value: Option<&'a [u8]>,
    },
    End {
        offset: i64,
    },
    Error(Fault),
}

#[derive(Clone, Copy)]
pub enum TransactionCall {
    Init,
    Begin,
    Commit,
    Abort,
}

pub struct TopicDescription {
    pub id: String,
    /// Whether it may be read and written, if the cluster says.
    pub rights: Option<(bool, bool)>,
}

// SAFETY, for all that follows: each call gets live handles, and buffers that outlive it. Messages are
// copied by librdkafka. What it returns is read while the event or error that owns it is alive.
impl Native {
    pub fn new(config: &ClientConfig, kind: rd_kafka_type_t) -> KafkaResult<Self> {
        let native = config.create_native_config()?;
        let mut wanted = RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH;
        if kind == rd_kafka_type_t::RD_KAFKA_PRODUCER {
            wanted |= RD_KAFKA_EVENT_DR;
        }
        unsafe { rd_kafka_conf_set_events(native.ptr(), wanted) };
        let client = Client::new(config, native, kind, DefaultClientContext)?;
        let events = Owned(
            unsafe { rd_kafka_queue_get_main(client.native_ptr()) },
            rd_kafka_queue_destroy,
        );
        Ok(Self {
            topics: Vec::new(),
            events,
            client,
        })
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    fn handle(&self) -> *mut rd_kafka_t {
        self.client.native_ptr()
    }

    /// Topics are numbered in the order in which they are opened.
    pub fn open_topic(&mut self, name: &str) -> Result<usize, Fault> {
        let topic =
            unsafe { rd_kafka_topic_new(self.handle(), c_string(name)?.as_ptr(), null_mut()) };
        self.topics
            .push(Owned::new(topic, rd_kafka_topic_destroy).ok_or_else(last_fault)?);
        Ok(self.topics.len() - 1)
    }

    /// Queues keys and values with their tags. An error comes with the number that were queued.
    pub fn produce_batch<'a>(
        &self,
        (topic, partition): (usize, i32),
        messages: impl Iterator<Item = (MessageView<'a>, u64)>,
        Descriptors(batch): &mut Descriptors,
    ) -> Result<(), (usize, Code)> {
        batch.clear();
        batch.extend(messages.map(|(message, tag)| {
            let ((key, key_len), (payload, len)) = (raw(message.key()), raw(message.value()));
            let (err, _private) = (
                rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR,
                tag as usize as *mut c_void,
            );
            rd_kafka_message_t {
                err,
                rkt: null_mut(),
                partition,
                payload,
                len,
                key,
                key_len,
                offset: 0,
                _private,
            }
        }));
        let (topic, count) = (self.topics[topic].0, batch.len() as c_int);
        let queued = unsafe {
            rd_kafka_produce_batch(
                topic,
                partition,
                RD_KAFKA_MSG_F_COPY,
                batch.as_mut_ptr(),
                count,
            )
        };
        if queued == count {
            return Ok(());
        }
        let mut codes = batch.iter().map(|message| Code::from(message.err));
        Err((
            queued as usize,
            codes
                .find(|&code| code != Code::NoError)
                .unwrap_or(Code::Fail),
        ))
    }

    /// Queues one message with its timestamp and headers, which a batch call cannot carry.
    pub fn produce(
        &self,
        (topic, partition): (usize, i32),
        (message, tag): (MessageView, u64),
        now: i64,
    ) -> Result<(), Code> {
        use rd_kafka_vtype_t::*;
        use rd_kafka_vu_s__bindgen_ty_1 as Value;
        let memory = |(ptr, size)| Value {
            mem: rd_kafka_vu_s__bindgen_ty_1__bindgen_ty_1 { ptr, size },
        };
        let mut headers: *mut rd_kafka_headers_t = null_mut();
        for (name, value) in message.headers() {
            let (value, size) = raw(value);
            unsafe {
                if headers.is_null() {
                    headers = rd_kafka_headers_new(message.headers().count());
                }
                rd_kafka_header_add(
                    headers,
                    name.as_ptr().cast(),
                    name.len() as isize,
                    value,
                    size as isize,
                );
            }
        }
        let arguments = [
            (
                RD_KAFKA_VTYPE_RKT,
                Value {
                    rkt: self.topics[topic].0,
                },
            ),
            (RD_KAFKA_VTYPE_PARTITION, Value { i32_: partition }),
            (
                RD_KAFKA_VTYPE_MSGFLAGS,
                Value {
                    i: RD_KAFKA_MSG_F_COPY,
                },
            ),
            (RD_KAFKA_VTYPE_KEY, memory(raw(message.key()))),
            (RD_KAFKA_VTYPE_VALUE, memory(raw(message.value()))),
            (
                RD_KAFKA_VTYPE_OPAQUE,
                Value {
                    ptr: tag as usize as *mut c_void,
                },
            ),
            (
                RD_KAFKA_VTYPE_TIMESTAMP,
                Value {
                    i64_: message.timestamp().unwrap_or(now),
                },
            ),
            (RD_KAFKA_VTYPE_HEADERS, Value { headers }),
        ]
        .map(|(vtype, u)| rd_kafka_vu_t { vtype, u });
        let error =
            unsafe { rd_kafka_produceva(self.handle(), arguments.as_ptr(), arguments.len()) };
        // The headers pass to librdkafka only on success.
        outcome(error).map_err(|fault| {
            drop(Owned::new(headers, rd_kafka_headers_destroy));
            fault.code
        })
    }

    pub fn poll(&self, wait: Duration) -> Option<Event<'_>> {
        unsafe {
            let event = Owned::new(
                rd_kafka_queue_poll(self.events.0, milliseconds(wait)),
                rd_kafka_event_destroy,
            )?;
            let code = Code::from(rd_kafka_event_error(event.0));
            match rd_kafka_event_type(event.0) {
                RD_KAFKA_EVENT_DR => {
                    let (count, failed) =
                        (rd_kafka_event_message_count(event.0), code != Code::NoError);
                    Some(Event::Report(Report {
                        count,
                        failed,
                        event,
                        native: self,
                    }))
                }
                RD_KAFKA_EVENT_LOG => {
                    let (mut facility, mut line, mut level) = (null(), null(), 0);
                    rd_kafka_event_log(event.0, &mut facility, &mut line, &mut level);
                    Some(Event::Log {
                        level,
                        facility: text(facility),
                        text: text(line),
                    })
                }
                RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH => Some(Event::TokenWanted),
                _ => Some(Event::Error(Fault::new(
                    code,
                    text(rd_kafka_event_error_string(event.0)),
                ))),
            }
        }
    }

    /// Ignores the linger time until another thread has polled every report. False if the wait ends first.
    pub fn flush(&self, wait: Duration) -> bool {
        unsafe { check(rd_kafka_flush(self.handle(), milliseconds(wait)), null()).is_ok() }
    }

    /// Fails the messages that are still queued, and optionally those that await an answer.
    pub fn purge(&self, in_flight: bool) {
        let sent = if in_flight {
            RD_KAFKA_PURGE_F_INFLIGHT
        } else {
            0
        };
        unsafe { rd_kafka_purge(self.handle(), RD_KAFKA_PURGE_F_QUEUE | sent) };
    }

    pub fn transaction(&self, call: TransactionCall, wait: Duration) -> Result<(), Fault> {
        let (handle, wait) = (self.handle(), milliseconds(wait));
        outcome(unsafe {
            match call {
                TransactionCall::Init => rd_kafka_init_transactions(handle, wait),
                TransactionCall::Begin => rd_kafka_begin_transaction(handle),
                TransactionCall::Commit => rd_kafka_commit_transaction(handle, wait),
                TransactionCall::Abort => rd_kafka_abort_transaction(handle, wait),
            }
        })
    }

    pub fn set_token(
        &self,
        token: &str,
        expires_ms: i64,
        principal: &str,
        extensions: &[&str],
    ) -> Result<(), Fault> {
        let (token, principal) = (c_string(token)?, c_string(principal)?);
        let extensions = extensions
            .iter()
            .map(|text| c_string(text))
            .collect::<Result<Vec<_>, _>>()?;
        let mut pointers: Vec<_> = extensions.iter().map(|text| text.as_ptr()).collect();
        let (list, count, mut reason) = (pointers.as_mut_ptr(), pointers.len(), [0; 256]);
        unsafe {
            let (token, principal, why) = (token.as_ptr(), principal.as_ptr(), reason.as_mut_ptr());
            let code = rd_kafka_oauthbearer_set_token(
                self.handle(),
                token,
                expires_ms,
                principal,
                list,
                count,
                why,
                256,
            );
            check(code, why)
        }
    }

    /// Makes librdkafka ask again a little later.
    pub fn refuse_token(&self) {
        unsafe { rd_kafka_oauthbearer_set_token_failure(self.handle(), c"no token".as_ptr()) };
    }

    /// Replaces the logical offsets in the list by real ones.
    pub fn list_offsets(
        &self,
        partitions: &mut TopicPartitionList,
        wait: Duration,
    ) -> Result<(), Fault> {
        unsafe {
            check(
                rd_kafka_offsets_for_times(self.handle(), partitions.ptr(), milliseconds(wait)),
                null(),
            )
        }
    }

    /// Reads partition 0 without a consumer group, so that it needs no rights on one.
    pub fn start_reading(&self, topic: usize, offset: i64) -> Result<(), Fault> {
        match unsafe { rd_kafka_consume_start(self.topics[topic].0, 0, offset) } {
            0 => Ok(()),
            _ => Err(last_fault()),
        }
    }

    pub fn stop_reading(&self, topic: usize) {
        unsafe { rd_kafka_consume_stop(self.topics[topic].0, 0) };
    }

    pub fn fetch<T>(
        &self,
        topic: usize,
        wait: Duration,
        look: impl FnOnce(Fetched) -> T,
    ) -> Option<T> {
        unsafe {
            let owner = Owned::new(
                rd_kafka_consume(self.topics[topic].0, 0, milliseconds(wait)),
                rd_kafka_message_destroy,
            )?;
            let message = &*owner.0;
            let bytes = |start: *mut c_void, size| {
                (!start.is_null()).then(|| list(start.cast_const().cast(), size))
            };
            let offset = message.offset;
            Some(look(match Code::from(message.err) {
                Code::NoError => Fetched::Record {
                    offset,
                    key: bytes(message.key, message.key_len),
                    value: bytes(message.payload, message.len),
                },
                Code::PartitionEOF => Fetched::End { offset },
                code => Fetched::Error(Fault::new(code, text(rd_kafka_message_errstr(message)))),
            }))
        }
    }

    /// Starts an admin request on this client's connections, where rdkafka would open new ones.
    /// Without a broker it goes to the controller. Returns the queue for its reply.
    fn ask(
        &self,
        broker: Option<i32>,
        wait: Duration,
        request: impl Request,
    ) -> Owned<rd_kafka_queue_t> {
        let (any, mut reason) = (rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_ANY, [0; 256]);
        unsafe {
            let options = Owned(
                rd_kafka_AdminOptions_new(self.handle(), any),
                rd_kafka_AdminOptions_destroy,
            );
            let replies = Owned(rd_kafka_queue_new(self.handle()), rd_kafka_queue_destroy);
            let (wait, why) = (milliseconds(wait), reason.as_mut_ptr());
            rd_kafka_AdminOptions_set_request_timeout(options.0, wait, why, 256);
            if let Some(broker) = broker {
                rd_kafka_AdminOptions_set_broker(options.0, broker, why, 256);
            }
            request(options.0, replies.0);
            replies
        }
    }

    fn administer(
        &self,
        broker: Option<i32>,
        wait: Duration,
        request: impl Request,
    ) -> Result<Owned<rd_kafka_event_t>, Fault> {
        let replies = self.ask(broker, wait, request);
        unsafe {
            let reply = rd_kafka_queue_poll(replies.0, milliseconds(wait) + 100);
            let reply = Owned::new(reply, rd_kafka_event_destroy).ok_or(Code::OperationTimedOut)?;
            check(
                rd_kafka_event_error(reply.0),
                rd_kafka_event_error_string(reply.0),
            )?;
            Ok(reply)
        }
    }

    /// The first metadata retires the bootstrap connection, and librdkafka opens the next only after
    /// a pause. A request that waits for the controller opens one at once. Its reply is not needed.
    pub fn connect_ahead(&self) {
        self.ask(None, Duration::from_secs(1), |options, replies| unsafe {
            rd_kafka_DescribeCluster(self.handle(), options, replies)
        });
    }

    /// The settings of a topic, or of the broker that is asked.
    pub fn describe_settings(
        &self,
        topic: Option<&str>,
        broker: i32,
        wait: Duration,
    ) -> Result<Vec<(String, String)>, Fault> {
        let (kind, name) = match topic {
            Some(topic) => (
                rd_kafka_ResourceType_t::RD_KAFKA_RESOURCE_TOPIC,
                c_string(topic)?,
            ),
            None => (
                rd_kafka_ResourceType_t::RD_KAFKA_RESOURCE_BROKER,
                c_string(&broker.to_string())?,
            ),
        };
        unsafe {
            let mut resource = Owned::new(
                rd_kafka_ConfigResource_new(kind, name.as_ptr()),
                rd_kafka_ConfigResource_destroy,
            )
            .ok_or(Fault::from(Code::InvalidArgument))?;
            let reply = self.administer(Some(broker), wait, |options, replies| {
                rd_kafka_DescribeConfigs(self.handle(), &mut resource.0, 1, options, replies)
            })?;
            let result = only(|count| rd_kafka_DescribeConfigs_result_resources(reply.0, count))?;
            check(
                rd_kafka_ConfigResource_error(result),
                rd_kafka_ConfigResource_error_string(result),
            )?;
            let mut count = 0;
            let entries = rd_kafka_ConfigResource_configs(result, &mut count);
            let pair = |&entry| {
                (
                    text(rd_kafka_ConfigEntry_name(entry)),
                    text(rd_kafka_ConfigEntry_value(entry)),
                )
            };
            Ok(list(entries, count).iter().map(pair).collect())
        }
    }

    pub fn describe_topic(
        &self,
        topic: &str,
        broker: i32,
        wait: Duration,
    ) -> Result<TopicDescription, Fault> {
        use rd_kafka_AclOperation_t::*;
        let name = c_string(topic)?;
        unsafe {
            let topics = Owned(
                rd_kafka_TopicCollection_of_topic_names(&mut name.as_ptr(), 1),
                rd_kafka_TopicCollection_destroy,
            );
            let reply = self.administer(Some(broker), wait, |options, replies| {
                let _ = outcome(rd_kafka_AdminOptions_set_include_authorized_operations(
                    options, 1,
                ));
                rd_kafka_DescribeTopics(self.handle(), topics.0, options, replies)
            })?;
            let result = only(|count| rd_kafka_DescribeTopics_result_topics(reply.0, count))?;
            let error = rd_kafka_TopicDescription_error(result);
            check(rd_kafka_error_code(error), rd_kafka_error_string(error))?;
            let mut count = 0;
            let allowed = rd_kafka_TopicDescription_authorized_operations(result, &mut count);
            let may = |operation| list(allowed, count).contains(&operation);
            let rights = (count > 0).then(|| {
                (
                    may(RD_KAFKA_ACL_OPERATION_READ),
                    may(RD_KAFKA_ACL_OPERATION_WRITE),
                )
            });
            Ok(TopicDescription {
                id: text(rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(
                    result,
                ))),
                rights,
            })
        }
    }

    pub fn create_topic(
        &self,
        name: &str,
        (partitions, replicas): (i32, i32),
        settings: &[(&CStr, &CStr)],
        wait: Duration,
    ) -> Result<(), Fault> {
        let (name, mut reason) = (c_string(name)?, [0; 256]);
        unsafe {
            let topic = rd_kafka_NewTopic_new(
                name.as_ptr(),
                partitions,
                replicas,
                reason.as_mut_ptr(),
                256,
            );
            let mut topic = Owned::new(topic, rd_kafka_NewTopic_destroy)
                .ok_or_else(|| Fault::new(Code::InvalidPartitions, text(reason.as_ptr())))?;
            for (name, value) in settings {
                rd_kafka_NewTopic_set_config(topic.0, name.as_ptr(), value.as_ptr());
            }
            let reply = self.administer(None, wait, |options, replies| {
                rd_kafka_CreateTopics(self.handle(), &mut topic.0, 1, options, replies)
            })?;
            let result = only(|count| rd_kafka_CreateTopics_result_topics(reply.0, count))?;
            check(
                rd_kafka_topic_result_error(result),
                rd_kafka_topic_result_error_string(result),
            )
        }
    }
}

impl Report<'_> {
    /// The next message, and the number of its topic.
    pub fn next(&mut self, known_topic: &mut Option<usize>) -> Option<Fate> {
        let message = unsafe { rd_kafka_event_message_next(self.event.0).as_ref()? };
        if known_topic.is_none() {
            *known_topic = self
                .native
                .topics
                .iter()
                .position(|topic| topic.0 == message.rkt);
        }
        let unsent = rd_kafka_msg_status_t::RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
        Some(Fate {
            tag: message._private as usize as u64,
            partition: message.partition,
            offset: message.offset,
            timestamp: unsafe { rd_kafka_message_timestamp(message, null_mut()) },
            code: if self.failed {
                message.err.into()
            } else {
                Code::NoError
            },
            maybe_stored: !self.failed || unsafe { rd_kafka_message_status(message) } != unsent,
        })
    }
}

/// The Kerberos libraries take their settings from the environment alone.
pub fn set_environment(name: &str, value: &OsStr) {
    if std::env::var_os(name).as_deref() != Some(value) {
        // SAFETY: this runs before the first client starts its threads, and Rust's own readers take a lock.
        unsafe { std::env::set_var(name, value) };
    }
}

fn milliseconds(wait: Duration) -> c_int {
    wait.as_millis().min(3_600_000) as c_int
}

#[inline]
fn raw(bytes: Option<&[u8]>) -> (*mut c_void, usize) {
    bytes.map_or((null_mut(), 0), |bytes| {
        (bytes.as_ptr().cast_mut().cast(), bytes.len())
    })
}

fn c_string(text: &str) -> Result<CString, Fault> {
    CString::new(text).map_err(|_| Code::InvalidArgument.into())
}

fn last_fault() -> Fault {
    Code::from(unsafe { rd_kafka_last_error() }).into()
}

fn outcome(error: *mut rd_kafka_error_t) -> Result<(), Fault> {
    let Some(error) = Owned::new(error, rd_kafka_error_destroy) else {
        return Ok(());
    };
    unsafe {
        Err(Fault {
            fatal: rd_kafka_error_is_fatal(error.0) != 0,
            needs_abort: rd_kafka_error_txn_requires_abort(error.0) != 0,
            retriable: rd_kafka_error_is_retriable(error.0) != 0,
            ..Fault::new(
                rd_kafka_error_code(error.0).into(),
                text(rd_kafka_error_string(error.0)),
            )
        })
    }
}

unsafe fn check(code: rd_kafka_resp_err_t, reason: *const c_char) -> Result<(), Fault> {
    match Code::from(code) {
        Code::NoError => Ok(()),
        code => Err(Fault::new(code, unsafe { text(reason) })),
    }
}

unsafe fn text(start: *const c_char) -> String {
    if start.is_null() {
        String::new()
    } else {
        unsafe { CStr::from_ptr(start) }
            .to_string_lossy()
            .into_owned()
    }
}

unsafe fn list<'a, T>(start: *const T, count: usize) -> &'a [T] {
    if count == 0 {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(start, count) }
    }
}

/// The one result of a request for one thing.
unsafe fn only<T>(results: impl FnOnce(*mut usize) -> *mut *const T) -> Result<*const T, Fault> {
    let mut count = 0;
    let start = results(&mut count);
    unsafe { list(start, count) }
        .first()
        .copied()
        .ok_or(Code::BadMessage.into())
}
