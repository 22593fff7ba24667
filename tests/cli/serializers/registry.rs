//! What kput asks of a registry, and what it makes of the answers.

use std::net::TcpListener;

use rustix::process::{Pid, Signal, kill_process};

use super::mock::Identity;
use super::*;

const LATEST: &str = "GET /subjects/t-value/versions/latest";
const REGISTER: &str = "POST /subjects/t-value/versions";
const RECORD: &str = r#"{"id":1}"#;

fn stored(id: u32) -> Value {
    json!({ "id": id, "schema": USER })
}

fn message(id: u8) -> [Vec<u8>; 1] {
    [vec![0, 0, 0, 0, id, 2, 0]]
}

fn ask(url: &str, commands: &str) -> Run {
    let commands = format!("-SRU {url} -TP t -FMT json -VS avro {commands}");
    preview(&with_user_schema(), &commands, RECORD)
}

fn load(url: &str, commands: &str, input: &str) -> Run {
    // librdkafka's mock, reached as any cluster is, so that this is no rehearsal.
    let cluster = rdkafka::mocking::MockCluster::new(1).unwrap();
    cluster.create_topic("t", 1, 1).unwrap();
    let servers = cluster.bootstrap_servers();
    let commands = format!("-SRV {servers} -SRU {url} -TP t -VS avro -IF in {commands}");
    let folder = with_user_schema();
    folder
        .write("in", input)
        .kput(&[&commands, "-ACKFILE - -OR"])
}

#[test]
fn a_schema_is_chosen_by_topic_subject_version_or_id_under_a_path() {
    let registry = Mock::start();
    registry
        .reply("GET /api/subjects/t-value/versions/latest", 200, stored(1))
        .reply(
            "GET /api/subjects/a%2Fb%20%C3%A9%3F/versions/3",
            200,
            stored(2),
        )
        .reply("GET /api/schemas/ids/9", 200, json!({ "schema": USER }));
    let url = format!("{}/api/", registry.url);
    assert_eq!(values(ask(&url, "")), message(1));
    assert_eq!(values(ask(&url, "-VSUB 'a/b é?:3'")), message(2));
    assert_eq!(values(ask(&url, "-VSUB id=9")), message(9));
    assert_eq!(registry.requests().len(), 3);
}

#[test]
fn a_topic_from_a_field_has_its_own_subject_fetched_once() {
    let registry = Mock::start();
    registry
        .reply("GET /subjects/a-value/versions/latest", 200, stored(1))
        .reply("GET /subjects/b-value/versions/latest", 200, stored(2));
    let commands = format!("-SRU {} -TP $u -FMT csv -VS avro", registry.url);
    let messages = values(preview(&Folder::new(), &commands, "id,u\n1,a\n1,b\n1,a\n"));
    assert_eq!(
        messages.iter().map(|it| it[4]).collect::<Vec<_>>(),
        [1, 2, 1]
    );
    assert_eq!(registry.requests().len(), 2);
}

