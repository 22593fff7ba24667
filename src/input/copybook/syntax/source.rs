//! Finds the code in fixed-form and free-form lines: no margins, no comments, continuations joined.

use std::ops::Range;

use super::clause::starts_clause;
use crate::input::copybook::CopybookError;

const SEQUENCE_COLUMNS: usize = 6;
const CODE_COLUMNS: usize = 72;
const IDENTIFICATION_COLUMNS: usize = 8;
/// Some transfers end a text file with this character.
const END_OF_FILE: char = '\u{1a}';

#[derive(Default)]
pub struct Source {
    pub code: String,
    /// Where each piece starts in the code, and in the text.
    origins: Vec<(usize, usize)>,
}

/// A part of a line, and where it starts in the text.
#[derive(Clone, Copy)]
struct Piece<'a> {
    start: usize,
    text: &'a str,
}

impl Piece<'_> {
    fn after(self, bytes: usize) -> Self {
        Self {
            start: self.start + bytes,
            text: &self.text[bytes..],
        }
    }

    fn trim_start(self) -> Self {
        self.after(self.text.len() - self.text.trim_start().len())
    }

    fn range(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

enum Line<'a> {
    Comment,
    Code(Piece<'a>),
    Continuation(Piece<'a>),
    /// An entry behind an asterisk in the sequence area, which a compiler would not take for a comment.
    Doubtful,
}

impl Source {
    pub fn new(text: &str, faults: &mut Vec<CopybookError>) -> Self {
        let is_free_form = is_free_form(text);
        let mut source = Self::default();
        let mut open_quote = None;
        for line in lines(text) {
            let line = without_identification(line, is_free_form);
            match classify(line, is_free_form, source.awaits_picture()) {
                Line::Comment => {}
                Line::Code(code) => {
                    source.code.push('\n');
                    open_quote = source.append(code, None);
                }
                Line::Continuation(code) => open_quote = source.join(code, open_quote),
                Line::Doubtful => faults.push(CopybookError::new(
                    &line.range(),
                    "an asterisk before column 7 leaves in doubt whether this entry counts",
                    "move it to column 7 to make a comment, or replace it with a blank",
                )),
            }
        }
        source
    }

    /// The bytes of the text that a range of the code came from.
    pub fn locate(&self, code: Range<usize>) -> Range<usize> {
        let origin = |at: usize| {
            let pieces = self.origins.partition_point(|&(start, _)| start <= at);
            let found = self.origins[..pieces].last();
            found.map_or(0, |&(code, text)| text + at - code)
        };
        match code.is_empty() {
            true => origin(code.start)..origin(code.start),
            false => origin(code.start)..origin(code.end - 1) + 1,
        }
    }

    /// A line that starts with an asterisk is a comment, unless it is a picture such as `**9.99`.
    fn awaits_picture(&self) -> bool {
        let end = self
            .code
            .floor_char_boundary(self.code.len().saturating_sub(CODE_COLUMNS));
        let mut words = self.code[end..].split_whitespace().rev();
        let last = words.find(|word| !word.eq_ignore_ascii_case("IS"));
        last.is_some_and(|word| {
            ["PIC", "PICTURE"]
                .iter()
                .any(|it| word.eq_ignore_ascii_case(it))
        })
    }

    fn join(&mut self, code: Piece, open_quote: Option<char>) -> Option<char> {
        let code = code.trim_start();
        match open_quote {
            Some(quote) if code.text.starts_with(quote) => self.append(code.after(1), open_quote),
            _ => self.append(code, open_quote),
        }
    }

    /// Returns the quote of a literal that the piece leaves open.
    fn append(&mut self, piece: Piece, mut open_quote: Option<char>) -> Option<char> {
        let mut code = piece.text;
        for (at, character) in piece.text.char_indices() {
            match open_quote {
                Some(quote) if character == quote => open_quote = None,
                None if matches!(character, '\'' | '"') => open_quote = Some(character),
                None if piece.text[at..].starts_with("*>") => {
                    code = &piece.text[..at];
                    break;
                }
                _ => {}
            }
        }
        self.origins.push((self.code.len(), piece.start));
        self.code.push_str(code.trim_end());
        open_quote
    }
}

fn lines(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let ends = ['\n', '\r', '\u{85}', '\u{c}'];
    let body = text.trim_start_matches('\u{feff}');
    let mut next = text.len() - body.len();
    let lines = body.split_inclusive(ends).map(move |line| {
        let start = next;
        next += line.len();
        let text = line.trim_end_matches(|it: char| it.is_whitespace() || it == END_OF_FILE);
        Piece { start, text }
    });
    lines.filter(|line| !line.text.is_empty())
}

fn split_columns(line: &str, columns: usize) -> (&str, &str) {
    let found = line.char_indices().nth(columns);
    line.split_at(found.map_or(line.len(), |(at, _)| at))
}

fn is_level(word: &str) -> bool {
    word.len() <= 2 && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the text starts with a level number and a name.
fn starts_entry(text: &str) -> bool {
    let mut words = text.split_whitespace();
    let is_name = |word: &str| word.contains(char::is_alphabetic) && !word.starts_with(['*', '/']);
    words.next().is_some_and(is_level) && words.next().is_some_and(is_name)
}

fn has_entry_in_margin(line: &str) -> bool {
    let (margin, rest) = split_columns(line, SEQUENCE_COLUMNS);
    let has_margin = !margin.trim().is_empty() && !rest.starts_with(['*', '/']);
    has_margin && starts_entry(line)
}

/// The first six columns hold either code or sequence numbers. The entries decide, by majority.
fn is_free_form(text: &str) -> bool {
    let vote = |line: Piece| match split_columns(line.text, SEQUENCE_COLUMNS) {
        (margin, _) if margin.contains('\t') => 0,
        _ if has_entry_in_margin(line.text) => 1,
        (margin, rest) if !margin.trim().is_empty() && !margin.contains('*') => {
            -i64::from(starts_entry(rest))
        }
        _ => 0,
    };
    lines(text).map(vote).sum::<i64>() > 0
}

/// A compiler ignores columns 73 to 80, but copybooks kept elsewhere let code run into them.
/// Cutting such code could turn COMP-3 into COMP, so only what cannot be code is dropped.
fn without_identification(line: Piece<'_>, is_free_form: bool) -> Piece<'_> {
    let is_sequence = |word: &str| {
        word.len() == IDENTIFICATION_COLUMNS && word.bytes().all(|byte| byte.is_ascii_digit())
    };
    // Tabs and a cut margin move the sequence number out of its columns.
    if let Some((code, last)) = line.text.rsplit_once("  ")
        && is_sequence(last)
        && (code.trim_end().ends_with('.') || line.text.len() >= CODE_COLUMNS)
    {
        return Piece { text: code, ..line };
    }
    let (code, tail) = split_columns(line.text, CODE_COLUMNS);
    let splits_word =
        !code.ends_with(char::is_whitespace) && !tail.starts_with(char::is_whitespace);
    let width = tail.chars().count();
    let is_code = if is_sequence(tail) {
        false
    } else if code.trim_end().ends_with('.') {
        tail.ends_with('.') && (splits_word || starts_entry(tail))
    } else {
        is_free_form
            || tail.ends_with('.')
            || width > IDENTIFICATION_COLUMNS
            || (splits_word && width < IDENTIFICATION_COLUMNS)
            || tail.split_whitespace().any(starts_clause)
            || code
                .split_whitespace()
                .last()
                .is_some_and(|word| word.eq_ignore_ascii_case("PIC"))
            || line.text.contains('\t')
    };
    let text = if is_code { line.text } else { code };
    Piece { text, ..line }
}

fn classify(line: Piece<'_>, is_free_form: bool, awaits_picture: bool) -> Line<'_> {
    let (margin, rest) = split_columns(line.text, SEQUENCE_COLUMNS);
    let is_numbered =
        margin.len() == SEQUENCE_COLUMNS && margin.bytes().all(|it| it.is_ascii_digit());
    let is_margin_code = !is_numbered
        && !margin.trim().is_empty()
        && (is_free_form
            || margin.contains('\t')
            || has_entry_in_margin(line.text)
            || line
                .text
                .split_whitespace()
                .next()
                .is_some_and(starts_clause)
            || margin.trim_start().starts_with(['*', '>', '$']));
    if is_margin_code || margin.contains('\t') {
        let hides_entry = rest.starts_with(' ') && starts_entry(rest) && !margin.contains("*>");
        return match as_code(line, awaits_picture) {
            Line::Comment if hides_entry && !is_free_form && !margin.contains('\t') => {
                Line::Doubtful
            }
            line => line,
        };
    }
    let area = line.after(margin.len());
    match rest.as_bytes() {
        [] | [b'*' | b'/', ..] | [b'D' | b'd'] | [b'D' | b'd', b' ', ..] => Line::Comment,
        [b'-', ..] => Line::Continuation(area.after(1)),
        _ => as_code(area, awaits_picture),
    }
}

fn as_code(piece: Piece<'_>, awaits_picture: bool) -> Line<'_> {
    let code = piece.trim_start();
    let starts_with = |prefix: &str| {
        let start = code.text.get(..prefix.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    let is_listing_control = ["EJECT", "SKIP1", "SKIP2", "SKIP3"].iter().any(|word| {
        code.text
            .trim_end()
            .trim_end_matches('.')
            .eq_ignore_ascii_case(word)
    });
    let is_comment = code.text.is_empty()
        || (starts_with("*") && !awaits_picture)
        || is_listing_control
        || [
            "TITLE '",
            "TITLE \"",
            ">>SOURCE",
            ">> SOURCE",
            "$SET SOURCEFORMAT",
        ]
        .into_iter()
        .any(starts_with);
    if is_comment {
        Line::Comment
    } else {
        Line::Code(code)
    }
}
