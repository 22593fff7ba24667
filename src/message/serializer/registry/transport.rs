//! One call to the registry: servers in turn, retries, and the meaning of each status.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;

use super::settings::{Login, RegistrySettings, RegistryUrl};
use crate::input::fields::BindError;
use crate::message::serializer::http::{
    HttpClient, HttpError, HttpReply, Token, TokenSource, basic_authorization,
};

/// A token with less time left is not used for another request.
const TOKEN_MARGIN_MS: i64 = 30_000;
const STOP_POLL: Duration = Duration::from_millis(50);
/// A sound server answers within this, so a stopped job can still deliver what it has read.
const STOP_GRACE: Duration = Duration::from_secs(1);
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
    pub settings: RegistrySettings,
    client: HttpClient,
    token: Mutex<Option<Token>>,
    /// The server that answered last, so that a dead one is waited for only once.
    preferred: AtomicUsize,
    is_stopped: Box<dyn Fn() -> bool + Send + Sync>,
}

impl Transport {
    pub fn new(
        mut settings: RegistrySettings,
        is_stopped: Box<dyn Fn() -> bool + Send + Sync>,
    ) -> Result<Self, BindError> {
        let client =
            HttpClient::new(&settings.tls, settings.patience.timeout).map_err(|error| {
                BindError::new(format!("the registry's TLS settings are faulty: {error}"))
            })?;
        // Without it, Confluent's registry hides the rules that encrypt a whole message.
        let asks_for_all = ("Confluent-Accept-Unknown-Properties", "true".into());
        settings.headers.push(asks_for_all);
        Ok(Self {
            settings,
            client,
            token: Mutex::default(),
            preferred: AtomicUsize::new(0),
            is_stopped,
        })
    }

