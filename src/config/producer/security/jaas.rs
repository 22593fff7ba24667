//! JAAS login configuration: a whole file, or the modules in `sasl.jaas.config`.

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_till, take_until, take_while1};
use nom::character::complete::{anychar, char, multispace1, satisfy};
use nom::combinator::{cut, eof, opt, recognize, verify};
use nom::error::{ContextError, ErrorKind, ParseError, context};
use nom::multi::{fold_many0, many_m_n, many0, many0_count};
use nom::sequence::{preceded, terminated};
use nom::{Finish, Offset, Parser};

const MAX_OPTIONS: usize = 1000;

/// Not `Debug`, like all that holds an option.
pub struct Module {
    /// Without its package, which shaded libraries change.
    pub class: String,
    pub options: Vec<ModuleOption>,
}

pub struct ModuleOption {
    pub name: String,
    pub value: String,
    pub offset: usize,
}

/// It quotes nothing, since any part of the text may be a password.
#[derive(Debug, PartialEq, Eq)]
pub struct SyntaxFault {
    pub offset: usize,
    pub expected: &'static str,
}

struct Stop<'a> {
    rest: &'a str,
    expected: Option<&'static str>,
}

impl<'a> ParseError<&'a str> for Stop<'a> {
    fn from_error_kind(rest: &'a str, _: ErrorKind) -> Self {
        Self {
            rest,
            expected: None,
        }
    }

    fn append(_: &'a str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> ContextError<&'a str> for Stop<'a> {
    fn add_context(_: &'a str, expected: &'static str, mut inner: Self) -> Self {
        inner.expected.get_or_insert(expected);
        inner
    }
}

type Parsed<'a, T> = nom::IResult<&'a str, T, Stop<'a>>;

/// The modules of each entry, under its name.
pub fn parse_file(text: &str) -> Result<Vec<(&str, Vec<Module>)>, SyntaxFault> {
    let close = (expect("a login module or `}`", sign('}')), opt(sign(';')));
    let body = terminated(many0(|input| module(text, input)), close);
    let entry = (word, preceded(expect("`{`", sign('{')), body));
    whole(text, many0(entry), "an entry such as KafkaClient { ... };")
}

pub fn parse_modules(text: &str) -> Result<Vec<Module>, SyntaxFault> {
    whole(text, many0(|input| module(text, input)), "a login module")
}

fn whole<'a, T>(
    text: &'a str,
    parser: impl Parser<&'a str, Output = T, Error = Stop<'a>>,
    expected: &'static str,
) -> Result<T, SyntaxFault> {
    let mut parser = terminated(parser, expect(expected, preceded(gap, eof)));
    let parsed = parser.parse(text).finish().map(|(_, parsed)| parsed);
    parsed.map_err(|stop| SyntaxFault {
        offset: text.offset(stop.rest),
        expected: stop.expected.unwrap_or(expected),
    })
}

fn module<'a>(text: &'a str, input: &'a str) -> Parsed<'a, Module> {
    let flags = ["required", "requisite", "sufficient", "optional"].map(tag_no_case);
    let flag = expect(
        "`required` after the login module",
        preceded(gap, alt(flags)),
    );
    let value = preceded(
        gap,
        alt((quoted('"'), quoted('\''), word.map(String::from))),
    );
    let value = preceded(
        expect(
            "`=`; a value with blanks or signs goes in double quotes",
            sign('='),
        ),
        expect("a value in double quotes", value),
    );
    let value = expect(
        "a value without NUL",
        verify(value, |it: &str| !it.contains('\0')),
    );
    let option = (word, value).map(|(name, value)| ModuleOption {
        name: name.into(),
        value,
        offset: text.offset(name),
    });
    let options = many_m_n(0, MAX_OPTIONS, option);
    let (rest, (class, _, options)) = (word, flag, options).parse(input)?;
    let end = match options.len() {
        MAX_OPTIONS => "the closing `;` within the limit of 1000 options",
        _ => "the closing `;` of its login module",
    };
    let (rest, _) = expect(end, sign(';')).parse(rest)?;
    let class = class.rsplit('.').next().unwrap_or(class).into();
    Ok((rest, Module { class, options }))
}

