//! `$field=value[,value…]` and `$field!=value[,value…]`, for `-OMIT`, `-WHEN` and `-VIEW`.

use std::fmt;
use std::str::FromStr;

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_till, take_while_m_n};
use nom::character::complete::{char, space0};
use nom::combinator::{eof, peek, value, verify};
use nom::multi::{many1, separated_list1};
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use super::path::{field_path, not_a_path, quoted};
use super::{BindError, FieldPath, NodeId, Shape, SyntaxError, Tree, Value};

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

#[derive(Clone, Debug, PartialEq, Eq)]
enum Candidate {
    /// `$null`.
    Null,
    Text(String),
    /// `X'FFFF'`.
    Bytes(Vec<u8>),
}

/// Displays as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    written: String,
    path: FieldPath,
    negated: bool,
    candidates: Vec<Candidate>,
}

impl Condition {
    pub fn path(&self) -> &FieldPath {
        &self.path
    }

    /// Whether the operator is `!=`.
    pub fn is_negated(&self) -> bool {
        self.negated
    }

    /// For a copybook, whose text has lost its trailing blanks.
    pub fn unpadded(&self) -> Self {
        let mut unpadded = self.clone();
        for candidate in &mut unpadded.candidates {
            if let Candidate::Text(text) = candidate {
                text.truncate(text.trim_end_matches(' ').len());
            }
        }
        unpadded
    }

    /// The condition for a field of this shape. `is_null` knows the texts that are read as null, so
    /// that they still match. A value that no record can equal is a fault: it would omit nothing.
    pub fn fit(&self, shape: &Shape, is_null: impl Fn(&str) -> bool) -> Result<Self, BindError> {
        let (path, mut fitted) = (&self.path, self.clone());
        let fault =
            |problem: String, fix: &str| Err(BindError::new(problem).fix(fix).about(path.as_str()));
        if matches!(shape, Shape::List(_) | Shape::Object(_)) {
            let fix = "compare one field within it, or its columns as in $(1,3)";
            return fault(
                format!("{path} holds several values, so it equals none"),
                fix,
            );
        }
        for candidate in &self.candidates {
            let width = match (candidate, path.columns()) {
                (Candidate::Text(text), None) if is_null(text) => {
                    fitted.candidates.push(Candidate::Null);
                    continue;
                }
                (Candidate::Text(text), None)
                    if matches!(shape, Shape::Number { .. }) && reduce(text).is_none() =>
                {
                    let fix =
                        "compare it with a number, or its columns with text, as in $(1,3)=END";
                    return fault(
                        format!("{path} is a number, so it never equals {text:?}"),
                        fix,
                    );
                }
                (Candidate::Text(text), _) => text.trim_end_matches(' ').chars().count(),
                (Candidate::Bytes(bytes), _) => bytes.len(),
                (Candidate::Null, _) => 0,
            };
            // Text is padded with blanks, and bytes are not.
            let is_exact = matches!(candidate, Candidate::Bytes(_));
            if let Some(columns) = path.columns()
                && (width > columns.length || is_exact && width < columns.length)
            {
                let fix = "write $(start,length) with the length of the value";
                return fault(
                    format!("{path} never equals a value of length {width}"),
                    fix,
                );
            }
        }
        Ok(fitted)
    }

    /// Judges the field, bound in its typed form. A number is compared by value, so that `01` is
    /// 1, and text exactly. A field that is missing counts as null.
    #[inline]
    pub fn holds(&self, tree: &Tree, node: Option<NodeId>) -> bool {
        let found = node.map_or(Value::Null, |node| tree.value(node));
        self.judge(|candidate| match (&found, candidate) {
            (Value::Null, Candidate::Null) => true,
            (Value::Text(text), Candidate::Text(wanted)) => text == wanted,
            (Value::Number(text), Candidate::Text(wanted)) => is_same_number(text, wanted),
            (Value::Bool(truth), Candidate::Text(wanted)) => wanted.parse() == Ok(*truth),
            (Value::Bytes(bytes), Candidate::Text(wanted)) => *bytes == wanted.as_bytes(),
            (Value::Bytes(bytes), Candidate::Bytes(wanted)) => bytes == wanted,
            _ => false,
        })
    }

    /// Judges a column range by its bytes and, if they decode, by their text, in which trailing
    /// blanks do not count. A record that is too short has no bytes there.
    #[inline]
    pub fn holds_for_columns(&self, bytes: Option<&[u8]>, text: Option<&str>) -> bool {
        self.judge(|candidate| match candidate {
            Candidate::Null => bytes.is_none(),
            Candidate::Bytes(wanted) => bytes == Some(wanted),
            Candidate::Text(wanted) => {
                text.is_some_and(|text| text.trim_end_matches(' ') == wanted.trim_end_matches(' '))
            }
        })
    }

    #[inline]
    fn judge(&self, is_equal: impl FnMut(&Candidate) -> bool) -> bool {
        self.candidates.iter().any(is_equal) != self.negated
    }
}

/// A decimal reduced to what decides its value.
struct Reduced<'a> {
    negative: bool,
    /// From the first digit that is not zero to the last, perhaps with the point among them.
    digits: &'a str,
    /// The power of ten of the first digit.
    magnitude: i64,
}

fn reduce(number: &str) -> Option<Reduced<'_>> {
    let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut all = whole.bytes().chain(fraction.bytes());
    let zeros = all.clone().take_while(|&digit| digit == b'0').count();
    let is_decimal = whole.len() + fraction.len() > 0 && all.all(|byte| byte.is_ascii_digit());
    is_decimal.then(|| Reduced {
        negative: number.starts_with('-'),
        digits: mantissa.trim_matches(['0', '.']),
        magnitude: i64::from(exponent) + whole.len() as i64 - zeros as i64,
    })
}

fn is_same_number(left: &str, right: &str) -> bool {
    let (Some(one), Some(other)) = (reduce(left), reduce(right)) else {
        return left == right;
    };
    let is_digit = u8::is_ascii_digit;
    let digits = one.digits.bytes().filter(is_digit);
    digits.eq(other.digits.bytes().filter(is_digit))
        && (one.digits.is_empty()
            || (one.negative, one.magnitude) == (other.negative, other.magnitude))
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

fn operator(input: &str) -> IResult<&str, bool> {
    let negated = alt((value(true, tag("!=")), value(false, char('='))));
    delimited(space0, negated, space0).parse(input)
}

fn candidate(input: &str) -> IResult<&str, Candidate> {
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
    let bare = bare.map(|text| Candidate::Text(text.to_owned()));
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
        let (rest, candidates) = listed.unwrap_or((values, Vec::new()));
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
        })
    }
}
