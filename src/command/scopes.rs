//! The last stage: sorts commands into the job, its steps and their cases.

use std::collections::{HashMap, HashSet};

use super::exception::Exception;
use super::overrides::{Placed, overlay, role, settle};
use super::scanner::{Call, Item, Variant, Written};
use super::script::{Case, Command, Form, MapRunner, Script, Step};
use super::source::Span;
use super::symbols::Symbols;
use super::table::{Group, Level, Name};
use super::value;

/// The most memory that the commands may take once every step and case has its copy of the
/// shared ones. It is enough for some 250,000 commands.
const MAX_RESOLVED_BYTES: usize = 64 << 20;
const SHARED: usize = 0;

/// The commands of one step as written, or the shared ones.
#[derive(Default)]
struct Scope {
    name: Option<String>,
    span: Option<Span>,
    depth: usize,
    map_runner: Option<MapRunner>,
    commands: Vec<Placed>,
    cases: Vec<(Placed, Vec<Placed>)>,
}

#[derive(Clone, Copy, Default)]
struct Position {
    step: usize,
    case: Option<usize>,
}

struct Sorter<'a> {
    script: &'a mut Script,
    job: Vec<Placed>,
    /// The shared scope, then the steps.
    scopes: Vec<Scope>,
    step_by_name: HashMap<String, usize>,
    input_cards: Vec<(u32, Placed)>,
    consumer_commands: Vec<Name>,
    /// Where a card's next command goes.
    position: Position,
    /// Where the command line's next command goes: a card's steps do not capture it.
    command_line_position: Position,
}

pub(super) fn resolve(items: Vec<Item>, mut symbols: Symbols, script: &mut Script) {
    let mut sorter = Sorter {
        script,
        job: Vec::new(),
        scopes: vec![Scope::default()],
        step_by_name: HashMap::new(),
        input_cards: Vec::new(),
        consumer_commands: Vec::new(),
        position: Position::default(),
        command_line_position: Position::default(),
    };
    for item in items {
        match item {
            Item::Command(written) => sorter.add(&written, &mut symbols),
            Item::Call(call) => sorter.add_call(call),
        }
    }
    sorter.feed_output_cards();
    sorter.finish();
}

