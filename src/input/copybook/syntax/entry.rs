//! Entries, and the statements that stand between them.

use std::mem::discriminant;
use std::ops::Range;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::take_till1;
use nom::combinator::{eof, not, opt, recognize, value, verify};
use nom::multi::many0_count;
use nom::sequence::preceded;

use super::clause::{Clause, clause, condition_values, form_of, starts_clause};
use super::source::Source;
use super::token::{
    Parsed, integer, is_among, keyword, name, noise, period, quoted, skip_separators, word,
};
use crate::input::copybook::error::shown;
use crate::input::copybook::{CopybookError, MAX_ENTRIES, MAX_FAULTS};

/// Reserved words that copybooks written for other tools use as names. Straight after a level
/// number they are names: as clauses of a FILLER they would drop the field.
const NAMES_FIRST: [&str; 8] = [
    "DISPLAY", "EXTERNAL", "GLOBAL", "INDEX", "JUST", "NATIONAL", "POINTER", "VOLATILE",
];

#[derive(Debug)]
pub struct Entry {
    pub level: u8,
    /// `None` for a FILLER.
    pub name: Option<String>,
    /// The level number and the name.
    pub range: Range<usize>,
    pub clauses: Vec<(Clause, Range<usize>)>,
}

#[derive(Debug, Default)]
pub struct Entries {
    pub entries: Vec<Entry>,
    /// The copybook says DECIMAL-POINT IS COMMA.
    pub decimal_comma: bool,
}

/// Where the code stops making sense, the problem and its fix.
struct Mistake<'a>(&'a str, String, String);

pub fn parse(text: &str) -> Result<Entries, Vec<CopybookError>> {
    let mut faults = Vec::new();
    let source = Source::new(text, &mut faults);
    let mut found = Entries::default();
    let mut rest = skip_separators(&source.code);
    while !rest.is_empty() && faults.len() < MAX_FAULTS {
        if let Ok((after, _)) = decimal_comma(rest) {
            found.decimal_comma = true;
            rest = after;
        } else if let Ok((after, ())) = aside(rest) {
            rest = after;
        } else {
            match entry(rest, &source) {
                Ok((_, entry)) if found.entries.len() == MAX_ENTRIES => {
                    let problem = format!("the copybook has more than {MAX_ENTRIES} entries");
                    let fix = "keep only the records that this file holds";
                    return Err(vec![CopybookError::new(&entry.range, problem, fix)]);
                }
                Ok((after, entry)) => {
                    found.entries.push(entry);
                    rest = after;
                }
                Err(Mistake(at, problem, fix)) => {
                    let after = any_token(at).map_or(at, |(after, _)| after);
                    faults.push(CopybookError::new(
                        &between(&source, at, after),
                        problem,
                        fix,
                    ));
                    rest = rest_of_sentence(at).map_or("", |(after, _)| after);
                }
            }
        }
        rest = skip_separators(rest);
    }
    faults.truncate(MAX_FAULTS);
    if faults.is_empty() {
        Ok(found)
    } else {
        Err(faults)
    }
}

/// The text between two unread ends of the code.
fn between(source: &Source, before: &str, after: &str) -> Range<usize> {
    let end = source.code.len() - after.len();
    let start = source.code.len() - skip_separators(before).len();
    source.locate(start.min(end)..end)
}

fn any_token(input: &str) -> Parsed<'_, &str> {
    alt((quoted, word, period, take_till1(char::is_whitespace))).parse(skip_separators(input))
}

fn rest_of_sentence(input: &str) -> Parsed<'_, &str> {
    preceded(many0_count((not(period), any_token)), period).parse(input)
}

fn decimal_comma(input: &str) -> Parsed<'_, &str> {
    preceded(
        (keyword(&["DECIMAL-POINT"]), noise(&["IS"])),
        keyword(&["COMMA"]),
    )
    .parse(input)
}

/// What may stand among the entries without describing data.
fn aside(input: &str) -> Parsed<'_, ()> {
    let until = |end: &'static [&'static str]| {
        (
            many0_count((not(keyword(end)), not(keyword(&["EXEC"])), any_token)),
            keyword(end),
        )
    };
    let sql = (
        keyword(&["EXEC"]),
        keyword(&["SQL"]),
        not(keyword(&["INCLUDE"])),
        until(&["END-EXEC"]),
    );
    let heading = (name, keyword(&["DIVISION", "SECTION"]), period);
    let constant = verify(integer, |&level| level == 78);
    alt((
        value((), period),
        value((), sql),
        value((), heading),
        value((), (keyword(&["SPECIAL-NAMES"]), period)),
        value(
            (),
            (
                alt((keyword(&["FD", "SD"]), recognize(constant))),
                rest_of_sentence,
            ),
        ),
    ))
    .parse(input)
}

