//! Trust stores, key stores and the other `ssl.` properties.

use std::fs;
use std::sync::Arc;

use openssl::ssl::{SslContext, SslMethod, cipher_name};
use openssl::x509::X509;

use super::Shared;
use super::store::{self, Passwords, Store, StoreFault};
use crate::command::Exception;
use crate::config::producer::setting::{Given, Setting};
use crate::config::producer::written::Written;
use crate::delivery::security::{Tls, Trust, UnnamedFile, system_bundle};
use crate::message::serializer::http::{ClientIdentity, TlsMaterial};

/// The properties that hold or name a store, a key or a password.
pub const MATERIAL: [&str; 10] = [
    "ssl.truststore.location",
    "ssl.truststore.password",
    "ssl.truststore.certificates",
    "ssl.keystore.location",
    "ssl.keystore.password",
    "ssl.keystore.key",
    "ssl.keystore.certificate.chain",
    "ssl.key.location",
    "ssl.certificate.location",
    "ssl.key.password",
];
const HOST_NAME_CHECK: &str = "ssl.endpoint.identification.algorithm";
const NO_FLOOR: &str = "librdkafka cannot be kept from TLS 1.2";
const CONVERT: &str =
    "keytool -importkeystore -srckeystore OLD -destkeystore NEW -deststoretype PKCS12";

enum Trusted {
    System,
    Folder(std::path::PathBuf),
    Certificates(Vec<X509>),
}

pub fn resolve(written: &mut Written, shared: &mut Shared) -> Tls {
    let trust = match trusted(written, "") {
        Trusted::System => Trust::System,
        Trusted::Folder(path) => Trust::Folder(path),
        Trusted::Certificates(all) => {
            let pem = store::to_pem(&all);
            shared.trusted_pem = Some(pem.clone());
            // Without the file, a chain that ends at an intermediate is reported as untrusted.
            let marked = store::marked_pem(&all).map(|it| UnnamedFile::new(it.as_bytes()));
            match marked {
                Some(Ok(file)) => Trust::Marked(Arc::new(file)),
                _ => Trust::Pem(pem),
            }
        }
    };
    let identity = identity(written, "");
    versions(written, "");
    let checks = [("https", true), ("none", false), ("", false)];
    let verify_host_name = written.read_shown(HOST_NAME_CHECK, |it| it.choice(&checks));
    if verify_host_name == Some(false) {
        written.findings.notice(format!(
            "brokers' host names are not verified, since {HOST_NAME_CHECK} turns that off; \
             their certificates still are"
        ));
    }
    Tls {
        trust,
        identity,
        verify_host_name: verify_host_name.unwrap_or(true),
    }
}

/// For a server beside the cluster. Without a trust store of its own it may have a public
/// certificate or one of the cluster's authority, so both are trusted.
pub fn https_material(written: &mut Written, prefix: &str, shared: &Shared) -> TlsMaterial {
    let trusted_pem = match trusted(written, prefix) {
        Trusted::Certificates(all) => Some(store::to_pem(&all)),
        _ => shared.trusted_pem.clone().map(|own| {
            let system = system_bundle().and_then(|path| fs::read_to_string(path).ok());
            own + &system.unwrap_or_default()
        }),
    };
    versions(written, prefix);
    if let Some(setting) = written.take(&format!("{prefix}{HOST_NAME_CHECK}")) {
        written.ignore(&setting, "an HTTPS server's host name is always verified");
    }
    TlsMaterial {
        trusted_pem,
        identity: identity(written, prefix),
    }
}

