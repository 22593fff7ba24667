//! Key stores and trust stores, as keytool makes them.

use std::fs;
use std::path::Path;
use std::process::Command;

use openssl::pkcs12::{ParsedPkcs12_2, Pkcs12};
use openssl::symm::Cipher;

use crate::rig::process::output_of;
use crate::rig::tools::QUICK_JVM;

pub const STORE_PASSWORD: &str = "store-s3cr3t";
pub const KEY_PASSWORD: &str = "key-s3cr3t";

/// A root signs an intermediate authority, which signs all but the stranger.
/// Returns a line of the client's private key.
pub fn make(folder: &Path) -> String {
    let keytool = |arguments: &str| {
        let mut command = Command::new("keytool");
        command
            .current_dir(folder)
            .args(QUICK_JVM.map(|it| format!("-J{it}")));
        command.args(arguments.split(' '));
        output_of(command.args(["-storepass", STORE_PASSWORD, "-noprompt"]));
    };
    for (name, options) in [
        ("root", "-ext bc:c"),
        ("intermediate", "-ext bc:c -signer root"),
        ("broker", "-ext san=ip:127.0.0.1 -signer intermediate"),
        (
            "misnamed",
            "-ext san=dns:elsewhere.invalid -signer intermediate",
        ),
        (
            "expired",
            "-ext san=ip:127.0.0.1 -signer intermediate -validity 1",
        ),
        ("client", "-signer intermediate"),
        ("stranger", "-ext bc:c"),
    ] {
        let pair = format!("-alias {name} -dname CN={name} -keyalg EC -startdate -2d");
        keytool(&format!("-genkeypair -keystore all.p12 {pair} {options}"));
    }
    let jks = format!("client.jks -deststoretype JKS -destkeypass {KEY_PASSWORD}");
    for (name, target) in [
        ("broker", "broker.p12"),
        ("misnamed", "misnamed.p12"),
        ("expired", "expired.p12"),
        ("stranger", "stranger.p12"),
        ("client", "client.p12"),
        ("client", "client-rc2.p12 -J-Dkeystore.pkcs12.legacy"),
        ("client", &jks),
    ] {
        let source =
            format!("-srckeystore all.p12 -srcstorepass {STORE_PASSWORD} -srcalias {name}");
        keytool(&format!("-importkeystore {source} -destkeystore {target}"));
    }

    let client = open(&folder.join("client.p12"));
    let mut chain = client.cert.unwrap().to_pem().unwrap();
    for authority in client.ca.unwrap() {
        let pem = authority.to_pem().unwrap();
        let name = authority
            .subject_name()
            .entries()
            .next()
            .unwrap()
            .data()
            .as_slice();
        fs::write(folder.join(format!("{}.pem", name.escape_ascii())), &pem).unwrap();
        chain.extend(pem);
    }
    let key = client.pkey.unwrap();
    let locked =
        key.private_key_to_pem_pkcs8_passphrase(Cipher::aes_256_cbc(), KEY_PASSWORD.as_bytes());
    fs::write(folder.join("client.pem"), [locked.unwrap(), chain].concat()).unwrap();
    keytool("-importcert -file root.pem -keystore trust.jks -storetype JKS");
    keytool("-importcert -file root.pem -keystore trust.p12");

    let plain = String::from_utf8(key.private_key_to_pem_pkcs8().unwrap()).unwrap();
    plain.lines().nth(1).unwrap().into()
}

pub fn open(path: &Path) -> ParsedPkcs12_2 {
    let archive = Pkcs12::from_der(&fs::read(path).unwrap()).unwrap();
    archive.parse2(STORE_PASSWORD).unwrap()
}
