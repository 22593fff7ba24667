use std::collections::HashSet;

use super::*;
use crate::command::help::{completions, man_page, markdown, overview, topic};

fn working_commands() -> impl Iterator<Item = Name> {
    let works = |name: &Name| !matches!(name.entry().group, Group::Consumer | Group::Unsupported);
    Name::ALL.iter().copied().filter(works)
}

#[test]
fn names_are_unique_and_entries_complete() {
    let mut seen = HashSet::new();
    for &name in Name::ALL {
        let entry = name.entry();
        assert!(
            seen.insert(entry.short) && (entry.long == entry.short || seen.insert(entry.long)),
            "{name}"
        );
        assert_eq!(format!("-{name:?}").to_uppercase(), entry.long);
        assert_eq!(
            entry.placeholder.is_empty(),
            entry.kind == Kind::Flag,
            "{name}"
        );
    }
    assert!(working_commands().all(|name| name.entry().rule.ends_with('.')));
}

#[test]
fn every_example_parses_and_uses_its_command() {
    for name in Name::ALL
        .iter()
        .filter(|name| name.entry().group != Group::Unsupported)
    {
        let example = name.entry().example;
        let script = string(example);
        assert!(script.exceptions.is_empty(), "{}", script.report());
        assert!(example.contains(name.entry().short), "{name}");
    }
}

#[test]
fn every_command_that_the_help_mentions_exists() {
    let page = markdown();
    let words = page.split(|c: char| c.is_whitespace() || "`,.;:()".contains(c));
    let is_name = |word: &&str| {
        word.strip_prefix('-')
            .is_some_and(|rest| !rest.is_empty() && rest.chars().all(|c| c.is_ascii_uppercase()))
    };
    let unknown: Vec<_> = words
        .filter(is_name)
        .filter(|word| !syntax::is_command(word))
        .collect();
    assert_eq!(unknown, ["-J"], "only the option of kcat is foreign");
}

#[test]
fn the_help_fits_its_width() {
    for width in [50, 60, 80, 100] {
        let pages = Name::ALL
            .iter()
            .map(|name| topic(name.entry().short, width).unwrap());
        let others = [
            "syntax",
            "expressions",
            "map-runner",
            "check",
            "input",
            "--json",
        ]
        .map(|name| topic(name, width).unwrap());
        for page in pages.chain(others).chain([overview(width)]) {
            assert_eq!(
                page.lines().find(|line| line.chars().count() > width),
                None,
                "at {width}"
            );
        }
    }
    assert_eq!(overview(0), overview(1));
}

#[test]
fn a_topic_is_found_by_any_spelling() {
    let page = topic("-TID", 80).unwrap();
    assert!(page.contains("Needs -EI") && page.contains("-ACK all -RET 3 -EI -TID payments"));
    assert_eq!(topic("transactionalid", 80).unwrap(), page);
    assert_eq!(
        topic("-TIDD", 80).unwrap_err().fix_text(),
        Some("did you mean -TID (-TRANSACTIONALID)?")
    );
}

#[test]
fn every_output_lists_every_command() {
    let scripts = ["bash", "zsh"].map(|shell| completions(shell).unwrap());
    let fish = completions("fish").unwrap().replace("-o ", "-");
    for text in [
        overview(80),
        man_page().replace("\\-", "-"),
        markdown(),
        fish,
    ]
    .into_iter()
    .chain(scripts)
    {
        let words: HashSet<_> = text
            .split(|c: char| c != '-' && !c.is_ascii_uppercase())
            .map(|word| word.trim_start_matches('B'))
            .collect();
        assert_eq!(
            working_commands().find(|name| !words.contains(name.entry().short)),
            None
        );
    }
    assert!(completions("csh").is_err());
}

#[test]
fn the_reference_page_is_up_to_date() {
    let is_current = include_str!("../../../docs/commands.md") == markdown();
    assert!(
        is_current,
        "run: cargo run -- help --markdown > docs/commands.md"
    );
}
