//! The job-control commands that hold for a whole job, and what they ask of its steps.

use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::time::Duration;

use log::LevelFilter;

use super::context::{Context, Scope};
use super::findings::Row;
use super::input::reads_pipe;
use super::job::{CommitInterval, Execution, Output, Purpose, Restart, Step, Trace};
use super::serializers::uses_schema;
use crate::command::{Command, Exception, Group, Name, TraceLevel, Value};
use crate::delivery::Reconnect;
use crate::message::{TOPIC_RULE, is_topic_name};

const RESTART_RULE: &str = "-LID needs -TID and files. -CI needs -TID, and on files -LID";
const ADD_TRANSACTION: &str = "add -TID NAME -EI -ACK all -RET max";

pub struct Control {
    pub label: String,
    pub restart: Option<Restart>,
    pub checkpoint_topic: String,
    pub commit_interval: Option<CommitInterval>,
    pub report: Option<Output>,
    pub trace: Option<Trace>,
}

pub fn resolve(context: &mut Context) -> Control {
    let job = context.job();
    let is_shown = |command: &&Command| {
        command.name.entry().group == Group::JobControl && command.name != Name::Set
    };
    for command in job.0.iter().filter(is_shown) {
        let row = Row::written(command);
        context.findings.show(match trace(command) {
            Some(trace) => {
                let manner = if trace.append {
                    "appended"
                } else {
                    "written anew"
                };
                row.because(format!("{manner}, down to level {}", trace.level))
            }
            None => row,
        });
    }
    judge_transaction(context);
    judge_restart(context);
    retry_as_the_map_runner_asks(context);

    let text_or_default = |name: Name| {
        let text = job.get(name).map(Command::text).or(name.entry().default);
        text.unwrap_or_default().to_owned()
    };
    let mut control = Control {
        label: text_or_default(Name::Label),
        restart: job.get(Name::LoadId).map(|id| Restart {
            load_id: id.text().to_owned(),
        }),
        checkpoint_topic: text_or_default(Name::CheckpointTopic),
        commit_interval: job.get(Name::CommitInterval).and_then(commit_interval),
        report: job.get(Name::ReportFile).and_then(Output::named_by),
        trace: job.get(Name::Trace).and_then(trace),
    };
    // Looking into a failed load with its own card, or rehearsing it, must not wipe out its trace.
    if let Some(trace) = &mut control.trace {
        trace.append |= context.is_rehearsal()
            || matches!(
                context.purpose,
                Purpose::Preview | Purpose::Status | Purpose::Reset
            );
    }
    if control.restart.is_some() {
        context.show_default(job, Name::CheckpointTopic, &control.checkpoint_topic, None);
    }
    control
}

fn commit_interval(command: &Command) -> Option<CommitInterval> {
    match command.value {
        Value::Seconds(seconds) => Some(CommitInterval::Time(Duration::from_secs(seconds))),
        _ => command.number().map(CommitInterval::Records),
    }
}

fn trace(command: &Command) -> Option<Trace> {
    let Value::Trace(trace) = &command.value else {
        return None;
    };
    let level = match trace.level {
        TraceLevel::Errors => LevelFilter::Error,
        TraceLevel::Normal => LevelFilter::Info,
        TraceLevel::Verbose => LevelFilter::Debug,
    };
    Some(Trace {
        path: trace.file.clone(),
        level,
        append: trace.append,
    })
}

fn judge_transaction(context: &mut Context) {
    if context.producer.transactional_id.is_some() {
        return;
    }
    let sources = [
        Name::TransactionalId,
        Name::AdditionalProperty,
        Name::AdditionalPropertiesFile,
    ];
    if matches!(context.purpose, Purpose::Status | Purpose::Reset) {
        let missing = Exception::new("-TID is missing")
            .rule("status and reset work on the transactions of one -TID")
            .fix("give the -TID of the load, or its card");
        return context.lacks(&sources, missing);
    }
    let job = context.job();
    for command in job.all(Name::LoadId).chain(job.all(Name::CommitInterval)) {
        let missing = Exception::new(format!("{} needs -TID", command.name)).at(&command.span);
        context.lacks(&sources, missing.rule(RESTART_RULE).fix(ADD_TRANSACTION));
    }
}

fn judge_restart(context: &mut Context) {
    let job = context.job();
    if let Some(id) = job
        .get(Name::LoadId)
        .filter(|id| id.text().trim().is_empty())
    {
        let fix = "name this load, for example by its business date";
        context.fault(Exception::new("-LID is empty").at(&id.span).fix(fix));
    }
    if let Some(topic) = job
        .get(Name::CheckpointTopic)
        .filter(|it| !is_topic_name(it.text()))
    {
        let illegal = Exception::new("-CKT: this is no legal topic");
        context.fault(illegal.at(&topic.value_span).fix(TOPIC_RULE));
    }
    let is_used =
        job.has(Name::LoadId) || matches!(context.purpose, Purpose::Status | Purpose::Reset);
    let fix = "only a load with -LID keeps checkpoints: add -LID";
    context.effect(job, Name::CheckpointTopic, is_used, &[Name::LoadId], fix);
}

