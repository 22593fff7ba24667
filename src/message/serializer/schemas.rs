//! Finds, compiles and remembers the schemas of a job.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take, take_until, take_while1};
use nom::combinator::{opt, recognize};
use nom::multi::{fold_many0, many0_count};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::avro;
use super::json_schema::JsonSchema;
use super::misfit;
use super::registry::{Language, Registry, Source};
use super::settings::{Role, SchemaChoice, Subject};
use crate::input::fields::{BindError, Shape};

/// Stands for the id in a preview of a schema that no registry has numbered.
const NO_ID: u32 = 0;
/// Of one schema's JSON. A value of two bytes takes hundreds once it is parsed.
const MAX_VALUES: usize = 350_000;

#[derive(Debug)]
pub enum SchemaError {
    /// It names a type or a document that it does not hold.
    Unresolved(String),
    Invalid(String),
}

impl SchemaError {
    fn about(self, schema: &str) -> BindError {
        match self {
            Self::Unresolved(name) => BindError::new(format!(
                "{schema} refers to {name:?}, which it does not define"
            ))
            .fix(
                "define it there, or have the schema registered with its references, which -REG \
                 cannot do; references come only from the registry",
            ),
            Self::Invalid(cause) => {
                let cause = cause.replace(char::is_control, " ");
                BindError::new(format!("{schema} is not valid: {cause}"))
                    .fix("correct it, and check that the serializer is avro for Avro and json_sr for JSON Schema")
            }
        }
    }
}

pub fn parse_schema(text: &str) -> Result<serde_json::Value, SchemaError> {
    let text = without_comments(text);
    if memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).count() > MAX_VALUES {
        let problem = format!("it has more than {MAX_VALUES} commas and opening brackets");
        return Err(SchemaError::Invalid(problem));
    }
    serde_json::from_str(&text).map_err(|error| {
        let cause = format!("as JSON, {error}");
        SchemaError::Invalid(cause.replace(
            "recursion limit exceeded",
            "it nests more than 127 levels deep",
        ))
    })
}

/// Java's parser skips comments. Blanks take their place, so that a fault keeps its line and column.
fn without_comments(text: &str) -> String {
    let inside = many0_count(alt((is_not("\\\""), preceded(tag("\\"), take(1_usize)))));
    let string = recognize((tag("\""), inside, opt(tag("\""))));
    let block = recognize((tag("/*"), take_until("*/"), tag("*/")));
    let line = recognize((tag("//"), opt(is_not("\r\n"))));
    let blank = |comment: &str| Cow::from(comment.replace(|c| c != '\n', " "));
    let code = alt((string, is_not("\"/"), take_while1(|_| true))).map(Cow::from);
    let piece = alt((alt((block, line)).map(blank), code));
    let all: IResult<_, _, ()> = fold_many0(piece, String::new, |all, it| all + &it).parse(text);
    all.map_or_else(|_| text.into(), |(_, all)| all)
}

#[derive(Clone)]
pub enum Compiled {
    Avro(Arc<avro::Plan>),
    Json(Arc<JsonSchema>),
}

impl Compiled {
    fn new(
        language: Language,
        text: &str,
        references: &[(String, String)],
    ) -> Result<Self, SchemaError> {
        Ok(match language {
            Language::Avro => Self::Avro(avro::compile(text, references)?.into()),
            Language::JsonSchema => Self::Json(JsonSchema::compile(text, references)?.into()),
        })
    }

    /// `None` if the file needs references, which the registry's copy of it may have.
    fn of_file(language: Language, text: &str, may_refer: bool) -> Result<Option<Self>, BindError> {
        match Self::new(language, text, &[]) {
            Err(SchemaError::Unresolved(_)) if may_refer => Ok(None),
            compiled => compiled.map(Some).map_err(|it| it.about("the schema file")),
        }
    }

    fn check(&self, shape: &Shape, schema: &str) -> Result<(), BindError> {
        let misfits = match self {
            Self::Avro(plan) => avro::misfits(plan, shape),
            Self::Json(json) => json.misfits(shape),
        };
        misfit::report(&misfits, schema)
    }
}

/// Judges a choice by what needs no registry.
pub fn check_choice(
    language: Language,
    choice: &SchemaChoice,
    has_registry: bool,
) -> Result<(), BindError> {
    if language == Language::JsonSchema && !cfg!(feature = "json-schema") {
        return Err(
            BindError::new("this kput was built without the serializer json_sr")
                .fix("build it with the cargo feature json-schema, which is on by default"),
        );
    }
    let Some(text) = file_text(choice) else {
        return Ok(());
    };
    if let Subject::Id(_)
    | Subject::Named {
        version: Some(_), ..
    } = choice.subject
    {
        return Err(
            BindError::new("a schema file and a version or id each choose the schema")
                .fix("drop the file, or name only the subject"),
        );
    }
    Compiled::of_file(language, text, has_registry).map(drop)
}

