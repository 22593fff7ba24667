//! The security protocol, and the material that it needs.

mod jaas;
mod jks;
mod kerberos;
mod keytab;
mod login;
mod oauth;
mod pkcs12;
mod store;
mod tls;

use super::setting::{Layer, Setting};
use super::written::Written;
use crate::command::{Exception, Name};
use crate::delivery::security::{Sasl, Security};
pub use login::require;
pub use oauth::TokenProperties;
pub use tls::{cipher_suites, https_material};

const PROTOCOL: &str = "security.protocol";

/// Each with whether it has TLS and whether it has SASL.
const PROTOCOLS: [(&str, (bool, bool)); 4] = [
    ("PLAINTEXT", (false, false)),
    ("SSL", (true, false)),
    ("SASL_PLAINTEXT", (false, true)),
    ("SASL_SSL", (true, true)),
];

/// What the registry and the token endpoint may borrow from the cluster's settings.
#[derive(Default)]
pub struct Shared {
    pub trusted_pem: Option<String>,
    pub sasl: Option<Sasl>,
    /// `sasl` may be missing only because of a fault that is reported already.
    pub is_login_faulty: bool,
}

pub fn resolve(written: &mut Written) -> (Security, Shared) {
    let may_have_protocol = written.may_have(PROTOCOL);
    let given = written.read(PROTOCOL, |it| it.choice(&PROTOCOLS));
    let (has_tls, has_sasl) = given.value().unwrap_or_default();
    let name = PROTOCOLS.iter().find(|(_, it)| *it == (has_tls, has_sasl));
    let name = name.map_or("PLAINTEXT", |(name, _)| name);
    written.show(Name::SecurityProtocol, &given, name, "");

    let mut shared = Shared::default();
    let tls = has_tls.then(|| tls::resolve(written, &mut shared));
    let sasl = given.setting().filter(|_| has_sasl);
    let sasl = sasl.and_then(|protocol| login::resolve(written, protocol, &shared));
    shared.sasl.clone_from(&sasl);
    let is_protocol_known = given.setting().is_some() || !may_have_protocol;
    shared.is_login_faulty = sasl.is_none() && (has_sasl || !is_protocol_known);

    let stores = take_unused(written, &tls::MATERIAL);
    let mut credentials = take_unused(written, &login::CREDENTIALS);
    if let Some(mechanism) = written.take(login::MECHANISM) {
        match mechanism.layer {
            Layer::Command => credentials.insert(0, mechanism),
            _ => written.ignore(&mechanism, "the security protocol has no SASL"),
        }
    }
    // Under a protocol that has a fault, or that may be lost, nothing can be called unused.
    if is_protocol_known {
        let needs_tls = has_tls || !stores.is_empty();
        let needs_sasl = has_sasl || !credentials.is_empty();
        let needed = PROTOCOLS
            .iter()
            .find(|(_, it)| *it == (needs_tls, needs_sasl));
        let needed = needed.map_or("SASL_SSL", |(name, _)| name);
        let credentials = credentials.iter().filter(|_| !has_sasl);
        for setting in stores.iter().chain(credentials) {
            let mut fault = unused(setting, &format!("the security protocol {name}"));
            if let Some(protocol) = given.setting() {
                fault = fault.also(&protocol.span, "set here");
            }
            let fix = format!(
                "use -SP {needed} (security.protocol), or remove {}",
                setting.name
            );
            written.findings.fault(fault.fix(fix));
        }
    }
    (Security { tls, sasl }, shared)
}

fn take_unused(written: &mut Written, properties: &[&str]) -> Vec<Setting> {
    let left = properties.iter().map(|it| written.take_filled(it));
    left.flatten().collect()
}

fn unused(setting: &Setting, by: &str) -> Exception {
    Exception::new(format!(
        "{} is given, but {by} would not use it",
        setting.name
    ))
    .at(&setting.span)
    .rule("stores and credentials that would not be used are an exception")
}
