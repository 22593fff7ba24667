//! Where a walk puts its values: into the tree, or straight into JSON.

use crate::input::fields::json_writer::close_container;
use crate::input::fields::{Kind, Name, Pen, Siblings, Tree};

/// The children of one container. The pen holds the text of the walk so far.
pub trait Sink: Default {
    /// Comes before each child. Returns where the child's own text will start.
    fn announce(&mut self, name: Option<Name>, is_text: bool, tree: &Tree, pen: &mut Pen) -> usize;

    fn add_scalar(&mut self, child: Child, tree: &mut Tree, pen: &mut Pen);

    fn add_container(&mut self, child: Child, children: Self, tree: &mut Tree, pen: &mut Pen);
}

/// A value that the pen has from `start` on.
pub struct Child {
    pub name: Option<Name>,
    pub kind: Kind,
    pub start: usize,
}

/// The pen's text is to be appended to the tree's afterwards.
impl Sink for Siblings {
    #[inline(always)]
    fn announce(&mut self, _: Option<Name>, _: bool, _: &Tree, pen: &mut Pen) -> usize {
        pen.len()
    }

    #[inline(always)]
    fn add_scalar(&mut self, child: Child, tree: &mut Tree, pen: &mut Pen) {
        let range = tree.text_end() + child.start..tree.text_end() + pen.len();
        tree.add_scalar(self, child.name.unwrap_or_default(), child.kind, range);
    }

    #[inline(always)]
    fn add_container(&mut self, child: Child, children: Self, tree: &mut Tree, _: &mut Pen) {
        tree.add_container(self, child.name.unwrap_or_default(), child.kind, children);
    }
}

/// The pen's text is JSON behind a comma, but with no escapes.
#[derive(Default)]
pub struct Unescaped {
    /// Names included.
    pub strings: usize,
}

impl Sink for Unescaped {
    #[inline(always)]
    fn announce(&mut self, name: Option<Name>, is_text: bool, tree: &Tree, pen: &mut Pen) -> usize {
        match name {
            Some(name) => tree.write_name::<false>(name, pen),
            None => pen.put(b","),
        }
        self.strings += usize::from(name.is_some());
        let start = pen.len();
        if is_text {
            pen.put(b"\"");
        }
        start
    }

    #[inline(always)]
    fn add_scalar(&mut self, child: Child, _: &mut Tree, pen: &mut Pen) {
        if child.kind == Kind::Text {
            pen.put(b"\"");
            self.strings += 1;
        } else if child.kind == Kind::Null {
            pen.truncate(child.start);
            pen.put(b"null");
        }
    }

    #[inline(always)]
    fn add_container(&mut self, child: Child, children: Self, _: &mut Tree, pen: &mut Pen) {
        close_container(child.kind, child.start, pen);
        self.strings += children.strings;
    }
}
