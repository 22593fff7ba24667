//! The SASL mechanism, and its credentials from JAAS or from librdkafka's properties.

use super::jaas::{self, Module, SyntaxFault};
use super::{Shared, kerberos, oauth, take_unused, unused};
use crate::command::{Exception, Name, Source, Span};
use crate::config::producer::setting::{Given, Layer, Setting};
use crate::config::producer::treatments::{TOKEN_PREFIX, is_known};
use crate::config::producer::written::Written;
use crate::delivery::security::Sasl;

pub const MECHANISM: &str = "sasl.mechanism";
const JAAS_TEXT: &str = "sasl.jaas.config";
const JAAS_FILE: &str = "java.security.auth.login.config";
const ENTRY: &str = "KafkaClient";

/// The properties that hold or name credentials.
pub const CREDENTIALS: [&str; 9] = [
    JAAS_TEXT,
    JAAS_FILE,
    "sasl.username",
    "sasl.password",
    "sasl.oauthbearer.token.endpoint.url",
    "sasl.oauthbearer.client.id",
    "sasl.oauthbearer.client.secret",
    "sasl.kerberos.keytab",
    "java.security.krb5.conf",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Password,
    OAuth,
    Kerberos,
}

#[derive(Clone, Copy)]
struct Mechanism {
    name: &'static str,
    module: &'static str,
    kind: Kind,
}

const MECHANISMS: [Mechanism; 5] = {
    const fn mechanism(name: &'static str, module: &'static str, kind: Kind) -> Mechanism {
        Mechanism { name, module, kind }
    }
    [
        mechanism("PLAIN", "PlainLoginModule", Kind::Password),
        mechanism("SCRAM-SHA-512", "ScramLoginModule", Kind::Password),
        mechanism("SCRAM-SHA-256", "ScramLoginModule", Kind::Password),
        mechanism("OAUTHBEARER", "OAuthBearerLoginModule", Kind::OAuth),
        mechanism("GSSAPI", "Krb5LoginModule", Kind::Kerberos),
    ]
};

/// The login modules, and the setting that gave them.
struct Jaas {
    modules: Vec<Module>,
    setting: Setting,
    /// Wholly masked, so only places in it are shown.
    file: Option<Source>,
}

/// The options of a login module that no property stands for.
pub type Options = Vec<Setting>;

pub fn resolve(written: &mut Written, protocol: &Setting, shared: &Shared) -> Option<Sasl> {
    let may_have_mechanism = written.may_have(MECHANISM);
    let given = written.read(MECHANISM, |setting| {
        setting
            .choice(&MECHANISMS.map(|it| (it.name, it)))
            .map_err(|fault| match setting.text == "AWS_MSK_IAM" {
                true => fault.rule("MSK's IAM login is a Java plug-in; use its SCRAM listener"),
                false => fault,
            })
    });
    let jaas = read_jaas(written)?;
    let by_module = jaas
        .iter()
        .flat_map(|it| &it.modules)
        .find_map(mechanism_of);
    let mechanism = match (&given, by_module) {
        (Given::Yes(mechanism, _), _) => *mechanism,
        // Java's default.
        (Given::No, Some(mechanism)) if mechanism.kind == Kind::Kerberos => mechanism,
        _ if may_have_mechanism => return None,
        (_, likely) => {
            let name = likely.map_or("PLAIN, or the mechanism that the cluster has", |it| it.name);
            let fault = protocol.fault("asks for SASL, but no mechanism is given");
            written.findings.fault(fault.fix(format!("add -SM {name}")));
            return None;
        }
    };
    written.show(Name::SaslMechanism, &given, mechanism.name, "");
    let asker = given.setting().unwrap_or(protocol);

    let mut options = match &jaas {
        Some(jaas) => {
            let module = written.findings.keep(jaas.module_for(mechanism, asker))?;
            lay_options(written, jaas, module, mechanism.kind)
        }
        None => Options::new(),
    };
    let sasl = match mechanism.kind {
        Kind::Password => password(written, mechanism.name, asker, &mut options),
        Kind::OAuth => oauth::resolve(written, asker, &mut options, shared),
        Kind::Kerberos => kerberos::resolve(written, asker, &mut options),
    };
    for option in options {
        // The name of an unknown option may be the rest of a password that lacks its quotes.
        let notice = format!("a JAAS option at {} has no effect in kput", option.span);
        written.findings.notice(notice);
    }
    for setting in take_unused(written, &CREDENTIALS) {
        let fault = unused(&setting, &format!("the mechanism {}", mechanism.name));
        let fault = fault.also(&asker.span, "set here");
        written
            .findings
            .fault(fault.fix("choose another mechanism, or remove it"));
    }
    sasl
}

fn mechanism_of(module: &Module) -> Option<Mechanism> {
    MECHANISMS.into_iter().find(|it| it.module == module.class)
}

/// `None` after a fault.
fn read_jaas(written: &mut Written) -> Option<Option<Jaas>> {
    let jaas = match (
        written.take_filled(JAAS_TEXT),
        written.take_filled(JAAS_FILE),
    ) {
        (Some(text), file) => {
            if let Some(file) = file {
                let notice = format!("{JAAS_TEXT} overrides the file of {}", file.name);
                written.findings.notice(notice);
            }
            Jaas::from_text(text)
        }
        (None, Some(file)) => Jaas::from_file(&written.read_file(&file)?, file),
        (None, None) => return Some(None),
    };
    written.findings.keep(jaas).map(Some)
}

