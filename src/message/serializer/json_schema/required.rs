//! `required` in one pass over an object. The validator's own walks the object once for each name.

use std::collections::HashSet;

use jsonschema::json::{JsonText, JsonTextNode, Node, Object};
use jsonschema::paths::Location;
use jsonschema::{Keyword, ValidationError};
use serde_json::{Map, Value as Json};

/// Up to this many names, those walks cost little, and the validator has short cuts of its own.
const SHORT_LIST: usize = 32;

pub fn has_long_list(schema: &Json) -> bool {
    let own = schema["required"].as_array().map_or(0, Vec::len);
    match schema {
        Json::Object(members) => own > SHORT_LIST || members.values().any(has_long_list),
        Json::Array(elements) => elements.iter().any(has_long_list),
        _ => false,
    }
}

pub fn compile<'a>(
    _parent: &'a Map<String, Json>,
    list: &'a Json,
    _place: Location,
) -> Result<Box<dyn for<'i> Keyword<'i, JsonText>>, ValidationError<'a>> {
    let in_order: Vec<String> = serde_json::from_value(list.clone())
        .map_err(|_| ValidationError::custom("it is not a list of names"))?;
    let names = in_order.iter().cloned().collect();
    Ok(Box::new(Required { names, in_order }))
}

struct Required {
    names: HashSet<String>,
    in_order: Vec<String>,
}

impl<'i> Keyword<'i, JsonText> for Required {
    fn is_valid(&self, value: JsonTextNode<'i>) -> bool {
        // `members` gives a repeated name once.
        value.as_object().is_none_or(|object| {
            let found = object.members().filter(|it| self.names.contains(&*it.0));
            found.count() == self.names.len()
        })
    }

    fn validate(&self, value: JsonTextNode<'i>) -> Result<(), ValidationError<'i>> {
        let Some(object) = value.as_object() else {
            return Ok(());
        };
        let present: HashSet<_> = object.members().map(|(name, _)| name).collect();
        let absent = self
            .in_order
            .iter()
            .find(|it| !present.contains(it.as_str()));
        absent.map_or(Ok(()), |name| {
            Err(ValidationError::custom(format!(
                "{name:?} is a required property"
            )))
        })
    }
}
