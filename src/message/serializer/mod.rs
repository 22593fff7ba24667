//! Values to the bytes of keys, values and headers.

mod avro;
mod decimal;
pub mod http;
#[cfg_attr(not(feature = "json-schema"), path = "without_json_schema.rs")]
mod json_schema;
mod misfit;
mod number;
pub mod registry;
mod schemas;
mod settings;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::input::Charset;
use crate::input::fields::{BadRecord, BindError, NodeId, Shape, Tree, Value, check_json};
pub use decimal::parse_decimal;
use json_schema::JsonSchema;
pub use number::NumberFormat;
use registry::Language;
use schemas::Compiled;
pub use schemas::Schemas;
pub use settings::{Role, SerializerSettings, Subject};

/// Byte 0 and the schema's id.
type Prefix = [u8; 5];

/// Writes the values of one expression, all from the same tree.
pub struct Serializer(Kind);

enum Kind {
    String(TextWriter),
    Json {
        writer: TextWriter,
        /// The input has no types, so its text is to be JSON itself and not a JSON string.
        text_is_json: bool,
    },
    JsonSchema {
        prefix: Prefix,
        schema: Arc<JsonSchema>,
        text_is_json: bool,
        parsed: Tree,
    },
    Avro(Prefix, avro::Encoder),
    Bytes,
    Number(NumberFormat, &'static str),
}

impl Serializer {
    /// Fetches the schema, if there is one, and refuses a shape of which no value can be written.
    pub fn bind(
        settings: &SerializerSettings,
        role: Role,
        topic: Option<&str>,
        shape: &Shape,
        charset: Charset,
        schemas: &Schemas,
    ) -> Result<Self, BindError> {
        let text_is_json = matches!(shape, Shape::Text | Shape::Cell);
        let writer = TextWriter {
            charset,
            json: Vec::new(),
        };
        let with_schema = |language, choice| {
            let (id, compiled) = schemas.resolve(language, choice, role, topic, shape)?;
            let mut prefix = Prefix::default();
            prefix[1..].copy_from_slice(&id.to_be_bytes());
            Ok::<_, BindError>(match compiled {
                Compiled::Avro(plan) => Kind::Avro(prefix, avro::Encoder::new(plan)),
                Compiled::Json(schema) => Kind::JsonSchema {
                    prefix,
                    schema,
                    text_is_json,
                    parsed: Tree::new(),
                },
            })
        };
        let number = |format| match shape {
            Shape::Bytes | Shape::List(_) | Shape::Object(_) => {
                let (name, role, found) = (settings.name(), role.name(), misfit::describe(shape));
                let problem = format!("{name} writes one number, and the {role} is {found}");
                let error = BindError::new(problem).about(name);
                Err(error.fix("name one field for it, such as '$amount'"))
            }
            _ => Ok(Kind::Number(format, settings.name())),
        };
        Ok(Self(match settings {
            SerializerSettings::String => Kind::String(writer),
            SerializerSettings::Json => Kind::Json {
                writer,
                text_is_json,
            },
            SerializerSettings::JsonSchema(choice) => with_schema(Language::JsonSchema, choice)?,
            SerializerSettings::Avro(choice) => with_schema(Language::Avro, choice)?,
            SerializerSettings::Bytes => Kind::Bytes,
            SerializerSettings::Number(format) => number(*format)?,
        }))
    }

    /// Appends a value that is not null. After an error `out` may end in a part of it.
    #[inline]
    pub fn write(&mut self, tree: &Tree, node: NodeId, out: &mut Vec<u8>) -> Result<(), BadRecord> {
        match &mut self.0 {
            Kind::String(writer) => match tree.value(node) {
                Value::Text(text) => encode(text, writer.charset, out),
                Value::Bytes(bytes) => {
                    out.extend_from_slice(bytes);
                    Ok(())
                }
                _ => writer.write_json(tree, node, out),
            },
            Kind::Json {
                writer,
                text_is_json,
            } => match json_text(tree, node, *text_is_json)? {
                Some(text) => {
                    check_json(text)?;
                    encode(text, writer.charset, out)
                }
                None => writer.write_json(tree, node, out),
            },
            Kind::JsonSchema {
                prefix,
                schema,
                text_is_json,
                parsed,
            } => {
                out.extend_from_slice(prefix);
                let start = out.len();
                if let Some(text) = json_text(tree, node, *text_is_json)? {
                    parsed.clear();
                    let root = parsed.parse_json(text)?;
                    out.extend_from_slice(text.as_bytes());
                    return schema.validate(parsed, root, &out[start..]);
                }
                tree.write_json(node, out);
                schema.validate(tree, node, &out[start..])
            }
            Kind::Avro(prefix, encoder) => {
                out.extend_from_slice(prefix);
                encoder.write(tree, node, out)
            }
            Kind::Bytes => {
                match tree.value(node) {
                    Value::Bytes(bytes) => out.extend_from_slice(bytes),
                    Value::Text(text) => out.extend_from_slice(text.as_bytes()),
                    _ => tree.write_json(node, out),
                }
                Ok(())
            }
            Kind::Number(format, name) => {
                let fault = |reason: &str| BadRecord::new(format!("as {name}: {reason}"));
                match tree.value(node) {
                    Value::Number(digits) => format.write(digits, false, out).map_err(fault),
                    Value::Text(text) => format.write(text, true, out).map_err(fault),
                    other => Err(fault(&format!("the value is {}", other.kind()))),
                }
            }
        }
    }
}

/// The faults that show without a registry: a serializer left out of the build, or a broken schema file.
pub fn check_offline(settings: &SerializerSettings, has_registry: bool) -> Result<(), BindError> {
    match settings {
        SerializerSettings::Avro(choice) => {
            schemas::check_choice(Language::Avro, choice, has_registry)
        }
        SerializerSettings::JsonSchema(choice) => {
            schemas::check_choice(Language::JsonSchema, choice, has_registry)
        }
        _ => Ok(()),
    }
}

struct TextWriter {
    charset: Charset,
    /// JSON in UTF-8, on its way to another charset.
    json: Vec<u8>,
}

impl TextWriter {
    #[inline]
    fn write_json(
        &mut self,
        tree: &Tree,
        node: NodeId,
        out: &mut Vec<u8>,
    ) -> Result<(), BadRecord> {
        if self.charset.is_utf8() {
            tree.write_json(node, out);
            return Ok(());
        }
        self.json.clear();
        tree.write_json(node, &mut self.json);
        encode(utf8(&self.json)?, self.charset, out)
    }
}

#[inline]
fn encode(text: &str, charset: Charset, out: &mut Vec<u8>) -> Result<(), BadRecord> {
    charset.encode(text, out).map_err(|_| {
        let name = charset.name();
        BadRecord::new(format!(
            "the text has a character that {name} lacks; choose another -TENC"
        ))
    })
}

/// The value's text, if it claims to be JSON already.
fn json_text(tree: &Tree, node: NodeId, text_is_json: bool) -> Result<Option<&str>, BadRecord> {
    match tree.value(node) {
        Value::Text(text) if text_is_json => Ok(Some(text)),
        Value::Bytes(bytes) => utf8(bytes).map(Some),
        _ => Ok(None),
    }
}

fn utf8(bytes: &[u8]) -> Result<&str, BadRecord> {
    let not_text = |_| BadRecord::new("the bytes are not UTF-8 text, so they are not JSON");
    simdutf8::basic::from_utf8(bytes).map_err(not_text)
}
