//! Walks one record by compiled steps.

use super::MAX_VALUES;
use super::decode::{Flaw, Written};
use super::geometry::{Anchor, Element};
use super::item::ItemId;
use super::plan::Plan;
use super::step::{Step, Table};
use super::stop::Stop;
use super::view::{Case, Subject};
use crate::input::fields::{Form, NodeId, Tree};

#[derive(Debug)]
pub struct Cursor {
    /// One for each anchor. They wrap, as a shift is often backwards.
    shifts: Vec<usize>,
    /// The values of this walk. They are checked as UTF-8 and moved to the tree in one piece.
    text: Vec<u8>,
    /// Where in the tree's text they will start.
    base: usize,
    /// For each selection, the number of the record that it last judged, and its choice.
    choices: Vec<(u64, Option<ItemId>)>,
    record_number: u64,
    /// Holds the field that a view's condition reads.
    probe: Tree,
    padded: Vec<u8>,
    /// More of the record may follow the bytes at hand.
    is_partial: bool,
    /// The steps that this walk has taken.
    steps: usize,
    end: usize,
    outcome: Option<NodeId>,
}

impl Cursor {
    pub fn new(plan: &Plan, is_partial: bool) -> Self {
        Self {
            shifts: vec![0; Anchor::entry_of(plan.items.all.len()).0],
            text: Vec::new(),
            base: 0,
            choices: vec![(0, None); plan.selections.all.len()],
            record_number: 1,
            probe: Tree::new(),
            padded: Vec::new(),
            is_partial,
            steps: 0,
            end: 0,
            outcome: None,
        }
    }

    #[inline]
    pub fn next_record(&mut self) {
        self.record_number += 1;
    }

    /// The value that the steps make.
    #[inline]
    pub fn read(
        &mut self,
        plan: &Plan,
        steps: &[Step],
        record: &[u8],
        tree: &mut Tree,
    ) -> Result<Option<NodeId>, Stop> {
        self.text.clear();
        (self.base, self.steps) = (tree.text_end(), 0);
        self.run(plan, steps, record, tree, None)?;
        let text = simdutf8::basic::from_utf8(&self.text).map_err(|_| Stop::Absent)?;
        tree.text_buffer().push_str(text);
        Ok(self.outcome.take())
    }

    /// Checks views and counters, and returns where they say that the record ends.
    #[inline]
    pub fn survey(&mut self, plan: &Plan, record: &[u8], tree: &mut Tree) -> Result<usize, Stop> {
        self.text.clear();
        self.steps = 0;
        self.run(plan, &plan.survey, record, tree, None)?;
        Ok(self.end)
    }

    fn run(
        &mut self,
        plan: &Plan,
        steps: &[Step],
        record: &[u8],
        tree: &mut Tree,
        into: Option<NodeId>,
    ) -> Result<(), Stop> {
        self.steps += steps.len();
        if self.steps > MAX_VALUES {
            return Err(Stop::TooMany);
        }
        for step in steps {
            let (name, node) = match step {
                Step::Value {
                    name,
                    item,
                    element,
                    form,
                } => {
                    let start = self.base + self.text.len();
                    let written = self.decode(plan, *item, element, *form, record)?;
                    let range = start..self.base + self.text.len();
                    (
                        name,
                        match written {
                            Written::Text => tree.text_at(range),
                            Written::Number => tree.number_at(range),
                            Written::Null => tree.null(),
                        },
                    )
                }
                Step::Object { name, members } => {
                    let object = tree.object();
                    self.run(plan, members, record, tree, Some(object))?;
                    (name, object)
                }
                Step::List { name, table, entry } => {
                    let list = tree.list();
                    let count = self.count(plan, table, record)?;
                    self.each_entry(table, count, |cursor| {
                        cursor.run(plan, entry, record, tree, Some(list))
                    })?;
                    (name, list)
                }
                other => {
                    self.steer(plan, other, record, tree, into)?;
                    continue;
                }
            };
            match (into, name) {
                (Some(object), Some(name)) => tree.insert(object, *name, node),
                (Some(list), None) => tree.push(list, node),
                (None, _) => self.outcome = Some(node),
            }
        }
        Ok(())
    }

    /// The steps that make no value of their own.
    fn steer(
        &mut self,
        plan: &Plan,
        step: &Step,
        record: &[u8],
        tree: &mut Tree,
        into: Option<NodeId>,
    ) -> Result<(), Stop> {
        match step {
            Step::Pass { table, entry } => {
                let count = self.count(plan, table, record)?;
                self.pass(plan, table, entry, count, record, tree)?;
            }
            Step::Enter {
                table,
                entry,
                index,
            } => {
                if *index >= self.count(plan, table, record)? {
                    return Err(Stop::Absent);
                }
                self.pass(plan, table, entry, *index, record, tree)?;
            }
            Step::Choose { selection, arms } => {
                let choice = self.choose(plan, *selection, record)?;
                let arm = arms
                    .iter()
                    .find(|(alternative, _)| Some(*alternative) == choice);
                let (_, steps) = arm.ok_or(Stop::NoView {
                    set: plan.selections.all[*selection].set,
                })?;
                self.run(plan, steps, record, tree, into)?;
            }
            Step::Require {
                selection,
                alternative,
            } => {
                if self.choose(plan, *selection, record)? != Some(*alternative) {
                    return Err(Stop::Absent);
                }
            }
            Step::End { offset, anchor } => self.end = self.locate(*offset, *anchor),
            Step::Value { .. } | Step::Object { .. } | Step::List { .. } => {}
        }
        Ok(())
    }

