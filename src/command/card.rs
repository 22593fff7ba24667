//! Reads control cards, and the cards that they include.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::cursor::{Cursor, Medium, Piece};
use super::exception::Exception;
use super::scanner::{Scanner, Typed, masked_source};
use super::source::{Source, Span};
use super::symbols::resolve_path;
use super::{CardDecoder, deck};

/// For all cards of a job together, so that includes cannot multiply it.
const MAX_BYTES: usize = 4 << 20;
const MAX_CARDS: usize = 4096;
const MAX_DEPTH: usize = 32;
const RECORD_LENGTH: usize = 80;

impl Scanner<'_> {
    /// Reads the card that the `@` at the cursor names.
    pub(super) fn include(&mut self, cursor: &mut Cursor) {
        let is_argument = cursor.starts_argument();
        let at = cursor.take(1);
        // An argument with blanks is either one file's name or a string of commands.
        let name = if is_argument && Path::new(cursor.rest()).exists() {
            Ok((cursor.rest().to_owned(), cursor.take_rest()))
        } else {
            Typed::read(cursor).map(|typed| (typed.text, typed.outer))
        };
        let read = name.and_then(|(name, span)| {
            let span = at.through(&span);
            self.scan_card(&name, &span)
                .map_err(|exception| exception.at(&span))
        });
        if let Err(exception) = read {
            self.script.lose(exception);
        }
    }

    fn scan_card(&mut self, name: &str, span: &Span) -> Result<(), Exception> {
        let (label, identity, bytes) = match name {
            "" => {
                return Err(Exception::new("no card is named after this @")
                    .fix("write @FILE without a blank, or @- for standard input"));
            }
            "-" => {
                if let Some(first) = self.script.card_on_standard_input.replace(span.clone()) {
                    return Err(Exception::new("standard input can be read only once")
                        .also(&first, "it is read here")
                        .fix("put one of the cards in a file"));
                }
                let label = "standard input".to_owned();
                let bytes = self.read(Ok(io::stdin()), &label)?;
                (label, PathBuf::new(), bytes)
            }
            _ => {
                let path = self.locate(name, span)?;
                let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
                self.admit(&identity)?;
                let label = path.display().to_string();
                let bytes = self.read(File::open(&path), &label)?;
                self.script.cards.push(path);
                (label, identity, bytes)
            }
        };
        let text = match &self.options.card_decoder {
            Some(decoder) => decode_records(&bytes, decoder, &label)?,
            None => decode_text(bytes, &label)?,
        };
        let source = masked_source(label, text);
        let lines = deck::command_lines(&source, self.options.columns, &mut self.script);
        let pieces: Vec<_> = lines
            .into_iter()
            .map(|line| Piece::new(&source, line))
            .collect();
        self.open_cards.push(identity);
        self.scan(Cursor::new(&source, &pieces, Medium::Card));
        self.open_cards.pop();
        Ok(())
    }

    /// A plain name is relative to the card that holds it; a DD name is not.
    fn locate(&self, name: &str, span: &Span) -> Result<PathBuf, Exception> {
        let path = resolve_path(name, self.environment)?;
        Ok(match Path::new(span.label()).parent() {
            Some(folder) if path == Path::new(name) => folder.join(path),
            _ => path,
        })
    }

    fn admit(&self, identity: &Path) -> Result<(), Exception> {
        let problem = if self.open_cards.iter().any(|open| open == identity) {
            return Err(Exception::new("this card includes itself, in a cycle")
                .rule("a card may include any card that is not being read")
                .fix("remove this @, and move what both cards need into a third"));
        } else if self.open_cards.len() >= MAX_DEPTH {
            format!("cards are nested more than {MAX_DEPTH} deep")
        } else if self.script.cards.len() >= MAX_CARDS {
            format!("more than {MAX_CARDS} cards are read")
        } else {
            return Ok(());
        };
        Err(Exception::new(problem).fix("merge some of the cards"))
    }

    fn read(&mut self, card: io::Result<impl Read>, label: &str) -> Result<Vec<u8>, Exception> {
        let mut bytes = Vec::with_capacity(8 << 10);
        let room = MAX_BYTES.saturating_sub(self.card_bytes);
        let read = card.and_then(|card| card.take(room as u64 + 1).read_to_end(&mut bytes));
        self.card_bytes += bytes.len();
        if let Err(error) = read {
            let fix = if label.contains('%') {
                "symbols are not replaced in a card's name; use @DD:NAME and the variable DD_NAME"
            } else {
                "check its name; on a card, a name is relative to that card's folder"
            };
            return Err(Exception::new(format!("cannot read the card {label}: {error}")).fix(fix));
        }
        if bytes.len() > room {
            let limit = MAX_BYTES >> 20;
            return Err(Exception::new(format!(
                "with {label}, the cards are larger than {limit} MiB"
            ))
            .fix("if this is the data, give it with -IF; a glob can stand for many files"));
        }
        Ok(bytes)
    }
}

/// The faults here quote nothing of the card: in the wrong encoding, a password cannot be found.
fn decode_text(bytes: Vec<u8>, label: &str) -> Result<String, Exception> {
    let fix = "save it as UTF-8; for 80-byte EBCDIC records, add --card-encoding IBM037";
    let not_text = |before: &[u8]| {
        let source = Source::new(label, String::from_utf8_lossy(before));
        let place = source.span(before.len()..before.len());
        Exception::new(format!("the card is not UTF-8 text at {place}")).fix(fix)
    };
    let text = String::from_utf8(bytes)
        .map_err(|error| not_text(&error.as_bytes()[..error.utf8_error().valid_up_to()]))?;
    if let Some(at) = text.find('\0') {
        return Err(not_text(&text.as_bytes()[..at]));
    }
    // Some transfers end a file with Ctrl-Z, and a lone CR would let a comment swallow commands.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn decode_records(bytes: &[u8], decoder: &CardDecoder, label: &str) -> Result<String, Exception> {
    let fix = "transfer the deck in binary; for a text file, leave out --card-encoding";
    if !bytes.len().is_multiple_of(RECORD_LENGTH) {
        let size = bytes.len();
        return Err(Exception::new(format!(
            "{label} has {size} bytes, which is no multiple of {RECORD_LENGTH}"
        ))
        .rule("--card-encoding reads fixed records of 80 bytes, without line ends")
        .fix(fix));
    }
    let mut text = String::new();
    for (index, record) in bytes.chunks(RECORD_LENGTH).enumerate() {
        let line = decoder(record).and_then(|line| {
            match line.find(|c: char| c.is_control() && c != '\t') {
                Some(_) => Err("it holds control characters".to_owned()),
                None => Ok(line),
            }
        });
        let line = line.map_err(|reason| {
            Exception::new(format!(
                "record {} of {label} is not text: {reason}",
                index + 1
            ))
            .fix(fix)
        })?;
        text.push_str(&line);
        text.push('\n');
    }
    Ok(text)
}
