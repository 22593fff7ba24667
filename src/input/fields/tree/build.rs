//! Adds values to the tree.

use std::ops::Range;

use super::{InternedName, Kind, NO_NODE, Name, Node, NodeId, Short, Tree};
use crate::input::fields::is_same;
use crate::input::fields::json_writer::write_json_string;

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
