//! What a walk through a record does, compiled once.

use super::geometry::{Anchor, Element, Geometry};
use super::item::{ItemId, Items, TOP};
use super::view::Selections;
use crate::input::fields::{Form, Name, Tree};

/// A value goes under its name into an object, or without one into a list.
#[derive(Debug)]
pub enum Step {
    Value {
        name: Option<Name>,
        item: ItemId,
        element: Element,
        form: Form,
    },
    Object {
        name: Option<Name>,
        members: Vec<Step>,
    },
    List {
        name: Option<Name>,
        table: Box<Table>,
        entry: Vec<Step>,
    },
    /// Goes through a table only to check it and to find its end.
    Pass { table: Box<Table>, entry: Vec<Step> },
    /// Goes through a table up to the start of one entry.
    Enter {
        table: Box<Table>,
        entry: Vec<Step>,
        index: usize,
    },
    Choose {
        selection: usize,
        arms: Vec<(ItemId, Vec<Step>)>,
    },
    /// Goes on only if the record selects this alternative.
    Require {
        selection: usize,
        alternative: ItemId,
    },
    /// Notes where the record ends.
    End { offset: usize, anchor: Anchor },
}

#[derive(Debug)]
pub struct Table {
    pub item: ItemId,
    pub before: Anchor,
    pub last_inside: Anchor,
    pub stride: usize,
    pub min: usize,
    pub max: usize,
    pub counter: Option<(ItemId, Element)>,
}

#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    pub items: &'a Items,
    pub geometry: &'a Geometry,
    pub selections: &'a Selections,
}

impl Compiler<'_> {
    /// Checks views and counters, and finds the record's end.
    pub fn survey(self) -> Vec<Step> {
        let mut steps = self.checks_within(TOP);
        self.ending(TOP, &mut steps);
        steps
    }

    /// The item's value: a list if it is a table, unless a single entry is wanted.
    pub fn value(self, id: ItemId, name: Option<Name>, tree: &mut Tree) -> Step {
        match self.items[id].occurs {
            Some(_) => Step::List {
                name,
                table: self.table(id),
                entry: vec![self.entry(id, None, tree)],
            },
            None => self.entry(id, name, tree),
        }
    }

    pub fn entry(self, id: ItemId, name: Option<Name>, tree: &mut Tree) -> Step {
        if self.items[id].storage.is_some() {
            return self.scalar(id, name, Form::Typed);
        }
        let mut members = Vec::new();
        self.members(id, tree, &mut members);
        Step::Object { name, members }
    }

    pub fn scalar(self, item: ItemId, name: Option<Name>, form: Form) -> Step {
        Step::Value {
            name,
            item,
            element: self.geometry.element(self.items, item),
            form,
        }
    }

    /// Leads to an item: past the tables before it, into those around it at `indexes`, and if
    /// `guarded` only in the records that select it.
    pub fn route(self, id: ItemId, anchor: Anchor, indexes: &[usize], guarded: bool) -> Vec<Step> {
        let mut steps = Vec::new();
        for alternative in self
            .items
            .lineage(self.items[id].renames.unwrap_or(id))
            .filter(|_| guarded)
        {
            let selection = self.selections.conditional(self.items.set_of(alternative));
            if let Some(selection) =
                selection.filter(|_| self.selections.is_selectable(alternative))
            {
                steps.push((
                    alternative,
                    Step::Require {
                        selection,
                        alternative,
                    },
                ));
            }
        }
        let mut indexes = indexes.iter().rev().copied();
        for anchor in self.geometry.chain(anchor) {
            let id = anchor.table();
            let table = self.table(id);
            let is_even = table.last_inside == Anchor::entry_of(id);
            let entry = if is_even {
                Vec::new()
            } else {
                self.checks_within(id)
            };
            steps.push((
                id,
                match anchor.is_end() {
                    true => Step::Pass { table, entry },
                    false => Step::Enter {
                        table,
                        entry,
                        index: indexes.next().unwrap_or(0),
                    },
                },
            ));
        }
        steps.sort_by_key(|&(id, _)| id);
        steps.into_iter().map(|(_, step)| step).collect()
    }

    fn table(self, id: ItemId) -> Box<Table> {
        let item = &self.items[id];
        let counter = item.occurs.and_then(|occurs| occurs.counter);
        Box::new(Table {
            item: id,
            before: self.geometry[id].before,
            last_inside: self.geometry[id].last_inside,
            stride: item.length,
            min: item.occurs.map_or(0, |occurs| occurs.min),
            max: item.entries(),
            counter: counter.map(|counter| (counter, self.geometry.element(self.items, counter))),
        })
    }

    /// Compiles the one alternative that every record has, or a choice among several.
    fn area(
        self,
        area: &[ItemId],
        steps: &mut Vec<Step>,
        mut compile: impl FnMut(ItemId, &mut Vec<Step>),
    ) {
        let selectable = area
            .iter()
            .copied()
            .filter(|&id| self.selections.is_selectable(id));
        let Some(selection) = area
            .first()
            .and_then(|&set| self.selections.conditional(set))
        else {
            return selectable.for_each(|id| compile(id, steps));
        };
        let arm = |id| {
            let mut steps = Vec::new();
            compile(id, &mut steps);
            (id, steps)
        };
        steps.push(Step::Choose {
            selection,
            arms: selectable.map(arm).collect(),
        });
    }

    fn members(self, group: ItemId, tree: &mut Tree, steps: &mut Vec<Step>) {
        for area in self.items.areas(group) {
            self.area(area, steps, |id, steps| match &self.items[id] {
                item if !item.has_fields => self.checks(id, steps),
                item if item.is_transparent() => self.members(id, tree, steps),
                item => steps.push(self.value(id, Some(tree.intern(&item.member)), tree)),
            });
        }
    }

    fn checks_within(self, group: ItemId) -> Vec<Step> {
        let mut steps = Vec::new();
        for area in self.items.areas(group) {
            self.area(area, &mut steps, |id, steps| self.checks(id, steps));
        }
        steps
    }

    fn checks(self, id: ItemId, steps: &mut Vec<Step>) {
        let item = &self.items[id];
        let entry = self.checks_within(id);
        match item.occurs {
            Some(_) if item.varies || !entry.is_empty() => steps.push(Step::Pass {
                table: self.table(id),
                entry,
            }),
            _ => steps.extend(entry),
        }
    }

    /// A record ends with its 01 level, or with the variable table of an alternative that comes last.
    fn ending(self, id: ItemId, steps: &mut Vec<Step>) {
        let item = &self.items[id];
        let whole = || Step::End {
            offset: item.end(),
            anchor: self.geometry[id].after,
        };
        let last = self
            .items
            .areas(id)
            .last()
            .filter(|_| id == TOP || (item.varies && item.occurs.is_none()));
        let Some(last) = last else {
            return steps.push(whole());
        };
        self.area(last, steps, |child, steps| {
            match id == TOP || self.items[child].varies {
                true => self.ending(child, steps),
                false => steps.push(whole()),
            }
        });
    }
}
