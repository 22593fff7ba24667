//! Finds the commands on a card, among comments, JCL and sequence numbers.
//! `grammar/cards.ebnf` describes the same.

use std::ops::Range;

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_till};
use nom::character::complete::space1;
use nom::combinator::verify;
use nom::{IResult, Parser};

use super::Columns;
use super::exception::Exception;
use super::script::Script;
use super::source::{Source, Span};
use super::syntax::{is_blank, is_dash, put_opening};

const TEXT_COLUMNS: usize = 72;
const NUMBER_COLUMNS: usize = 8;
const TAB_WIDTH: usize = 8;

/// A line that is not blank, without its trailing blanks.
#[derive(Clone, Copy)]
struct Line<'a> {
    start: usize,
    text: &'a str,
}

/// The ranges of `source` that hold commands, at most one for each line.
pub(super) fn command_lines(
    source: &Source,
    columns: Columns,
    script: &mut Script,
) -> Vec<Range<usize>> {
    let lines = lines(source.text());
    let deck = find_deck(source, &lines).unwrap_or_else(|exception| {
        script.lose(exception);
        &[]
    });
    let commands: Vec<_> = deck
        .iter()
        .copied()
        .filter(|line| !line.is_comment())
        .collect();
    let is_numbered = match columns {
        Columns::Detect => detect_numbers(source, &lines, &commands, script),
        Columns::Numbered => true,
        Columns::Whole => false,
    };
    let mut range = |line: &Line| {
        let mut text = line.text;
        if is_numbered && let Some(at) = line.column_73() {
            if columns == Columns::Numbered && line.loses_text_from(at) {
                let exception = Exception::new("--columns 72 would cut this text")
                    .fix("end the line by column 72 and go on in the next, or use --columns 80");
                script.lose(exception.at(&line.span_from(source, at)));
            } else if columns == Columns::Numbered || line.number().is_some() {
                text = text[..at].trim_end_matches(is_blank);
            }
        }
        line.start..line.start + text.len()
    };
    commands.iter().map(&mut range).collect()
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut next = 0;
    let lines = text.split_inclusive('\n').map(|line| {
        let start = next;
        next += line.len();
        let text = line.trim_end_matches(is_blank);
        Line { start, text }
    });
    lines.filter(|line| !line.text.is_empty()).collect()
}

impl<'a> Line<'a> {
    fn is_comment(&self) -> bool {
        let text = self.text.trim_start_matches(is_blank);
        text.starts_with(['*', '#']) || text.starts_with("//*")
    }

    /// An indented `/*.txt` is a glob, not the end.
    fn ends_deck(&self) -> bool {
        self.text.starts_with("/*") || self.text.trim_start_matches(is_blank) == "/*"
    }

    fn is_jcl(&self) -> bool {
        self.text.starts_with("//") && !self.is_comment()
    }

    fn span_from(&self, source: &Source, offset: usize) -> Span {
        source.span(self.start + offset..self.start + self.text.len())
    }

    /// The offset of column 73. Tabs count to the next tab stop, unless the line has 80
    /// characters as it is.
    fn column_73(&self) -> Option<usize> {
        let is_full = self.text.chars().count() == TEXT_COLUMNS + NUMBER_COLUMNS;
        let mut column = 0;
        self.text.char_indices().find_map(|(at, c)| {
            let is_there = column >= TEXT_COLUMNS;
            column += if c == '\t' && !is_full {
                TAB_WIDTH - column % TAB_WIDTH
            } else {
                1
            };
            is_there.then_some(at)
        })
    }

    /// Columns 73 to 80, if the line ends there with what looks like a sequence number.
    fn number(&self) -> Option<&'a str> {
        let has_digits = self
            .text
            .bytes()
            .rev()
            .take_while(u8::is_ascii_digit)
            .nth(1)
            .is_some();
        let field = &self.text[has_digits.then(|| self.column_73())??..];
        let is_name = |c: char| c.is_ascii_alphanumeric() || "@#$".contains(c);
        (field.len() == NUMBER_COLUMNS && field.chars().all(is_name)).then_some(field)
    }

    fn before_number(&self) -> &'a str {
        &self.text[..self.text.len() - self.number().map_or(0, str::len)]
    }

    /// Whether a cut at `at` would split a word, or drop more than columns 73 to 80.
    fn loses_text_from(&self, at: usize) -> bool {
        let (kept, dropped) = self.text.split_at(at);
        let splits = !kept.ends_with(is_blank) && !dropped.starts_with(is_blank);
        dropped.chars().count() > NUMBER_COLUMNS || (splits && self.number().is_none())
    }
}

