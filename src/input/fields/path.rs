//! References to fields: `$`, `$customer.id`, `$lines[0].sku`, `${odd name}`, `$(1,10)`, `$id?`.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take_while1};
use nom::character::complete::{char, space0, u32 as number};
use nom::combinator::{all_consuming, consumed, opt, recognize, success, value};
use nom::multi::{fold_many0, many0, many0_count};
use nom::sequence::{delimited, preceded, separated_pair};
use nom::{IResult, Parser};

use super::SyntaxError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathStep {
    Member(String),
    /// Counted from 0.
    Index(usize),
}

/// `$(start,length)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Columns {
    /// Counted from 0.
    pub offset: usize,
    pub length: usize,
}

impl Columns {
    pub fn range(self) -> Range<usize> {
        self.offset..self.offset.saturating_add(self.length)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Target {
    Steps(Vec<PathStep>),
    Columns(Columns),
}

/// Displays as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    written: String,
    name: String,
    target: Target,
    optional: bool,
}

impl FieldPath {
    /// `$`.
    pub fn whole() -> Self {
        Self::new("$", "", Target::Steps(Vec::new()), false)
    }

    /// The top-level field with exactly this name.
    pub fn member(name: &str) -> Self {
        let steps = vec![PathStep::Member(name.to_owned())];
        Self::new(&format!("${name}"), name, Target::Steps(steps), false)
    }

    fn new(written: &str, spelling: &str, target: Target, optional: bool) -> Self {
        let name = match &target {
            Target::Steps(steps) => match steps.as_slice() {
                [] => "$",
                [PathStep::Member(name)] => name,
                _ => spelling,
            },
            Target::Columns(_) => spelling,
        };
        Self {
            written: written.to_owned(),
            name: name.to_owned(),
            target,
            optional,
        }
    }

    /// Empty for the whole record and for columns.
    pub fn steps(&self) -> &[PathStep] {
        match &self.target {
            Target::Steps(steps) => steps,
            Target::Columns(_) => &[],
        }
    }

    pub fn columns(&self) -> Option<Columns> {
        match self.target {
            Target::Columns(columns) => Some(columns),
            Target::Steps(_) => None,
        }
    }

    pub fn is_whole(&self) -> bool {
        matches!(&self.target, Target::Steps(steps) if steps.is_empty())
    }

    /// Whether a record that lacks the field gives null, and not a bad record.
    pub fn is_optional(&self) -> bool {
        self.optional
    }

    /// The path without its `$`, braces and `?`. It names the field in errors, and is what a flat
    /// format looks up, since a column may be called `unit.price`.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn as_str(&self) -> &str {
        &self.written
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl FromStr for FieldPath {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        match field_path(text) {
            Ok(("", path)) => Ok(path),
            Ok((rest, _)) => Err(not_a_path(text, rest)),
            Err(_) => Err(not_a_path(text, text)),
        }
    }
}

/// Explains why a reference stops making sense at `rest`.
pub fn not_a_path(text: &str, rest: &str) -> SyntaxError {
    let after_dollar =
        rest.len() + 1 == text.len() || text[..text.len() - rest.len()].ends_with('$');
    let (problem, fix) = match rest.chars().next() {
        _ if rest.len() == text.len() => (
            "a field starts with $",
            "write it as $name, in single quotes so that the shell leaves it alone",
        ),
        Some('(') if after_dollar => (
            "this is no column range",
            "write $(start,length), both from 1, as in $(1,10)",
        ),
        Some('{') if after_dollar => (
            "these braces are not closed, or hold no field",
            "write ${name}, ${customer.id} or ${(1,10)}",
        ),
        Some('[') => ("this is no index", "count from 0, as in $lines[0]"),
        _ => (
            "the field's name ends here",
            "put a name with blanks or punctuation in braces, as in ${odd name}",
        ),
    };
    SyntaxError::new(text, rest, problem, fix)
}

/// Text in double quotes, where a doubled quote is one quote.
pub fn quoted(input: &str) -> IResult<&str, String> {
    let part = alt((is_not("\""), value("\"", tag("\"\""))));
    let text = fold_many0(part, String::new, |text, part| text + part);
    delimited(char('"'), text, char('"')).parse(input)
}

pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

fn is_braced_name_character(character: char) -> bool {
    !matches!(character, '.' | '[' | ']' | '"' | '?')
}

fn steps(input: &str, in_name: fn(char) -> bool) -> IResult<&str, Target> {
    let member = || alt((quoted, take_while1(in_name).map(str::to_owned))).map(PathStep::Member);
    let index = || delimited(char('['), number, char(']')).map(|at| PathStep::Index(at as usize));
    let further = many0(alt((preceded(char('.'), member()), index())));
    (alt((member(), index())), further)
        .map(|(first, further)| Target::Steps([vec![first], further].concat()))
        .parse(input)
}

fn columns(input: &str) -> IResult<&str, Target> {
    let padded = || delimited(space0, number, space0);
    let pair = separated_pair(padded(), char(','), padded());
    delimited(char('('), pair, char(')'))
        .map_opt(|(start, length)| {
            let offset = start.checked_sub(1)? as usize;
            let length = length as usize;
            (length > 0).then_some(Target::Columns(Columns { offset, length }))
        })
        .parse(input)
}

fn question_mark(input: &str) -> IResult<&str, bool> {
    opt(char('?')).map(|mark| mark.is_some()).parse(input)
}

/// What stands in braces is a path if it reads as one, and otherwise one name, as `Price [EUR]` is.
fn inside_braces(inside: &str) -> Option<(&str, Target, bool)> {
    let (spelling, optional) = match inside.strip_suffix('?') {
        Some(spelling) => (spelling, true),
        None => (inside, false),
    };
    let looks_like_columns =
        |character: char| "(,) ".contains(character) || character.is_ascii_digit();
    let target = if spelling == "$" {
        Target::Steps(Vec::new())
    } else if spelling.chars().all(looks_like_columns) && spelling.starts_with('(') {
        all_consuming(columns).parse(spelling).ok()?.1
    } else if spelling.is_empty() {
        return None;
    } else {
        match steps(spelling, is_braced_name_character) {
            Ok(("", target)) => target,
            _ => Target::Steps(vec![PathStep::Member(spelling.to_owned())]),
        }
    };
    Some((spelling, target, optional))
}

/// `${…}`, as it stands within text, where a question mark after it is a question mark.
pub fn braced_path(input: &str) -> IResult<&str, FieldPath> {
    let inside = recognize(many0_count(alt((
        is_not("}\""),
        recognize(quoted),
        tag("\""),
    ))));
    consumed(delimited(tag("${"), inside, char('}')).map_opt(inside_braces))
        .map(|(written, (spelling, target, optional))| {
            FieldPath::new(written, spelling, target, optional)
        })
        .parse(input)
}

/// A reference in any of its spellings.
pub fn field_path(input: &str) -> IResult<&str, FieldPath> {
    let braced = consumed((braced_path, question_mark)).map(|(written, (path, mark))| FieldPath {
        written: written.to_owned(),
        optional: path.optional || mark,
        ..path
    });
    let target = alt((
        columns,
        |input| steps(input, is_name_character),
        success(Target::Steps(Vec::new())),
    ));
    let bare = consumed((preceded(char('$'), consumed(target)), question_mark)).map(
        |(written, ((spelling, target), optional))| {
            FieldPath::new(written, spelling, target, optional)
        },
    );
    alt((braced, bare)).parse(input)
}
