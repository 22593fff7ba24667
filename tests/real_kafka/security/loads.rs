//! Each mechanism and each kind of store completes a transactional load.

use std::sync::atomic::Ordering;

use super::stores::{KEY_PASSWORD, STORE_PASSWORD};
use super::tokens::BRIEF_TOKENS;
use super::{Load, MODULES, PASSWORD, SITE};

pub const LOGIN: &str = "-SP SASL_SSL -TSL root.pem -LCFL login.jaas";

pub fn oauth(secret: &str, scope: &str) -> (Load, String) {
    let options = format!("clientId=alice clientSecret='{secret}' scope={scope} extension_pool=p1");
    let load = Load::new().with_login("oauthbearer.OAuthBearerLoginModule", &options);
    let url = format!("sasl.oauthbearer.token.endpoint.url={}", SITE.tokens.url);
    (load, format!("{LOGIN} -SM OAUTHBEARER -AP {url}"))
}

#[test]
fn tls_takes_each_kind_of_trust_store() {
    for store in [
        "root.pem".into(),
        "trust.jks".into(),
        format!("trust.jks -TSP {STORE_PASSWORD}"),
        format!("trust.p12 -TSP {STORE_PASSWORD}"),
    ] {
        Load::new().arrives("TLS", &format!("-SP SSL -TSL {store}"));
    }
}

#[test]
fn an_intermediate_authority_is_enough_to_trust_as_in_java() {
    Load::new().arrives("TLS", "-SP SSL -TSL intermediate.pem");
}

#[test]
fn mutual_tls_takes_each_kind_of_key_store() {
    for store in [
        format!("client.jks -KSP {STORE_PASSWORD} -KP {KEY_PASSWORD}"),
        format!("client.p12 -KSP {STORE_PASSWORD}"),
        format!("client-rc2.p12 -KSP {STORE_PASSWORD}"),
        format!("client.pem -KP {KEY_PASSWORD}"),
    ] {
        Load::new().arrives("MUTUAL", &format!("-SP SSL -TSL root.pem -KSL {store}"));
    }
}

#[test]
fn pem_may_stand_inside_a_properties_file() {
    let load = Load::new();
    let inline = |file| load.folder.read(file).replace('\n', " \\\n  ");
    let (authority, client) = (inline("root.pem"), inline("client.pem"));
    let (key, chain) = client.split_at(client.find("-----BEGIN CERTIFICATE").unwrap());
    let properties = format!(
        "security.protocol=SSL\nssl.truststore.type=PEM\nssl.keystore.type=PEM\n\
         ssl.truststore.certificates={authority}\nssl.keystore.key={key}\n\
         ssl.keystore.certificate.chain={chain}\nssl.key.password={KEY_PASSWORD}\n"
    );
    load.folder.write("client.properties", properties);
    load.arrives("MUTUAL", "-APF client.properties");
}

#[test]
fn plain_logs_in_with_and_without_tls() {
    let alice = || Load::new().with_user("alice", PASSWORD);
    alice().arrives("LOGIN", &format!("{LOGIN} -SM PLAIN"));
    alice().arrives("OPEN", "-SP SASL_PLAINTEXT -SM PLAIN -LCFL login.jaas");
}

#[test]
fn a_java_properties_file_with_jks_and_scram_works_unedited() {
    for mechanism in ["SCRAM-SHA-256", "SCRAM-SHA-512"] {
        let properties = format!(
            "security.protocol=SASL_SSL\r\nsasl.mechanism={mechanism}\r\n\
             sasl.jaas.config={MODULES}.scram.ScramLoginModule required \\\r\n\
             \x20   username=\"alice\" \\\r\n    password=\"{PASSWORD}\";\r\n\
             ssl.truststore.location=trust.jks\r\nssl.truststore.password={STORE_PASSWORD}\r\n\
             ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_AES_256_GCM_SHA384\r\n\
             request.timeout.ms=60000\r\ndelivery.timeout.ms=120000\r\nreconnect.backoff.ms=50\r\n\
             transaction.timeout.ms=100000\r\ngroup.id=readers\r\n"
        );
        let load = Load::new();
        load.folder.write("client.properties", properties);
        load.arrives("LOGIN", "-APF client.properties");
    }
}

#[test]
fn oauth_fetches_a_token_with_client_credentials() {
    let (load, commands) = oauth(PASSWORD, "kafka");
    load.arrives("LOGIN", &commands);
}

#[test]
fn a_token_is_renewed_during_a_load_that_outlasts_it() {
    let (load, commands) = oauth(PASSWORD, "kafka");
    load.folder.write("input.txt", "line\n".repeat(8));
    load.transaction("LOGIN", &format!("{commands}/brief -RATE 1"))
        .ends_with(0);
    assert_eq!(load.topic.committed().len(), 8);
    assert!(BRIEF_TOKENS.load(Ordering::Relaxed) > 2);
}

#[test]
fn a_checkpoint_is_kept_and_read_under_oauth() {
    let (load, commands) = oauth(PASSWORD, "kafka");
    let commands = format!("{commands} -LID monday");
    load.arrives("LOGIN", &commands);
    load.transaction("LOGIN", &commands).ends_with(4);
    assert_eq!(load.topic.committed().len(), 3);
}

#[test]
fn javas_empty_identification_algorithm_skips_only_the_host_name() {
    let off = "-SP SSL -AP ssl.endpoint.identification.algorithm=";
    Load::new().arrives("MISNAMED", &format!("{off} -TSL root.pem"));
    Load::new()
        .is_refused("MISNAMED", off)
        .says("is not trusted");
}

#[test]
fn a_failure_in_the_second_step_leaves_nothing_in_either_topic() {
    let (load, second) = (
        Load::new().with_user("alice", PASSWORD),
        SITE.cluster.new_topic(1),
    );
    load.folder
        .write("second.json", "{\"id\":1}\n{\"other\":2}\n");
    let steps = format!(
        "-STEP one -STEP two -IF second.json -FMT json -KEY $id -TP {}",
        second.name
    );
    load.transaction("LOGIN", &format!("{LOGIN} -SM PLAIN {steps}"))
        .ends_with(8);
    assert!(load.topic.committed().is_empty() && second.committed().is_empty());
}
