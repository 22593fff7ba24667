//! Parses a condition, and refuses values that are hardly meant as text.

use std::str::FromStr;

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_till, take_while_m_n};
use nom::character::complete::{char, space0};
use nom::combinator::{eof, peek, value, verify};
use nom::multi::{many1, separated_list1};
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use super::{Candidate, Condition, Likeness};
use crate::input::fields::SyntaxError;
use crate::input::fields::path::{field_path, not_a_path, quoted};

/// Fewer columns at the start of a line are like a code by chance, as `to` is like `TO`.
const COLUMNS_FOR_A_LIKENESS: usize = 3;

/// COBOL's names for values. Taken as text, they would never match.
const FIGURATIVE: [&str; 7] = [
    "SPACES",
    "ZEROS",
    "ZEROES",
    "LOW-VALUE",
    "LOW-VALUES",
    "HIGH-VALUE",
    "HIGH-VALUES",
];

fn operator(input: &str) -> IResult<&str, bool> {
    let negated = alt((value(true, tag("!=")), value(false, char('='))));
    delimited(space0, negated, space0).parse(input)
}

fn candidate(input: &str) -> IResult<&str, (Candidate, Option<Likeness>)> {
    let byte = take_while_m_n(2, 2, |digit: char| digit.is_ascii_hexdigit())
        .map_res(|digits| u8::from_str_radix(digits, 16));
    let hex = delimited(tag_no_case("X'"), many1(byte), char('\''));
    // Sort cards write C'H' beside X'FF'.
    let opening = alt((tag("'"), tag_no_case("C'")));
    let in_single_quotes = delimited(opening, take_till(|next| next == '\''), char('\''));
    let marked = alt((
        value(Candidate::Null, tag_no_case("$null")),
        hex.map(Candidate::Bytes),
        quoted.map(Candidate::Text),
        in_single_quotes.map(|text: &str| Candidate::Text(text.to_owned())),
    ));
    let end = peek(alt((tag(","), eof)));
    let bare = verify(
        take_till(|next| next == ',').map(str::trim),
        |text: &str| slip_in(text).is_none(),
    );
    let bare = bare.map(|text| (Candidate::Text(text.to_owned()), Some(Likeness::of(text))));
    let marked = marked.map(|candidate| (candidate, None));
    alt((terminated(delimited(space0, marked, space0), end), bare)).parse(input)
}

/// Why an unquoted value is hardly meant as text, and what to write instead.
fn slip_in(text: &str) -> Option<(&'static str, &'static str)> {
    let starts_name = |next: char| next.is_alphabetic() || "({@".contains(next);
    if FIGURATIVE.contains(&text) {
        let fix = "write nothing for SPACES, 0 for ZEROS, or bytes as in $(1,2)=X'FFFF'";
        Some(("a condition has no figurative constants", fix))
    } else if text
        .split('$')
        .skip(1)
        .any(|it| it.starts_with(starts_name))
    {
        let fix = "there is no AND; for either of two conditions, repeat the command";
        Some(("a condition compares one field with fixed values", fix))
    } else if text.starts_with(['"', '\'', '“', '„', '‘']) || text.starts_with("X'") {
        let fix = "write values as \"a b\",'c' or X'00FF', with straight quotes and commas between";
        Some(("this quoted value cannot be read", fix))
    } else {
        None
    }
}

impl FromStr for Condition {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let fault = |rest, problem, fix| SyntaxError::new(text, rest, problem, fix);
        let (rest, path) = field_path(text).map_err(|_| not_a_path(text, text))?;
        let form = "write $field=value[,value…] or $field!=value[,value…]";
        let (values, negated) = operator(rest).map_err(|_| match rest.chars().next() {
            Some('(' | '{' | '[') => not_a_path(text, rest),
            _ => fault(rest, "a condition needs = or != after its field", form),
        })?;
        if values.starts_with('=') {
            return Err(fault(values, "a condition has a single =", form));
        }
        let listed = separated_list1(char(','), candidate).parse(values);
        let (rest, listed) = listed.unwrap_or((values, Vec::new()));
        let (candidates, likenesses): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
        let is_telling = (path.columns()).is_none_or(|it| it.length >= COLUMNS_FOR_A_LIKENESS);
        // The list stops only at a slip.
        let rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
        if let Some((problem, fix)) = rest.split(',').next().and_then(|it| slip_in(it.trim())) {
            let fix = format!("{fix}; for this very text, put it in double quotes");
            return Err(SyntaxError::new(text, rest, problem, fix));
        }
        let has_bytes = candidates
            .iter()
            .any(|it| matches!(it, Candidate::Bytes(_)));
        if has_bytes && path.columns().is_none() {
            let fix = "name the bytes by their columns, as in $(1,2)=X'FFFF'";
            return Err(fault(values, "only a column range has bytes", fix));
        }
        Ok(Self {
            written: text.to_owned(),
            path,
            negated,
            candidates,
            likenesses: likenesses
                .into_iter()
                .flatten()
                .filter(|_| is_telling)
                .collect(),
        })
    }
}
