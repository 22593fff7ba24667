//! Certificates and keys out of JKS, PKCS12 and PEM, and back into clean PEM.

use base64::prelude::{BASE64_STANDARD, Engine};
use openssl::error::ErrorStack;
use openssl::pkcs12::Pkcs12;
use openssl::pkey::{PKey, Private};
use openssl::x509::{X509, X509VerifyResult};

use super::{jks, pkcs12};
use crate::message::serializer::http::ClientIdentity;

/// Each may be compared with every other.
const MAX_CERTIFICATES: usize = 2000;

#[derive(Default)]
pub struct Store {
    pub certificates: Vec<X509>,
    pub keys: Vec<PKey<Private>>,
}

#[derive(Clone, Copy)]
pub struct Passwords<'a> {
    pub store: Option<&'a str>,
    pub key: Option<&'a str>,
    /// The keys in a trust store stay locked.
    pub wants_keys: bool,
}

/// Each text follows the name of the setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreFault {
    #[error("is not a JKS, PKCS12 or PEM store")]
    Unknown,
    #[error("is a damaged store")]
    Damaged,
    #[error("cannot be opened: the password is wrong or missing, or the store is damaged")]
    StorePassword,
    #[error("holds a private key whose password is wrong or missing")]
    KeyPassword,
    #[error("is a JCEKS store, which kput cannot read")]
    Jceks,
    #[error("uses a cipher that kput cannot read")]
    Unsupported,
    #[error("holds more than {MAX_CERTIFICATES} certificates")]
    TooMany,
    #[error("holds no certificate")]
    NoCertificate,
    #[error("holds no private key")]
    NoKey,
    #[error("has a private key that belongs to none of the certificates")]
    Mismatch,
}

impl From<ErrorStack> for StoreFault {
    fn from(_: ErrorStack) -> Self {
        Self::Damaged
    }
}

/// The first bytes tell the type. Java, too, opens either binary type under either name.
pub fn read(bytes: &[u8], passwords: Passwords) -> Result<Store, StoreFault> {
    const JCEKS: [u8; 4] = [0xce; 4];
    const DER_SEQUENCE: u8 = 0x30;
    let store = match bytes {
        _ if bytes.starts_with(&jks::MAGIC) => jks::read(bytes, passwords),
        _ if bytes.starts_with(&JCEKS) => Err(StoreFault::Jceks),
        [DER_SEQUENCE, 0x80..=0x84, ..] => match Pkcs12::from_der(bytes) {
            Ok(archive) => pkcs12::read(&archive, passwords),
            Err(_) => Ok(Store {
                certificates: vec![X509::from_der(bytes)?],
                keys: Vec::new(),
            }),
        },
        _ => pem(&String::from_utf8_lossy(bytes), passwords),
    }?;
    if store.certificates.len() > MAX_CERTIFICATES {
        return Err(StoreFault::TooMany);
    }
    Ok(store)
}

fn pem(text: &str, passwords: Passwords) -> Result<Store, StoreFault> {
    let mut store = Store::default();
    let mut blocks = text.split("-----BEGIN ").skip(1).peekable();
    blocks.peek().ok_or(StoreFault::Unknown)?;
    for block in blocks {
        let (label, rest) = block.split_once("-----").ok_or(StoreFault::Damaged)?;
        let (body, _) = rest.split_once("-----END ").ok_or(StoreFault::Damaged)?;
        // In a properties file the lines of a block are joined into one.
        let decoded = || {
            let digits: String = body.split_whitespace().collect();
            BASE64_STANDARD
                .decode(digits)
                .map_err(|_| StoreFault::Damaged)
        };
        if label.ends_with("CERTIFICATE") {
            store.certificates.push(X509::from_der(&decoded()?)?);
        } else if label.ends_with("PRIVATE KEY") && passwords.wants_keys {
            // Never `None`, for which OpenSSL would prompt on the terminal.
            let password = passwords.key.or(passwords.store).unwrap_or_default();
            let password = password.as_bytes();
            let locked = |_| StoreFault::KeyPassword;
            store.keys.push(if label.starts_with("ENCRYPTED") {
                PKey::private_key_from_pkcs8_passphrase(&decoded()?, password).map_err(locked)?
            } else if body.contains("Proc-Type:") {
                let block = format!("-----BEGIN {block}");
                PKey::private_key_from_pem_passphrase(block.as_bytes(), password).map_err(locked)?
            } else {
                PKey::private_key_from_der(&decoded()?)?
            });
        }
    }
    Ok(store)
}

impl Store {
    /// The first key, its certificate, and the issuers above that.
    pub fn identity(mut self) -> Result<ClientIdentity, StoreFault> {
        let key = self.keys.first().ok_or(StoreFault::NoKey)?;
        if self.certificates.is_empty() {
            return Err(StoreFault::NoCertificate);
        }
        let is_own = |it: &X509| it.public_key().is_ok_and(|public| key.public_eq(&public));
        let mut next = self.certificates.iter().position(is_own);
        let mut chain = Vec::new();
        while let Some(index) = next {
            let link = self.certificates.remove(index);
            self.certificates.retain(|copy| *copy != link);
            next = self
                .certificates
                .iter()
                .position(|it| has_issued(it, &link));
            chain.push(link);
        }
        if chain.is_empty() {
            return Err(StoreFault::Mismatch);
        }
        let key = key.private_key_to_pem_pkcs8()?;
        Ok(ClientIdentity {
            certificate_pem: to_pem(&chain),
            key_pem: String::from_utf8_lossy(&key).as_ref().into(),
        })
    }
}

fn has_issued(issuer: &X509, certificate: &X509) -> bool {
    issuer.issued(certificate) == X509VerifyResult::OK
}

pub fn to_pem(certificates: &[X509]) -> String {
    blocks(certificates, "CERTIFICATE", &[])
}

/// The certificates with OpenSSL's mark of trust, if one of them has no issuer among the others.
pub fn marked_pem(certificates: &[X509]) -> Option<String> {
    /// SEQUENCE { SEQUENCE { OID serverAuth } }
    const TRUSTED_FOR_SERVERS: [u8; 14] = [0x30, 12, 0x30, 10, 6, 8, 0x2b, 6, 1, 5, 5, 7, 3, 1];
    let is_rooted =
        |it: &X509| has_issued(it, it) || certificates.iter().any(|issuer| has_issued(issuer, it));
    let is_needed = !certificates.iter().all(is_rooted);
    is_needed.then(|| blocks(certificates, "TRUSTED CERTIFICATE", &TRUSTED_FOR_SERVERS))
}

fn blocks(certificates: &[X509], label: &str, suffix: &[u8]) -> String {
    const BYTES_PER_LINE: usize = 48;
    let block = |der: Vec<u8>| {
        let der = [&der, suffix].concat();
        let lines = der
            .chunks(BYTES_PER_LINE)
            .map(|it| BASE64_STANDARD.encode(it) + "\n");
        let lines: String = lines.collect();
        format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
    };
    certificates
        .iter()
        .flat_map(|it| it.to_der())
        .map(block)
        .collect()
}

#[cfg(test)]
mod tests;
