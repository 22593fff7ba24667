//! What `kput layout` prints.

use std::fmt;

use serde_json::{Value, json};

use super::error::shown;
use super::geometry::Geometry;
use super::item::{Item, ItemId, Items, TOP};
use super::storage::Storage;
use super::{Copybook, avro};

/// The offset, length and type of each item of a copybook. `Display` gives a table.
#[derive(Debug)]
pub struct Layout<'a> {
    items: &'a Items,
    geometry: Geometry,
}

impl<'a> Layout<'a> {
    /// Offsets count from 0, and hold for the first entry of a table when every table is full.
    pub fn new(copybook: &'a Copybook) -> Self {
        Self {
            items: &copybook.items,
            geometry: Geometry::new(&copybook.items, true),
        }
    }

    /// The table as JSON: `record_length`, and `fields` in the order of the copybook.
    pub fn json(&self) -> Value {
        let fields: Vec<Value> = self.written().map(|id| self.field(id)).collect();
        json!({"record_length": self.items[TOP].length, "fields": fields})
    }

    /// An Avro schema for the decoded records, under any views. With `nullable`, every field takes
    /// the nulls that -NULL makes.
    pub fn avro_schema(&self, nullable: bool) -> Value {
        avro::schema(self.items, nullable)
    }

    /// The table, or a list where its columns are wider than `width`. Notes that do not fit
    /// beside their item get a line of their own.
    pub fn render(&self, width: usize) -> String {
        let heading = ["Field", "Offset", "Length", "Type", "Picture", "Notes"].map(str::to_owned);
        let rows: Vec<[String; 6]> = self.written().map(|id| self.row(id)).collect();
        // One very long name or picture must not widen every row.
        let widths: [usize; 5] = std::array::from_fn(|column| {
            let cells = rows.iter().chain([&heading]).map(|row| &row[column]);
            cells.fold(0, |widest, cell| cell.chars().count().min(64).max(widest))
        });
        let [names, offsets, lengths, types, pictures] = widths;
        let is_table = widths.iter().map(|it| it + 2).sum::<usize>() + heading[5].len() <= width;
        let mut text = String::new();
        for row in [&heading].into_iter().filter(|_| is_table).chain(&rows) {
            let [name, offset, length, kind, picture, notes] = row;
            let indent = " ".repeat(name.len() - name.trim_start().len() + "01 ".len());
            let item = match is_table {
                true => format!(
                    "{name:names$}  {offset:>offsets$}  {length:>lengths$}  {kind:types$}  {picture:pictures$}  "
                ),
                false => {
                    format!("{name}\n{indent}offset {offset}, length {length}, {kind} {picture}")
                }
            };
            let lines = match is_table && item.chars().count() + notes.chars().count() <= width {
                true => format!("{item}{notes}"),
                false => format!("{}\n{indent}{notes}", item.trim_end()),
            };
            text.extend([lines.trim_end(), "\n"]);
        }
        let top = &self.items[TOP];
        let fills_it = |&record: &ItemId| self.items[record].end() == top.length;
        let is_constant = !top.varies && top.children.iter().all(fills_it);
        let bound = if is_constant { "" } else { " at most" };
        text + &format!("\nRecord length: {} bytes{bound}\n", top.length)
    }

    /// All but the 01 level that a copybook without one is given.
    fn written(&self) -> impl Iterator<Item = ItemId> {
        let items = self.items;
        let is_implied = move |id: ItemId| {
            items[id]
                .children
                .first()
                .is_some_and(|&first| items[first].range == items[id].range)
        };
        (TOP + 1..items.all.len()).filter(move |&id| !is_implied(id))
    }

    fn field(&self, id: ItemId) -> Value {
        let item = &self.items[id];
        let label = |id: Option<ItemId>| id.map(|id| self.items[id].label());
        let precision = item
            .storage
            .as_ref()
            .and_then(Storage::precision)
            .filter(|_| item.picture.is_some());
        let conditions = item
            .conditions
            .iter()
            .map(|(name, values)| json!({"name": name, "values": values}));
        let mut field = json!({
            "level": item.level,
            "name": item.label(),
            "path": item.name.as_ref().map(|_| self.items.path(id)),
            "offset": item.offset,
            "length": item.length,
            "type": type_name(item),
            "picture": item.picture,
            "digits": precision.map(|it| it.digits),
            "scale": precision.map(|it| it.scale),
            "signed": precision.map(|it| it.signed),
            "occurs": item.occurs.map(|it| json!({
                "min": if it.is_variable { it.min } else { it.max },
                "max": it.max,
                "depending_on": label(it.counter),
            })),
            "redefines": label(item.redefines),
            "renames": label(item.renames),
            "moves": self.moves(id).then_some(true),
            "conditions": (!item.conditions.is_empty()).then(|| conditions.collect::<Vec<_>>()),
        });
        if let Some(members) = field.as_object_mut() {
            members.retain(|_, value| !value.is_null());
        }
        field
    }

    fn moves(&self, id: ItemId) -> bool {
        self.geometry
            .chain(self.geometry[id].before)
            .any(|anchor| anchor.is_end())
    }

    fn notes(&self, id: ItemId) -> String {
        let item = &self.items[id];
        let label = |id: ItemId| self.items[id].label();
        let occurs = item.occurs.map(|it| match it.counter {
            Some(counter) => format!("occurs {} to {} by {}", it.min, it.max, label(counter)),
            None => format!("occurs {}", it.max),
        });
        let notes = [
            occurs,
            item.redefines
                .map(|first| format!("redefines {}", label(first))),
            item.renames
                .map(|first| format!("renames from {}", label(first))),
            self.moves(id)
                .then(|| "moves with the table before it".to_owned()),
        ];
        let conditions = item
            .conditions
            .iter()
            .map(|(name, values)| format!("88 {name} = {}", shown(&values.join(" "))));
        notes
            .into_iter()
            .flatten()
            .chain(conditions)
            .collect::<Vec<_>>()
            .join("; ")
    }

    fn row(&self, id: ItemId) -> [String; 6] {
        let item = &self.items[id];
        let indent = "  ".repeat(self.items.lineage(id).count() - 1);
        [
            format!("{indent}{:02} {}", item.level, item.label()),
            item.offset.to_string(),
            item.length.to_string(),
            type_name(item).to_owned(),
            item.picture.clone().unwrap_or_default(),
            self.notes(id),
        ]
    }
}

fn type_name(item: &Item) -> &'static str {
    match &item.storage {
        None if item.renames.is_some() => "alias",
        None => "group",
        Some(Storage::Text) => "text",
        Some(Storage::NationalText) => "national",
        Some(Storage::Utf8Text) => "utf-8",
        Some(Storage::Zoned(..)) => "zoned",
        Some(Storage::Packed { .. }) => "packed",
        Some(Storage::Binary { native: false, .. }) => "binary",
        Some(Storage::Binary { native: true, .. }) => "native binary",
        Some(Storage::Float) => "float",
        Some(Storage::Edited(_)) => "edited",
    }
}

impl fmt::Display for Layout<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(usize::MAX))
    }
}