impl Sorter<'_> {
    fn add(&mut self, written: &Written, symbols: &mut Symbols) {
        let (name, depth) = (written.name, written.depth);
        match name.entry().group {
            _ if self.script.is_hopeless() => return self.script.incomplete = true,
            Group::Consumer if self.consumer_commands.contains(&name) => return,
            Group::Consumer => return self.consumer_commands.push(name),
            Group::Unsupported => return self.script.fault(unsupported(written)),
            _ => {}
        }
        let position = if depth == 0 {
            self.command_line_position
        } else {
            self.position
        };
        let command = match value::check(written, symbols) {
            Ok(command) => command,
            Err(exception) => {
                // What follows must not be taken for a repeat of the scope before.
                if matches!(name, Name::Step | Name::When) {
                    self.open_step(None, &written.span, depth);
                    self.script.incomplete = true;
                }
                return self.script.refuse(name, exception);
            }
        };
        let step = position.step;
        let placed = Placed {
            command,
            depth,
            step,
        };
        let scope = &mut self.scopes[step];
        match (name, written.variant, name.entry().level, position.case) {
            (Name::Step, ..) => self.open_step(Some(placed.command.text), &written.span, depth),
            (Name::When, ..) => {
                let case = Some(scope.cases.len());
                scope.cases.push((placed, Vec::new()));
                self.move_to(Position { step, case }, depth);
            }
            (_, Variant::InputCard(number), ..) => self.input_cards.push((number, placed)),
            (_, _, Level::Job, _) => self.job.push(placed),
            (_, _, Level::Case, Some(case)) => scope.cases[case].1.push(placed),
            (.., Some(_)) if name.entry().group == Group::Message => {
                let exception =
                    Exception::new(format!("{name} cannot differ from one -WHEN to another"))
                        .fix("move it before the step's first -WHEN");
                self.script.refuse(name, exception.at(&written.span));
            }
            _ => scope.commands.push(placed),
        }
    }

    fn add_call(&mut self, call: Call) {
        let name = match call.facts.form {
            Form::OutputCard(number) => Some(output_card_name(number)),
            Form::Put => None,
        };
        self.open_step(name, &call.facts.span, call.depth);
        let scope = &mut self.scopes[self.position.step];
        if scope.map_runner.is_none() || call.depth == 0 {
            scope.map_runner = Some(call.facts);
        }
    }

    fn move_to(&mut self, position: Position, depth: usize) {
        self.position = position;
        if depth == 0 {
            self.command_line_position = position;
        }
    }

    /// Starts a step. The command line and a card that name the same step share it.
    fn open_step(&mut self, name: Option<String>, span: &Span, depth: usize) {
        let mut step = self.scopes.len();
        if let Some(name) = &name {
            let known = *self.step_by_name.entry(name.to_lowercase()).or_insert(step);
            match self.scopes.get(known) {
                Some(Scope {
                    span: Some(first),
                    depth: first_depth,
                    ..
                }) if (*first_depth == 0) == (depth == 0) => {
                    let exception = Exception::new("two steps have this name")
                        .also(first, "the first")
                        .fix("give each step its own name, and each output card its own number");
                    self.script.fault(exception.at(span));
                }
                _ => step = known,
            }
        }
        if step == self.scopes.len() {
            self.scopes.push(Scope {
                name,
                span: Some(span.clone()),
                depth,
                ..Scope::default()
            });
        }
        self.move_to(Position { step, case: None }, depth);
    }

    fn feed_output_cards(&mut self) {
        for (number, mut input) in std::mem::take(&mut self.input_cards) {
            match self
                .step_by_name
                .get(&output_card_name(number).to_lowercase())
            {
                Some(&step) => {
                    input.step = step;
                    self.scopes[step].commands.push(input);
                }
                None if self.script.incomplete => {}
                None => {
                    let exception = Exception::new(format!("no output card uses -IF{number}"))
                        .rule(format!("-IF{number} feeds -OAKAFKA{number}"))
                        .fix("give both the same number, or write -IF without one");
                    self.script
                        .refuse(Name::InputFile, exception.at(&input.command.span));
                }
            }
        }
    }

    fn finish(self) {
        let Self {
            script,
            job,
            mut scopes,
            consumer_commands,
            ..
        } = self;
        if !consumer_commands.is_empty() {
            let names: Vec<_> = consumer_commands.iter().map(Name::to_string).collect();
            script.notices.push(format!(
                "consumer commands have no effect on a load: {}",
                names.join(", ")
            ));
        }
        script.job = commands(settle(job, script));

        let mut shared = scopes.remove(SHARED);
        if scopes.is_empty() {
            scopes.push(Scope::default());
        }
        pass_overrides_down(&mut shared, &mut scopes, script);
        refuse_unread_input(&shared, &scopes, script);
        let shared_commands = commands(settle(shared.commands, script));
        let shared_cases = settle_cases(shared.cases, script);
        let mut bytes = 0;
        for scope in scopes {
            let own = commands(settle(scope.commands, script));
            bytes += size_of::<Step>() + weight(&shared_commands) + weight(&own);
            let mut step = Step {
                name: scope.name,
                span: scope.span,
                commands: overlay(shared_commands.iter(), own),
                cases: Vec::new(),
                map_runner: scope.map_runner,
            };

            let own_cases = settle_cases(scope.cases, script);
            let mapping: Vec<_> = step
                .commands
                .iter()
                .filter(|each| each.name.entry().level == Level::Case)
                .collect();
            for case in if own_cases.is_empty() {
                &shared_cases
            } else {
                &own_cases
            } {
                if bytes > MAX_RESOLVED_BYTES {
                    break;
                }
                let when = case.when.clone();
                let commands = overlay(mapping.iter().copied(), case.commands.clone());
                bytes += weight(mapping.iter().copied().chain(&case.commands).chain([&when]));
                step.cases.push(Case { when, commands });
            }
            if bytes > MAX_RESOLVED_BYTES {
                script.steps = vec![Step::default()];
                let limit = MAX_RESOLVED_BYTES >> 20;
                let problem = format!(
                    "with a copy for each step and case, the commands take more than {limit} MiB"
                );
                return script.lose(
                    Exception::new(problem).fix("split the job, or use globs and expressions"),
                );
            }
            script.steps.push(step);
        }
    }
}

