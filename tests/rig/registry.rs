//! Apicurio Registry on loopback, through its copy of Confluent's API.

use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::process::{Daemon, Scratch, free_port, output_of, wait_for};
use super::tools::{QUICK_JVM, cached, maven};

const VERSION: &str = "2.3.1.Final";

pub struct Registry {
    url: String,
    agent: ureq::Agent,
    _server: Daemon,
    _folder: Scratch,
}

impl Registry {
    /// One for the whole process. It starts empty.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Registry> = LazyLock::new(Registry::start);
        &SHARED
    }

    fn start() -> Self {
        let artifact = format!("io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all");
        let home = cached("apicurio", &artifact, |folder| {
            let wanted = format!("-Dartifact={artifact}");
            output_of(maven(folder).args(["dependency:copy", &wanted, "-DoutputDirectory=."]));
            let archive = format!("apicurio-registry-app-{VERSION}-all.tar.gz");
            let mut tar = Command::new("tar");
            output_of(tar.current_dir(folder).args(["xzf", &archive]));
            std::fs::remove_file(folder.join(archive)).unwrap();
        });
        let (folder, port) = (Scratch::new(), free_port());
        let mut java = Command::new("java");
        java.current_dir(folder.root())
            .args(QUICK_JVM)
            .args(["-Xmx512m", "-Dquarkus.http.host=127.0.0.1"])
            .arg(format!("-Dquarkus.http.port={port}"))
            .arg("-jar")
            .arg(home.join(format!("apicurio-registry-app-{VERSION}-runner.jar")));
        let mut server = Daemon::start(&java, &folder.path("registry.log"));
        server.wait_for_log("Listening on");
        let config = ureq::Agent::config_builder().proxy(None);
        let registry = Self {
            url: format!("http://127.0.0.1:{port}/apis/ccompat/v6"),
            agent: config.build().into(),
            _server: server,
            _folder: folder,
        };
        wait_for("the registry", || registry.get("subjects"));
        registry
    }

    /// It has a path.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Registers an Avro schema, and returns its id.
    pub fn register(&self, subject: &str, schema: &str) -> u32 {
        self.register_request(subject, &json!({ "schema": schema }))
    }

    /// The request may also hold `schemaType` and `references`.
    pub fn register_request(&self, subject: &str, request: &Value) -> u32 {
        let url = format!("{}/subjects/{subject}/versions", self.url);
        let response = wait_for("a registration", || {
            let post = self.agent.post(&url);
            let post = post.content_type("application/vnd.schemaregistry.v1+json");
            match post.send(request.to_string()) {
                // Apicurio now and then fails one of several registrations that arrive together.
                Err(error @ ureq::Error::StatusCode(500)) => Err(error),
                other => Ok(other.unwrap()),
            }
        });
        let reply = json_of(response);
        reply["id"].as_u64().unwrap().try_into().unwrap()
    }

    pub fn has_subject(&self, subject: &str) -> bool {
        let subjects = self.get("subjects").unwrap();
        subjects.as_array().unwrap().contains(&json!(subject))
    }

    pub fn get(&self, path: &str) -> Result<Value, ureq::Error> {
        let request = self.agent.get(format!("{}/{path}", self.url));
        request.call().map(json_of)
    }
}

fn json_of(mut response: ureq::http::Response<ureq::Body>) -> Value {
    serde_json::from_slice(&response.body_mut().read_to_vec().unwrap()).unwrap()
}
