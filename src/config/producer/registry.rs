//! The schema registry, and the serializer classes of a Java producer.

use secrecy::SecretString;

use super::security::{Shared, https_material};
use super::setting::{Given, Setting};
use super::treatments::{NO_JAVA, REGISTRY_PREFIX};
use super::written::Written;
use crate::command::{Exception, Name, Span};
use crate::message::serializer::http::TlsMaterial;
use crate::message::serializer::{RegistrySettings, RegistryUrl};

pub const URL: &str = "schema.registry.url";
const USER_INFO: &str = "basic.auth.user.info";

#[derive(Clone, Copy, PartialEq)]
enum CredentialsSource {
    UserInfo,
    Url,
    Sasl,
}

pub fn resolve(written: &mut Written, shared: &Shared) -> Option<RegistrySettings> {
    let may_have_url = written.may_have(URL);
    let urls = written.read(URL, |setting| {
        RegistryUrl::parse_list(&setting.text).map_err(|rule| {
            // A malformed URL may hold credentials in a form that no mask has found.
            if setting.text.contains('@') {
                setting.value_span.mask();
            }
            let fault = setting.fault("is not a registry's URL").rule(rule);
            fault.fix("write it as in https://registry:8081")
        })
    });
    let Given::Yes(list, _) = &urls else {
        for property in [USER_INFO, "bearer.auth.token"] {
            if let Some(setting) = written.take_filled(property).filter(|_| !may_have_url) {
                let fault = setting.fault("is given, but there is no schema registry");
                written
                    .findings
                    .fault(fault.fix("add -SRU URL, or remove it"));
            }
        }
        return None;
    };
    let shown: Vec<_> = list.iter().map(ToString::to_string).collect();
    written.show(Name::SchemaRegistryUrl, &urls, shown.join(","), "");
    Some(RegistrySettings {
        basic_auth: basic_auth(written, shared),
        bearer_token: (written.take_filled("bearer.auth.token")).map(|it| it.text.into()),
        tls: match list.iter().any(RegistryUrl::is_tls) {
            true => https_material(written, REGISTRY_PREFIX, shared),
            false => TlsMaterial::default(),
        },
        urls: urls.value()?,
    })
}

fn basic_auth(written: &mut Written, shared: &Shared) -> Option<SecretString> {
    let sources = [
        ("USER_INFO", CredentialsSource::UserInfo),
        ("URL", CredentialsSource::Url),
        ("SASL_INHERIT", CredentialsSource::Sasl),
    ];
    let may_have_user = written.may_have(USER_INFO);
    let user_info = written.take_filled(USER_INFO);
    let source = written.read_shown("basic.auth.credentials.source", |setting| {
        let source = setting.choice(&sources)?;
        let lack = match source {
            CredentialsSource::UserInfo if !may_have_user => "basic.auth.user.info",
            CredentialsSource::Sasl if shared.login.is_none() => "PLAIN or SCRAM login",
            _ => return Ok(source),
        };
        let fault = setting.fault(format!("asks for credentials, but there is no {lack}"));
        Err(fault.fix("set it to USER_INFO and add -SRA user:password, or remove it"))
    });
    match user_info {
        _ if source == Some(CredentialsSource::Sasl) => shared.login.clone(),
        Some(setting) if !setting.text.contains(':') => {
            let fault = setting
                .fault("has no colon")
                .fix("write it as user:password");
            written.findings.fault(fault);
            None
        }
        other => other.map(|setting| setting.text.into()),
    }
}

/// kput's name for the class that `key.serializer` or `value.serializer` names.
pub fn serializer(written: &mut Written, property: &str) -> Option<(&'static str, Span)> {
    let given = written.read(property, serializer_name);
    let (&name, setting) = given.both()?;
    written
        .findings
        .show(setting.row_because(&format!("the {name} serializer")));
    Some((name, setting.span.clone()))
}

fn serializer_name(setting: &Setting) -> Result<&'static str, Exception> {
    const KAFKA: &str = "org.apache.kafka.common.serialization";
    const CONFLUENT: &str = "io.confluent.kafka.serializers";
    Ok(match setting.text.rsplit_once('.').unwrap_or_default() {
        (KAFKA, "StringSerializer" | "UUIDSerializer") => "string",
        (KAFKA, "ByteArraySerializer" | "ByteBufferSerializer" | "BytesSerializer") => "bytearray",
        (KAFKA, "ShortSerializer") => "int16",
        (KAFKA, "IntegerSerializer") => "int32",
        (KAFKA, "LongSerializer") => "int64",
        (KAFKA, "FloatSerializer") => "float32",
        (KAFKA, "DoubleSerializer") => "float64",
        (CONFLUENT, "KafkaAvroSerializer") => "avro",
        (CONFLUENT, "KafkaJsonSerializer") => "json",
        ("org.apache.kafka.connect.json", "JsonSerializer") => "json",
        ("io.confluent.kafka.serializers.json", "KafkaJsonSchemaSerializer") => "json_sr",
        _ => {
            return Err(setting
                .fault("names a serializer that kput does not have")
                .rule(NO_JAVA)
                .fix("remove it, and choose a serializer with -KS or -VS"));
        }
    })
}
