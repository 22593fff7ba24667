//! Producer, security and registry commands and properties, to the settings that delivery takes.

mod guarantee;
mod properties;
mod registry;
mod security;
mod serializer_class;
mod servers;
mod setting;
#[cfg(test)]
mod tests;
mod translation;
mod treatments;
mod tuning;
mod written;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use super::findings::{Findings, Row};
use super::job::Purpose;
use crate::command::{Name, Script, Span, Value};
use crate::delivery::security::Security;
use crate::delivery::{Cluster, ProducerSettings, Rate, Reconnect, TopicCreation};
use crate::message::serializer::registry::RegistrySettings;
pub(crate) use serializer_class::SerializerClass;
use setting::Setting;
use written::Written;

/// The best that can be made of the commands. It may be used only if they had no fault.
pub(crate) struct Resolved {
    pub settings: ProducerSettings,
    pub registry: Option<RegistrySettings>,
    pub key_serializer: Option<SerializerClass>,
    pub value_serializer: Option<SerializerClass>,
    /// Where a transactional id was written, even one that breaks a rule.
    pub transactional_id: Option<Span>,
    /// A registry URL was written, even a faulty one.
    pub names_registry: bool,
    /// Every file that the settings name.
    pub files: Vec<(PathBuf, Span)>,
}

pub(crate) fn resolve(script: &Script, purpose: Purpose, findings: &mut Findings) -> Resolved {
    let written = &mut Written::gather(script, findings);
    let cluster = servers::resolve(written, purpose);
    let client_id = client_id(written);
    let promise = guarantee::resolve(written, purpose);
    let memory = tuning::memory(written);
    let timing = tuning::timing(written, promise.transaction_timeout.as_ref());
    let (compression, compression_level) = tuning::compression(written);
    let partitioner = tuning::partitioner(written);
    let synchronous = written.command(Name::Synchronous).is_some();
    let rate = rate(written);
    let topic_creation = topic_creation(written);
    let (mut security, shared) = security::resolve(written);
    let names_registry = written.may_have(registry::URL);
    let registry = registry::resolve(written, &shared);
    let key_serializer = serializer_class::resolve(written, "key.serializer");
    let value_serializer = serializer_class::resolve(written, "value.serializer");
    let properties = translation::translate_the_rest(written);

    if cluster == Cluster::Embedded && (security.tls.is_some() || security.sasl.is_some()) {
        let notice = "the embedded cluster has no TLS or SASL, so the security settings \
                      were checked but not tried";
        written.findings.notice(notice);
        security = Security::default();
    }
    let settings = ProducerSettings {
        cluster,
        client_id,
        security,
        guarantee: promise.guarantee,
        buffer_memory: memory.buffer,
        batch_size: memory.batch,
        linger: timing.linger.map(Duration::from_millis),
        compression,
        compression_level,
        max_request_size: memory.request,
        max_in_flight: promise.max_in_flight,
        publish_timeout: Duration::from_millis(timing.publish),
        block_timeout: Duration::from_millis(timing.block),
        reconnect: Reconnect::default(),
        synchronous,
        rate,
        topic_creation,
        partitioner,
        properties,
    };
    Resolved {
        settings,
        registry,
        key_serializer,
        value_serializer,
        transactional_id: promise.id_span,
        names_registry,
        files: std::mem::take(&mut written.files),
    }
}

fn client_id(written: &mut Written) -> String {
    let given = written.read("client.id", Setting::identifier);
    match given.both() {
        Some((id, setting)) if !id.is_empty() => {
            written
                .findings
                .show(setting.row().becomes("client.id", id));
            id.clone()
        }
        _ => {
            let row = Row::new(Name::ClientId.entry().short, "random");
            written
                .findings
                .show(row.becomes("client.id", "kput-RANDOM"));
            format!("kput-{:08x}", RandomState::new().hash_one(()) as u32)
        }
    }
}

fn rate(written: &mut Written) -> Option<Rate> {
    match written.command(Name::RateLimit)?.value {
        Value::Number(records) => Some(Rate::RecordsPerSecond(records)),
        Value::BytesPerSecond(bytes) => Some(Rate::BytesPerSecond(bytes)),
        _ => None,
    }
}

fn topic_creation(written: &mut Written) -> TopicCreation {
    match written.command(Name::CreateTopic).map(|it| &it.value) {
        None => TopicCreation::Automatic,
        Some(&Value::Layout {
            partitions,
            replicas,
        }) => TopicCreation::Layout {
            partitions,
            replicas,
        },
        Some(_) => TopicCreation::Never,
    }
}
