//! JSON text to the tree, with numbers digit for digit.

use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use xxhash_rust::xxh3::xxh3_64;

use super::MAX_DEPTH;
use super::scan::deeper;
use crate::input::fields::{BadRecord, NodeId, Tree};

/// A bad record that `?` can make of the parser's errors.
pub(super) struct Fault(BadRecord);

impl Fault {
    #[cold]
    pub fn too_deep(offset: usize) -> Self {
        let reason = format!("the JSON nests more than {MAX_DEPTH} levels deep");
        Self(BadRecord::new(reason).at_offset(offset))
    }

    #[cold]
    fn within(self, parent: &str) -> Self {
        Self(self.0.within(parent))
    }
}

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        let cause = match error.error_type {
            JiterErrorType::JsonError(JsonErrorType::ExpectedSomeIdent)
            | JiterErrorType::WrongType { .. } => "expected value".to_owned(),
            JiterErrorType::JsonError(cause) => cause.to_string().replace("EOF", "the text ends"),
        };
        Self(BadRecord::new(format!("this is not JSON: {cause}")).at_offset(error.index))
    }
}

impl From<Fault> for BadRecord {
    fn from(fault: Fault) -> Self {
        fault.0
    }
}

#[cold]
pub(super) fn repeated_name() -> BadRecord {
    BadRecord::new("a name stands twice in one JSON object, so its value is in doubt")
}

/// What the parser keeps between texts, to save allocations.
#[derive(Debug, Default)]
pub struct ParserBuffers {
    tape: Vec<u8>,
    /// Hashes of the member names of the objects that are open.
    names: Vec<u64>,
}

impl Tree {
    /// A name that stands twice in one object is a fault.
    pub fn parse_json(&mut self, text: &str) -> Result<NodeId, BadRecord> {
        self.parse_json_with_nulls(text, &[])
    }

    /// A string or number that equals one of `nulls` becomes null.
    pub(super) fn parse_json_with_nulls(
        &mut self,
        text: &str,
        nulls: &[String],
    ) -> Result<NodeId, BadRecord> {
        let ParserBuffers { tape, mut names } = std::mem::take(&mut self.parser_buffers);
        names.clear();
        let mut jiter = Jiter::with_tape(text.as_bytes(), tape);
        let mut parser = Parser {
            text,
            copy: self.store(text).start,
            tree: self,
            nulls,
            names,
        };
        let outcome = parser.document(&mut jiter);
        self.parser_buffers = ParserBuffers {
            names: parser.names,
            tape: jiter.into_tape(),
        };
        Ok(outcome?)
    }
}

struct Parser<'a> {
    text: &'a str,
    /// Where the tree's copy of the text starts.
    copy: usize,
    tree: &'a mut Tree,
    nulls: &'a [String],
    names: Vec<u64>,
}

impl Parser<'_> {
    fn document(&mut self, jiter: &mut Jiter) -> Result<NodeId, Fault> {
        let peek = jiter.peek()?;
        let root = self.value(jiter, peek, 0)?;
        jiter.finish()?;
        Ok(root)
    }

    /// A string without escapes is a part of the text, which the tree has already.
    #[inline]
    fn keep(&mut self, string: &str) -> Range<usize> {
        let offset = string
            .as_ptr()
            .addr()
            .wrapping_sub(self.text.as_ptr().addr());
        if offset < self.text.len() {
            self.copy + offset..self.copy + offset + string.len()
        } else {
            self.tree.store(string)
        }
    }

    #[inline]
    fn is_null(&self, text: &[u8]) -> bool {
        self.nulls.iter().any(|null| null.as_bytes() == text)
    }

    #[inline]
    fn value(&mut self, jiter: &mut Jiter, peek: Peek, depth: usize) -> Result<NodeId, Fault> {
        Ok(match peek {
            Peek::String => match jiter.known_str()? {
                string if self.is_null(string.as_bytes()) => self.tree.null(),
                string => {
                    let range = self.keep(string);
                    self.tree.text_at(range)
                }
            },
            Peek::Object => self.object(jiter, deeper(jiter, depth)?)?,
            Peek::Array => self.list(jiter, deeper(jiter, depth)?)?,
            Peek::Null => jiter.known_null().map(|()| self.tree.null())?,
            Peek::True | Peek::False => self.tree.bool(jiter.known_bool(peek)?),
            _ => {
                let start = self.copy + jiter.current_index();
                match jiter.known_number_bytes(peek)? {
                    digits if self.is_null(digits) => self.tree.null(),
                    digits => self.tree.number_at(start..start + digits.len()),
                }
            }
        })
    }

    fn list(&mut self, jiter: &mut Jiter, depth: usize) -> Result<NodeId, Fault> {
        let list = self.tree.list();
        let mut next = jiter.known_array()?;
        while let Some(peek) = next {
            let element = self.value(jiter, peek, depth)?;
            self.tree.push(list, element);
            next = jiter.array_step()?;
        }
        Ok(list)
    }

    fn object(&mut self, jiter: &mut Jiter, depth: usize) -> Result<NodeId, Fault> {
        let object = self.tree.object();
        let first = self.names.len();
        let mut next = jiter.known_object()?;
        while let Some(name) = next {
            self.names.push(xxh3_64(name.as_bytes()));
            let range = self.keep(name);
            let peek = jiter.peek()?;
            let member = self.value(jiter, peek, depth)?;
            self.tree.insert(object, self.tree.name_at(range), member);
            next = jiter.next_key()?;
        }
        let hashes = &mut self.names[first..];
        hashes.sort_unstable();
        if hashes.windows(2).any(|pair| pair[0] == pair[1]) {
            self.refuse_repeated_name(object)?;
        }
        self.names.truncate(first);
        Ok(object)
    }

    #[cold]
    fn refuse_repeated_name(&self, object: NodeId) -> Result<(), Fault> {
        let mut seen = std::collections::HashSet::new();
        let mut names = self
            .tree
            .children(object)
            .map(|member| self.tree.name(member));
        match names.find(|name| !seen.insert(*name)) {
            Some(name) => {
                let shown = &name[..name.floor_char_boundary(80)];
                Err(Fault(repeated_name()).within(shown))
            }
            None => Ok(()),
        }
    }
}
