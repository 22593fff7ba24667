//! Registries hold what Java's parser takes. This rewrites it for apache-avro, which takes less.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::message::serializer::schemas::SchemaError;

/// The attribute under which a field's default gets past the parser, which would refuse the
/// schema for a faulty one. Here that matters only to a record that needs it.
pub const HIDDEN_DEFAULT: &str = "kput.default";
/// Marks a decimal that Avro ignores, which the parser would pass on as plain bytes. No schema that
/// Java takes has it.
pub const VOID_PRECISION: usize = u32::MAX as usize;
/// Stands before the hexadecimal code point of a character that the parser refuses in a name.
const ESCAPE: &str = "__kput_u";
const ESCAPE_DIGITS: usize = 6;
/// The parser keeps a whole copy of each record, with the records inside it.
const MAX_COPIED_VALUES: usize = 1_000_000;

/// Takes schemas in the order in which they are parsed.
#[derive(Default)]
pub struct Rewriter {
    /// Full names.
    defined: HashSet<String>,
    copied_values: usize,
}

impl Rewriter {
    pub fn rewrite(&mut self, schema: &mut Value) -> Result<(), SchemaError> {
        self.schema(schema, "");
        self.copied_values += copied_values(schema, 0);
        if self.copied_values > MAX_COPIED_VALUES {
            return Err(SchemaError::Invalid(format!(
                "it has more than {MAX_COPIED_VALUES} JSON values, counted for each record around them"
            )));
        }
        Ok(())
    }

    fn schema(&mut self, schema: &mut Value, namespace: &str) {
        match schema {
            Value::String(name) => *name = self.reference(name, namespace),
            Value::Array(branches) => {
                for branch in branches {
                    self.schema(branch, namespace);
                }
            }
            Value::Object(members) => self.complex(members, namespace),
            _ => {}
        }
    }

    /// Java also finds a type without a namespace from inside one.
    fn reference(&self, name: &str, namespace: &str) -> String {
        let name = escape_type(name);
        let is_outside = !name.contains('.')
            && self.defined.contains(&format!(".{name}"))
            && !self.defined.contains(&format!("{namespace}.{name}"));
        if is_outside { format!(".{name}") } else { name }
    }

    fn complex(&mut self, members: &mut Map<String, Value>, enclosing: &str) {
        // A writer needs none of these.
        members.retain(|key, value| match key.as_str() {
            "doc" | "aliases" | "default" => false,
            "logicalType" => value.is_string(),
            _ => true,
        });
        if is_void_decimal(members) {
            members.insert("precision".into(), VOID_PRECISION.into());
            members.remove("scale");
        }
        match members.get("type").and_then(Value::as_str) {
            Some("record" | "error") => {
                members["type"] = "record".into();
                let namespace = self.define(members, enclosing);
                for field in elements(members, "fields").filter_map(Value::as_object_mut) {
                    self.field(field, &namespace);
                }
            }
            Some("enum" | "fixed") => {
                self.define(members, enclosing);
                elements(members, "symbols").for_each(|it| rename(it, escape_member));
            }
            _ => {
                for (key, inner) in members {
                    if matches!(key.as_str(), "type" | "items" | "values") {
                        self.schema(inner, enclosing);
                    }
                }
            }
        }
    }

    /// Returns the type's namespace.
    fn define(&mut self, members: &mut Map<String, Value>, enclosing: &str) -> String {
        for (key, name) in members.iter_mut() {
            if key == "name" || key == "namespace" {
                rename(name, escape_type);
            }
        }
        let text = |key| members.get(key).and_then(Value::as_str);
        let name = text("name").unwrap_or_default();
        let own = (text("namespace").unwrap_or(enclosing), name);
        let (namespace, name) = name.rsplit_once('.').unwrap_or(own);
        self.defined.insert(format!("{namespace}.{name}"));
        namespace.into()
    }

    fn field(&mut self, field: &mut Map<String, Value>, namespace: &str) {
        field.remove("doc");
        if let Some(default) = field.remove("default") {
            field.insert(HIDDEN_DEFAULT.into(), default);
        }
        if let Some(name) = field.get_mut("name") {
            rename(name, escape_member);
        }
        if let Some(schema) = field.get_mut("type") {
            self.schema(schema, namespace);
        }
    }
}

fn copied_values(value: &Value, records_around: usize) -> usize {
    let copies = records_around + usize::from(value.get("fields").is_some());
    let inner = |value| copied_values(value, copies);
    copies
        + match value {
            Value::Array(elements) => elements.iter().map(inner).sum(),
            Value::Object(members) => members.values().map(inner).sum(),
            _ => 0,
        }
}

