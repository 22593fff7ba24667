//! Producer settings, Java properties and security material, as `kput check` judges them.

use serde_json::Value;

use crate::support::{Folder, Run, checkout};

const PLAIN: &str = "org.apache.kafka.common.security.plain.PlainLoginModule required";

/// Every secret in these tests holds SECRET, and no output may.
fn check_in(folder: &Folder, commands: &str) -> Run {
    let run = folder.kput(&["check", "--json", commands]);
    assert!(
        !run.stdout.contains("SECRET") && !run.stderr.contains("SECRET"),
        "{run:?}"
    );
    run
}

fn check(commands: &str) -> Run {
    check_in(&Folder::new(), commands)
}

fn check_file(properties: impl AsRef<[u8]>, commands: &str) -> Run {
    let folder = Folder::new();
    folder.write("client.properties", properties);
    check_in(&folder, &format!("-APF client.properties {commands}"))
}

trait Checked {
    fn setting(&self, name: &str) -> Value;
    fn notices(&self) -> String;
    fn has_faults(self, count: usize) -> Self;
}

fn summary(run: &Run) -> Value {
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

impl Checked for Run {
    #[track_caller]
    fn setting(&self, name: &str) -> Value {
        let summary = summary(self);
        let mut all = summary["settings"].as_array().unwrap().iter();
        all.find(|it| it["name"] == name).expect(name).clone()
    }

    fn notices(&self) -> String {
        summary(self)["notices"].to_string()
    }

    #[track_caller]
    fn has_faults(self, count: usize) -> Self {
        let found = self.stderr.matches("configuration exception:").count();
        assert_eq!(found, count, "{}", self.stderr);
        self.ends_with(12)
    }
}

#[test]
fn a_bare_ei_breaks_two_rules_at_once() {
    let run = check("-EI").has_faults(2);
    let run = run.says("-EI needs -RET above 0").says("add -RET 3");
    run.says("-EI needs -ACK -1 or all").says("add -ACK all");
}

#[test]
fn each_rule_has_its_fix() {
    for (commands, rule, fix) in [
        (
            "-EI -ACK all -RET 0",
            "-EI needs -RET above 0",
            "write -RET 3",
        ),
        (
            "-EI -ACK 1 -RET 3",
            "-EI needs -ACK -1 or all",
            "write -ACK all",
        ),
        ("-TID t", "-TID needs -EI", "write -EI -ACK all -RET 3"),
        (
            "-EI -ACK all -RET 3 -TID ''",
            "not empty",
            "give the job an id",
        ),
        (
            "-EI -ACK all -RET 3 -AP max.in.flight=6",
            "at most 5",
            "-AP max.in.flight=5",
        ),
        (
            "-EI -ACK all -RET 3 -AP acks=1",
            "-EI needs -ACK",
            "-AP acks=all",
        ),
        (
            "-AP transactional.id=t -AP enable.idempotence=false",
            "-TID needs -EI",
            "=true",
        ),
        ("-BM 16K -BS 32K", "-BS is within -BM", "at least 32768"),
        ("-BM 1000", "-BS is within -BM", "at least 16384"),
        ("-LM 500 -PTO 500", "-LM is below -PTO", "above 500"),
        ("-AP batch.size=16k", "plain digits", "from 0 to 2147483647"),
        (
            "-AP retries=4294967297",
            "within range",
            "from 0 to 2147483647",
        ),
        ("-AP acks=2", "acks has a value", "0, 1, all, -1"),
        (
            "-AP linger.ms=1 -AP queue.buffering.max.ms=2",
            "given twice",
            "remove one",
        ),
        (
            "-AP bootstrap.servers=broker",
            "without a port",
            "broker1:9092",
        ),
        (
            "-AP bootstrap.servers=k:1,embedded",
            "never a fallback",
            "broker1:9092",
        ),
    ] {
        check(commands).has_faults(1).says(rule).says(fix);
    }
}

#[test]
fn a_faulty_value_causes_no_second_fault() {
    check("-EI -ACK 7 -RET 3").has_faults(1);
    check("-EI -ACK all -AP retries=x").has_faults(1);
    check("-APF missing.properties -SP SASL_SSL -EI").has_faults(1);
}

#[test]
fn a_missing_server_is_a_notice_for_check_and_a_fault_for_a_load() {
    assert!(check("-TP t").notices().contains("-SRV is missing"));
    Folder::new()
        .kput(&["-TP", "t"])
        .has_faults(1)
        .says("-SRV is missing");
}

#[test]
fn raised_defaults_show_both_values_and_the_reason() {
    let run = check("-TP t");
    for (name, default, sent) in [
        ("-ACK", "1", "all"),
        ("-RET", "0", "2147483647"),
        ("-EI", "off", "true"),
        ("-BS", "16384", "automatic"),
        ("-LM", "0", "automatic"),
    ] {
        let row = run.setting(name);
        assert_eq!(
            [&row["value"], &row["property_value"], &row["origin"]],
            [default, sent, "default"]
        );
        assert!(row["reason"].is_string(), "{row}");
    }
    assert_eq!(check("-ACK 1").setting("-ACK")["property_value"], "1");
}

#[test]
fn a_file_overrides_the_commands_and_ap_overrides_the_file() {
    let run = check_file("# site\nlinger.ms=7\nacks=0\n", "-LM 5 -ACK 1 -AP acks=all");
    let linger = run.setting("linger.ms");
    assert_eq!(
        [&linger["property_value"], &linger["origin"]],
        ["7", "client.properties:2"]
    );
    assert_eq!(linger["reason"], "overrides -LM 5 (command line)");
    let acks = run.setting("acks");
    assert_eq!(acks["property_value"], "all");
    assert!(
        acks["reason"]
            .to_string()
            .contains("acks=0 (client.properties:3)")
    );
}

#[test]
fn a_file_is_judged_after_it_overrides() {
    let run = check_file("\nacks=1\n", "-EI -ACK all -RET 3").has_faults(1);
    run.says("client.properties:2").says("-AP acks=all");
}

#[test]
fn a_file_that_asks_for_idempotence_gets_javas_defaults() {
    for properties in ["enable.idempotence=true", "transactional.id=t"] {
        assert_eq!(
            check_file(properties, "").setting("-ACK")["property_value"],
            "all"
        );
        check_file(properties, "-RET 0")
            .has_faults(1)
            .says("-RET above 0");
    }
}

#[test]
fn a_file_saved_by_any_editor_gives_the_same_settings() {
    let utf16 = "\u{feff}linger.ms=7\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    for bytes in [
        b"\xef\xbb\xbflinger.ms=7\r\n".to_vec(),
        b"# caf\xe9\r\tlinger.ms : 7 \r".to_vec(),
        utf16.collect(),
    ] {
        assert_eq!(
            check_file(bytes, "").setting("linger.ms")["property_value"],
            "7"
        );
    }
}

