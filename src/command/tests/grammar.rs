//! Holds `grammar/commands.ebnf` and `grammar/cards.ebnf` to the parser and the table.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::command::scanner::{Item, Scanner, Written};
use crate::testing::Grammar;

const COMMANDS: &str = include_str!("../../../grammar/commands.ebnf");
const CARDS: &str = include_str!("../../../grammar/cards.ebnf");
/// Stands for a sequence number until its line is complete.
const NUMBER_MARK: &str = "\u{1}";

fn spellings() -> impl Iterator<Item = &'static str> {
    Name::ALL
        .iter()
        .flat_map(|name| [name.entry().short, name.entry().long])
}

fn grammar(card: &str) -> Grammar {
    let names: Vec<_> = spellings().chain(["-EL", "-TE", "-TV", "-T+"]).collect();
    let grammar = Grammar::parse(&format!("{COMMANDS}{CARDS}"))
        .class("a letter from A to Z", |c| c.is_ascii_alphabetic(), "aQz")
        .class(
            "any character but a line break",
            |c| c != '\n',
            "aQé7 \t'\"-,=$\\*+.(#",
        )
        .phrases("the name of a command", &names)
        .phrases("the name of a card", &[card])
        .phrases("a tab", &["\t"])
        .phrases("a line feed", &["\n"])
        .phrases("a carriage return and a line feed", &["\r\n"])
        .phrases("a byte order mark", &["\u{feff}"])
        .phrases("blanks up to column 72", &[""])
        .phrases("an ascending sequence number", &[NUMBER_MARK]);
    let mut random = Rng::with_seed(1);
    let strings: Vec<_> = (0..200)
        .map(|_| grammar.generate("commands", &mut random))
        .collect();
    [("single", "'"), ("double", "\"")]
        .into_iter()
        .fold(grammar, |grammar, (kind, quote)| {
            let doubled: Vec<_> = strings
                .iter()
                .map(|text| text.replace(quote, &quote.repeat(2)))
                .collect();
            let doubled: Vec<_> = doubled.iter().map(String::as_str).collect();
            grammar.phrases(
                &format!("commands, with each {kind} quote doubled"),
                &doubled,
            )
        })
}

/// Every other sentence is in lower case.
fn sentences(rule: &str, count: usize, card: &str) -> impl Iterator<Item = String> {
    let (grammar, mut random) = (grammar(card), Rng::with_seed(2));
    (0..count).map(move |index| {
        let text = grammar.generate(rule, &mut random);
        if index % 2 == 0 {
            text
        } else {
            text.to_lowercase().replace(&card.to_lowercase(), card)
        }
    })
}

fn scan(argument: &str) -> (Vec<Written>, Script) {
    let options = Options::default();
    let mut scanner = Scanner::new(&options, &environment);
    scanner.scan_arguments(&[argument.into()]);
    let commands = scanner.items.into_iter().filter_map(|item| match item {
        Item::Command(written) => Some(written),
        Item::Call(_) => None,
    });
    (commands.collect(), scanner.script)
}

fn has_sound_value(written: &Written) -> bool {
    value::check(written, &mut symbols::Symbols::new(&[], &environment)).is_ok()
}

/// The names of the commands in `argument`, which may have no fault but a number out of range.
#[track_caller]
fn parsed_names(argument: &str, text: &str) -> Vec<Name> {
    let (commands, script) = scan(argument);
    assert!(script.exceptions.is_empty(), "{text}\n{}", script.report());
    for command in &commands {
        let (kind, value) = (command.name.entry().kind, command.value.text.as_str());
        let is_number = syntax::whole(syntax::size, value).is_some()
            || syntax::whole(syntax::seconds, value).is_some()
            || syntax::whole(syntax::layout, value).is_some();
        let has_range =
            kind.is_closed() && !matches!(kind, Kind::Choice(_) | Kind::Acknowledgements);
        assert!(
            has_sound_value(command) || (has_range && is_number),
            "{value:?} in {text}"
        );
    }
    commands.iter().map(|command| command.name).collect()
}

#[test]
fn the_grammar_has_exactly_the_names_of_the_table() {
    let is_name = |text: &&str| syntax::whole(syntax::name, text).is_some() && *text != "-1";
    let in_grammar: BTreeSet<_> = COMMANDS.split('"').filter(is_name).collect();
    assert_eq!(
        in_grammar,
        spellings().chain(["-EL", syntax::OUTPUT_CARD]).collect()
    );
}

#[test]
fn grammar_and_parser_accept_the_same_values_for_every_command() {
    let grammar = grammar("");
    let shapes = [
        "", "2", "2K", "2KiB", "2s", "2:2", "2,2", "x", "a=b", "=b", "'a", "'a=b''c'", "a b", "-EI",
    ];
    let words = ["max", "never", "none", "all", "json", "bytes", "int32", "S"];
    for spelling in spellings() {
        let own_words = match Name::find(spelling).unwrap().entry().kind {
            Kind::Choice(words) | Kind::Unused(words) => words,
            _ => &[],
        };
        for value in shapes.iter().chain(&words).chain(own_words) {
            for text in [format!("{spelling} {value}"), format!("{spelling}{value}")] {
                let (commands, script) = scan(&text);
                let is_parsed = script.exceptions.is_empty()
                    && matches!(&commands[..], [only] if has_sound_value(only));
                let is_in_grammar = ["command", "input card"]
                    .iter()
                    .any(|rule| grammar.accepts(rule, text.trim_end()));
                assert_eq!(is_parsed, is_in_grammar, "{text:?}");
            }
        }
    }
}

#[test]
fn every_command_of_the_grammar_is_one_command_of_the_parser() {
    let mut seen = BTreeSet::new();
    for text in sentences("command", 12_000, "") {
        let names = parsed_names(&text, &text);
        assert_eq!(names.len(), 1, "{text}");
        seen.extend(names);
    }
    assert_eq!(Vec::from_iter(seen), Name::ALL);
}

#[test]
fn every_string_of_the_grammar_parses() {
    let cards = Cards::new();
    let empty = cards.write("empty", "");
    let counts =
        sentences("string", 3_000, &empty[1..]).map(|text| parsed_names(&text, &text).len());
    assert!(counts.sum::<usize>() > 3_000);
}

/// `None` if a line is too long for a number.
fn with_sequence_numbers(text: &str) -> Option<String> {
    let (mark, text) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
    let number = |(index, line): (usize, &str)| match line.split_once(NUMBER_MARK) {
        Some((text, end)) => {
            (text.chars().count() <= 72).then(|| format!("{text:72}PAY{index:05}{end}"))
        }
        None => Some(line.to_owned()),
    };
    let lines: Option<String> = text.split_inclusive('\n').enumerate().map(number).collect();
    Some(format!("{mark}{}", lines?))
}

#[test]
fn every_card_of_the_grammar_parses() {
    let cards = Cards::new();
    let empty = cards.write("empty", "");
    let texts =
        sentences("card", 2_000, &empty[1..]).filter_map(|text| with_sequence_numbers(&text));
    let counts = texts.map(|text| parsed_names(&cards.write("card", &text), &text).len());
    assert!(counts.sum::<usize>() > 1_000);
}
