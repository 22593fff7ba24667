//! Walks one record by compiled steps.

use super::MAX_VALUES;
use super::decode::Flaw;
use super::geometry::{Anchor, Element};
use super::item::ItemId;
use super::plan::Plan;
use super::sink::{Child, Sink, Unescaped};
use super::step::{Step, Table};
use super::stop::Stop;
use super::view::{Case, Subject};
use crate::input::fields::json_writer::has_special_bytes;
use crate::input::fields::{Form, Kind, Name, NodeId, Pen, Siblings, Tree};

#[derive(Debug)]
pub struct Cursor {
    /// One for each anchor. They wrap, as a shift is often backwards.
    shifts: Vec<usize>,
    /// The values of this walk. They are checked as UTF-8 and moved to the tree in one piece.
    text: Pen,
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
}

/// What stays the same throughout a walk.
struct Walk<'a> {
    plan: &'a Plan,
    record: &'a [u8],
    tree: &'a mut Tree,
}

impl Cursor {
    pub fn new(plan: &Plan, is_partial: bool) -> Self {
        Self {
            shifts: vec![0; Anchor::entry_of(plan.items.all.len()).0],
            text: Pen::default(),
            choices: vec![(0, None); plan.selections.all.len()],
            record_number: 1,
            probe: Tree::new(),
            padded: Vec::new(),
            is_partial,
            steps: 0,
            end: 0,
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
        let made: Siblings = self.walk(steps, &mut Walk { plan, record, tree })?;
        let text = simdutf8::basic::from_utf8(self.text.since(0)).map_err(|_| Stop::Absent)?;
        tree.text_buffer().push_str(text);
        tree.add_spare_text();
        Ok((made.len() > 0).then(|| tree.only(made)))
    }

    /// The list or object that the steps make, unless it has a fault or needs escapes.
    #[inline]
    pub fn read_json(
        &mut self,
        plan: &Plan,
        steps: &[Step],
        record: &[u8],
        tree: &mut Tree,
    ) -> Option<&[u8]> {
        let made: Unescaped = self.walk(steps, &mut Walk { plan, record, tree }).ok()?;
        if has_special_bytes(&mut self.text, 0, made.strings) {
            return None;
        }
        self.text.since(0).get(1..)
    }

    /// Checks views and counters, and returns where they say that the record ends.
    #[inline]
    pub fn survey(&mut self, plan: &Plan, record: &[u8], tree: &mut Tree) -> Result<usize, Stop> {
        if let [Step::End { offset, anchor }] = plan.survey[..] {
            return Ok(self.locate(offset, anchor));
        }
        self.walk::<Siblings>(&plan.survey, &mut Walk { plan, record, tree })?;
        Ok(self.end)
    }

    #[inline]
    fn walk<S: Sink>(&mut self, steps: &[Step], walk: &mut Walk) -> Result<S, Stop> {
        self.text.truncate(0);
        self.steps = 0;
        let mut made = S::default();
        self.run(steps, walk, &mut made).map(|()| made)
    }

    #[inline(always)]
    fn take_steps(&mut self, count: usize) -> Result<(), Stop> {
        self.steps += count;
        if self.steps > MAX_VALUES {
            Err(Stop::TooMany)
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn run(&mut self, steps: &[Step], walk: &mut Walk, into: &mut impl Sink) -> Result<(), Stop> {
        self.take_steps(steps.len())?;
        for step in steps {
            if let &Step::Value {
                name,
                item,
                ref element,
                form,
            } = step
            {
                let start =
                    into.announce(name, element.storage.is_text(), walk.tree, &mut self.text);
                let kind = self.decode(walk.plan, item, element, form, walk.record)?;
                into.add_scalar(Child { name, kind, start }, walk.tree, &mut self.text);
            } else {
                self.steer(step, walk, into)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn container<S: Sink>(
        &mut self,
        (name, kind): (Option<Name>, Kind),
        walk: &mut Walk,
        into: &mut S,
        fill: impl FnOnce(&mut Self, &mut Walk, &mut S) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let start = into.announce(name, false, walk.tree, &mut self.text);
        let mut children = S::default();
        fill(self, walk, &mut children)?;
        into.add_container(
            Child { name, kind, start },
            children,
            walk.tree,
            &mut self.text,
        );
        Ok(())
    }

    #[inline(always)]
    fn object(
        &mut self,
        name: Option<Name>,
        steps: &[Step],
        walk: &mut Walk,
        into: &mut impl Sink,
    ) -> Result<(), Stop> {
        self.container((name, Kind::Object), walk, into, |cursor, walk, members| {
            cursor.run(steps, walk, members)
        })
    }

    /// The steps that make no scalar.
    #[inline(never)]
    fn steer(&mut self, step: &Step, walk: &mut Walk, into: &mut impl Sink) -> Result<(), Stop> {
        let Walk { plan, record, .. } = *walk;
        match step {
            Step::Object { name, members } => self.object(*name, members, walk, into)?,
            Step::List { name, table, entry } => {
                let count = self.count(plan, table, record)?;
                self.container((*name, Kind::List), walk, into, |cursor, walk, entries| {
                    cursor.each_entry(table, count, |cursor| match &entry[..] {
                        [Step::Object { members, .. }] => {
                            cursor.take_steps(1)?;
                            cursor.object(None, members, walk, entries)
                        }
                        _ => cursor.run(entry, walk, entries),
                    })
                })?;
            }
            Step::Pass { table, entry } => {
                let count = self.count(plan, table, record)?;
                self.pass(table, entry, count, walk)?;
            }
            Step::Enter {
                table,
                entry,
                index,
            } => {
                if *index >= self.count(plan, table, record)? {
                    return Err(Stop::Absent);
                }
                self.pass(table, entry, *index, walk)?;
            }
            Step::Choose { selection, arms } => {
                let choice = self.choose(plan, *selection, record)?;
                let arm = arms
                    .iter()
                    .find(|(alternative, _)| Some(*alternative) == choice);
                let (_, steps) = arm.ok_or(Stop::NoView {
                    set: plan.selections.all[*selection].set,
                })?;
                self.run(steps, walk, into)?;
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
            Step::Value { .. } => {}
        }
        Ok(())
    }

    #[inline]
    fn locate(&self, offset: usize, anchor: Anchor) -> usize {
        offset.wrapping_add(self.shifts[anchor.0])
    }

    #[inline(always)]
    fn decode(
        &mut self,
        plan: &Plan,
        item: ItemId,
        element: &Element,
        form: Form,
        record: &[u8],
    ) -> Result<Kind, Stop> {
        let offset = self.locate(element.offset, element.anchor);
        let bytes = match record.split_at_checked(offset) {
            Some((_, rest)) if rest.len() >= element.length => &record[..offset + element.length],
            _ => {
                self.pad(plan, element, record.get(offset..))
                    .ok_or(Stop::Short { item, offset })?;
                &self.padded
            }
        };
        let kind = (plan.decoding).value(
            &element.storage,
            bytes,
            element.length,
            form,
            &mut self.text,
        );
        kind.map_err(|flaw| Stop::Flawed { item, offset, flaw })
    }

    /// Fills up what a short record has of an element, if that is allowed.
    #[cold]
    fn pad(&mut self, plan: &Plan, element: &Element, rest: Option<&[u8]>) -> Option<()> {
        (plan.pads_short_records() && element.storage.is_display() && !self.is_partial).then(|| {
            self.padded.clear();
            self.padded.extend_from_slice(rest.unwrap_or_default());
            self.padded.resize(element.length, plan.decoding.blank());
        })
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
    #[inline(always)]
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
        table: &Table,
        entry: &[Step],
        count: usize,
        walk: &mut Walk,
    ) -> Result<(), Stop> {
        self.each_entry(table, count, |cursor| match entry {
            [] => Ok(()),
            _ => cursor.run(entry, walk, &mut Siblings::default()),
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
                let node = match (written, std::str::from_utf8(self.text.since(start))) {
                    (Ok(Kind::Text), Ok(text)) => Some(self.probe.text(text)),
                    (Ok(Kind::Number), Ok(number)) => Some(self.probe.number(number)),
                    (Err(short @ Stop::Short { .. }), _) if self.is_partial => return Err(short),
                    _ => None,
                };
                self.text.truncate(start);
                Ok(case.condition.holds(&self.probe, node))
            }
        }
    }
}
