//! JSON Schema: compiles a validator that never leaves the registry, and reports without values.

mod required;

use std::collections::HashSet;
use std::error::Error;

use jsonschema::error::ValidationErrorKind;
use jsonschema::json::JsonText;
use jsonschema::{Draft, ReferencingError, Retrieve, Uri, ValidationError, Validator};
use serde_json::Value as Json;

use super::decimal::Decimal;
use super::misfit::{Misfit, child_path};
use super::schemas::{SchemaError, parse_schema};
use crate::input::fields::{BadRecord, Member, NodeId, Shape, Tree, Value};

pub struct JsonSchema {
    document: Json,
    validator: Validator<JsonText>,
}

impl JsonSchema {
    /// `references` are the registry's: the names that `$ref` uses, and texts.
    pub fn compile(text: &str, references: &[(String, String)]) -> Result<Self, SchemaError> {
        let document = parse_schema(text)?;
        let parse = |(name, text): &(String, String)| Ok((name.clone(), parse_schema(text)?));
        let references: Vec<_> = references.iter().map(parse).collect::<Result<_, _>>()?;
        let mut options = jsonschema::options_for::<JsonText>();
        let documents = references.iter().map(|(_, it)| it);
        if documents.chain([&document]).any(required::has_long_list) {
            options = options.with_keyword("required", required::compile);
        }
        if document.get("$schema").is_none() {
            // What Confluent's serializers assume.
            options = options.with_draft(Draft::Draft7);
        }
        let validator = options
            .with_retriever(Given(references))
            .build(&document)
            .map_err(|error| match error.kind() {
                ValidationErrorKind::Referencing(ReferencingError::Unretrievable {
                    uri, ..
                }) => SchemaError::Unresolved(uri.trim_start_matches("json-schema:///").to_owned()),
                _ => SchemaError::Invalid(format!(
                    "at \"{}\", {}",
                    error.instance_path(),
                    error.masked()
                )),
            })?;
        Ok(Self {
            document,
            validator,
        })
    }

    /// `json` is the text of `node`.
    pub fn validate(&self, tree: &Tree, node: NodeId, json: &[u8]) -> Result<(), BadRecord> {
        check_number_sizes(tree, node)?;
        // Only the depth can be at fault, since the text is known to be JSON.
        let too_deep = |_| BadRecord::new("for json_sr the JSON may nest at most 127 levels deep");
        let parsed = JsonText::parse(json).map_err(too_deep)?;
        if self.validator.is_valid(parsed.root()) {
            return Ok(());
        }
        let outcome = self.validator.validate(parsed.root());
        outcome.map_err(|error| explain(&error))
    }

    /// Judges by `type`, `properties`, `required` and `additionalProperties`. Whatever else the
    /// schema asks is judged record by record.
    pub fn misfits(&self, shape: &Shape) -> Vec<Misfit> {
        let mut faults = Vec::new();
        // Text that is the whole value is read as JSON, so it may be anything.
        if !matches!(shape, Shape::Text | Shape::Cell | Shape::Bytes) {
            find_misfits(&self.document, shape, "", &mut faults);
        }
        faults
    }
}

/// The registry's references, and nothing else: a schema cannot make kput read a URL or a file.
struct Given(Vec<(String, Json)>);

impl Retrieve for Given {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Json, Box<dyn Error + Send + Sync>> {
        // A relative name arrives resolved against the `$id` of the schema that uses it.
        let uri = percent_encoding::percent_decode_str(uri.as_str()).decode_utf8_lossy();
        let matching = self.0.iter().filter_map(|(name, document)| {
            let name = name.split('#').next().unwrap_or_default();
            let name = name.trim_start_matches(['.', '/']);
            let before = uri.strip_suffix(name)?;
            (before.is_empty() || before.ends_with('/')).then_some((name.len(), document))
        });
        let longest = matching.max_by_key(|(length, _)| *length);
        Ok(longest
            .ok_or("not among the registry's references")?
            .1
            .clone())
    }
}

