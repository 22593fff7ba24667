//! Rows of separated cells: their header, and their cells as fields.

mod cells;
mod fields;
mod first_row;
mod header;
mod layout;
mod opening;

pub use fields::CsvFields;
pub(super) use layout::Layout;

/// The separators that a file may use without saying so.
pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";
/// Four times what a spreadsheet holds.
pub const MAX_COLUMNS: usize = 65_536;

/// A separator as it is written after `-SEP`.
fn spell_separator(separator: u8) -> String {
    match separator {
        b'\t' => "tab".to_owned(),
        other => format!("'{}'", other.escape_ascii()),
    }
}
