//! Words, names, numbers and literals. Each parser skips the separators before its token.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_till1, take_while, take_while_m_n};
use nom::character::complete::{char, digit1, one_of, satisfy};
use nom::combinator::{eof, not, opt, peek, recognize, verify};
use nom::multi::{many0_count, many1_count};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

pub type Parsed<'a, T> = IResult<&'a str, T>;

const FIGURATIVE_CONSTANTS: [&str; 13] = [
    "ZERO",
    "ZEROS",
    "ZEROES",
    "SPACE",
    "SPACES",
    "HIGH-VALUE",
    "HIGH-VALUES",
    "LOW-VALUE",
    "LOW-VALUES",
    "QUOTE",
    "QUOTES",
    "NULL",
    "NULLS",
];

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';')
}

pub fn skip_separators(input: &str) -> &str {
    input.trim_start_matches(is_separator)
}

fn separators(input: &str) -> Parsed<'_, &str> {
    take_while(is_separator).parse(input)
}

pub fn word(input: &str) -> Parsed<'_, &str> {
    let ends = |next| is_separator(next) || matches!(next, '.' | '\'' | '"');
    preceded(separators, take_till1(ends)).parse(input)
}

pub fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known))
}

/// Any of these spellings, in any letter case.
pub fn keyword<'a>(spellings: &'static [&'static str]) -> impl Fn(&'a str) -> Parsed<'a, &'a str> {
    move |input| verify(word, |found: &str| is_among(found, spellings)).parse(input)
}

/// A word that COBOL allows for the reader's sake.
pub fn noise<'a>(spellings: &'static [&'static str]) -> impl Fn(&'a str) -> Parsed<'a, bool> {
    move |input| opt(keyword(spellings)).map(|it| it.is_some()).parse(input)
}

/// Colons and parentheses mark the part of a name that COPY REPLACING replaces.
pub fn name(input: &str) -> Parsed<'_, &str> {
    let is_allowed = |it: char| it.is_alphanumeric() || "-_#@$:()".contains(it);
    let is_name =
        |found: &str| found.chars().all(is_allowed) && found.contains(char::is_alphabetic);
    verify(word, is_name).parse(input)
}

/// Saturates, so that a huge count is refused for its size and not for its spelling.
pub fn integer(input: &str) -> Parsed<'_, usize> {
    verify(word, |found: &str| {
        found.bytes().all(|byte| byte.is_ascii_digit())
    })
    .map(|digits| digits.parse().unwrap_or(usize::MAX))
    .parse(input)
}

pub fn period(input: &str) -> Parsed<'_, &str> {
    let ends = peek(alt((recognize(satisfy(char::is_whitespace)), eof)));
    preceded(
        separators,
        terminated(recognize(many1_count(char('.'))), ends),
    )
    .parse(input)
}

/// A picture may hold periods and commas; only the last one before a blank is punctuation.
pub fn picture_string(input: &str) -> Parsed<'_, &str> {
    let start = input.trim_start();
    let part = || take_till1(char::is_whitespace);
    let detached_count = (take_while(|next| next == ' '), peek(char('(')), part());
    let (_, found) = recognize((part(), many0_count(detached_count))).parse(start)?;
    let picture = found.strip_suffix(['.', ',', ';']).unwrap_or(found);
    verify(tag(picture), |it: &str| !it.is_empty()).parse(start)
}

pub fn quoted(input: &str) -> Parsed<'_, &str> {
    let between = |quote| {
        delimited(
            char(quote),
            take_till(move |it| it == quote || it == '\n'),
            char(quote),
        )
    };
    let prefix = take_while_m_n(0, 2, |letter| "XNGZUxngzu".contains(letter));
    let text = alt((many1_count(between('\'')), many1_count(between('"'))));
    preceded(separators, recognize((prefix, text))).parse(input)
}

fn number(input: &str) -> Parsed<'_, &str> {
    let sign = || opt(one_of("+-"));
    let digits = (opt(char('.')), digit1, many0_count((one_of(".,"), digit1)));
    let exponent = opt((one_of("Ee"), sign(), digit1));
    let ends = not(satisfy(|next| next.is_alphanumeric() || next == '-'));
    delimited(separators, recognize((sign(), digits, exponent)), ends).parse(input)
}

pub fn literal(input: &str) -> Parsed<'_, &str> {
    let single = alt((quoted, number, keyword(&FIGURATIVE_CONSTANTS)));
    preceded(separators, recognize((noise(&["ALL"]), single))).parse(input)
}
