//! Finds where a command's value starts and ends.

use crate::command::cursor::Cursor;
use crate::command::exception::Exception;
use crate::command::source::Span;
use crate::command::syntax::{self, CURLED_QUOTES, QUOTES, is_command, is_curled_dash, is_dash};
use crate::command::table::{Kind, Name};
use crate::command::{mistakes, value};

/// A value as typed, without its quotes.
pub(in crate::command) struct Typed {
    pub text: String,
    pub span: Span,
    /// With the quotes.
    pub outer: Span,
    /// It was an argument of its own, so a shell has been at it.
    pub is_argument: bool,
}

impl Typed {
    fn bare(text: &str, span: Span) -> Self {
        Self {
            text: text.to_owned(),
            outer: span.clone(),
            span,
            is_argument: false,
        }
    }

    /// Reads the quoted text or the word at the cursor.
    pub fn read(cursor: &mut Cursor) -> Result<Self, Exception> {
        text(cursor).map_err(|(Fault::Missing(exception) | Fault::Broken(exception, _))| exception)
    }
}

pub(super) enum Fault {
    Missing(Exception),
    /// With the text that was passed over.
    Broken(Exception, Span),
}

/// Reads the value of `name`. The cursor stands right behind the name.
pub(super) fn read(name: Name, name_span: &Span, cursor: &mut Cursor) -> Result<Typed, Fault> {
    let kind = name.entry().kind;
    let absent = || Typed::bare("", name_span.clone());
    if kind == Kind::Flag {
        return Ok(absent());
    }
    let is_free_text = !kind.is_closed() && kind != Kind::Servers;
    let argument = cursor
        .next_argument()
        .filter(|next| is_free_text || next.rest().is_empty());
    let mut ahead = argument.unwrap_or(*cursor);
    let is_there = argument.is_some() || ahead.skip_blanks();
    let word = argument.map_or_else(|| ahead.short_word(), |argument| argument.rest());

    if matches!(kind, Kind::Trace | Kind::Unused(_)) {
        let is_negative =
            kind != Kind::Trace && word.strip_prefix('-').is_some_and(starts_with_digit);
        if !is_there || (starts_item(&ahead) && !is_negative) {
            return Ok(absent());
        }
    } else if !is_there || is_command(word) {
        let exception = mistakes::missing_value(name, !cursor.is_on_card());
        return Err(Fault::Missing(exception.at(name_span)));
    }

    *cursor = ahead;
    if argument.is_some() {
        let span = cursor.take_rest();
        refuse_curled(word, &span)?;
        return Ok(Typed {
            is_argument: true,
            ..Typed::bare(word, span)
        });
    }
    match kind {
        _ if word.starts_with(QUOTES) => text(cursor),
        _ if kind == Kind::Servers || name == Name::Columns => list(cursor),
        _ if is_free_text => text(cursor),
        _ => match closed_length(kind, word) {
            Some(length) => Ok(Typed::bare(&word[..length], cursor.take(length))),
            None => text(cursor),
        },
    }
}

/// Whether what comes next is no value: a command, a card, a `PUT` or a continuation mark.
pub(super) fn starts_item(cursor: &Cursor) -> bool {
    cursor.rest().starts_with(|c| is_dash(c) || c == '@')
        || cursor.at_continuation()
        || syntax::put_opening(cursor.rest()).is_ok()
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

pub(super) fn can_be_glued(name: Name, rest: &str) -> bool {
    let kind = name.entry().kind;
    // A faulty number is still this command's value, and gets its exception.
    let is_checked_number = starts_with_digit(rest) && !matches!(kind, Kind::Unused(_));
    kind.is_closed() && (is_checked_number || closed_length(kind, rest).is_some())
}

/// The length of the closed value that `word` is, or starts with before it runs into a command.
fn closed_length(kind: Kind, word: &str) -> Option<usize> {
    let fits = |length: usize| value::closed(kind, &word[..length]).is_some();
    // A number that is out of range must not swallow the next command.
    let is_number = |length: usize| starts_with_digit(word) && word.find('-') == Some(length);
    let is_end =
        |&at: &usize| (fits(at) || is_number(at)) && super::names_at(&word[at..]).next().is_some();
    let mut before_names = word.match_indices('-').map(|(at, _)| at).filter(is_end);
    // No closed value is this long, and the word may have been cut.
    let is_whole = word.len() < 64 && fits(word.len());
    is_whole
        .then_some(word.len())
        .or_else(|| before_names.next())
}

fn text(cursor: &mut Cursor) -> Result<Typed, Fault> {
    if cursor.rest().starts_with(QUOTES) {
        return quoted(cursor);
    }
    let word = cursor.word();
    let span = cursor.take(word.len());
    refuse_curled(word, &span)?;
    Ok(Typed::bare(word, span))
}

/// Words that commas hold together, whatever blanks and line breaks stand around those.
fn list(cursor: &mut Cursor) -> Result<Typed, Fault> {
    let mut list = text(cursor)?;
    loop {
        let mut ahead = *cursor;
        let has_comma = ahead.accept(',');
        if !(has_comma || list.text.ends_with(',')) {
            return Ok(list);
        }
        if !ahead.skip_blanks() || starts_item(&ahead) {
            return Ok(list);
        }
        *cursor = ahead;
        let next = text(cursor)?;
        list.text.extend(has_comma.then_some(','));
        list.text.push_str(&next.text);
        list.span = list.span.through(&next.span);
        list.outer = list.outer.through(&next.outer);
    }
}

/// Quoted text, and on a card whatever `+` joins to it.
fn quoted(cursor: &mut Cursor) -> Result<Typed, Fault> {
    let first = cursor.span(0);
    let broken = |exception: Exception, at: Span| {
        let skipped = first.through(&at);
        Fault::Broken(exception.at(&at), skipped)
    };
    let mut text = String::new();
    let last = loop {
        let Ok((rest, part)) = syntax::quoted(cursor.rest()) else {
            let exception = mistakes::unclosed_quote(cursor.rest(), cursor.is_on_card());
            return Err(broken(exception, cursor.take_rest()));
        };
        text.push_str(&part);
        let span = cursor.take(cursor.rest().len() - rest.len());
        if !(cursor.is_on_card() && rest.trim_start() == "+") {
            break span;
        }
        let plus = cursor.take_rest();
        if !(cursor.skip_blanks() && cursor.rest().starts_with(QUOTES)) {
            let exception = Exception::new("no quoted text follows this +")
                .rule("a + after a closing quote joins the next line's quoted text to the value")
                .fix("start the next line with a quote, or remove the +");
            return Err(broken(exception, plus));
        }
    };
    if !cursor.at_word_end() {
        let exception = Exception::new("text follows a closing quote")
            .rule("inside quotes, a quote is written twice")
            .fix("put a blank after the closing quote, or double the quote");
        return Err(broken(exception, cursor.take(cursor.word().len())));
    }
    let outer = first.through(&last);
    let inner = outer.range().start + 1..outer.range().end - 1;
    let span = if text.is_empty() {
        outer.clone()
    } else {
        outer.source().span(inner)
    };
    Ok(Typed {
        outer,
        ..Typed::bare(&text, span)
    })
}

fn refuse_curled(word: &str, span: &Span) -> Result<(), Fault> {
    let is_curled_command = word
        .strip_prefix(is_curled_dash)
        .and_then(Name::find)
        .is_some();
    match mistakes::curled(word) {
        Some(exception) if is_curled_command || word.starts_with(CURLED_QUOTES) => {
            Err(Fault::Broken(exception.at(span), span.clone()))
        }
        _ => Ok(()),
    }
}
