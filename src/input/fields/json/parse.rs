//! JSON text to the tree, with numbers digit for digit.

use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use xxhash_rust::xxh3::xxh3_64;

use super::MAX_DEPTH;
use super::scan::deeper;
use crate::input::fields::{BadRecord, Kind, Name, NodeId, Siblings, Tree};

/// A bad record that `?` can make of the parser's errors.
pub(super) struct Fault(BadRecord);

impl Fault {
    #[cold]
    pub fn too_deep(offset: usize) -> Self {
        let reason = format!("the JSON nests more than {MAX_DEPTH} levels deep");
        Self(BadRecord::new(reason).at_offset(offset))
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
    /// Hashes of the member names of one object.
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
        let copy = self.store(text).start;
        self.add_spare_text();
        let tape = std::mem::take(&mut self.parser_buffers.tape);
        let mut jiter = Jiter::with_tape(text.as_bytes(), tape);
        let root = self.with_nulls(nulls, |tree| {
            Parser { text, copy, tree }.document(&mut jiter)
        });
        self.parser_buffers.tape = jiter.into_tape();
        Ok(root?)
    }
}

struct Parser<'a> {
    text: &'a str,
    /// Where the tree's copy of the text starts.
    copy: usize,
    tree: &'a mut Tree,
}

impl Parser<'_> {
    fn document(&mut self, jiter: &mut Jiter) -> Result<NodeId, Fault> {
        let (peek, mut root) = (jiter.peek()?, Siblings::default());
        self.value(jiter, peek, 0, Name::default(), &mut root)?;
        jiter.finish()?;
        Ok(self.tree.only(root))
    }

    /// A string without escapes is a part of the text, which the tree has already.
    #[inline(always)]
    fn keep(&mut self, string: &str) -> Range<usize> {
        let offset = (string.as_ptr().addr()).wrapping_sub(self.text.as_ptr().addr());
        if offset < self.text.len() {
            self.copy + offset..self.copy + offset + string.len()
        } else {
            self.tree.store(string)
        }
    }

    #[inline(always)]
    fn value(
        &mut self,
        jiter: &mut Jiter,
        peek: Peek,
        depth: usize,
        name: Name,
        siblings: &mut Siblings,
    ) -> Result<(), Fault> {
        let (kind, range) = match peek {
            Peek::String => (Kind::Text, self.keep(jiter.known_str()?)),
            Peek::Object => return self.object(jiter, deeper(jiter, depth)?, name, siblings),
            Peek::Array => return self.list(jiter, deeper(jiter, depth)?, name, siblings),
            Peek::Null => jiter.known_null().map(|()| (Kind::Null, 0..0))?,
            Peek::True => jiter.known_bool(peek).map(|_| (Kind::True, 0..0))?,
            Peek::False => jiter.known_bool(peek).map(|_| (Kind::False, 0..0))?,
            _ => {
                let start = self.copy + jiter.current_index();
                (
                    Kind::Number,
                    start..start + jiter.known_number_bytes(peek)?.len(),
                )
            }
        };
        self.tree.add_scalar(siblings, name, kind, range);
        Ok(())
    }

    #[inline(never)]
    fn list(
        &mut self,
        jiter: &mut Jiter,
        depth: usize,
        name: Name,
        siblings: &mut Siblings,
    ) -> Result<(), Fault> {
        let mut elements = Siblings::default();
        let mut next = jiter.known_array()?;
        while let Some(peek) = next {
            self.value(jiter, peek, depth, Name::default(), &mut elements)?;
            next = jiter.array_step()?;
        }
        self.tree
            .add_container(siblings, name, Kind::List, elements);
        Ok(())
    }

    #[inline(never)]
    fn object(
        &mut self,
        jiter: &mut Jiter,
        depth: usize,
        name: Name,
        siblings: &mut Siblings,
    ) -> Result<(), Fault> {
        let mut members = Siblings::default();
        let (mut marks, mut may_repeat) = ([0_u64; 4], false);
        let mut next = jiter.known_object()?;
        while let Some(key) = next {
            let mark = mark_of(key.as_bytes());
            let (word, bit) = (&mut marks[usize::from(mark / 64)], 1 << (mark % 64));
            may_repeat |= *word & bit != 0;
            *word |= bit;
            let (range, peek) = (self.keep(key), jiter.peek()?);
            self.value(jiter, peek, depth, self.tree.name_at(range), &mut members)?;
            next = jiter.next_key()?;
        }
        let object = self
            .tree
            .add_container(siblings, name, Kind::Object, members);
        if may_repeat {
            self.refuse_repeated_name(object).map_err(Fault)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn refuse_repeated_name(&mut self, object: NodeId) -> Result<(), BadRecord> {
        let mut hashes = std::mem::take(&mut self.tree.parser_buffers.names);
        let names = |tree| Tree::children(tree, object).map(move |member| Tree::name(tree, member));
        hashes.clear();
        hashes.extend(names(self.tree).map(|name| xxh3_64(name.as_bytes())));
        hashes.sort_unstable();
        if hashes.windows(2).any(|pair| pair[0] == pair[1]) {
            let mut seen = std::collections::HashSet::new();
            if let Some(name) = names(self.tree).find(|name| !seen.insert(*name)) {
                return Err(repeated_name().within(&name[..name.floor_char_boundary(80)]));
            }
        }
        self.tree.parser_buffers.names = hashes;
        Ok(())
    }
}

/// A cheap hash, which shows for most objects that no name stands twice.
#[inline(always)]
fn mark_of(name: &[u8]) -> u8 {
    let (Some(&first), Some(&last)) = (name.first(), name.last()) else {
        return 0;
    };
    let sample = u32::from_le_bytes([first, name[name.len() / 2], last, name.len() as u8]);
    (sample.wrapping_mul(0x9e37_79b1) >> 24) as u8
}
