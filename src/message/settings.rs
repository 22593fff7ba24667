//! What to make of each record.

use std::str::FromStr;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::recognize;

use super::Expression;
use super::placement::{self, TOPIC_RULE};
use super::serializer::SerializerSettings;
use crate::input::Charset;
use crate::input::fields::path::{braced_path, quoted};
use crate::input::fields::{BadRecord, Condition, SyntaxError};

#[derive(Clone, Debug)]
pub struct MappingSettings {
    /// For records that match no case.
    pub base: Rule,
    /// The first that matches is used.
    pub cases: Vec<Case>,
    /// The value of `$@lid`.
    pub load_id: Option<String>,
    /// Whether a timestamp earlier than the previous one of its partition is a bad record.
    pub strict_timestamps: bool,
    /// Whether records carry an adapter header that can name their topic.
    pub topics_from_header: bool,
}

impl Default for MappingSettings {
    fn default() -> Self {
        Self {
            base: Rule::default(),
            cases: Vec::new(),
            load_id: None,
            strict_timestamps: true,
            topics_from_header: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub condition: Condition,
    /// Complete in itself: nothing is taken from the base rule later.
    pub rule: Rule,
}

/// What is left out comes from the record, if its format has such a part: the key before a
/// separator, the parts of an envelope or of an adapter header.
#[derive(Clone, Debug)]
pub struct Rule {
    pub topic: Option<TopicRule>,
    pub partition: Option<Expression>,
    pub key: Option<Expression>,
    pub value: Option<ValueRule>,
    pub headers: Vec<HeaderRule>,
    pub timestamp: Option<Expression>,
    pub key_serializer: SerializerSettings,
    pub value_serializer: SerializerSettings,
    pub charset: Charset,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            topic: None,
            partition: None,
            key: None,
            value: None,
            headers: Vec::new(),
            timestamp: None,
            key_serializer: SerializerSettings::String,
            value_serializer: SerializerSettings::String,
            charset: Charset::UTF8,
        }
    }
}

/// `topic`, `topic:partition`, or an expression in the place of the topic.
#[derive(Clone, Debug)]
pub struct TopicRule {
    pub name: Expression,
    pub partition: Option<i32>,
}

#[derive(Clone, Debug)]
pub enum ValueRule {
    Expression(Expression),
    Fields(Vec<FieldRule>),
}

/// `name=expression` or `*`.
#[derive(Clone, Debug)]
pub enum FieldRule {
    Named {
        name: String,
        value: Expression,
    },
    /// The record's fields that no other rule names, passes on or converts.
    Rest,
}

/// `name[:serializer]=expression` or `*`.
#[derive(Clone, Debug)]
pub enum HeaderRule {
    Named {
        name: Expression,
        serializer: SerializerSettings,
        value: Expression,
    },
    /// The record's own headers, except those that another rule names.
    Rest,
}

impl MappingSettings {
    /// The rules of the cases in order, then the base rule.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.cases.iter().map(|case| &case.rule).chain([&self.base])
    }

    /// The topics that are written out, each with its partition if that is written out too.
    pub fn fixed_topics(&self) -> Vec<(String, Option<i32>)> {
        let mut topics = Vec::new();
        let rules = [&self.base].into_iter();
        for rule in rules.chain(self.cases.iter().map(|case| &case.rule)) {
            if let Some(name) = rule.fixed_topic() {
                let topic = (name.to_owned(), rule.fixed_partition());
                if !topics.contains(&topic) {
                    topics.push(topic);
                }
            }
        }
        topics
    }

    /// Whether some topics are known only from the records.
    pub fn names_topics_by_field(&self) -> bool {
        let is_open = |rule: &Rule| rule.topic.is_some() && rule.fixed_topic().is_none();
        self.topics_from_header || self.rules().any(is_open)
    }
}

impl Rule {
    pub fn fixed_topic(&self) -> Option<&str> {
        self.topic.as_ref()?.name.as_literal()
    }

    pub fn fixed_partition(&self) -> Option<i32> {
        match &self.partition {
            Some(partition) => placement::partition_from_text(partition.as_literal()?).ok()?,
            None => self.topic.as_ref()?.partition,
        }
    }
}

impl Expression {
    /// Parses an expression for a partition, and judges it at once if it is literal.
    pub fn parse_partition(text: &str) -> Result<Self, SyntaxError> {
        let fix = "write a number, or a field such as $partition";
        Self::parse_judged(text, fix, |text| placement::partition_from_text(text).err())
    }

