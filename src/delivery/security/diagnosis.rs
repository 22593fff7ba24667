//! Tells a connection that will never work from one that may, by librdkafka's texts.

use super::probe::{self, Listener};
use super::{Sasl, Security, Tls, Trust, protocol_name};

/// Why the cluster will never accept this connection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub problem: String,
    pub fix: String,
}

fn refusal(problem: impl Into<String>, fix: impl Into<String>) -> Option<Refusal> {
    Some(Refusal {
        problem: problem.into(),
        fix: fix.into(),
    })
}

/// Hints at another protocol, and also what a broker that is going down causes.
const HANG_UPS: [&str; 6] = [
    "security.protocol",
    "SSL handshake failed",
    "Invalid response size",
    "requesting ApiVersion",
    "in state APIVERSION_QUERY",
    "Request not valid in current SASL state",
];

/// A login that failed because something else did.
const PASSING_FAULTS: [&str; 5] = [
    "Request failed: Local:",
    "handshake failed: Local:",
    "Disconnected",
    "Cannot contact any KDC",
    "Cannot resolve network address for KDC",
];

impl Security {
    /// Reads one of librdkafka's error texts or `FAIL` log lines. `None` means that the fault may
    /// pass. Where the text is ambiguous this asks the broker, which may take a few seconds.
    pub fn diagnose(&self, error: &str) -> Option<Refusal> {
        let says = |hints: &[&str]| hints.iter().any(|hint| error.contains(hint));
        let address = address(error);
        let broker = address.map_or("the broker".into(), |at| format!("the broker at {at}"));
        if let Some(tls) = &self.tls {
            if says(&["certificate verify failed", "Failed to verify broker"]) {
                return unverified(tls, address, &broker);
            }
            if let Some(refusal) = alert(tls, error, &broker) {
                return Some(refusal);
            }
        }
        // A broker that is silent would keep a probe waiting too.
        if says(&["timed out", "Timed out"]) {
            return None;
        }
        if says(&HANG_UPS) || self.sasl.is_none() && is_dropped_at_once(error) {
            let listener = probe::listener(address?, self.tls.as_ref())?;
            return self.mismatch(&listener, &broker);
        }
        let sasl = self.sasl.as_ref()?;
        if says(&PASSING_FAULTS) {
            return None;
        }
        if let Some((_, offered)) = error.split_once("broker's supported mechanisms: ") {
            let offered = without_state(offered).replace(',', ", ");
            return refusal(
                format!("{broker} does not offer SASL {}", sasl.mechanism()),
                format!("set -SM (sasl.mechanism) to one that it offers: {offered}"),
            );
        }
        let (_, cause) = (error.split_once("SASL authentication error: "))
            .or_else(|| error.split_once("Failed to initialize SASL authentication: "))?;
        refused_login(sasl, without_state(cause), &broker)
    }

    fn mismatch(&self, listener: &Listener, broker: &str) -> Option<Refusal> {
        let Listener {
            has_tls,
            mechanisms,
        } = listener;
        let has_sasl = mechanisms.as_ref().map(|offered| !offered.is_empty());
        let is_same_login = has_sasl.is_none_or(|has_sasl| has_sasl == self.sasl.is_some());
        if *has_tls == self.tls.is_some() && is_same_login {
            return None;
        }
        let spoken = match has_sasl {
            Some(has_sasl) => protocol_name(*has_tls, has_sasl),
            None => "SSL",
        };
        let login = match mechanisms.as_deref() {
            Some(offered @ [_, ..]) if self.sasl.is_none() => {
                format!(" and a login ({})", offered.join(", "))
            }
            None => " and a key store".into(),
            _ => String::new(),
        };
        let ours = self.protocol();
        refusal(
            format!("{broker} speaks {spoken}, but the security protocol is {ours}"),
            format!("use -SP {spoken} (security.protocol){login}, or the port of another listener"),
        )
    }
}

/// The `host:port` in `ssl://host:9093/bootstrap: …` or `TxnCoordinator: host:9093: …`.
fn address(error: &str) -> Option<&str> {
    error.split(' ').take(6).find_map(|word| {
        let word = word.strip_prefix("[thrd:").unwrap_or(word);
        let word = word.split_once("://").map_or(word, |(_, rest)| rest);
        let word = word.split('/').next()?.trim_end_matches(':');
        let (host, port) = word.rsplit_once(':')?;
        (!host.is_empty() && port.parse::<u16>().is_ok()).then_some(word)
    })
}

/// A listener that wants a login hangs up on the first request without one.
fn is_dropped_at_once(error: &str) -> bool {
    const SOON_MS: u32 = 2000;
    let age = || {
        let (_, state) = error.rsplit_once(" (after ")?;
        state.split_once("ms in state UP")?.0.parse::<u32>().ok()
    };
    error.contains("Disconnected") && age().is_some_and(|ms| ms < SOON_MS)
}

fn without_state(text: &str) -> &str {
    text.rsplit_once(" (after ").map_or(text, |(text, _)| text)
}