    /// A GET, or a POST of `body`. Registering twice gives the same id, so every call may repeat.
    pub fn call<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<&str>,
    ) -> Result<Answer<T>, BindError> {
        let patience = self.settings.patience;
        let (mut tries, mut pause) = (1, patience.first_pause);
        loop {
            let mut asked_pause = Duration::ZERO;
            let mut outage = match self.ask_in_turn(path, body, &mut asked_pause) {
                Err(error) if error.is_outage() => error,
                outcome => return outcome,
            };
            if tries > patience.retries || !self.wait(pause.max(asked_pause)) {
                outage.problem += &format!(" (try {tries} of {})", patience.retries + 1);
                return Err(outage);
            }
            (tries, pause) = (tries + 1, pause.saturating_mul(2));
        }
    }

    /// `false` if the job is stopped.
    fn wait(&self, pause: Duration) -> bool {
        let mut left = pause.min(self.settings.patience.longest_pause);
        while !left.is_zero() && !(self.is_stopped)() {
            std::thread::sleep(left.min(STOP_POLL));
            left = left.saturating_sub(STOP_POLL);
        }
        !(self.is_stopped)()
    }

    /// Runs `request` on a thread of its own, which a stopped job can leave behind.
    fn unless_stopped<T: Send + 'static, E: From<HttpError> + Send + 'static>(
        &self,
        request: impl FnOnce() -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let (done, reply) = mpsc::channel();
        std::thread::spawn(move || done.send(request()).is_ok());
        loop {
            match reply.recv_timeout(STOP_GRACE) {
                Err(RecvTimeoutError::Timeout) if !(self.is_stopped)() => {}
                Ok(reply) => return reply,
                Err(_) => return Err(HttpError::outage("no reply came before the stop").into()),
            }
        }
    }

    /// The first answer of any server. Otherwise an outage, if one of them may come back.
    fn ask_in_turn<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<&str>,
        asked_pause: &mut Duration,
    ) -> Result<Answer<T>, BindError> {
        let urls = &self.settings.urls;
        let first = self.preferred.load(Ordering::Relaxed);
        let mut worst = BindError::new("the schema registry has no URL");
        for (index, url) in urls.iter().enumerate().cycle().skip(first).take(urls.len()) {
            let (address, login) = (format!("{url}/{path}"), self.authorization(url)?);
            let failure = match self.send(address.clone(), login, body) {
                Ok(reply) if reply.is_outage() => {
                    *asked_pause = reply.retry_after.unwrap_or_default().max(*asked_pause);
                    outage(url, &format!("answers with HTTP {}", reply.status))
                }
                Ok(reply) => {
                    log::debug!("{address}: HTTP {}", reply.status);
                    self.preferred.store(index, Ordering::Relaxed);
                    return Ok(self.interpret(url, &reply));
                }
                Err(error) => unreachable(url, &error),
            };
            log::info!("{}", failure.problem);
            if !worst.is_outage() {
                worst = failure;
            }
        }
        Err(worst)
    }

    fn send(
        &self,
        address: String,
        login: Option<SecretString>,
        body: Option<&str>,
    ) -> Result<HttpReply, HttpError> {
        let (client, headers) = (self.client.clone(), self.settings.headers.clone());
        let body = body.map(str::to_owned);
        self.unless_stopped(move || {
            let content = body.as_deref().map(|body| (CONTENT_TYPE, body));
            client.send(&address, login.as_ref(), &headers, content)
        })
    }

    fn authorization(&self, url: &RegistryUrl) -> Result<Option<SecretString>, BindError> {
        let bearer = |token: &SecretString| format!("Bearer {}", token.expose_secret()).into();
        let basic = |login: &SecretString| basic_authorization(login.expose_secret());
        Ok(match &self.settings.login {
            Some(Login::Basic(login)) => Some(basic(login)),
            Some(Login::Bearer(token)) => Some(bearer(token)),
            Some(Login::OAuth(source)) => Some(bearer(&self.fresh_token(source.clone())?)),
            None => url.credentials.as_ref().map(basic),
        })
    }

    fn fresh_token(&self, source: TokenSource) -> Result<SecretString, BindError> {
        let mut held = self.token.lock().unwrap_or_else(PoisonError::into_inner);
        let needed_until = jiff::Timestamp::now().as_millisecond() + TOKEN_MARGIN_MS;
        let token = match held.take().filter(|it| it.expires_ms > needed_until) {
            Some(token) => token,
            None => self
                .unless_stopped(move || source.fetch())
                .map_err(|error| {
                    let problem = format!("for the schema registry, {error}");
                    match error.is_outage {
                        true => BindError::outage(problem).fix(error.fix),
                        false => BindError::new(problem).fix(error.fix),
                    }
                })?,
        };
        Ok(held.insert(token).value.clone())
    }

    fn interpret<T: DeserializeOwned>(&self, url: &RegistryUrl, reply: &HttpReply) -> Answer<T> {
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
            401 => match (&self.settings.login, &url.credentials) {
                (None, None) => ("needs credentials".to_owned(), "add -SRA user:password"),
                (None | Some(Login::Basic(_)), _) => (
                    "refused the credentials".to_owned(),
                    "check the user and password in -SRA",
                ),
                _ => (
                    "refused the bearer token".to_owned(),
                    "check its issuer and scope, bearer.auth.logical.cluster and \
                 bearer.auth.identity.pool.id",
                ),
            },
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
}

fn outage(url: &RegistryUrl, problem: &str) -> BindError {
    BindError::outage(format!("the schema registry at {url} {problem}"))
        .fix("check -SRU, or run again when the registry is back")
}

fn unreachable(url: &RegistryUrl, error: &HttpError) -> BindError {
    if error.is_outage {
        return outage(url, &format!("cannot be reached: {error}"));
    }
    let fix = match error.problem.starts_with("TLS") {
        true => {
            "check that the server speaks https under this name, and give its root authority in \
             schema.registry.ssl.truststore.location and any client certificate in \
             schema.registry.ssl.keystore.location"
        }
        false => "check -SRU",
    };
    BindError::new(format!("cannot use the schema registry at {url}: {error}")).fix(fix)
}

fn explanation(reply: &HttpReply) -> String {
    let body: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let message = body.get("message").and_then(|message| message.as_str());
    message.map_or(String::new(), |message| {
        let short: String = message.chars().take(MAX_QUOTED_CHARACTERS).collect();
        format!(": {}", short.replace(char::is_control, " "))
    })
}
