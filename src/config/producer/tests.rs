//! What delivery is told. The binary's tests cover what the user is told.

use std::time::Duration;

use secrecy::ExposeSecret;

use super::*;
use crate::delivery::{Acks, Guarantee, Idempotence, Partitioner, TransactionSettings};
use crate::message::serializer::registry::Login;

const UNLIMITED: u32 = i32::MAX as u32;

#[track_caller]
fn resolved(commands: &str, purpose: Purpose) -> Resolved {
    let (script, mut findings) = (crate::command::parse(commands), Findings::default());
    let resolved = resolve(&script, purpose, &mut findings);
    assert_eq!(
        [script.exceptions, findings.exceptions].concat(),
        [],
        "{commands}"
    );
    resolved
}

#[track_caller]
fn settings(commands: &str) -> ProducerSettings {
    resolved(commands, Purpose::Check).settings
}

fn plain(acks: Acks, retries: u32, ordered: bool) -> Guarantee {
    Guarantee::Plain {
        acks,
        retries,
        ordered,
    }
}

fn idempotent(retries: u32, idempotence: Idempotence) -> Guarantee {
    Guarantee::Idempotent {
        retries,
        idempotence,
    }
}

fn transactional(retries: u32) -> Guarantee {
    let transaction = TransactionSettings {
        id: "t".into(),
        timeout: None,
    };
    idempotent(retries, Idempotence::Transactional(transaction))
}

#[test]
fn written_values_keep_their_meaning_and_the_others_are_raised() {
    use Acks::{All, Leader};
    use Idempotence::{Preferred, Required};
    for (commands, guarantee) in [
        ("-CT none", idempotent(UNLIMITED, Preferred)),
        ("-RET 3", idempotent(3, Preferred)),
        ("-RET 0", plain(All, 0, true)),
        ("-ACK 1", plain(Leader, 0, true)),
        ("-ACK 0 -RET 2 -PMO", plain(Acks::None, 2, true)),
        ("-ACK 1 -RET 2", plain(Leader, 2, false)),
        ("-ACK 1 -RET 2 -AP max.in.flight=1", plain(Leader, 2, true)),
        ("-AP max.in.flight=6", plain(All, UNLIMITED, true)),
        ("-AP enable.idempotence=false", plain(All, UNLIMITED, true)),
        ("-ACK all -RET 3 -EI", idempotent(3, Required)),
        (
            "-AP enable.idempotence=true",
            idempotent(UNLIMITED, Required),
        ),
        ("-ACK -1 -RET 3 -EI -TID t", transactional(3)),
        (
            "-ACK 1 -EI -AP acks=all -AP retries=2 -TID t",
            transactional(2),
        ),
        ("-AP transactional.id=t", transactional(UNLIMITED)),
    ] {
        assert_eq!(settings(commands).guarantee, guarantee, "{commands}");
    }
}

#[test]
fn status_and_reset_need_only_the_id() {
    for purpose in [Purpose::Status, Purpose::Reset] {
        let settings = resolved("-SRV k:1 -TID t", purpose).settings;
        assert_eq!(settings.guarantee, transactional(UNLIMITED));
    }
}

#[test]
fn unwritten_sizes_and_times_are_javas_or_left_to_delivery() {
    let it = settings("-PTO 700");
    assert_eq!(
        (it.buffer_memory, it.max_request_size),
        (33_554_432, 1_048_576)
    );
    assert_eq!((it.batch_size, it.linger), (None, None));
    assert_eq!(
        [it.publish_timeout, it.block_timeout],
        [Duration::from_millis(700); 2]
    );
    assert_ne!(it.client_id, settings("-PTO 700").client_id);
}

#[test]
fn commands_reach_delivery() {
    let it = settings("-BM 1M -BS 0 -LM 0 -SYNC -RATE 20 -CTP never -CID me");
    assert_eq!((it.buffer_memory, it.batch_size), (1 << 20, Some(0)));
    assert_eq!((it.linger, it.synchronous), (Some(Duration::ZERO), true));
    assert_eq!(it.rate, Some(Rate::RecordsPerSecond(20)));
    assert_eq!(
        (it.topic_creation, it.client_id.as_str()),
        (TopicCreation::Never, "me")
    );
}

#[test]
fn no_message_outlasts_a_written_transaction_timeout() {
    let it = settings("-AP transactional.id=t -AP transaction.timeout.ms=5000");
    assert_eq!(it.publish_timeout, Duration::from_secs(5));
}

#[test]
fn servers_lose_their_listener_names() {
    let it = settings("-AP 'bootstrap.servers=SASL_SSL://a:1, [::1]:2,'");
    assert_eq!(
        it.cluster,
        Cluster::Servers(vec!["a:1".into(), "[::1]:2".into()])
    );
}

#[test]
fn a_property_never_turns_a_rehearsal_into_a_load() {
    let it = settings("-SRV embedded -AP bootstrap.servers=k:1 -SP SSL");
    assert_eq!(
        (it.cluster, it.security.protocol()),
        (Cluster::Embedded, "PLAINTEXT")
    );
}

