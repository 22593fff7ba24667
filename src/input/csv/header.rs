//! What the first rows of a CSV file tell: its separator and its columns.
//! Messages give column numbers, since a row taken for the header may be a record.

use std::collections::HashMap;

use super::cells::{self, BadCell, Cell};
use super::first_row::is_datum;
use super::{SEPARATORS, spell_separator};
use crate::input::diagnosis::carriage_returns_only;
use crate::input::error::Fault;

/// How many rows are looked at.
pub const SAMPLE_ROWS: usize = 32;

/// The separator that Excel's `sep=;` line announces.
pub fn announced_separator(row: &str) -> Option<u8> {
    match row.trim_end_matches(' ').trim_matches('"').as_bytes() {
        [word @ .., separator] if word.eq_ignore_ascii_case(b"sep=") => Some(*separator),
        _ => None,
    }
}

/// Whether a blank follows every separator of this row, as in `id, name`.
pub fn is_spaced(row: &str, separator: u8) -> bool {
    let mut cells = Vec::new();
    let follows_blank = |cell: &Cell| {
        let before = &row.as_bytes()[..cell.range.start];
        before
            .strip_suffix(b"\"")
            .unwrap_or(before)
            .ends_with(&[separator, b' '])
    };
    cells::split(row, separator, true, &mut cells).is_ok()
        && cells.len() > 1
        && cells[1..].iter().all(follows_blank)
}

pub(super) fn texts(row: &str, separator: u8) -> Result<Vec<String>, (usize, BadCell)> {
    let mut cells = Vec::new();
    cells::split(row, separator, is_spaced(row, separator), &mut cells)
        .map_err(|bad| (cells.len(), bad))?;
    let trimmed = |cell: &Cell| {
        let mut text = String::new();
        cell.append_text(row, &mut text);
        text.trim().to_owned()
    };
    Ok(cells.iter().map(trimmed).collect())
}

/// The number of cells, or 0 if the quotes do not go with this separator.
pub(super) fn width(row: &str, separator: u8) -> usize {
    let mut cells = Vec::new();
    cells::split(row, separator, is_spaced(row, separator), &mut cells).map_or(0, |()| cells.len())
}

pub(super) fn rows_of_width(rows: &[String], separator: u8, wanted: usize) -> usize {
    let fits = |row: &&String| width(row, separator) == wanted;
    rows.iter().filter(fits).count()
}

/// The separator under which most rows are as wide as `columns`, or else as the header row.
pub fn choose_separator(rows: &[String], columns: Option<usize>) -> Result<u8, Fault> {
    let Some(first) = rows.first() else {
        return Ok(b',');
    };
    let mut scores: Vec<_> = (SEPARATORS.into_iter())
        .map(|separator| (columns.unwrap_or(width(first, separator)), separator))
        .filter(|&(wanted, _)| wanted > 1)
        .map(|(wanted, separator)| {
            let fitting = rows_of_width(rows, separator, wanted);
            ((fitting, width(first, separator)), separator)
        })
        .collect();
    scores.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    match scores[..] {
        [(best, one), (next, other), ..] if best == next && best.0 > 0 => {
            let (one, other) = (spell_separator(one), spell_separator(other));
            Err(
                Fault::new(format!("both {one} and {other} could be the separator"))
                    .fix(format!("state it: -SEP {one} or -SEP {other}")),
            )
        }
        [(_, best), ..] => Ok(best),
        [] => Ok(b','),
    }
}

/// The number of cells up to the last one that is not empty.
pub(super) fn used_width(cells: &[String]) -> usize {
    let last = cells.iter().rposition(|cell| !cell.is_empty());
    last.map_or(0, |index| index + 1)
}

/// Whether a row is the dashes that sqlcmd and SQL*Plus print below each name.
pub fn is_underline(row: &str, separator: u8, names: &[String]) -> bool {
    let underlines = |(cell, name): (&String, &String)| {
        cell.len() >= name.chars().count() && cell.bytes().all(|byte| byte == b'-')
    };
    row.contains("--")
        && texts(row, separator).is_ok_and(|cells| {
            cells.len() == names.len() && cells.iter().zip(names).all(underlines)
        })
}

/// The names, and the number of columns without a name that follow them.
pub fn named(mut cells: Vec<String>) -> (Vec<String>, usize) {
    let unnamed = cells.drain(used_width(&cells)..).count();
    (cells, unnamed)
}

/// The same for a header row.
pub fn column_names(row: &str, separator: u8) -> Result<(Vec<String>, usize), Fault> {
    const NAME_THEM: &str = "if this row is a title, pass over it with -SKIP; or else name the columns with -COLS, \
         and add -SKIP 1 if they replace a header row";
    if row.split('\r').skip(1).any(|rest| !rest.starts_with('\n')) {
        return Err(carriage_returns_only());
    }
    let cells = texts(row, separator).map_err(|(index, bad)| {
        Fault::new(format!("column {} of the header row: {bad}", index + 1))
            .fix("pass over a title with -SKIP, or state the separator with -SEP")
    })?;
    let (names, unnamed) = named(cells);
    if names.first().is_some_and(|name| is_datum(name)) {
        return Err(Fault::new(
            "the first row starts with a number or a date, so it seems to be a record and no header",
        )
        .fix(NAME_THEM));
    }
    let mut numbers = HashMap::new();
    for (number, name) in (1..).zip(&names) {
        let problem = match numbers.insert(name, number) {
            _ if name.is_empty() => format!("column {number} of the header row has no name"),
            Some(first) => format!(
                "columns {first} and {number} of the header row have the same name, a duplicate"
            ),
            None => continue,
        };
        return Err(Fault::new(problem).fix(NAME_THEM));
    }
    Ok((names, unnamed))
}
