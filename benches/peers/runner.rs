//! Runs the entrants of a case in turn, and checks what each one delivered.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::time::Duration;
use std::{env, thread};

use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use crate::case::{Action, Build, Case, Entrant, Program, Wire};
use crate::child::{MEASURE, Usage};
use crate::data::{Input, Inputs};
use crate::options::Options;
use crate::programs::Turn;
use crate::rig::client::{Client, fresh_name};
use crate::rig::process::PATIENCE;
use crate::rig::topic::Topic;
use crate::stage::Stage;

/// Topics are replaced once they hold this much, so that every large load finds them empty.
const TOPIC_BYTES: u64 = 50_000_000;
const PAUSE_AFTER_DELETION: Duration = Duration::from_millis(200);

pub struct Outcome<'a> {
    pub case: &'a Case,
    pub records: u64,
    /// The subject first.
    pub results: Vec<(Entrant, Vec<Usage>)>,
}

pub fn run<'a>(
    case: &'a Case,
    options: &Options,
    stage: &Stage,
    inputs: &mut Inputs,
) -> Outcome<'a> {
    let (client, entrance) = (stage.client(case.route), stage.enter(case.route));
    let registry = case
        .schema
        .map(|file| stage.register(file))
        .unwrap_or_default();
    let records = options.scale(case.records);
    let mut entries: Vec<_> = entrants(case, options)
        .map(|entrant| Entry::new(entrant, case, records, inputs))
        .collect();
    let uses_checkpoints = |entry: &Entry| entry.entrant.settings.contains("%CHECKPOINTS%");
    let checkpoints = fresh_name("checkpoints");
    let checkpoint_topic = (entries.iter().any(uses_checkpoints))
        .then(|| client.create_topic(&checkpoints, 1, &[("cleanup.policy", "compact")]));

    let mut targets = None;
    for round in 0..options.rounds.unwrap_or(case.rounds) {
        for place in 0..entries.len() {
            // Each round has another first, so that none always follows the same neighbour.
            let place = (place + round) % entries.len();
            let entry = &mut entries[place];
            if round > 0 && options.rounds.is_none() && entry.entrant.program.is_slow() {
                continue;
            }
            let current = targets.get_or_insert_with(|| Targets::create(client, case));
            let turn = Turn {
                case,
                entrant: &entry.entrant,
                input: &entry.input,
                servers: &entrance.servers,
                topic: &current.stem.clone(),
                transaction: &entry.transaction,
                load_id: &fresh_name("load"),
                checkpoints: &checkpoints,
                registry: &registry,
            };
            if round == 0 && case.earlier_loads > 0 && uses_checkpoints(entry) {
                record_earlier_loads(&turn, options, stage);
            }
            let usage = take_turn(&turn, entry.first_input.as_deref(), current, options, stage);
            entry.runs.push(usage);
            if current.bytes > TOPIC_BYTES {
                targets = None;
                thread::sleep(PAUSE_AFTER_DELETION);
            }
        }
    }
    checkpoint_topic.inspect(Topic::delete);
    let results = entries.into_iter().map(|entry| (entry.entrant, entry.runs));
    Outcome {
        case,
        records,
        results: results.collect(),
    }
}

fn entrants(case: &Case, options: &Options) -> impl Iterator<Item = Entrant> {
    let subject = &case.entrants[0];
    let is_wanted = |rival: &&Entrant| {
        options.only.is_empty() || options.only.iter().any(|part| rival.label.contains(part))
    };
    let baseline = match (&options.baseline, subject.program) {
        (Some(_), Program::Kput(_, action)) => Some(Entrant {
            label: "baseline kput",
            program: Program::Kput(Build::Baseline, action),
            goals: Vec::new(),
            ..subject.clone()
        }),
        _ => None,
    };
    let rivals = case.entrants[1..].iter().filter(is_wanted);
    [subject].into_iter().chain(rivals).cloned().chain(baseline)
}

struct Entry {
    entrant: Entrant,
    input: Rc<Input>,
    first_input: Option<Rc<Input>>,
    /// The same in every round, as for a job that runs daily.
    transaction: String,
    runs: Vec<Usage>,
}

impl Entry {
    fn new(entrant: Entrant, case: &Case, records: u64, inputs: &mut Inputs) -> Self {
        let records = records.div_ceil(entrant.divisor);
        Self {
            input: inputs.get(entrant.data.unwrap_or(case.data), records),
            first_input: (entrant.first_attempt).map(|(data, _)| inputs.get(data, records)),
            transaction: fresh_name("job"),
            runs: Vec::new(),
            entrant,
        }
    }
}

