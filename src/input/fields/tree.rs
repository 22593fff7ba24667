//! The values of one record, in buffers that the next record uses again.

use std::ops::Range;

use super::json::ParserBuffers;
use super::json_writer::write_json_string;

/// A value in a [`Tree`], good until the tree is cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

const NO_NODE: u32 = u32::MAX;

/// A member name: interned, and then good for the life of the tree, or a part of the record's text.
/// Two interned names are equal if they came from the same call of [`Tree::intern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Quoted, escaped and followed by a colon.
    json: Box<[u8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Null,
    False,
    True,
    Number,
    Instant,
    Text,
    Cell,
    Bytes,
    List,
    Object,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    kind: Kind,
    /// A scalar's range in its arena, or a container's first and last child.
    start: u32,
    end: u32,
    children: u32,
    name: Name,
    next: u32,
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
}

/// Building.
impl Tree {
    pub fn new() -> Self {
        Self::default()
    }

    /// Forgets the record, and keeps the interned names.
    #[inline]
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.text.clear();
        self.bytes.clear();
    }

    /// For bind time: every call adds a name.
    pub fn intern(&mut self, name: &str) -> Name {
        let mut json = Vec::new();
        write_json_string(name, &mut json);
        json.push(b':');
        self.names.push(InternedName {
            text: name.into(),
            json: json.into(),
        });
        Name {
            start: self.names.len() as u32 - 1,
            end: Name::INTERNED,
        }
    }

    /// The text arena. Append to it, then make nodes with the `_at` and `_since` methods.
    #[inline]
    pub fn text_buffer(&mut self) -> &mut String {
        &mut self.text
    }

    /// The length of the text arena: where the next text will start.
    #[inline]
    pub fn text_end(&self) -> usize {
        self.text.len()
    }

    #[inline]
    pub fn store(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(text);
        start..self.text.len()
    }

    /// A name that lies in the text arena, for this record only.
    #[inline]
    pub fn name_at(&self, range: Range<usize>) -> Name {
        Name {
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    #[inline]
    fn add(&mut self, kind: Kind, range: Range<usize>) -> NodeId {
        self.nodes.push(Node {
            kind,
            start: range.start as u32,
            end: range.end as u32,
            children: 0,
            name: Name::EMPTY,
            next: NO_NODE,
        });
        NodeId(self.nodes.len() as u32 - 1)
    }

    #[inline]
    pub fn null(&mut self) -> NodeId {
        self.add(Kind::Null, 0..0)
    }

    #[inline]
    pub fn bool(&mut self, value: bool) -> NodeId {
        self.add(if value { Kind::True } else { Kind::False }, 0..0)
    }

    /// The text must be a JSON number.
    #[inline]
    pub fn number(&mut self, text: &str) -> NodeId {
        let range = self.store(text);
        self.number_at(range)
    }

    #[inline]
    pub fn number_at(&mut self, range: Range<usize>) -> NodeId {
        self.add(Kind::Number, range)
    }

    #[inline]
    pub fn number_since(&mut self, start: usize) -> NodeId {
        self.number_at(start..self.text.len())
    }

    /// A number for which [`Tree::is_instant`] holds.
    #[inline]
    pub fn instant_since(&mut self, start: usize) -> NodeId {
        self.add(Kind::Instant, start..self.text.len())
    }

    #[inline]
    pub fn integer(&mut self, value: impl itoa::Integer) -> NodeId {
        self.number(itoa::Buffer::new().format(value))
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> NodeId {
        let range = self.store(text);
        self.text_at(range)
    }

    #[inline]
    pub fn text_at(&mut self, range: Range<usize>) -> NodeId {
        self.add(Kind::Text, range)
    }

    /// Text for which [`Tree::is_cell`] holds.
    #[inline]
    pub fn cell(&mut self, text: &str) -> NodeId {
        let range = self.store(text);
        self.cell_at(range)
    }

    #[inline]
    pub fn cell_at(&mut self, range: Range<usize>) -> NodeId {
        self.add(Kind::Cell, range)
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> NodeId {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        self.add(Kind::Bytes, start..self.bytes.len())
    }

    #[inline]
    pub fn list(&mut self) -> NodeId {
        self.add(Kind::List, 0..0)
    }

    #[inline]
    pub fn object(&mut self) -> NodeId {
        self.add(Kind::Object, 0..0)
    }

    /// Appends an element that is in no container yet.
    #[inline]
    pub fn push(&mut self, list: NodeId, element: NodeId) {
        let parent = &mut self.nodes[list.0 as usize];
        let last = std::mem::replace(&mut parent.end, element.0);
        parent.children += 1;
        if parent.children == 1 {
            parent.start = element.0;
        } else {
            self.nodes[last as usize].next = element.0;
        }
    }

    /// Appends a member that is in no container yet. The caller keeps names unique.
    #[inline]
    pub fn insert(&mut self, object: NodeId, name: Name, member: NodeId) {
        self.nodes[member.0 as usize].name = name;
        self.push(object, member);
    }

    /// The same finished value, free to go into another container. Nothing below it is copied.
    #[inline]
    pub fn share(&mut self, node: NodeId) -> NodeId {
        self.nodes.push(Node {
            next: NO_NODE,
            ..*self.node(node)
        });
        NodeId(self.nodes.len() as u32 - 1)
    }
}

/// Reading.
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
        let name = self.name_of(member);
        match name.interned_index() {
            Some(index) => &self.names[index].text,
            None => self.slice(name.start, name.end),
        }
    }

    /// `"name":`, if the member's name is interned.
    #[inline]
    pub(super) fn name_as_json(&self, member: NodeId) -> Option<&[u8]> {
        Some(&self.names[self.name_of(member).interned_index()?].json)
    }

    /// A linear search. `None` also if the node is no object.
    pub fn member(&self, object: NodeId, name: &str) -> Option<NodeId> {
        match self.value(object) {
            Value::Object(mut members) => members.find(|&member| self.name(member) == name),
            _ => None,
        }
    }

    /// Ranges are 32 bits wide, so what a tree holds past that size must not be used.
    #[inline]
    pub fn is_overfull(&self) -> bool {
        (self.text.len() | self.bytes.len() | self.nodes.len()) > i32::MAX as usize
    }
}
