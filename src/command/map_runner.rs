//! The forms in which map-runner scripts hold an adapter string: `-OAKAFKAn` and `PUT(...)`.

use super::cursor::{Cursor, Piece};
use super::exception::Exception;
use super::mistakes::{curled, unclosed_quote};
use super::scanner::{Call, Item, Scanner};
use super::script::{Form, MapRunner};
use super::source::Span;
use super::syntax::{self, CURLED_QUOTES, QUOTES, is_blank};

const STRING_QUOTES: [char; 3] = ['\'', '"', '`'];

impl Scanner<'_> {
    pub(super) fn output_card(&mut self, cursor: &mut Cursor) {
        let word = cursor.short_word();
        let name = word.split(STRING_QUOTES).next().unwrap_or_default();
        let span = cursor.take(name.len());
        let card = syntax::whole(syntax::output_card, name).filter(|&(number, ..)| number > 0);
        let string = self.adapter_string(cursor);
        if let Some((number, retry, rollback)) = card {
            let facts = MapRunner {
                form: Form::OutputCard(number),
                span,
                retry,
                rollback,
                data: None,
            };
            self.call(facts, string.0);
        } else {
            let exception = Exception::new("this output card cannot be read")
                .rule("-OAKAFKA takes a card number from 1, then Rcount:seconds for retries and B for rollback")
                .fix("write it as in: -OAKAFKA1R3:5B '-SRV broker:9092 -TP test'");
            self.script.lose(exception.at(&span));
        }
        self.scan_string(cursor, &string.1);
    }

    /// The place of the string, and its pieces if it is quoted. Without quotes, which the shell
    /// has usually taken, its commands simply follow.
    fn adapter_string<'c>(&mut self, cursor: &mut Cursor<'c>) -> (Span, Vec<Piece<'c>>) {
        cursor.skip_blanks();
        let start = *cursor;
        if !start.rest().starts_with(STRING_QUOTES) {
            return (start.span(start.rest().len()), Vec::new());
        }
        let enclosed = cursor.take_enclosed().filter(|_| cursor.at_word_end());
        // Scripts also leave the quotes inside a string undoubled.
        let pieces = enclosed.or_else(|| {
            *cursor = start;
            cursor.take_between_outer_quotes()
        });
        if pieces.is_none() {
            let exception = curled(start.rest()).unwrap_or_else(|| {
                Exception::new("this adapter string is not closed")
                    .fix("end it with a quote and a blank; inside it, use the other kind of quote")
            });
            self.script.lose(exception.at(&cursor.take(1)));
        }
        (
            start.span(0).through(&cursor.span(0)),
            pieces.unwrap_or_default(),
        )
    }

    pub(super) fn put(&mut self, cursor: &mut Cursor) {
        let opening = syntax::put_opening(cursor.rest()).map_or(0, |(_, opening)| opening.len());
        let span = cursor.take(opening);
        let mut pieces = Vec::new();
        let read = put_string(cursor).and_then(|string| {
            pieces = string;
            put_data(cursor)
        });
        match read {
            Ok(data) => {
                let string = span.through(&cursor.span(0));
                let facts = MapRunner {
                    form: Form::Put,
                    span,
                    retry: None,
                    rollback: false,
                    data,
                };
                self.call(facts, string);
                self.scan_string(cursor, &pieces);
            }
            Err(exception) => {
                let rule =
                    "the form is PUT(\"KAFKA\",\"commands\") or PUT(\"KAFKA\",\"commands\",data)";
                cursor.skip_blanks();
                let place = cursor.span(cursor.rest().len().min(1));
                self.script.lose(exception.rule(rule).at(&place));
                // What follows may be the data.
                let mut rest = cursor.take_all();
                if let Some(first) = rest.text().chars().next().filter(|c| !c.is_alphanumeric()) {
                    rest = rest.after(first.len_utf8());
                }
                rest.mask();
                // The string may be cut short, so it is read only to mask its secrets.
                let (items, faults) = (self.items.len(), self.script.exceptions.len());
                self.scan_string(cursor, &pieces);
                self.items.truncate(items);
                self.script.exceptions.truncate(faults);
            }
        }
    }

    fn call(&mut self, facts: MapRunner, string: Span) {
        let depth = self.open_cards.len();
        self.items.push(Item::Call(Call {
            facts,
            string,
            depth,
        }));
    }

    fn scan_string<'c>(&mut self, outer: &Cursor<'c>, pieces: &'c [Piece<'c>]) {
        self.in_adapter_string = true;
        self.scan(outer.over(pieces));
        self.in_adapter_string = false;
    }
}