/// All output cards share one connection, so the most patient of them decides.
fn retry_as_the_map_runner_asks(context: &mut Context) {
    let cards = context
        .script
        .steps
        .iter()
        .filter_map(|step| step.map_runner.as_ref());
    let retries = cards.filter_map(|card| Some((card.retry?, &card.span)));
    if let Some((retry, span)) = retries.max_by_key(|(retry, _)| (retry.count, retry.seconds)) {
        context.producer.settings.reconnect = Reconnect {
            times: retry.count,
            pause: Duration::from_secs(retry.seconds.into()),
        };
        let value = format!("{} more times, {} s apart", retry.count, retry.seconds);
        context.findings.show(Row::new("retry", value).at(span));
    }
}

pub fn judge_steps(control: &Control, steps: &[Step], context: &mut Context) {
    match context.purpose {
        Purpose::Connect => return refuse_file_commands(context),
        Purpose::Status | Purpose::Reset => return,
        Purpose::Load | Purpose::Check | Purpose::Preview => {}
    }
    let is_used = steps
        .iter()
        .flat_map(|step| step.mapping.rules())
        .any(uses_schema);
    let causes = [
        Name::KeySerializer,
        Name::ValueSerializer,
        Name::MessageHeader,
    ];
    let fix = "only avro and json_sr use a registry: choose one with -VS or -KS; \
               on a card that many jobs share, write it as -AP schema.registry.url=URL";
    context.effect(
        context.job(),
        Name::SchemaRegistryUrl,
        is_used,
        &causes,
        fix,
    );

    for step in steps
        .iter()
        .filter(|step| step.execution != Execution::Disabled)
    {
        judge_checkpoint_topic(control, step, context);
        // A preview commits nothing and reads its input once.
        if context.purpose != Purpose::Preview {
            judge_rereading(step, context);
            judge_receipts(step, context);
        }
    }
}

fn refuse_file_commands(context: &mut Context) {
    let of_loads = [Name::LoadId, Name::CommitInterval, Name::ReportFile];
    let of_job = context
        .script
        .job
        .iter()
        .filter(|command| of_loads.contains(&command.name));
    let of_steps = context
        .script
        .steps
        .iter()
        .flat_map(super::step::every_command);
    for command in of_job.chain(of_steps) {
        let problem = format!("{} has no effect on messages from memory", command.name);
        let fix = "remove it: each message carries its own topic and bytes";
        context.fault(Exception::new(problem).at(&command.span).fix(fix));
    }
}

fn judge_checkpoint_topic(control: &Control, step: &Step, context: &mut Context) {
    let topic = control.checkpoint_topic.as_str();
    if let Some(id) = context.job().get(Name::LoadId)
        && step
            .mapping
            .rules()
            .any(|rule| rule.fixed_topic() == Some(topic))
    {
        let place = context.job().get(Name::CheckpointTopic).unwrap_or(id);
        let clash = Exception::new(format!("{topic} would hold both messages and checkpoints"));
        context.fault(
            clash
                .at(&place.span)
                .fix("give the checkpoints a topic of their own with -CKT"),
        );
    }
}

/// Only in a file can a rerun see which receipts a crash has left out.
fn judge_receipts(step: &Step, context: &mut Context) {
    let is_fleeting = |output: &Output| match output {
        Output::File(path) if path == Path::new("/dev/null") => false,
        Output::File(path) if path.metadata().is_ok_and(|it| it.file_type().is_fifo()) => true,
        _ => output.is_device(),
    };
    if let Some(load_id) = context.job().get(Name::LoadId)
        && let Some(command) = Scope(&step.commands).get(Name::AcknowledgmentFile)
        && step.receipts.iter().any(|it| is_fleeting(&it.output))
        && !context.is_rehearsal()
    {
        let fault = Exception::new("with -LID, receipts need an ordinary file")
            .at(&command.span)
            .also(&load_id.span, "exactly once")
            .rule("after any crash, a rerun completes the receipts")
            .fix("name a file, and print it when the load is done");
        context.fault(fault);
    }
}

/// A pipe can be read only once; a file can, and after a partial commit must, be read again.
fn judge_rereading(step: &Step, context: &mut Context) {
    let (job, scope) = (context.job(), Scope(&step.commands));
    let (load_id, interval) = (job.get(Name::LoadId), job.get(Name::CommitInterval));
    if !step.input.sources.iter().any(reads_pipe) {
        if let (Some(interval), None) = (interval, load_id) {
            let missing = Exception::new("-CI on files needs -LID").at(&interval.span);
            let fix =
                "add -LID with a name for this load, so that a rerun resumes after the last commit";
            context.lacks(&[Name::LoadId], missing.rule(RESTART_RULE).fix(fix));
        }
        return;
    }
    let needs_files = |command: &Command, what: &str| {
        let mut fault = Exception::new(format!("{what} needs files, and the input is a pipe"));
        if let Some(input) = scope.get(Name::InputFile) {
            fault = fault.also(&input.span, "the input");
        }
        fault
            .at(&command.span)
            .fix("write the data to a file and name it with -IF")
    };
    if let Some(load_id) = load_id {
        context.lacks(
            &[Name::InputFile],
            needs_files(load_id, "-LID").rule(RESTART_RULE),
        );
    }
    if let Some(execution) = scope
        .get(Name::Execution)
        .filter(|_| step.execution == Execution::Validate)
    {
        let fault = needs_files(execution, "-EXEC validate");
        context.lacks(
            &[Name::InputFile],
            fault.rule("validate reads the input twice"),
        );
    }
    if scope.has(Name::ControlTotal)
        && (interval.is_some() || context.producer.transactional_id.is_none())
    {
        context.findings.notice(
            "the total of a pipe is known only at its end, when its records stand; \
             with -TID and no -CI, a wrong one would leave nothing",
        );
    }
}
