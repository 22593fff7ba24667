//! OAuth bearer tokens, from the client credentials grant or from a file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::{HttpClient, HttpError, HttpReply, REQUEST_TIMEOUT, TlsMaterial, basic_authorization};

const MAX_TOKEN_BYTES: u64 = 1 << 20;
/// For a token that does not say when it expires.
const ASSUMED_LIFETIME_MS: i64 = 5 * 60 * 1000;
const FORM: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// RFC 6749, section 5.2. Nothing else of a reply is shown, since it may echo the request.
const ERROR_CODES: [&str; 7] = [
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
    "access_denied",
];

#[derive(Clone, Debug)]
pub struct TokenSource {
    pub grant: Grant,
    pub subject_claim: String,
    pub extensions: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub enum Grant {
    ClientCredentials(Box<ClientCredentials>),
    /// Holds a token that another program keeps fresh.
    File(PathBuf),
}

#[derive(Clone, Debug)]
pub struct ClientCredentials {
    /// Secret, since its query may hold a key.
    pub url: SecretString,
    pub client_id: String,
    pub client_secret: SecretString,
    pub scope: Option<String>,
    /// Encodes the id and the secret as RFC 6749 asks. Java does so only on request.
    pub encode_credentials: bool,
    pub tls: TlsMaterial,
}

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

impl TokenError {
    fn refusal(problem: impl Into<String>, fix: &str) -> Self {
        Self {
            problem: problem.into(),
            fix: fix.into(),
            is_outage: false,
        }
    }
}

const CHECK_URL: &str = "check the URL of the token endpoint or file";

impl From<HttpError> for TokenError {
    fn from(error: HttpError) -> Self {
        let fix = if error.problem.contains("certificate") {
            "add the endpoint's certificate authority with the option ssl.truststore.location \
             in the JAAS entry, or for the registry's token to schema.registry.ssl.truststore.location"
        } else {
            CHECK_URL
        };
        Self {
            problem: format!("the OAuth token endpoint gave no token: {error}"),
            fix: fix.into(),
            is_outage: error.is_outage,
        }
    }
}

impl TokenSource {
    pub fn fetch(&self) -> Result<Token, TokenError> {
        let now_ms = jiff::Timestamp::now().as_millisecond();
        let (value, lifetime, client) = match &self.grant {
            Grant::ClientCredentials(credentials) => {
                let (value, lifetime) = read_reply(&credentials.request()?)?;
                (value, lifetime, credentials.client_id.as_str())
            }
            Grant::File(path) => (read_file(path)?, None, "kput"),
        };
        let is_sound = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~+/=".contains(&byte);
        if value.is_empty() || !value.bytes().all(is_sound) {
            let problem = "the OAuth token is empty or holds characters that no bearer token has";
            return Err(TokenError::refusal(problem, CHECK_URL));
        }
        let claims = claims(&value).unwrap_or_default();
        // The lifetime comes first, since it does not depend on two clocks that agree.
        let expires_ms = (lifetime.map(|lifetime| now_ms.saturating_add(lifetime)))
            .or_else(|| milliseconds(claims.get("exp")?))
            .unwrap_or(now_ms + ASSUMED_LIFETIME_MS);
        if expires_ms <= now_ms {
            let fix = "renew the token, or correct this machine's clock";
            return Err(TokenError::refusal("the OAuth token has expired", fix));
        }
        let subject = claims.get(&self.subject_claim).and_then(Value::as_str);
        Ok(Token {
            principal: subject.unwrap_or(client).into(),
            value: value.into(),
            // librdkafka multiplies by 1000.
            expires_ms: expires_ms.min(i64::MAX / 2000),
            extensions: self.extensions.clone(),
        })
    }
}

impl ClientCredentials {
    fn request(&self) -> Result<HttpReply, HttpError> {
        let encode = |text| utf8_percent_encode(text, FORM);
        let (id, secret) = (self.client_id.as_str(), self.client_secret.expose_secret());
        let authorization = basic_authorization(&if self.encode_credentials {
            format!("{}:{}", encode(id), encode(secret))
        } else {
            format!("{id}:{secret}")
        });
        let form = match &self.scope {
            Some(scope) => format!("grant_type=client_credentials&scope={}", encode(scope)),
            None => "grant_type=client_credentials".into(),
        };
        HttpClient::new(&self.tls, REQUEST_TIMEOUT)?.send(
            self.url.expose_secret(),
            Some(&authorization),
            &[],
            Some(("application/x-www-form-urlencoded", &form)),
        )
    }
}

/// The token, and its lifetime in milliseconds.
fn read_reply(reply: &HttpReply) -> Result<(String, Option<i64>), TokenError> {
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let text = |name| body.get(name).and_then(Value::as_str);
    let status = reply.status;
    if !(200..300).contains(&status) {
        let code = text("error").filter(|code| ERROR_CODES.contains(code));
        let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
        let fix = match status {
            _ if reply.is_outage() => "run the job again when the endpoint is back",
            400 | 401 | 403 => "check the client id, the client secret and the scope",
            _ => CHECK_URL,
        };
        return Err(TokenError {
            problem: format!("the OAuth token endpoint refused with HTTP status {status}{code}"),
            fix: fix.into(),
            is_outage: reply.is_outage(),
        });
    }
    let token = text("access_token").ok_or_else(|| {
        let problem = "the OAuth token endpoint's reply holds no access_token";
        TokenError::refusal(problem, CHECK_URL)
    })?;
    Ok((token.into(), body.get("expires_in").and_then(milliseconds)))
}

fn read_file(path: &Path) -> Result<String, TokenError> {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| file.take(MAX_TOKEN_BYTES + 1).read_to_string(&mut text))
        .map_err(|cause| {
            let problem = format!("cannot read the token file {}: {cause}", path.display());
            TokenError::refusal(problem, CHECK_URL)
        })?;
    if text.len() as u64 > MAX_TOKEN_BYTES {
        let problem = format!(
            "the token file {} has more than {MAX_TOKEN_BYTES} bytes",
            path.display()
        );
        return Err(TokenError::refusal(problem, CHECK_URL));
    }
    Ok(text.trim().into())
}

