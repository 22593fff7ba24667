//! Which serializer to use, and where its schema comes from.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use secrecy::SecretString;

use super::http::TlsMaterial;
use super::number::NumberFormat;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SerializerSettings {
    #[default]
    String,
    Json,
    JsonSchema(SchemaChoice),
    Avro(SchemaChoice),
    Bytes,
    Number(NumberFormat),
}

impl SerializerSettings {
    pub const NAMES: [&str; 12] = [
        "string",
        "json",
        "json_sr",
        "avro",
        "bytearray",
        "int16",
        "int32",
        "int64",
        "float32",
        "float64",
        "biginteger",
        "bigdecimal",
    ];

    /// Takes any letter case. A schema is the latest of the topic's subject until it is chosen.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "string" => Self::String,
            "json" => Self::Json,
            "json_sr" => Self::JsonSchema(SchemaChoice::default()),
            "avro" => Self::Avro(SchemaChoice::default()),
            "bytearray" | "bytes" => Self::Bytes,
            "int16" => Self::Number(NumberFormat::Int16),
            "int32" => Self::Number(NumberFormat::Int32),
            "int64" => Self::Number(NumberFormat::Int64),
            "float32" => Self::Number(NumberFormat::Float32),
            "float64" => Self::Number(NumberFormat::Float64),
            "biginteger" => Self::Number(NumberFormat::BigInteger),
            "bigdecimal" => Self::Number(NumberFormat::BigDecimal),
            _ => return None,
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Json => "json",
            Self::JsonSchema(_) => "json_sr",
            Self::Avro(_) => "avro",
            Self::Bytes => "bytearray",
            Self::Number(NumberFormat::Int16) => "int16",
            Self::Number(NumberFormat::Int32) => "int32",
            Self::Number(NumberFormat::Int64) => "int64",
            Self::Number(NumberFormat::Float32) => "float32",
            Self::Number(NumberFormat::Float64) => "float64",
            Self::Number(NumberFormat::BigInteger) => "biginteger",
            Self::Number(NumberFormat::BigDecimal) => "bigdecimal",
        }
    }

    /// `Some` for the serializers that use a schema.
    pub fn schema(&self) -> Option<&SchemaChoice> {
        match self {
            Self::JsonSchema(choice) | Self::Avro(choice) => Some(choice),
            _ => None,
        }
    }

    pub fn schema_mut(&mut self) -> Option<&mut SchemaChoice> {
        match self {
            Self::JsonSchema(choice) | Self::Avro(choice) => Some(choice),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SchemaChoice {
    pub subject: Subject,
    /// The text of a schema file, which is looked up under the subject.
    pub file: Option<Arc<str>>,
    /// Registers the file if the subject lacks it.
    pub register: bool,
}

/// Written `subject`, `subject:version`, `subject:latest` or `id=N`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The latest version of `TOPIC-key` or `TOPIC-value`.
    #[default]
    OfTopic,
    Named {
        name: String,
        /// `None` is the latest.
        version: Option<u32>,
    },
    Id(u32),
}

impl FromStr for Subject {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let positive = |digits: &str| {
            let number = digits.parse::<i32>().ok().filter(|&number| number > 0);
            number.map(i32::unsigned_abs)
        };
        if let Some((key, id)) = text.split_once('=')
            && key.eq_ignore_ascii_case("id")
        {
            let id = positive(id).ok_or("a schema id is a number from 1 to 2147483647")?;
            return Ok(Self::Id(id));
        }
        // A subject may hold colons itself, as those in a context do: `:.test:orders-value`.
        let (name, version) = match text.rsplit_once(':') {
            Some((name, version)) if version.eq_ignore_ascii_case("latest") => (name, None),
            Some((name, version)) if version.bytes().all(|byte| byte.is_ascii_digit()) => {
                let version =
                    positive(version).ok_or("a version is `latest` or a number from 1")?;
                (name, Some(version))
            }
            _ => (text, None),
        };
        if name.is_empty() {
            return Err("the subject's name is missing");
        }
        let name = name.to_owned();
        Ok(Self::Named { name, version })
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OfTopic => out.write_str("the topic's subject"),
            Self::Named { name, version } => {
                out.write_str(name)?;
                version.map_or(Ok(()), |version| write!(out, ":{version}"))
            }
            Self::Id(id) => write!(out, "id={id}"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct RegistrySettings {
    /// Servers of one registry, tried in turn.
    pub urls: Vec<RegistryUrl>,
    /// `user:password`. It beats credentials inside a URL.
    pub basic_auth: Option<SecretString>,
    /// Used if there is no basic authentication.
    pub bearer_token: Option<SecretString>,
    pub tls: TlsMaterial,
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

/// The part of a message that a serializer writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Key,
    Value,
    Header,
}

impl Role {
    /// It ends the topic's subject.
    pub fn name(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Value => "value",
            Self::Header => "header",
        }
    }
}
