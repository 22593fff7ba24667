//! The schema registry: its URLs, its login, and how long it is waited for.

use std::time::Duration;

use secrecy::ExposeSecret;

use super::security::{Shared, TokenProperties, https_material, require};
use super::setting::{Given, INT, Setting};
use super::treatments::REGISTRY_PREFIX;
use super::written::Written;
use crate::command::Name;
use crate::delivery::security::Sasl;
use crate::message::serializer::http::{REQUEST_TIMEOUT, TlsMaterial};
use crate::message::serializer::registry::{Login, Patience, RegistrySettings, RegistryUrl};

pub const URL: &str = "schema.registry.url";
const USER_INFO: &str = "basic.auth.user.info";
const TOKEN: &str = "bearer.auth.token";
const OAUTH: TokenProperties = TokenProperties {
    prefix: "bearer.auth.",
    url: "bearer.auth.issuer.endpoint.url",
    client_fix: "set bearer.auth.client.id and bearer.auth.client.secret",
};

#[derive(Clone, Copy)]
enum Basic {
    UserInfo,
    Url,
    Inherited,
}

#[derive(Clone, Copy)]
enum Bearer {
    Static,
    OAuth,
    Inherited,
}

pub fn resolve(written: &mut Written, shared: &Shared) -> Option<RegistrySettings> {
    let may_have_url = written.may_have(URL);
    let urls = written.read(URL, |setting| {
        RegistryUrl::parse_list(&setting.text).map_err(|rule| {
            // A malformed URL may hold credentials in a form that no mask has found.
            if setting.text.contains('@') {
                setting.value_span.mask();
            }
            let fault = setting.fault("is not a registry's URL").rule(rule);
            fault.fix("write it as in https://registry:8081")
        })
    });
    let Given::Yes(list, _) = &urls else {
        for property in [USER_INFO, TOKEN, "bearer.auth.client.secret"] {
            if let Some(setting) = written.take_filled(property).filter(|_| !may_have_url) {
                let fault = setting.fault("is given, but there is no schema registry");
                written
                    .findings
                    .fault(fault.fix("add -SRU URL, or remove it"));
            }
        }
        return None;
    };
    let shown: Vec<_> = list.iter().map(ToString::to_string).collect();
    written.show(Name::SchemaRegistryUrl, &urls, shown.join(","), "");
    let tls = match list.iter().any(RegistryUrl::is_tls) || written.may_have(OAUTH.url) {
        true => https_material(written, REGISTRY_PREFIX, shared),
        false => TlsMaterial::default(),
    };
    let login = match (basic(written, list, shared), bearer(written, &tls, shared)) {
        (Some((_, basic)), Some((_, bearer))) => {
            let fault = bearer.fault(format!("cannot be used with {}", basic.name));
            let fault = fault
                .also(&basic.span, "set here")
                .rule("a request has one login");
            written.findings.fault(fault.fix("remove one of the two"));
            None
        }
        (basic, bearer) => basic.or(bearer).map(|(login, _)| login),
    };
    let mut is_on = |property| written.read_shown(property, Setting::flag) == Some(true);
    Some(RegistrySettings {
        normalizes: is_on("normalize.schemas"),
        skips_rules: is_on("rule.executors._default_.disabled"),
        patience: patience(written),
        headers: headers(written, login.as_ref()),
        urls: urls.value()?,
        login,
        tls,
    })
}

