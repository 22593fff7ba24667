//! PKCS12 stores, as old and new Java write them.

use std::sync::OnceLock;

use nom::Parser;
use nom::combinator::recognize;
use openssl::error::ErrorStack;
use openssl::pkcs12::Pkcs12;
use openssl::pkey::PKey;
use openssl::provider::Provider;

use super::jks::der_content;
use super::store::{Passwords, Store, StoreFault};

/// The object identifier that stands before each encrypted key.
const KEY_BAG: &[u8] = b"\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x02";

pub fn read(archive: &Pkcs12, passwords: Passwords) -> Result<Store, StoreFault> {
    open(archive, passwords).or_else(|error| match error {
        _ if says(&error, "unsupported") => Err(StoreFault::Unsupported),
        // OpenSSL gets so far only with the store's right password.
        _ if says(&error, "parse error") => open_keys_apart(&archive.to_der()?, passwords),
        _ => Err(StoreFault::StorePassword),
    })
}

fn open(archive: &Pkcs12, passwords: Passwords) -> Result<Store, ErrorStack> {
    let password = passwords.store.or(passwords.key).unwrap_or_default();
    let parsed = archive.parse2(password).or_else(|error| {
        // Older Java encrypts certificates with RC2, which OpenSSL keeps in a separate provider.
        static LEGACY: OnceLock<Option<Provider>> = OnceLock::new();
        if !says(&error, "unsupported") {
            return Err(error);
        }
        LEGACY.get_or_init(|| Provider::try_load(None, "legacy", true).ok());
        archive.parse2(password)
    })?;
    let others = parsed.ca.into_iter().flatten();
    Ok(Store {
        certificates: parsed.cert.into_iter().chain(others).collect(),
        keys: parsed.pkey.into_iter().collect(),
    })
}

/// Java lets a key have a password of its own, which OpenSSL does not. So OpenSSL gets a copy in
/// which it does not recognise the keys, and which lacks the checksum that this change would break.
fn open_keys_apart(bytes: &[u8], passwords: Passwords) -> Result<Store, StoreFault> {
    let damaged = |_| StoreFault::Damaged;
    let (_, whole) = der_content(bytes).map_err(damaged)?;
    let version_and_content = recognize((der_content, der_content)).parse(whole);
    let (_checksum, content) = version_and_content.map_err(damaged)?;
    let (mut copy, mut first_key) = (content.to_vec(), None);
    for end in memchr::memmem::find_iter(content, KEY_BAG).map(|at| at + KEY_BAG.len()) {
        copy[end - 1] = 0x7f;
        first_key.get_or_insert(der_content(&content[end..]).map_err(damaged)?.1);
    }
    let sequence = [&[0x30, 0x84], &(copy.len() as u32).to_be_bytes()[..], &copy].concat();
    let store = open(&Pkcs12::from_der(&sequence)?, passwords);
    let mut store = store.map_err(|_| StoreFault::StorePassword)?;
    if let Some(locked) = first_key.filter(|_| passwords.wants_keys) {
        let password = passwords.key.unwrap_or_default().as_bytes();
        let key = PKey::private_key_from_pkcs8_passphrase(locked, password);
        store.keys.push(key.map_err(|_| StoreFault::KeyPassword)?);
    }
    Ok(store)
}

fn says(error: &ErrorStack, hint: &str) -> bool {
    let mut reasons = error.errors().iter().filter_map(|it| it.reason());
    reasons.any(|reason| reason.contains(hint))
}
