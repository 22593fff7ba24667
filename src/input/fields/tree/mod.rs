//! The values of one record, in buffers that the next record uses again.

mod build;

use std::cell::Cell;
use std::ops::Range;

use super::is_same;
use super::json::ParserBuffers;
pub use build::Siblings;

/// A value in a [`Tree`], good until the tree is cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

const NO_NODE: u32 = u32::MAX;

/// A member name: interned, and then good for the life of the tree, or a part of the record's text.
/// Two interned names are equal if they came from the same call of [`Tree::intern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct Name {
    start: u32,
    end: u32,
}

impl Name {
    const EMPTY: Self = Self { start: 0, end: 0 };
    const INTERNED: u32 = u32::MAX;

    /// An interned name's number, counted from 0, which lets a plan remember where it led.
    #[inline]
    pub fn interned_index(self) -> Option<usize> {
        (self.end == Self::INTERNED).then_some(self.start as usize)
    }
}

#[derive(Debug)]
struct InternedName {
    text: Box<str>,
    /// `,"name":"` and its length, which is more than the array's if that cannot hold it.
    json: ([u8; Short::SIZE], usize),
}

/// Text with the bytes behind it, to be copied in one move of a fixed size.
#[derive(Clone, Copy)]
pub struct Short<'a> {
    pub bytes: &'a [u8; Short::SIZE],
    pub length: usize,
}

impl Short<'_> {
    pub const SIZE: usize = 32;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    False,
    True,
    Number,
    /// A number that is a point in time.
    Instant,
    Text,
    /// Text from a CSV cell.
    Cell,
    Bytes,
    List,
    Object,
}

#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Node {
    kind: Kind,
    /// A scalar's range in its arena, or a container's first and last child.
    start: u32,
    end: u32,
    children: u32,
    name: Name,
    next: u32,
}

impl Node {
    #[inline]
    fn new(kind: Kind, range: Range<usize>) -> Self {
        Self {
            kind,
            start: range.start as u32,
            end: range.end as u32,
            children: 0,
            name: Name::EMPTY,
            next: NO_NODE,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    /// The exact text of a JSON number.
    Number(&'a str),
    Text(&'a str),
    Bytes(&'a [u8]),
    List(Children<'a>),
    Object(Children<'a>),
}

impl Value<'_> {
    /// What kind of value this is, for a message that must not show the value.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "text",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "a list",
            Self::Object(_) => "an object",
        }
    }
}

/// The elements of a list or the members of an object, in order.
#[derive(Clone, Debug)]
pub struct Children<'a> {
    nodes: &'a [Node],
    next: u32,
    left: u32,
}

impl Iterator for Children<'_> {
    type Item = NodeId;

    #[inline]
    fn next(&mut self) -> Option<NodeId> {
        self.left = self.left.checked_sub(1)?;
        let id = self.next;
        self.next = self.nodes.get(id as usize)?.next;
        Some(NodeId(id))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Children<'_> {}

/// Nodes are made first and then put into at most one container, with [`Tree::push`] or
/// [`Tree::insert`]. [`Tree::share`] gives a second handle for a second container.
#[derive(Debug, Default)]
pub struct Tree {
    nodes: Vec<Node>,
    text: String,
    bytes: Vec<u8>,
    names: Vec<InternedName>,
    pub(super) parser_buffers: ParserBuffers,
    /// The last JSON that was written did, so the next is likely to.
    pub(super) needed_escapes: Cell<bool>,
}

impl Tree {
    #[inline]
    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    #[inline]
    fn slice(&self, start: u32, end: u32) -> &str {
        let text = self.text.get(start as usize..end as usize);
        text.unwrap_or_default()
    }

    #[inline(always)]
    pub fn value(&self, id: NodeId) -> Value<'_> {
        let node = self.node(id);
        match node.kind {
            Kind::Null => Value::Null,
            Kind::False => Value::Bool(false),
            Kind::True => Value::Bool(true),
            Kind::Number | Kind::Instant => Value::Number(self.slice(node.start, node.end)),
            Kind::Text | Kind::Cell => Value::Text(self.slice(node.start, node.end)),
            Kind::Bytes => {
                let bytes = self.bytes.get(node.start as usize..node.end as usize);
                Value::Bytes(bytes.unwrap_or_default())
            }
            Kind::List => Value::List(self.children(id)),
            Kind::Object => Value::Object(self.children(id)),
        }
    }

    #[inline]
    pub fn kind(&self, id: NodeId) -> Kind {
        self.node(id).kind
    }

    #[inline(always)]
    fn short(&self, start: u32, end: u32) -> Option<Short<'_>> {
        let (start, length) = (start as usize, end.wrapping_sub(start) as usize);
        let bytes = self
            .text
            .as_bytes()
            .get(start..start + Short::SIZE)?
            .first_chunk()?;
        (length <= Short::SIZE).then_some(Short { bytes, length })
    }

    /// Of a text or a number.
    #[inline(always)]
    pub fn short_text(&self, id: NodeId) -> Option<Short<'_>> {
        let node = self.node(id);
        self.short(node.start, node.end)
    }

    #[inline]
    pub fn is_null(&self, id: NodeId) -> bool {
        self.node(id).kind == Kind::Null
    }

    /// Whether this text came from a CSV cell, where empty may mean null.
    #[inline]
    pub fn is_cell(&self, id: NodeId) -> bool {
        self.node(id).kind == Kind::Cell
    }

    /// Whether this number is a point in time: epoch milliseconds, with up to six decimals if the
    /// time is finer than that.
    #[inline]
    pub fn is_instant(&self, id: NodeId) -> bool {
        self.node(id).kind == Kind::Instant
    }

    /// The text of a text, a number or a boolean.
    #[inline]
    pub fn scalar_text(&self, id: NodeId) -> Option<&str> {
        match self.value(id) {
            Value::Text(text) | Value::Number(text) => Some(text),
            Value::Bool(value) => Some(if value { "true" } else { "false" }),
            _ => None,
        }
    }

    /// Empty for a scalar.
    #[inline]
    pub fn children(&self, id: NodeId) -> Children<'_> {
        let node = self.node(id);
        Children {
            nodes: &self.nodes,
            next: node.start,
            left: node.children,
        }
    }

