//! Help, the man page, the reference page and shell completions, all from the command table.

mod completions;
mod manual;
mod outline;
mod terminal;
mod wrap;

pub use completions::completions;
pub use manual::{man_page, markdown};
pub use terminal::{overview, topic};
pub use wrap::wrap;

use super::table::{Kind, Level, Name};
use super::usage::{Subcommand, Switch};
use super::value::expectation;
use outline::{CARD_USAGE, Section};

/// A term and what it means.
type Row = (String, String);

impl Section {
    fn names(&self) -> impl Iterator<Item = Name> {
        Name::ALL
            .iter()
            .copied()
            .filter(|name| name.entry().group == self.group)
    }
}

fn rows(rows: &[(&str, &str)]) -> Vec<Row> {
    rows.iter()
        .map(|&(term, text)| (term.to_owned(), text.to_owned()))
        .collect()
}

fn with_placeholder(name: &str, placeholder: &str) -> String {
    format!("{name} {placeholder}").trim_end().to_owned()
}

fn usage(subcommand: Subcommand) -> String {
    match subcommand {
        Subcommand::Load => format!("kput {}", subcommand.arguments()),
        _ => format!("kput {} {}", subcommand.name(), subcommand.arguments()),
    }
}

fn usage_rows() -> Vec<Row> {
    let mut all = Vec::from(Subcommand::ALL.map(|each| (usage(each), each.help().to_owned())));
    all.splice(1..1, rows(&[CARD_USAGE]));
    all
}

fn option_rows(is_wanted: impl Fn(&Switch) -> bool) -> Vec<Row> {
    let options = Switch::ALL.iter().filter(|option| is_wanted(option));
    options
        .map(|option| {
            (
                with_placeholder(option.name, option.placeholder),
                option.help.to_owned(),
            )
        })
        .collect()
}

/// Such as `-TID, -TRANSACTIONALID TEXT`.
fn synopsis(name: Name) -> String {
    let entry = name.entry();
    let names = if entry.long == entry.short {
        entry.short.to_owned()
    } else {
        format!("{}, {}", entry.short, entry.long)
    };
    with_placeholder(&names, entry.placeholder)
}

/// What the table knows of a command besides its help, rule and example.
fn facts(name: Name) -> Vec<Row> {
    let entry = name.entry();
    let has_bounds = entry.kind.is_closed() && entry.kind != Kind::Acknowledgements;
    let values = has_bounds.then(|| {
        let sentence = expectation(name);
        sentence
            .trim_start_matches(&format!("{name} takes "))
            .to_owned()
    });
    let scope = match entry.level {
        _ if matches!(name, Name::Step | Name::When) => None,
        Level::Job => Some("the job"),
        Level::Step => Some("a step"),
        Level::Case => Some("a step or a -WHEN"),
    };
    let repeat = if entry.repeatable { "; repeatable" } else { "" };
    let facts = [
        ("Values", values),
        ("Default", entry.default.map(str::to_owned)),
        ("Property", entry.property.map(str::to_owned)),
        ("Scope", scope.map(|scope| format!("{scope}{repeat}"))),
    ];
    facts
        .into_iter()
        .filter_map(|(term, text)| Some((term.to_owned(), text?)))
        .collect()
}
