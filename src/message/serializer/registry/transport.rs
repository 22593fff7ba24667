//! One call to the registry: servers in turn, retries, and the meaning of each status.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;

use crate::input::fields::BindError;
use crate::message::serializer::http::{HttpClient, HttpReply, basic_authorization};
use crate::message::serializer::settings::{RegistrySettings, RegistryUrl};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// The pause before each round of tries.
const PAUSES: [Duration; 3] = [
    Duration::ZERO,
    Duration::from_millis(250),
    Duration::from_secs(1),
];
const CONTENT_TYPE: &str = "application/vnd.schemaregistry.v1+json";
const MAX_QUOTED_CHARACTERS: usize = 400;

pub enum Answer<T> {
    Found(T),
    Missing,
    /// The registry is there, and will not do what was asked.
    Refused(BindError),
}

impl<T> Answer<T> {
    pub fn optional(self) -> Result<Option<T>, BindError> {
        match self {
            Self::Found(found) => Ok(Some(found)),
            Self::Missing => Ok(None),
            Self::Refused(error) => Err(error),
        }
    }

    pub fn or_missing(self, error: impl FnOnce() -> BindError) -> Result<T, BindError> {
        self.optional()?.ok_or_else(error)
    }
}

pub struct Transport {
    client: HttpClient,
    servers: Vec<(RegistryUrl, Option<SecretString>)>,
    /// The server that answered last, so that a dead one is waited for only once.
    preferred: AtomicUsize,
}

impl Transport {
    pub fn new(settings: &RegistrySettings) -> Result<Self, BindError> {
        let client = HttpClient::new(&settings.tls, REQUEST_TIMEOUT).map_err(|error| {
            BindError::new(format!("the registry's TLS settings are faulty: {error}"))
        })?;
        let authorization = |url: &RegistryUrl| {
            let basic = settings.basic_auth.as_ref().or(url.credentials.as_ref());
            let bearer = |token: &SecretString| format!("Bearer {}", token.expose_secret()).into();
            basic
                .map(|credentials| basic_authorization(credentials.expose_secret()))
                .or_else(|| settings.bearer_token.as_ref().map(bearer))
        };
        let servers = settings.urls.iter();
        let servers = servers.map(|url| (url.clone(), authorization(url)));
        Ok(Self {
            client,
            servers: servers.collect(),
            preferred: AtomicUsize::new(0),
        })
    }

    /// A GET, or a POST of `body`. Registering twice gives the same id, so every call may repeat.
    pub fn call<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<&str>,
    ) -> Result<Answer<T>, BindError> {
        let mut outage = String::from("has no URL");
        let first = self.preferred.load(Ordering::Relaxed);
        for pause in PAUSES {
            std::thread::sleep(pause);
            let in_turn = self.servers.iter().enumerate().cycle().skip(first);
            for (index, (url, authorization)) in in_turn.take(self.servers.len()) {
                let content = body.map(|body| (CONTENT_TYPE, body));
                let address = format!("{url}/{path}");
                outage = match self.client.send(&address, authorization.as_ref(), content) {
                    Ok(reply) if reply.is_outage() => {
                        format!("at {url} answers with HTTP {}", reply.status)
                    }
                    Ok(reply) => {
                        log::debug!("{address}: HTTP {}", reply.status);
                        self.preferred.store(index, Ordering::Relaxed);
                        return Ok(interpret(url, authorization.is_some(), &reply));
                    }
                    Err(error) if error.is_outage => format!("at {url} cannot be reached: {error}"),
                    Err(error) => return Err(unusable(url, &error.problem)),
                };
                log::info!("the schema registry {outage}");
            }
        }
        let problem = format!("the schema registry {outage} ({} tries)", PAUSES.len());
        Err(BindError::outage(problem).fix("check -SRU, or run again when the registry is back"))
    }
}

fn unusable(url: &RegistryUrl, problem: &str) -> BindError {
    BindError::new(format!(
        "cannot use the schema registry at {url}: {problem}"
    ))
    .fix(if problem.starts_with("TLS") {
        "check that the server speaks https under this name, and give its authority in \
             schema.registry.ssl.truststore.location and any client certificate in \
             schema.registry.ssl.keystore.location"
    } else {
        "check -SRU"
    })
}

fn interpret<T: DeserializeOwned>(
    url: &RegistryUrl,
    has_credentials: bool,
    reply: &HttpReply,
) -> Answer<T> {
    // Only what the registry says about a schema is quoted: other replies may echo credentials.
    let (problem, fix) = match reply.status {
        200..=299 => match serde_json::from_slice(&reply.body) {
            Ok(found) => return Answer::Found(found),
            Err(_) => (
                "sent a reply that is not of Confluent's API".to_owned(),
                "check the path of the URL; Apicurio's ends in /apis/ccompat/v6 or v7",
            ),
        },
        404 => return Answer::Missing,
        300..=399 => (
            "redirects, and redirects are not followed".to_owned(),
            "give the final URL in -SRU",
        ),
        401 if has_credentials => (
            "refused the credentials".to_owned(),
            "check the user and password in -SRA",
        ),
        401 => ("needs credentials".to_owned(), "add -SRA user:password"),
        403 => (
            "denies access".to_owned(),
            "ask for the right to read the subject, and for -REG to write it",
        ),
        409 => (
            format!("finds the schema incompatible{}", explanation(reply)),
            "make it compatible with the subject's versions, or use another subject",
        ),
        422 => (
            format!("refused the request{}", explanation(reply)),
            "correct the schema, or drop -REG if the registry is read-only",
        ),
        _ => (
            "refused the request".to_owned(),
            "check -SRU, and drop -REG if the registry is read-only",
        ),
    };
    let problem = format!(
        "the schema registry at {url} {problem} (HTTP {})",
        reply.status
    );
    Answer::Refused(BindError::new(problem).fix(fix))
}

fn explanation(reply: &HttpReply) -> String {
    let body: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let message = body.get("message").and_then(|message| message.as_str());
    message.map_or(String::new(), |message| {
        let short: String = message.chars().take(MAX_QUOTED_CHARACTERS).collect();
        format!(": {}", short.replace(char::is_control, " "))
    })
}
