//! `%NAME%` and `DD:NAME`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use super::exception::Exception;
use super::mistakes::nearest;
use super::scanner::Item;
use super::secrets::{is_secret_property, url_credentials};
use super::syntax::{QUOTES, strip_prefix_any_case, symbol, whole};
use super::table::Name;

/// The most text that all symbols together may bring in.
const MAX_REPLACED_BYTES: usize = 16 << 20;

/// Looks up an environment variable.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

pub(super) struct Symbols<'a> {
    /// Each name's value, and the depth of the `-SET` that gave it.
    set: HashMap<String, (String, usize)>,
    environment: Environment<'a>,
    replaced_bytes: usize,
}

impl<'a> Symbols<'a> {
    pub fn new(items: &[Item], environment: Environment<'a>) -> Self {
        let mut set: HashMap<String, (String, usize)> = HashMap::new();
        for item in items {
            if let Item::Command(written) = item
                && written.name == Name::Set
                && let Some((name, value)) = written.value.text.split_once('=')
                && set
                    .get(name.trim())
                    .is_none_or(|(_, depth)| written.depth <= *depth)
            {
                set.insert(name.trim().to_owned(), (value.to_owned(), written.depth));
            }
        }
        Self {
            set,
            environment,
            replaced_bytes: 0,
        }
    }

    /// The value of the command `name` with its symbols replaced.
    pub fn replace(&mut self, name: Name, text: &str) -> Result<String, Exception> {
        if name == Name::Set || !text.contains('%') {
            return Ok(text.to_owned());
        }
        match (name, text.split_once('=')) {
            (Name::SchemaRegistryAuth, _) => self.in_login(text),
            _ if name.entry().secret => self.in_password(text),
            (Name::AdditionalProperty, Some((key, value))) if is_secret_property(key) => {
                let value = match key.to_ascii_lowercase() {
                    key if key.contains("jaas") => self.in_jaas(value),
                    key if key.contains("user.info") => self.in_login(value),
                    _ => self.in_password(value),
                };
                Ok(format!("{}={}", self.in_text(key)?, value?))
            }
            _ => {
                let mut replaced = String::new();
                let mut done = 0;
                for login in url_credentials(text) {
                    replaced += &self.in_text(&text[done..login.start])?;
                    done = login.end;
                    replaced += &self.in_login(&text[login])?;
                }
                Ok(replaced + &self.in_text(&text[done..])?)
            }
        }
    }

    pub fn path(&self, text: &str) -> Result<PathBuf, Exception> {
        resolve_path(text, self.environment)
    }

    fn in_text(&mut self, mut text: &str) -> Result<String, Exception> {
        let mut replaced = String::new();
        while let Some(at) = text.find('%') {
            replaced.push_str(&text[..at]);
            let (here, next) = (&text[at..], &text[at + 1..]);
            text = if let Ok((rest, name)) = symbol(here) {
                replaced.push_str(&self.look_up(name)?);
                rest
            } else if let Ok((rest, _)) = symbol(next) {
                replaced.push_str(&next[..next.len() - rest.len()]);
                rest
            } else {
                replaced.push('%');
                next
            };
        }
        Ok(replaced + text)
    }

    /// Passwords hold percent signs by chance, so only one that is wholly a symbol is replaced.
    fn in_password(&mut self, text: &str) -> Result<String, Exception> {
        match whole(symbol, text) {
            Some(name) => self.look_up(name).map(Cow::into_owned),
            None => Ok(text.to_owned()),
        }
    }

    fn in_login(&mut self, text: &str) -> Result<String, Exception> {
        match text.split_once(':') {
            Some((user, password)) => Ok(format!(
                "{}:{}",
                self.in_password(user)?,
                self.in_password(password)?
            )),
            None => self.in_password(text),
        }
    }

    /// Each quoted option of a JAAS entry counts as a password.
    fn in_jaas(&mut self, text: &str) -> Result<String, Exception> {
        let mut replaced = String::new();
        for part in text.split_inclusive(QUOTES) {
            let (option, quote) = part.split_at(part.trim_end_matches(QUOTES).len());
            let value = self.in_password(option)?;
            if quote.is_empty() || value == option {
                replaced += &value;
            } else {
                replaced += &value
                    .replace('\\', "\\\\")
                    .replace(quote, &format!("\\{quote}"));
            }
            replaced += quote;
        }
        Ok(replaced)
    }

    fn look_up(&mut self, name: &str) -> Result<Cow<'_, str>, Exception> {
        let value = match self.set.get(name) {
            Some((value, _)) => Cow::Borrowed(value.as_str()),
            None => {
                let value = (self.environment)(name).ok_or_else(|| self.undefined(name))?;
                Cow::Owned(value.into_string().map_err(|_| {
                    Exception::new(format!("the variable {name} does not hold UTF-8 text"))
                        .fix("set it in UTF-8")
                })?)
            }
        };
        self.replaced_bytes += value.len();
        if self.replaced_bytes > MAX_REPLACED_BYTES {
            let limit = MAX_REPLACED_BYTES >> 20;
            let exception = Exception::new(format!("symbols bring in more than {limit} MiB"));
            return Err(exception.fix("use shorter values, or split the job"));
        }
        Ok(value)
    }

    fn undefined(&self, name: &str) -> Exception {
        let mut names: Vec<_> = self.set.keys().map(String::as_str).collect();
        names.sort_unstable();
        let fix = match nearest(name, names.into_iter()) {
            Some(near) => format!("did you mean %{near}%? letter case counts"),
            None => format!(
                "write -SET {name}=value, or set the environment variable {name}; for the text itself, write %%{name}%"
            ),
        };
        Exception::new(format!("the symbol %{name}% is not defined"))
            .rule("a symbol is replaced from -SET, then from the environment")
            .fix(fix)
    }
}

/// The file that `text` names: itself, or for `DD:NAME` the value of `DD_NAME`.
pub(super) fn resolve_path(text: &str, environment: Environment) -> Result<PathBuf, Exception> {
    let Some(name) = strip_prefix_any_case(text, "DD:") else {
        return Ok(text.into());
    };
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_-@#$".contains(c);
    if name.is_empty() || !name.chars().all(is_name) {
        return Err(Exception::new("this is no DD name")
            .fix("write DD:NAME; for a file whose name starts with DD:, put ./ before it"));
    }
    let usual = format!("DD_{}", name.to_ascii_uppercase());
    let variables = [&format!("DD_{name}"), &usual, &format!("dd_{name}")];
    let mut paths = variables
        .into_iter()
        .filter_map(|variable| environment(variable));
    paths
        .find(|path| !path.is_empty())
        .map(PathBuf::from)
        .ok_or_else(|| {
            Exception::new(format!("the variable {usual} is not set"))
                .rule("DD:NAME reads the path from the environment variable DD_NAME")
                .fix(format!("set {usual} to the file's path"))
        })
}
