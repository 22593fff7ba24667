//! Reads the EBNF files in `grammar/`, so that tests can hold each to its parser.

use std::collections::{BTreeSet, HashMap};

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take_until, take_while1};
use nom::character::complete::{char, multispace1};
use nom::combinator::opt;
use nom::multi::{many0, many0_count, separated_list1};
use nom::sequence::{delimited, preceded, separated_pair, terminated};
use nom::{IResult, Parser};

/// From this depth on, a generated sentence takes no optional part, so that it ends.
const GENEROUS_DEPTH: usize = 12;

enum Term {
    Terminal(String),
    Rule(String),
    /// `? name ?`, which the test defines.
    Special(String),
    Sequence(Vec<Term>),
    Choice(Vec<Term>),
    Optional(Box<Term>),
    Repeated(Box<Term>),
    Except(Box<Term>, Box<Term>),
}

struct Special {
    admits: fn(char) -> bool,
    samples: Vec<String>,
}

/// ISO 14977 EBNF without left recursion. Nothing is skipped between terms.
pub struct Grammar {
    rules: HashMap<String, Term>,
    specials: HashMap<String, Special>,
}

fn gap(input: &str) -> IResult<&str, usize> {
    let comment = delimited(tag("(*"), take_until("*)"), tag("*)"));
    many0_count(alt((multispace1, comment))).parse(input)
}

fn symbol(wanted: char) -> impl Fn(&str) -> IResult<&str, char> {
    move |input| preceded(gap, char(wanted)).parse(input)
}

fn name(input: &str) -> IResult<&str, String> {
    let word = take_while1(|next: char| next.is_alphanumeric() || next == '_' || next == ' ');
    preceded(gap, word)
        .map(|name: &str| name.trim().to_owned())
        .parse(input)
}

fn primary(input: &str) -> IResult<&str, Term> {
    let between = |mark: &'static str| delimited(tag(mark), is_not(mark), tag(mark));
    let group = |open, close| delimited(char(open), choice, symbol(close));
    let term = alt((
        alt((between("\""), between("'"))).map(|text: &str| Term::Terminal(text.to_owned())),
        between("?").map(|name: &str| Term::Special(name.trim().to_owned())),
        group('(', ')'),
        group('[', ']').map(|term| Term::Optional(term.into())),
        group('{', '}').map(|term| Term::Repeated(term.into())),
        name.map(Term::Rule),
    ));
    preceded(gap, term).parse(input)
}

fn choice(input: &str) -> IResult<&str, Term> {
    let factor =
        (primary, opt(preceded(symbol('-'), primary))).map(|(term, except)| match except {
            Some(except) => Term::Except(term.into(), except.into()),
            None => term,
        });
    let sequence = separated_list1(symbol(','), factor).map(Term::Sequence);
    separated_list1(symbol('|'), sequence)
        .map(Term::Choice)
        .parse(input)
}

impl Grammar {
    pub fn parse(text: &str) -> Self {
        let rule = terminated(separated_pair(name, symbol('='), choice), symbol(';'));
        let (rest, rules) = terminated(many0(rule), gap).parse(text).unwrap();
        assert_eq!(rest, "", "this is not EBNF");
        Self {
            rules: rules.into_iter().collect(),
            specials: HashMap::new(),
        }
    }

    /// Defines `? name ?` as one character. Sentences are generated from the samples.
    pub fn class(self, name: &str, admits: fn(char) -> bool, samples: &str) -> Self {
        self.special(name, admits, samples.chars().map(String::from).collect())
    }

    /// Defines `? name ?` as one of these texts.
    pub fn phrases(self, name: &str, samples: &[&str]) -> Self {
        self.special(
            name,
            |_| false,
            samples.iter().map(|&text| text.into()).collect(),
        )
    }

    fn special(mut self, name: &str, admits: fn(char) -> bool, samples: Vec<String>) -> Self {
        self.specials
            .insert(name.to_owned(), Special { admits, samples });
        self
    }