    /// For walking through a container while the tree grows.
    #[inline]
    pub fn next_sibling(&self, id: NodeId) -> Option<NodeId> {
        Some(self.node(id).next)
            .filter(|&next| next != NO_NODE)
            .map(NodeId)
    }

    /// The name under which a member was inserted.
    #[inline]
    pub fn name_of(&self, member: NodeId) -> Name {
        self.node(member).name
    }

    /// The text of [`Tree::name_of`].
    #[inline]
    pub fn name(&self, member: NodeId) -> &str {
        self.text_of(self.name_of(member))
    }

    #[inline]
    pub(super) fn text_of(&self, name: Name) -> &str {
        match name.interned_index() {
            Some(index) => &self.names[index].text,
            None => self.slice(name.start, name.end),
        }
    }

    #[inline(always)]
    pub fn has_name(&self, member: NodeId, wanted: &str) -> bool {
        let name = self.name_of(member);
        let bytes = match name.interned_index() {
            Some(index) => self.names[index].text.as_bytes(),
            None => &self.text.as_bytes()[name.start as usize..name.end as usize],
        };
        is_same(bytes, wanted.as_bytes())
    }

    /// `,"name":"`, if the name is interned.
    #[inline(always)]
    pub(super) fn short_json_name(&self, name: Name) -> Option<Short<'_>> {
        let &(ref bytes, length) = &self.names.get(name.interned_index()?)?.json;
        (length <= Short::SIZE).then_some(Short { bytes, length })
    }

    /// A linear search. `None` also if the node is no object.
    pub fn member(&self, object: NodeId, name: &str) -> Option<NodeId> {
        let mut members = (self.kind(object) == Kind::Object).then(|| self.children(object))?;
        members.find(|&member| self.has_name(member, name))
    }

    /// Ranges are 32 bits wide, so what a tree holds past that size must not be used.
    #[inline]
    pub fn is_overfull(&self) -> bool {
        (self.text.len() | self.bytes.len() | self.nodes.len()) > i32::MAX as usize
    }
}