    #[inline]
    fn locate(&self, offset: usize, anchor: Anchor) -> usize {
        offset.wrapping_add(self.shifts[anchor.0])
    }

    #[inline]
    fn decode(
        &mut self,
        plan: &Plan,
        item: ItemId,
        element: &Element,
        form: Form,
        record: &[u8],
    ) -> Result<Written, Stop> {
        let offset = self.locate(element.offset, element.anchor);
        let bytes = match record.get(offset..offset + element.length) {
            Some(bytes) => bytes,
            None if plan.pads_short_records()
                && element.storage.is_display()
                && !self.is_partial =>
            {
                self.padded.clear();
                self.padded
                    .extend_from_slice(record.get(offset..).unwrap_or_default());
                self.padded.resize(element.length, plan.decoding.blank());
                &self.padded
            }
            None => return Err(Stop::Short { item, offset }),
        };
        let written = plan
            .decoding
            .value(&element.storage, bytes, form, &mut self.text);
        written.map_err(|flaw| Stop::Flawed { item, offset, flaw })
    }

    #[inline]
    fn count(&mut self, plan: &Plan, table: &Table, record: &[u8]) -> Result<usize, Stop> {
        let Some((item, ref counter)) = table.counter else {
            return Ok(table.max);
        };
        let offset = self.locate(counter.offset, counter.anchor);
        let bytes = record
            .get(offset..offset + counter.length)
            .ok_or(Stop::Short { item, offset })?;
        match plan.decoding.count(&counter.storage, bytes, &mut self.text) {
            Ok(count) if (table.min..=table.max).contains(&count) => Ok(count),
            Ok(_) | Err(Flaw::Blank) => Err(Stop::Miscounted {
                table: table.item,
                counter: item,
                offset,
            }),
            Err(flaw) => Err(Stop::Flawed { item, offset, flaw }),
        }
    }

    /// Leaves the table's entry anchor at the entry after the last one visited.
    #[inline]
    fn each_entry(
        &mut self,
        table: &Table,
        count: usize,
        mut visit: impl FnMut(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let entry = Anchor::entry_of(table.item);
        self.shifts[entry.0] = self.shifts[table.before.0];
        for _ in 0..count {
            visit(self)?;
            self.shifts[entry.0] = self.locate(table.stride, table.last_inside);
        }
        self.shifts[Anchor::end_of(table.item).0] =
            self.shifts[entry.0].wrapping_sub(table.max * table.stride);
        Ok(())
    }

    fn pass(
        &mut self,
        plan: &Plan,
        table: &Table,
        entry: &[Step],
        count: usize,
        record: &[u8],
        tree: &mut Tree,
    ) -> Result<(), Stop> {
        self.each_entry(table, count, |cursor| match entry {
            [] => Ok(()),
            _ => cursor.run(plan, entry, record, tree, None),
        })
    }

    fn choose(&mut self, plan: &Plan, index: usize, record: &[u8]) -> Result<Option<ItemId>, Stop> {
        let selection = &plan.selections.all[index];
        let (judged, choice) = self.choices[index];
        if judged == self.record_number && !selection.is_in_table {
            return Ok(choice);
        }
        let mut choice = selection.fallback;
        for case in &selection.cases {
            if self.holds(plan, case, record)? {
                choice = Some(case.alternative);
                break;
            }
        }
        self.choices[index] = (self.record_number, choice);
        Ok(choice)
    }

    /// A field that does not decode belongs to another view, so it counts as missing.
    pub fn holds(&mut self, plan: &Plan, case: &Case, record: &[u8]) -> Result<bool, Stop> {
        let start = self.text.len();
        match &case.subject {
            Subject::Columns(range) if self.is_partial && range.end > record.len() => {
                Err(Stop::Short {
                    item: case.alternative,
                    offset: range.start,
                })
            }
            Subject::Columns(range) => {
                let bytes = record
                    .get(range.start..range.end.min(record.len()))
                    .filter(|it| !it.is_empty());
                let text = bytes
                    .and_then(|bytes| plan.decoding.charset.text(bytes, &mut self.padded).ok());
                Ok(case.condition.holds_for_columns(bytes, text))
            }
            Subject::Field(item, element) => {
                let written = self.decode(plan, *item, element, Form::Typed, record);
                self.probe.clear();
                let node = match (written, std::str::from_utf8(&self.text[start..])) {
                    (Ok(Written::Text), Ok(text)) => Some(self.probe.text(text)),
                    (Ok(Written::Number), Ok(number)) => Some(self.probe.number(number)),
                    (Err(short @ Stop::Short { .. }), _) if self.is_partial => return Err(short),
                    _ => None,
                };
                self.text.truncate(start);
                Ok(case.condition.holds(&self.probe, node))
            }
        }
    }
}