/// `None` for a token that is not a JWT. Only the server verifies it.
fn claims(token: &str) -> Option<Value> {
    let payload = token.split('.').nth(1)?.trim_end_matches('=');
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).ok()?).ok()
}

/// From seconds, which some endpoints send as text.
fn milliseconds(seconds: &Value) -> Option<i64> {
    let seconds = seconds
        .as_f64()
        .or_else(|| seconds.as_str()?.parse().ok())?;
    Some((seconds * 1000.0) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_file(token: &str) -> Result<Token, TokenError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, token).unwrap();
        let source = TokenSource {
            grant: Grant::File(file.path().into()),
            subject_claim: "sub".into(),
            extensions: Vec::new(),
        };
        source.fetch()
    }

    fn jwt(claims: &str) -> String {
        format!("e30.{}.c2ln\n", BASE64_URL_SAFE_NO_PAD.encode(claims))
    }

    fn reply(status: u16, body: &str) -> Result<(String, Option<i64>), TokenError> {
        read_reply(&HttpReply {
            status,
            body: body.into(),
            retry_after: None,
        })
    }

    #[test]
    fn a_jwt_gives_its_subject_and_expiry() {
        let token = from_file(&jwt(r#"{"sub":"loader","exp":4102444800}"#)).unwrap();
        assert_eq!(token.principal, "loader");
        assert_eq!(token.expires_ms, 4_102_444_800_000);
    }

    #[test]
    fn an_expired_or_malformed_token_is_refused() {
        let expired = from_file(&jwt(r#"{"exp":1000}"#)).unwrap_err();
        assert!(expired.problem.contains("expired") && !expired.is_outage);
        assert!(from_file("two words").is_err());
    }

    #[test]
    fn a_token_file_above_the_limit_is_refused_and_not_cut() {
        let longest = "a".repeat(MAX_TOKEN_BYTES as usize);
        assert!(from_file(&longest).is_ok());
        assert!(from_file(&format!("{longest}a")).is_err());
    }

    #[test]
    fn a_lifetime_may_be_text() {
        let token = reply(200, r#"{"access_token":"abc","expires_in":"60"}"#);
        assert_eq!(token.unwrap(), ("abc".into(), Some(60_000)));
    }

    #[test]
    fn a_refusal_shows_only_standard_codes() {
        let known = reply(401, r#"{"error":"invalid_client"}"#).unwrap_err();
        assert!(known.problem.contains("invalid_client") && !known.is_outage);
        let echo = reply(400, r#"{"error":"bad secret hunter2"}"#).unwrap_err();
        assert!(!echo.problem.contains("hunter2"));
        assert!(reply(503, "").unwrap_err().is_outage);
    }
}
