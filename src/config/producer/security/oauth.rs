//! OAUTHBEARER: where tokens come from.

use ureq::http::Uri;

use super::login::{Options, require};
use super::{Shared, https_material};
use crate::command::Exception;
use crate::config::producer::setting::Setting;
use crate::config::producer::treatments::TOKEN_PREFIX;
use crate::config::producer::written::Written;
use crate::delivery::security::Sasl;
use crate::message::serializer::http::{ClientCredentials, Grant, TlsMaterial, TokenSource};

/// The properties that describe one source of tokens.
pub struct TokenProperties {
    pub prefix: &'static str,
    pub url: &'static str,
    /// Says where the client's id and secret go.
    pub client_fix: &'static str,
}

const OF_CLUSTER: TokenProperties = TokenProperties {
    prefix: TOKEN_PREFIX,
    url: "sasl.oauthbearer.token.endpoint.url",
    client_fix: "give clientId and clientSecret in a JAAS file (-LCFL) or in sasl.jaas.config",
};

pub fn resolve(
    written: &mut Written,
    asker: &Setting,
    options: &mut Options,
    shared: &Shared,
) -> Option<Sasl> {
    let tls = |written: &mut Written| https_material(written, TOKEN_PREFIX, shared);
    let source = OF_CLUSTER.source(written, asker, tls);
    let extensions = extensions(written, options);
    Some(Sasl::OAuth(TokenSource {
        extensions,
        ..source?
    }))
}

impl TokenProperties {
    /// `tls` is called only for an https endpoint.
    pub fn source(
        &self,
        written: &mut Written,
        asker: &Setting,
        tls: impl FnOnce(&mut Written) -> TlsMaterial,
    ) -> Option<TokenSource> {
        let fix = format!("add -AP {}=URL", self.url);
        let url = require(written, self.url, asker, "a token endpoint", &fix);
        let grant = match url
            .as_ref()
            .and_then(|url| Some((url, url.text.strip_prefix("file:")?)))
        {
            Some((url, path)) => {
                let path = path.strip_prefix("//").unwrap_or(path);
                written.files.push((path.into(), url.span.clone()));
                Some(Grant::File(path.into()))
            }
            None => self.client_credentials(written, asker, url, tls),
        };
        let subject_claim = written.take_filled(&self.named("sub.claim.name"));
        Some(TokenSource {
            grant: grant?,
            subject_claim: subject_claim.map_or("sub".into(), |it| it.text),
            extensions: Vec::new(),
        })
    }

    fn client_credentials(
        &self,
        written: &mut Written,
        asker: &Setting,
        url: Option<Setting>,
        tls: impl FnOnce(&mut Written) -> TlsMaterial,
    ) -> Option<Grant> {
        let mut needed =
            |name, what| require(written, &self.named(name), asker, what, self.client_fix);
        let id = needed("client.id", "a client id");
        let secret = needed("client.secret", "a client secret");
        let scope = written.take_filled(&self.named("scope"));
        let encodes = written.read_shown(&self.named("header.urlencode"), Setting::flag);
        let url = url?;
        let tls = match written.findings.keep(is_https(&url))? {
            true => tls(written),
            false => {
                let notice =
                    "the token endpoint's URL is http, so the client secret is not encrypted";
                written.findings.notice(notice);
                TlsMaterial::default()
            }
        };
        Some(Grant::ClientCredentials(Box::new(ClientCredentials {
            url: url.text.into(),
            client_id: id?.text,
            client_secret: secret?.text.into(),
            scope: scope.map(|it| it.text),
            encode_credentials: encodes.unwrap_or(false),
            tls,
        })))
    }

    fn named(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }
}

fn is_https(url: &Setting) -> Result<bool, Exception> {
    let uri = url.text.parse::<Uri>().ok();
    let has_login = |uri: &Uri| uri.authority().is_none_or(|it| it.as_str().contains('@'));
    match uri
        .as_ref()
        .filter(|uri| !has_login(uri))
        .and_then(Uri::scheme_str)
    {
        Some("https") => Ok(true),
        Some("http") => Ok(false),
        _ => Err(url
            .fault("is not an https:, http: or file: URL without a login in it")
            .fix("write it as in https://login.example.com/oauth2/token")),
    }
}

/// From Java's `extension_NAME` options and from librdkafka's list.
fn extensions(written: &mut Written, options: &mut Options) -> Vec<(String, String)> {
    const PREFIX: &str = "extension_";
    let options: Vec<_> = options
        .extract_if(.., |it| it.name.starts_with(PREFIX))
        .collect();
    let list = written.take_filled("sasl.oauthbearer.extensions");
    let mut pairs = Vec::new();
    for option in &options {
        written.findings.show(option.row());
        let name = option.name.strip_prefix(PREFIX).unwrap_or_default();
        pairs.push((option, (name, option.text.as_str())));
    }
    if let Some(list) = &list {
        let each = list.text.split(',').map(|it| it.trim().split_once('='));
        pairs.extend(each.map(|pair| (list, pair.unwrap_or_default())));
    }
    let mut extensions = std::collections::BTreeMap::new();
    for (setting, (name, value)) in pairs {
        // RFC 7628, section 3.1.
        let is_name = !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphabetic());
        if !is_name || name == "auth" || !value.bytes().all(|it| (b' '..=b'~').contains(&it)) {
            let fault = setting.fault("is not a SASL extension");
            let fix = "use a name of letters other than `auth`, and a value of printable ASCII";
            written.findings.fault(fault.fix(fix));
        }
        extensions.insert(name.to_owned(), value.to_owned());
    }
    extensions.into_iter().collect()
}
