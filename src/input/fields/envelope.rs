//! Whole messages as JSON: the lines of `kput preview` and of `kcat -J`.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::cut::undecodable;
use super::json::descend;
use super::{BadRecord, BindError, Field, FieldPath, Fields, Form, Name, NodeId, PathStep};
use super::{Shape, Tree, Value};
use crate::input::Charset;

/// Replaces the content of `bytes`. Padding is optional, and line breaks are ignored.
pub fn decode_base64(text: &str, bytes: &mut Vec<u8>) -> Result<(), BadRecord> {
    const ENGINE: GeneralPurpose = GeneralPurpose::new(
        &STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    bytes.clear();
    let outcome = match memchr::memchr2(b'\r', b'\n', text.as_bytes()) {
        None => ENGINE.decode_vec(text, bytes),
        Some(_) => ENGINE.decode_vec(text.replace(['\r', '\n'], ""), bytes),
    };
    outcome.map_err(|_| BadRecord::new("this is not Base64 in the standard alphabet"))
}

/// A message's headers in the tree: a list of objects, each with `key` and then `value`.
pub(super) struct HeaderList {
    pub node: NodeId,
    key: Name,
    value: Name,
}

impl HeaderList {
    pub fn new(tree: &mut Tree) -> Self {
        let (key, value) = (tree.store("key"), tree.store("value"));
        Self {
            node: tree.list(),
            key: tree.name_at(key),
            value: tree.name_at(value),
        }
    }

    pub fn push(&self, tree: &mut Tree, name: NodeId, value: NodeId) {
        let (name, value, header) = (tree.share(name), tree.share(value), tree.object());
        tree.insert(header, self.key, name);
        tree.insert(header, self.value, value);
        tree.push(self.node, header);
    }
}

/// The fields that every envelope has, as null if its line lacks them.
const PARTS: [&str; 6] = ["topic", "partition", "key", "value", "headers", "timestamp"];

/// Gives both kinds of line the names of [`PARTS`]. Their other members keep their own.
pub struct EnvelopeFields {
    charset: Charset,
    names: [Name; PARTS.len()],
    paths: Vec<Vec<PathStep>>,
    /// The line as it was written, and in the common form.
    roots: Option<(NodeId, NodeId)>,
    /// kcat writes binary data into its strings as it is. Such a line is read as Latin-1, which
    /// makes one character of each byte.
    has_raw_bytes: bool,
    is_kcat: bool,
    text: String,
    bytes: Vec<u8>,
    members: Vec<NodeId>,
}

fn not_an_envelope(problem: &str) -> BadRecord {
    BadRecord::new(format!(
        "{problem}; -FMT envelope reads the lines of kput preview or kcat -J, and -FMT json other JSON"
    ))
}

impl EnvelopeFields {
    pub fn new(charset: Charset, tree: &mut Tree) -> Self {
        Self {
            charset,
            names: PARTS.map(|name| tree.intern(name)),
            paths: Vec::new(),
            roots: None,
            has_raw_bytes: false,
            is_kcat: false,
            text: String::new(),
            bytes: Vec::new(),
            members: Vec::new(),
        }
    }

    fn parse(&mut self, record: &[u8], tree: &mut Tree) -> Result<NodeId, BadRecord> {
        self.has_raw_bytes = false;
        let offset = match self.charset.text(record, &mut self.bytes) {
            Ok(text) => return tree.parse_json(text),
            Err(error) => error.offset,
        };
        self.has_raw_bytes = true;
        self.text.clear();
        self.text.extend(record.iter().copied().map(char::from));
        let line = tree.parse_json(&self.text).ok();
        line.filter(|&line| self.charset.is_utf8() && tree.member(line, "payload").is_some())
            .ok_or_else(|| undecodable(self.charset, offset))
    }

    /// The data that a key, a value or a header stands for.
    fn data(&mut self, node: NodeId, tree: &mut Tree) -> Result<NodeId, BadRecord> {
        let in_doubt =
            || BadRecord::new("the line mixes raw bytes with other text, so its data is in doubt");
        match tree.value(node) {
            Value::Object(members) if !self.is_kcat && members.len() == 1 => {
                let Some(encoded) = tree.member(node, "base64") else {
                    return Ok(node);
                };
                let Value::Text(encoded) = tree.value(encoded) else {
                    return Err(BadRecord::new("base64 must be a string"));
                };
                decode_base64(encoded, &mut self.bytes)?;
                Ok(tree.bytes(&self.bytes))
            }
            Value::Text(text) if self.has_raw_bytes => {
                self.bytes.clear();
                for character in text.chars() {
                    self.bytes
                        .push(character.try_into().map_err(|_| in_doubt())?);
                }
                Ok(match str::from_utf8(&self.bytes) {
                    Ok(text) => tree.text(text),
                    Err(_) => tree.bytes(&self.bytes),
                })
            }
            Value::Object(_) | Value::List(_) if self.has_raw_bytes => Err(in_doubt()),
            _ => Ok(node),
        }
    }

    /// Takes `[{"key":…,"value":…}]`, `[name, value, …]`, and an object of values or lists of them.
    fn headers(&mut self, written: NodeId, tree: &mut Tree) -> Result<NodeId, BadRecord> {
        let malformed = || not_an_envelope("a header needs a name and a value");
        // Names and values in turn.
        let mut flat = std::mem::take(&mut self.members);
        flat.clear();
        match tree.value(written) {
            Value::Null => {}
            Value::List(mut elements) => {
                while let Some(element) = elements.next() {
                    let pair = match tree.value(element) {
                        Value::Object(_) => tree
                            .member(element, "key")
                            .zip(tree.member(element, "value")),
                        _ => Some(element).zip(elements.next()),
                    };
                    flat.extend(<[NodeId; 2]>::from(pair.ok_or_else(malformed)?));
                }
            }
            Value::Object(_) => {
                let mut next = tree.children(written).next();
                while let Some(member) = next {
                    next = tree.next_sibling(member);
                    self.text.clear();
                    self.text.push_str(tree.name(member));
                    let name = tree.text(&self.text);
                    match tree.value(member) {
                        Value::List(values) => flat.extend(values.flat_map(|value| [name, value])),
                        _ => flat.extend([name, member]),
                    }
                }
            }
            _ => return Err(malformed()),
        }
        let list = HeaderList::new(tree);
        for &[name, value] in flat.as_chunks().0 {
            let (name, value) = (self.data(name, tree)?, self.data(value, tree)?);
            if !matches!(tree.value(name), Value::Text(_)) {
                return Err(malformed());
            }
            list.push(tree, name, value);
        }
        self.members = flat;
        Ok(list.node)
    }

    fn part(&mut self, part: &str, line: NodeId, tree: &mut Tree) -> Result<NodeId, BadRecord> {
        let written = match part {
            "value" if self.is_kcat => tree.member(line, "payload"),
            "timestamp" => tree.member(line, "ts").or_else(|| tree.member(line, part)),
            _ => tree.member(line, part),
        };
        let written = written.unwrap_or_else(|| tree.null());
        match (part, tree.value(written)) {
            ("key" | "value", _) => self.data(written, tree),
            ("headers", _) => self.headers(written, tree),
            ("partition" | "timestamp", Value::Number("-1")) => Ok(tree.null()),
            _ => Ok(written),
        }
    }
}

impl Fields for EnvelopeFields {
    fn bind(&mut self, path: &FieldPath, _: Form, _: &mut Tree) -> Result<Field, BindError> {
        self.paths.push(path.steps().to_vec());
        Ok(Field(self.paths.len() - 1))
    }

    fn shape(&self, field: Field) -> Shape {
        match self.paths[field.0].as_slice() {
            [PathStep::Member(name)] if name == "key" || name == "value" => Shape::Text,
            _ => Shape::Any,
        }
    }

    fn start(&mut self, record: &[u8], tree: &mut Tree) -> Result<(), BadRecord> {
        let line = self.parse(record, tree)?;
        self.is_kcat = tree.member(line, "value").is_none();
        // Taking a missing or undecoded value for null would send a delete marker.
        if self.is_kcat && tree.member(line, "payload").is_none() {
            return Err(not_an_envelope("the record has no value or payload"));
        }
        let failures = ["key_error", "payload_error"];
        if let Some(name) = failures
            .into_iter()
            .find(|name| tree.member(line, name).is_some())
        {
            let reason = "kcat could not decode this message; export it again without -s";
            return Err(BadRecord::new(reason).in_field(name));
        }
        let envelope = tree.object();
        for (part, name) in PARTS.into_iter().zip(self.names) {
            let node = self
                .part(part, line, tree)
                .map_err(|fault| fault.in_field(part))?;
            let node = tree.share(node);
            tree.insert(envelope, name, node);
        }
        self.roots = Some((line, envelope));
        Ok(())
    }

    fn get(
        &mut self,
        field: Field,
        _: &[u8],
        tree: &mut Tree,
    ) -> Result<Option<NodeId>, BadRecord> {
        let steps = &self.paths[field.0];
        Ok(self.roots.and_then(|(line, envelope)| {
            descend(tree, envelope, steps).or_else(|| descend(tree, line, steps))
        }))
    }

    fn check(&mut self, _: &[u8], _: &mut Tree) -> Result<(), BadRecord> {
        Ok(())
    }
}