fn trusted(written: &mut Written, prefix: &str) -> Trusted {
    let may_have_store = written.may_have(&format!("{prefix}ssl.truststore.location"));
    let mut take = |name| written.take_filled(&format!("{prefix}ssl.truststore.{name}"));
    let (location, inline, password) = (take("location"), take("certificates"), take("password"));
    store_type(written, prefix, "truststore");
    if let Some(password) = password.as_ref().filter(|_| !may_have_store) {
        written.findings.fault(lacks_store(password, "-TSL"));
    }
    match &location {
        Some(it) if it.name == "ssl.ca.location" && it.text == "probe" => return Trusted::System,
        Some(it) if prefix.is_empty() && it.name == "ssl.ca.location" && it.path().is_dir() => {
            return Trusted::Folder(it.path());
        }
        _ => {}
    }
    let passwords = Passwords {
        store: password.as_ref().map(|it| it.text.as_str()),
        key: None,
        wants_keys: false,
    };
    let mut certificates = Vec::new();
    for (setting, bytes) in contents(written, [&location], [&inline]).unwrap_or_default() {
        let found = store::read(&bytes, passwords).and_then(|store| match store.certificates {
            none if none.is_empty() => Err(StoreFault::NoCertificate),
            all => Ok(all),
        });
        let found = found.map_err(|fault| explain(fault, setting, password.as_ref(), "-TSP"));
        certificates.extend(written.findings.keep(found).unwrap_or_default());
    }
    match certificates.is_empty() {
        true => Trusted::System,
        false => Trusted::Certificates(certificates),
    }
}

fn identity(written: &mut Written, prefix: &str) -> Option<ClientIdentity> {
    let may_have_store = written.may_have(&format!("{prefix}ssl.keystore.location"));
    let mut take = |name| written.take_filled(&format!("{prefix}ssl.{name}"));
    let files = ["keystore.location", "key.location", "certificate.location"].map(&mut take);
    let texts = ["keystore.key", "keystore.certificate.chain"].map(&mut take);
    let (store_password, key_password) = (take("keystore.password"), take("key.password"));
    store_type(written, prefix, "keystore");
    let parts = contents(written, files.each_ref(), texts.each_ref())?;
    let Some(&(first, _)) = parts.first() else {
        for password in [store_password, key_password].iter().flatten() {
            if !may_have_store {
                written.findings.fault(lacks_store(password, "-KSL"));
            }
        }
        return None;
    };
    let passwords = Passwords {
        store: store_password.as_ref().map(|it| it.text.as_str()),
        key: key_password.as_ref().map(|it| it.text.as_str()),
        wants_keys: true,
    };
    let explain = |fault, setting| match fault {
        StoreFault::KeyPassword => explain(fault, setting, key_password.as_ref(), "-KP"),
        _ => explain(fault, setting, store_password.as_ref(), "-KSP"),
    };
    let mut all = Store::default();
    for (setting, bytes) in &parts {
        let part = store::read(bytes, passwords).map_err(|fault| explain(fault, setting));
        let part = written.findings.keep(part)?;
        all.certificates.extend(part.certificates);
        all.keys.extend(part.keys);
    }
    if all.keys.len() > 1 {
        let notice = format!(
            "{} holds several private keys; the first is used",
            first.name
        );
        written.findings.notice(notice);
    }
    written
        .findings
        .keep(all.identity().map_err(|fault| explain(fault, first)))
}

/// The bytes of each file and each inline text. `None` if a file cannot be read.
fn contents<'a>(
    written: &mut Written,
    files: impl IntoIterator<Item = &'a Option<Setting>>,
    texts: impl IntoIterator<Item = &'a Option<Setting>>,
) -> Option<Vec<(&'a Setting, Vec<u8>)>> {
    let files = files.into_iter().flatten();
    let files = files.map(|setting| Some((setting, written.read_file(setting)?)));
    let texts = texts.into_iter().flatten();
    let texts = texts.map(|setting| Some((setting, setting.text.clone().into_bytes())));
    files.chain(texts).collect()
}

/// A store's first bytes tell its type, so the property is only checked.
fn store_type(written: &mut Written, prefix: &str, store: &str) {
    let types = ["JKS", "PKCS12", "PEM"].map(|name| (name, ()));
    written.read_shown(&format!("{prefix}ssl.{store}.type"), |it| {
        let fix = format!("write JKS, PKCS12 or PEM; convert any other store: {CONVERT}");
        it.choice(&types).map_err(|fault| fault.fix(fix))
    });
}

