//! The items of a copybook, as a tree.

use std::collections::HashMap;
use std::ops::Range;

use super::storage::Storage;

/// An index into the items, which are in the order of the text.
pub type ItemId = usize;

/// Holds the records, each of which redefines the first.
pub const TOP: ItemId = 0;

#[derive(Clone, Debug, Default)]
pub struct Item {
    pub level: u8,
    /// As written. `None` for a FILLER.
    pub name: Option<String>,
    /// Its name in a decoded record, unique within its object.
    pub member: String,
    pub range: Range<usize>,
    pub parent: ItemId,
    pub children: Vec<ItemId>,
    /// `None` for a group.
    pub storage: Option<Storage>,
    pub picture: Option<String>,
    /// The boundary that SYNC asks for. Of a group, the widest within it.
    pub alignment: usize,
    /// Where the first entry lies when every table is full.
    pub offset: usize,
    /// Of one entry.
    pub length: usize,
    pub occurs: Option<Occurs>,
    /// The first item over the same bytes.
    pub redefines: Option<ItemId>,
    /// For level 66, the first item that it renames. With a storage, it renames a range.
    pub renames: Option<ItemId>,
    /// Level 88: names and their values.
    pub conditions: Vec<(String, Vec<String>)>,
    /// It is, or holds, an elementary item with a name.
    pub has_fields: bool,
    /// It is, or holds, a table with a counter.
    pub varies: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Occurs {
    pub min: usize,
    pub max: usize,
    pub is_variable: bool,
    pub counter: Option<ItemId>,
}

impl Item {
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("FILLER")
    }

    pub fn entries(&self) -> usize {
        self.occurs.map_or(1, |occurs| occurs.max)
    }

    pub fn end(&self) -> usize {
        self.offset
            .saturating_add(self.length.saturating_mul(self.entries()))
    }

    /// A record or a FILLER group, whose fields go straight into the object around it.
    pub fn is_transparent(&self) -> bool {
        self.storage.is_none()
            && self.occurs.is_none()
            && (self.parent == TOP || self.name.is_none())
    }
}

/// A name as JSON has it: hyphens as underscores, and no marks of COPY REPLACING.
pub fn member_name(name: &str) -> String {
    name.replace([':', '(', ')'], "").replace('-', "_")
}

/// Spellings that differ in letter case, or in hyphens and underscores, share this key.
pub fn name_key(name: &str) -> String {
    member_name(name).to_uppercase()
}

/// The name, with `_2` or a higher number if its key is taken. `taken` counts the uses of each key.
pub fn unique(name: &str, taken: &mut HashMap<String, usize>, key: fn(&str) -> String) -> String {
    let mut candidate = name.to_owned();
    while taken.contains_key(&key(&candidate)) {
        let uses = taken.entry(key(name)).or_default();
        *uses += 1;
        candidate = format!("{name}_{uses}");
    }
    taken.insert(key(&candidate), 1);
    candidate
}

#[derive(Clone, Debug, Default)]
pub struct Items {
    pub all: Vec<Item>,
    by_name: HashMap<String, Vec<ItemId>>,
}

impl std::ops::Index<ItemId> for Items {
    type Output = Item;

    #[inline]
    fn index(&self, id: ItemId) -> &Item {
        &self.all[id]
    }
}

impl Items {
    pub fn add(&mut self, item: Item) -> ItemId {
        let id = self.all.len();
        if let Some(name) = &item.name {
            self.by_name.entry(name_key(name)).or_default().push(id);
        }
        self.all.push(item);
        id
    }

    /// Makes an item known by its member name, where that has gained a number or stands for FILLER.
    pub fn rename(&mut self, id: ItemId, member: String) {
        let key = name_key(&member);
        if self[id].name.as_deref().map(name_key).as_ref() != Some(&key) {
            self.by_name.entry(key).or_default().push(id);
        }
        self.all[id].member = member;
    }

    pub fn named(&self, name: &str) -> &[ItemId] {
        self.by_name.get(&name_key(name)).map_or(&[], Vec::as_slice)
    }

    /// The item and the groups around it, from the inside out.
    pub fn lineage(&self, id: ItemId) -> impl Iterator<Item = ItemId> + Clone {
        std::iter::successors(Some(id), |&id| Some(self[id].parent)).take_while(|&id| id != TOP)
    }

    pub fn holds(&self, group: ItemId, id: ItemId) -> bool {
        self.lineage(id).any(|it| it == group)
    }

    pub fn tables_around(&self, id: ItemId) -> impl Iterator<Item = ItemId> {
        self.lineage(id).filter(|&it| self[it].occurs.is_some())
    }

    /// The children of a group, with those that share their bytes together.
    pub fn areas(&self, group: ItemId) -> impl Iterator<Item = &[ItemId]> {
        self[group]
            .children
            .chunk_by(|_, &next| self[next].redefines.is_some())
    }

    /// The first item over the same bytes, which stands for the set.
    pub fn set_of(&self, id: ItemId) -> ItemId {
        self[id].redefines.unwrap_or(id)
    }

    /// Whether another item lies over the same bytes.
    pub fn is_alternative(&self, id: ItemId) -> bool {
        let siblings = &self[self[id].parent].children;
        let next = siblings.get(siblings.partition_point(|&it| it <= id));
        let is_redefined =
            self[id].renames.is_none() && next.is_some_and(|&next| self[next].redefines.is_some());
        self[id].redefines.is_some() || is_redefined
    }

    /// The items of this name that lie within these groups. As in COBOL, the groups run from the
    /// inside out and may skip levels.
    pub fn qualified(&self, name: &str, groups: &[&str]) -> Vec<ItemId> {
        let keys: Vec<String> = groups.iter().map(|group| name_key(group)).collect();
        let fits = |&id: &ItemId| {
            let mut around = self.lineage(id).skip(1);
            keys.iter()
                .all(|key| around.any(|it| self.is_called(it, key)))
        };
        self.named(name).iter().copied().filter(fits).collect()
    }

    fn is_called(&self, id: ItemId, key: &str) -> bool {
        let item = &self[id];
        name_key(item.label()) == key || name_key(&item.member) == key
    }

    /// Those candidates that share the innermost group with `id`.
    pub fn nearest(&self, candidates: Vec<ItemId>, id: ItemId) -> Vec<ItemId> {
        for group in self.lineage(id) {
            let inside = |&it: &ItemId| self.holds(group, it);
            if candidates.iter().any(inside) {
                return candidates.iter().copied().filter(inside).collect();
            }
        }
        candidates
    }

    /// The names that lead to it, with dots between.
    pub fn path(&self, id: ItemId) -> String {
        let mut names: Vec<&str> = self
            .lineage(id)
            .filter_map(|it| self[it].name.as_deref())
            .collect();
        names.reverse();
        names.join(".")
    }
}
