//! How a connection is secured.

use std::ffi::OsString;

use secrecy::SecretString;

/// The default is plain text without a login.
#[derive(Clone, Debug, Default)]
pub struct Security {}

/// Why the cluster will never accept this connection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub problem: String,
    pub fix: String,
}

#[derive(Clone, Debug)]
pub struct TokenSource {}

#[derive(Clone, Debug)]
pub struct Token {
    pub value: SecretString,
    /// Milliseconds since the epoch.
    pub expires_ms: i64,
    pub principal: String,
    pub extensions: Vec<(String, String)>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}")]
pub struct TokenError {
    pub problem: String,
    pub fix: String,
    /// The endpoint may answer later. Otherwise the settings are wrong.
    pub is_outage: bool,
}

impl TokenSource {
    pub fn fetch(&self) -> Result<Token, TokenError> {
        todo!()
    }
}

impl Security {
    /// librdkafka's properties.
    pub fn properties(&self) -> Vec<(&'static str, SecretString)> {
        Vec::new()
    }

    /// Variables that the Kerberos library reads.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        Vec::new()
    }

    pub fn token_source(&self) -> Option<&TokenSource> {
        None
    }

    /// Reads one of librdkafka's error texts. `None` means that the fault may pass.
    pub fn diagnose(&self, _error: &str) -> Option<Refusal> {
        None
    }
}
