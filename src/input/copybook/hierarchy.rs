//! Entries to items: nesting by level number, inherited clauses, and the names that clauses refer to.

use std::collections::HashMap;
use std::ops::Range;

use super::error::shown;
use super::item::{Item, ItemId, Items, Occurs, TOP, member_name, name_key, unique};
use super::picture::{Picture, implies_decimal_comma};
use super::storage::{Description, Storage};
use super::syntax::{Clause, Entries, Entry, OccursClause, QualifiedName, SignClause, Usage};
use super::{CopybookError, MAX_FAULTS, MAX_NAMESAKES, MAX_REFERENCES, MAX_TABLE_DEPTH, offsets};

/// The clauses that a group hands down to its items.
#[derive(Clone, Copy, Default)]
struct Inherited {
    usage: Option<Usage>,
    sign: Option<SignClause>,
    synchronized: bool,
}

#[derive(Default)]
struct Builder {
    items: Items,
    decimal_comma: bool,
    /// The record being read, and the groups open within it.
    open: Vec<(ItemId, Inherited)>,
    counters: Vec<(ItemId, QualifiedName, Range<usize>)>,
    /// Level-66 items that rename a range, and the last item of it.
    ranges: Vec<(ItemId, ItemId)>,
    faults: Vec<CopybookError>,
}

pub fn build(parsed: &Entries) -> Result<Items, Vec<CopybookError>> {
    check_references(parsed).map_err(|fault| vec![fault])?;
    let mut builder = Builder {
        decimal_comma: uses_decimal_comma(parsed),
        ..Builder::default()
    };
    builder.items.add(Item::default());
    for (index, entry) in parsed.entries.iter().enumerate() {
        match entry.level {
            88 => builder.add_condition(entry),
            66 => builder.add_alias(entry),
            level => {
                let next = parsed.entries[index + 1..].iter().find(|it| it.level != 88);
                let is_group = next.is_some_and(|next| next.level > level && next.level <= 49);
                builder.add_item(entry, is_group);
            }
        }
    }
    builder.find_counters();
    let Builder {
        mut items,
        ranges,
        mut faults,
        ..
    } = builder;
    if items[TOP].children.is_empty() && faults.is_empty() {
        let fix = "it needs entries such as `05 AMOUNT PIC S9(7)V99 COMP-3.`, on lines that are no comments";
        faults.push(CopybookError::new(
            &(0..0),
            "the copybook describes no data",
            fix,
        ));
    }
    if faults.is_empty() {
        offsets::assign(&mut items, &ranges, &mut faults);
        name_members(&mut items, TOP, &mut HashMap::new());
    }
    faults.sort_by_key(|fault| fault.range.start);
    faults.truncate(MAX_FAULTS);
    if faults.is_empty() {
        Ok(items)
    } else {
        Err(faults)
    }
}

/// Each reference is tried against every item of its name, so both are bounded.
fn check_references(parsed: &Entries) -> Result<(), CopybookError> {
    let mut namesakes = HashMap::new();
    let mut references = 0;
    for entry in parsed.entries.iter().filter(|entry| entry.level != 88) {
        let refers = |(clause, _): &(Clause, _)| {
            matches!(
                clause,
                Clause::Renames(..)
                    | Clause::Occurs(OccursClause {
                        counter: Some(_),
                        ..
                    })
            )
        };
        references += entry.clauses.iter().filter(|clause| refers(clause)).count();
        let uses = entry.name.as_deref().map_or(0, |name| {
            *namesakes
                .entry(name_key(name))
                .and_modify(|uses| *uses += 1)
                .or_insert(1)
        });
        let problem = if references > MAX_REFERENCES {
            format!("the copybook has more than {MAX_REFERENCES} DEPENDING ON and RENAMES clauses")
        } else if uses > MAX_NAMESAKES {
            format!("more than {MAX_NAMESAKES} items have this name")
        } else {
            continue;
        };
        return Err(CopybookError::new(
            &entry.range,
            problem,
            "keep only the records that this file holds",
        ));
    }
    Ok(())
}

/// DECIMAL-POINT IS COMMA belongs to the program, so a copybook seldom says it, but its pictures show it.
fn uses_decimal_comma(parsed: &Entries) -> bool {
    let clauses = parsed.entries.iter().flat_map(|entry| &entry.clauses);
    let mut signs = clauses.filter_map(|(clause, _)| match clause {
        Clause::Picture(picture) => implies_decimal_comma(picture),
        _ => None,
    });
    parsed.decimal_comma || (signs.next() == Some(true) && signs.all(|is_comma| is_comma))
}

impl Builder {
    fn fault(&mut self, range: &Range<usize>, problem: impl Into<String>, fix: impl Into<String>) {
        self.faults.push(CopybookError::new(range, problem, fix));
    }

