//! `-CPY`, `-CPO` and `-VIEW`, to a plan for reading records.

use std::ffi::OsStr;

use super::context::{Context, Scope};
use super::files::read_text;
use crate::command::{self, Command, Exception, Exceptions, Name, Options, Source};
use crate::input::copybook::{Copybook, CopybookOptions, Culprit, Plan, PlanError, View};
use crate::input::{Framing, InputSettings};

/// What the commands say about a copybook's records.
pub struct Description {
    pub copybook: Copybook,
    pub source: Source,
    /// `None` if an option or a view is faulty.
    choices: Option<(CopybookOptions, Vec<View>)>,
}

/// Reads a copybook as `-CPY` does, so the name may be `DD:NAME` or hold symbols.
///
/// ```no_run
/// let copybook = kput::config::read_copybook("account.cpy")?;
/// println!("{}", kput::Layout::new(&copybook));
/// # Ok::<(), kput::command::Exceptions>(())
/// ```
pub fn read_copybook(name: impl AsRef<OsStr>) -> Result<Copybook, Exceptions> {
    let arguments = [OsStr::new(Name::Copybook.entry().short), name.as_ref()];
    let script = command::parse_arguments(arguments, &Options::default());
    let command = script
        .steps
        .iter()
        .find_map(|step| Scope(&step.commands).get(Name::Copybook));
    match command.and_then(|command| Some((command, command.path()?))) {
        Some((command, path)) => Ok(parse(&read_text(command, path)?)?),
        None => Err(script.exceptions.into()),
    }
}

fn parse(source: &Source) -> Result<Copybook, Vec<Exception>> {
    Copybook::parse(source.text()).map_err(|errors| {
        let faults = errors.into_iter();
        faults
            .map(|it| {
                Exception::new(it.problem)
                    .at(&source.span(it.range))
                    .fix(it.fix)
            })
            .collect()
    })
}

pub fn resolve(scope: Scope, context: &mut Context) -> Option<Description> {
    for name in [Name::CopybookOption, Name::RecordView] {
        let fix = "it refers to a copybook: add -CPY";
        context.effect(
            scope,
            name,
            scope.has(Name::Copybook),
            &[Name::Copybook],
            fix,
        );
    }
    let command = scope.get(Name::Copybook)?;
    let choices = options(scope, context).zip(views(scope, context));
    let source = context.text_of(command)?;
    let copybook = parse(&source)
        .map_err(|faults| context.findings.exceptions.extend(faults))
        .ok()?;
    Some(Description {
        copybook,
        source,
        choices,
    })
}

fn options(scope: Scope, context: &mut Context) -> Option<CopybookOptions> {
    let mut options = CopybookOptions::default();
    let mut is_sound = !context.may_have_lost(&[Name::CopybookOption]);
    let mut earlier: Vec<(&str, &str, &Command)> = Vec::new();
    for command in scope.all(Name::CopybookOption) {
        let (name, value) = command.pair()?;
        let same = earlier
            .iter()
            .find(|(known, ..)| known.eq_ignore_ascii_case(name));
        let set = match same {
            Some((_, known, _)) if known.eq_ignore_ascii_case(value.trim()) => continue,
            Some((.., first)) => Err(Exception::new(format!(
                "the copybook option {name} has two values"
            ))
            .at(&command.span)
            .also(&first.span, "the first")
            .fix("remove one of them")),
            None => options
                .set(name, value)
                .map_err(|error| in_value(command, error)),
        };
        match context.findings.keep(set) {
            Some(()) => earlier.push((name, value.trim(), command)),
            None => is_sound = false,
        }
    }
    is_sound.then_some(options)
}

fn views(scope: Scope, context: &mut Context) -> Option<Vec<View>> {
    let parse = |command: &Command| {
        command
            .text()
            .parse()
            .map_err(|error| in_value(command, error))
    };
    // Every view is judged before the first fault makes the whole `None`.
    let views: Vec<_> = scope
        .all(Name::RecordView)
        .map(|it| context.findings.keep(parse(it)))
        .collect();
    views.into_iter().collect()
}

fn in_value(command: &Command, error: PlanError) -> Exception {
    Exception::new(error.problem)
        .at(&command.value_span)
        .fix(error.fix)
}

impl Description {
    pub fn plan(&self, input: &InputSettings, scope: Scope, context: &mut Context) -> Option<Plan> {
        let (options, views) = self.choices.as_ref()?;
        let mut options = options.clone();
        if matches!(
            input.framing,
            Framing::Lines | Framing::Delimited(_) | Framing::DelimitedByText(_)
        ) {
            options.expect_lines();
        }
        let length = match input.framing {
            // An adapter header takes up a part of the record that is not known yet.
            Framing::Fixed(length) if input.adapter_header.is_none() => Some(length),
            _ => None,
        };
        match Plan::new(
            &self.copybook,
            &options,
            views,
            input.charset,
            length,
            &input.nulls,
        ) {
            Ok(plan) => {
                let unused = plan.never_emitted();
                if !unused.is_empty() {
                    let names = unused.join(", ");
                    context
                        .findings
                        .notice(format!("never emitted, since no -VIEW picks them: {names}"));
                }
                Some(plan)
            }
            Err(errors) => {
                for error in errors {
                    context.lacks(
                        &[Name::RecordFormat, Name::RecordLength],
                        self.locate(error, scope),
                    );
                }
                None
            }
        }
    }

    fn locate(&self, error: PlanError, scope: Scope) -> Exception {
        let fault = Exception::new(error.problem).fix(error.fix);
        let command = match error.culprit {
            Culprit::Copybook(range) => return fault.at(&self.source.span(range)),
            Culprit::View(index) => scope.all(Name::RecordView).nth(index),
            Culprit::RecordLength => scope.get(Name::RecordLength),
            Culprit::Charset => scope.get(Name::SourceEncoding),
            Culprit::Value => None,
        };
        match command.or(scope.get(Name::Copybook)) {
            Some(command) => fault.at(&command.span),
            None => fault,
        }
    }
}
