//! -VIEW: which of the items over the same bytes a record has.

use std::collections::HashMap;
use std::ops::Range;
use std::str::FromStr;

use super::error::{Culprit, PlanError, shown};
use super::geometry::{Anchor, Element, Geometry};
use super::item::{ItemId, Items, TOP};
use super::lookup::{self, Miss};
use super::outline::Outliner;
use super::plan::Plan;
use crate::input::fields::{Condition, FieldPath, Shape, SyntaxError};

/// `ITEM [WHEN condition]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    item: String,
    condition: Option<Condition>,
}

impl FromStr for View {
    type Err = PlanError;

    fn from_str(text: &str) -> Result<Self, PlanError> {
        let split = |text| {
            str::split_once(text, char::is_whitespace)
                .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
        };
        let (item, rest) = split(text.trim());
        let (when, condition) = split(rest);
        let has_condition = when.eq_ignore_ascii_case("WHEN") && !condition.is_empty();
        if item.is_empty() || item.contains('=') || !(rest.is_empty() || has_condition) {
            let fix = "write 'ITEM' or 'ITEM WHEN $field=value', in single quotes";
            return Err(PlanError::new(
                Culprit::Value,
                "a view is an item, perhaps with WHEN and a condition",
                fix,
            ));
        }
        let condition = has_condition.then(|| condition.parse()).transpose();
        let condition = condition
            .map_err(|it: SyntaxError| PlanError::new(Culprit::Value, it.problem, it.fix))?;
        Ok(Self {
            item: item.trim_start_matches('$').to_owned(),
            condition,
        })
    }
}

#[derive(Debug)]
pub enum Subject {
    Field(ItemId, Element),
    Columns(Range<usize>),
}

#[derive(Debug)]
pub struct Case {
    pub subject: Subject,
    pub condition: Condition,
    pub alternative: ItemId,
}

impl Case {
    fn new(
        items: &Items,
        subject: Subject,
        condition: &Condition,
        alternative: ItemId,
        nulls: &[String],
    ) -> Result<Self, Miss> {
        let outliner = Outliner {
            items,
            is_shown: &|_| true,
            binary_exceeds_picture: false,
        };
        let (shape, width) = match subject {
            Subject::Field(id, _) => (outliner.entry(id).shape(), Some(items[id].length)),
            Subject::Columns(_) => (Shape::Text, None),
        };
        let condition = condition
            .fit(&shape, width, |text| nulls.iter().any(|null| null == text))
            .map_err(|error| Miss::new(error.problem, error.fix.unwrap_or_default()))?;
        Ok(Self {
            subject,
            condition,
            alternative,
        })
    }
}

/// The views of one set of alternatives.
#[derive(Debug, Default)]
pub struct Selection {
    pub set: ItemId,
    pub cases: Vec<Case>,
    pub fallback: Option<ItemId>,
    /// Each entry of the table chooses anew.
    pub is_in_table: bool,
}

#[derive(Debug, Default)]
pub struct Selections {
    pub all: Vec<Selection>,
    by_set: HashMap<ItemId, usize>,
    /// For each item, whether some record can select it among those over its bytes.
    selectable: Vec<bool>,
}

impl Selections {
    pub fn new(
        items: &Items,
        geometry: &Geometry,
        views: &[View],
        nulls: &[String],
        errors: &mut Vec<PlanError>,
    ) -> Self {
        let mut selections = Self {
            selectable: vec![false; items.all.len()],
            ..Self::default()
        };
        let mut added = Vec::new();
        for (index, view) in views.iter().enumerate() {
            match selections.add(items, geometry, view, nulls) {
                Ok(alternative) => added.push((index, alternative)),
                Err(Miss { problem, fix }) => {
                    errors.push(PlanError::new(Culprit::View(index), problem, fix))
                }
            }
        }
        for area in (0..items.all.len()).flat_map(|group| items.areas(group)) {
            let first_with_fields = area
                .iter()
                .find(|&&id| items[id].has_fields)
                .or(area.first());
            if let Some(&id) =
                first_with_fields.filter(|&&id| !selections.by_set.contains_key(&items.set_of(id)))
            {
                selections.selectable[id] = true;
            }
        }
        for (index, alternative) in added {
            if let Some(outer) = items
                .lineage(alternative)
                .find(|&id| !selections.selectable[id])
            {
                let problem = format!(
                    "{} lies in {}, which no view selects",
                    items[alternative].label(),
                    items[outer].label()
                );
                errors.push(PlanError::new(
                    Culprit::View(index),
                    problem,
                    "add a -VIEW for that item too",
                ));
            }
        }
        selections
    }