    fn attach(&mut self, mut item: Item, inherited: Inherited) -> ItemId {
        let parent = item.parent;
        if parent == TOP {
            item.redefines = self.items[TOP].children.first().copied();
        }
        let id = self.items.add(item);
        self.items.all[parent].children.push(id);
        self.open.push((id, inherited));
        id
    }

    /// Closes the groups that the entry is not part of, and returns the one that it is.
    fn parent_for(&mut self, entry: &Entry) -> (ItemId, Inherited) {
        if matches!(entry.level, 1 | 77) {
            self.open.clear();
            return (TOP, Inherited::default());
        }
        while self
            .open
            .pop_if(|(id, _)| self.items[*id].level >= entry.level)
            .is_some()
        {}
        self.open.last().copied().unwrap_or_else(|| {
            let record = Item {
                level: 1,
                range: entry.range.clone(),
                ..Item::default()
            };
            (
                self.attach(record, Inherited::default()),
                Inherited::default(),
            )
        })
    }

    fn add_item(&mut self, entry: &Entry, is_group: bool) {
        let (parent, mut inherited) = self.parent_for(entry);
        let mut item = Item {
            level: entry.level,
            name: entry.name.clone(),
            range: entry.range.clone(),
            parent,
            alignment: 1,
            ..Item::default()
        };
        let (mut picture, mut blank_when_zero, mut byte_length) = (None, false, None);
        let mut has_own_sign = false;
        for (clause, range) in &entry.clauses {
            match clause {
                Clause::Picture(text) => picture = Some((text, range)),
                Clause::Usage(usage) => inherited.usage = Some(*usage),
                Clause::Sign(sign) => (inherited.sign, has_own_sign) = (Some(*sign), true),
                Clause::Synchronized => inherited.synchronized = true,
                Clause::BlankWhenZero => blank_when_zero = true,
                Clause::ByteLength(length) => byte_length = Some(*length),
                Clause::Occurs(occurs) => item.occurs = Some(self.table(parent, occurs, range)),
                Clause::Redefines(name) => item.redefines = self.redefined(parent, name, range),
                Clause::Renames(..) => self.fault(
                    range,
                    "RENAMES belongs to level 66",
                    "make this a level-66 entry, after its record",
                ),
                Clause::Values(_) | Clause::Inert => {}
            }
        }
        let parse = |text: &String| Picture::parse(text, self.decimal_comma);
        match picture.map(|(text, range)| (text, range, parse(text))) {
            Some((_, range, _)) if is_group => self.fault(
                range,
                "an item with items below it has no picture",
                "remove the PIC clause, or give the next entry the same level number",
            ),
            Some((text, range, Err(why))) => self.fault(
                range,
                format!("the picture {} cannot be read: {why}", shown(text)),
                "write one such as X(10), S9(7)V99 or ZZ9.99-",
            ),
            None if is_group => {}
            parsed => {
                let range = parsed.as_ref().map_or(&entry.range, |(_, range, _)| range);
                item.picture = parsed.as_ref().map(|(text, ..)| text.to_ascii_uppercase());
                // A group's SIGN clause passes by its unsigned items.
                let takes_sign =
                    has_own_sign || item.picture.as_ref().is_some_and(|it| it.starts_with('S'));
                let description = Description {
                    picture: parsed.and_then(|(.., picture)| picture.ok()),
                    usage: inherited.usage,
                    sign: inherited.sign.filter(|_| takes_sign),
                    blank_when_zero,
                    byte_length,
                    is_filler: entry.name.is_none(),
                };
                match Storage::of(description) {
                    Ok((storage, length)) => {
                        if inherited.synchronized {
                            item.alignment = storage.alignment(length);
                        }
                        (item.storage, item.length) = (Some(storage), length);
                    }
                    Err((problem, fix)) => self.fault(range, problem, fix),
                }
            }
        }
        self.attach(item, inherited);
    }

    fn table(&mut self, parent: ItemId, clause: &OccursClause, range: &Range<usize>) -> Occurs {
        if self.items.tables_around(parent).count() == MAX_TABLE_DEPTH {
            let problem = format!("tables are nested more than {MAX_TABLE_DEPTH} deep");
            self.fault(range, problem, "describe the innermost ones as one field");
        }
        if clause.max == 0 || clause.min > Some(clause.max) {
            let fix = "give a maximum that is at least 1, and no less than the minimum";
            self.fault(range, "this table can hold no entry", fix);
        }
        match &clause.counter {
            Some(name) => self
                .counters
                .push((self.items.all.len(), name.clone(), range.clone())),
            None if clause.min.is_some_and(|min| min != clause.max) => self.fault(
                range,
                "a table of varying size needs a counter",
                "add DEPENDING ON, or give one size",
            ),
            None => {}
        }
        Occurs {
            min: clause.min.unwrap_or(0),
            max: clause.max,
            is_variable: clause.counter.is_some(),
            counter: None,
        }
    }

