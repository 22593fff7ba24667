//! What librdkafka's errors mean for a load, and what to do about each.

use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::settings::ProducerSettings;

/// An error as librdkafka gives it.
#[derive(Clone, Debug)]
pub struct Fault {
    pub code: Code,
    pub text: String,
    pub fatal: bool,
    pub needs_abort: bool,
    pub retriable: bool,
}

impl Fault {
    pub fn new(code: Code, text: String) -> Self {
        let text = if text.is_empty() {
            code.to_string()
        } else {
            text
        };
        Self {
            code,
            text,
            fatal: false,
            needs_abort: false,
            retriable: false,
        }
    }

    /// Whether the same call may succeed a moment later.
    pub fn may_pass(&self) -> bool {
        !self.fatal && !self.needs_abort && (self.retriable || is_transient(self.code))
    }

    pub fn refuses_idempotence(&self) -> bool {
        matches!(
            self.code,
            Code::ClusterAuthorizationFailed
                | Code::UnsupportedFeature
                | Code::UnsupportedForMessageFormat
        )
    }
}

impl From<Code> for Fault {
    fn from(code: Code) -> Self {
        Self::new(code, String::new())
    }
}

impl From<KafkaError> for Fault {
    fn from(error: KafkaError) -> Self {
        match error {
            // Its own text would show the property's value, which may be a secret.
            KafkaError::ClientConfig(_, _, name, _) => Self::new(
                Code::InvalidArgument,
                format!("librdkafka refuses the value of {name}"),
            ),
            KafkaError::ClientCreation(text) => Self::new(Code::InvalidArgument, text),
            other => other.rdkafka_error_code().unwrap_or(Code::Fail).into(),
        }
    }
}

fn is_transient(code: Code) -> bool {
    matches!(
        code,
        Code::OperationTimedOut
            | Code::TimedOutQueue
            | Code::RequestTimedOut
            | Code::BrokerTransportFailure
            | Code::AllBrokersDown
            | Code::Resolve
            | Code::BrokerDestroy
            | Code::DestroyBroker
            | Code::NetworkException
            | Code::BrokerNotAvailable
            | Code::LeaderNotAvailable
            | Code::NotLeaderForPartition
            | Code::NotController
            | Code::OffsetNotAvailable
            | Code::FencedLeaderEpoch
            | Code::UnknownLeaderEpoch
            | Code::KafkaStorageError
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The cluster refuses a record.
    Data,
    Configuration,
    /// Another run has taken the transactional id, or the transaction has expired.
    Fenced,
    /// Sending the same records again is likely to work.
    Passing,
    Outage,
    Stopped,
}

#[derive(Clone, Debug)]
pub struct DeliveryError {
    pub cause: Cause,
    pub problem: String,
    pub fix: String,
    /// The tag of the message at fault.
    pub tag: Option<u64>,
}

impl DeliveryError {
    pub fn new(cause: Cause, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            cause,
            problem: problem.into(),
            fix: fix.into(),
            tag: None,
        }
    }

    pub fn configuration(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::new(Cause::Configuration, problem, fix)
    }

    pub fn outage(problem: impl Into<String>) -> Self {
        let fix =
            "check that the cluster is up and that -SRV names it; -PTO sets how long kput waits";
        Self::new(Cause::Outage, problem, fix)
    }

    pub fn stopped() -> Self {
        Self::new(Cause::Stopped, "stopped by a signal", "")
    }

    /// Explains a fault of a producer with these settings.
    pub(super) fn explain_for(
        settings: &ProducerSettings,
        fault: &Fault,
        topic: Option<&str>,
    ) -> Self {
        match (fault.code, settings.transaction()) {
            (Code::TransactionalIdAuthorizationFailed, Some(transaction)) => Self::configuration(
                "this user is not authorized for the transactional id of -TID",
                format!(
                    "grant Write and Describe on the TransactionalId {}",
                    transaction.id
                ),
            ),
            _ => Self::explain(fault, topic),
        }
    }

    /// Explains a fault met while writing, to the topic if one is known.
    pub(super) fn explain(fault: &Fault, topic: Option<&str>) -> Self {
        use Cause::*;
        let topic = topic.map_or("the topic".into(), |name| format!("topic {name}"));
        let (cause, problem, fix) = match fault.code {
            Code::Fenced | Code::ProducerFenced | Code::InvalidProducerEpoch => (
                Fenced,
                "fenced: another run has started with the same -TID".into(),
                "let that run finish, and give jobs that run at the same time different ids".into(),
            ),
            Code::TopicAuthorizationFailed => (
                Configuration,
                format!("this user is not authorized for {topic} ({})", fault.text),
                format!("grant Write and Describe on {topic}, and Create if it does not exist"),
            ),
            _ if fault.refuses_idempotence() => (
                Configuration,
                format!("the cluster refuses idempotent writes ({})", fault.text),
                "upgrade it to Kafka 2.8 or later, or grant IdempotentWrite on the cluster".into(),
            ),
            Code::InvalidTransactionTimeout => (
                Configuration,
                "the transaction timeout is above the cluster's transaction.max.timeout.ms".into(),
                "lower transaction.timeout.ms, or leave it out".into(),
            ),
            Code::MessageSizeTooLarge | Code::MessageBatchTooLarge => (
                Data,
                format!("{topic} refuses a record or its batch as too large"),
                "raise the topic's max.message.bytes, or lower -BS if the records are small; \
                 with the right DescribeConfigs on the topic, kput fits its batches to the limit"
                    .into(),
            ),
            Code::InvalidTimestamp => (
                Data,
                format!("{topic} refuses a record's timestamp as too far from the broker's clock"),
                "correct it, or raise the topic's message.timestamp.after.max.ms or \
                 message.timestamp.before.max.ms"
                    .into(),
            ),
            Code::InvalidRecord | Code::InvalidMessage => (
                Data,
                format!("{topic} refuses a record as invalid"),
                "a compacted topic needs a key on every record: give -KEY or -KSEP".into(),
            ),
            Code::UnknownTopic
            | Code::UnknownPartition
            | Code::UnknownTopicOrPartition
            | Code::UnknownTopicId => (
                Configuration,
                format!("{topic} or one of its partitions no longer exists"),
                "create it again, then run the job again".into(),
            ),
            Code::InvalidTopic => (
                Configuration,
                format!("the cluster takes no writes to {topic}, as with its internal topics"),
                "correct -TP".into(),
            ),
            Code::InvalidArgument
            | Code::InvalidConfig
            | Code::InvalidPartitions
            | Code::InvalidReplicationFactor
            | Code::InvalidRequiredAcks
            | Code::PolicyViolation
            | Code::UnsupportedCompressionType
            | Code::UnsupportedVersion => (
                Configuration,
                format!("a setting is refused: {}", fault.text),
                "correct the setting that this names".into(),
            ),
            Code::MessageTimedOut => {
                return Self::outage(format!(
                    "timeout: a message for {topic} was not published within -PTO"
                ));
            }
            _ => (
                Passing,
                format!("writing to {topic} failed: {}", fault.text),
                "see the brokers' logs; with -RET max, kput tries until -PTO runs out".into(),
            ),
        };
        Self::new(cause, problem, fix)
    }
}