fn is_void_decimal(members: &Map<String, Value>) -> bool {
    let precision = members.get("precision").and_then(Value::as_u64);
    let scale = members.get("scale").map_or(Some(0), Value::as_u64);
    let is_valid = precision
        .zip(scale)
        .is_some_and(|(all, after)| all >= after.max(1));
    let says = |key, word| members.get(key).is_some_and(|it| it == word);
    says("logicalType", "decimal") && (says("type", "bytes") || says("type", "fixed")) && !is_valid
}

fn elements<'a>(
    members: &'a mut Map<String, Value>,
    key: &str,
) -> impl Iterator<Item = &'a mut Value> {
    members
        .get_mut(key)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
}

fn rename(name: &mut Value, escape: fn(&str) -> String) {
    if let Value::String(name) = name {
        *name = escape(name);
    }
}

/// Before Avro 1.12 Java checked no namespace, and many hold a hyphen.
fn escape_type(name: &str) -> String {
    escape_member(name).replace('-', &escaped('-'))
}

/// Java takes the letters and digits of any script.
fn escape_member(name: &str) -> String {
    let each = name
        .chars()
        .map(|it| match !it.is_ascii() && it.is_alphanumeric() {
            true => escaped(it),
            false => it.into(),
        });
    each.collect()
}

fn escaped(character: char) -> String {
    format!("{ESCAPE}{:0ESCAPE_DIGITS$x}", u32::from(character))
}

/// A name, or a message of the parser, as the schema spells it.
pub fn original(text: &str) -> String {
    let mut pieces = text.split(ESCAPE);
    let start = pieces.next().unwrap_or_default().to_owned();
    let restore = |piece: &str| {
        let (digits, rest) = piece.split_at_checked(ESCAPE_DIGITS)?;
        let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
        Some(format!("{character}{rest}"))
    };
    pieces.fold(start, |all, piece| {
        all + &restore(piece).unwrap_or_else(|| format!("{ESCAPE}{piece}"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::message::serializer::avro::compile;
    use crate::message::serializer::avro::tests::encode;

    #[test]
    fn names_may_be_as_java_takes_them() {
        let size = json!({ "type": "enum", "name": "Größe", "symbols": ["klein", "groß"] });
        let schema = json!({ "type": "record", "name": "R", "namespace": "my-db.shop", "fields": [
            { "name": "größe", "type": size },
            { "name": "maß", "type": "my-db.shop.Größe", "default": "groß" },
        ]});
        assert_eq!(encode(&schema, r#"{"größe":"groß"}"#), Ok(vec![2, 2]));
        assert!(encode(&schema, "{}").unwrap_err().contains("größe"));
    }

    #[test]
    fn a_type_without_a_namespace_is_found_unless_a_namesake_hides_it() {
        let fixed = |name, size| json!({ "type": "fixed", "name": name, "size": size });
        let inner = json!({ "type": "record", "name": "a.Inner", "fields": [
            { "name": "outer", "type": "F", "default": "1" },
            { "name": "own", "type": fixed("F", 2), "default": "22" },
            { "name": "again", "type": "F", "default": "33" },
        ]});
        assert_eq!(
            encode(&json!([fixed("F", 1), inner]), "{}").unwrap(),
            b"\x0212233"
        );
    }

    #[test]
    fn what_only_readers_use_is_not_judged() {
        let schema = json!({ "type": "error", "name": "R", "doc": null, "aliases": ["a b"], "fields": [
            { "name": "n", "doc": null, "type": { "type": "int", "logicalType": null } },
        ]});
        assert_eq!(encode(&schema, r#"{"n":1}"#), Ok(vec![2]));
    }

    #[test]
    fn comments_are_skipped_outside_strings() {
        let text = "/* a \" */ {\"doc\": \"\\\" //\", // b\n\"type\": \"int\"} //";
        assert!(compile(text, &[]).is_ok());
        let fault = compile("/*\n*/ {/}", &[]).unwrap_err();
        assert!(format!("{fault:?}").contains("line 2 column 5"));
    }

    #[test]
    fn a_decimal_that_avro_ignores_does_not_take_digits_as_bytes() {
        for (precision, scale) in [(json!("9"), 2), (json!(null), 2), (json!(1), 2)] {
            let money = json!({ "type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale });
            let field = json!({ "name": "sum", "type": ["null", money] });
            let schema = json!({ "type": "record", "name": "R", "fields": [field] });
            let list = json!({ "type": "array", "items": money });
            let fixed = json!({ "type": "fixed", "name": "F", "size": 2, "logicalType": "decimal", "precision": precision, "scale": scale });
            for (schema, json) in [
                (schema, r#"{"sum":"12"}"#),
                (list, r#"["12"]"#),
                (fixed, r#""12""#),
            ] {
                let fault = encode(&schema, json).unwrap_err();
                assert!(fault.contains("precision"), "{fault}");
            }
        }
    }
}