fn lacks_store(password: &Setting, command: &str) -> Exception {
    let fault = password.fault("is given without its store");
    fault.fix(format!(
        "name the store's file, as {command} does, or remove the password"
    ))
}

fn explain(
    fault: StoreFault,
    store: &Setting,
    password: Option<&Setting>,
    command: &str,
) -> Exception {
    let is_about_password = matches!(fault, StoreFault::StorePassword | StoreFault::KeyPassword);
    let exception = store.fault(fault);
    match (fault, password) {
        (_, Some(password)) if is_about_password => {
            exception.also(&password.span, "this password").fix(format!(
                "correct {}; if it is right, restore the store from a copy",
                password.name
            ))
        }
        (_, None) if is_about_password => {
            exception.fix(format!("give the password with {command}"))
        }
        (StoreFault::TooMany, _) => exception.fix("keep only those that this cluster needs"),
        (StoreFault::Damaged, _) => {
            exception.fix("restore it from a copy, and transfer it as binary, not as text")
        }
        (StoreFault::NoKey | StoreFault::NoCertificate | StoreFault::Mismatch, _) => exception.fix(
            "a trust store holds authorities' certificates; \
             a key store holds the client's private key and its certificate",
        ),
        _ => exception.fix(format!("convert it: {CONVERT}")),
    }
}

fn versions(written: &mut Written, prefix: &str) {
    let given = written.read(&format!("{prefix}ssl.enabled.protocols"), |setting| {
        let mut versions = setting.text.split(',').map(str::trim);
        if setting.text.is_empty() || versions.any(|it| it.eq_ignore_ascii_case("TLSv1.2")) {
            return Ok(());
        }
        let fault = setting.fault("leaves out TLSv1.2").rule(NO_FLOOR);
        Err(fault.fix("add TLSv1.2, and let the server insist on its version"))
    });
    if let Some(setting) = given.setting() {
        written.ignore(setting, "TLS 1.2 or 1.3 is agreed with the server");
    }
}

/// `ssl.cipher.suites` under OpenSSL's names, which govern TLS 1.2 only.
pub fn cipher_suites(written: &mut Written) -> Option<String> {
    const PROPERTY: &str = "ssl.cipher.suites";
    let Given::Yes(list, setting) = written.read(PROPERTY, openssl_cipher_list) else {
        return None;
    };
    if list.is_empty() {
        written.findings.show(setting.row());
        return None;
    }
    written
        .findings
        .show(setting.row().becomes(PROPERTY, &list));
    written
        .findings
        .notice(format!("{PROPERTY} does not limit the suites of TLS 1.3"));
    Some(list)
}

fn openssl_cipher_list(setting: &Setting) -> Result<String, Exception> {
    let unknown = || {
        let fault = setting.fault("names a cipher suite that OpenSSL does not have");
        fault.fix("use names such as TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384")
    };
    if setting.text.is_empty() {
        return Ok(String::new());
    }
    let mut list = setting.text.clone();
    if list.starts_with("TLS_") {
        let names = list.split([',', ':']).map(|name| cipher_name(name.trim()));
        let mut names: Vec<_> = names.collect();
        if names.contains(&"(NONE)") {
            return Err(unknown());
        }
        // Only the suites of TLS 1.3 keep their standard names in OpenSSL.
        names.retain(|name| !name.starts_with("TLS_"));
        if names.is_empty() {
            let fault = setting.fault("names only suites of TLS 1.3").rule(NO_FLOOR);
            return Err(fault.fix("add a suite of TLS 1.2, or remove the property"));
        }
        list = names.join(":");
    }
    SslContext::builder(SslMethod::tls_client())
        .and_then(|mut context| context.set_cipher_list(&list))
        .map_err(|_| unknown())?;
    Ok(list)
}