#[test]
fn javas_names_and_values_become_librdkafkas() {
    for (written, sent) in [
        (
            "request.timeout.ms=400000",
            "request.timeout.ms=400000 socket.timeout.ms=300000",
        ),
        (
            "request.timeout.ms=50 -AP socket.timeout.ms=70",
            "request.timeout.ms=50 socket.timeout.ms=70",
        ),
        (
            "metadata.max.age.ms=010",
            "topic.metadata.refresh.interval.ms=10",
        ),
        ("send.buffer.bytes=-1", "socket.send.buffer.bytes=0"),
        ("connections.max.idle.ms=-1", "connections.max.idle.ms=0"),
        ("retry.backoff.ms=0", "retry.backoff.ms=1"),
        (
            "reconnect.backoff.ms=20000",
            "reconnect.backoff.max.ms=20000 reconnect.backoff.ms=20000",
        ),
        (
            "reconnect.backoff.max.ms=10",
            "reconnect.backoff.max.ms=10 reconnect.backoff.ms=10",
        ),
        (
            "ssl.cipher.suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
            "ssl.cipher.suites=ECDHE-RSA-AES128-GCM-SHA256",
        ),
        ("queue.buffering.max.ms=7", ""),
    ] {
        let properties = settings(&format!("-AP {written}")).properties;
        let pair = |(name, value): &(String, secrecy::SecretString)| {
            format!("{name}={}", value.expose_secret())
        };
        assert_eq!(
            properties.iter().map(pair).collect::<Vec<_>>().join(" "),
            sent
        );
    }
}

#[test]
fn only_the_active_codecs_level_counts() {
    for (commands, level) in [
        ("-CT lz4 -AP compression.lz4.level=9", Some(-1)),
        ("-CT zstd -AP compression.zstd.level=19", Some(12)),
        ("-CT zstd -AP compression.zstd.level=-1", Some(1)),
        (
            "-CT gzip -AP compression.gzip.level=4 -AP compression.lz4.level=3",
            Some(4),
        ),
        ("-AP compression.gzip.level=4", None),
    ] {
        assert_eq!(settings(commands).compression_level, level, "{commands}");
    }
}

#[test]
fn kafkas_own_partitioners_translate() {
    let class = "-AP partitioner.class=org.apache.kafka.clients.producer";
    for (commands, partitioner) in [
        (
            format!("{class}.RoundRobinPartitioner"),
            Partitioner::RoundRobin,
        ),
        (
            format!("{class}.UniformStickyPartitioner"),
            Partitioner::IgnoreKeys,
        ),
        (
            "-AP partitioner.ignore.keys=TRUE".into(),
            Partitioner::IgnoreKeys,
        ),
        ("-AP partitioner=murmur2_random".into(), Partitioner::Java),
    ] {
        assert_eq!(settings(&commands).partitioner, partitioner);
    }
}

#[test]
fn the_registry_may_inherit_the_sasl_login() {
    let commands = "-SP SASL_SSL -SM PLAIN -AP sasl.username=u -AP sasl.password=p \
                    -SRU http://r:1 -AP basic.auth.credentials.source=SASL_INHERIT";
    let registry = resolved(commands, Purpose::Check).registry.unwrap();
    assert!(matches!(registry.login, Some(Login::Basic(it)) if it.expose_secret() == "u:p"));
}

#[test]
fn a_faulty_login_is_reported_once_though_the_registry_inherits_it() {
    for login in [
        "-SP SASL_SSL -SM PLAIN -AP sasl.username=u",
        "-SP SASL_SSL -SM PLANE",
        "-SP SASL",
    ] {
        for source in [
            "basic.auth.credentials.source=SASL_INHERIT",
            "bearer.auth.credentials.source=SASL_OAUTHBEARER_INHERIT",
        ] {
            let commands = format!("{login} -SRU http://r:1 -AP {source}");
            let (script, mut findings) = (crate::command::parse(&commands), Findings::default());
            resolve(&script, Purpose::Check, &mut findings);
            let faults = [script.exceptions, findings.exceptions].concat();
            assert!(
                faults.len() == 1 && !format!("{faults:?}").contains("inherits"),
                "{faults:?}"
            );
        }
    }
}

#[test]
fn the_query_of_a_token_endpoint_is_not_shown() {
    let commands = "-SP SASL_SSL -SM OAUTHBEARER -AP sasl.oauthbearer.client.id=a \
                    -AP sasl.oauthbearer.client.secret=b \
                    -AP sasl.oauthbearer.token.endpoint.url=https://h/t?key=hunter2";
    let script = crate::command::parse(commands);
    let job = crate::config::validate(script, Purpose::Check).unwrap();
    let shown = job.summary().to_string();
    assert!(
        shown.contains("endpoint.url") && !shown.contains("hunter2"),
        "{shown}"
    );
}
