//! Names that are nearly the same, as a slip of the hand or another writer's habit makes them.

use std::ops::RangeInclusive;

use super::decoder::{FormatKind, Slot};
use super::json::descend;
use super::{BindError, Field, PathStep, Record, Value};

/// Shorter names are often one letter apart by right, as `pin` and `pain` are, and nobody types
/// longer ones.
const LETTERS_FOR_A_SLIP: RangeInclusive<usize> = 6..=64;
/// Each optional field is compared with all members of a record.
const MOST_CHECKED: usize = 50;

/// What `card_number`, `cardNumber` and `Card Number` have in common, in a buffer that is used again.
pub fn bare_spelling<'a>(name: &str, buffer: &'a mut String) -> &'a str {
    let letters = name.trim().char_indices();
    let kept = letters.filter(|&(at, letter)| at == 0 || !matches!(letter, '_' | '-' | ' '));
    buffer.clear();
    buffer.extend(kept.flat_map(|(_, letter)| letter.to_lowercase()));
    buffer
}

/// One letter left out, added or swapped. A changed letter, an ending or a number is another name:
/// `payer_id` and `payee_id`, `credit` and `credits`, `line_1_id` and `line_12_id`.
fn is_slip(one: &str, other: &str) -> bool {
    let [first, second] = &mut [String::new(), String::new()];
    let (one, other) = (bare_spelling(one, first), bare_spelling(other, second));
    let is_changed = || one.len() == other.len() && strsim::hamming(one, other) == Ok(1);
    one == other
        || (LETTERS_FOR_A_SLIP.contains(&one.len().min(other.len()))
            && one.len().abs_diff(other.len()) <= 1
            && !(one.starts_with(other) || other.starts_with(one))
            && !one.contains(|letter: char| letter.is_ascii_digit())
            && strsim::osa_distance(one, other) == 1
            && !is_changed())
}

impl Record<'_> {
    /// The member that a JSON record has in place of a field that it lacks, in nearly its spelling.
    pub(super) fn near_member(&mut self, field: Field) -> Option<&str> {
        let is_json = self.decoder.kind == FormatKind::Json;
        let mut node = self.get(self.decoder.whole.filter(|_| is_json)?).ok()??;
        let tree = self.tree();
        for step in self.decoder.path(field).steps() {
            match (descend(tree, node, std::slice::from_ref(step)), step) {
                (Some(inner), _) => node = inner,
                (None, PathStep::Member(name)) => {
                    let Value::Object(members) = tree.value(node) else {
                        return None;
                    };
                    return members.map(|it| tree.name(it)).find(|it| is_slip(name, it));
                }
                (None, PathStep::Index(_)) => return None,
            }
        }
        None
    }

    /// A misspelt `$field?` would be null in every record: no key, or a tombstone.
    pub fn misspelt_option(&mut self) -> Option<BindError> {
        let is_open = |slot: &Slot| slot.path.is_optional() && !slot.path.as_str().contains('"');
        let slots = self.decoder.slots.iter().enumerate();
        let open = slots.filter(|(_, slot)| is_open(slot)).take(MOST_CHECKED);
        let open = Vec::from_iter(open.map(|(index, slot)| (Field(index), slot.path.clone())));
        open.into_iter().find_map(|(field, path)| {
            let member = self.near_member(field)?.to_owned();
            let step = PathStep::Member(member.clone());
            let mut slots = self.decoder.slots.iter();
            (!slots.any(|slot| slot.path.steps().contains(&step))).then(|| {
                BindError::new(format!("a record lacks {path}, but has a member {member:?}"))
                    .fix("correct the spelling; if these are two fields, put the name in double quotes, as in $\"name\"?")
                    .about(path.as_str())
            })
        })
    }
}
