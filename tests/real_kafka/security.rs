//! One broker with TLS, SASL and an authorizer, and a listener for each way to reach it.

mod checkpoints;
mod java_client;
#[cfg(feature = "kerberos")]
mod kerberos;
mod loads;
mod refusals;
mod stores;
mod tokens;

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::rig::client::fresh_name;
use crate::rig::cluster::{Cluster, ClusterPlan};
use crate::rig::process::Scratch;
use crate::rig::topic::Topic;
use crate::support::{Folder, Run};
use stores::STORE_PASSWORD;
use tokens::TokenEndpoint;

/// Part of every password, right or wrong, so that one search finds any of them.
const SECRET: &str = "s3cr3t";
const PASSWORD: &str = "login-s3cr3t";
const MODULES: &str = "org.apache.kafka.common.security";
const LINES: [&str; 3] = ["one", "two", "three"];

struct Site {
    cluster: Cluster,
    tokens: TokenEndpoint,
    #[cfg(feature = "kerberos")]
    _realm: kerberos::Realm,
    /// Texts that stand for a secret without holding [`SECRET`].
    encoded_secrets: Vec<String>,
    scratch: Scratch,
}

static SITE: LazyLock<Site> = LazyLock::new(Site::start);

impl Site {
    fn start() -> Self {
        let scratch = Scratch::new();
        let folder = scratch.root();
        let key_line = stores::make(folder);
        let plan = plan(folder);
        #[cfg(feature = "kerberos")]
        let (_realm, plan) = kerberos::Realm::start(folder, plan);
        Self {
            cluster: plan.start(),
            tokens: TokenEndpoint::start(folder),
            #[cfg(feature = "kerberos")]
            _realm,
            encoded_secrets: vec![key_line, tokens::authorization(), tokens::HEADER.into()],
            scratch,
        }
    }
}