fn unverified(tls: &Tls, address: Option<&str>, broker: &str) -> Option<Refusal> {
    const STORE: &str = "-TSL (ssl.truststore.location)";
    let Some(certificate) = address.and_then(|address| probe::certificate(address, tls)) else {
        return refusal(
            format!("the certificate of {broker} is not trusted, or is for another host name"),
            format!("give its authority's certificate with {STORE}, and check the host name"),
        );
    };
    let trusted = match tls.trust {
        Trust::System => "the system's certificates",
        _ => "the trust store",
    };
    match certificate.fault {
        None => refusal(
            format!(
                "the certificate of {broker} is for another host name: {}",
                certificate.names.join(", ")
            ),
            "use one of those names in -SRV and in the broker's advertised.listeners, \
             or have the certificate issued for this one",
        ),
        Some(fault) if fault.contains("expired") || fault.contains("not yet valid") => refusal(
            format!("the certificate chain of {broker} is out of date: {fault}"),
            "have the certificate renewed, or correct this machine's clock",
        ),
        Some(fault) => refusal(
            format!("the certificate of {broker} is not trusted by {trusted}: {fault}"),
            format!(
                "give a trust store that holds its authority, \"{}\", with {STORE}",
                certificate.issuer
            ),
        ),
    }
}

/// The broker ended the handshake and said why.
fn alert(tls: &Tls, error: &str, broker: &str) -> Option<Refusal> {
    const STORE: &str = "-KSL (ssl.keystore.location)";
    let (_, alert) = error.split_once(" alert ")?;
    let alert = without_state(alert.split(':').next()?);
    let is_about_client = alert.contains("certificate") || alert.contains("unknown ca");
    let is_about_ciphers = [
        "handshake failure",
        "protocol version",
        "insufficient security",
    ];
    match &tls.identity {
        None if is_about_client => refusal(
            format!("{broker} requires a client certificate"),
            format!("give a key store with {STORE}"),
        ),
        Some(_) if is_about_client => refusal(
            format!("{broker} does not accept the client certificate ({alert})"),
            format!(
                "give {STORE} a current certificate, with its whole chain, from an authority \
                 that the broker trusts"
            ),
        ),
        _ if is_about_ciphers.contains(&alert) => refusal(
            format!("{broker} refused the TLS handshake ({alert})"),
            "check that it offers TLS 1.2 or 1.3 and one of ssl.cipher.suites, \
             and whether it needs a client certificate (-KSL)",
        ),
        _ => None,
    }
}

fn refused_login(sasl: &Sasl, cause: &str, broker: &str) -> Option<Refusal> {
    match sasl {
        // The broker's own words are left out, since a custom handler may echo the credentials.
        Sasl::Password { mechanism, .. } => refusal(
            format!("{broker} refused the SASL {mechanism} login: wrong user name or password"),
            format!(
                "correct the user name and password in sasl.jaas.config or the -LCFL file, \
                 and check that the user has credentials for {mechanism}"
            ),
        ),
        Sasl::OAuth(_) => refusal(
            format!("{broker} refused the OAuth token"),
            "check that the token's issuer, audience and scope, and the extensions, \
             are those that the cluster expects",
        ),
        Sasl::Kerberos(_) if cause.contains("No worthy mechs") => refusal(
            "Cyrus SASL has no GSSAPI plug-in on this machine",
            "install libsasl2-modules-gssapi-mit or cyrus-sasl-gssapi",
        ),
        Sasl::Kerberos(kerberos) => refusal(
            format!("the Kerberos login to {broker} failed: {cause}"),
            format!(
                "check the principal and its keytab or ticket cache, the realm in -KCFL, \
                 and that the broker's principal is {}/HOST",
                kerberos.service
            ),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scram() -> Security {
        let sasl = Sasl::Password {
            mechanism: "SCRAM-SHA-512",
            user: "alice".into(),
            password: "hunter2".into(),
        };
        Security {
            tls: None,
            sasl: Some(sasl),
        }
    }

    #[test]
    fn the_address_is_found_in_each_form_of_broker_name() {
        for (text, found) in [
            ("sasl_ssl://k1:9093/bootstrap: failed", Some("k1:9093")),
            (
                "[thrd:ssl://k1:9093/1]: ssl://k1:9093/1: x",
                Some("k1:9093"),
            ),
            (
                "TxnCoordinator: [::1]:9092: Disconnected",
                Some("[::1]:9092"),
            ),
            ("1/1 brokers are down", None),
        ] {
            assert_eq!(address(text), found);
        }
    }

    #[test]
    fn a_refused_login_does_not_repeat_the_broker() {
        let refusal = scram().diagnose("SASL authentication error: no user with hunter2");
        let Refusal { problem, fix } = refusal.unwrap();
        assert!(problem.contains("wrong user name or password"));
        assert!(!problem.contains("hunter2") && !fix.contains("hunter2"));
    }

    #[test]
    fn a_broker_that_goes_down_during_the_login_is_no_refusal() {
        for error in [
            "SASL authentication error: SaslAuthenticateRequest failed: Local: Timed out",
            "SASL SCRAM-SHA-512 mechanism handshake failed: Local: Broker transport failure: \
             broker's supported mechanisms: (n/a)",
            "Connect to ipv4#127.0.0.1:1 failed: Connection refused",
        ] {
            assert_eq!(scram().diagnose(error), None, "{error}");
        }
    }

    #[test]
    fn a_listener_that_hangs_up_on_everything_is_no_refusal() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let server = std::thread::spawn(move || listener.incoming().take(2).count());
        let error = format!("{address}/bootstrap: Disconnected: requesting ApiVersion");
        assert_eq!(scram().diagnose(&error), None);
        assert_eq!(server.join().unwrap(), 2);
    }

    #[test]
    fn debug_output_holds_no_credentials() {
        assert!(!format!("{:?}", scram()).contains("hunter2"));
    }
}
