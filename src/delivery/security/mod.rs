//! How a connection is secured.

mod diagnosis;
mod native;
mod probe;
mod unnamed_file;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use secrecy::SecretString;

use crate::message::serializer::http::{ClientIdentity, TokenSource};
pub use native::{NativeFault, check_native_property};
pub use unnamed_file::UnnamedFile;

/// The default is plain text without a login.
#[derive(Clone, Debug, Default)]
pub struct Security {
    pub tls: Option<Tls>,
    pub sasl: Option<Sasl>,
}

#[derive(Clone, Debug)]
pub struct Tls {
    pub trust: Trust,
    pub identity: Option<ClientIdentity>,
    pub verify_host_name: bool,
}

#[derive(Clone, Debug)]
pub enum Trust {
    System,
    Pem(String),
    /// A folder of certificates under OpenSSL's hashed names.
    Folder(PathBuf),
    /// Certificates marked as trusted, which librdkafka reads only from a file. OpenSSL takes an
    /// intermediate authority as the end of a chain, as Java does, only if it has that mark.
    Marked(Arc<UnnamedFile>),
}

#[derive(Clone, Debug)]
pub enum Sasl {
    Password {
        /// PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
        mechanism: &'static str,
        user: SecretString,
        password: SecretString,
    },
    OAuth(TokenSource),
    Kerberos(Kerberos),
}

#[derive(Clone, Debug)]
pub struct Kerberos {
    pub service: String,
    pub principal: Option<String>,
    pub tickets: Tickets,
    /// `krb5.conf`.
    pub configuration: Option<PathBuf>,
}

/// The Kerberos library fetches and renews tickets with a keytab's first principal by itself. So
/// librdkafka's `kinit` shell line never runs, and the user's own ticket cache is left alone.
#[derive(Clone, Debug)]
pub enum Tickets {
    Keytab(PathBuf),
    /// One principal's keys, out of a keytab that starts with another's.
    Extract(Arc<UnnamedFile>),
    /// What `kinit` left, in the default cache or in this one.
    Cache(Option<String>),
}

impl Sasl {
    pub fn mechanism(&self) -> &'static str {
        match self {
            Self::Password { mechanism, .. } => mechanism,
            Self::OAuth(_) => "OAUTHBEARER",
            Self::Kerberos(_) => "GSSAPI",
        }
    }
}

impl Trust {
    /// A file or folder for OpenSSL to load. `None` for PEM text, and where the system decides.
    fn location(&self) -> Option<PathBuf> {
        match self {
            Self::System => ["SSL_CERT_FILE", "SSL_CERT_DIR"]
                .into_iter()
                .filter_map(std::env::var_os)
                .map(PathBuf::from)
                .find(|path| path.exists()),
            Self::Pem(_) => None,
            Self::Folder(path) => Some(path.clone()),
            Self::Marked(file) => Some(file.path()),
        }
    }
}

/// The file of the certificates that this machine trusts.
pub fn system_bundle() -> Option<PathBuf> {
    const USUAL: [&str; 4] = [
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem",
        "/etc/ssl/certs/ca-certificates.crt",
    ];
    let chosen = Trust::System.location().into_iter();
    chosen.chain(USUAL.map(Into::into)).find(|it| it.is_file())
}

fn protocol_name(has_tls: bool, has_sasl: bool) -> &'static str {
    match (has_tls, has_sasl) {
        (false, false) => "PLAINTEXT",
        (true, false) => "SSL",
        (false, true) => "SASL_PLAINTEXT",
        (true, true) => "SASL_SSL",
    }
}

impl Security {
    pub fn protocol(&self) -> &'static str {
        protocol_name(self.tls.is_some(), self.sasl.is_some())
    }

    /// librdkafka's properties.
    pub fn properties(&self) -> Vec<(&'static str, SecretString)> {
        let mut all = vec![("security.protocol", self.protocol().into())];
        if let Some(tls) = &self.tls {
            all.push(match (&tls.trust, tls.trust.location()) {
                (Trust::Pem(pem), _) => ("ssl.ca.pem", pem.as_str().into()),
                (_, Some(path)) => ("ssl.ca.location", path.display().to_string().into()),
                // The path compiled into a vendored OpenSSL may not exist.
                (_, None) => ("ssl.ca.location", "probe".into()),
            });
            if let Some(identity) = &tls.identity {
                let chain = identity.certificate_pem.as_str();
                all.push(("ssl.certificate.pem", chain.into()));
                all.push(("ssl.key.pem", identity.key_pem.clone()));
            }
            let algorithm = if tls.verify_host_name {
                "https"
            } else {
                "none"
            };
            all.push(("ssl.endpoint.identification.algorithm", algorithm.into()));
        }
        if let Some(sasl) = &self.sasl {
            all.push(("sasl.mechanisms", sasl.mechanism().into()));
        }
        match &self.sasl {
            Some(Sasl::Password { user, password, .. }) => {
                all.push(("sasl.username", user.clone()));
                all.push(("sasl.password", password.clone()));
            }
            Some(Sasl::Kerberos(kerberos)) => {
                let service = kerberos.service.as_str();
                all.push(("sasl.kerberos.service.name", service.into()));
                all.push(("sasl.kerberos.min.time.before.relogin", "0".into()));
                if let Some(principal) = &kerberos.principal {
                    all.push(("sasl.kerberos.principal", principal.as_str().into()));
                }
            }
            Some(Sasl::OAuth(_)) | None => {}
        }
        all
    }

    /// Variables that the Kerberos library reads.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        let Some(Sasl::Kerberos(kerberos)) = &self.sasl else {
            return Vec::new();
        };
        let from_keytab = |path: PathBuf| {
            let mut name = OsString::from("FILE:");
            name.push(path);
            let cache = format!("MEMORY:{}", kerberos.principal.as_deref().unwrap_or("kput"));
            vec![("KRB5_CLIENT_KTNAME", name), ("KRB5CCNAME", cache.into())]
        };
        let mut all = match &kerberos.tickets {
            Tickets::Keytab(path) => from_keytab(path.clone()),
            Tickets::Extract(file) => from_keytab(file.path()),
            Tickets::Cache(Some(cache)) => vec![("KRB5CCNAME", cache.into())],
            Tickets::Cache(None) => Vec::new(),
        };
        if let Some(path) = &kerberos.configuration {
            all.push(("KRB5_CONFIG", path.into()));
        }
        all
    }

    pub fn is_plaintext(&self) -> bool {
        self.tls.is_none() && self.sasl.is_none()
    }

    pub fn token_source(&self) -> Option<&TokenSource> {
        match &self.sasl {
            Some(Sasl::OAuth(source)) => Some(source),
            _ => None,
        }
    }
}
