//! One load, run again and again as a scheduler would until it succeeds.

use std::env;
use std::fs;
use std::process::{Command, Stdio};
use std::sync::RwLock;

use fastrand::Rng;

use super::checker::{self, Ending, Files, Judgement};
use super::extract::{Extract, STEPS};
use super::switchboard::{Supervised, Switchboard};
use crate::rig::client::fresh_name;
use crate::rig::cluster::Cluster;
use crate::rig::topic::Topic;
use crate::support::{Folder, Run};

pub const RECEIPTS: &str = "receipts.jsonl";
const OUTPUTS: [&str; 5] = [
    RECEIPTS,
    "one.bad",
    "one.bad.reasons",
    "two.bad",
    "two.bad.reasons",
];
const PARTITIONS: i32 = 3;
/// With no fault of its own, a load may still meet the broker that another trial has killed.
const MOST_QUIET_RUNS: usize = 4;
/// Past the limit a write fails, as on a full disk, in place of raising a signal.
const WITH_FILE_LIMIT: &str = r#"trap '' XFSZ; ulimit -f "$0"; exec "$@""#;

/// What the trials share.
pub struct Stage<'a> {
    pub cluster: &'a Cluster,
    switchboard: Switchboard<'a>,
    /// Written while a dead broker still leads. The test's own clients wait for that to pass.
    pub calm: RwLock<()>,
}

impl<'a> Stage<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        Self {
            cluster,
            switchboard: Switchboard::new(cluster),
            calm: RwLock::default(),
        }
    }

    pub fn calmly<T>(&self, work: impl FnOnce(&Cluster) -> T) -> T {
        let _calm = self.calm.read().unwrap();
        work(self.cluster)
    }
}

/// How one run differs from the usual.
#[derive(Clone, Copy, Default)]
pub struct Launch {
    pub commands: &'static str,
    /// The size that no file may pass, in blocks of 512 bytes.
    pub file_limit: Option<u64>,
    pub excuses: &'static [&'static str],
}

pub struct Attempt {
    pub process: Supervised,
    pub was_killed: bool,
    pub had_rival: bool,
    pub excuses: &'static [&'static str],
}

pub struct Trial<'a> {
    pub stage: &'a Stage<'a>,
    pub checkpoints: &'a Topic,
    pub random: Rng,
    pub topic: Topic,
    pub folder: Folder,
    pub has_chunks: bool,
    pub current: Option<Attempt>,
    pub endings: Vec<Ending>,
    extract: Extract,
}

impl<'a> Trial<'a> {
    pub fn new(stage: &'a Stage, checkpoints: &'a Topic, id: &str, seed: u64) -> Self {
        let (mut random, folder) = (Rng::with_seed(seed), Folder::new());
        let topic = stage.calmly(|cluster| cluster.new_topic(PARTITIONS));
        let has_chunks = random.u8(..5) > 0;
        let interval = has_chunks.then(|| format!("-CI {}", random.u8(14..30)));
        let card = [
            format!("-ACK all -RET max -EI -TID {id} -LID {}", fresh_name("day")),
            format!("-CKT {} {}", checkpoints.name, interval.unwrap_or_default()),
            format!("-TP {} -FMT csv -KEY $account -VAL $id", topic.name),
            format!("-ACKFILE {RECEIPTS} -MAXREJ max -RPT - {STEPS}"),
        ];
        folder.write("job.card", card.join("\n"));
        Self {
            stage,
            checkpoints,
            extract: Extract::write(&folder, &mut random),
            random,
            topic,
            folder,
            has_chunks,
            current: None,
            endings: Vec::new(),
        }
    }

    fn command(&self, file_limit: Option<u64>) -> Command {
        let binary = env::var_os("KPUT_BINARY").unwrap_or(env!("CARGO_BIN_EXE_kput").into());
        let limit = file_limit.map_or("unlimited".to_owned(), |blocks| blocks.to_string());
        let mut command = Command::new("sh");
        command
            .args(["-c", WITH_FILE_LIMIT, &limit])
            .arg(fs::canonicalize(binary).unwrap())
            .current_dir(self.folder.path(""))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn launch(&self, launch: Launch) -> Attempt {
        let mut command = self.command(launch.file_limit);
        command.args(launch.commands.split_whitespace());
        command.arg("@job.card");
        Attempt {
            process: self.stage.switchboard.start(command),
            was_killed: false,
            had_rival: false,
            excuses: launch.excuses,
        }
    }

    /// The run under way, or else a new one.
    pub fn attempt(&mut self) -> &mut Attempt {
        if self.current.is_none() {
            self.current = Some(self.launch(Launch::default()));
        }
        self.current.as_mut().unwrap()
    }

    /// Lets the run under way, or else a new one, come to its end.
    pub fn run_out(&mut self) -> &Run {
        self.attempt();
        let attempt = self.current.take().unwrap();
        self.record(attempt)
    }

    pub fn record(&mut self, attempt: Attempt) -> &Run {
        let ending = Ending {
            run: attempt.process.finish(),
            was_killed: attempt.was_killed,
            had_rival: attempt.had_rival,
            excuses: attempt.excuses,
        };
        if let Err(complaint) = ending.check_code() {
            panic!("{complaint}");
        }
        self.endings.push(ending);
        &self.endings.last().unwrap().run
    }

    pub fn has_succeeded(&self) -> bool {
        self.endings.iter().any(Ending::is_success)
    }

    pub fn receipts_size(&self) -> u64 {
        fs::metadata(self.folder.path(RECEIPTS)).map_or(0, |file| file.len())
    }

    pub fn replace_topic(&self) {
        self.stage.calmly(|cluster| {
            self.topic.delete();
            cluster.create_topic(&self.topic.name, PARTITIONS, &[]);
        });
    }

    /// What an operator does when committed records are gone.
    pub fn start_over(&mut self) {
        self.replace_topic();
        let mut reset = self.command(None);
        reset.args(["reset", "--forget", "@job.card"]);
        self.stage.switchboard.start(reset).finish().ends_with(0);
        for name in OUTPUTS {
            let _ = fs::remove_file(self.folder.path(name));
        }
        self.endings.clear();
    }

    fn files(&self) -> Files {
        let read = |name| fs::read_to_string(self.folder.path(name)).unwrap_or_default();
        let [receipts, one, one_reasons, two, two_reasons] = OUTPUTS.map(read);
        Files {
            receipts,
            rejects: [(one, one_reasons), (two, two_reasons)],
        }
    }

    fn run_to_success(&mut self) -> Judgement {
        let mut codes = (0..MOST_QUIET_RUNS).map(|_| self.run_out().code);
        let found = codes.find(|code| matches!(code, Some(0 | 4)));
        found.map(drop).ok_or("the load never ends".into())
    }

    /// Finishes the load, checks it, and checks that one more run changes nothing.
    pub fn conclude(&mut self) -> Judgement {
        if !self.has_succeeded() {
            self.run_to_success()?;
        }
        let (files, log) = (self.files(), self.stage.calmly(|_| self.topic.committed()));
        checker::check(&self.extract, &log, &files, &self.endings)?;
        let ends = self.stage.calmly(|_| self.topic.end_offsets());
        self.run_to_success()?;
        let outcome = self.endings.last().unwrap().report()["outcome"].take();
        let ends_now = self.stage.calmly(|_| self.topic.end_offsets());
        if outcome != "already_loaded" || self.files() != files || ends_now != ends {
            return Err("a run after the success changed something".into());
        }
        self.stage.calmly(|_| self.topic.delete());
        Ok(())
    }
}