fn take_turn(
    turn: &Turn,
    first_input: Option<&Input>,
    targets: &mut Targets,
    options: &Options,
    stage: &Stage,
) -> Usage {
    let (entrant, before) = (turn.entrant, targets.settled_offsets());
    if let Some((input, (_, code))) = first_input.zip(entrant.first_attempt) {
        measure(&Turn { input, ..*turn }, code, options, stage);
    }
    let usage = measure(turn, entrant.code, options, stage);
    let count = match entrant.program {
        Program::Kput(_, Action::Check) => return usage,
        Program::Kput(_, Action::Preview) => {
            let printed = File::open(stage.folder().join("printed.out")).unwrap();
            BufReader::new(printed).split(b'\n').count() as u64
        }
        // Only a consumer can tell the markers of many transactions from records.
        _ if entrant.settings.contains("-CI ") => targets.consume_since(&before),
        program => {
            let has_markers = turn.case.wire != Wire::Put && program != Program::ConsoleProducer;
            targets.count_since(&before, has_markers)
        }
    };
    targets.bytes += turn.input.bytes;
    let (case, label) = (&turn.case.name, entrant.label);
    assert_eq!(count, turn.input.messages, "{case}: the records of {label}");
    usage
}

fn measure(turn: &Turn, code: i32, options: &Options, stage: &Stage) -> Usage {
    let path = |name: &str| stage.folder().join(name);
    for name in ["receipts.out", "rejects.out", "rejects.out.reasons"] {
        if path(name).exists() {
            fs::remove_file(path(name)).unwrap();
        }
    }
    let program = turn.command(options);
    let mut input = File::open(path(&turn.input.files[0])).unwrap();
    let standard_input: Stdio = if turn.entrant.reads_pipe {
        let (reader, mut writer) = io::pipe().unwrap();
        thread::spawn(move || io::copy(&mut input, &mut writer));
        reader.into()
    } else {
        input.into()
    };
    let variables = program
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    let output = Command::new(env::current_exe().unwrap())
        .args([MEASURE, "usage.out"])
        .arg(program.get_program())
        .args(program.get_args())
        .envs(variables)
        .env_remove("RUST_LOG")
        .current_dir(stage.folder())
        .stdin(standard_input)
        .stdout(File::create(path("printed.out")).unwrap())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    let case = &turn.case.name;
    assert_eq!(
        output.status.code(),
        Some(code),
        "{case}: {program:?}\n{said}"
    );
    serde_json::from_slice(&fs::read(path("usage.out")).unwrap()).unwrap()
}

/// Does one load, and copies its checkpoint under many other load ids.
fn record_earlier_loads(turn: &Turn, options: &Options, stage: &Stage) {
    let load_id = &fresh_name("earlier");
    measure(&Turn { load_id, ..*turn }, 0, options, stage);
    let client = stage.client(turn.case.route);
    let checkpoint = client.topic(turn.checkpoints).committed().pop().unwrap();
    let mut config = client.config();
    config.set("queue.buffering.max.messages", "0");
    let producer: BaseProducer = config.create().unwrap();
    for number in 1..options.scale(turn.case.earlier_loads) {
        let other_id = format!("day-{number}");
        let key = checkpoint.key_text().replace(load_id, &other_id);
        let value = checkpoint.value_text().replace(load_id, &other_id);
        let record = BaseRecord::to(turn.checkpoints).key(&key).payload(&value);
        producer
            .send(record.partition(checkpoint.partition))
            .unwrap();
    }
    producer.flush(PATIENCE).unwrap();
}

/// The topics that a case loads into, deleted when this is dropped.
struct Targets<'a> {
    client: &'a Client,
    stem: String,
    topics: Vec<Topic>,
    bytes: u64,
}

impl<'a> Targets<'a> {
    fn create(client: &'a Client, case: &Case) -> Self {
        let stem = fresh_name("bench");
        let name = |branch| match case.topics {
            1 => stem.clone(),
            _ => format!("{stem}.b{branch}"),
        };
        let create = |branch| client.create_topic(&name(branch), case.partitions, &[]);
        Self {
            client,
            topics: (0..case.topics).map(create).collect(),
            stem,
            bytes: 0,
        }
    }

    /// The end offsets of each topic's partitions.
    fn settled_offsets(&self) -> Vec<Vec<i64>> {
        let offsets = |topic: &Topic| {
            topic.settle();
            topic.end_offsets()
        };
        self.topics.iter().map(offsets).collect()
    }

    /// A transaction leaves one marker in each partition that it wrote to.
    fn count_since(&self, before: &[Vec<i64>], has_markers: bool) -> u64 {
        let pairs = self
            .settled_offsets()
            .concat()
            .into_iter()
            .zip(before.concat());
        let growths = pairs.map(|(after, before)| (after - before) as u64);
        growths
            .map(|growth| growth.saturating_sub(has_markers.into()))
            .sum()
    }

    fn consume_since(&self, before: &[Vec<i64>]) -> u64 {
        let topics = self.topics.iter().zip(before);
        topics
            .map(|(topic, offsets)| topic.count_committed_from(offsets))
            .sum()
    }
}

impl Drop for Targets<'_> {
    fn drop(&mut self) {
        let names: Vec<_> = self
            .topics
            .iter()
            .map(|topic| topic.name.as_str())
            .collect();
        self.client.delete_topics(&names);
    }
}