fn expect<'a, T>(
    what: &'static str,
    parser: impl Parser<&'a str, Output = T, Error = Stop<'a>>,
) -> impl Parser<&'a str, Output = T, Error = Stop<'a>> {
    cut(context(what, parser))
}

fn gap(input: &str) -> Parsed<'_, usize> {
    let line = preceded(tag("//"), take_till(|c| c == '\n' || c == '\r'));
    let block = recognize((
        tag("/*"),
        expect("the comment's `*/`", take_until("*/")),
        tag("*/"),
    ));
    many0_count(alt((multispace1, line, block))).parse(input)
}

fn sign<'a>(sign: char) -> impl Parser<&'a str, Output = char, Error = Stop<'a>> {
    preceded(gap, char(sign))
}

fn word(input: &str) -> Parsed<'_, &str> {
    let is_in_word = |c: char| c.is_alphanumeric() || "._-$*".contains(c);
    preceded(gap, take_while1(is_in_word)).parse(input)
}

/// With the escapes of Java's `StreamTokenizer`.
fn quoted<'a>(quote: char) -> impl Parser<&'a str, Output = String, Error = Stop<'a>> {
    let digit = |highest| satisfy(move |c| ('0'..=highest).contains(&c));
    let three = recognize((digit('3'), digit('7'), digit('7')));
    let octal = alt((three, recognize((digit('7'), opt(digit('7'))))));
    let octal = octal.map_opt(|digits| u8::from_str_radix(digits, 8).ok().map(char::from));
    let letter = anychar.map(|c| match c {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    });
    let plain = satisfy(move |c| c != quote && c != '\n' && c != '\r');
    let character = alt((preceded(char('\\'), alt((octal, letter))), plain));
    let text = fold_many0(character, String::new, |mut text, c| {
        text.push(c);
        text
    });
    preceded(
        char(quote),
        terminated(text, expect("the closing quote", char(quote))),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn options(module: &Module) -> Vec<(&str, &str)> {
        let all = module.options.iter();
        all.map(|it| (it.name.as_str(), it.value.as_str()))
            .collect()
    }

    #[test]
    fn a_file_has_entries_comments_and_three_kinds_of_value() {
        let text = "/* site */ Client { a.B optional; };\r\nKafkaClient {\r\n // note\r\n\
                    x.y.Krb5LoginModule REQUIRED useKeyTab=true a='b;c'\n d = \"//\\\"\\101\";\n};";
        let entries = parse_file(text).unwrap();
        let (name, modules) = &entries[1];
        assert_eq!(
            (*name, modules[0].class.as_str()),
            ("KafkaClient", "Krb5LoginModule")
        );
        assert_eq!(
            options(&modules[0]),
            [("useKeyTab", "true"), ("a", "b;c"), ("d", "//\"A")]
        );
    }

    #[test]
    fn a_fault_has_its_place_and_says_what_is_missing() {
        for (text, offset, expected) in [
            ("M required a=\"b\"", 16, "closing `;`"),
            ("M required a=\"b;", 16, "closing quote"),
            ("M a=b;", 2, "`required`"),
            ("M required a=b c;", 16, "double quotes"),
        ] {
            let fault = parse_modules(text).err().unwrap();
            assert!(fault.expected.contains(expected), "{text}: {fault:?}");
            assert_eq!(fault.offset, offset, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::properties(256))]

        #[test]
        fn any_value_survives_quoting(value in any::<String>()) {
            let escaped = value.replace('\\', "\\\\").replace('"', "\\\"");
            let modules = parse_modules(&format!("M required password=\"{escaped}\";")).unwrap();
            prop_assert_eq!(options(&modules[0]), [("password", value.as_str())]);
        }

        #[test]
        fn a_fault_lies_within_the_text(text in "(K|required|[{};=\"'\\\\ /*é7\n]){0,30}") {
            for fault in [parse_file(&text).err(), parse_modules(&text).err()].iter().flatten() {
                prop_assert!(text.is_char_boundary(fault.offset));
            }
        }
    }
}
