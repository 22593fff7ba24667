//! The fields of JSON records.

mod parse;
mod scan;

use std::ops::Range;

use super::cut::undecodable;
use super::{BadRecord, BindError, Field, FieldPath, Fields, Form, NodeId, PathStep};
use super::{Shape, Tree, Value, Verbatim};
use crate::input::Charset;
pub(super) use parse::ParserBuffers;
pub use scan::check_json;
use scan::{Found, Scanner};

/// Lists and objects nest at most this deep.
pub const MAX_DEPTH: usize = 200;

const WHOLE: Field = Field(0);
/// Each search of the tree is linear, so with more fields than this every record is scanned.
const MOST_SEARCHED: usize = 64;

/// A record is either scanned, which checks it and finds the bound fields, or parsed into the tree.
/// The outcome is the same, so the choice follows what the previous record needed.
pub struct JsonFields {
    charset: Charset,
    nulls: Vec<String>,
    scanner: Scanner,
    /// The steps to each field and its place in the scanner.
    paths: Vec<(Vec<PathStep>, usize)>,
    /// The record as UTF-8, if it is in another charset.
    decoded: Vec<u8>,
    /// The record's text without the white space around it.
    document: Range<usize>,
    root: Option<NodeId>,
    is_scanned: bool,
    wants_tree: bool,
}

impl JsonFields {
    pub fn new(charset: Charset, nulls: &[String]) -> Self {
        Self {
            charset,
            nulls: nulls.to_vec(),
            scanner: Scanner::default(),
            paths: vec![(Vec::new(), 0)],
            decoded: Vec::new(),
            document: 0..0,
            root: None,
            is_scanned: false,
            wants_tree: false,
        }
    }

    #[inline]
    fn utf8<'a>(&'a self, record: &'a [u8]) -> &'a [u8] {
        if self.charset.is_utf8() {
            record
        } else {
            &self.decoded
        }
    }

    fn parse(&self, bytes: &[u8], tree: &mut Tree) -> Result<NodeId, BadRecord> {
        tree.parse_json_with_nulls(as_text(bytes)?, &self.nulls)
    }
}

#[inline]
fn as_text(bytes: &[u8]) -> Result<&str, BadRecord> {
    simdutf8::compat::from_utf8(bytes)
        .map_err(|error| undecodable(Charset::UTF8, error.valid_up_to()))
}

/// Follows a path from a node.
pub fn descend(tree: &Tree, from: NodeId, steps: &[PathStep]) -> Option<NodeId> {
    steps.iter().try_fold(from, |node, step| match step {
        PathStep::Member(name) => tree.member(node, name),
        PathStep::Index(index) => match tree.value(node) {
            Value::List(mut elements) => elements.nth(*index),
            _ => None,
        },
    })
}

impl Fields for JsonFields {
    fn bind(&mut self, path: &FieldPath, _: Form, _: &mut Tree) -> Result<Field, BindError> {
        if path.is_whole() {
            return Ok(WHOLE);
        }
        if path.steps().len() > MAX_DEPTH {
            let problem = format!("the path has more than {MAX_DEPTH} steps, which no record has");
            return Err(BindError::new(problem));
        }
        let place = self.scanner.watch(path.steps());
        self.paths.push((path.steps().to_vec(), place));
        Ok(Field(self.paths.len() - 1))
    }

    fn shape(&self, _: Field) -> Shape {
        Shape::Any
    }

    fn start(&mut self, record: &[u8], tree: &mut Tree) -> Result<(), BadRecord> {
        if !self.charset.is_utf8() {
            self.decoded.clear();
            let outcome = self.charset.decode_to_utf8(record, &mut self.decoded);
            outcome.map_err(|error| undecodable(self.charset, error.offset))?;
        }
        let wants_tree = std::mem::take(&mut self.wants_tree);
        let bytes = if self.charset.is_utf8() {
            record
        } else {
            &self.decoded
        };
        self.document = bytes.len() - bytes.trim_ascii_start().len()..bytes.trim_ascii_end().len();
        // A parse also refuses names that repeat, which matters only if the tree is asked for.
        self.root = wants_tree.then(|| self.parse(bytes, tree).ok()).flatten();
        self.is_scanned = self.root.is_none();
        if self.is_scanned {
            if !bytes.is_ascii() {
                as_text(bytes)?;
            }
            self.scanner.scan(bytes)?;
        }
        Ok(())
    }

    fn get(
        &mut self,
        field: Field,
        record: &[u8],
        tree: &mut Tree,
    ) -> Result<Option<NodeId>, BadRecord> {
        if field == WHOLE {
            self.wants_tree = self.paths.len() <= MOST_SEARCHED;
            if self.root.is_none() {
                self.root = Some(self.parse(self.utf8(record), tree)?);
            }
            return Ok(self.root);
        }
        let (steps, place) = &self.paths[field.0];
        if let Some(root) = self.root.filter(|_| !self.is_scanned) {
            return Ok(descend(tree, root, steps));
        }
        match self.scanner.found(*place) {
            Found::Nothing => Ok(None),
            Found::Repeated => Err(parse::repeated_name()),
            Found::At(range) => self.parse(&self.utf8(record)[range], tree).map(Some),
        }
    }

    #[inline]
    fn verbatim(&self, field: Field, record: &[u8]) -> Option<Verbatim> {
        if !self.charset.is_utf8() || !self.nulls.is_empty() {
            return None;
        }
        if field == WHOLE {
            let document = record.get(self.document.clone())?;
            // A document that is laid out over lines is sent in compact form.
            let is_ready = matches!(document.first(), Some(b'{' | b'['))
                && memchr::memchr2(b'\n', b'\r', document).is_none();
            return is_ready.then(|| Verbatim {
                range: self.document.clone(),
                is_json: true,
            });
        }
        let Found::At(range) = self
            .is_scanned
            .then(|| self.scanner.found(self.paths[field.0].1))?
        else {
            return None;
        };
        let range = match record.get(range.clone())? {
            [b'"', text @ .., _] if !text.contains(&b'\\') => range.start + 1..range.end - 1,
            [b'-' | b'0'..=b'9', ..] => range,
            _ => return None,
        };
        Some(Verbatim {
            range,
            is_json: false,
        })
    }

    fn check(&mut self, _: &[u8], _: &mut Tree) -> Result<(), BadRecord> {
        Ok(())
    }
}