#[test]
fn quotes_and_trailing_comments_are_named_as_the_cause() {
    for properties in ["acks=\"all\"", "linger.ms=5 # short"] {
        check_file(properties, "")
            .has_faults(1)
            .says("part of the value");
    }
}

#[test]
fn every_property_without_effect_gets_a_notice() {
    let names = [
        "group.id",
        "value.deserializer",
        "metric.reporters",
        "metadata.max.idle.ms",
        "ssl.protocol",
        "ssl.truststore.type",
        "sasl.mechanism",
        "sasl.login.refresh.window.factor",
        "auto.register.schemas",
        "allow.auto.create.topics",
    ];
    let notices = check_file(names.map(|it| format!("{it}=x\n")).concat(), "").notices();
    for name in names {
        assert!(notices.contains(name), "{name}: {notices}");
    }
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    for property in [
        "interceptor.classes=a.B",
        "config.providers=file",
        "partitioner.class=a.B",
        "value.serializer=a.StringSerializer",
        "sasl.client.callback.handler.class=a.B",
        "sasl.login.callback.handler.class=a.B",
        "value.subject.name.strategy=a.B",
        "partitioner=consistent_random",
        "queue.buffering.max.messages=5",
        "delivery.report.only.error=true",
        "allow.auto.create.topics=true",
        "enable.ssl.certificate.verification=false",
        "plugin.library.paths=none",
        "topic.acks=0",
        "test.mock.num.brokers=1",
        "socket.keepalive.enable=perhaps",
        "ssl.cipher.suites=TLS_AES_128_GCM_SHA256",
    ] {
        let name = property.split('=').next().unwrap();
        check(&format!("-AP {property}")).has_faults(1).says(name);
    }
}