    /// Parses an expression for a timestamp, and judges it at once if it is literal.
    pub fn parse_timestamp(text: &str) -> Result<Self, SyntaxError> {
        let fix = "write a time such as 2024-01-31T12:00:00Z, or a field such as $time";
        Self::parse_judged(text, fix, |text| placement::time_from_text(text).err())
    }

    fn parse_judged(
        text: &str,
        fix: &str,
        judge: fn(&str) -> Option<BadRecord>,
    ) -> Result<Self, SyntaxError> {
        let expression: Self = text.parse()?;
        match expression.as_literal().and_then(judge) {
            Some(fault) => Err(SyntaxError::new(text, text, fault.reason(), fix)),
            None => Ok(expression),
        }
    }
}

/// The places where `separator` stands outside `${…}` and the arguments of a function.
fn separators(text: &str, separator: char) -> impl Iterator<Item = usize> {
    let mut enclosed_until = 0;
    text.char_indices().filter_map(move |(at, character)| {
        if at < enclosed_until {
            return None;
        }
        let enclosure = alt((recognize(braced_path), recognize(quoted))).parse(&text[at..]);
        enclosed_until = at + enclosure.map_or(0, |(_, enclosed)| enclosed.len());
        (character == separator).then_some(at)
    })
}

/// Parses the expression that ends `text`, with the offset of a fault counted in `text`.
fn expression_at(text: &str, start: usize) -> Result<Expression, SyntaxError> {
    text[start..]
        .parse()
        .map_err(|error: SyntaxError| SyntaxError {
            offset: start + error.offset,
            ..error
        })
}

impl FromStr for TopicRule {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let (name, partition) = match separators(text, ':').last() {
            None => (text, None),
            Some(colon) => {
                let number = &text[colon + 1..];
                let partition = placement::partition_from_text(number).ok().flatten();
                let problem = "a partition is a whole number from 0";
                let fix = "write topic:3, or take the partition from a field with -PN";
                let fault = || SyntaxError::new(text, number, problem, fix);
                (&text[..colon], Some(partition.ok_or_else(fault)?))
            }
        };
        let name: Expression = name.parse()?;
        let is_legal = match name.as_literal() {
            Some(literal) => placement::is_topic_name(literal),
            None => (name.literal_parts().flat_map(str::bytes)).all(placement::is_topic_character),
        };
        if !is_legal {
            return Err(SyntaxError::new(
                text,
                text,
                "this is no legal topic",
                TOPIC_RULE,
            ));
        }
        Ok(Self { name, partition })
    }
}

impl FromStr for FieldRule {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let fault =
            |problem| SyntaxError::new(text, text, problem, "write name=$field, or * for the rest");
        match text.split_once('=') {
            None if text == "*" => Ok(Self::Rest),
            None => Err(fault("a field needs a name and an expression")),
            Some((name, _)) if name.trim().is_empty() => Err(fault("the field's name is missing")),
            Some((name, _)) if name.starts_with('$') && !name.starts_with("$$") => {
                Err(fault("the name comes first, without a $"))
            }
            Some((name, _)) => Ok(Self::Named {
                name: name.replace("$$", "$"),
                value: expression_at(text, name.len() + 1)?,
            }),
        }
    }
}

impl FromStr for HeaderRule {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        if text == "*" {
            return Ok(Self::Rest);
        }
        let form = "write name=expression or name:serializer=expression";
        let fault = |problem| SyntaxError::new(text, text, problem, form);
        let equals = separators(text, '=').next();
        let equals = equals.ok_or_else(|| fault("a header needs a name and an expression"))?;
        let (name, serializer) = match separators(&text[..equals], ':').last() {
            None => (&text[..equals], SerializerSettings::String),
            Some(colon) => {
                let serializer = SerializerSettings::from_name(&text[colon + 1..equals]);
                let serializer = serializer.ok_or_else(|| {
                    let names = SerializerSettings::names().join(", ");
                    let fix = format!("use one of {names}; after a name with a colon, add :string");
                    SyntaxError::new(text, &text[colon + 1..], "this is no serializer", fix)
                })?;
                (&text[..colon], serializer)
            }
        };
        if name.is_empty() {
            return Err(fault("the header's name is missing"));
        }
        Ok(Self::Named {
            name: name.parse()?,
            serializer,
            value: expression_at(text, equals + 1)?,
        })
    }
}
