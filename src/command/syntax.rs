//! The tokens of the language, as nom parsers. `grammar/commands.ebnf` describes the same.

use nom::branch::alt;
use nom::bytes::complete::{tag_no_case, take_till1, take_while, take_while_m_n};
use nom::character::complete::{alphanumeric1, char, digit1, multispace0, one_of, satisfy, u32};
use nom::combinator::{all_consuming, map_res, not, opt, recognize, value};
use nom::multi::{fold_many0, many1, many1_count};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::script::{Retry, TraceLevel};
use super::table::Name;

type Parsed<'a, T> = IResult<&'a str, T, ()>;

pub(super) const QUOTES: [char; 2] = ['\'', '"'];
pub(super) const CURLED_QUOTES: [char; 6] = ['‘', '’', '‚', '“', '”', '„'];

pub(super) fn is_blank(c: char) -> bool {
    c.is_ascii_whitespace()
}

/// The hyphens, dashes and minus signs that word processors put for `-`.
pub(super) fn is_curled_dash(c: char) -> bool {
    matches!(c, '\u{2010}'..='\u{2015}' | '\u{2212}')
}

pub(super) fn is_dash(c: char) -> bool {
    c == '-' || is_curled_dash(c)
}

pub(super) fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// What `parser` makes of all of `text`.
pub(super) fn whole<'a, T>(
    parser: impl Parser<&'a str, Output = T, Error = ()>,
    text: &'a str,
) -> Option<T> {
    let (_, output) = all_consuming(parser).parse(text).ok()?;
    Some(output)
}

/// Text in single or double quotes, in which a doubled quote is one quote.
pub(super) fn quoted(input: &str) -> Parsed<'_, String> {
    let (input, quote) = one_of("'\"").parse(input)?;
    let part = alt((
        take_till1(|c| c == quote),
        preceded(char(quote), recognize(char(quote))),
    ));
    let text = fold_many0(part, String::new, |text, part| text + part);
    terminated(text, char(quote)).parse(input)
}

/// A dash and the letters and digits after it.
pub(super) fn name(input: &str) -> Parsed<'_, &str> {
    preceded(char('-'), alphanumeric1).parse(input)
}

/// `-T[E|V][+]`: the level, and whether it appends.
pub(super) fn trace(input: &str) -> Parsed<'_, (TraceLevel, bool)> {
    let level = alt((
        value(TraceLevel::Errors, one_of("Ee")),
        value(TraceLevel::Verbose, one_of("Vv")),
    ));
    let name = alt((tag_no_case("-TRACE"), tag_no_case("-T")));
    preceded(name, (opt(level), opt(char('+'))))
        .map(|(level, plus)| (level.unwrap_or(TraceLevel::Normal), plus.is_some()))
        .parse(input)
}

/// `-IFn`.
pub(super) fn input_card(input: &str) -> Parsed<'_, u32> {
    preceded(tag_no_case("-IF"), u32).parse(input)
}

pub(super) const OUTPUT_CARD: &str = "-OAKAFKA";

/// `-OAKAFKAn[Rcount:seconds][B]`: the number, the retries, and whether it rolls back.
pub(super) fn output_card(input: &str) -> Parsed<'_, (u32, Option<Retry>, bool)> {
    let retry =
        (one_of("Rr"), u32, char(':'), u32).map(|(_, count, _, seconds)| Retry { count, seconds });
    let rollback = || opt(one_of("Bb"));
    preceded(
        tag_no_case(OUTPUT_CARD),
        (u32, rollback(), opt(retry), rollback()),
    )
    .map(|(number, early, retry, late)| (number, retry, early.or(late).is_some()))
    .parse(input)
}

/// `PUT(` or `=PUT(`.
pub(super) fn put_opening(input: &str) -> Parsed<'_, &str> {
    let equals = opt((char('='), multispace0));
    recognize((equals, tag_no_case("PUT"), multispace0, char('('))).parse(input)
}

/// Whether `word` is exactly a command's name, or that of a map-runner override.
pub(super) fn is_command(word: &str) -> bool {
    word.starts_with('-')
        && (Name::find(word).is_some()
            || whole(trace, word).is_some()
            || whole(input_card, word).is_some()
            || whole(output_card, word).is_some())
}

pub(super) fn starts_with_command(text: &str) -> bool {
    text.split(is_blank).next().is_some_and(is_command)
}

/// Digits, plain or with a comma before each three. A number past `u64` gives its maximum,
/// which is outside every range.
pub(super) fn number(input: &str) -> Parsed<'_, u64> {
    let digits = |least, most| take_while_m_n(least, most, |c: char| c.is_ascii_digit());
    let groups = many1_count((char(','), digits(3, 3), not(digit1)));
    let add = |sum: u64, digit| sum.saturating_mul(10).saturating_add(u64::from(digit));
    alt((recognize((digits(1, 3), groups)), digit1))
        .map(|text: &str| text.chars().filter_map(|c| c.to_digit(10)).fold(0, add))
        .parse(input)
}

/// A number of bytes, with K, M or G for powers of 1024.
pub(super) fn size(input: &str) -> Parsed<'_, u64> {
    let unit = alt((
        value(1 << 10, one_of("Kk")),
        value(1 << 20, one_of("Mm")),
        value(1 << 30, one_of("Gg")),
    ));
    (
        number,
        opt(terminated(unit, opt(one_of("Ii")))),
        opt(one_of("Bb")),
    )
        .map(|(number, unit, _)| number.saturating_mul(unit.unwrap_or(1)))
        .parse(input)
}

/// `5s`.
pub(super) fn seconds(input: &str) -> Parsed<'_, u64> {
    terminated(number, one_of("Ss")).parse(input)
}

/// `partitions[:replicas]`.
pub(super) fn layout(input: &str) -> Parsed<'_, (u64, Option<u64>)> {
    (number, opt(preceded(char(':'), number))).parse(input)
}

/// Pairs of hexadecimal digits.
pub(super) fn hex_bytes(input: &str) -> Parsed<'_, Vec<u8>> {
    let pair = take_while_m_n(2, 2, |c: char| c.is_ascii_hexdigit());
    many1(map_res(pair, |pair| u8::from_str_radix(pair, 16))).parse(input)
}

/// `X'1E'`.
pub(super) fn hex_literal(input: &str) -> Parsed<'_, Vec<u8>> {
    delimited(tag_no_case("X'"), hex_bytes, char('\'')).parse(input)
}

/// Letters, digits and underscores, without a leading digit.
pub(super) fn symbol_name(input: &str) -> Parsed<'_, &str> {
    let first = satisfy(|c| c.is_ascii_alphabetic() || c == '_');
    let others = take_while(|c: char| c.is_ascii_alphanumeric() || c == '_');
    recognize((first, others)).parse(input)
}

/// `%NAME%`, giving the name.
pub(super) fn symbol(input: &str) -> Parsed<'_, &str> {
    delimited(char('%'), symbol_name, char('%')).parse(input)
}