#[test]
fn an_unknown_property_gets_the_nearest_name_and_hides_its_value() {
    check_file("sasl.jass.config=SECRET", "")
        .has_faults(1)
        .says("did you mean sasl.jaas.config?");
    check("-AP LINGER_MS=SECRET")
        .has_faults(1)
        .says("did you mean linger.ms?");
}

#[test]
fn a_secret_in_the_wrong_place_stays_hidden() {
    for properties in [
        "security.protocol=SSL\\\nssl.keystore.password=SECRET",
        "ssl.keystore.password=\nmy.SECRET",
        "ssl.keystore.certificate.chain=-----BEGIN PRIVATE KEY----- SECRET",
        "# SECRET\racks=2",
    ] {
        check_file(properties, "").ends_with(12);
    }
}

#[test]
fn files_past_their_limits_are_refused() {
    let run = check_file("acks=1\n".repeat(10_001), "");
    run.has_faults(1).says("more than 10000 properties");
    let login = format!("sasl.jaas.config={PLAIN}{};", " a=b".repeat(1001));
    let run = check_file(login, "-SP SASL_SSL -SM PLAIN");
    run.has_faults(1).says("1000 options");
}

#[test]
fn a_serializer_class_chooses_the_serializer() {
    let folder = Folder::new();
    let class = "value.serializer=org.apache.kafka.common.serialization.IntegerSerializer";
    let run = folder
        .kput_with_input(&["preview", "-AP", class], "255\n")
        .ends_with(0);
    assert_eq!(run.lines()[0]["value"]["base64"], "AAAA/w==");
}

#[test]
fn the_files_of_hosted_services_pass() {
    for service in ["confluent-cloud", "amazon-msk-scram", "azure-event-hubs"] {
        let path = checkout(&format!("samples/properties/{service}.properties"));
        let run = check_file(std::fs::read(path).unwrap(), "-TP t");
        assert_eq!(
            run.setting("security.protocol")["property_value"],
            "SASL_SSL"
        );
        assert_eq!(run.setting("password")["value"], "****");
    }
}

#[test]
fn the_transactional_sample_loads() {
    let path = checkout("samples/properties/transactional.properties");
    let arguments = ["-SRV embedded -TP t -RPT -", "-APF", path.to_str().unwrap()];
    let run = Folder::new()
        .kput_with_input(&arguments, "one\n")
        .ends_with(0);
    assert!(run.stdout.contains("payments"), "{}", run.stdout);
}

#[test]
fn javas_timeouts_may_exceed_the_transactions() {
    let folder = Folder::new();
    let properties = "transactional.id=t\ntransaction.timeout.ms=30000\n\
                      request.timeout.ms=60000\ndelivery.timeout.ms=120000";
    folder.write("client.properties", properties);
    let commands = "-SRV embedded -TP t -APF client.properties";
    folder.kput_with_input(&[commands], "one\n").ends_with(0);
}

