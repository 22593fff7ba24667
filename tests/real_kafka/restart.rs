//! Loads with a load id, in chunks, with rejects and with control totals.

mod commits;
mod formats;
mod refusals;
mod reruns;
mod totals;

use std::io::Write;
use std::ops::Range;
use std::process::Command;

use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use serde_json::Value;

use crate::campaign::switchboard::{CHECKPOINTS, Point, Supervised, Switchboard};
use crate::rig::client::fresh_name;
use crate::rig::cluster::Cluster;
use crate::rig::process::{PATIENCE, wait_until};
use crate::rig::proxy::Verdict;
use crate::rig::topic::Topic;
use crate::support::{Folder, Run, json_lines};

/// Packs the content as the name's extension says.
pub fn write_packed(folder: &Folder, name: &str, content: &[u8]) {
    let packed = match name.rsplit('.').next() {
        Some("zst") => zstd::encode_all(content, 1).unwrap(),
        Some("gz") => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            encoder.write_all(content).unwrap();
            encoder.finish().unwrap()
        }
        _ => content.to_vec(),
    };
    folder.write(name, packed);
}

pub fn checkpoint_topic(cluster: &Cluster) -> Topic {
    let compacted = [("cleanup.policy", "compact")];
    cluster.create_topic(&fresh_name(CHECKPOINTS), 1, &compacted)
}

fn send(producer: &BaseProducer, topic: &Topic, key: &str, value: &str) {
    let record = BaseRecord::to(&topic.name).key(key).payload(value);
    producer.send(record).unwrap();
    producer.flush(PATIENCE).unwrap();
}

/// Writes one record, outside any transaction.
pub fn put(cluster: &Cluster, topic: &Topic, key: &str, value: &str) {
    send(&cluster.config().create().unwrap(), topic, key, value);
}

/// A transaction that has written to a checkpoint topic and stays open.
pub struct OtherJob(BaseProducer);

impl OtherJob {
    pub fn begin(cluster: &Cluster, checkpoints: &Topic) -> Self {
        let mut config = cluster.config();
        config.set("transactional.id", fresh_name("other"));
        let producer: BaseProducer = config.create().unwrap();
        producer.init_transactions(PATIENCE).unwrap();
        producer.begin_transaction().unwrap();
        send(&producer, checkpoints, r#"["other","day"]"#, "{}");
        Self(producer)
    }

    pub fn end(self, commits: bool) {
        if !commits || self.0.commit_transaction(PATIENCE).is_err() {
            self.0.abort_transaction(PATIENCE).unwrap();
        }
    }
}

/// A card with a topic, a transactional id and a checkpoint topic of its own, on the shared broker.
struct Job {
    folder: Folder,
    id: String,
    topic: Topic,
    checkpoints: Topic,
}

impl Job {
    /// The topic has one partition, so its order is that of the input.
    fn new(commands: &str) -> Self {
        let cluster = Cluster::shared();
        let job = Self {
            folder: Folder::new(),
            id: fresh_name("job"),
            topic: cluster.new_topic(1),
            checkpoints: cluster.topic(&fresh_name(CHECKPOINTS)),
        };
        let has_load_id = commands.contains("-LID");
        let checkpoints = has_load_id.then(|| format!("-CKT {}", job.checkpoints.name));
        let card = format!(
            "-ACK all -RET 3 -EI -TID {} {}\n-TP {} -RPT report.json\n{commands}\n",
            job.id,
            checkpoints.unwrap_or_default(),
            job.topic.name
        );
        job.folder.write("job.card", card);
        job
    }

    /// Its input is `in.txt`, with the numbers from 0.
    fn of_numbers(count: usize, commands: &str) -> Self {
        let job = Self::new(&format!("-IF in.txt {commands}"));
        job.folder.write("in.txt", numbers(0..count));
        job
    }

    /// The same job in a folder that holds nothing but its card.
    fn on_another_machine(&self) -> Self {
        let folder = Folder::new();
        folder.write("job.card", self.folder.read("job.card"));
        Self {
            folder,
            id: self.id.clone(),
            topic: self.topic.clone(),
            checkpoints: self.checkpoints.clone(),
        }
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.folder.command(&[]);
        command.args(arguments.split_whitespace()).arg("@job.card");
        command
    }

    /// `arguments` are a subcommand, or commands that override the card.
    fn run(&self, arguments: &str) -> Run {
        let mut command = self.command(arguments);
        command.args(["-SRV", Cluster::shared().servers()]);
        command.output().unwrap().into()
    }

    fn supervise<T>(&self, arguments: &str, script: impl FnOnce(Supervised) -> T) -> T {
        let switchboard = Switchboard::new(Cluster::shared());
        script(switchboard.start(self.command(arguments)))
    }

    /// Kills a run at its `number`th commit request, which reaches the broker or not.
    fn crash_at_commit(&self, number: usize, verdict: Verdict) {
        self.supervise("", |mut run| {
            let Some(held) = run.at(Point::Commit, number - 1) else {
                panic!("the run ended early: {:?}", run.finish());
            };
            assert!(run.kill());
            held.answer(verdict);
        });
        if verdict == Verdict::Pass {
            self.checkpoints.settle();
        }
    }

    fn values(&self) -> String {
        values_in(&self.topic)
    }

    fn report(&self) -> Value {
        serde_json::from_str(&self.folder.read("report.json")).unwrap()
    }

    /// Runs the job, which must fail with this code before it sends anything.
    #[track_caller]
    fn is_refused(&self, arguments: &str, code: i32) -> Run {
        let before = self.topic.uncommitted().len();
        let run = self.run(arguments).ends_with(code);
        assert_eq!(self.topic.uncommitted().len(), before);
        run
    }

    /// `receipts` names each committed record of these topics once, in their order.
    #[track_caller]
    fn assert_receipts(&self, topics: &[&Topic]) {
        let place = |receipt: &Value| {
            let part = |name: &str| receipt[name].as_str().unwrap().to_owned();
            (part("kafka_topic"), part("kafka_offset"))
        };
        let receipts = json_lines(&self.folder.read("receipts"));
        let stored = topics.iter().flat_map(|topic| {
            let records = topic.committed().into_iter();
            records.map(|record| (topic.name.clone(), record.offset.to_string()))
        });
        let found: Vec<_> = receipts.iter().map(place).collect();
        assert_eq!(found, stored.collect::<Vec<_>>());
    }
}

fn numbers(range: Range<usize>) -> String {
    range.map(|number| format!("{number}\n")).collect()
}

/// One line for each committed record.
fn values_in(topic: &Topic) -> String {
    let records = topic.committed().into_iter();
    records.map(|it| format!("{}\n", it.value_text())).collect()
}
