//! Why a walk through a record ends early.

use super::MAX_VALUES;
use super::decode::Flaw;
use super::item::ItemId;
use super::plan::Plan;
use crate::input::fields::BadRecord;

/// It becomes a message only if the record turns out to be bad.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    /// The record lacks the view or the entry that was asked for.
    Absent,
    Flawed {
        item: ItemId,
        offset: usize,
        flaw: Flaw,
    },
    Short {
        item: ItemId,
        offset: usize,
    },
    Miscounted {
        table: ItemId,
        counter: ItemId,
        offset: usize,
    },
    NoView {
        set: ItemId,
    },
    TooMany,
}

impl Stop {
    #[cold]
    pub fn into_bad_record(self, plan: &Plan, record: &[u8]) -> BadRecord {
        let label = |item: ItemId| plan.items[item].label();
        let (bad, item, offset) = match self {
            Self::Absent => return BadRecord::new("the record lacks this field"),
            Self::Flawed { item, offset, flaw } => {
                (flaw.into_bad_record(plan.decoding.charset), item, offset)
            }
            Self::Short { item, offset } => {
                let reason = format!(
                    "the record has only {} bytes; check the copybook, -RECFM and -VIEW, or add -CPO short=pad if its trailing blanks were cut off",
                    record.len()
                );
                (BadRecord::new(reason), item, offset)
            }
            Self::Miscounted {
                table,
                counter,
                offset,
            } => {
                let (min, max) = plan.items[table]
                    .occurs
                    .map_or((0, 0), |it| (it.min, it.max));
                let reason = format!(
                    "this counter is out of range: {} has {min} to {max} entries; check the copybook and -CPO odo against the data",
                    label(table)
                );
                (BadRecord::new(reason), counter, offset)
            }
            Self::TooMany => {
                return BadRecord::new(format!(
                    "with its tables the record has more than {MAX_VALUES} fields and groups; check the OCCURS counts, or describe a table of characters as one PIC X field"
                ));
            }
            Self::NoView { set } => {
                return BadRecord::new(format!(
                    "no view of {} and the items over the same bytes matches; add a -VIEW, perhaps one without WHEN, or -OMIT such records",
                    label(set)
                ));
            }
        };
        bad.in_field(label(item)).at_offset(offset)
    }
}
