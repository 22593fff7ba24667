//! An Avro schema that every decoded record of a copybook fits, whichever views are chosen.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::item::{Items, TOP, member_name, unique};
use super::outline::{Outline, Outliner, Part};

/// No record may take the name of a type.
const TYPE_NAMES: [&str; 13] = [
    "null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum",
    "array", "map", "fixed",
];

pub fn schema(items: &Items, nullable: bool) -> Value {
    let is_shown = |id| items[id].has_fields || items[id].name.is_some();
    let outline = Outliner {
        items,
        is_shown: &is_shown,
        binary_exceeds_picture: false,
    }
    .entry(TOP);
    let name = match items[TOP].children[..] {
        [only] => items[only].name.as_deref(),
        _ => None,
    };
    let mut writer = Writer {
        nullable,
        records: TYPE_NAMES
            .iter()
            .map(|&name| (name.to_owned(), 1))
            .collect(),
    };
    writer.single(&outline, &member_name(name.unwrap_or("RECORD")))
}

struct Writer {
    nullable: bool,
    /// The names of records so far, and how often each was asked for.
    records: HashMap<String, usize>,
}

/// COBOL names may start with a digit, and some hold `#`, `@` or `$`.
fn avro_name(name: &str) -> String {
    let name = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    if name.starts_with(|it: char| it.is_ascii_digit()) {
        format!("_{name}")
    } else {
        name
    }
}

impl Writer {
    /// A type, or a union of several and null.
    fn any(&mut self, outline: &Outline, name: &str, optional: bool) -> Value {
        let kinds = match outline {
            Outline::Either(kinds) => kinds.as_slice(),
            single => std::slice::from_ref(single),
        };
        let is_scalar = |kind: &Outline| !matches!(kind, Outline::List(_) | Outline::Object(_));
        let takes_null = optional || (self.nullable && kinds.iter().any(is_scalar));
        let types = kinds.iter().map(|kind| self.single(kind, name));
        let mut branches: Vec<Value> = takes_null
            .then(|| json!("null"))
            .into_iter()
            .chain(types)
            .collect();
        if branches.len() == 1 {
            branches.remove(0)
        } else {
            branches.into()
        }
    }

    fn single(&mut self, outline: &Outline, name: &str) -> Value {
        match outline {
            Outline::Text => json!("string"),
            Outline::Number {
                whole: ..=9,
                scale: 0,
            } => json!("int"),
            Outline::Number {
                whole: ..=18,
                scale: 0,
            } => json!("long"),
            Outline::Number { whole, scale } => {
                json!({"type": "bytes", "logicalType": "decimal", "precision": whole + scale, "scale": scale})
            }
            Outline::Float { double } => json!(if *double { "double" } else { "float" }),
            Outline::List(entry) => json!({"type": "array", "items": self.any(entry, name, false)}),
            Outline::Object(parts) => {
                json!({"type": "record", "name": self.record_name(name), "fields": self.fields(parts)})
            }
            Outline::Either(_) => self.any(outline, name, false),
        }
    }

    fn record_name(&mut self, name: &str) -> String {
        unique(&avro_name(name), &mut self.records, str::to_owned)
    }

    /// A field whose name had to change keeps the record's name for it as an alias.
    fn fields(&mut self, parts: &[Part]) -> Vec<Value> {
        let mut taken: HashSet<String> = parts.iter().map(|part| part.name.clone()).collect();
        let field = |part: &Part| {
            let mut name = avro_name(&part.name);
            let is_changed = name != part.name;
            while is_changed && !taken.insert(name.clone()) {
                name.push('_');
            }
            let mut field =
                json!({"name": name, "type": self.any(&part.outline, &part.name, part.optional)});
            if field["type"][0] == "null" {
                field["default"] = Value::Null;
            }
            if is_changed {
                field["aliases"] = json!([part.name]);
            }
            field
        };
        parts.iter().map(field).collect()
    }
}