#[test]
fn a_refusal_is_code_12_at_the_first_try() {
    for (status, body, expected) in [
        (404, "{}".to_owned(), r#"no subject "t-value""#),
        (401, String::new(), "-SRA"),
        (403, String::new(), "denies access"),
        (200, "<html>".to_owned(), "not of Confluent's API"),
        (200, String::new(), "not of Confluent's API"),
        (200, " ".repeat(17 << 20), "larger than"),
        (
            200,
            json!({ "id": 1, "schema": "", "schemaType": "PROTOBUF" }).to_string(),
            "PROTOBUF",
        ),
    ] {
        let registry = Mock::start();
        registry.reply(LATEST, status, body);
        ask(&registry.url, "").ends_with(12).says(expected);
        assert_eq!(registry.count(LATEST), 1);
    }
}

#[test]
fn an_outage_is_tried_four_times_and_then_code_16() {
    let (passing, lasting) = (Mock::start(), Mock::start());
    passing
        .reply(LATEST, 503, "")
        .reply(LATEST, 429, 3600)
        .reply(LATEST, 200, stored(1));
    lasting.reply(LATEST, 500, "");
    let hasty = "-AP retries.max.wait.ms=1";
    assert_eq!(values(ask(&passing.url, hasty)), message(1));
    ask(&lasting.url, hasty).ends_with(16).says("HTTP 500");
    assert_eq!(lasting.count(LATEST), 4);
    ask(&lasting.url, "-AP max.retries=0").ends_with(16);
    assert_eq!(lasting.count(LATEST), 5);
    let both = format!("{},{}", lasting.url, passing.url);
    assert_eq!(values(ask(&both, "")), message(1));
}

#[test]
fn a_signal_ends_the_wait_for_the_registry() {
    let (registry, folder) = (Mock::start(), Folder::new());
    registry.reply(LATEST, 503, "");
    let job = "-SRV embedded -TP t -FMT json -VS avro -IF in -AP max.retries=99 -SRU";
    let mut command = folder.write("in", RECORD).command(&[job, &registry.url]);
    let mut child = command.spawn().unwrap();
    while registry.count(LATEST) == 0 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    Run::from(child.wait_with_output().unwrap())
        .ends_with(16)
        .says("of 100)");
    assert!(registry.count(LATEST) < 100);
}

#[test]
fn a_signal_ends_the_wait_for_a_server_that_never_answers() {
    let oauth = "-AP bearer.auth.credentials.source=OAUTHBEARER -AP bearer.auth.client.id=a \
                 -AP bearer.auth.client.secret=b -AP bearer.auth.issuer.endpoint.url=URL/token";
    for login in ["", oauth] {
        let (silent, folder) = (TcpListener::bind("127.0.0.1:0").unwrap(), Folder::new());
        let url = format!("http://{}", silent.local_addr().unwrap());
        let job = "-SRV embedded -TP t -FMT json -VS avro -IF in -SRU";
        let arguments = [job, &url, &login.replace("URL", &url)];
        let mut command = folder.write("in", RECORD).command(&arguments);
        let child = command.spawn().unwrap();
        let _request = silent.accept().unwrap();
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        Run::from(child.wait_with_output().unwrap())
            .ends_with(16)
            .says("no reply came before the stop");
    }
}

#[test]
fn credentials_reach_the_registry_and_no_log_or_redirect() {
    let (registry, elsewhere, folder) = (Mock::start(), Mock::start(), Folder::new());
    registry
        .reply(LATEST, 307, format!("{}/moved", elsewhere.url))
        .reply(LATEST, 401, json!({ "message": "ann:hunter2 is wrong" }));
    let encoded = BASE64_STANDARD.encode("ann:hunter2");
    for (access, expected) in [
        (format!("{} -SRA ann:hunter2", registry.url), "redirects"),
        (
            registry.url.replace("//", "//ann:hunter2@"),
            "refused the credentials",
        ),
    ] {
        let mut command = folder.command(&["preview", &format!("-TP t -VS avro -SRU {access}")]);
        let run: Run = command.env("RUST_LOG", "trace").output().unwrap().into();
        let run = run.ends_with(12).says(expected);
        // A wire dump would cut the header into rows of 16 bytes.
        for secret in ["hunter2", &encoded[..6], &encoded[8..14]] {
            assert!(!run.stderr.contains(secret), "{}", run.stderr);
        }
        let sent = registry.requests().pop().unwrap().headers;
        assert_eq!(sent["authorization"], format!("Basic {encoded}"));
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_read_only_registry_serves_a_load_and_is_asked_to_register_nothing() {
    let registry = Mock::start();
    // The same schema in another layout, behind a gateway that takes only GET.
    let compact = serde_json::from_str::<Value>(USER).unwrap().to_string();
    registry
        .reply("POST /subjects/t-value", 405, "")
        .reply("GET /subjects/t-value/versions", 200, "[1,2]")
        .reply(
            "GET /subjects/t-value/versions/2",
            200,
            json!({ "id": 6, "schema": r#""int""# }),
        )
        .reply(
            "GET /subjects/t-value/versions/1",
            200,
            json!({ "id": 5, "schema": compact }),
        );
    assert_eq!(
        values(load(&registry.url, "-FMT json -VSF user.avsc", RECORD)),
        message(5)
    );
    assert_eq!(registry.count(REGISTER), 0);
}

#[test]
fn only_a_load_that_asks_for_it_and_fits_registers_the_file() {
    let registry = Mock::start();
    let url = &registry.reply(REGISTER, 200, json!({ "id": 4 })).url;
    load(url, "-FMT json -VSF user.avsc", RECORD)
        .ends_with(12)
        .says("-REG");
    load(url, "-FMT csv -VSF user.avsc -REG", "other\n1\n").ends_with(12);
    assert_eq!(values(ask(url, "-VSF user.avsc -REG")), message(0));
    assert_eq!(registry.count(REGISTER), 0);

    assert_eq!(
        values(load(url, "-FMT json -VSF user.avsc -REG", RECORD)),
        message(4)
    );
    let sent: Value = serde_json::from_str(&registry.requests().pop().unwrap().body).unwrap();
    assert_eq!(
        (sent, registry.count(REGISTER)),
        (json!({ "schema": USER }), 1)
    );
}

#[test]
fn an_incompatible_schema_is_refused_in_the_registrys_words() {
    let registry = Mock::start();
    registry.reply(
        REGISTER,
        409,
        json!({ "message": "id lacks\u{1b}a default" }),
    );
    let run = load(&registry.url, "-FMT json -VSF user.avsc -REG", RECORD);
    run.ends_with(12).says("incompatible: id lacks a default");
}

#[test]
fn references_that_repeat_or_loop_are_fetched_once() {
    let registry = Mock::start();
    let user = json!([{ "name": "User", "subject": "user", "version": 1 }]);
    let wrapper = json!({ "id": 1, "schema": r#""User""#, "references": [user[0], user[0]] });
    registry.reply(LATEST, 200, wrapper);
    ask(&registry.url, "")
        .ends_with(12)
        .says("which the registry lacks");

    let looping = json!({ "id": 2, "schema": USER, "references": user });
    let line = "GET /subjects/user/versions/1?deleted=true";
    registry.reply(line, 200, looping);
    assert_eq!(values(ask(&registry.url, "")), message(1));
    assert_eq!(registry.count(line), 2);
}

#[test]
fn a_reference_lies_in_the_context_of_its_schema() {
    let registry = Mock::start();
    let user = json!([{ "name": "User", "subject": "user", "version": 1 }]);
    let wrapper = json!({ "id": 1, "schema": r#""User""#, "references": user });
    registry
        .reply("GET /subjects/%3A.test%3At/versions/latest", 200, wrapper)
        .reply(
            "GET /subjects/%3A.test%3Auser/versions/1?deleted=true",
            200,
            stored(2),
        );
    assert_eq!(values(ask(&registry.url, "-VSUB :.test:t")), message(1));
}

#[test]
fn a_file_with_references_is_not_registered() {
    let (registry, folder) = (Mock::start(), Folder::new());
    let file = folder.write("s", r#"["null","User"]"#).path("s");
    let commands = format!("-FMT json -REG -VSF {}", file.display());
    let run = load(&registry.url, &commands, RECORD).ends_with(12);
    run.says(r#"refers to "User""#).says("-REG cannot");
    assert_eq!(registry.count(REGISTER), 0);
}

#[test]
fn the_registry_normalizes_on_request() {
    let registry = Mock::start();
    registry.reply("POST /subjects/t-value?normalize=true", 200, stored(3));
    let run = ask(&registry.url, "-VSF user.avsc -AP normalize.schemas=true");
    assert_eq!(values(run), message(3));
}

#[test]
fn a_rule_that_writers_must_run_stops_the_load() {
    let rule = |mode, disabled| json!([{ "name": "pii", "type": "ENCRYPT", "mode": mode, "disabled": disabled }]);
    for (rules, binds) in [
        (json!({ "domainRules": rule("WRITEREAD", false) }), true),
        (json!({ "encodingRules": rule("WRITE", false) }), true),
        (json!({ "domainRules": rule("WRITEREAD", true) }), false),
        (json!({ "domainRules": rule("READ", false) }), false),
        (json!({ "migrationRules": rule("UPGRADE", false) }), false),
    ] {
        let registry = Mock::start();
        let stored = json!({ "id": 1, "schema": USER, "ruleSet": rules });
        let url = &registry
            .reply(LATEST, 200, &stored)
            .reply(REGISTER, 200, &stored)
            .url;
        let mut waiver = "";
        if binds {
            ask(url, "")
                .ends_with(12)
                .says(r#""pii" of type "ENCRYPT""#);
            let registering = load(url, "-FMT json -VSF user.avsc -REG", RECORD);
            assert_eq!(registering.ends_with(12).stdout, "");
            waiver = "-AP rule.executors._default_.disabled=true";
        }
        assert_eq!(values(ask(url, waiver)), message(1));
    }
}

#[test]
fn a_bearer_token_is_given_fetched_or_inherited_from_the_cluster() {
    let client = |prefix: &str, url: &str| {
        format!(
            "-AP {prefix}.client.id=me -AP {prefix}.client.secret=s -AP {prefix}.{url}=ISSUER/token"
        )
    };
    let (source, pool) = (
        "-AP bearer.auth.credentials.source",
        "-AP bearer.auth.identity.pool.id=p",
    );
    let own = client("bearer.auth", "issuer.endpoint.url");
    let of_cluster = client("sasl.oauthbearer", "token.endpoint.url");
    let sasl = "-SP SASL_SSL -SM OAUTHBEARER -AP sasl.oauthbearer.extensions=identityPoolId=p";
    for (login, fetches) in [
        (
            format!("-AP schema.registry.bearer.auth.token=abc {pool}"),
            0,
        ),
        (format!("{source}=OAUTHBEARER {own} {pool}"), 2),
        (
            format!("{source}=SASL_OAUTHBEARER_INHERIT {sasl} {of_cluster}"),
            2,
        ),
    ] {
        let (registry, issuer) = (Mock::start(), Mock::start());
        registry
            .reply(LATEST, 503, "")
            .reply(LATEST, 200, stored(1));
        let token = json!({ "access_token": "abc", "expires_in": 600 });
        issuer
            .reply("POST /token", 503, "")
            .reply("POST /token", 200, token);
        let login = login.replace("ISSUER", &issuer.url);
        let commands = format!("{login} -AP bearer.auth.logical.cluster=c -AP retries.wait.ms=0");
        assert_eq!(values(ask(&registry.url, &commands)), message(1));
        let sent = registry.requests().pop().unwrap().headers;
        let names = [
            "authorization",
            "target-sr-cluster",
            "confluent-identity-pool-id",
        ];
        assert_eq!(names.map(|it| &sent[it]), ["Bearer abc", "c", "p"]);
        assert_eq!(issuer.requests().len(), fetches);
    }
}

#[test]
fn a_login_that_is_doubled_or_incomplete_asks_nothing() {
    let registry = Mock::start();
    for (commands, expected) in [
        (
            "-SRA ann:hunter2 -AP bearer.auth.token=hunter2",
            "one login",
        ),
        ("-AP basic.auth.credentials.source=USER_INFO", "add -SRA"),
        (
            "-AP bearer.auth.credentials.source=OAUTHBEARER",
            "bearer.auth.issuer.endpoint.url",
        ),
        (
            "-AP bearer.auth.credentials.source=SASL_OAUTHBEARER_INHERIT",
            "the cluster has none",
        ),
        ("-AP request.header.X-Key=hunter2", "only its own headers"),
        ("-AP schema.registry.proxy.host=gate", "no proxy"),
    ] {
        let run = ask(&registry.url, commands).ends_with(12).says(expected);
        assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
    }
    assert!(registry.requests().is_empty());
}

#[test]
fn tls_verifies_the_server_and_presents_a_client_certificate() {
    let [server, client, stranger] =
        ["127.0.0.1", "127.0.0.1", "127.0.0.2"].map(Identity::for_address);
    let stores = Folder::new();
    let store = |kind: &str, name: &str, pem: Vec<u8>| {
        let path = stores.write(name, pem).path(name);
        format!("-AP schema.registry.ssl.{kind}.location={}", path.display())
    };
    let pem = |identity: &Identity| identity.certificate.to_pem().unwrap();
    let trust = store("truststore", "server.pem", pem(&server));
    let key = client.key.private_key_to_pem_pkcs8().unwrap();
    let identity = store("keystore", "client.pem", [key, pem(&client)].concat());
    let registry = Mock::with_tls(&server, Some(&client));
    let url = &registry.reply(LATEST, 200, stored(1)).url;

    ask(url, &identity)
        .ends_with(12)
        .says("certificate verify failed");
    ask(url, &trust).ends_with(12).says("keystore");
    let misnamed = Mock::with_tls(&stranger, None);
    let trust_misnamed = store("truststore", "stranger.pem", pem(&stranger));
    ask(&misnamed.url, &trust_misnamed)
        .ends_with(12)
        .says("mismatch");
    assert!(registry.requests().is_empty() && misnamed.requests().is_empty());
    let both = format!("{},{url}", misnamed.url);
    assert_eq!(
        values(ask(&both, &format!("{trust} {identity}"))),
        message(1)
    );
}