/// A command line overrides a card even inside its steps, if there is just one to mean.
fn pass_overrides_down(shared: &mut Scope, steps: &mut [Scope], script: &mut Script) {
    let mut on_cards = HashMap::new();
    for step in steps.iter() {
        let own = || {
            step.commands
                .iter()
                .chain(step.cases.iter().map(|(when, _)| when))
        };
        let on_command_line = own().filter(|each| each.is_on_command_line());
        let addressed: HashSet<_> = on_command_line
            .map(|each| role(each.command.name))
            .collect();
        for each in own().filter(|each| !addressed.contains(&role(each.command.name))) {
            on_cards
                .entry(role(each.command.name))
                .or_insert_with(|| each.command.span.clone());
        }
    }
    let overridden = |each: &Placed| {
        on_cards
            .get(&role(each.command.name))
            .filter(|_| each.is_on_command_line())
    };
    if let [only] = steps {
        only.commands.extend(
            shared
                .commands
                .extract_if(.., |each| overridden(each).is_some()),
        );
        only.cases.extend(
            shared
                .cases
                .extract_if(.., |(when, _)| overridden(when).is_some()),
        );
        return;
    }
    for each in shared
        .commands
        .iter()
        .chain(shared.cases.iter().map(|(when, _)| when))
    {
        if let Some(on_card) = overridden(each) {
            let name = each.command.name;
            script.fault(
                Exception::new(format!("this {name} could mean several steps"))
                    .rule("the command line can override only one step of a card at a time")
                    .at(&each.command.span)
                    .also(on_card, "a step has its own")
                    .fix(format!(
                        "name the step before it: @CARD -STEP NAME {name} ..."
                    )),
            );
        }
    }
}

/// Commands before the first `-STEP` look like a step of their own, but are only shared.
fn refuse_unread_input(shared: &Scope, steps: &[Scope], script: &mut Script) {
    fn inputs(scope: &Scope) -> impl Iterator<Item = &Span> {
        let commands = scope.commands.iter().map(|each| &each.command);
        commands
            .filter(|it| it.name == Name::InputFile)
            .map(|it| &it.span)
    }
    // An override from elsewhere is meant to replace it.
    let is_replaced = |file: &&Span| {
        steps
            .iter()
            .all(|step| inputs(step).any(|own| own.source() == file.source()))
    };
    if let Some(file) = inputs(shared).find(is_replaced) {
        script.fault(
            Exception::new("no step would read this file")
                .at(file)
                .rule("commands before the first step are shared, and a step's own -IF replaces theirs")
                .fix("write -STEP and a name before it, or remove it"),
        );
    }
}

/// The cases that hold, each with only its own commands.
fn settle_cases(mut cases: Vec<(Placed, Vec<Placed>)>, script: &mut Script) -> Vec<Case> {
    if cases.iter().any(|(when, _)| when.is_on_command_line()) {
        cases.retain(|(when, _)| when.is_on_command_line());
    }
    let case = |(when, own): (Placed, _)| Case {
        when: when.command,
        commands: commands(settle(own, script)),
    };
    cases.into_iter().map(case).collect()
}

fn commands(placed: Vec<Placed>) -> Vec<Command> {
    placed.into_iter().map(|each| each.command).collect()
}

fn weight<'a>(commands: impl IntoIterator<Item = &'a Command>) -> usize {
    commands
        .into_iter()
        .map(|each| size_of::<Command>() + 2 * each.text.len())
        .sum()
}

fn output_card_name(number: u32) -> String {
    format!("OAKAFKA{number}")
}

fn unsupported(written: &Written) -> Exception {
    Exception::new(format!(
        "{} is not supported: the framing of logical messages is not public",
        written.name
    ))
    .at(&written.span)
    .fix("say where records end with -RECFM, -LRECL or -DLM")
}
