//! Decides which of several commands with one name hold.

use std::collections::HashMap;

use super::exception::Exception;
use super::script::{Command, Script, Value};
use super::table::{Kind, Name};

/// A command with where it stood.
#[derive(Clone)]
pub(super) struct Placed {
    pub command: Command,
    /// 0 on the command line, 1 on a card, 2 on a card that it includes, and so on.
    pub depth: usize,
    /// The step in which it stood; 0 is before the first.
    pub step: usize,
}

impl Placed {
    pub fn is_on_command_line(&self) -> bool {
        self.depth == 0
    }

    /// What it sets, if it can be set only once: its name, and for `name=value` that name too.
    fn setting(&self) -> Option<(Name, String)> {
        let entry = self.command.name.entry();
        let key = match self.command.pair() {
            Some((key, _)) if entry.kind == Kind::Pair => key,
            _ if entry.repeatable => return None,
            _ => "",
        };
        Some((self.command.name, key.to_owned()))
    }
}

/// Pairs of commands that say one thing in two ways, so that each overrides the other.
const ALTERNATIVES: [(Name, Name); 3] = [
    (Name::MessageValue, Name::MessageField),
    (Name::KeySerializer, Name::KeyHandlingMode),
    (Name::ValueSerializer, Name::ValueHandlingMode),
];

/// One name for a command and its alternative.
pub(super) fn role(name: Name) -> Name {
    let pair = ALTERNATIVES.iter().find(|&&(_, second)| second == name);
    pair.map_or(name, |&(first, _)| first)
}

/// The commands of one scope that hold, in their order.
pub(super) fn settle(written: Vec<Placed>, script: &mut Script) -> Vec<Placed> {
    let mut settled: Vec<Placed> = Vec::new();
    let mut index_of = HashMap::new();
    for mut new in without_overridden_cards(written, script) {
        let index = new
            .setting()
            .map(|setting| *index_of.entry(setting).or_insert(settled.len()));
        let Some(old) = index.and_then(|index| settled.get_mut(index)) else {
            settled.push(new);
            continue;
        };
        let is_same_source = old.command.span.source() == new.command.span.source();
        let differs_by_step =
            old.step != new.step && old.is_on_command_line() == new.is_on_command_line();
        if says_the_same(&old.command, &new.command) {
            old.depth = old.depth.min(new.depth);
        } else if is_same_source || differs_by_step {
            script.fault(conflict(&old.command, &new.command, differs_by_step));
        } else if new.depth <= old.depth {
            new.command.overrides = Some(old.command.span.clone());
            *old = new;
        } else {
            old.command.overrides.get_or_insert(new.command.span);
        }
    }
    settled
}

/// Drops what the cards say of anything that the command line says too. Symbols are the
/// exception: they are overridden name by name.
fn without_overridden_cards(written: Vec<Placed>, script: &mut Script) -> Vec<Placed> {
    let mut first_on_command_line = HashMap::new();
    for (index, each) in written.iter().enumerate() {
        if each.is_on_command_line() && each.command.name != Name::Set {
            first_on_command_line
                .entry(role(each.command.name))
                .or_insert(index);
        }
    }
    let overrider = |each: &Placed| {
        let index = first_on_command_line.get(&role(each.command.name));
        index.copied().filter(|_| !each.is_on_command_line())
    };
    let mut overridden = HashMap::new();
    for each in &written {
        if let Some(index) = overrider(each) {
            overridden.entry(index).or_insert_with(|| {
                if each.command.name == Name::AdditionalProperty {
                    let place = each.command.span.label();
                    script.notices.push(format!(
                        "-AP on the command line replaces every -AP of {place}"
                    ));
                }
                each.command.span.clone()
            });
        }
    }
    let kept = written
        .into_iter()
        .enumerate()
        .filter(|(_, each)| overrider(each).is_none());
    kept.map(|(index, mut each)| {
        each.command.overrides = overridden.remove(&index);
        each
    })
    .collect()
}

/// The commands of a narrower scope, after those of the wider one that they do not override.
pub(super) fn overlay<'a>(
    wider: impl Iterator<Item = &'a Command>,
    mut narrower: Vec<Command>,
) -> Vec<Command> {
    let mut first_in_role = HashMap::new();
    for (index, command) in narrower.iter().enumerate() {
        first_in_role.entry(role(command.name)).or_insert(index);
    }
    let mut commands = Vec::new();
    for command in wider {
        match first_in_role.get(&role(command.name)) {
            Some(&index) => drop(
                narrower[index]
                    .overrides
                    .get_or_insert_with(|| command.span.clone()),
            ),
            None => commands.push(command.clone()),
        }
    }
    commands.append(&mut narrower);
    commands
}

fn says_the_same(a: &Command, b: &Command) -> bool {
    a.value == b.value && (a.value != Value::Text || a.text == b.text)
}

fn conflict(first: &Command, second: &Command, differs_by_step: bool) -> Exception {
    let name = second.name;
    let (problem, rule, fix) = if differs_by_step {
        (
            format!("{name} differs between steps"),
            "connection, producer and transaction commands belong to the job, and must agree wherever they stand",
            "write it once, or run kput once for each value",
        )
    } else {
        (
            format!("{name} is given twice, with different values"),
            "a command has one value in one source and scope",
            "remove one of them",
        )
    };
    Exception::new(problem)
        .at(&second.span)
        .also(&first.span, "first given here")
        .rule(rule)
        .fix(fix)
}
