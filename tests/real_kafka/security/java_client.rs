//! Properties and stores as Java's client has them. No broker is needed.

use std::process::Command;

use super::stores::{KEY_PASSWORD, STORE_PASSWORD};
use crate::rig::process::output_of;
use crate::rig::tools::{QUICK_JVM, java};
use crate::support::{Folder, Run, checkout};

fn java_client() -> Command {
    let mut command = java();
    command.arg(checkout("tests/real_kafka/security/JavaClient.java"));
    command
}

#[test]
fn every_producer_property_is_known_and_its_default_is_taken() {
    let (all, folder) = (output_of(&mut java_client()), Folder::new());
    assert!(all.lines().count() > 100);
    for line in all.lines() {
        // The first is refused whatever its value, and the others are no defaults when written.
        let may_be_refused = line.starts_with("sasl.oauthbearer.assertion.")
            || line == "bootstrap.servers="
            || !line.contains('=');
        let run = match line.contains('=') {
            true => folder.write("p", line),
            false => folder.write("p", format!("{line}=x")),
        }
        .kput(&["check", "-APF p"]);
        assert!(!run.stderr.contains("unknown property"), "{}", run.stderr);
        assert!(may_be_refused || run.code == Some(0), "{}", run.stderr);
    }
}

fn keytool(folder: &Folder, arguments: &str) {
    let mut command = Command::new("keytool");
    command
        .current_dir(folder.path(""))
        .args(QUICK_JVM.map(|it| format!("-J{it}")));
    output_of(
        command
            .args(arguments.split(' '))
            .args(["-storepass", STORE_PASSWORD]),
    );
}

/// Holds the key store `old`.
fn with_store(kind: &str) -> Folder {
    let folder = Folder::new();
    let pair = format!("-dname CN=a -keyalg EC -keypass {STORE_PASSWORD}");
    keytool(
        &folder,
        &format!("-genkeypair -keystore old -storetype {kind} {pair}"),
    );
    folder
}

fn check(folder: &Folder, stores: &str) -> Run {
    folder.kput(&["check", "-SP SSL -KSP", STORE_PASSWORD, stores])
}

#[test]
fn a_pkcs12_key_may_have_a_password_of_its_own() {
    let folder = with_store("PKCS12");
    output_of(
        java_client()
            .arg(folder.path("old"))
            .args([STORE_PASSWORD, KEY_PASSWORD]),
    );
    let both = format!("-KSL old -KP {KEY_PASSWORD} -TSL old -TSP {STORE_PASSWORD}");
    check(&folder, &both).ends_with(0);
    check(&folder, "-KSL old").ends_with(12).says("with -KP");
    check(&folder, "-KSL old -KP wrong")
        .ends_with(12)
        .says("correct -KP");
}

#[test]
fn a_jceks_store_is_refused_with_a_command_that_converts_it() {
    let folder = with_store("JCEKS");
    let convert = "-importkeystore -srckeystore OLD -destkeystore NEW -deststoretype PKCS12";
    check(&folder, "-KSL old")
        .ends_with(12)
        .says("JCEKS")
        .says(convert);
    let convert = convert.replace("OLD", "old").replace("NEW", "new");
    keytool(
        &folder,
        &format!("{convert} -srcstorepass {STORE_PASSWORD}"),
    );
    check(&folder, "-KSL new").ends_with(0);
}
