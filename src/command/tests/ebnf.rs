//! Reads the files in `grammar/`, makes sentences from them, and recognises sentences.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while1};
use nom::character::complete::{char, multispace1};
use nom::combinator::{all_consuming, opt};
use nom::multi::{many0, separated_list1};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use crate::command::syntax::{is_command, strip_prefix_any_case};

const CHARACTERS: [char; 18] = [
    'a', 'Q', 'é', '7', ' ', '\t', '\'', '"', '-', ',', '=', '$', '\\', '*', '+', '.', '(', '#',
];

#[derive(Debug)]
pub enum Term {
    Literal(&'static str),
    Special(&'static str),
    Rule(&'static str),
    Sequence(Vec<Term>),
    Choice(Vec<Term>),
    Optional(Box<Term>),
    Repeated(Box<Term>),
    Except(Box<Term>, Box<Term>),
}

type Parsed<T> = IResult<&'static str, T>;

fn gap(input: &'static str) -> Parsed<()> {
    let comment = delimited(tag("(*"), take_until("*)"), tag("*)"));
    many0(alt((multispace1, comment))).map(drop).parse(input)
}

fn mark(mark: char) -> impl FnMut(&'static str) -> Parsed<char> {
    move |input| preceded(gap, char(mark)).parse(input)
}

fn identifier(input: &'static str) -> Parsed<&'static str> {
    preceded(
        gap,
        take_while1(|c: char| c.is_ascii_lowercase() || c == ' '),
    )
    .map(str::trim)
    .parse(input)
}

fn primary(input: &'static str) -> Parsed<Term> {
    let between = |end: &'static str| delimited(preceded(gap, tag(end)), take_until(end), tag(end));
    alt((
        alt((between("\""), between("'"))).map(Term::Literal),
        between("?").map(|text: &'static str| Term::Special(text.trim())),
        delimited(mark('('), choice, mark(')')),
        delimited(mark('['), choice, mark(']')).map(|term| Term::Optional(term.into())),
        delimited(mark('{'), choice, mark('}')).map(|term| Term::Repeated(term.into())),
        identifier.map(Term::Rule),
    ))
    .parse(input)
}

fn choice(input: &'static str) -> Parsed<Term> {
    let term = (primary, opt(preceded(mark('-'), primary))).map(|(term, except)| match except {
        Some(except) => Term::Except(term.into(), except.into()),
        None => term,
    });
    let sequence = separated_list1(mark(','), term).map(Term::Sequence);
    separated_list1(mark('|'), sequence)
        .map(Term::Choice)
        .parse(input)
}

pub struct Grammar(HashMap<&'static str, Term>);

/// A sentence in the making.
pub struct Sentence<'a> {
    pub random: Rng,
    /// What an `@` names.
    pub card: &'a str,
    pub text: String,
    pub literals: Vec<&'static str>,
}

impl Grammar {
    pub fn read() -> Self {
        let files = [
            include_str!("../../../grammar/commands.ebnf"),
            include_str!("../../../grammar/cards.ebnf"),
        ];
        let rules = |file| {
            let rule = (identifier, delimited(mark('='), choice, mark(';')));
            all_consuming(terminated(many0(rule), gap))
                .parse(file)
                .unwrap()
                .1
        };
        Self(files.into_iter().flat_map(rules).collect())
    }

    pub fn literals(&self) -> BTreeSet<&'static str> {
        let mut literals = BTreeSet::new();
        let mut pending: Vec<&Term> = self.0.values().collect();
        while let Some(term) = pending.pop() {
            match term {
                Term::Literal(text) => drop(literals.insert(*text)),
                Term::Rule(name) => assert!(self.0.contains_key(name), "no rule {name}"),
                Term::Special(_) => {}
                Term::Sequence(terms) | Term::Choice(terms) => pending.extend(terms),
                Term::Optional(term) | Term::Repeated(term) => pending.push(term),
                Term::Except(term, except) => pending.extend([&**term, except]),
            }
        }
        literals
    }

    pub fn accepts(&self, term: &Term, text: &str) -> bool {
        self.rests(term, text).contains(&"")
    }

    /// What can be left of `text` after `term`.
    fn rests<'t>(&self, term: &Term, text: &'t str) -> Vec<&'t str> {
        let after = |term, texts: Vec<&'t str>| -> Vec<_> {
            texts
                .into_iter()
                .flat_map(|text| self.rests(term, text))
                .collect()
        };
        match term {
            Term::Literal(literal) => Vec::from_iter(strip_prefix_any_case(text, literal)),
            Term::Rule(name) => self.rests(&self.0[name], text),
            Term::Sequence(terms) => terms
                .iter()
                .fold(vec![text], |texts, term| after(term, texts)),
            Term::Choice(terms) => terms
                .iter()
                .flat_map(|term| self.rests(term, text))
                .collect(),
            Term::Optional(term) => [vec![text], self.rests(term, text)].concat(),
            Term::Repeated(once) => [vec![text], after(term, self.rests(once, text))].concat(),
            Term::Except(term, except) => {
                let is_allowed =
                    |rest: &&str| !self.accepts(except, &text[..text.len() - rest.len()]);
                self.rests(term, text)
                    .into_iter()
                    .filter(is_allowed)
                    .collect()
            }
            Term::Special(special) => Vec::from_iter(match *special {
                "a tab" => text.strip_prefix('\t'),
                "a letter from A to Z" => text.strip_prefix(|c: char| c.is_ascii_alphabetic()),
                "any character but a line break" => text.strip_prefix(|c| c != '\n'),
                "the name of a command" => is_command(text).then_some(""),
                other => panic!("cannot recognise {other}"),
            }),
        }
    }

    /// Appends a random sentence of `term`. `None` if a line outgrew its 72 columns.
    pub fn generate(&self, term: &Term, out: &mut Sentence) -> Option<()> {
        match term {
            Term::Literal(text) => {
                out.literals.push(text);
                out.text += &if out.random.bool() {
                    text.to_lowercase()
                } else {
                    text.to_string()
                };
            }
            Term::Rule(name) => self.generate(&self.0[name], out)?,
            Term::Sequence(terms) => terms.iter().try_for_each(|term| self.generate(term, out))?,
            Term::Choice(terms) => self.generate(&terms[out.random.usize(..terms.len())], out)?,
            Term::Optional(term) => {
                (0..out.random.u8(..2)).try_for_each(|_| self.generate(term, out))?
            }
            Term::Repeated(term) => {
                (0..out.random.u8(..3)).try_for_each(|_| self.generate(term, out))?
            }
            Term::Except(term, except) => loop {
                let start = out.text.len();
                self.generate(term, out)?;
                if !self.accepts(except, &out.text[start..]) {
                    break;
                }
                out.text.truncate(start);
            },
            Term::Special(special) => {
                let text = self.special(special, out)?;
                out.text += &text;
            }
        }
        Some(())
    }

    fn special(&self, special: &str, out: &mut Sentence) -> Option<String> {
        let mut doubling = |quote: &str| {
            let start = out.text.len();
            self.generate(&Term::Rule("commands"), out)?;
            Some(out.text.split_off(start).replace(quote, &quote.repeat(2)))
        };
        Some(match special {
            "commands, with each single quote doubled" => doubling("'")?,
            "commands, with each double quote doubled" => doubling("\"")?,
            "a tab" => "\t".into(),
            "a line feed" => "\n".into(),
            "a carriage return and a line feed" => "\r\n".into(),
            "a byte order mark" => "\u{feff}".into(),
            "a letter from A to Z" => out.random.alphabetic().into(),
            "any character but a line break" => out.random.choice(CHARACTERS)?.into(),
            "the name of a card" => out.card.into(),
            "an ascending sequence number" => format!("PAY{:05}", out.text.len()),
            "blanks up to column 72" => {
                let line = out.text.rsplit(['\n', '\u{feff}']).next()?;
                " ".repeat(72_usize.checked_sub(line.chars().count())?)
            }
            other => panic!("cannot generate {other}"),
        })
    }
}
