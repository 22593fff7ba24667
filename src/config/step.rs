//! The commands of each step, to a [`Step`].

use std::collections::HashSet;
use std::ops::Range;

use super::context::{Context, Scope};
use super::findings::Row;
use super::job::{Execution, Output, Purpose, Receipts, Rejects, Step};
use super::{binding, digest, input, mapping, slips, totals};
use crate::command::{self, Command, Exception, Form, Name, Span};
use crate::input::Source;

pub fn resolve_all(context: &mut Context) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for written in &context.script.steps {
        let follows_disabled = steps
            .last()
            .is_some_and(|last| last.execution == Execution::Disabled);
        let mut step = resolve(written, context);
        if follows_disabled && step.execution != Execution::Disabled {
            step.execution = Execution::Disabled;
            let row = Row::new(Name::Execution.entry().short, "disabled");
            context
                .findings
                .show(row.because("an earlier step is disabled"));
        }
        steps.push(step);
    }
    judge_standard_input(&steps, context);
    steps
}

/// The commands of a step and of its cases, each once.
pub fn every_command(step: &command::Step) -> impl Iterator<Item = &Command> {
    let of_cases = own_commands(step).flat_map(|(when, own)| [when].into_iter().chain(own));
    step.commands.iter().chain(of_cases)
}

/// Each `-WHEN`, with the commands that it does not inherit from its step.
pub fn own_commands(step: &command::Step) -> impl Iterator<Item = (&Command, Vec<&Command>)> {
    let inherited: HashSet<_> = step.commands.iter().map(place_of).collect();
    step.cases.iter().map(move |case| {
        let own = case
            .commands
            .iter()
            .filter(|it| !inherited.contains(&place_of(it)));
        (&case.when, own.collect())
    })
}

fn place_of(command: &Command) -> (&str, Range<usize>) {
    (command.span.label(), command.span.range())
}

fn resolve(written: &command::Step, context: &mut Context) -> Step {
    let scope = Scope(&written.commands);
    let faults_before = context.findings.exceptions.len();
    let (input, copybook) = input::resolve(written, context);
    let is_readable = context.findings.exceptions.len() == faults_before
        && !context.may_have_lost(input::FIELD_COMMANDS)
        && copybook.is_some() == scope.has(Name::Copybook);

    let card = written.map_runner.as_ref();
    let mut step = Step {
        name: written.name.clone(),
        execution: match scope.choice(Name::Execution) {
            Some("validate") => Execution::Validate,
            Some("disabled") => Execution::Disabled,
            _ => Execution::Execute,
        },
        mapping: mapping::resolve(written, &input, context),
        input,
        receipts: receipts(scope, context),
        rejects: rejects(scope, context),
        totals: totals::resolve(scope, context),
        rollback_needs_transaction: card.is_some_and(|card| card.rollback)
            && context.producer.transactional_id.is_none(),
        empty_is_fine: card.is_some_and(|card| card.form == Form::Put),
        mapping_digest: 0,
        commands: every_command(written).cloned().collect(),
    };
    step.input.binary = mapping::sends_records_untouched(&step.mapping, &step.input);
    mapping::judge_target_encoding(scope, &step, context);
    slips::judge(&step, scope, context);
    step.mapping_digest = digest::of(&step, copybook.as_ref());
    if is_readable {
        binding::bind_early(&step, context);
    }
    show(written, context);
    step
}

fn show(written: &command::Step, context: &mut Context) {
    let name = written.name.as_deref();
    // A command that is overruled has its row already.
    let rows = &mut context.findings.rows;
    let is_shown = |command: &&Command| {
        rows.iter()
            .any(|row| row.name == command.name.entry().short)
    };
    let others: Vec<_> = written
        .commands
        .iter()
        .filter(|it| !is_shown(it))
        .map(Row::written)
        .collect();
    rows.extend(others);
    rows.sort_by_cached_key(|row| Name::find(&row.name).map(|name| name as usize));
    context.end_section(name, None);
    for (when, own) in own_commands(written) {
        context
            .findings
            .rows
            .extend(own.into_iter().map(Row::written));
        context.end_section(name, Some(when.text()));
    }
}

fn receipts(scope: Scope, context: &mut Context) -> Option<Receipts> {
    let output = scope
        .get(Name::AcknowledgmentFile)
        .and_then(Output::named_by);
    let fix = "it adds to receipts: name their file with -ACKFILE";
    context.effect(
        scope,
        Name::OutputRecords,
        output.is_some(),
        &[Name::AcknowledgmentFile],
        fix,
    );
    Some(Receipts {
        output: output?,
        with_records: scope.has(Name::OutputRecords),
    })
}

fn rejects(scope: Scope, context: &mut Context) -> Option<Rejects> {
    // A written 0 is let through: it is how a card with `-MAXREJ %LIMIT%` is run strictly.
    let fix = "by default the first bad record fails the job: allow some with -MAXREJ";
    context.effect(
        scope,
        Name::RejectFile,
        scope.has(Name::MaxRejects),
        &[Name::MaxRejects],
        fix,
    );
    let allowance = scope.get(Name::MaxRejects)?;
    let limit = allowance.number().filter(|&limit| limit > 0)?;
    let Some(file) = scope.get(Name::RejectFile) else {
        let missing = Exception::new("-MAXREJ needs -REJ")
            .at(&allowance.span)
            .rule("no record is dropped")
            .fix("add -REJ with a file for the bad records");
        context.lacks(&[Name::RejectFile], missing);
        return None;
    };
    match Output::named_by(file)? {
        Output::File(path) => Some(Rejects { path, limit }),
        Output::StandardOutput => {
            let fault = Exception::new("rejects cannot go to standard output").at(&file.span);
            context.fault(fault.fix("name a file: the reasons are written beside it"));
            None
        }
    }
}

fn judge_standard_input(steps: &[Step], context: &mut Context) {
    let mut first_reader = None;
    for (step, written) in steps.iter().zip(&context.script.steps) {
        if step.execution == Execution::Disabled {
            break;
        }
        let mut files = Scope(&step.commands).all(Name::InputFile);
        for source in &step.input.sources {
            let place = files
                .next()
                .map(|file| &file.span)
                .or(written.span.as_ref());
            if *source != Source::StandardInput {
                continue;
            }
            if let Some(card) = &context.script.card_on_standard_input {
                return refuse_data_after_card(card, step, context);
            }
            let Some(first) = first_reader else {
                first_reader = Some(place);
                continue;
            };
            let mut fault = Exception::new("standard input would be read twice")
                .fix("name a file with -IF in all places but one");
            if let Some(place) = place {
                fault = fault.at(place);
            }
            if let Some(first) = first.filter(|&first| Some(first) != place) {
                fault = fault.also(first, "this reads it first");
            }
            context.lacks(&[Name::InputFile], fault);
        }
    }
}

/// `check` reads no data, so there a missing `-IF` is noted like a missing `-SRV`.
fn refuse_data_after_card(card: &Span, step: &Step, context: &mut Context) {
    if context.purpose == Purpose::Check && !Scope(&step.commands).has(Name::InputFile) {
        return context
            .findings
            .notice("-IF is missing; a load needs it beside @-");
    }
    let fault = Exception::new("standard input cannot hold both the card and the data")
        .at(card)
        .rule("@- needs -IF")
        .fix("name the data with -IF FILE, or put the card in a file");
    context.lacks(&[Name::InputFile], fault);
}