fn file_text(choice: &SchemaChoice) -> Option<&str> {
    let text = choice.file.as_deref()?;
    Some(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// The schemas of one job. Clones share them, so every thread sees the same "latest".
#[derive(Clone)]
pub struct Schemas(Arc<Shared>);

type Resolved = Result<(u32, Compiled), BindError>;

struct Shared {
    registry: Option<Registry>,
    may_register: bool,
    /// Refusals are kept too, or each record for a topic with no subject would ask again.
    known: Mutex<HashMap<(Language, SchemaChoice), Resolved>>,
}

impl Schemas {
    /// Uses no network yet. Without `may_register`, as in a preview, nothing is registered, and a
    /// schema file that has no id gets the id 0.
    pub fn new(registry: Option<Registry>, may_register: bool) -> Self {
        Self(Arc::new(Shared {
            registry,
            may_register,
            known: Mutex::default(),
        }))
    }

    /// The id and the compiled schema, if values of this shape can fit it.
    pub(super) fn resolve(
        &self,
        language: Language,
        choice: &SchemaChoice,
        role: Role,
        topic: Option<&str>,
        shape: &Shape,
    ) -> Resolved {
        let mut choice = choice.clone();
        if let (Subject::OfTopic, Some(topic)) = (&choice.subject, topic) {
            let name = format!("{topic}-{}", role.name());
            choice.subject = Subject::Named {
                name,
                version: None,
            };
        }
        let name = match choice.file {
            Some(_) => "the schema file".to_owned(),
            None => format!("the schema {:?}", choice.subject.to_string()),
        };
        let key = (language, choice);
        let mut known = self.0.known.lock().unwrap_or_else(PoisonError::into_inner);
        let resolved = match known.get(&key) {
            Some(resolved) => resolved.clone(),
            None => self.fetch(language, &key.1, shape, &name),
        };
        if !resolved.as_ref().is_err_and(BindError::is_outage) {
            known.insert(key.clone(), resolved.clone());
        }
        let checked = resolved.and_then(|found| found.1.check(shape, &name).map(|()| found));
        checked.map_err(|error| error.about(key.1.subject.to_string()))
    }

    fn fetch(
        &self,
        language: Language,
        choice: &SchemaChoice,
        shape: &Shape,
        name: &str,
    ) -> Resolved {
        let compile = |source: Source| {
            let compiled = Compiled::new(language, &source.text, &source.references);
            Ok((source.id, compiled.map_err(|error| error.about(name))?))
        };
        let Some(text) = file_text(choice) else {
            return compile(match &choice.subject {
                Subject::Id(id) => self.registry()?.by_id(*id, language)?,
                Subject::Named { name, version } => {
                    self.registry()?.by_subject(name, *version, language)?
                }
                Subject::OfTopic => return Err(no_subject()),
            });
        };
        check_choice(language, choice, true)?;
        let own_copy = || Compiled::new(language, text, &[]).map_err(|error| error.about(name));
        let subject = match (&choice.subject, &self.0.registry) {
            (Subject::Named { name, .. }, Some(_)) => name,
            _ if !self.0.may_register => return Ok((NO_ID, own_copy()?)),
            (_, Some(_)) => return Err(no_subject()),
            (_, None) => return Err(no_registry()),
        };
        if let Some(source) = self.registry()?.look_up(subject, text, language)? {
            return compile(source);
        }
        let compiled = own_copy()?;
        // A registered schema stays, so it must not be one that the job is about to fail on.
        compiled.check(shape, name)?;
        match (choice.register, self.0.may_register) {
            (true, true) => Ok((
                self.registry()?.register(subject, text, language)?,
                compiled,
            )),
            (true, false) => Ok((NO_ID, compiled)),
            (false, _) => Err(BindError::new(format!(
                "the schema file is not registered under {subject:?}"
            ))
            .fix("add -REG to register it, or drop the file to use the subject's latest schema")),
        }
    }

    fn registry(&self) -> Result<&Registry, BindError> {
        self.0.registry.as_ref().ok_or_else(no_registry)
    }
}

fn no_registry() -> BindError {
    BindError::new("the serializer needs a schema registry")
        .fix("add -SRU URL; a preview also works with only a schema file in -VSF or -KSF")
}

fn no_subject() -> BindError {
    BindError::new("without a topic the schema has no subject")
        .fix("add -TP, name a subject with -VSUB or -KSUB, or give a schema file with -VSF or -KSF")
}