    fn add(
        &mut self,
        items: &Items,
        geometry: &Geometry,
        view: &View,
        nulls: &[String],
    ) -> Result<ItemId, Miss> {
        let alternative = alternative_named(items, &view.item)?;
        let set = items.set_of(alternative);
        let index = *self.by_set.entry(set).or_insert(self.all.len());
        if index == self.all.len() {
            let is_in_table = items.tables_around(items[set].parent).next().is_some();
            self.all.push(Selection {
                set,
                is_in_table,
                ..Selection::default()
            });
        }
        self.selectable[alternative] = true;
        let selection = &mut self.all[index];
        match &view.condition {
            Some(condition) => {
                let subject = subject(items, geometry, condition.path(), alternative)?;
                selection
                    .cases
                    .push(Case::new(items, subject, condition, alternative, nulls)?)
            }
            None if selection
                .fallback
                .replace(alternative)
                .is_none_or(|other| other == alternative) => {}
            None => {
                return Err(Miss::new(
                    "two views over the same bytes have no condition",
                    "add WHEN to one of them",
                ));
            }
        }
        Ok(alternative)
    }

    /// The selection that picks among this item's set, if records can differ in what they pick.
    pub fn conditional(&self, set: ItemId) -> Option<usize> {
        self.by_set
            .get(&set)
            .copied()
            .filter(|&index| !self.all[index].cases.is_empty())
    }

    pub fn is_selectable(&self, id: ItemId) -> bool {
        self.selectable[id]
    }

    /// Whether some record can select the item and every group around it.
    pub fn is_reachable(&self, items: &Items, id: ItemId) -> bool {
        items
            .lineage(items[id].renames.unwrap_or(id))
            .all(|id| self.selectable[id])
    }

    /// Whether a view's condition reads the item, which makes it a field of every record.
    pub fn tests(&self, id: ItemId) -> bool {
        let mut cases = self.all.iter().flat_map(|selection| &selection.cases);
        cases.any(|case| matches!(case.subject, Subject::Field(field, _) if field == id))
    }
}

/// An -OMIT that reads a field of a header or trailer that has no view says which records those are.
pub fn implied_case(plan: &Plan, condition: &Condition) -> Option<Case> {
    let Plan {
        items,
        geometry,
        selections,
        decoding,
        ..
    } = plan;
    let [field] = lookup::by_names(items, &lookup::split(condition.path()).0).ok()?[..] else {
        return None;
    };
    let alternative = items
        .lineage(field)
        .filter(|&id| !selections.is_selectable(id))
        .last()?;
    let element = geometry.element(items, field);
    let subject = (element.anchor == Anchor::RECORD).then_some(Subject::Field(field, element))?;
    Case::new(items, subject, condition, alternative, &decoding.nulls).ok()
}

/// A FILLER that redefines has no name, so any item straight within it stands for it.
fn alternative_named(items: &Items, name: &str) -> Result<ItemId, Miss> {
    let names: Vec<&str> = name.split('.').collect();
    let found = lookup::by_names(items, &names)?;
    let [id] = found[..] else {
        return Err(lookup::ambiguous(items, &found));
    };
    let is_choice = |id: ItemId| items.is_alternative(id) || items[id].parent == TOP;
    let mut outwards = items
        .lineage(id)
        .enumerate()
        .take_while(|&(depth, id)| depth == 0 || items[id].name.is_none());
    let is_record_without_name = |id: ItemId| {
        items[id].parent == TOP && items[id].name.is_none() && !items.is_alternative(id)
    };
    outwards
        .find(|&(_, id)| is_choice(id) && !is_record_without_name(id))
        .map(|(_, id)| id)
        .ok_or_else(|| {
            let fix = match items
                .lineage(id)
                .find(|&id| items.is_alternative(id) && items[id].name.is_some())
            {
                Some(outer) => format!("name {}, which holds it", items[outer].label()),
                None => "`kput layout` shows the items that share their bytes".to_owned(),
            };
            Miss::new(
                format!(
                    "{} is no 01 level, and neither redefines nor is redefined",
                    shown(name)
                ),
                fix,
            )
        })
}

fn subject(
    items: &Items,
    geometry: &Geometry,
    path: &FieldPath,
    alternative: ItemId,
) -> Result<Subject, Miss> {
    if let Some(columns) = path.columns() {
        return Ok(Subject::Columns(columns.range()));
    }
    let (names, indexes) = lookup::split(path);
    let found = items.nearest(lookup::by_names(items, &names)?, alternative);
    let field = match found[..] {
        [first, ..] if lookup::lie_alike(items, geometry, &found) => first,
        _ => return Err(lookup::ambiguous(items, &found)),
    };
    if !indexes.is_empty() || !geometry.is_known_at(items, field, alternative) {
        let problem = format!(
            "{path} lies in or after a table that {} is not in or after",
            items[alternative].label()
        );
        let fix = "compare one elementary field before the table, or columns as in $(1,3)";
        return Err(Miss::new(problem, fix));
    }
    Ok(Subject::Field(field, geometry.element(items, field)))
}
