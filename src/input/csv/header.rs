//! What the first rows of a CSV file tell: its separator, its columns, and whether a title is in
//! the way. Messages give column numbers, since a row taken for the header may be a record.

use std::collections::{HashMap, HashSet};

use super::cells::{self, BadCell, Cell};
use super::{SEPARATORS, spell_separator};
use crate::input::diagnosis::carriage_returns_only;
use crate::input::error::Fault;

/// How many rows are looked at.
pub const SAMPLE_ROWS: usize = 32;
/// How many of them a title may take.
const TITLE_ROWS: usize = 16;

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

fn texts(row: &str, separator: u8) -> Result<Vec<String>, (usize, BadCell)> {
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
fn width(row: &str, separator: u8) -> usize {
    let mut cells = Vec::new();
    cells::split(row, separator, is_spaced(row, separator), &mut cells).map_or(0, |()| cells.len())
}

fn rows_of_width(rows: &[String], separator: u8, wanted: usize) -> usize {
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
fn used_width(cells: &[String]) -> usize {
    let last = cells.iter().rposition(|cell| !cell.is_empty());
    last.map_or(0, |index| index + 1)
}

fn could_be_names(cells: &[String]) -> bool {
    let mut seen = HashSet::new();
    let is_name = |cell: &String| cell.chars().any(char::is_alphabetic);
    cells.iter().all(|cell| is_name(cell) && seen.insert(cell))
}

fn is_datum(cell: &str) -> bool {
    let is_punctuation = |byte: u8| b"+-.,:/ ".contains(&byte);
    cell.bytes().any(|byte| byte.is_ascii_digit())
        && (cell.bytes()).all(|byte| byte.is_ascii_digit() || is_punctuation(byte))
}

/// The index of a later row that looks like the real header: names only, wider than every row
/// above it, and as wide as most rows below it.
pub fn header_below_title(rows: &[String], stated: Option<u8>) -> Option<usize> {
    let candidates = stated
        .as_ref()
        .map_or(&SEPARATORS[..], std::slice::from_ref);
    let used = |row: &String, separator| texts(row, separator).map_or(1, |all| used_width(&all));
    let own = stated.or_else(|| choose_separator(rows, None).ok())?;
    let first = used(rows.first()?, own);
    if first > 1 && rows.get(1).is_some_and(|row| used(row, own) == first) {
        let is_usual = |row: &&String| used(row, own) <= first;
        if rows.iter().filter(is_usual).count() * 2 >= rows.len() {
            return None;
        }
    }
    let own_rows = rows_of_width(&rows[1..], own, width(&rows[0], own));
    let is_header = |index: usize, separator: u8| {
        let Ok(cells) = texts(&rows[index], separator) else {
            return false;
        };
        let (above, below) = (&rows[..index], &rows[index + 1..]);
        let named = used_width(&cells);
        // Cells that are lists of their own, such as a|b|c, do not make another separator right.
        let is_rival = separator != own && first > 1 && own_rows * 2 >= rows.len();
        !is_rival
            && could_be_names(&cells[..named])
            && above.iter().all(|row| used(row, separator) < named)
            && (first == 1 || !below.is_empty())
            && rows_of_width(below, separator, cells.len()) * 2 > below.len().saturating_sub(1)
    };
    (1..rows.len().min(TITLE_ROWS))
        .find(|&index| candidates.iter().any(|&one| is_header(index, one)))
}

pub fn title_fault(rows_above: u64) -> Fault {
    Fault::new("a title seems to stand above the header row, since later rows have more columns")
        .fix(format!(
            "pass over it with -SKIP {rows_above}; if the first row is the header, \
             state the separator with -SEP and quote the cells that hold it"
        ))
}

/// The names, and the number of columns without a name that follow them.
pub fn column_names(row: &str, separator: u8) -> Result<(Vec<String>, usize), Fault> {
    const NAME_THEM: &str = "if this row is a title, pass over it with -SKIP; or else name the columns with -COLS, \
         and add -SKIP 1 if they replace a header row";
    if row.split('\r').skip(1).any(|rest| !rest.starts_with('\n')) {
        return Err(carriage_returns_only());
    }
    let mut names = texts(row, separator).map_err(|(index, bad)| {
        Fault::new(format!("column {} of the header row: {bad}", index + 1))
            .fix("pass over a title with -SKIP, or state the separator with -SEP")
    })?;
    let unnamed = names.len() - used_width(&names);
    names.truncate(names.len() - unnamed);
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