fn entry<'a>(input: &'a str, source: &Source) -> Result<(&'a str, Entry), Mistake<'a>> {
    let (rest, level) = integer
        .map_opt(|level| u8::try_from(level).ok())
        .parse(input)
        .ok()
        .filter(|(_, level)| matches!(level, 1..=49 | 66 | 77 | 88))
        .ok_or_else(|| no_level(input))?;
    let is_single_word =
        |after: &str| keyword(&NAMES_FIRST)(rest).is_ok_and(|(end, _)| end.len() == after.len());
    let is_unnamed = clause(rest).is_ok_and(|(after, _)| !is_single_word(after));
    let (mut rest, name) = match opt(name).parse(rest) {
        Ok(found) if !is_unnamed => found,
        _ => (rest, None),
    };
    let mut entry = Entry {
        level,
        name: name
            .filter(|name| !is_among(name, &["FILLER"]))
            .map(str::to_owned),
        range: between(source, input, rest),
        clauses: Vec::new(),
    };
    let next_clause = if level == 88 {
        condition_values
    } else {
        clause
    };
    loop {
        if let Ok((after, _)) = alt((period, eof)).parse(skip_separators(rest)) {
            return Ok((after, entry));
        }
        let (after, found) = next_clause(rest).map_err(|_| no_clause(rest, level))?;
        if found != Clause::Inert {
            let mut earlier = entry.clauses.iter();
            if earlier.any(|(other, _)| discriminant(other) == discriminant(&found)) {
                let fix = "keep one, or end the entry before it with a period";
                return Err(Mistake(
                    rest,
                    "the entry has this clause twice".into(),
                    fix.into(),
                ));
            }
            entry.clauses.push((found, between(source, rest, after)));
        }
        rest = after;
    }
}

fn first_token(input: &str) -> &str {
    any_token(input).map_or("", |(_, token)| token)
}

fn no_level(at: &str) -> Mistake<'_> {
    let token = first_token(at);
    let includes = is_among(token, &["COPY", "REPLACE", "++INCLUDE", "-INC"])
        || (keyword(&["EXEC"]), word, keyword(&["INCLUDE"]))
            .parse(at)
            .is_ok();
    let (problem, fix) = if includes {
        (
            "kput does not expand one copybook inside another".to_owned(),
            "put the expanded entries in place of this statement",
        )
    } else if token.contains([char::REPLACEMENT_CHARACTER, '@']) || token.contains(char::is_control)
    {
        (
            "this is not the text of a copybook".to_owned(),
            "transfer the copybook in text mode, so that it arrives as ASCII or UTF-8 lines",
        )
    } else if starts_clause(token) {
        (
            format!("`{}` stands outside an entry", shown(token)),
            "remove the period before it",
        )
    } else {
        (
            format!("`{}` is no level number", shown(token)),
            "an entry starts with 01 to 49, 66, 77 or 88, and a comment with * in column 7",
        )
    };
    Mistake(at, problem, fix.to_owned())
}

fn no_clause(at: &str, level: u8) -> Mistake<'_> {
    let token = first_token(at);
    let is_unbounded = |input| {
        (keyword(&["TO", "OCCURS"]), keyword(&["UNBOUNDED"]))
            .parse(input)
            .is_ok()
    };
    let (problem, fix) = if is_unbounded(at) {
        (
            "a table needs a maximum".into(),
            "replace UNBOUNDED with the most entries that a record holds".into(),
        )
    } else if let Some(form) =
        form_of(token).filter(|_| level != 88 || is_among(token, &["VALUE", "VALUES"]))
    {
        (
            format!("this {} clause cannot be read", token.to_ascii_uppercase()),
            format!("write {form}"),
        )
    } else if integer(at).is_ok() {
        (
            "the entry before this number has no end".into(),
            "end it with a period and a blank".into(),
        )
    } else if level == 88 {
        (
            format!("`{}` is no value of a condition", shown(token)),
            "write 88 NAME VALUE and its literals, and end them with a period".into(),
        )
    } else {
        (
            format!("kput cannot honour `{}` here", shown(token)),
            "describe the bytes with PIC, USAGE, SIGN, SYNC, OCCURS and REDEFINES, and end each entry with a period and a blank".into(),
        )
    };
    Mistake(at, problem, fix)
}
