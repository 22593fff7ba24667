//! Reports a word that is no command, and finds the next one without showing a secret.

use std::path::Path;

use super::{Scanner, command_name, names_at, values};
use crate::command::cursor::Cursor;
use crate::command::exception::Exception;
use crate::command::mistakes::{self, nearest, nearest_name};
use crate::command::secrets::{may_hold_secret, resembles_password_command};
use crate::command::syntax::{self, is_dash};
use crate::command::table::{Kind, Name};
use crate::command::usage::{Subcommand, Switch};

const FOR_A_FILE: &str = "write -IF FILE to load a file, and @FILE to read a control card";

impl Scanner<'_> {
    pub(super) fn recover(&mut self, cursor: &mut Cursor) {
        let word = cursor.short_word();
        let undashed = word.trim_start_matches(is_dash);
        let head = undashed
            .split(|c: char| !c.is_ascii_alphanumeric())
            .next()
            .unwrap_or_default();
        let dashes = word.len() - undashed.len();
        let near = nearest_name(head);
        let follows_secret = self.previous.is_some_and(may_hold_secret);
        let is_first = self.items.is_empty() && self.script.exceptions.is_empty();

        let is_name = dashes > 0 && !head.is_empty() && (near.is_some() || !follows_secret);
        let span = cursor.take(token_length(cursor));
        let (exception, hide) = if is_name {
            // Only a name that is clearly harmless may show its value.
            let glued = names_at(word).filter(|&(name, _)| may_hold_secret(name));
            let glued = glued
                .max_by_key(|&(_, length)| length)
                .filter(|_| near.is_none());
            let hide = near.is_none_or(may_hold_secret) || resembles_password_command(head);
            if hide {
                span.after(glued.map_or(dashes + head.len(), |(_, length)| length))
                    .mask();
            }
            (unknown(word, near), hide)
        } else {
            if follows_secret {
                span.mask();
            }
            if is_first && dashes == 0 {
                self.map_name = Some(span.clone());
            }
            let hide = follows_secret || near.is_some_and(may_hold_secret);
            (self.stray(word, is_first), hide)
        };
        self.script
            .lose(mistakes::curled(word).unwrap_or(exception).at(&span));
        self.previous = None;
        self.skip_strays(cursor, hide);
    }

    /// Passes what may be the value of a faulty command, so that one slip is one exception.
    pub(super) fn skip_strays(&mut self, cursor: &mut Cursor, mut hide: bool) {
        let mut is_first = true;
        while cursor.skip_blanks() {
            let word = cursor.short_word();
            // A password can start with a dash or an @.
            let may_be_password = hide && is_first && !is_near_command(word);
            if values::starts_item(cursor) && !may_be_password && !is_negative(word) {
                return;
            }
            let span = cursor.take(token_length(cursor));
            if hide {
                span.mask();
            }
            hide |= word.len() <= 24 && Name::find(word).is_some_and(may_hold_secret);
            is_first = false;
        }
    }

    fn stray(&self, word: &str, is_first: bool) -> Exception {
        let subcommand = nearest(word, Subcommand::ALL.map(Subcommand::name).into_iter());
        let fix = match (self.previous, subcommand, Name::find(word)) {
            (Some(name), ..) if may_hold_secret(name) => {
                format!("if it belongs to the value of {name}, put the whole value in quotes")
            }
            (_, Some(subcommand), _) if is_first || word == subcommand => {
                format!("for the subcommand, write `kput {subcommand}`: first, and in lower case")
            }
            (.., Some(name)) => format!("for the command, write {name}"),
            (Some(Name::InputFile), ..) => {
                "give each file its own -IF; put a glob, or a name with blanks, in quotes"
                    .to_owned()
            }
            _ if Path::new(word).is_file() => FOR_A_FILE.to_owned(),
            (Some(name), ..) if name.entry().kind == Kind::Flag => {
                format!("{name} takes no value: write it alone, or leave it out")
            }
            (Some(name), ..) => {
                format!("if it belongs to the value of {name}, put the whole value in quotes")
            }
            _ => FOR_A_FILE.to_owned(),
        };
        Exception::new("this text belongs to no command")
            .rule("a command starts with a dash, and takes at most one value")
            .fix(fix)
    }
}

fn unknown(word: &str, near: Option<Name>) -> Exception {
    let glued = names_at(word).max_by_key(|&(_, length)| length);
    let lacks_blank = glued.filter(|&(name, length)| {
        let is_exact = !word[length..].starts_with(char::is_alphanumeric);
        is_exact || (near.is_none() && name != Name::Trace)
    });
    let options = Switch::ALL.iter().map(|option| option.name);
    let option = nearest(word, options).filter(|_| word.starts_with("--"));
    let fix = match (option, lacks_blank, near) {
        (Some(option), ..) => format!("for the option, write {option} as an argument of its own"),
        (_, Some((name, _)), _) => format!("did you mean {name}? put a blank after it"),
        (.., Some(name)) => mistakes::did_you_mean(name),
        _ => "`kput help` lists the commands".to_owned(),
    };
    Exception::new("unknown command")
        .rule("a command is a dash and its short or long name, in any letter case")
        .fix(fix)
}

fn is_near_command(word: &str) -> bool {
    command_name(word).is_some() || syntax::is_command(word)
}

fn is_negative(word: &str) -> bool {
    word.strip_prefix('-')
        .is_some_and(|digits| digits.parse::<u64>().is_ok())
}

/// The length of the quoted text, the argument that is a value, or the word at the cursor.
fn token_length(cursor: &Cursor) -> usize {
    let rest = cursor.rest();
    let is_value = cursor.starts_argument() && !rest.starts_with(is_dash);
    match syntax::quoted(rest) {
        _ if is_value && !rest.contains(" -") => rest.len(),
        Ok((after, _)) => rest.len() - after.len(),
        Err(_) if rest.starts_with(syntax::QUOTES) => rest.len(),
        Err(_) => cursor.word().len(),
    }
}
