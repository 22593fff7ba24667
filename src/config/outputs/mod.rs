//! Makes sure that a job writes over nothing that it reads, and writes no file twice.

mod identity;
mod rehearsal;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::context::{Context, Scope};
use super::control::Control;
use super::job::{Execution, Output, Purpose, Step};
use super::step::every_command;
use crate::command::{Command, Exception, Name, Span, Value};
use crate::input::{Framing, Source, expand_glob, is_glob};
use identity::{Identity, Key, Reach};

const RULE: &str = "no output file is also an input, a card or another output";
const LOG_ENDINGS: [&str; 4] = ["mtr", "log", "trace", "trc"];
const INPUT: &str = "an input";
const REASONS: &str = "file of reject reasons";

type Written<'a> = HashMap<&'a Key, &'a Target>;

struct Target {
    name: Name,
    role: &'static str,
    path: PathBuf,
    place: Span,
    is_folder: bool,
    identity: Identity,
}

impl Target {
    fn new(command: &Command, role: &'static str, path: &Path) -> Self {
        Self {
            name: command.name,
            role,
            path: path.to_owned(),
            place: command.span.clone(),
            is_folder: false,
            identity: Identity::of(path),
        }
    }

    fn fault(&self, problem: impl std::fmt::Display) -> Exception {
        Exception::new(format!(
            "the {} {} {problem}",
            self.role,
            self.path.display()
        ))
        .at(&self.place)
    }

    fn clash(
        &self,
        problem: impl std::fmt::Display,
        other: Option<&Span>,
        label: &str,
    ) -> Exception {
        let fix = format!("give {} a name of its own", self.name);
        let fault = self.fault(problem).rule(RULE).fix(fix);
        match other {
            Some(other) => fault.also(other, label),
            None => fault,
        }
    }

    fn overlap(&self, earlier: &Self) -> Option<Exception> {
        let problem = match (earlier.role, self.role) {
            // Their reject files overlap too, which is the fault.
            (REASONS, REASONS) => return None,
            _ if earlier.place == self.place => {
                let shared = self
                    .fault("would serve several steps")
                    .rule("a reject file loads with the commands of its step");
                return Some(shared.fix("write a -REJ of its own in each step"));
            }
            (role, same) if role == same => format!("is also the {role} of another step"),
            (role, _) => format!("is also the {role}"),
        };
        Some(self.clash(problem, Some(&earlier.place), "written here too"))
    }
}

pub fn judge(control: &mut Control, steps: &mut [Step], context: &mut Context) {
    let earlier_faults = context.findings.exceptions.len();
    judge_names(control, steps, context);
    // A rehearsal meets the faults of the real names first, as the load would.
    if context.is_rehearsal() && matches!(context.purpose, Purpose::Load | Purpose::Check) {
        rehearsal::divert(control, steps, &mut context.findings);
        if context.findings.exceptions.len() == earlier_faults {
            judge_names(control, steps, context);
        }
    }
    // The faults themselves must not be written over an input.
    let faults = &context.findings.exceptions;
    if faults.iter().any(|fault| fault.rule_text() == Some(RULE)) {
        (control.report, control.trace) = (None, None);
    } else if let Some(command) = context.job().get(Name::Trace)
        && let Value::Trace(trace) = &command.value
        && !trace.append
        && holds_other_data(&trace.file)
    {
        let fault = Target::new(command, "trace file", &trace.file)
            .fault("holds something other than a trace");
        context.fault(fault.fix("if it is the input, write -IF before it; if not, name another file, or remove this one"));
        control.trace = None;
    }
}

/// The name after `-T` is optional, so a file that was meant as the input can slip into its place.
fn holds_other_data(path: &Path) -> bool {
    let is_log = path
        .extension()
        .is_some_and(|ending| LOG_ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it)));
    if is_log || !path.is_file() || Output::File(path.into()).is_device() {
        return false;
    }
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    // A line of a trace starts with the time and the level.
    let start = String::from_utf8_lossy(&start);
    let level = start
        .split_once("Z ")
        .and_then(|(_, rest)| rest.split(' ').next());
    !start.is_empty() && level.is_none_or(|word| word.parse::<log::Level>().is_err())
}

fn judge_names(control: &Control, steps: &mut [Step], context: &mut Context) {
    let mut targets = targets(control, steps, context);
    targets.retain(|target| is_writable(target, context) && !target.identity.is_stream());
    let mut written = Written::new();
    for target in &targets {
        let earlier = *written.entry(&target.identity.key).or_insert(target);
        if !std::ptr::eq(earlier, target) {
            context.findings.exceptions.extend(target.overlap(earlier));
        }
    }
    for target in &targets {
        if let Some(folder) = written.get(&target.identity.folder) {
            let problem = format!("is inside the {}", folder.role);
            context.fault(target.clash(problem, Some(&folder.place), "rejected files go here"));
        }
    }
    if !targets.is_empty() {
        judge_inputs(&targets, &written, steps, context);
    }
}

