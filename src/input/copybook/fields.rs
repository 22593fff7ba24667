//! The fields of copybook records, for expressions and conditions.

use std::sync::Arc;

use super::cursor::Cursor;
use super::item::{ItemId, Items, TOP};
use super::lookup::{self, Miss};
use super::outline::{Outline, Outliner};
use super::plan::Plan;
use super::step::Step;
use super::stop::Stop;
use super::storage::Storage;
use super::view::{Case, Subject, implied_case};
use crate::input::fields::{
    BadRecord, BindError, Condition, Field, FieldPath, Fields, Form, NodeId, Shape, Tree,
};

struct Bound {
    /// A name may stand in several views. The first that the record has counts.
    ways: Vec<Vec<Step>>,
    /// For records that may yet be omitted, and so need no view.
    unviewed: Option<Vec<Step>>,
    /// Other views cover the same bytes, so in a header or trailer they may well not decode.
    is_in_alternative: bool,
    /// Indexes of the implied cases of its alternative. If there are any, one must hold.
    signs: Vec<usize>,
    shape: Shape,
    width: usize,
}

pub struct CopybookFields {
    plan: Arc<Plan>,
    cursor: Cursor,
    bound: Vec<Bound>,
    implied: Vec<Case>,
    is_checked: bool,
}

impl CopybookFields {
    pub fn new(plan: &Arc<Plan>, omit: &[Condition]) -> Self {
        Self {
            plan: plan.clone(),
            cursor: Cursor::new(plan, false),
            bound: Vec::new(),
            implied: omit
                .iter()
                .filter_map(|it| implied_case(plan, it))
                .collect(),
            is_checked: false,
        }
    }

    fn bind_path(&self, path: &FieldPath, form: Form, tree: &mut Tree) -> Result<Bound, Miss> {
        let Plan {
            items,
            geometry,
            selections,
            ..
        } = &*self.plan;
        let (names, indexes) = lookup::split(path);
        let found = if path.is_whole() {
            vec![TOP]
        } else {
            lookup::by_names(items, &names)?
        };
        let is_in_alternative = found.iter().any(|&id| {
            items
                .lineage(items[id].renames.unwrap_or(id))
                .any(|id| items.is_alternative(id))
        });
        let lie_alike = lookup::lie_alike(items, geometry, &found);
        let is_type_code = lie_alike && found.iter().any(|&id| selections.tests(id));
        let mut chosen: Vec<ItemId> = found
            .iter()
            .copied()
            .filter(|&id| selections.is_reachable(items, id))
            .collect();
        if is_type_code || (lie_alike && chosen.is_empty()) {
            chosen = found.iter().copied().take(1).collect();
        }
        if chosen.is_empty() || !lookup::exclude_each_other(items, &chosen) {
            return Err(lookup::ambiguous(items, &found));
        }
        let mut ways = Vec::new();
        let mut outline = Outline::Either(Vec::new());
        for &id in &chosen {
            let (steps, more) = self.way(id, &indexes, form, !is_type_code, tree)?;
            ways.push(steps);
            outline = outline.merge(more);
        }
        let unviewed = match found[..] {
            [first, _, ..] if lie_alike && chosen.len() < found.len() => {
                Some(self.way(first, &indexes, form, false, tree)?.0)
            }
            _ => None,
        };
        Ok(Bound {
            ways,
            unviewed,
            is_in_alternative,
            signs: self.signs_of(&found),
            shape: outline.shape(),
            width: found.iter().fold(0, |most, &id| items[id].length.max(most)),
        })
    }

    /// A field that an -OMIT itself reads is read in every record.
    fn signs_of(&self, found: &[ItemId]) -> Vec<usize> {
        let is_tested = |id| {
            self.implied
                .iter()
                .any(|case| matches!(case.subject, Subject::Field(field, _) if field == id))
        };
        let marks = |&index: &usize| match *found {
            [id] => !is_tested(id) && self.plan.items.holds(self.implied[index].alternative, id),
            _ => false,
        };
        (0..self.implied.len()).filter(marks).collect()
    }

