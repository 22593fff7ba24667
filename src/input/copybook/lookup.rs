//! The items that a reference names.

use super::error::shown;
use super::geometry::Geometry;
use super::item::{ItemId, Items, name_key};
use crate::input::fields::{FieldPath, PathStep};

/// How many items an error lists.
const LISTED: usize = 4;

#[derive(Debug)]
pub struct Miss {
    pub problem: String,
    pub fix: String,
}

impl Miss {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            fix: fix.into(),
        }
    }
}

/// The names and the indexes of a path. An index may follow its table or the field, as in COBOL.
pub fn split(path: &FieldPath) -> (Vec<&str>, Vec<usize>) {
    let (mut names, mut indexes) = (Vec::new(), Vec::new());
    for step in path.steps() {
        match step {
            PathStep::Member(name) => names.push(name.as_str()),
            PathStep::Index(index) => indexes.push(*index),
        }
    }
    (names, indexes)
}

/// The names run from the outside in, and may skip groups. Items whose whole path they spell win
/// over others. A level-66 name for one item gives that item. The result is never empty.
pub fn by_names(items: &Items, names: &[&str]) -> Result<Vec<ItemId>, Miss> {
    let Some((name, groups)) = names.split_last() else {
        return Err(Miss::new(
            "this names no field of the copybook",
            "start with a name, as in $LINES[0]",
        ));
    };
    let groups: Vec<&str> = groups.iter().rev().copied().collect();
    let mut found = items.qualified(name, &groups);
    if found.is_empty() {
        return Err(unknown(items, name));
    }
    let is_spelled = |&id: &ItemId| {
        items
            .lineage(id)
            .filter(|&it| !items[it].is_transparent())
            .count()
            == names.len()
    };
    if found.iter().any(is_spelled) {
        found.retain(is_spelled);
    }
    let resolve = |id: ItemId| {
        items[id]
            .renames
            .filter(|_| items[id].storage.is_none())
            .unwrap_or(id)
    };
    Ok(found.into_iter().map(resolve).collect())
}

fn unknown(items: &Items, name: &str) -> Miss {
    let key = name_key(name);
    let name = shown(name);
    if let Some(&id) = items.named(&key).first() {
        return Miss::new(
            format!("{name} is not in that group"),
            format!("its path is {}", items.path(id)),
        );
    }
    for item in &items.all {
        if let Some((_, values)) = item
            .conditions
            .iter()
            .find(|(known, _)| name_key(known) == key)
        {
            let fix = format!(
                "compare the field that it belongs to: ${}={}",
                item.label(),
                shown(&values.join(","))
            );
            return Miss::new(format!("{name} is a level-88 condition, not a field"), fix);
        }
    }
    let known = items.all.iter().filter_map(|item| item.name.as_deref());
    let nearest = known
        .filter(|known| known.len().abs_diff(key.len()) <= key.len())
        .map(|known| (strsim::osa_distance(&key, &name_key(known)), known))
        .filter(|&(distance, _)| distance <= key.len().div_ceil(3))
        .min();
    let fix = match nearest {
        Some((_, known)) => format!("the nearest is {known}"),
        None => "`kput layout` lists its fields".to_owned(),
    };
    Miss::new(format!("the copybook has no item {name}"), fix)
}

pub fn ambiguous(items: &Items, found: &[ItemId]) -> Miss {
    let paths: Vec<String> = found
        .iter()
        .take(LISTED)
        .map(|&id| items.path(id))
        .collect();
    let name = found.first().map_or("", |&id| items[id].label());
    Miss::new(
        format!("{} items are called {name}", found.len()),
        format!("add its group: {}", paths.join(" or ")),
    )
}

/// Whether the items read the same bytes in the same way, as the type code of several records does.
pub fn lie_alike(items: &Items, geometry: &Geometry, found: &[ItemId]) -> bool {
    found.array_windows().all(|&[one, other]| {
        items[one].storage.is_some()
            && items[other].storage.is_some()
            && geometry.element(items, one) == geometry.element(items, other)
    })
}

/// Whether no record can have two of the items.
pub fn exclude_each_other(items: &Items, found: &[ItemId]) -> bool {
    found.array_windows().all(|&[one, other]| {
        items.lineage(one).any(|mine| {
            items
                .lineage(other)
                .any(|theirs| mine != theirs && items.set_of(mine) == items.set_of(theirs))
        })
    })
}