    fn redefined(&mut self, parent: ItemId, name: &str, range: &Range<usize>) -> Option<ItemId> {
        let previous = self.items[parent].children.last().copied();
        // Records share their bytes anyway, and a first entry may redefine an item of the program.
        if parent == TOP
            || (previous.is_none()
                && self.items[parent].name.is_none()
                && self.items[parent].parent == TOP)
        {
            return None;
        }
        let set = previous.map(|previous| self.items.set_of(previous));
        let mut named = self
            .items
            .named(name)
            .iter()
            .rev()
            .take_while(|&&id| Some(id) >= set);
        if !named.any(|&id| Some(self.items.set_of(id)) == set) {
            let problem = format!(
                "{} is not the item before this one on its level",
                shown(name)
            );
            self.fault(range, problem, "put the entry straight after the item that it redefines, with the same level number");
        }
        set
    }

    fn add_condition(&mut self, entry: &Entry) {
        let owner = self.items.all.len() - 1;
        match (entry.clauses.first(), &entry.name) {
            (Some((Clause::Values(values), _)), Some(name)) => {
                self.items.all[owner]
                    .conditions
                    .push((name.clone(), values.clone()));
            }
            (Some(_), _) => {}
            (None, _) => self.fault(
                &entry.range,
                "a condition needs values",
                "add a VALUE clause",
            ),
        }
    }

    fn add_alias(&mut self, entry: &Entry) {
        let ([(Clause::Renames(first, last), range)], Some(&(record, _))) =
            (entry.clauses.as_slice(), self.open.first())
        else {
            let fix = "write 66 NAME RENAMES and an item, after the record that holds it";
            return self.fault(&entry.range, "this level-66 entry renames nothing", fix);
        };
        let Some(first) = self.find(first, record, range) else {
            return;
        };
        let last = last
            .as_ref()
            .and_then(|last| self.find(last, record, range));
        for id in [Some(first), last].into_iter().flatten() {
            if self.items.tables_around(id).next().is_some()
                || self.items[id].level == 66
                || !self.items.holds(record, id)
            {
                let fix = "rename items of the record before this entry, outside its tables";
                return self.fault(
                    range,
                    format!("{} cannot be renamed", self.items[id].label()),
                    fix,
                );
            }
        }
        let id = self.items.add(Item {
            level: 66,
            name: entry.name.clone(),
            member: entry.name.as_deref().map(member_name).unwrap_or_default(),
            range: entry.range.clone(),
            parent: record,
            renames: Some(first),
            storage: last.map(|_| Storage::Text),
            ..Item::default()
        });
        self.ranges.push((id, last.unwrap_or(first)));
    }

    /// The item that a clause of `user` names.
    fn find(&mut self, name: &QualifiedName, user: ItemId, range: &Range<usize>) -> Option<ItemId> {
        let words: Vec<&str> = name.iter().map(String::as_str).collect();
        let (first, groups) = words.split_first()?;
        let written = shown(&words.join(" OF "));
        match self.items.nearest(self.items.qualified(first, groups), user)[..] {
            [id] => return Some(id),
            [] => self.fault(range, format!("{written} is not in the copybook"), "name an item of this record; a table without a counter in the record needs one size"),
            _ => self.fault(range, format!("several items are called {written}"), "add OF and the name of its group"),
        }
        None
    }

    fn find_counters(&mut self) {
        for (table, name, range) in std::mem::take(&mut self.counters) {
            let Some(counter) = self.find(&name, table, &range) else {
                continue;
            };
            let counter = self.items[counter]
                .renames
                .filter(|_| self.items[counter].storage.is_none())
                .unwrap_or(counter);
            let items = &self.items;
            let precision = items[counter].storage.as_ref().and_then(Storage::precision);
            let label = items[counter].label().to_owned();
            let is_beside = |it| it != table && items.holds(it, table);
            if precision.is_none_or(|it| it.scale != 0) {
                self.fault(
                    &range,
                    format!("the counter {label} is no whole number"),
                    "give it a picture such as 9(4)",
                );
            } else if !items.tables_around(counter).all(is_beside) {
                let fix = "name a counter outside it, or in the entry that holds this table";
                self.fault(&range, format!("the counter {label} lies in a table"), fix);
            } else if let Some(occurs) = &mut self.items.all[table].occurs {
                occurs.counter = Some(counter);
            }
        }
    }
}

/// COBOL allows a name twice in a group and JSON does not, so the second gains a number.
fn name_members(items: &mut Items, group: ItemId, taken: &mut HashMap<String, usize>) {
    for id in items[group].children.clone() {
        if group == TOP {
            taken.clear();
        }
        if items[id].is_transparent() {
            name_members(items, id, taken);
        } else if items[id].has_fields {
            let member = unique(&member_name(items[id].label()), taken, name_key);
            items.rename(id, member);
            name_members(items, id, &mut HashMap::new());
        }
    }
}
