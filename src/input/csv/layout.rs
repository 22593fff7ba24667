//! Rows of a spreadsheet that are as wide as its records, but hold totals or units.

use super::cells::Cell;
use super::first_row::{filled_cells, is_datum, is_null_word};
use super::header::texts;

const TOTAL_LABELS: [&str; 7] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
];

/// What the first records of a file have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    columns: Vec<Content>,
    units_row: Option<String>,
    /// A labelled row that holds the sum of those above it.
    sum_row: Option<String>,
}

/// What every cell of a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    Digits,
    Words,
    Mixed,
}

impl Layout {
    /// `rows` are those below a header of `width` names.
    pub(super) fn of(rows: &[String], separator: u8, width: usize) -> Self {
        let cells = |row: &String| texts(row, separator).ok().filter(|all| all.len() >= width);
        let wide = rows.iter().filter_map(|row| Some((row, cells(row)?)));
        let (written, mut table): (Vec<_>, Vec<_>) = wide.unzip();
        let has_label = |row: &Vec<String>| row.iter().any(|cell| is_total_label(cell.as_bytes()));
        let sum_row = (table.iter().position(has_label))
            .filter(|&index| index > 1 && holds_sum(&table[index], &table[..index]))
            .map(|index| written[index].clone());
        table.retain(|row| !has_label(row));
        let units_row = (rows.first())
            .filter(|&row| cells(row).is_some_and(|row| holds_units(&row, &table)))
            .cloned();
        let records = &table[usize::from(units_row.is_some())..];
        let content = |column: usize| {
            let all = |test: fn(&str) -> bool| records.iter().all(|row| test(&row[column]));
            if records.is_empty() {
                Content::Mixed
            } else if all(|cell| cell.contains(|one: char| one.is_ascii_digit())) {
                Content::Digits
            } else if all(|cell| cell.contains(char::is_alphabetic)) {
                Content::Words
            } else {
                Content::Mixed
            }
        };
        let columns = (0..width).map(content).collect();
        Self {
            columns,
            units_row,
            sum_row,
        }
    }

    #[inline]
    pub(super) fn is_units_row(&self, row: &str) -> bool {
        self.units_row.as_deref() == Some(row)
    }

    /// A label and numbers, unlike the records in more than the label: a firm may be called Total.
    #[inline]
    pub(super) fn is_totals_row(&self, row: &str, cells: &[Cell]) -> bool {
        first_filled(cells).is_some_and(|label| {
            is_total_label(&row.as_bytes()[cells[label].range.clone()])
                && self.is_unlike_records(row, cells, label)
        })
    }

    #[cold]
    fn is_unlike_records(&self, row: &str, cells: &[Cell], label: usize) -> bool {
        let text = |cell: &Cell| row[cell.range.clone()].trim();
        let is_odd = |(column, (cell, content)): (usize, (&Cell, &Content))| match content {
            Content::Digits => column <= label,
            Content::Words => text(cell).is_empty(),
            Content::Mixed => false,
        };
        (cells[label + 1..].iter().map(text)).all(|cell| cell.is_empty() || is_datum(cell))
            && (self.sum_row.as_deref() == Some(row)
                || cells.iter().zip(&self.columns).enumerate().any(is_odd))
    }
}

#[inline]
pub(super) fn first_filled(cells: &[Cell]) -> Option<usize> {
    cells.iter().position(|cell| !cell.range.is_empty())
}

#[inline]
fn is_total_label(cell: &[u8]) -> bool {
    let cell = cell.trim_ascii();
    let word = cell.strip_suffix(b":").unwrap_or(cell);
    (TOTAL_LABELS.iter()).any(|label| word.eq_ignore_ascii_case(label.as_bytes()))
}

fn holds_sum(row: &[String], above: &[Vec<String>]) -> bool {
    let number = |cell: &str| cell.replace(',', ".").parse::<f64>().ok();
    row.iter().enumerate().any(|(column, cell)| {
        let sum: Option<f64> = filled_cells(above, column).into_iter().map(number).sum();
        (sum.zip(number(cell))).is_some_and(|(sum, own)| (sum - own).abs() < own.abs() * 1e-9)
    })
}

/// Whether `row` is the first of the table, with words above all numbers and nothing above the rest.
fn holds_units(row: &[String], table: &[Vec<String>]) -> bool {
    let [first, below @ ..] = table else {
        return false;
    };
    let is_number =
        |cell: &str| is_datum(cell) || cell.starts_with(|one: char| one.is_ascii_digit());
    let is_blank = |cell: &str| matches!(cell, "" | "-");
    let mut has_unit = false;
    for (column, cell) in row.iter().enumerate() {
        let data = filled_cells(below, column);
        let fits = if data.len() > 1 && data.into_iter().all(is_number) {
            has_unit |= !is_blank(cell) && !is_null_word(cell);
            !is_number(cell)
        } else {
            is_blank(cell) || matches!(cell.to_lowercase().as_str(), "unit" | "units")
        };
        if !fits {
            return false;
        }
    }
    has_unit && row.len() > 1 && first == row
}