/// The validator compares numbers exactly, which a huge exponent would make slow.
fn check_number_sizes(tree: &Tree, node: NodeId) -> Result<(), BadRecord> {
    match tree.value(node) {
        Value::Number(text) => Decimal::parse(text).map(drop).map_err(BadRecord::new),
        Value::List(mut elements) => elements.try_for_each(|it| check_number_sizes(tree, it)),
        Value::Object(mut members) => members.try_for_each(|member| {
            check_number_sizes(tree, member).map_err(|fault| fault.within(tree.name(member)))
        }),
        _ => Ok(()),
    }
}

#[cold]
fn explain(error: &ValidationError) -> BadRecord {
    let fix = match error.kind() {
        ValidationErrorKind::AdditionalProperties { .. }
        | ValidationErrorKind::UnevaluatedProperties { .. } => "; choose the fields with -FLD",
        _ => "",
    };
    let rule = error.masked_with("the value").to_string();
    let rule = rule.replace(char::is_control, "?");
    let fault = BadRecord::new(format!("against the JSON Schema: {rule}{fix}"));
    let steps = error.instance_path().as_str().split('/').skip(1);
    let steps: Vec<&str> = steps.collect();
    steps
        .iter()
        .rfold(fault, |fault, step| match step.parse::<usize>() {
            Ok(index) => fault.within(&format!("[{index}]")),
            Err(_) => fault.within(&step.replace("~1", "/").replace("~0", "~")),
        })
}

fn find_misfits(schema: &Json, shape: &Shape, path: &str, faults: &mut Vec<Misfit>) {
    // Up to draft 7, whatever stands beside a `$ref` is ignored.
    if schema.get("$ref").is_some() {
        return;
    }
    let own: &[&str] = match shape {
        Shape::Any => return,
        Shape::Cell | Shape::Text | Shape::Bytes => &["string"],
        Shape::Number { .. } | Shape::Float { .. } | Shape::Instant => &["number", "integer"],
        Shape::List(_) => &["array"],
        Shape::Object(_) => &["object"],
    };
    let wanted = match &schema["type"] {
        Json::Array(names) => names.iter().filter_map(Json::as_str).collect(),
        name => Vec::from_iter(name.as_str()),
    };
    if wanted.iter().any(|&name| name != "null") && !wanted.iter().any(|name| own.contains(name)) {
        let function = match shape {
            Shape::Cell | Shape::Text
                if wanted.iter().any(|&it| it == "number" || it == "integer") =>
            {
                Some("Number.parse")
            }
            Shape::Cell | Shape::Text => Some("JSON.parse"),
            _ => wanted.contains(&"string").then_some("JSON.stringify"),
        };
        faults.push(Misfit::wrong_type(
            path,
            shape,
            &wanted.join(" or "),
            function,
        ));
    } else if let Shape::Object(members) = shape {
        find_member_misfits(schema, members, path, faults);
    } else if let (Shape::List(element), None) = (shape, schema.get("prefixItems")) {
        find_misfits(&schema["items"], element, &format!("{path}[]"), faults);
    }
}

fn find_member_misfits(schema: &Json, members: &[Member], path: &str, faults: &mut Vec<Misfit>) {
    let is_closed =
        schema["additionalProperties"] == false && schema.get("patternProperties").is_none();
    for member in members.iter().filter(|member| !member.optional) {
        let path = child_path(path, &member.name);
        match schema["properties"].get(&member.name) {
            Some(property) => find_misfits(property, &member.shape, &path, faults),
            None if is_closed => faults.push(Misfit::unknown(&path)),
            None => {}
        }
    }
    let required = schema["required"].as_array().into_iter().flatten();
    let present: HashSet<&str> = members.iter().map(|member| &*member.name).collect();
    let absent = required
        .filter_map(Json::as_str)
        .filter(|it| !present.contains(it));
    faults.extend(absent.map(|name| Misfit::missing(&child_path(path, name))));
}