fn plan(folder: &Path) -> ClusterPlan {
    let path = |name: &str| folder.join(name).display().to_string();
    let users = ["alice", "reader", "writer"];
    let users: String = users
        .map(|it| format!(" user_{it}=\"{PASSWORD}\""))
        .concat();
    let scram = format!("{MODULES}.scram.ScramLoginModule required;");
    let logins = [
        (
            "plain",
            format!("{MODULES}.plain.PlainLoginModule required{users};"),
        ),
        ("scram-sha-256", scram.clone()),
        ("scram-sha-512", scram),
        (
            "oauthbearer",
            format!(
                "{MODULES}.oauthbearer.OAuthBearerLoginModule required \
                 unsecuredLoginStringClaim_sub=\"broker\" unsecuredValidatorRequiredScope=\"kafka\";"
            ),
        ),
    ];
    let mut plan = ClusterPlan::brokers(1)
        .listener("TLS", "SSL")
        .listener("MUTUAL", "SSL")
        .listener("MISNAMED", "SSL")
        .listener("EXPIRED", "SSL")
        .setting(
            "listener.name.expired.ssl.keystore.location",
            path("expired.p12"),
        )
        .listener("LOGIN", "SASL_SSL")
        .listener("OPEN", "SASL_PLAINTEXT")
        .setting("ssl.keystore.location", path("broker.p12"))
        .setting("ssl.keystore.password", STORE_PASSWORD)
        .setting("ssl.truststore.location", path("trust.jks"))
        .setting("listener.name.mutual.ssl.client.auth", "required")
        .setting(
            "listener.name.misnamed.ssl.keystore.location",
            path("misnamed.p12"),
        )
        .setting(
            "sasl.enabled.mechanisms",
            "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        )
        .setting("listener.name.open.sasl.enabled.mechanisms", "PLAIN")
        .setting("listener.name.open.plain.sasl.jaas.config", &logins[0].1)
        .setting(
            "authorizer.class.name",
            "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        )
        .setting("super.users", "User:ANONYMOUS;User:alice;User:CN=client");
    for (mechanism, login) in logins {
        plan = plan.setting(
            &format!("listener.name.login.{mechanism}.sasl.jaas.config"),
            login,
        );
    }
    for mechanism in ["SCRAM-SHA-256", "SCRAM-SHA-512"] {
        let user = format!("{mechanism}=[name=alice,password={PASSWORD}]");
        plan = plan.format_argument("--add-scram").format_argument(&user);
    }
    plan
}

fn is_logged(line: &str) -> bool {
    let first = line.split(' ').next().unwrap();
    first.parse::<jiff::Timestamp>().is_ok()
}

/// A topic, and a folder with the input and every store.
struct Load {
    folder: Folder,
    topic: Topic,
    id: String,
}

impl Load {
    fn new() -> Self {
        let folder = Folder::new();
        for file in fs::read_dir(SITE.scratch.root()).unwrap() {
            let file = file.unwrap();
            std::os::unix::fs::symlink(file.path(), folder.path("").join(file.file_name()))
                .unwrap();
        }
        folder.write("input.txt", LINES.join("\n"));
        Self {
            folder,
            topic: SITE.cluster.new_topic(1),
            id: fresh_name("job"),
        }
    }

    /// Writes `login.jaas`.
    fn with_login(self, module: &str, options: &str) -> Self {
        let entry = format!("KafkaClient {{\n  {MODULES}.{module} required\n  {options};\n}};\n");
        self.folder.write("login.jaas", entry);
        self
    }

    fn with_user(self, user: &str, password: &str) -> Self {
        let options = format!("username=\"{user}\" password=\"{password}\"");
        self.with_login("plain.PlainLoginModule", &options)
    }

    fn transaction(&self, listener: &str, commands: &str) -> Run {
        self.run(
            listener,
            &format!("-ACK all -RET 3 -EI -TID {} {commands}", self.id),
        )
    }

    /// Runs with every log turned up, and searches all of the output for secrets.
    fn run(&self, listener: &str, commands: &str) -> Run {
        let (servers, topic) = (SITE.cluster.listener(listener), &self.topic.name);
        let card = format!(
            "-SRV {servers} -TP {topic} -IF input.txt -PTO 240000\n\
             -TV trace.log -RPT report.json -AP debug=all\n{commands}\n"
        );
        self.folder.write("job.card", card);
        let mut command = self.folder.command(&["@job.card"]);
        let mut run = Run::from(command.env("RUST_LOG", "trace").output().unwrap());
        let files = ["trace.log", "report.json"].map(|it| fs::read_to_string(self.folder.path(it)));
        for output in files.iter().flatten().chain([&run.stdout, &run.stderr]) {
            let encoded = SITE.encoded_secrets.iter().map(String::as_str);
            for secret in encoded.chain([SECRET]) {
                let leak = output.lines().find(|line| line.contains(secret));
                assert_eq!(leak, None);
            }
        }
        let has_logged = run.stderr.contains("librdkafka");
        assert!(has_logged, "nothing was searched:\n{}", run.stderr);
        // The tests judge what a user is told, which a log line must not stand in for.
        let told = run.stderr.lines().filter(|line| !is_logged(line));
        run.stderr = told
            .flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
            .join(" ");
        run
    }

    #[track_caller]
    fn arrives(&self, listener: &str, commands: &str) {
        self.transaction(listener, commands).ends_with(0);
        let records = self.topic.committed();
        assert_eq!(
            records.iter().map(|it| it.value_text()).collect::<Vec<_>>(),
            LINES
        );
    }

    /// A refusal that is noticed late, or never, would be a timeout with code 16.
    #[track_caller]
    fn is_refused(&self, listener: &str, commands: &str) -> Run {
        let commands = format!("{commands} -AP max.block.ms=15000");
        let run = self.transaction(listener, &commands).ends_with(12);
        assert_eq!(self.topic.end_offsets(), [0]);
        run
    }
}
