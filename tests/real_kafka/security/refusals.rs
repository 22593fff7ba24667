//! What can never work is return code 12, with its cause.

use super::loads::{LOGIN, oauth};
use super::stores::STORE_PASSWORD;
use super::{Load, PASSWORD, SITE};
use crate::rig::process::{free_port, output_of};
use crate::rig::tools::java;

const WRONG: &str = "wrong-s3cr3t";

pub fn allow(user: &str, operation: &str, resources: &[&str]) {
    let mut tool = java();
    tool.args([
        "org.apache.kafka.tools.AclCommand",
        "--add",
        "--operation",
        operation,
    ]);
    tool.args(["--bootstrap-server", SITE.cluster.servers()]);
    output_of(
        tool.args(["--allow-principal", &format!("User:{user}")])
            .args(resources),
    );
}

#[test]
fn a_wrong_password_is_named() {
    for mechanism in ["PLAIN", "SCRAM-SHA-512"] {
        let load = Load::new().with_user("alice", WRONG);
        let run = load.is_refused("LOGIN", &format!("{LOGIN} -SM {mechanism}"));
        run.says("wrong user name or password").says(mechanism);
    }
}

#[test]
fn a_mechanism_that_is_not_offered_lists_those_that_are() {
    let load = Load::new().with_user("alice", PASSWORD);
    let run = load.is_refused(
        "OPEN",
        "-SP SASL_PLAINTEXT -SM SCRAM-SHA-256 -LCFL login.jaas",
    );
    run.says("does not offer SASL SCRAM-SHA-256")
        .says("offers: PLAIN");
}

#[test]
fn a_wrong_client_secret_differs_from_a_refused_token() {
    let (load, commands) = oauth(WRONG, "kafka");
    load.is_refused("LOGIN", &commands).says("invalid_client");
    let (load, commands) = oauth(PASSWORD, "other");
    load.is_refused("LOGIN", &commands)
        .says("refused the OAuth token");
}

#[test]
fn an_untrusted_certificate_names_its_authority() {
    let run = Load::new().is_refused("TLS", "-SP SSL");
    run.says("is not trusted by the system's certificates")
        .says("-TSL");
    let commands = format!("-SP SSL -TSL stranger.p12 -TSP {STORE_PASSWORD}");
    let run = Load::new().is_refused("TLS", &commands);
    run.says("is not trusted by the trust store")
        .says("\"intermediate\"");
}

#[test]
fn a_certificate_for_another_host_names_that_host() {
    let run = Load::new().is_refused("MISNAMED", "-SP SSL -TSL root.pem");
    run.says("is for another host name: elsewhere.invalid");
}

#[test]
fn an_expired_certificate_is_named() {
    let run = Load::new().is_refused("EXPIRED", "-SP SSL -TSL root.pem");
    run.says("certificate has expired");
}

#[test]
fn a_token_endpoint_that_is_down_is_an_outage() {
    let (load, commands) = oauth(PASSWORD, "kafka");
    let down = format!("https://127.0.0.1:{}", free_port());
    let commands = commands.replace(&SITE.tokens.url, &down) + " -AP max.block.ms=3000";
    load.transaction("LOGIN", &commands)
        .ends_with(16)
        .says("token endpoint");
}

#[test]
fn a_missing_or_foreign_client_certificate_is_named() {
    let run = Load::new().is_refused("MUTUAL", "-SP SSL -TSL root.pem");
    run.says("requires a client certificate").says("-KSL");
    let commands = format!("-SP SSL -TSL root.pem -KSL stranger.p12 -KSP {STORE_PASSWORD}");
    Load::new()
        .is_refused("MUTUAL", &commands)
        .says("does not accept the client certificate");
}

#[test]
fn a_wrong_protocol_names_the_right_one() {
    let open = "-SP SASL_PLAINTEXT -SM PLAIN -LCFL login.jaas";
    for (listener, commands, right) in [
        ("TLS", "", "use -SP SSL"),
        ("MUTUAL", "", "use -SP SSL"),
        ("LOGIN", "", "use -SP SASL_SSL"),
        ("OPEN", "", "use -SP SASL_PLAINTEXT"),
        ("PLAINTEXT", "-SP SSL -TSL root.pem", "use -SP PLAINTEXT"),
        ("LOGIN", "-SP SSL -TSL root.pem", "use -SP SASL_SSL"),
        ("PLAINTEXT", open, "use -SP PLAINTEXT"),
        ("LOGIN", open, "use -SP SASL_SSL"),
    ] {
        let load = Load::new().with_user("alice", PASSWORD);
        load.is_refused(listener, commands).says(right);
    }
}

#[test]
fn each_missing_right_is_named_until_the_load_works() {
    let load = Load::new().with_user("writer", PASSWORD);
    let (commands, topic) = (format!("{LOGIN} -SM PLAIN"), load.topic.name.as_str());
    load.run("LOGIN", &commands)
        .ends_with(12)
        .says("Write")
        .says(topic);
    allow("writer", "Write", &["--topic", topic]);
    load.is_refused("LOGIN", &commands)
        .says("Write")
        .says(&format!("TransactionalId {}", load.id));
    allow("writer", "Write", &["--transactional-id", &load.id]);
    load.arrives("LOGIN", &commands);
}

#[test]
fn a_user_who_may_only_look_is_told_of_write_and_of_idempotence() {
    let load = Load::new().with_user("reader", PASSWORD);
    let (commands, topic) = (format!("{LOGIN} -SM PLAIN"), load.topic.name.as_str());
    allow("reader", "Describe", &["--topic", topic]);
    load.run("LOGIN", &commands)
        .ends_with(12)
        .says("Write")
        .says(topic);
    let run = load
        .run("LOGIN", &format!("{commands} -ACK all -RET 3 -EI"))
        .ends_with(12);
    run.says("IdempotentWrite").says("2.8");
}