    fn way(
        &self,
        id: ItemId,
        indexes: &[usize],
        form: Form,
        guarded: bool,
        tree: &mut Tree,
    ) -> Result<(Vec<Step>, Outline), Miss> {
        let Plan {
            items,
            geometry,
            selections,
            decoding,
            ..
        } = &*self.plan;
        let compiler = self.plan.compiler();
        let outliner = Outliner {
            items,
            is_shown: &|id| selections.is_selectable(id),
            binary_exceeds_picture: decoding.options.binary_exceeds_picture,
        };
        if is_whole_table(items, id, indexes)? {
            let mut steps = compiler.route(id, geometry[id].before, indexes, guarded);
            steps.push(compiler.value(id, None, tree));
            return Ok((steps, outliner.value(id)));
        }
        let mut steps = compiler.route(id, geometry.inside(items, id), indexes, guarded);
        let is_text = form == Form::Text
            && id != TOP
            && (items[id].storage.is_some() || is_characters(items, id));
        steps.push(if is_text {
            compiler.scalar(id, None, form)
        } else {
            compiler.entry(id, None, tree)
        });
        Ok((
            steps,
            if is_text {
                Outline::Text
            } else {
                outliner.entry(id)
            },
        ))
    }
}

/// Whether a group can be read as text, as COBOL reads a key or a date that is made of parts.
fn is_characters(items: &Items, id: ItemId) -> bool {
    let item = &items[id];
    !item.varies
        && item.storage.as_ref().is_none_or(Storage::is_display)
        && item
            .children
            .iter()
            .all(|&child| is_characters(items, child))
}

/// Checks that each table around the item has an index. The item's own may go without.
fn is_whole_table(items: &Items, id: ItemId, indexes: &[usize]) -> Result<bool, Miss> {
    let mut tables: Vec<ItemId> = items.tables_around(id).collect();
    tables.reverse();
    let is_whole = items[id].occurs.is_some() && indexes.len() + 1 == tables.len();
    if !is_whole && indexes.len() != tables.len() {
        let mut steps: Vec<String> = tables
            .iter()
            .map(|&table| format!("{}[0]", items[table].label()))
            .collect();
        steps.extend(
            items[id]
                .occurs
                .is_none()
                .then(|| items[id].label().to_owned()),
        );
        let problem = format!(
            "{} takes one index for each table that it lies in",
            items[id].label()
        );
        return Err(Miss::new(problem, format!("write ${}", steps.join("."))));
    }
    match tables
        .iter()
        .zip(indexes)
        .find(|&(&table, &index)| index >= items[table].entries())
    {
        Some((&table, _)) => {
            let last = items[table].entries() - 1;
            Err(Miss::new(
                format!("{} has no such entry", items[table].label()),
                format!("count from 0 to {last}"),
            ))
        }
        None => Ok(is_whole),
    }
}

impl Fields for CopybookFields {
    fn bind(&mut self, path: &FieldPath, form: Form, tree: &mut Tree) -> Result<Field, BindError> {
        let bound = self.bind_path(path, form, tree);
        self.bound
            .push(bound.map_err(|miss| BindError::new(miss.problem).fix(miss.fix))?);
        Ok(Field(self.bound.len() - 1))
    }

    fn shape(&self, field: Field) -> Shape {
        self.bound[field.0].shape.clone()
    }

    fn width(&self, field: Field) -> Option<usize> {
        Some(self.bound[field.0].width)
    }

    fn start(&mut self, _: &[u8], _: &mut Tree) -> Result<(), BadRecord> {
        self.cursor.next_record();
        self.is_checked = false;
        Ok(())
    }

    fn get(
        &mut self,
        field: Field,
        record: &[u8],
        tree: &mut Tree,
    ) -> Result<Option<NodeId>, BadRecord> {
        let bound = &self.bound[field.0];
        let holds = |&index: &usize| {
            matches!(
                self.cursor.holds(&self.plan, &self.implied[index], record),
                Ok(true)
            )
        };
        if !bound.signs.is_empty() && !bound.signs.iter().any(holds) {
            return Ok(None);
        }
        for steps in bound
            .ways
            .iter()
            .chain(bound.unviewed.as_ref().filter(|_| !self.is_checked))
        {
            match self.cursor.read(&self.plan, steps, record, tree) {
                Ok(node) => return Ok(node),
                Err(Stop::Absent) => {}
                Err(_) if bound.is_in_alternative && !self.is_checked => {}
                Err(stop) => return Err(stop.into_bad_record(&self.plan, record)),
            }
        }
        Ok(None)
    }

    fn json(&mut self, field: Field, record: &[u8], tree: &mut Tree) -> Option<&[u8]> {
        let bound = &self.bound[field.0];
        let steps = bound.ways.first().filter(|_| bound.signs.is_empty())?;
        self.cursor.read_json(&self.plan, steps, record, tree)
    }

    fn check(&mut self, record: &[u8], tree: &mut Tree) -> Result<(), BadRecord> {
        self.is_checked = true;
        match self.cursor.survey(&self.plan, record, tree) {
            Ok(end) => self.plan.check_surplus(record, end),
            Err(stop) => Err(stop.into_bad_record(&self.plan, record)),
        }
    }
}
