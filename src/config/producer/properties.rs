//! Reads a file as `java.util.Properties` does, and keeps the places.

use std::ops::Range;

use encoding_rs::Encoding;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while, take_while_m_n, take_while1};
use nom::character::complete::{anychar, char, one_of, satisfy};
use nom::combinator::{consumed, eof, opt, value};
use nom::multi::{fold_many0, many0_count};
use nom::sequence::preceded;
use nom::{IResult, Offset, Parser};

use crate::command::{Exception, Source, Span};
use crate::config::findings::Findings;

const MAX_PROPERTIES: usize = 10_000;

/// Not `Debug`: the value may be a secret.
pub struct Property {
    pub name: String,
    pub value: String,
    pub span: Span,
    pub value_span: Span,
}

/// Comments and faulty lines are masked here. Masking secret values is up to the caller.
pub fn read(
    label: &str,
    bytes: &[u8],
    findings: &mut Findings,
) -> Vec<Result<Property, Exception>> {
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode_with_bom_removal(bytes).0,
        None => encoding_rs::mem::decode_latin1(bytes),
    };
    if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        let fault = Exception::new(format!("{label} is not the text of a properties file"));
        return vec![Err(
            fault.fix("check the path, or save the file as ISO-8859-1")
        )];
    }
    let source = Source::new(label, text);
    let properties = parse(&source);
    let is_beyond_ascii = |it: &&Property| !source.text()[it.span.range()].is_ascii();
    if Encoding::for_bom(bytes).is_none()
        && let Some(first) = properties.iter().flatten().find(is_beyond_ascii)
    {
        findings.notice(format!(
            "{} holds characters beyond ASCII, which are read as ISO-8859-1, as in Java; \
             if the file is UTF-8, write them as \\uXXXX",
            first.span.origin()
        ));
    }
    properties
}

fn parse(source: &Source) -> Vec<Result<Property, Exception>> {
    let text = source.text();
    let range = |part: &str| text.offset(part)..text.offset(part) + part.len();
    let mut properties = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c| is_blank(c) || is_line_end(c));
        if let Ok((after, _)) = continuation(rest) {
            rest = after;
        } else if let Ok((after, comment)) = comment(rest) {
            source.mask(range(comment));
            rest = after;
        } else if !rest.is_empty()
            && let Ok((after, (line, (name, (raw, value))))) = consumed(entry).parse(rest)
        {
            if properties.len() == MAX_PROPERTIES {
                let label = source.label();
                let problem = format!("{label} has more than {MAX_PROPERTIES} properties");
                return vec![Err(Exception::new(problem).fix("check the path"))];
            }
            properties.push(property(source, range(line), range(raw), name.zip(value)));
            rest = after;
        } else {
            return properties;
        }
    }
}

fn property(
    source: &Source,
    line: Range<usize>,
    value_range: Range<usize>,
    pair: Option<(String, String)>,
) -> Result<Property, Exception> {
    let span = source.span(line);
    match pair {
        Some((name, value)) if is_like_a_name(&name) => Ok(Property {
            name,
            value,
            span,
            value_span: source.span(value_range),
        }),
        Some(_) => Err(stray_line(&span)),
        None => {
            span.mask();
            let fault = Exception::new("this property holds a malformed \\u escape").at(&span);
            Err(fault.fix("write four hexadecimal digits after \\u, and a backslash as \\\\"))
        }
    }
}

/// It may be part of a key or a JAAS entry that lost its backslash, so it is not shown.
pub fn stray_line(span: &Span) -> Exception {
    span.mask();
    let fault = Exception::new("this line is not a Kafka property").at(span);
    fault.fix(
        "write name=value; if the line continues the one before, \
         end that one with a backslash and no blank after it",
    )
}