#[test]
fn stores_and_credentials_that_would_not_be_used_are_faults() {
    let login = "-AP sasl.username=u -AP sasl.password=SECRET";
    check("-TSL ca.pem").has_faults(1).says("use -SP SSL");
    check(&format!("-SP SSL -SM PLAIN {login}"))
        .has_faults(3)
        .says("use -SP SASL_SSL");
    check("-SP SSL -KSP SECRET")
        .has_faults(1)
        .says("without its store");
    check(&format!("-SP SASL_SSL -SM PLAIN {login} -KCFL k"))
        .has_faults(1)
        .says("mechanism PLAIN");
    check("-SRA u:SECRET").has_faults(1).says("add -SRU");
}

#[test]
fn a_faulty_login_is_explained_without_its_secrets() {
    for (mechanism, login, cause) in [
        (
            "PLAIN",
            format!("{PLAIN} username=u password=\"SECRET\""),
            "closing `;`",
        ),
        (
            "PLAIN",
            format!("{PLAIN} username=u password=a SECRET;"),
            "double quotes",
        ),
        (
            "PLAIN",
            format!("{PLAIN} username=u\n password=\"SECRET\";"),
            "backslash",
        ),
        (
            "PLAIN",
            format!("{PLAIN} password=SECRET;"),
            "needs a user name",
        ),
        (
            "OAUTHBEARER",
            format!("{PLAIN} password=SECRET;"),
            "use -SM PLAIN",
        ),
        (
            "AWS_MSK_IAM",
            "a.IAMLoginModule required;".into(),
            "SCRAM listener",
        ),
        (
            "SCRAM-SHA-256",
            "ScramLoginModule required tokenauth=true;".into(),
            "delegation",
        ),
    ] {
        let properties = format!("sasl.mechanism={mechanism}\nsasl.jaas.config={login}\n");
        check_file(properties, "-SP SASL_SSL")
            .ends_with(12)
            .says(cause);
    }
}

#[test]
fn a_jaas_file_needs_its_kafka_client_entry() {
    let folder = Folder::new();
    let check = |text: String| {
        folder.write("j", text);
        check_in(&folder, "-SP SASL_SSL -SM PLAIN -LCFL j")
    };
    let module = format!("{PLAIN} username=u\r\npassword=\"SECRET\"");
    let run = check(format!("\u{feff}KafkaClient {{ {module};\r\n}};"));
    assert_eq!(run.setting("password")["origin"], "j:2");
    check(format!("Client {{ {module}; }};"))
        .has_faults(1)
        .says("KafkaClient");
    check(format!("KafkaClient {{ {module} }};"))
        .has_faults(1)
        .says("j:2:19");
}

#[test]
fn a_damaged_or_oversized_store_is_refused() {
    let folder = Folder::new();
    for (bytes, cause) in [
        (
            [b"\xfe\xed\xfe\xed\0\0\0\x02".as_slice(), &[0xff; 40]].concat(),
            "damaged",
        ),
        (b"\x30\x82\x10\0\x02\x01\x03".to_vec(), "damaged"),
        (Vec::new(), "not a JKS, PKCS12 or PEM"),
        (vec![b' '; (4 << 20) + 1], "more than 4194304 bytes"),
    ] {
        folder.write("store", bytes);
        check_in(&folder, "-SP SSL -KSL store -KSP SECRET")
            .has_faults(1)
            .says(cause);
    }
}

#[test]
fn a_registry_url_keeps_its_password_to_itself() {
    check_file("schema.registry.url=https://u:SECRET@r:8081", "").ends_with(0);
    check_file("schema.registry.url=u:SECRET@r:8081", "").has_faults(1);
    check_file(
        "schema.registry.url=u:SECRET@r",
        "-AP schema.registry.url=http://r",
    )
    .ends_with(0);
}

#[test]
#[cfg(not(feature = "kerberos"))]
fn kerberos_names_its_cargo_feature() {
    check("-SP SASL_SSL -SM GSSAPI")
        .has_faults(1)
        .says("--features kerberos");
}
