//! The exceptions for common slips, and the search for what was meant.

use super::exception::Exception;
use super::syntax::{CURLED_QUOTES, is_curled_dash};
use super::table::{Group, Kind, Name};
use super::value::expectation;

/// The number of typing slips between two words, if they are few enough to suggest `known`.
pub(super) fn distance(word: &str, known: &str) -> Option<usize> {
    let allowed = 1 + known.len() / 6;
    if word.is_empty() || word.len().abs_diff(known.len()) > allowed {
        return None;
    }
    let slips = strsim::osa_distance(&word.to_ascii_uppercase(), &known.to_ascii_uppercase());
    (slips <= allowed).then_some(slips)
}

pub(super) fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // Among equals, a slip is likelier at the end of a word than at its start.
    let shared = |known: &str| {
        let pairs = word.bytes().zip(known.bytes());
        pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
    };
    let scored =
        known.filter_map(|each| Some((distance(word, each)?, usize::MAX - shared(each), each)));
    scored
        .min_by_key(|&(slips, start, _)| (slips, start))
        .map(|(.., each)| each)
}

/// The command that `word`, without its dash, misspells or abbreviates.
pub(super) fn nearest_name(word: &str) -> Option<Name> {
    let spellings = || Name::ALL.iter().flat_map(|name| name.spellings());
    let upper = word.to_ascii_uppercase();
    let abbreviated = || spellings().find(|each| word.len() >= 4 && each.starts_with(&upper));
    nearest(word, spellings())
        .or_else(abbreviated)
        .and_then(Name::find)
}

pub(super) fn did_you_mean(name: Name) -> String {
    let entry = name.entry();
    match entry.group {
        _ if entry.long == entry.short => format!("did you mean {name}?"),
        Group::Consumer | Group::Unsupported => format!("did you mean {name}?"),
        _ => format!("did you mean {name} ({})?", entry.long),
    }
}

/// The exception for a character that a word processor has put into `text`, if there is one.
pub(super) fn curled(text: &str) -> Option<Exception> {
    let (problem, fix) = text.chars().find_map(|c| match c {
        _ if is_curled_dash(c) => Some(("a word processor has curled this dash", "type it again as a plain -")),
        _ if CURLED_QUOTES.contains(&c) => Some((
            "a word processor has curled this quote",
            "type it again as a plain ' or \"; if it is part of the value, put plain quotes around the value",
        )),
        '\u{a0}' => Some(("a word processor has put a no-break space here", "type it again as a plain blank")),
        _ => None,
    })?;
    Some(
        Exception::new(problem)
            .rule("commands are written with plain dashes, quotes and blanks")
            .fix(fix),
    )
}

/// `rest` starts with the opening quote.
pub(super) fn unclosed_quote(rest: &str, is_on_card: bool) -> Exception {
    let curled_end = rest.find(CURLED_QUOTES).and_then(|at| curled(&rest[at..]));
    curled_end.unwrap_or_else(|| {
        Exception::new("this quote is not closed")
            .rule("a quote at a value's start opens it, and the same kind of quote closes it")
            .fix(if is_on_card {
                "close it on the same line; to go on in the next, end with a quote and a +"
            } else {
                "close it; a quote that is part of a value is doubled, inside quotes"
            })
    })
}

pub(super) fn missing_value(name: Name, is_on_command_line: bool) -> Exception {
    let entry = name.entry();
    let mut fix = format!("write its value after it, as in: {}", entry.example);
    if is_on_command_line && entry.kind == Kind::Text {
        fix.push_str(
            "\nif the value starts with $, the shell may have eaten it: use single quotes",
        );
    }
    Exception::new(format!("{name} has no value"))
        .rule(expectation(name))
        .fix(fix)
}
