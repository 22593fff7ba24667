//! How items move in a record: with the entry of their table, and with the tables that are not full.
//!
//! An item lies at its offset plus the shift of its anchor. The anchor is the last point before it
//! at which the shift changes: the start of a table's entry, or the end of a shifted table.

use super::item::{ItemId, Items, TOP};
use super::storage::Storage;

/// Numbers a shift that a walk through a record keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor(pub usize);

impl Anchor {
    pub const RECORD: Self = Self(0);

    pub fn entry_of(table: ItemId) -> Self {
        Self(2 * table)
    }

    pub fn end_of(table: ItemId) -> Self {
        Self(2 * table + 1)
    }

    pub fn table(self) -> ItemId {
        self.0 / 2
    }

    pub fn is_end(self) -> bool {
        self.0 % 2 == 1
    }
}

/// An elementary item, or a run of items read as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    pub offset: usize,
    pub length: usize,
    pub anchor: Anchor,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug)]
pub struct Anchors {
    pub before: Anchor,
    /// At the end of its content, which for a table is one entry.
    pub last_inside: Anchor,
    pub after: Anchor,
}

#[derive(Debug)]
pub struct Geometry(Vec<Anchors>);

impl std::ops::Index<ItemId> for Geometry {
    type Output = Anchors;

    fn index(&self, id: ItemId) -> &Anchors {
        &self.0[id]
    }
}

impl Geometry {
    pub fn new(items: &Items, shifted: bool) -> Self {
        let unmoved = Anchors {
            before: Anchor::RECORD,
            last_inside: Anchor::RECORD,
            after: Anchor::RECORD,
        };
        let mut geometry = Self(vec![unmoved; items.all.len()]);
        geometry.visit(items, shifted, TOP, Anchor::RECORD);
        for (id, item) in items.all.iter().enumerate() {
            if let Some(first) = item.renames {
                geometry.0[id] = geometry[first];
            }
        }
        geometry
    }

    fn visit(&mut self, items: &Items, shifted: bool, id: ItemId, before: Anchor) {
        let is_table = items[id].occurs.is_some();
        let mut last_inside = if is_table {
            Anchor::entry_of(id)
        } else {
            before
        };
        for area in items.areas(id) {
            for &child in area {
                self.visit(items, shifted, child, last_inside);
            }
            // Bytes that several items share keep their full size.
            if let [only] = *area {
                last_inside = self[only].after;
            }
        }
        let after = match is_table {
            true if shifted && items[id].varies => Anchor::end_of(id),
            true => before,
            false => last_inside,
        };
        self.0[id] = Anchors {
            before,
            last_inside,
            after,
        };
    }

    /// The anchor of the item's content.
    pub fn inside(&self, items: &Items, id: ItemId) -> Anchor {
        if items[id].occurs.is_some() {
            Anchor::entry_of(id)
        } else {
            self[id].before
        }
    }

    /// One entry of the item. A group is text.
    pub fn element(&self, items: &Items, id: ItemId) -> Element {
        let item = &items[id];
        Element {
            offset: item.offset,
            length: item.length,
            anchor: self.inside(items, id),
            storage: item.storage.clone().unwrap_or(Storage::Text),
        }
    }

    /// The anchors that a walk passes on its way to this one, from it backwards.
    pub fn chain(&self, anchor: Anchor) -> impl Iterator<Item = Anchor> {
        std::iter::successors(Some(anchor), |anchor| Some(self[anchor.table()].before))
            .take_while(|&anchor| anchor != Anchor::RECORD)
    }

    /// Whether the place of `needed` is known by the time that a walk reaches `user`.
    pub fn is_known_at(&self, items: &Items, needed: ItemId, user: ItemId) -> bool {
        let anchor = self.inside(items, needed);
        anchor == Anchor::RECORD || self.chain(self[user].before).any(|it| it == anchor)
    }

    /// Whether the place of the item depends on how full a table is.
    pub fn is_shifted(&self, items: &Items, id: ItemId) -> bool {
        let follows_uneven_entries = |table: ItemId| {
            items[table].entries() > 1 && self[table].last_inside != Anchor::entry_of(table)
        };
        self.chain(self.inside(items, id))
            .any(|anchor| anchor.is_end() || follows_uneven_entries(anchor.table()))
    }
}