/// Whether to drop sequence numbers. Doubt is an exception, and the answer then only a guess.
fn detect_numbers(source: &Source, all: &[Line], commands: &[Line], script: &mut Script) -> bool {
    let numbered: Vec<_> = commands
        .iter()
        .filter_map(|line| Some((line, line.number()?)))
        .collect();
    let Some(&(first, number)) = numbered.first() else {
        return false;
    };
    let unnumbered = commands.iter().find(|line| line.number().is_none());
    let ascends = |a: &str, b: &str| a.to_ascii_uppercase() < b.to_ascii_uppercase();
    let out_of_order = numbered
        .windows(2)
        .find(|pair| !ascends(pair[0].1, pair[1].1));
    let is_set_apart = first.before_number().ends_with("  ")
        && number
            .trim_start_matches(|c: char| !c.is_ascii_digit())
            .starts_with("00");
    let has_company = || all.iter().filter_map(Line::number).nth(1).is_some();
    let place = |line: &Line| line.span_from(source, line.before_number().len());
    let doubt =
        Exception::new("columns 73 to 80 may hold a sequence number or a value").at(&place(first));
    let doubt = match (unnumbered, out_of_order) {
        (None, None) if is_set_apart || has_company() => return true,
        // In free form, a long word can happen to end in column 80.
        (Some(_), _) if numbered.len() == 1 && !first.before_number().ends_with(is_blank) => {
            return false;
        }
        (Some(line), _) => doubt.also(&line.span_from(source, 0), "this line has none"),
        (_, Some(pair)) => doubt.also(&place(pair[1].0), "this one does not ascend"),
        (None, None) => doubt,
    };
    script.lose(
        doubt
            .rule("they are dropped when every line holds an ascending number there")
            .fix("add --columns 72 to drop them, or --columns 80 to keep them"),
    );
    numbered.len() > 1
}

/// `//SYSIN DD *` or `DD DATA`, giving what follows.
fn deck_statement(input: &str) -> IResult<&str, (), ()> {
    let is_sysin = |name: &str| {
        name.rsplit('.')
            .next()
            .is_some_and(|last| last.eq_ignore_ascii_case("SYSIN"))
    };
    let name = verify(take_till(is_blank), is_sysin);
    let in_stream = alt((tag("*"), tag_no_case("DATA")));
    (
        tag("//"),
        name,
        space1,
        tag_no_case("DD"),
        space1,
        in_stream,
    )
        .map(drop)
        .parse(input)
}

/// The lines of the deck, which may stand alone or inside a JCL job.
fn find_deck<'a>(source: &Source, lines: &'a [Line<'a>]) -> Result<&'a [Line<'a>], Exception> {
    let first = lines.iter().find(|line| !line.is_comment());
    let Some(first) = first.filter(|line| line.is_jcl()) else {
        let deck = until(lines, Line::ends_deck);
        return refuse_block_comment(source, &lines[deck.len()..]).map(|()| deck);
    };
    let mut decks = Vec::new();
    let mut rest = lines;
    while let Some((statement, after)) = rest.split_first() {
        rest = after;
        if let Ok((options, ())) = deck_statement(statement.text) {
            let deck = match own_delimiter(options) {
                Some(delimiter) => until(rest, |line| line.text.starts_with(delimiter)),
                None => until(rest, |line| line.ends_deck() || line.is_jcl()),
            };
            rest = &rest[deck.len()..];
            decks.push((statement.span_from(source, 0), deck, rest));
        }
    }
    // Other steps of the job have decks too, for IDCAMS or SORT.
    if decks.iter().any(|(_, deck, _)| holds_commands(deck)) {
        decks.retain(|(_, deck, _)| holds_commands(deck));
    }
    match decks.as_slice() {
        [(_, deck, rest)] => refuse_block_comment(source, rest).map(|()| *deck),
        [] => Err(Exception::new("this JCL holds no deck")
            .at(&first.span_from(source, 0))
            .rule("kput reads the lines after //SYSIN DD *, and does not run JCL")
            .fix("put the commands after //SYSIN DD *, or name the file that holds them")),
        [(one, ..), (another, ..), ..] => Err(Exception::new("this JCL holds more than one deck")
            .at(another)
            .also(one, "the first")
            .fix("put each deck in a file of its own, or join them with -STEP")),
    }
}

/// In other languages `/*` opens a comment. Here it would drop the commands after it.
fn refuse_block_comment(source: &Source, after_deck: &[Line]) -> Result<(), Exception> {
    let dropped = until(after_deck, |line| line.text.starts_with("//"));
    let closes = |line: &Line| line.text.split(is_blank).any(|word| word.ends_with("*/"));
    match dropped {
        [end, ..] if end.ends_deck() && dropped.iter().any(closes) => {
            Err(Exception::new("/* ends the deck, and starts no comment")
                .at(&end.span_from(source, 0))
                .fix("start each line of a comment with * or #"))
        }
        _ => Ok(()),
    }
}

fn until<'a>(lines: &'a [Line<'a>], is_end: impl Fn(&Line<'a>) -> bool) -> &'a [Line<'a>] {
    &lines[..lines.iter().position(is_end).unwrap_or(lines.len())]
}

/// The `$$` of `,DLM=$$`.
fn own_delimiter(options: &str) -> Option<&str> {
    let options = options.split(is_blank).next()?;
    let value = options
        .split(',')
        .find_map(|option| super::syntax::strip_prefix_any_case(option, "DLM="))?;
    Some(value.trim_matches('\'')).filter(|delimiter| !delimiter.is_empty())
}

fn holds_commands(deck: &[Line]) -> bool {
    let mut texts = deck
        .iter()
        .filter(|line| !line.is_comment())
        .map(|line| line.before_number().trim_start());
    let first = texts.find(|text| !text.is_empty());
    first.is_some_and(|text| {
        text.starts_with(|c| is_dash(c) || c == '@') || put_opening(text).is_ok()
    })
}
