//! What counts as a secret, and how it is hidden.

use std::borrow::Cow;
use std::ops::Range;

/// Stands for a secret of any length.
pub const MASK: &str = "****";

/// Whether the value of this Java, Confluent or librdkafka property is a secret.
///
/// It goes by parts of the name, so that most misspelt and unknown properties are hidden too.
pub fn is_secret_property(name: &str) -> bool {
    const PARTS: [&str; 12] = [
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
    let mut masked = String::new();
    let mut done = 0;
    for range in url_credentials(text) {
        masked.push_str(&text[done..range.start]);
        masked.push_str(MASK);
        done = range.end;
    }
    match done {
        0 => Cow::Borrowed(text),
        _ => Cow::Owned(masked + &text[done..]),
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
