//! What counts as a secret, and how it is hidden.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::mistakes::distance;
use super::source::Span;
use super::syntax::{is_blank, is_dash, starts_with_command, strip_prefix_any_case};
use super::table::Name;

/// Stands for a secret of any length.
pub const MASK: &str = "****";

/// Whether the value of this Java, Confluent or librdkafka property is a secret.
///
/// It goes by parts of the name, so that most misspelt and unknown properties are hidden too.
pub fn is_secret_property(name: &str) -> bool {
    const PARTS: [&str; 13] = [
        "pass",
        "pwd",
        "secret",
        "jaas",
        "user.info",
        "userinfo",
        "key.pem",
        "private.key",
        "oauthbearer.config",
        "api.key",
        "apikey",
        "authorization",
        "request.header.",
    ];
    const ENDINGS: [&str; 5] = [
        "token",
        "keystore.key",
        "ssl.key",
        "credential",
        "credentials",
    ];
    let name = name.trim().to_ascii_lowercase().replace(['_', '-'], ".");
    PARTS.iter().any(|part| name.contains(part))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// `text` with the `user:password` of every URL hidden.
pub fn mask_url_credentials(text: &str) -> Cow<'_, str> {
    let ranges: Vec<_> = url_credentials(text).collect();
    if ranges.is_empty() {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(apply_masks(text, ranges))
    }
}

/// From each `://` to the last `@` before the next URL or blank: people do not escape passwords.
pub(super) fn url_credentials(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(at, mark)| {
        let start = at + mark.len();
        let url = text[start..].split(mark).next()?;
        let length = url.split(char::is_whitespace).next()?.rfind('@')?;
        Some(start..start + length)
    })
}

/// Wider than `url_credentials`, for a value that is known to be URLs: the scheme may be
/// missing, and the password may hold blanks.
pub(super) fn registry_login(urls: &str) -> Option<Range<usize>> {
    let end = urls.rfind('@')?;
    Some(urls[..end].find("://").map_or(0, |at| at + 3)..end)
}

pub(super) fn mask_secrets(text: &str) -> String {
    apply_masks(text, find_secrets(text))
}

pub(super) fn apply_masks(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let mut masked = String::new();
    let mut done = 0;
    for range in ranges {
        if range.start > done || masked.is_empty() {
            masked.push_str(&text[done..range.start]);
            masked.push_str(MASK);
        }
        done = done.max(range.end);
    }
    masked + &text[done..]
}

/// Whatever looks like a secret, found without parsing.
///
/// The scanner masks the values that it understands. This pass covers those that a syntax
/// fault hides from it, such as a password command behind an unclosed quote.
pub(super) fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = url_credentials(text).collect();
    let mut done = 0;
    for (at, mark) in text.match_indices(|c| c == '=' || is_dash(c)) {
        if at < done {
            continue;
        }
        let (before, after) = (&text[..at], &text[at + mark.len()..]);
        let secret = match mark {
            "=" => assigns_secret(before, after).then_some(after),
            _ => after_secret_command(before, after),
        };
        if let Some(secret) = secret {
            let start = text.len() - secret.len();
            done = start + secret_length(secret);
            ranges.extend((start < done).then_some(start..done));
        }
    }
    ranges
}

/// Whether the `=` between the two texts gives a secret property or a JAAS option its value.
fn assigns_secret(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches(' ');
    let head = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "._-".contains(c));
    let name = before[head.len()..].to_ascii_lowercase();
    let is_expression = head.ends_with('$') || after.starts_with('$');
    let endings = ["password", "secret", "pwd", "token"];
    if name.contains('.') {
        !head.ends_with('$') && is_secret_property(&name)
    } else {
        !is_expression && endings.iter().any(|ending| name.ends_with(ending))
    }
}

/// The text from the secret on, if a command that takes one follows the dash between the two.
fn after_secret_command<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let starts_word = !before.ends_with(char::is_alphanumeric);
    if let Some(rest) = strip_prefix_any_case(after, "SET ") {
        let is_name = |c: char| c.is_alphanumeric() || "_ '\"".contains(c);
        return rest.trim_start_matches(is_name).strip_prefix('=');
    }
    let mut spellings = password_commands().flat_map(Name::spellings);
    let rest = spellings.find_map(|spelling| strip_prefix_any_case(after, spelling))?;
    let value = rest.trim_start_matches([' ', '\t']);
    let is_glued = value.len() == rest.len();
    let is_missing = !is_glued && starts_with_command(value);
    ((starts_word || !is_glued) && !is_missing).then_some(value)
}

/// Up to the end of the line, or to the next word outside quotes that may be a command.
fn secret_length(text: &str) -> usize {
    let mut quote = None;
    let mut previous = '=';
    let mut end = 0;
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (_, '\n') => break,
            (None, '-' | '@') if is_blank(previous) && end > 0 => break,
            (None, '\'' | '"') if is_blank(previous) || previous == '=' || previous == c => {
                quote = Some(c);
            }
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
        if !is_blank(c) {
            end = at + c.len_utf8();
        }
        previous = c;
    }
    end
}

fn password_commands() -> impl Iterator<Item = Name> {
    static NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| {
        let names = Name::ALL.iter().copied();
        names.filter(|name| name.entry().secret).collect()
    });
    NAMES.iter().copied()
}

/// Whether the value of this command is, or can hold, a secret.
pub(super) fn may_hold_secret(name: Name) -> bool {
    name.entry().secret
        || matches!(
            name,
            Name::Set | Name::AdditionalProperty | Name::SchemaRegistryUrl
        )
}

/// Whether `word`, without its dash, could be a misspelt command that takes a password.
pub(super) fn resembles_password_command(word: &str) -> bool {
    let mut spellings = password_commands().flat_map(Name::spellings);
    is_secret_property(word) || spellings.any(|spelling| distance(word, spelling).is_some())
}

/// Masks the secret in a value that the scanner has read. `span` is where `text` was written.
pub(super) fn mask_value(name: Name, text: &str, span: &Span) {
    let after_name = || span.after(span.text().find('=').map_or(0, |at| at + 1));
    match (name, text.split_once('=')) {
        _ if name.entry().secret => span.mask(),
        (Name::Set, _) => after_name().mask(),
        (Name::AdditionalProperty, pair) => {
            let property = pair.map_or(text, |(property, _)| property);
            if is_secret_property(property) || property.contains('%') {
                after_name().mask();
            }
        }

        (Name::SchemaRegistryUrl, _) => {
            if let Some(login) = registry_login(span.text()) {
                let start = span.range().start;
                span.source().mask(start + login.start..start + login.end);
            }
        }
        _ => {}
    }
}
