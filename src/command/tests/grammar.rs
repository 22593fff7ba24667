//! Holds `grammar/` to the parser and the table.

use std::collections::BTreeSet;

use super::ebnf::{Grammar, Sentence, Term};
use super::*;
use crate::command::scanner::{Item, Scanner, Written};

fn name_of(literal: &str) -> Option<Name> {
    Name::find(literal).filter(|_| literal.starts_with('-'))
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

#[test]
fn the_grammar_has_exactly_the_names_of_the_table() {
    let is_name =
        |literal: &&str| syntax::whole(syntax::name, literal).is_some() && *literal != "-1";
    let in_grammar: BTreeSet<_> = Grammar::read()
        .literals()
        .into_iter()
        .filter(is_name)
        .collect();
    let in_table = Name::ALL
        .iter()
        .flat_map(|name| [name.entry().short, name.entry().long]);
    assert_eq!(
        in_grammar,
        in_table.chain(["-EL", syntax::OUTPUT_CARD]).collect()
    );
}

#[test]
fn grammar_and_parser_accept_the_same_values_for_every_command() {
    let grammar = Grammar::read();
    let others = [
        "", "2", "2K", "2KiB", "2s", "2:2", "2,2", "-2", "x", "a=b", "=b", "'a", "'a''b=c'", "a b",
        "-EI",
    ];
    for &name in Name::ALL {
        let own_words = match name.entry().kind {
            Kind::Choice(words) | Kind::Unused(words) => words,
            _ => &[],
        };
        let words = ["max", "never", "none", "all", "json", "bytes", "int32", "S"];
        for value in others.iter().chain(&words).chain(own_words) {
            for blank in [" ", ""] {
                let text = format!("{name}{blank}{value}");
                let (commands, script) = scan(&text);
                let is_parsed = script.exceptions.is_empty()
                    && matches!(&commands[..], [only] if has_sound_value(only));
                let is_in_grammar = ["command", "input card"]
                    .iter()
                    .any(|rule| grammar.accepts(&Term::Rule(rule), text.trim_end()));
                // The parser also lets pass a negative number that it will not use, and odd keys.
                let is_leniency = matches!(
                    (name.entry().kind, *value),
                    (Kind::Unused(_), "-2") | (Kind::Pair, "'a''b=c'")
                );
                assert!(
                    is_parsed == is_in_grammar || is_leniency,
                    "{text:?}: parsed {is_parsed}"
                );
            }
        }
    }
}

/// Parses sentences of `rule`, and checks that they give the commands that they were made of.
fn assert_sentences_parse(
    rule: &'static str,
    count: u64,
    argument: impl Fn(&Cards, &str) -> String,
) -> BTreeSet<&'static str> {
    let (grammar, cards) = (Grammar::read(), Cards::new());
    let empty_card = cards.write("empty", "");
    let mut used = BTreeSet::new();
    for seed in 0..count {
        let mut sentence = Sentence {
            random: fastrand::Rng::with_seed(seed),
            card: &empty_card[1..],
            text: String::new(),
            literals: Vec::new(),
        };
        if grammar.generate(&Term::Rule(rule), &mut sentence).is_none() {
            continue;
        }
        let text = &sentence.text;
        let (commands, script) = scan(&argument(&cards, text));
        assert!(script.exceptions.is_empty(), "{text}\n{}", script.report());
        let written: Vec<_> = sentence
            .literals
            .iter()
            .filter_map(|literal| name_of(literal))
            .collect();
        assert_eq!(
            commands.iter().map(|each| each.name).collect::<Vec<_>>(),
            written,
            "{text}"
        );
        for command in &commands {
            let kind = command.name.entry().kind;
            let has_range =
                kind.is_closed() && !matches!(kind, Kind::Choice(_) | Kind::Acknowledgements);
            let may_be_out_of_range =
                has_range && command.value.text.starts_with(|c: char| c.is_ascii_digit());
            assert!(
                has_sound_value(command) || may_be_out_of_range,
                "{:?} in {text}",
                command.value.text
            );
        }
        used.extend(sentence.literals);
    }
    used
}

#[test]
fn every_string_of_the_grammar_parses() {
    let used = assert_sentences_parse("string", 12_000, |_, text| text.to_owned());
    let unused: Vec<_> = Grammar::read()
        .literals()
        .into_iter()
        .filter(|each| name_of(each).is_some() && !used.contains(each))
        .collect();
    assert_eq!(unused, [""; 0]);
}

#[test]
fn every_card_of_the_grammar_parses() {
    let used = assert_sentences_parse("card", 1_500, |cards, text| cards.write("card", text));
    assert!(
        ["SYSIN", "+", "/*", "#", "PUT"]
            .iter()
            .all(|literal| used.contains(literal))
    );
}