/// The login, and the setting that asks for it.
fn basic(written: &mut Written, urls: &[RegistryUrl], shared: &Shared) -> Option<(Login, Setting)> {
    let sources = [
        ("USER_INFO", Basic::UserInfo),
        ("URL", Basic::Url),
        ("SASL_INHERIT", Basic::Inherited),
    ];
    let setting = match source(written, "basic.auth.credentials.source", &sources) {
        Some((Basic::Url, _)) if urls.iter().all(RegistryUrl::has_credentials) => return None,
        Some((Basic::Inherited, asker)) => {
            let Some(Sasl::Password { user, password, .. }) = &shared.sasl else {
                return lacks_sasl(written, shared, &asker, "PLAIN or SCRAM");
            };
            let login = format!("{}:{}", user.expose_secret(), password.expose_secret());
            return Some((Login::Basic(login.into()), asker));
        }
        Some((Basic::UserInfo, asker)) => require(
            written,
            USER_INFO,
            &asker,
            USER_INFO,
            "add -SRA user:password",
        )?,
        _ => written.take_filled(USER_INFO)?,
    };
    if !setting.text.contains(':') {
        let fault = setting.fault("has no colon");
        written
            .findings
            .fault(fault.fix("write it as user:password"));
    }
    Some((Login::Basic(setting.text.as_str().into()), setting))
}

fn bearer(written: &mut Written, tls: &TlsMaterial, shared: &Shared) -> Option<(Login, Setting)> {
    let sources = [
        ("STATIC_TOKEN", Bearer::Static),
        ("OAUTHBEARER", Bearer::OAuth),
        ("SASL_OAUTHBEARER_INHERIT", Bearer::Inherited),
    ];
    match source(written, "bearer.auth.credentials.source", &sources) {
        Some((Bearer::OAuth, asker)) => {
            let source = OAUTH.source(written, &asker, |_| tls.clone())?;
            Some((Login::OAuth(source), asker))
        }
        Some((Bearer::Inherited, asker)) => match &shared.sasl {
            Some(Sasl::OAuth(source)) => Some((Login::OAuth(source.clone()), asker)),
            _ => lacks_sasl(written, shared, &asker, "OAUTHBEARER"),
        },
        // Confluent's default, so a file may state it without a token.
        Some((Bearer::Static, _)) | None => {
            let token = written.take_filled(TOKEN)?;
            Some((Login::Bearer(token.text.as_str().into()), token))
        }
    }
}

fn source<T: Copy>(
    written: &mut Written,
    property: &str,
    sources: &[(&str, T)],
) -> Option<(T, Setting)> {
    let setting = written.take_filled(property)?;
    Some((written.findings.keep(setting.choice(sources))?, setting))
}

fn lacks_sasl<T>(
    written: &mut Written,
    shared: &Shared,
    asker: &Setting,
    mechanism: &str,
) -> Option<T> {
    if shared.is_login_faulty {
        return None;
    }
    let fault = asker.fault(format!(
        "inherits a {mechanism} login, but the cluster has none"
    ));
    let fix = "give the registry credentials of its own, as with -SRA user:password";
    written.findings.fault(fault.fix(fix));
    None
}

/// What Confluent Cloud needs beside a token.
fn headers(written: &mut Written, login: Option<&Login>) -> Vec<(&'static str, String)> {
    let extensions = match login {
        Some(Login::OAuth(source)) => source.extensions.as_slice(),
        Some(Login::Bearer(_)) => &[],
        Some(Login::Basic(_)) | None => return Vec::new(),
    };
    let mut take = |property| written.take_filled(property).map(|it| it.text);
    let cluster = take("bearer.auth.logical.cluster");
    let inherited = extensions.iter().find(|(name, _)| name == "identityPoolId");
    let pool = take("bearer.auth.identity.pool.id").or(inherited.map(|(_, id)| id.clone()));
    let all = [
        ("target-sr-cluster", cluster),
        ("Confluent-Identity-Pool-Id", pool),
    ];
    all.into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
}

/// The defaults wait as long in all as Confluent's random pauses do on average.
fn patience(written: &mut Written) -> Patience {
    let mut read = |property, least| written.read_shown(property, |it| it.number(least..=INT));
    let time = |ms: i64| Duration::from_millis(ms as u64);
    Patience {
        timeout: read("http.read.timeout.ms", 1).map_or(REQUEST_TIMEOUT, time),
        retries: read("max.retries", 0).unwrap_or(3) as u32,
        first_pause: time(read("retries.wait.ms", 0).unwrap_or(500)),
        longest_pause: time(read("retries.max.wait.ms", 0).unwrap_or(20_000)),
    }
}