fn is_like_a_name(name: &str) -> bool {
    const LONGEST_WORD: usize = 16;
    let is_dotted = name.contains('.') && !name.contains(|c| !is_in_name(c));
    let is_word = !name.contains(|c: char| !c.is_ascii_lowercase() && c != '_');
    is_dotted || is_word && (1..=LONGEST_WORD).contains(&name.len())
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\x0c')
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

fn comment(input: &str) -> IResult<&str, &str> {
    preceded(one_of("#!"), take_till(is_line_end)).parse(input)
}

fn continuation(input: &str) -> IResult<&str, &str> {
    let line_end = alt((tag("\r\n"), tag("\n"), tag("\r"), eof));
    preceded((char('\\'), line_end), take_while(is_blank)).parse(input)
}

/// Unescaped text, or `None` if an escape is malformed.
type Text = Option<String>;

fn entry(input: &str) -> IResult<&str, (Text, (&str, Text))> {
    let gap = || many0_count(alt((take_while1(is_blank), continuation)));
    let (rest, name) = text(input, |c| is_blank(c) || c == '=' || c == ':')?;
    let (start, _) = (gap(), opt(one_of("=:")), gap()).parse(rest)?;
    let (rest, value) = text(start, |_| false)?;
    Ok((rest, (name, (&start[..start.len() - rest.len()], value))))
}

#[derive(Clone)]
enum Piece {
    Character(char),
    /// From `\uXXXX`. It may be half of a surrogate pair.
    Unit(u16),
    Nothing,
    Malformed,
}

fn text(input: &str, ends: fn(char) -> bool) -> IResult<&str, Text> {
    let digits = take_while_m_n(4, 4, |c: char| c.is_ascii_hexdigit());
    let unit = digits.map_res(|digits| u16::from_str_radix(digits, 16));
    let escaped = anychar.map(|c| match c {
        't' => Piece::Character('\t'),
        'n' => Piece::Character('\n'),
        'r' => Piece::Character('\r'),
        'f' => Piece::Character('\x0c'),
        'u' => Piece::Malformed,
        other => Piece::Character(other),
    });
    let piece = alt((
        value(Piece::Nothing, continuation),
        preceded(tag("\\u"), unit).map(Piece::Unit),
        preceded(char('\\'), escaped),
        satisfy(|c| !is_line_end(c) && !ends(c)).map(Piece::Character),
    ));
    let add = |units: Option<Vec<u16>>, piece| {
        let mut units = units?;
        match piece {
            Piece::Character(c) => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
            Piece::Unit(unit) => units.push(unit),
            Piece::Nothing => {}
            Piece::Malformed => return None,
        }
        Some(units)
    };
    fold_many0(piece, || Some(Vec::new()), add)
        .map(|units| String::from_utf16(&units?).ok())
        .parse(input)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pairs(bytes: impl AsRef<[u8]>) -> Vec<Result<(String, String), String>> {
        let lines = read("p", bytes.as_ref(), &mut Findings::default()).into_iter();
        let pair = |it: Property| (it.name, it.value);
        lines
            .map(|line| line.map(pair).map_err(|fault| fault.to_string()))
            .collect()
    }

    fn one(name: &str, value: &str) -> Vec<Result<(String, String), String>> {
        vec![Ok((name.into(), value.into()))]
    }

    #[test]
    fn every_separator_and_line_end_gives_the_same_pair() {
        for text in [
            "a.b=c d",
            "a.b : c d\r\n",
            "\u{feff}# note\r! more\r\t a.b\tc d\r",
            "a.\\\n   b \\\r\n = c \\\n\t d\\",
            "# a comment is not continued \\\na.b=c\\u0020d",
        ] {
            assert_eq!(pairs(text), one("a.b", "c d"), "{text:?}");
        }
    }

    #[test]
    fn bytes_are_latin_1_and_escapes_may_form_surrogate_pairs() {
        assert_eq!(pairs(b"a.b=\xe9\\ud83d\\ude00\\\\"), one("a.b", "é😀\\"));
    }

    #[test]
    fn a_faulty_line_is_placed_but_not_shown() {
        for line in ["a.b=hunter2\\users", "hunter2\";", "MIIEhunter2"] {
            let fault = pairs(format!("acks=1\n{line}")).remove(1).unwrap_err();
            assert!(
                fault.contains("p:2:1") && !fault.contains("hunter2"),
                "{fault}"
            );
        }
    }

    #[test]
    fn lines_are_counted_whatever_ends_them() {
        for end in ["\n", "\r\n", "\r"] {
            let text = ["acks=1", "", "a.b=\\u", "retries=1"].join(end);
            let fault = pairs(text).remove(1).unwrap_err();
            assert!(
                fault.contains("p:3:1") && !fault.contains("retries"),
                "{fault}"
            );
        }
    }

    fn stored(text: &str) -> String {
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
            Ok(byte) if byte.is_ascii_punctuation() => format!("\\{}\\\n  ", char::from(byte)),
            _ => format!("\\u{unit:04X}"),
        };
        text.encode_utf16().map(escape).collect()
    }

    proptest! {
        #![proptest_config(crate::testing::properties(256))]

        #[test]
        fn what_is_stored_is_read_back(
            all in prop::collection::vec(("[a-z]{1,6}\\.[a-z]{1,6}", any::<String>()), 0..5),
        ) {
            let line = |(name, value): &(String, String)| format!("{name}={}\n", stored(value));
            let text: String = all.iter().map(line).collect();
            prop_assert_eq!(pairs(text), all.into_iter().map(Ok).collect::<Vec<_>>());
        }

        #[test]
        fn no_text_gives_more_entries_than_lines(text in "[a.=: #!\\\\u0d8é\t\r\n]{0,60}") {
            prop_assert!(pairs(&text).len() <= text.split(['\r', '\n']).count());
        }
    }
}
