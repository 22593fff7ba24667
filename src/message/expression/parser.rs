//! The parser for `grammar/expressions.ebnf`.

use std::str::FromStr;

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take_till};
use nom::character::complete::{alpha1, alphanumeric1, char, satisfy, space0};
use nom::combinator::{all_consuming, not, opt, recognize, value};
use nom::multi::many0;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::date_pattern::{DatePattern, parse_zone};
use super::{Body, Expression, Function, Part, Reference};
use crate::input::fields::path::{braced_path, field_path, is_name_character, not_a_path, quoted};
use crate::input::fields::{FieldPath, SyntaxError};

/// Each function's name, and a call of it.
pub(super) const FUNCTIONS: [(&str, &str); 5] = [
    ("JSON.stringify", "JSON.stringify($)"),
    ("JSON.parse", "JSON.parse($cell)"),
    ("Base64.decode", "Base64.decode($blob)"),
    ("Number.parse", r#"Number.parse($amount, ",")"#),
    (
        "Date.parse",
        r#"Date.parse($day, "yyyy-MM-dd", "Europe/Berlin")"#,
    ),
];

/// What follows `$@`.
pub(super) const BUILT_INS: [(&str, Reference); 4] = [
    ("file", Reference::File),
    ("stem", Reference::Stem),
    ("recno", Reference::RecordNumber),
    ("lid", Reference::LoadId),
];

fn built_in(input: &str) -> IResult<&str, Reference> {
    let named = |name: &str| {
        let mut all = BUILT_INS.into_iter();
        all.find(|(known, _)| known.eq_ignore_ascii_case(name))
    };
    preceded(char('@'), alphanumeric1.map_opt(named))
        .map(|(_, reference)| reference)
        .parse(input)
}

fn braced_reference(input: &str) -> IResult<&str, Reference> {
    let field = preceded(not(tag("${@")), braced_path).map(Reference::Field);
    alt((delimited(tag("${"), built_in, char('}')), field)).parse(input)
}

fn reference(input: &str) -> IResult<&str, Reference> {
    let longer = satisfy(|next| is_name_character(next) || ".[?".contains(next));
    alt((
        value(Reference::Null, terminated(tag("$null"), not(longer))),
        preceded(char('$'), built_in),
        delimited(tag("${"), built_in, char('}')),
        preceded(not(tag("${@")), field_path).map(Reference::Field),
    ))
    .parse(input)
}

fn template(input: &str) -> IResult<&str, Vec<Part>> {
    let literal = alt((is_not("$"), value("$", tag("$$"))));
    many0(alt((
        literal.map(|text: &str| Part::Literal(text.to_owned())),
        braced_reference.map(Part::Reference),
    )))
    .parse(input)
}

fn call_opening(input: &str) -> IResult<&str, &str> {
    let name = recognize((alphanumeric1, opt((char('.'), alpha1))));
    terminated(name, (space0, char('('), space0)).parse(input)
}

/// An argument after the reference, with the input from its start on.
fn argument(input: &str) -> IResult<&str, (&str, String)> {
    let (start, _) = (space0, char(','), space0).parse(input)?;
    let in_single_quotes = delimited(char('\''), take_till(|next| next == '\''), char('\''));
    let (rest, text) = alt((quoted, in_single_quotes.map(str::to_owned))).parse(start)?;
    Ok((rest, (start, text)))
}

fn call_closing(input: &str) -> IResult<&str, Vec<(&str, String)>> {
    terminated(many0(argument), space0).parse(input)
}

/// Parses what follows the opening bracket of a known function.
fn call(text: &str, name: &str, example: &str, inside: &str) -> Result<Body, SyntaxError> {
    let fault = |rest: &str, problem: &str| {
        SyntaxError::new(text, rest, problem, format!("write it as in {example}"))
    };
    let (rest, subject) =
        reference(inside).map_err(|_| fault(inside, &format!("{name} takes a reference first")))?;
    let (end, arguments) = call_closing(rest).unwrap_or((rest, Vec::new()));
    match end.strip_prefix(')').map(str::trim_start) {
        Some("") => {}
        Some(after) => return Err(fault(after, "a function is the whole expression")),
        None if end.starts_with(',') => {
            return Err(fault(end, "an argument goes in double quotes"));
        }
        None => return Err(fault(end, "a closing bracket is missing here")),
    }
    let function = match (name, arguments.as_slice()) {
        ("JSON.stringify", []) => Function::JsonStringify,
        ("JSON.parse", []) => Function::JsonParse,
        ("Base64.decode", []) => Function::Base64Decode,
        ("Number.parse", []) => Function::NumberParse { decimal_mark: '.' },
        ("Number.parse", [(start, mark)]) => match mark.parse() {
            Ok(decimal_mark @ ('.' | ',')) => Function::NumberParse { decimal_mark },
            _ => return Err(fault(start, "the decimal mark is a comma or a point")),
        },
        ("Date.parse", [(start, pattern), zone @ ..]) if zone.len() <= 1 => {
            let within = |start: &str, error: SyntaxError| SyntaxError {
                offset: text.floor_char_boundary(text.len() - start.len() + 1 + error.offset),
                ..error
            };
            let mut pattern = DatePattern::new(pattern).map_err(|error| within(start, error))?;
            if let [(start, name)] = zone {
                pattern.zone = parse_zone(name).ok_or_else(|| {
                    let fix = "name a zone of the tz database, such as Europe/Berlin, or an offset";
                    SyntaxError::new(text, start, "this time zone is unknown", fix)
                })?;
            }
            Function::DateParse(Box::new(pattern))
        }
        _ => return Err(fault(rest, &format!("{name} takes other arguments"))),
    };
    Ok(Body::Call(function, subject))
}

/// A `Number.parse` of a field within other text. Gives the field and its decimal mark.
pub fn number_parse_call(input: &str) -> IResult<&str, (FieldPath, char)> {
    let number_source = |text| match body(text) {
        Ok(Body::Call(Function::NumberParse { decimal_mark }, Reference::Field(path))) => {
            Some((path, decimal_mark))
        }
        _ => None,
    };
    recognize((call_opening, reference, call_closing, char(')')))
        .map_opt(number_source)
        .parse(input)
}

/// Explains the dollar sign at the start of `rest`.
fn stray_dollar(text: &str, rest: &str) -> SyntaxError {
    if rest.starts_with("$@") || rest.starts_with("${@") {
        let names = BUILT_INS.map(|(name, _)| format!("$@{name}")).join(", ");
        let fix = format!("use one of {names}, or ${{@file}} within text; ${{\"@id\"}} is a field");
        return SyntaxError::new(text, rest, "this is no built-in reference", fix);
    }
    if rest.starts_with("${") || (rest.starts_with("$(") && reference(rest).is_ok_and(stops_early))
    {
        return not_a_path(text, &rest[1..]);
    }
    let fix = "within text, or with blanks in its name, write a field as ${name}; \
               $$ is a dollar sign";
    SyntaxError::new(text, rest, "this $ starts no reference in braces", fix)
}

fn stops_early((rest, _): (&str, Reference)) -> bool {
    rest.starts_with('(')
}

fn body(text: &str) -> Result<Body, SyntaxError> {
    if let Ok((inside, name)) = call_opening(text) {
        let mut known = FUNCTIONS.into_iter();
        if let Some((name, example)) = known.find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            return call(text, name, example, inside);
        }
        if inside.starts_with('$') && !inside.starts_with("${") && !inside.starts_with("$$") {
            let names = FUNCTIONS.map(|(name, _)| name).join(", ");
            let problem = format!("there is no function {name}");
            return Err(SyntaxError::new(
                text,
                text,
                problem,
                format!("use one of {names}"),
            ));
        }
    }
    if let Ok((_, reference)) = all_consuming(reference).parse(text) {
        return Ok(Body::Reference(reference));
    }
    let parts = match template(text) {
        Ok(("", parts)) => parts,
        Ok((rest, _)) => return Err(stray_dollar(text, rest)),
        Err(_) => return Err(stray_dollar(text, text)),
    };
    let literal = parts.iter().map(|part| match part {
        Part::Literal(text) => Some(text.as_str()),
        Part::Reference(_) => None,
    });
    Ok(match literal.collect() {
        Some(text) => Body::Literal(text),
        None => Body::Template(parts),
    })
}

impl FromStr for Expression {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        Ok(Self {
            written: text.to_owned(),
            body: Box::new(body(text)?),
        })
    }
}
