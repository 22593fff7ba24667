//! The command line of each program, at its best settings for the case's codec and guarantees.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::case::{Action, Build, Case, Entrant, Program, Route, Wire};
use crate::child::LIBRARY;
use crate::data::Input;
use crate::options::Options;
use crate::rig::process::output_of;
use crate::rig::tools;
use crate::stage::{CERTIFICATE, SOURCES};

const ADAPTER_BATCH: u32 = 16_384;
const LARGE_BATCH: u32 = 1_000_000;

/// One run of one entrant.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub case: &'a Case,
    pub entrant: &'a Entrant,
    pub input: &'a Input,
    pub servers: &'a str,
    pub topic: &'a str,
    pub transaction: &'a str,
    pub load_id: &'a str,
    pub checkpoints: &'a str,
    pub registry: &'a str,
}

impl Turn<'_> {
    pub fn command(&self, options: &Options) -> Command {
        match self.entrant.program {
            Program::Kput(build, action) => self.kput(build, action, options),
            Program::Kcat => self.kcat(options),
            Program::FranzGo => self.franz_go(),
            Program::ConsoleProducer => self.console_producer(),
            Program::Python => self.python(),
        }
    }

    fn kput(&self, build: Build, action: Action, options: &Options) -> Command {
        let mut command = Command::new(match build {
            Build::Binary => options.kput.clone(),
            Build::Baseline => options.baseline.clone().unwrap(),
            Build::Library => env::current_exe().unwrap(),
        });
        command.args((build == Build::Library).then_some(LIBRARY));
        command.args(match action {
            Action::Load => None,
            Action::Preview => Some("preview"),
            Action::Check => Some("check"),
        });
        let (case, input, id) = (self.case, self.input, self.transaction);
        let mut text = format!("-SRV {} -TP {}", self.servers, self.topic);
        if case.topics > 1 {
            // Plain lines have no such field.
            text += self.entrant.data.map_or(".${branch}", |_| ".b0");
        }
        text += &match case.wire {
            Wire::Transaction(codec) => format!(" -ACK all -RET max -CT {codec} -EI -TID {id}"),
            Wire::AdapterString => format!(
                " -ACK -1 -BM 33554432 -BS {ADAPTER_BATCH} -LM 5 -CT lz4 -RET 3 -EI -TID {id}"
            ),
            Wire::Put => {
                let settings = "-ACK 1 -LM 1 -RET 0 -KHM bytes -VHM bytes";
                command.arg(format!(r#"PUT("KAFKA","{text} {settings}")"#));
                return command;
            }
        };
        if case.route == Route::Tls {
            text += &format!(" -SP SSL -TSL {CERTIFICATE}");
        }
        if !self.entrant.reads_pipe {
            text += &format!(" -IF {}", input.pattern);
        }
        let schema = format!("-SRU {} -VSUB {}", self.registry, case.schema.unwrap_or(""));
        let settings = (self.entrant.settings.replace("%SCHEMA%", &schema))
            .replace("%LOAD%", self.load_id)
            .replace("%CHECKPOINTS%", self.checkpoints)
            .replace("%RECORDS%", &input.messages.to_string())
            .replace("%SUM%", &input.total);
        command.arg(format!("{text} {settings}"));
        command
    }

    fn kcat(&self, options: &Options) -> Command {
        let mut command = Command::new(options.kcat.as_ref().unwrap_or_else(|| &KCAT));
        command.args(["-P", "-m", "60", "-b", self.servers, "-t", self.topic]);
        let wire = self.case.wire;
        let mut properties = vec![
            format!("compression.type={}", wire.codec()),
            "partitioner=murmur2_random".to_owned(),
            // So that small records fill a batch too.
            "batch.num.messages=100000".to_owned(),
        ];
        if wire == Wire::Put {
            properties.extend(["acks=1", "linger.ms=1", "retries=0"].map(String::from));
        } else {
            properties.push(format!("transactional.id={}", self.transaction));
            properties.push("transaction.timeout.ms=900000".to_owned());
            properties.push(format!("batch.size={}", self.batch_size()));
        }
        if self.case.route == Route::Tls {
            properties.push("security.protocol=ssl".to_owned());
            properties.push(format!("ssl.ca.location={CERTIFICATE}"));
        }
        for property in properties.iter().chain(&options.kcat_properties) {
            command.args(["-X", property]);
        }
        command.args(self.entrant.settings.split_whitespace());
        if !self.entrant.reads_pipe {
            command.args(&self.input.files);
        }
        command
    }

    fn franz_go(&self) -> Command {
        let mut command = Command::new(&*FRANZ_GO);
        command.args(["--batch", &self.batch_size().to_string()]);
        command.args(self.peer_arguments()).arg(&self.input.pattern);
        command
    }

    fn console_producer(&self) -> Command {
        let mut command = tools::java_at_full_speed();
        command.args([
            "-XX:+UseParallelGC",
            "org.apache.kafka.tools.ConsoleProducer",
        ]);
        command.args(["--bootstrap-server", self.servers, "--topic", self.topic]);
        command.args(["--compression-codec", self.case.wire.codec()]);
        command.args(["--batch-size", &self.batch_size().to_string()]);
        command.args(["--timeout", "5", "--request-timeout-ms", "30000"]);
        command.args(["--reader-property", "parse.key=true"]);
        command.args(["--reader-property", "key.separator=|"]);
        command
    }

    fn python(&self) -> Command {
        let mut command = tools::python();
        command.arg(Path::new(SOURCES).join("python_loader.py"));
        command.args([&self.entrant.settings, &self.input.pattern]);
        command.args(self.peer_arguments());
        if let Some(subject) = self.case.schema {
            command.args(["--registry", self.registry, "--subject", subject]);
        }
        command
    }

    fn peer_arguments(&self) -> [String; 4] {
        [
            format!("--servers={}", self.servers),
            format!("--topic={}", self.topic),
            format!("--transaction={}", self.transaction),
            format!("--codec={}", self.case.wire.codec()),
        ]
    }

    fn batch_size(&self) -> u32 {
        match self.case.wire {
            Wire::AdapterString => ADAPTER_BATCH,
            _ => LARGE_BATCH,
        }
    }
}

/// conda-forge's build, because Debian's has an old librdkafka.
static KCAT: LazyLock<PathBuf> = LazyLock::new(|| {
    let package = "kafkacat=1.7.1";
    let folder = tools::cached("kcat", package, |folder| {
        let mut install = Command::new("micromamba");
        install.args(["create", "--yes", "--quiet", "--override-channels"]);
        install.args(["--channel", "conda-forge", package, "--prefix"]);
        output_of(install.arg(folder.join("environment")));
    });
    folder.join("environment/bin/kcat")
});

static FRANZ_GO: LazyLock<PathBuf> = LazyLock::new(|| {
    let recipe = concat!(include_str!("franz/go.mod"), include_str!("franz/main.go"));
    let folder = tools::cached("franz-go", recipe, |folder| {
        let mut build = Command::new("go");
        build.current_dir(Path::new(SOURCES).join("franz"));
        output_of(build.args(["build", "-o"]).arg(folder.join("loader")));
    });
    folder.join("loader")
});