    fn rule(&self, name: &str) -> &Term {
        self.rules
            .get(name)
            .unwrap_or_else(|| panic!("no rule {name}"))
    }

    fn defined(&self, name: &str) -> &Special {
        self.specials
            .get(name)
            .unwrap_or_else(|| panic!("? {name} ? is not defined"))
    }

    /// The terminals that a rule itself names, in order.
    pub fn terminals(&self, rule: &str) -> Vec<&str> {
        fn within(term: &Term) -> Vec<&str> {
            match term {
                Term::Terminal(text) => vec![text],
                Term::Rule(_) | Term::Special(_) => Vec::new(),
                Term::Sequence(terms) | Term::Choice(terms) => {
                    terms.iter().flat_map(within).collect()
                }
                Term::Optional(term) | Term::Repeated(term) | Term::Except(term, _) => within(term),
            }
        }
        within(self.rule(rule))
    }

    pub fn accepts(&self, rule: &str, text: &str) -> bool {
        self.ends(self.rule(rule), text, 0).contains(&text.len())
    }

    /// Every place where the term can end, if it starts at `start`.
    fn ends(&self, term: &Term, text: &str, start: usize) -> BTreeSet<usize> {
        let after = |wanted: &String| {
            text[start..]
                .starts_with(wanted)
                .then(|| start + wanted.len())
        };
        let from_all = |term, starts: BTreeSet<usize>| -> BTreeSet<usize> {
            starts
                .into_iter()
                .flat_map(|start| self.ends(term, text, start))
                .collect()
        };
        match term {
            Term::Terminal(wanted) => after(wanted).into_iter().collect(),
            Term::Rule(name) => self.ends(self.rule(name), text, start),
            Term::Special(name) => {
                let Special { admits, samples } = self.defined(name);
                let next = text[start..].chars().next().filter(|&next| admits(next));
                let one = next.map(|next| start + next.len_utf8());
                samples.iter().filter_map(after).chain(one).collect()
            }
            Term::Sequence(terms) => terms
                .iter()
                .fold([start].into(), |at, term| from_all(term, at)),
            Term::Choice(terms) => terms
                .iter()
                .flat_map(|term| self.ends(term, text, start))
                .collect(),
            Term::Optional(term) => &self.ends(term, text, start) | &[start].into(),
            Term::Repeated(term) => {
                let (mut all, mut new) = (BTreeSet::new(), BTreeSet::from([start]));
                while !new.is_empty() {
                    all.extend(&new);
                    new = &from_all(term, new) - &all;
                }
                all
            }
            Term::Except(term, except) => {
                &self.ends(term, text, start) - &self.ends(except, text, start)
            }
        }
    }

    pub fn generate(&self, rule: &str, random: &mut fastrand::Rng) -> String {
        self.sentence(self.rule(rule), random, 0)
    }

    fn sentence(&self, term: &Term, random: &mut fastrand::Rng, depth: usize) -> String {
        let mut repeat = |term, most: usize| {
            let count = if depth < GENEROUS_DEPTH {
                random.usize(..=most)
            } else {
                0
            };
            (0..count)
                .map(|_| self.sentence(term, random, depth))
                .collect()
        };
        match term {
            Term::Optional(term) => repeat(term, 1),
            Term::Repeated(term) => repeat(term, 3),
            Term::Terminal(text) => text.clone(),
            Term::Rule(name) => self.sentence(self.rule(name), random, depth + 1),
            Term::Special(name) => random.choice(&self.defined(name).samples).unwrap().clone(),
            Term::Sequence(terms) => terms
                .iter()
                .map(|term| self.sentence(term, random, depth))
                .collect(),
            Term::Choice(terms) => self.sentence(random.choice(terms).unwrap(), random, depth),
            Term::Except(term, except) => (0..1000)
                .map(|_| self.sentence(term, random, depth))
                .find(|text| !self.ends(except, text, 0).contains(&text.len()))
                .expect("an exception leaves nothing"),
        }
    }
}
