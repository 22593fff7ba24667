//! Which serializer to use, and where its schema comes from.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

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
    fn all() -> impl Iterator<Item = Self> {
        use NumberFormat::*;
        let schema = SchemaChoice::default;
        let others = [
            Self::String,
            Self::Json,
            Self::JsonSchema(schema()),
            Self::Avro(schema()),
            Self::Bytes,
        ];
        let numbers = [
            Int16, Int32, Int64, Float32, Float64, BigInteger, BigDecimal,
        ];
        others.into_iter().chain(numbers.map(Self::Number))
    }

    pub fn names() -> Vec<&'static str> {
        Self::all().map(|each| each.name()).collect()
    }

    /// Takes any letter case. A schema is the latest of the topic's subject until it is chosen.
    pub fn from_name(name: &str) -> Option<Self> {
        match name.eq_ignore_ascii_case("bytes") {
            true => Some(Self::Bytes),
            false => Self::all().find(|each| each.name().eq_ignore_ascii_case(name)),
        }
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
