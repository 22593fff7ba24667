//! An HTTP client that keeps credentials to itself, for the registry and for token endpoints.

mod token;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use log::LevelFilter;
use openssl::pkey::PKey;
use openssl::x509::X509;
use secrecy::{ExposeSecret, SecretString};
use ureq::http::Request;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig, TlsProvider};

pub use token::{ClientCredentials, Grant, Token, TokenSource};

const MAX_REPLY_BYTES: u64 = 16 << 20;
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct TlsMaterial {
    /// The only certificates to trust. Without them the system's are trusted.
    pub trusted_pem: Option<String>,
    pub identity: Option<ClientIdentity>,
}

#[derive(Clone, Debug)]
pub struct ClientIdentity {
    pub certificate_pem: String,
    /// Not encrypted.
    pub key_pem: SecretString,
}

pub struct HttpReply {
    pub status: u16,
    pub body: Vec<u8>,
    /// The pause that a busy server asks for.
    pub retry_after: Option<Duration>,
}

impl HttpReply {
    /// Whether the status says that a later try may succeed.
    pub fn is_outage(&self) -> bool {
        matches!(self.status, 408 | 429 | 500 | 502..=504)
    }
}

/// Why there was no reply. It holds no URL and no credentials.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct HttpError {
    pub problem: String,
    pub is_outage: bool,
}

impl HttpError {
    fn refusal(problem: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            is_outage: false,
        }
    }

    pub fn outage(problem: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            is_outage: true,
        }
    }
}

impl From<ureq::Error> for HttpError {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error;
        match error {
            // Under TLS 1.3 a server refuses a client certificate only after the handshake.
            Error::Io(cause) if cause.to_string().contains("alert") => {
                Self::refusal(format!("TLS failed: {cause}"))
            }
            Error::Io(cause) => Self::outage(cause.to_string()),
            Error::Timeout(_) => Self::outage("no reply came in time"),
            Error::HostNotFound | Error::ConnectionFailed => Self::outage(error.to_string()),
            Error::NativeTls(cause) => {
                let problem = format!("TLS failed: {cause}");
                let is_outage = problem.contains("EOF") || problem.contains("unexpected eof");
                Self { problem, is_outage }
            }
            Error::BodyExceedsLimit(limit) => {
                Self::refusal(format!("the reply is larger than {limit} bytes"))
            }
            Error::BadUri(_) | Error::Http(_) => {
                Self::refusal("the URL or the credentials hold characters that HTTP forbids")
            }
            Error::Protocol(_) | Error::LargeResponseHeader(..) => {
                Self::refusal("the reply is not HTTP; the server may expect https")
            }
            other => Self::refusal(other.to_string()),
        }
    }
}

/// Follows no redirect and uses no proxy, so credentials reach only the host that was named.
#[derive(Clone, Debug)]
pub struct HttpClient(ureq::Agent);

impl HttpClient {
    /// `timeout` bounds each request from its start to the end of its reply.
    pub fn new(tls: &TlsMaterial, timeout: Duration) -> Result<Self, HttpError> {
        let roots = match &tls.trusted_pem {
            Some(pem) => RootCerts::new_with_certs(&certificates(pem)?),
            None => RootCerts::PlatformVerifier,
        };
        let tls = TlsConfig::builder()
            .provider(TlsProvider::NativeTls)
            .root_certs(roots)
            .client_cert(tls.identity.as_ref().map(client_certificate).transpose()?);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(timeout / 2))
            .timeout_global(Some(timeout))
            .user_agent(concat!("kput/", env!("CARGO_PKG_VERSION")));
        Ok(Self(config.build().into()))
    }

    /// A GET, or a POST if there is a content type with its body. Any status is a reply.
    pub fn send(
        &self,
        url: &str,
        authorization: Option<&SecretString>,
        headers: &[(&str, String)],
        content: Option<(&str, &str)>,
    ) -> Result<HttpReply, HttpError> {
        let _untraced = Untraced::begin();
        let mut request = Request::builder().uri(url);
        if let Some(authorization) = authorization {
            request = request.header("Authorization", authorization.expose_secret());
        }
        for (name, value) in headers {
            request = request.header(*name, value);
        }
        let mut response = match content {
            Some((kind, body)) => {
                let request = request.method("POST").header("Content-Type", kind);
                self.0.run(request.body(body).map_err(ureq::Error::from)?)?
            }
            None => self.0.run(request.body(()).map_err(ureq::Error::from)?)?,
        };
        let status = response.status().as_u16();
        let seconds = response.headers().get("Retry-After");
        let seconds = seconds.and_then(|it| it.to_str().ok()?.parse().ok());
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES);
        Ok(HttpReply {
            status,
            body: body.read_to_vec()?,
            retry_after: seconds.map(Duration::from_secs),
        })
    }
}

/// The value of an `Authorization` header for `user:password`.
pub fn basic_authorization(credentials: &str) -> SecretString {
    format!("Basic {}", BASE64_STANDARD.encode(credentials)).into()
}

fn certificates(pem: &str) -> Result<Vec<Certificate<'static>>, HttpError> {
    let to_der = |found: &X509| Some(Certificate::from_der(&found.to_der().ok()?).to_owned());
    X509::stack_from_pem(pem.as_bytes())
        .ok()
        .filter(|stack| !stack.is_empty())
        .and_then(|stack| stack.iter().map(to_der).collect())
        .ok_or_else(|| HttpError::refusal("a PEM certificate cannot be read"))
}

fn client_certificate(identity: &ClientIdentity) -> Result<ClientCert, HttpError> {
    // native-tls takes only PKCS #8. The empty passphrase keeps OpenSSL from prompting for one.
    let pem = identity.key_pem.expose_secret().as_bytes();
    let key = PKey::private_key_from_pem_passphrase(pem, b"")
        .and_then(|key| key.private_key_to_pem_pkcs8())
        .ok()
        .and_then(|pkcs8| PrivateKey::from_pem(&pkcs8).ok())
        .ok_or_else(|| HttpError::refusal("the client's PEM key cannot be read"))?;
    let chain = certificates(&identity.certificate_pem)?;
    Ok(ClientCert::new_with_certs(&chain, key))
}

/// At trace level ureq dumps every byte sent and received, credentials and tokens included.
/// The logger may be a library user's, so the level is capped while any request is under way.
struct Untraced;

/// The number of requests under way, and whether tracing was on before them.
static REQUESTS: Mutex<(usize, bool)> = Mutex::new((0, false));

impl Untraced {
    fn begin() -> Self {
        let mut requests = REQUESTS.lock().unwrap_or_else(PoisonError::into_inner);
        requests.0 += 1;
        if log::max_level() == LevelFilter::Trace {
            requests.1 = true;
            log::set_max_level(LevelFilter::Debug);
        }
        Self
    }
}

impl Drop for Untraced {
    fn drop(&mut self) {
        let mut requests = REQUESTS.lock().unwrap_or_else(PoisonError::into_inner);
        requests.0 -= 1;
        if requests.0 == 0 && std::mem::take(&mut requests.1) {
            log::set_max_level(LevelFilter::Trace);
        }
    }
}