fn targets(control: &Control, steps: &mut [Step], context: &Context) -> Vec<Target> {
    let job = context.job();
    let trace = job
        .get(Name::Trace)
        .and_then(|it| Some(Target::new(it, "trace file", it.path()?)));
    let mut targets = Vec::from_iter(trace);
    if let Some(command) = job.get(Name::ReportFile)
        && let Some(Output::File(path)) = &control.report
    {
        targets.push(Target::new(command, "report file", path));
    }
    targets.extend(standard_output(context));
    let mut receipts: HashMap<Key, PathBuf> = HashMap::new();
    for step in steps
        .iter_mut()
        .filter(|step| step.execution != Execution::Disabled)
    {
        let scope = Scope(&step.commands);
        if let Some(command) = scope.get(Name::AcknowledgmentFile)
            && let Some(Output::File(path)) = step.receipts.as_mut().map(|it| &mut it.output)
        {
            let target = Target::new(command, "receipt file", path);
            // Steps may share their receipts, and the run knows a file by its path.
            match receipts.get(&target.identity.key) {
                Some(earlier) => path.clone_from(earlier),
                None => {
                    receipts.insert(target.identity.key.clone(), path.clone());
                    targets.push(target);
                }
            }
        }
        if let (Some(command), Some(rejects)) = (scope.get(Name::RejectFile), &step.rejects) {
            let is_folder = step.input.framing == Framing::Whole;
            let role = if is_folder {
                "reject folder"
            } else {
                "reject file"
            };
            targets.push(Target {
                is_folder,
                ..Target::new(command, role, &rejects.path)
            });
            targets.push(Target::new(command, REASONS, &rejects.reasons_path()));
        }
    }
    targets
}

/// Receipts and the report may share standard output, which the shell may have sent to a file.
fn standard_output(context: &Context) -> Option<Target> {
    let of_steps = context
        .script
        .steps
        .iter()
        .flat_map(|step| Scope(&step.commands).all(Name::AcknowledgmentFile));
    let mut commands = context.job().all(Name::ReportFile).chain(of_steps);
    let command = commands.find(|it| Output::named_by(it) == Some(Output::StandardOutput))?;
    let target = Target::new(command, "redirected output", Path::new("/dev/stdout"));
    (context.purpose == Purpose::Load && target.identity.is_file()).then_some(target)
}

/// Finds now what would otherwise show only after records have been sent.
fn is_writable(target: &Target, context: &mut Context) -> bool {
    let identity = &target.identity;
    // Only a load writes more than the trace, and `check` speaks for a load.
    if !matches!(context.purpose, Purpose::Load | Purpose::Check) && target.name != Name::Trace {
        return true;
    }
    let fault = match identity.missing_folder() {
        Some(_) if target.role == REASONS => return false,
        Some(folder) => target
            .fault("is in a folder that does not exist")
            .fix(format!("create {}", folder.display())),
        None if target.is_folder && identity.is_file() => target
            .fault("is a file")
            .rule("where each file is one record, -REJ is a folder for the rejected files")
            .fix("name a folder, or a path that does not exist yet"),
        None if !target.is_folder && identity.is_folder() => {
            target.fault("is a folder").fix("name a file")
        }
        None if target.name == Name::RejectFile && identity.is_stream() => target
            .fault("is a device or a pipe")
            .rule("no record is dropped, and the reasons are written beside the rejects")
            .fix("name an ordinary file"),
        None => return true,
    };
    context.fault(fault);
    false
}

fn judge_inputs(targets: &[Target], written: &Written, steps: &[Step], context: &mut Context) {
    let script = context.script;
    let mut read: Vec<(&Path, Option<&Span>, &str)> = Vec::new();
    read.extend(
        script
            .cards
            .iter()
            .map(|card| (card.as_path(), None, "a control card")),
    );
    read.extend(
        context
            .producer
            .files
            .iter()
            .map(|(path, span)| (path.as_path(), Some(span), "a configuration file")),
    );
    for command in script.steps.iter().flat_map(every_command) {
        let role = match command.name {
            Name::InputFile => INPUT,
            Name::Copybook => "the copybook",
            Name::KeySchemaFile | Name::ValueSchemaFile => "a schema file",
            _ => continue,
        };
        read.extend(command.path().map(|path| (path, Some(&command.span), role)));
    }
    if steps
        .iter()
        .any(|step| step.input.sources.contains(&Source::StandardInput))
    {
        read.push((Path::new("/dev/stdin"), None, "standard input"));
    }
    let mut seen = HashSet::new();
    for (path, place, role) in read.into_iter().filter(|(path, ..)| seen.insert(*path)) {
        if role == INPUT && is_glob(path) {
            for target in read_by_glob(path, targets, written) {
                context
                    .findings
                    .fault(target.clash("would be read as input", place, "read here"));
            }
        } else if let Some(target) = overwriting(path, written) {
            let verb = if target.is_folder { "holds" } else { "is also" };
            context
                .findings
                .fault(target.clash(format!("{verb} {role}"), place, "read here"));
        }
    }
}

/// The output that is this file, or the folder that holds it.
fn overwriting<'a>(path: &Path, written: &Written<'a>) -> Option<&'a Target> {
    let Identity { key, folder, .. } = Identity::of(path);
    written.get(&key).or(written.get(&folder)).copied()
}

/// The outputs that a glob takes in, now or once they are written.
fn read_by_glob<'a>(glob: &Path, targets: &'a [Target], written: &Written<'a>) -> Vec<&'a Target> {
    let reach = Reach::of(glob);
    let is_reached = |target: &&Target| {
        reach.as_ref().is_some_and(|reach| match target.is_folder {
            true => reach.looks_in(&target.identity),
            false => reach.takes_in(&target.identity),
        })
    };
    let mut found: Vec<_> = targets.iter().filter(is_reached).collect();
    // Other names for a file can be found only by looking at every match.
    if found.is_empty() && targets.iter().any(|target| target.identity.exists()) {
        let mut matches = expand_glob(glob).into_iter().flatten();
        found.extend(matches.find_map(|path| overwriting(&path, written)));
    }
    found
}
