//! `-CHECK`: a count or a sum, and what it must equal.

use bigdecimal::BigDecimal;
use nom::branch::alt;
use nom::bytes::complete::tag_no_case;
use nom::character::complete::{char, one_of, space0, u32};
use nom::combinator::opt;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::context::{Context, Scope};
use super::job::{Amount, ControlTotal, Expected, Measure};
use crate::command::{Exception, Name};
use crate::input::fields::path::field_path;
use crate::input::fields::{FieldPath, SyntaxError};
use crate::message::number_parse_call;
use crate::message::serializer::parse_decimal;

pub fn resolve(scope: Scope, context: &mut Context) -> Vec<ControlTotal> {
    let mut totals = Vec::new();
    for command in scope.all(Name::ControlTotal) {
        let Some(mut total) = context.parse(command, parse) else {
            continue;
        };
        // Or else a misspelt name would add up to 0, as a balanced ledger does. A copybook's
        // names are known, and the field of one view is rightly missing from another.
        if let Measure::Sum(amount) = &mut total.measure {
            amount.is_required = !scope.has(Name::Copybook);
        }
        if matches!(total.expected, Expected::Field(_)) && !scope.has(Name::OmitRecords) {
            let missing = Exception::new("a total that is read from a field needs -OMIT")
                .at(&command.span)
                .rule("the field is read from an omitted header or trailer")
                .fix(
                    "add -OMIT with a condition that picks out that record, as in -OMIT '$type=T'",
                );
            context.lacks(&[Name::OmitRecords], missing);
        }
        totals.push(total);
    }
    totals
}

pub fn parse(text: &str) -> Result<ControlTotal, SyntaxError> {
    let form = r#"write count=N, count+2=N, sum($field)=N or sum(Number.parse($field, ","))=N"#;
    let (rest, measure) = delimited(space0, measure, (space0, char('='), space0))
        .parse(text)
        .map_err(|_| SyntaxError::new(text, text, "this is no control total", form))?;
    let written = rest.trim_end();
    let fault = |problem: &str, fix: &str| SyntaxError::new(text, rest, problem, fix);
    let expected = if let Ok(("", mut stated)) = amount(written) {
        // A trailer spells its numbers as the records do.
        if let Measure::Sum(summed) = &measure {
            stated.decimal_mark = stated.decimal_mark.or(summed.decimal_mark);
        }
        Expected::Field(stated)
    } else if written.starts_with('$')
        && let Err(error) = written.parse::<FieldPath>()
    {
        return Err(fault(&error.problem, &error.fix));
    } else if let Measure::Count { .. } = measure {
        let fix = "write a whole number, or a field such as $TRAILER-COUNT";
        Expected::Number(count(written).ok_or_else(|| fault("this is no count", fix))?)
    } else {
        let fix = "write a number such as -1043.50, with a point and no commas, or a field";
        Expected::Number(parse_decimal(written).map_err(|_| fault("this is no sum", fix))?)
    };
    Ok(ControlTotal {
        text: text.to_owned(),
        measure,
        expected,
    })
}

fn measure(input: &str) -> IResult<&str, Measure> {
    let offset = (delimited(space0, one_of("+-"), space0), u32);
    let count = preceded(tag_no_case("count"), opt(offset)).map(|offset| {
        let plus = match offset {
            Some(('-', amount)) => -i64::from(amount),
            Some((_, amount)) => i64::from(amount),
            None => 0,
        };
        Measure::Count { plus }
    });
    let opening = (tag_no_case("sum"), space0, char('('), space0);
    let sum = delimited(opening, amount, (space0, char(')'))).map(Measure::Sum);
    alt((count, sum)).parse(input)
}

fn amount(input: &str) -> IResult<&str, Amount> {
    let parsed = number_parse_call.map(|(path, mark)| (path, Some(mark)));
    alt((parsed, field_path.map(|path| (path, None))))
        .map(|(path, decimal_mark)| Amount {
            path,
            decimal_mark,
            is_required: false,
        })
        .parse(input)
}

/// A whole number, perhaps with commas between its thousands.
fn count(text: &str) -> Option<BigDecimal> {
    let is_grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let count: u64 = text.replace(',', "").parse().ok().filter(|_| is_grouped)?;
    Some(count.into())
}
