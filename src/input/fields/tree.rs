//! The values of one record, in buffers that the next record uses again.

use std::cell::Cell;
use std::ops::Range;

use super::is_same;
use super::json::ParserBuffers;
use super::json_writer::write_json_string;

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

/// The children of a container that is being filled.
#[derive(Default)]
pub struct Siblings {
    first: u32,
    /// The node after the last, to which that one points until another comes.
    next: u32,
    count: u32,
}

impl Siblings {
    pub fn len(&self) -> usize {
        self.count as usize
    }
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
        let mut json = vec![b','];
        write_json_string(name, &mut json);
        json.extend(b":\"");
        let padded = std::array::from_fn(|at| json.get(at).copied().unwrap_or(0));
        self.names.push(InternedName {
            text: name.into(),
            json: (padded, json.len()),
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

    /// Lets the last values of the text so far be [`Short`] too.
    #[inline]
    pub fn add_spare_text(&mut self) {
        const BLANKS: &str = match str::from_utf8(&[b' '; Short::SIZE]) {
            Ok(blanks) => blanks,
            Err(_) => "",
        };
        self.text.push_str(BLANKS);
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
        let id = NodeId(self.nodes.len() as u32);
        self.nodes.push(Node::new(kind, range));
        id
    }

    #[inline]
    pub fn null(&mut self) -> NodeId {
        self.add(Kind::Null, 0..0)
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

    /// An object of cells that lie in the text arena, made in one go.
    #[inline]
    pub fn row(&mut self, cells: impl Iterator<Item = (Name, Range<usize>)>) -> NodeId {
        let first = self.nodes.len() as u32;
        let mut next = first;
        self.nodes.extend(cells.map(move |(name, range)| {
            next += 1;
            Node {
                name,
                next,
                ..Node::new(Kind::Cell, range)
            }
        }));
        let next = self.nodes.len() as u32;
        let cells = Siblings {
            first,
            next,
            count: next - first,
        };
        let mut row = Siblings::default();
        self.add_container(&mut row, Name::EMPTY, Kind::Object, cells);
        self.only(row)
    }

    #[inline(always)]
    fn add_sibling(&mut self, siblings: &mut Siblings, name: Name, node: Node) {
        let id = self.nodes.len() as u32;
        if siblings.count == 0 {
            siblings.first = id;
        } else if siblings.next != id {
            self.nodes[siblings.next as usize - 1].next = id;
        }
        let next = id + 1;
        (siblings.next, siblings.count) = (next, siblings.count + 1);
        self.nodes.push(Node { name, next, ..node });
    }

    /// Adds a null, a boolean, or a number or text that lies in the text arena.
    #[inline(always)]
    pub fn add_scalar(
        &mut self,
        siblings: &mut Siblings,
        name: Name,
        kind: Kind,
        range: Range<usize>,
    ) {
        self.add_sibling(siblings, name, Node::new(kind, range));
    }

    /// Adds a list or an object. The caller keeps the names in an object unique.
    #[inline]
    pub fn add_container(
        &mut self,
        siblings: &mut Siblings,
        name: Name,
        kind: Kind,
        children: Siblings,
    ) -> NodeId {
        let last = children.next.saturating_sub(1) as usize;
        if children.count > 0 {
            self.nodes[last].next = NO_NODE;
        }
        let node = Node {
            children: children.count,
            ..Node::new(kind, children.first as usize..last)
        };
        self.add_sibling(siblings, name, node);
        NodeId(siblings.next - 1)
    }

    /// The one node that was added, which is to go into no container yet.
    #[inline]
    pub fn only(&mut self, siblings: Siblings) -> NodeId {
        self.nodes[siblings.first as usize].next = NO_NODE;
        NodeId(siblings.first)
    }

    /// What `build` makes, with null for every text or number that equals one of `nulls`.
    #[inline(always)]
    pub fn with_nulls<T>(&mut self, nulls: &[String], build: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.nodes.len();
        let built = build(self);
        for null in nulls {
            for node in &mut self.nodes[first..] {
                if node.end.wrapping_sub(node.start) as usize == null.len()
                    && matches!(node.kind, Kind::Text | Kind::Cell | Kind::Number)
                    && is_same(
                        &self.text.as_bytes()[node.start as usize..node.end as usize],
                        null.as_bytes(),
                    )
                {
                    node.kind = Kind::Null;
                }
            }
        }
        built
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
