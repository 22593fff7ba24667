//! Where each item lies when every table is full, with the slack bytes of SYNC as IBM COBOL adds them.

use super::item::{ItemId, Items, TOP};
use super::{CopybookError, MAX_RECORD_LENGTH};

/// `aliases` pairs each level-66 item with the last item that it renames.
pub fn assign(items: &mut Items, aliases: &[(ItemId, ItemId)], faults: &mut Vec<CopybookError>) {
    if let Err(fault) = place(items, TOP, 0) {
        return faults.push(fault);
    }
    if !items[TOP].has_fields {
        let range = items.all.get(1).map_or(0..0, |first| first.range.clone());
        faults.push(CopybookError::new(
            &range,
            "the copybook has only FILLER",
            "name the fields to load",
        ));
    }
    let variable: Vec<ItemId> = (0..items.all.len())
        .filter(|&id| items[id].occurs.is_some_and(|it| it.is_variable))
        .collect();
    for &(alias, last) in aliases {
        let first = items[alias].renames.unwrap_or(last);
        let (offset, end) = (items[first].offset, items[last].end());
        let next_table = variable.get(variable.partition_point(|&table| table < first));
        let varies = items[last].varies || next_table.is_some_and(|&table| table < last);
        if items[alias].storage.is_some() && (last < first || end <= offset || varies) {
            faults.push(CopybookError::new(
                &items[alias].range,
                "this range runs backwards or holds a variable table",
                "name a first item and a later one, with only items of fixed size between",
            ));
        }
        let alias = &mut items.all[alias];
        (alias.offset, alias.length) = (offset, end.saturating_sub(offset));
    }
}

/// Slack bytes go before the groups that start with an aligned item, not inside them.
fn first_alignment(items: &Items, id: ItemId) -> usize {
    match items[id].children.first() {
        Some(&first) => first_alignment(items, first),
        None => items[id].alignment.max(1),
    }
}

fn place(items: &mut Items, id: ItemId, offset: usize) -> Result<(), CopybookError> {
    let mut end = offset;
    let mut area = offset;
    for child in items[id].children.clone() {
        let alignment = first_alignment(items, child);
        if items[child].redefines.is_none() {
            area = end.next_multiple_of(alignment);
        } else if !area.is_multiple_of(alignment) {
            return Err(CopybookError::new(
                &items[child].range,
                format!(
                    "SYNC needs a multiple of {alignment}, but the redefined item starts at offset {area}"
                ),
                "remove SYNC, or align the item that is redefined",
            ));
        }
        place(items, child, area)?;
        end = end.max(items[child].end());
        let inner = &items[child];
        let (alignment, has_fields, varies) = (inner.alignment, inner.has_fields, inner.varies);
        let group = &mut items.all[id];
        group.alignment = group.alignment.max(alignment);
        group.has_fields |= has_fields;
        group.varies |= varies;
    }
    let item = &mut items.all[id];
    item.offset = offset;
    item.varies |= item.occurs.is_some_and(|occurs| occurs.is_variable);
    match (&item.storage, item.occurs) {
        (Some(_), _) => item.has_fields = item.name.is_some(),
        (None, None) => item.length = end - offset,
        // Every entry must align as the first does.
        (None, Some(_)) => item.length = (end - offset).next_multiple_of(item.alignment.max(1)),
    }
    if item.end() > MAX_RECORD_LENGTH {
        return Err(CopybookError::new(
            &item.range,
            format!("with this item a record is longer than {MAX_RECORD_LENGTH} bytes"),
            "lower the OCCURS counts to the most entries that a record holds",
        ));
    }
    Ok(())
}
