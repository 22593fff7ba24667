//! A client of Confluent's schema registry API.

mod rules;
mod settings;
mod transport;

use std::collections::HashSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::schemas::parse_schema;
use crate::input::fields::BindError;
use rules::RuleSet;
pub use settings::{Login, Patience, RegistrySettings, RegistryUrl};
use transport::{Answer, Transport};

/// How many schemas one schema may draw in, directly or not.
const MAX_REFERENCES: usize = 1000;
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
#[serde(rename_all = "camelCase")]
struct Stored {
    id: Option<u32>,
    schema: String,
    schema_type: Option<String>,
    references: Option<Vec<Reference>>,
    rule_set: Option<RuleSet>,
}

#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
struct Reference {
    name: String,
    subject: String,
    /// -1 is the latest.
    version: i32,
}

impl Reference {
    /// A subject without a context lies in that of the schema which refers to it.
    fn seen_from(mut self, parent: &str) -> Self {
        let context = parent.strip_prefix(":.").and_then(|it| it.split_once(':'));
        if let Some((context, _)) = context.filter(|_| !self.subject.starts_with(":.")) {
            self.subject = format!(":.{context}:{}", self.subject);
        }
        self
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Registered {
    id: u32,
    /// A new version inherits the subject's rules.
    rule_set: Option<RuleSet>,
}

pub struct Registry(Transport);

impl Registry {
    /// Uses no network yet. Once `is_stopped` holds, an outage is not waited out.
    pub fn new(
        settings: &RegistrySettings,
        is_stopped: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Result<Self, BindError> {
        Transport::new(settings.clone(), Box::new(is_stopped)).map(Self)
    }

    pub fn by_id(&self, id: u32, language: Language) -> Result<Source, BindError> {
        let answer: Answer<Stored> = self.0.call(&format!("schemas/ids/{id}"), None)?;
        let stored = answer.or_missing(|| {
            BindError::new(format!("the registry has no schema with id {id}"))
                .fix("check the id, and the registry's URL with its path")
        })?;
        let id = Some(id);
        self.complete("", Stored { id, ..stored }, language)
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
        self.complete(subject, stored, language)
    }

    /// The registry's own copy of a schema, if the subject has it. This changes nothing.
    pub fn look_up(
        &self,
        subject: &str,
        text: &str,
        language: Language,
    ) -> Result<Option<Source>, BindError> {
        let stored = match self.post(&subject_path(subject), text, language)? {
            Answer::Found(stored) => Some(stored),
            // A registry may tell texts apart by their layout, cannot parse one whose references
            // it is not given, and may sit behind a gateway that lets only GET through.
            Answer::Missing | Answer::Refused(_) => self.equal_version(subject, text)?,
        };
        let source = stored.map(|it| self.complete(subject, it, language));
        source.transpose()
    }

    pub fn register(
        &self,
        subject: &str,
        text: &str,
        language: Language,
    ) -> Result<u32, BindError> {
        let path = format!("{}/versions", subject_path(subject));
        let answer: Answer<Registered> = self.post(&path, text, language)?;
        let registered = answer.or_missing(|| {
            BindError::new(format!(
                "the registry cannot register {subject:?} (HTTP 404)"
            ))
            .fix("check the path of the registry's URL")
        })?;
        self.refuse_rules(registered.rule_set)?;
        Ok(registered.id)
    }

    fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        text: &str,
        language: Language,
    ) -> Result<Answer<T>, BindError> {
        let body = match language {
            // Avro is the default, and the oldest registries refuse the member.
            Language::Avro => json!({ "schema": text }),
            Language::JsonSchema => json!({ "schema": text, "schemaType": language.schema_type() }),
        };
        let path = match self.0.settings.normalizes {
            true => &format!("{path}?normalize=true"),
            false => path,
        };
        self.0.call(path, Some(&body.to_string()))
    }

    fn refuse_rules(&self, rules: Option<RuleSet>) -> Result<(), BindError> {
        let binding = rules.filter(|_| !self.0.settings.skips_rules);
        binding.map_or(Ok(()), RuleSet::refuse)
    }

    fn version(&self, subject: &str, version: Option<u32>) -> Result<Answer<Stored>, BindError> {
        self.0.call(&version_path(subject, version), None)
    }

    fn equal_version(&self, subject: &str, text: &str) -> Result<Option<Stored>, BindError> {
        let path = format!("{}/versions", subject_path(subject));
        let mut versions: Vec<u32> = self.0.call(&path, None)?.optional()?.unwrap_or_default();
        versions.sort_unstable();
        let as_json = |text: &str| parse_schema(text).ok();
        let wanted = as_json(text);
        for &version in versions.iter().rev().take(MAX_COMPARED_VERSIONS) {
            let stored = self.version(subject, Some(version))?.optional()?;
            if let Some(stored) = stored.filter(|stored| as_json(&stored.schema) == wanted) {
                return Ok(Some(stored));
            }
        }
        Ok(None)
    }

    fn complete(
        &self,
        subject: &str,
        stored: Stored,
        language: Language,
    ) -> Result<Source, BindError> {
        let wanted = language.schema_type();
        if let Some(found) = stored.schema_type.filter(|found| found != wanted) {
            let problem = format!("the registry's schema is of type {found:?}, not {wanted:?}");
            return Err(BindError::new(problem)
                .fix("use the serializer avro for an AVRO schema, and json_sr for a JSON one"));
        }
        self.refuse_rules(stored.rule_set)?;
        let no_id = || BindError::new("the registry's reply holds no schema id");
        Ok(Source {
            id: stored.id.ok_or_else(no_id)?,
            text: stored.schema,
            references: self.referenced(subject, stored.references.unwrap_or_default())?,
        })
    }

    /// Depth first, and each schema once, so that cycles and shared references end.
    fn referenced(
        &self,
        subject: &str,
        direct: Vec<Reference>,
    ) -> Result<Vec<(String, String)>, BindError> {
        let (mut seen, mut finished) = (HashSet::new(), Vec::new());
        let mut open = vec![(None, subject.to_owned(), direct.into_iter())];
        while let Some((_, parent, references)) = open.last_mut() {
            let Some(reference) = references.next().map(|it| it.seen_from(parent)) else {
                finished.extend(open.pop().and_then(|(schema, ..)| schema));
                continue;
            };
            if !seen.insert(reference.clone()) {
                continue;
            }
            if seen.len() > MAX_REFERENCES {
                let problem = format!("the schema has more than {MAX_REFERENCES} references");
                return Err(BindError::new(problem));
            }
            let Reference {
                name,
                subject,
                version,
            } = reference;
            // A version that was deleted softly still serves the schemas that refer to it.
            let path = version_path(&subject, version.try_into().ok()) + "?deleted=true";
            let stored: Answer<Stored> = self.0.call(&path, None)?;
            let stored = stored.or_missing(|| {
                BindError::new(format!(
                    "the schema refers to version {version} of {subject:?}, which the registry lacks"
                ))
            })?;
            let further = stored.references.unwrap_or_default();
            open.push((Some((name, stored.schema)), subject, further.into_iter()));
        }
        Ok(finished)
    }
}

fn subject_path(subject: &str) -> String {
    format!("subjects/{}", utf8_percent_encode(subject, PATH_SEGMENT))
}

fn version_path(subject: &str, version: Option<u32>) -> String {
    let version = version.map_or("latest".to_owned(), |number| number.to_string());
    format!("{}/versions/{version}", subject_path(subject))
}
