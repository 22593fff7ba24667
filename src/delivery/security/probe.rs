//! Asks a broker what its listener speaks.
//!
//! librdkafka reports a wrong protocol as a lost connection, just like a broker that is going
//! down, and it gives one text for every fault of a certificate. No credentials are sent here.

use std::io::{Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use nom::Parser;
use nom::multi::{length_count, length_data};
use nom::number::complete::{be_i16, be_i32, be_u16, be_u32};
use openssl::nid::Nid;
use openssl::pkey::PKey;
use openssl::ssl::{Ssl, SslContext, SslMethod, SslStream, SslVerifyMode};
use openssl::x509::{X509, X509Ref};
use secrecy::ExposeSecret;

use super::{Tls, Trust, system_bundle};

const PATIENCE: Duration = Duration::from_secs(2);
const MAX_REPLY_BYTES: u32 = 4096;
const CORRELATION_ID: i32 = 0x6b70_7574;
const UNSUPPORTED_SASL_MECHANISM: i16 = 33;
const ILLEGAL_SASL_STATE: i16 = 34;

#[derive(Debug, PartialEq, Eq)]
pub struct Listener {
    pub has_tls: bool,
    /// Empty if it takes no login, and `None` if it hung up before it said.
    pub mechanisms: Option<Vec<String>>,
}

/// What a broker's certificate says, and what is wrong with its chain.
pub struct Certificate {
    pub issuer: String,
    pub names: Vec<String>,
    /// OpenSSL's words. `None` if the chain is sound, which leaves the host name.
    pub fault: Option<&'static str>,
}

/// `None` if nothing there answers as TLS or as Kafka.
pub fn listener(address: &str, tls: Option<&Tls>) -> Option<Listener> {
    let with_tls = || {
        Some(Listener {
            has_tls: true,
            mechanisms: mechanisms(&mut handshake(address, tls)?),
        })
    };
    let without_tls = || {
        Some(Listener {
            has_tls: false,
            mechanisms: Some(mechanisms(&mut connect(address)?)?),
        })
    };
    // Our own protocol first, so that a sound listener is never sent the other.
    match tls {
        Some(_) => with_tls().or_else(without_tls),
        None => without_tls().or_else(with_tls),
    }
}

pub fn certificate(address: &str, tls: &Tls) -> Option<Certificate> {
    let stream = handshake(address, Some(tls))?;
    let certificate = stream.ssl().peer_certificate()?;
    let verdict = stream.ssl().verify_result();
    let mut issuers = certificate.issuer_name().entries_by_nid(Nid::COMMONNAME);
    let issuer = issuers.next().map(|entry| entry.data().as_slice());
    Some(Certificate {
        issuer: printable(issuer.unwrap_or(b"an unnamed authority")),
        names: names(&certificate),
        fault: (verdict.as_raw() != 0).then(|| verdict.error_string()),
    })
}

fn names(certificate: &X509Ref) -> Vec<String> {
    let Some(names) = certificate.subject_alt_names() else {
        let common = certificate.subject_name().entries_by_nid(Nid::COMMONNAME);
        return common
            .map(|name| printable(name.data().as_slice()))
            .collect();
    };
    let address = |bytes: &[u8]| {
        let v4 = <[u8; 4]>::try_from(bytes).map(std::net::IpAddr::from);
        let address = v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(Into::into));
        address.ok().map(|address| address.to_string())
    };
    let names = names.iter().filter_map(|name| match name.dnsname() {
        Some(host) => Some(printable(host.as_bytes())),
        None => address(name.ipaddress()?),
    });
    names.collect()
}

fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).escape_debug().collect()
}

fn connect(address: &str) -> Option<TcpStream> {
    let mut places = address.to_socket_addrs().ok()?;
    let stream = places.find_map(|place| TcpStream::connect_timeout(&place, PATIENCE).ok())?;
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    stream.set_write_timeout(Some(PATIENCE)).ok()?;
    Some(stream)
}

/// Completes whatever the certificate is like, and keeps the verdict on its chain.
fn handshake(address: &str, tls: Option<&Tls>) -> Option<SslStream<TcpStream>> {
    let stream = connect(address)?;
    let mut context = SslContext::builder(SslMethod::tls_client()).ok()?;
    context.set_verify(SslVerifyMode::NONE);
    if let Some(tls) = tls {
        match (&tls.trust, tls.trust.location()) {
            (Trust::Pem(pem), _) => {
                for certificate in X509::stack_from_pem(pem.as_bytes()).ok()? {
                    context.cert_store_mut().add_cert(certificate).ok()?;
                }
            }
            (_, Some(path)) if path.is_dir() => {
                context.load_verify_locations(None, Some(&path)).ok()?;
            }
            (_, Some(path)) => context.set_ca_file(path).ok()?,
            (_, None) => context.set_ca_file(system_bundle()?).ok()?,
        }
    }
    if let Some(identity) = tls.and_then(|tls| tls.identity.as_ref()) {
        let chain = X509::stack_from_pem(identity.certificate_pem.as_bytes()).ok()?;
        let mut chain = chain.into_iter();
        context.set_certificate(chain.next()?.as_ref()).ok()?;
        chain
            .try_for_each(|issuer| context.add_extra_chain_cert(issuer))
            .ok()?;
        let key = PKey::private_key_from_pem(identity.key_pem.expose_secret().as_bytes());
        context.set_private_key(key.ok()?.as_ref()).ok()?;
    }
    let mut ssl = Ssl::new(&context.build()).ok()?;
    let (host, _) = address.rsplit_once(':')?;
    if !host.starts_with('[') && host.parse::<std::net::IpAddr>().is_err() {
        ssl.set_hostname(host).ok()?;
    }
    ssl.connect(stream).ok()
}

/// Sends SaslHandshake for a mechanism that no broker has. The refusal lists those that it has.
fn mechanisms(stream: &mut (impl Read + Write)) -> Option<Vec<String>> {
    const SASL_HANDSHAKE_V1: [u8; 4] = [0, 17, 0, 1];
    const CLIENT_AND_MECHANISM: &[u8] = b"\0\x04kput\0\x04NONE";
    let id = CORRELATION_ID.to_be_bytes();
    let request = [&SASL_HANDSHAKE_V1, &id, CLIENT_AND_MECHANISM].concat();
    let size = (request.len() as u32).to_be_bytes();
    stream
        .write_all(&[&size, request.as_slice()].concat())
        .ok()?;

    let mut size = [0; 4];
    stream.read_exact(&mut size).ok()?;
    let size = Some(u32::from_be_bytes(size)).filter(|&size| size <= MAX_REPLY_BYTES)?;
    let mut reply = vec![0; size as usize];
    stream.read_exact(&mut reply).ok()?;
    let names = length_count(be_u32, length_data(be_u16).map(printable));
    let parsed: nom::IResult<_, _> = (be_i32, be_i16, names).parse(reply.as_slice());
    match parsed.ok()?.1 {
        (CORRELATION_ID, UNSUPPORTED_SASL_MECHANISM, names) => Some(names),
        (CORRELATION_ID, ILLEGAL_SASL_STATE, _) => Some(Vec::new()),
        _ => None,
    }
}
