//! A copybook with its options and views: all that is needed to decode records.

use std::sync::Arc;

use super::Copybook;
use super::decode::Decoding;
use super::error::{Culprit, PlanError};
use super::fields::CopybookFields;
use super::geometry::Geometry;
use super::item::{Item, ItemId, Items, TOP};
use super::options::{CopybookOptions, TableStorage};
use super::ruler::Ruler;
use super::step::{Compiler, Step};
use super::storage::Storage;
use super::view::{Selections, View};
use crate::input::Charset;
use crate::input::fields::{BadRecord, Condition, Fields};

#[derive(Debug)]
pub struct Plan {
    pub(super) items: Arc<Items>,
    pub(super) geometry: Geometry,
    pub(super) selections: Selections,
    pub(super) decoding: Decoding,
    pub(super) survey: Vec<Step>,
    is_fixed: bool,
    /// Fields follow a variable table, and nobody has said whether it is padded.
    assumes_shifting: bool,
}

impl Plan {
    /// `fixed_length` is the length of every record under -RECFM F: -LRECL, or else
    /// [`Copybook::record_length`].
    pub fn new(
        copybook: &Copybook,
        options: &CopybookOptions,
        views: &[View],
        charset: Charset,
        fixed_length: Option<usize>,
        nulls: &[String],
    ) -> Result<Self, Vec<PlanError>> {
        let items = copybook.items.clone();
        let geometry = Geometry::new(&items, options.tables != Some(TableStorage::Padded));
        let mut errors = Vec::new();
        let selections = Selections::new(&items, &geometry, views, nulls, &mut errors);
        let mut plan = Self {
            survey: Compiler {
                items: &items,
                geometry: &geometry,
                selections: &selections,
            }
            .survey(),
            items,
            geometry,
            selections,
            decoding: Decoding::new(charset, options, nulls),
            is_fixed: fixed_length.is_some(),
            assumes_shifting: false,
        };
        let shifted = plan
            .emitted()
            .find(|&id| plan.geometry.is_shifted(&plan.items, id));
        let unsettled = shifted.filter(|_| options.tables.is_none());
        plan.assumes_shifting = unsettled.is_some();
        errors.extend(unsettled.filter(|_| plan.is_fixed).map(|id| plan.fault(
            id,
            "follows a variable table in a fixed record, so its place is in doubt",
            "add -CPO odo=shifted if it follows the last entry in use, as IBM COBOL writes it, or -CPO odo=padded if the table always has its full size",
        )));
        errors.extend(plan.unreachable_counters());
        errors.extend(plan.unstated_floats());
        errors.extend(fixed_length.and_then(|length| plan.overlong(length)));
        if charset.is_utf16() {
            let fix = "name the single-byte code page or UTF-8; PIC N fields are read as UTF-16 in any case";
            errors.push(PlanError::new(
                Culprit::Charset,
                "a copybook counts bytes, so its records are not UTF-16",
                fix,
            ));
        }
        if errors.is_empty() {
            Ok(plan)
        } else {
            Err(errors)
        }
    }

    /// The length of the longest record.
    pub fn record_length(&self) -> usize {
        self.items[TOP].length
    }

    pub fn ruler(self: &Arc<Self>) -> Ruler {
        Ruler::new(self)
    }

    /// The conditions of -OMIT tell a header from a trailer where no view does.
    pub fn fields(self: &Arc<Self>, omit: &[Condition]) -> Box<dyn Fields> {
        Box::new(CopybookFields::new(self, omit))
    }

    /// The names of the alternatives that no view selects.
    pub fn never_emitted(&self) -> Vec<String> {
        let items = &self.items;
        let is_passed_over = |&id: &ItemId| {
            items[id].has_fields
                && !self.selections.is_selectable(id)
                && self.selections.is_reachable(items, items[id].parent)
        };
        let describe =
            |id: ItemId| match items.all[id..].iter().find_map(|item| item.name.as_deref()) {
                Some(first) if items[id].name.is_none() => format!("FILLER with {first}"),
                _ => items[id].label().to_owned(),
            };
        (TOP + 1..items.all.len())
            .filter(is_passed_over)
            .map(describe)
            .collect()
    }