impl Jaas {
    fn from_text(setting: Setting) -> Result<Self, Exception> {
        let modules = jaas::parse_modules(&setting.text).map_err(|fault| {
            let before = setting.text.get(..fault.offset).unwrap_or_default();
            let place = format!("{JAAS_TEXT}, at character {},", before.chars().count() + 1);
            syntax(&place, &fault, &setting.value_span)
        })?;
        let file = None;
        Ok(Self {
            modules,
            setting,
            file,
        })
    }

    fn from_file(bytes: &[u8], setting: Setting) -> Result<Self, Exception> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            let fault = setting.fault("names a file that is not UTF-8 text");
            return Err(fault.fix("check the path, or save the file as UTF-8"));
        }
        let source = Source::new(setting.path().display().to_string(), text);
        source.mask(0..source.text().len());
        let entries = jaas::parse_file(source.text()).map_err(|fault| {
            // At the end of the file, the last line with text is the place to look at.
            let offset = fault.offset.min(source.text().trim_end().len());
            syntax("the JAAS file", &fault, &source.span(offset..offset))
        })?;
        let Some((_, modules)) = entries.into_iter().find(|(name, _)| *name == ENTRY) else {
            let fault = setting.fault(format!("names a JAAS file without a {ENTRY} entry"));
            return Err(fault.fix(format!("put the login module inside {ENTRY} {{ ... }};")));
        };
        let file = Some(source);
        Ok(Self {
            modules,
            setting,
            file,
        })
    }

    fn module_for(&self, mechanism: Mechanism, asker: &Setting) -> Result<&Module, Exception> {
        let is_akin = |it: &&Module| mechanism_of(it).is_some_and(|it| it.kind == mechanism.kind);
        let exact = self.modules.iter().find(|it| it.class == mechanism.module);
        exact
            .or_else(|| self.modules.iter().find(is_akin))
            .ok_or_else(|| {
                let Mechanism { name, module, .. } = mechanism;
                let fix = match self.modules.iter().find_map(mechanism_of) {
                    Some(other) => format!("use -SM {} for the {} in it", other.name, other.module),
                    None => format!("use {module}; kput runs no other Java classes"),
                };
                let fault = self
                    .setting
                    .fault(format!("has no {module}, which {name} needs"));
                fault.also(&asker.span, "set here").fix(fix)
            })
    }
}

fn syntax(place: &str, fault: &SyntaxFault, span: &Span) -> Exception {
    Exception::new(format!("{place} lacks {}", fault.expected))
        .at(span)
        .fix("write a module as: CLASS required name=\"value\" name=\"value\";")
}

/// Files each option under its property, below one that is written as such. Returns the others.
fn lay_options(written: &mut Written, jaas: &Jaas, module: &Module, kind: Kind) -> Options {
    let mut others = Options::new();
    for option in &module.options {
        let name = option.name.as_str();
        let property = match (kind, name) {
            (Kind::Password, "username" | "password") => Some(format!("sasl.{name}")),
            (Kind::OAuth, "clientId") => Some(format!("{TOKEN_PREFIX}client.id")),
            (Kind::OAuth, "clientSecret") => Some(format!("{TOKEN_PREFIX}client.secret")),
            (Kind::OAuth, _) if name == "scope" || name.starts_with("ssl.") && is_known(name) => {
                Some(format!("{TOKEN_PREFIX}{name}"))
            }
            (Kind::Kerberos, "keyTab") => Some("sasl.kerberos.keytab".into()),
            (Kind::Kerberos, "principal") => Some("sasl.kerberos.principal".into()),
            (Kind::Kerberos, "serviceName") => Some("sasl.kerberos.service.name".into()),
            _ => None,
        };
        let range = option.offset..option.offset + name.len();
        let in_file = jaas.file.as_ref().map(|source| source.span(range));
        let span = in_file.unwrap_or_else(|| jaas.setting.value_span.clone());
        let setting = Setting {
            name: name.into(),
            text: option.value.clone(),
            value_span: span.clone(),
            span,
            layer: Layer::Jaas,
            is_secret: kind != Kind::Kerberos && name != "scope" && !name.ends_with(".location"),
            overrides: None,
            path: None,
        };
        match property {
            Some(property) => written.lay(&property, setting),
            None => others.push(setting),
        }
    }
    others
}

pub fn take_option(options: &mut Options, name: &str) -> Option<Setting> {
    options.extract_if(.., |it| it.name == name).last()
}

/// Takes a property that the mechanism cannot do without.
pub fn require(
    written: &mut Written,
    property: &str,
    asker: &Setting,
    what: &str,
    fix: &str,
) -> Option<Setting> {
    let may_be_lost = written.may_be_lost(property) || written.may_be_lost(JAAS_FILE);
    let setting = written.take_filled(property);
    if setting.is_none() && !may_be_lost {
        let fault = Exception::new(format!("{} needs {what}", asker.quoted()));
        written.findings.fault(fault.at(&asker.span).fix(fix));
    }
    setting
}

fn password(
    written: &mut Written,
    mechanism: &'static str,
    asker: &Setting,
    options: &mut Options,
) -> Option<Sasl> {
    const FIX: &str = "give username and password in a JAAS file (-LCFL) or in sasl.jaas.config, \
                       or add -AP sasl.username=NAME -AP sasl.password=%PASSWORD%";
    if let Some(option) = take_option(options, "tokenauth")
        && option.text.eq_ignore_ascii_case("true")
    {
        let fault = option.fault("asks for a delegation token, which librdkafka cannot send");
        written
            .findings
            .fault(fault.fix("log in with a SCRAM user and password"));
    }
    let user = require(written, "sasl.username", asker, "a user name", FIX);
    let password = require(written, "sasl.password", asker, "a password", FIX);
    Some(Sasl::Password {
        mechanism,
        user: user?.text.into(),
        password: password?.text.into(),
    })
}
