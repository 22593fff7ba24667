//! Where the registry is, and how it is asked.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use secrecy::SecretString;

use crate::message::serializer::http::{TlsMaterial, TokenSource};

#[derive(Clone, Debug)]
pub struct RegistrySettings {
    /// Servers of one registry, tried in turn.
    pub urls: Vec<RegistryUrl>,
    /// It beats credentials inside a URL.
    pub login: Option<Login>,
    pub headers: Vec<(&'static str, String)>,
    pub tls: TlsMaterial,
    pub patience: Patience,
    /// Asks the registry to overlook what does not change a schema's meaning.
    pub normalizes: bool,
    /// Writes under a schema even if it has rules, which kput cannot run.
    pub skips_rules: bool,
}

#[derive(Clone, Debug)]
pub enum Login {
    /// `user:password`.
    Basic(SecretString),
    Bearer(SecretString),
    OAuth(TokenSource),
}

#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For one request.
    pub timeout: Duration,
    pub retries: u32,
    /// It doubles with each retry.
    pub first_pause: Duration,
    pub longest_pause: Duration,
}

/// An `http` or `https` URL, perhaps with a path. It prints without its credentials.
#[derive(Clone, Debug)]
pub struct RegistryUrl {
    base: String,
    pub(super) credentials: Option<SecretString>,
}

impl RegistryUrl {
    /// Reads URLs with commas between them, as `schema.registry.url` has.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, &'static str> {
        text.split(',').map(|url| url.trim().parse()).collect()
    }

    pub fn has_credentials(&self) -> bool {
        self.credentials.is_some()
    }

    pub fn is_tls(&self) -> bool {
        self.base.starts_with("https")
    }
}

impl FromStr for RegistryUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SCHEME: &str = "a registry URL starts with http:// or https://";
        let (scheme, rest) = text.split_once("://").ok_or(SCHEME)?;
        let scheme = scheme.to_ascii_lowercase();
        if scheme != "http" && scheme != "https" {
            return Err(SCHEME);
        }
        // The last `@` counts, so that no part of a password with `/` or `@` is taken for the host.
        let (credentials, place) = match rest.rsplit_once('@') {
            Some((credentials, _)) if credentials.contains('/') => {
                return Err("write `/` in a URL's password as %2F, and `@` in its path as %40");
            }
            Some((credentials, place)) => (Some(credentials), place),
            None => (None, rest),
        };
        if place.contains(['?', '#']) {
            return Err("a registry URL has no query or fragment");
        }
        let base = format!("{scheme}://{}", place.trim_end_matches('/'));
        let is_sound = base.parse::<ureq::http::Uri>().is_ok_and(|uri| {
            let host = uri.host().unwrap_or_default();
            let is_bare = uri.authority().is_some_and(|all| all.as_str() == host);
            !host.is_empty() && (is_bare || uri.port().is_some())
        });
        if !is_sound {
            return Err("a registry URL has the form https://host:port/path");
        }
        let credentials = credentials
            .map(|encoded| percent_encoding::percent_decode_str(encoded).decode_utf8())
            .transpose()
            .map_err(|_| "the credentials in the registry URL are not UTF-8")?
            .map(|decoded| decoded.as_ref().into());
        Ok(Self { base, credentials })
    }
}

impl fmt::Display for RegistryUrl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.base)
    }
}