    pub(super) fn compiler(&self) -> Compiler<'_> {
        Compiler {
            items: &self.items,
            geometry: &self.geometry,
            selections: &self.selections,
        }
    }

    #[inline]
    pub(super) fn pads_short_records(&self) -> bool {
        self.decoding.options.pad_short_records == Some(true)
    }

    /// Data past the end of the layout would be dropped. A fixed record is as long as the longest
    /// layout, and what a shorter one leaves over means nothing.
    #[inline]
    pub(super) fn check_surplus(&self, record: &[u8], end: usize) -> Result<(), BadRecord> {
        let end = if self.is_fixed {
            self.record_length()
        } else {
            end
        };
        let surplus = record.get(end..).unwrap_or_default();
        let may_be_padded =
            self.assumes_shifting && end < self.record_length() && !self.pads_short_records();
        if surplus.is_empty() || (self.decoding.is_padding(surplus) && !may_be_padded) {
            return Ok(());
        }
        let fix = match self.items[TOP].varies && !self.is_fixed {
            true => {
                "check its counters and -VIEW, or add -CPO odo=padded if tables are stored at full size"
            }
            false => {
                "check the copybook and -VIEW, or end the copybook with a FILLER to leave the rest out"
            }
        };
        let reason = format!(
            "the record has {} bytes, but the copybook describes only {end}; {fix}",
            record.len()
        );
        Err(BadRecord::new(reason).at_offset(end))
    }

    fn reachable(&self) -> impl Iterator<Item = ItemId> {
        (TOP + 1..self.items.all.len()).filter(|&id| self.selections.is_reachable(&self.items, id))
    }

    /// The elementary items that some record can show.
    fn emitted(&self) -> impl Iterator<Item = ItemId> {
        self.reachable()
            .filter(|&id| self.items[id].has_fields && self.items[id].storage.is_some())
    }

    fn fault(&self, id: ItemId, predicate: &str, fix: &str) -> PlanError {
        let item = &self.items[id];
        PlanError::new(
            Culprit::Copybook(item.range.clone()),
            format!("{} {predicate}", item.label()),
            fix,
        )
    }

    fn unreachable_counters(&self) -> Vec<PlanError> {
        let is_lost = |&table: &ItemId| {
            let counter = self.items[table].occurs.and_then(|occurs| occurs.counter);
            counter.is_some_and(|counter| !self.geometry.is_known_at(&self.items, counter, table))
        };
        let fix = "put the counter before the table, or add -CPO odo=padded if tables always have their full size";
        let fault = |table| {
            self.fault(
                table,
                "has a counter that cannot be found before the table is read",
                fix,
            )
        };
        (0..self.items.all.len())
            .filter(is_lost)
            .map(fault)
            .collect()
    }

    fn unstated_floats(&self) -> Option<PlanError> {
        let is_float = |item: &Item| item.has_fields && item.storage == Some(Storage::Float);
        let float = self
            .items
            .all
            .iter()
            .position(is_float)
            .filter(|_| self.decoding.options.float.is_none())?;
        Some(self.fault(
            float,
            "is a floating-point number, and a copybook does not give the format",
            "add -CPO float=hex for data from z/OS, or -CPO float=ieee",
        ))
    }

    /// A field that no record of this length can hold.
    fn overlong(&self, length: usize) -> Option<PlanError> {
        let items = &self.items;
        let end = |id: ItemId| {
            let further_entries = items
                .tables_around(id)
                .map(|table| (items[table].entries() - 1) * items[table].length);
            items[id].offset + items[id].length + further_entries.sum::<usize>()
        };
        let may_fit = |id: ItemId| {
            items.tables_around(id).any(|table| items[table].varies)
                || self.geometry.is_shifted(items, id)
        };
        let field = self
            .emitted()
            .find(|&id| end(id) > length && !may_fit(id))
            .filter(|_| !self.pads_short_records())?;
        Some(PlanError::new(
            Culprit::RecordLength,
            format!(
                "records of {length} bytes cannot hold {}, which ends at byte {}",
                items[field].label(),
                end(field)
            ),
            format!(
                "leave -LRECL out to use the copybook's {} bytes, or check the copybook",
                self.record_length()
            ),
        ))
    }
}