/// `"KAFKA", "commands"`, giving the commands.
fn put_string<'c>(cursor: &mut Cursor<'c>) -> Result<Vec<Piece<'c>>, Exception> {
    let before = *cursor;
    if !joined(&put_argument(cursor)?)
        .trim()
        .eq_ignore_ascii_case("KAFKA")
    {
        *cursor = before;
        return Err(
            Exception::new("this PUT is for another adapter").fix("kput takes only \"KAFKA\"")
        );
    }
    if !cursor.accept(',') {
        return Err(Exception::new("a comma is missing here")
            .fix("write the commands as the second argument"));
    }
    put_argument(cursor)
}

/// `[, data])`, giving the data if it is a literal.
fn put_data(cursor: &mut Cursor) -> Result<Option<String>, Exception> {
    let mut data = None;
    if cursor.accept(',') {
        cursor.skip_blanks();
        let (start, rest) = (cursor.span(0), cursor.rest());
        if rest.starts_with(QUOTES) || rest.starts_with(CURLED_QUOTES) {
            let mut line = *cursor;
            let pieces = put_argument(&mut line)?;
            if pieces.len() > 1 {
                return Err(Exception::new(
                    "the data of this PUT is broken over lines or arguments",
                )
                .fix("keep it on one line, or give it on standard input"));
            }
            *cursor = line;
            data = Some(joined(&pieces));
        } else {
            let name = rest
                .split([')', '(', '+', ',', '"'])
                .next()
                .unwrap_or_default();
            if name.chars().all(is_blank) {
                return Err(Exception::new("the data of this PUT is missing")
                    .fix("write a literal in quotes, or a name that stands for the input"));
            }
            cursor.take(name.len());
            let is_number = name
                .trim()
                .chars()
                .all(|c| c.is_ascii_digit() || "-.".contains(c));
            data = is_number.then(|| name.trim().to_owned());
        }
        if data.is_some() {
            start.through(&cursor.span(0)).mask();
        }
    }
    if cursor.accept(')') {
        Ok(data)
    } else {
        Err(Exception::new("this PUT should end here, with a )").fix(
            "kput evaluates no map rules; for a part that varies, write %NAME% inside the string",
        ))
    }
}

fn put_argument<'c>(cursor: &mut Cursor<'c>) -> Result<Vec<Piece<'c>>, Exception> {
    cursor.skip_blanks();
    let rest = cursor.rest();
    if !rest.starts_with(QUOTES) {
        return Err(curled(cursor.short_word()).unwrap_or_else(|| {
            Exception::new("text in quotes is missing here").fix(
                "in a shell, put the whole PUT(...) in single quotes, so that the double ones stay",
            )
        }));
    }
    cursor
        .take_enclosed()
        .ok_or_else(|| unclosed_quote(rest, false))
}

fn joined(pieces: &[Piece]) -> String {
    pieces.iter().map(Piece::text).collect()
}

/// The exception for a word before the first command, if that word is the name of a map.
pub(super) fn refuse_map(name: &Span, items: &[Item]) -> Option<Exception> {
    let source = name.source();
    let cards = items.iter().filter_map(|item| match item {
        Item::Call(call) if call.string.source() == source => match call.facts.form {
            Form::OutputCard(number) => Some((number, call)),
            Form::Put => None,
        },
        _ => None,
    });
    let words = |span: &Span| {
        span.masked_text()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let (mut run, mut load) = (String::from("RUNNER"), String::from("kput"));
    let mut done = name.range().start;
    for (number, call) in cards {
        let before = words(&source.span(done..call.facts.span.range().start));
        run += format!(" {before}").trim_end();
        run += &format!(" -OF{number} out{number}.dat");
        done = call.string.range().end;
        let string = words(&call.string);
        let string = string.trim_matches(STRING_QUOTES).replace('\'', "'\\''");
        load += &format!(
            " -IF{number} out{number}.dat {} '{string}'",
            call.facts.span.text()
        );
    }
    if done == name.range().start {
        name.text()
            .to_ascii_lowercase()
            .ends_with(".mmc")
            .then_some(())?;
        run += &format!(" {} -OF1 out1.dat", name.masked_text());
        load += " -IF1 out1.dat -OAKAFKA1 'COMMANDS'";
    } else if let Some(line) = source.text()[done..].lines().next() {
        run += format!(" {}", words(&source.span(done..done + line.len()))).trim_end();
    }
    Some(
        Exception::new("kput runs no maps")
            .at(name)
            .rule("deleting the map's name alone would send the map's input, not its output")
            .fix(format!(
                "let your map runner write a file, and load that file:\n  {run} && {load}"
            )),
    )
}
