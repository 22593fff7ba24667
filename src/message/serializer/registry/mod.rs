//! A client of Confluent's schema registry API.

mod transport;

use std::collections::HashSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::settings::RegistrySettings;
use crate::input::fields::BindError;
use transport::{Answer, Transport};

/// How many schemas one schema may draw in, directly or not.
pub const MAX_REFERENCES: usize = 1000;
/// How many of a subject's newest versions are compared with a file that the registry did not know.
const MAX_COMPARED_VERSIONS: usize = 100;
const PATH_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Avro,
    JsonSchema,
}

impl Language {
    /// As the API spells it.
    pub fn schema_type(self) -> &'static str {
        match self {
            Self::Avro => "AVRO",
            Self::JsonSchema => "JSON",
        }
    }
}

/// A schema with everything that it refers to.
#[derive(Debug)]
pub struct Source {
    pub id: u32,
    pub text: String,
    /// Names and texts, each after those that it needs.
    pub references: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Stored {
    id: Option<u32>,
    schema: String,
    #[serde(rename = "schemaType")]
    schema_type: Option<String>,
    references: Option<Vec<Reference>>,
}

#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
struct Reference {
    name: String,
    subject: String,
    /// -1 is the latest.
    version: i32,
}

#[derive(Deserialize)]
struct Registered {
    id: u32,
}

pub struct Registry(Transport);

impl Registry {
    pub fn new(settings: &RegistrySettings) -> Result<Self, BindError> {
        Transport::new(settings).map(Self)
    }

    pub fn by_id(&self, id: u32, language: Language) -> Result<Source, BindError> {
        let answer: Answer<Stored> = self.0.call(&format!("schemas/ids/{id}"), None)?;
        let stored = answer.or_missing(|| {
            BindError::new(format!("the registry has no schema with id {id}"))
                .fix("check the id, and the registry's URL with its path")
        })?;
        let id = Some(id);
        self.complete(Stored { id, ..stored }, language)
    }

    pub fn by_subject(
        &self,
        subject: &str,
        version: Option<u32>,
        language: Language,
    ) -> Result<Source, BindError> {
        let stored = self.version(subject, version)?.or_missing(|| {
            BindError::new(match version {
                Some(version) => format!("the registry has no version {version} of {subject:?}"),
                None => format!("the registry has no subject {subject:?}"),
            })
            .fix(
                "name another with -VSUB or -KSUB, or register a schema with -VSF or -KSF and -REG; \
                 if it should be there, check the path of the registry's URL",
            )
        })?;
        self.complete(stored, language)
    }

    /// The registry's own copy of a schema, if the subject has it. This changes nothing.
    pub fn look_up(
        &self,
        subject: &str,
        text: &str,
        language: Language,
    ) -> Result<Option<Source>, BindError> {
        let request = request(text, language);
        let stored = match self.0.call(&subject_path(subject), Some(&request))? {
            Answer::Found(stored) => Some(stored),
            // A registry may tell texts apart by their layout, cannot parse one whose references
            // it is not given, and may sit behind a gateway that lets only GET through.
            Answer::Missing | Answer::Refused(_) => self.equal_version(subject, text)?,
        };
        stored.map(|it| self.complete(it, language)).transpose()
    }

    pub fn register(
        &self,
        subject: &str,
        text: &str,
        language: Language,
    ) -> Result<u32, BindError> {
        let path = format!("{}/versions", subject_path(subject));
        let answer: Answer<Registered> = self.0.call(&path, Some(&request(text, language)))?;
        let registered = answer.or_missing(|| {
            BindError::new(format!(
                "the registry cannot register {subject:?} (HTTP 404)"
            ))
            .fix("check the path of the registry's URL")
        })?;
        Ok(registered.id)
    }

    fn version(&self, subject: &str, version: Option<u32>) -> Result<Answer<Stored>, BindError> {
        let version = version.map_or("latest".to_owned(), |number| number.to_string());
        let path = format!("{}/versions/{version}", subject_path(subject));
        self.0.call(&path, None)
    }

    fn equal_version(&self, subject: &str, text: &str) -> Result<Option<Stored>, BindError> {
        let path = format!("{}/versions", subject_path(subject));
        let mut versions: Vec<u32> = self.0.call(&path, None)?.optional()?.unwrap_or_default();
        versions.sort_unstable();
        let as_json = |text: &str| serde_json::from_str::<Value>(text).ok();
        let wanted = as_json(text);
        for &version in versions.iter().rev().take(MAX_COMPARED_VERSIONS) {
            let stored = self.version(subject, Some(version))?.optional()?;
            if let Some(stored) = stored.filter(|stored| as_json(&stored.schema) == wanted) {
                return Ok(Some(stored));
            }
        }
        Ok(None)
    }

    fn complete(&self, stored: Stored, language: Language) -> Result<Source, BindError> {
        let wanted = language.schema_type();
        if let Some(found) = stored.schema_type.filter(|found| found != wanted) {
            let problem = format!("the registry's schema is of type {found:?}, not {wanted:?}");
            return Err(BindError::new(problem)
                .fix("use the serializer avro for an AVRO schema, and json_sr for a JSON one"));
        }
        let no_id = || BindError::new("the registry's reply holds no schema id");
        Ok(Source {
            id: stored.id.ok_or_else(no_id)?,
            text: stored.schema,
            references: self.referenced(stored.references.unwrap_or_default())?,
        })
    }

    /// Depth first, and each schema once, so that cycles and shared references end.
    fn referenced(&self, direct: Vec<Reference>) -> Result<Vec<(String, String)>, BindError> {
        let (mut seen, mut finished) = (HashSet::new(), Vec::new());
        let mut open = vec![(None, direct.into_iter())];
        while let Some((_, references)) = open.last_mut() {
            let Some(reference) = references.next() else {
                finished.extend(open.pop().and_then(|(schema, _)| schema));
                continue;
            };
            if !seen.insert(reference.clone()) {
                continue;
            }
            if seen.len() > MAX_REFERENCES {
                let problem = format!("the schema has more than {MAX_REFERENCES} references");
                return Err(BindError::new(problem));
            }
            let (subject, version) = (&reference.subject, reference.version);
            let stored = self.version(subject, version.try_into().ok())?;
            let stored = stored.or_missing(|| {
                BindError::new(format!(
                    "the schema refers to version {version} of {subject:?}, which the registry lacks"
                ))
            })?;
            let further = stored.references.unwrap_or_default();
            open.push((Some((reference.name, stored.schema)), further.into_iter()));
        }
        Ok(finished)
    }
}

fn subject_path(subject: &str) -> String {
    format!("subjects/{}", utf8_percent_encode(subject, PATH_SEGMENT))
}

fn request(text: &str, language: Language) -> String {
    match language {
        // Avro is the default, and the oldest registries refuse the member.
        Language::Avro => json!({ "schema": text }),
        Language::JsonSchema => json!({ "schema": text, "schemaType": language.schema_type() }),
    }
    .to_string()
}
