//! Signs that the first row is no header, but a title or a record.

use std::collections::HashSet;

use super::SEPARATORS;
use super::header::{choose_separator, is_spaced, rows_of_width, texts, used_width, width};
use crate::input::error::Fault;

/// How many rows a title may take.
const TITLE_ROWS: usize = 16;

/// What the first row may be, though it would do as a header.
pub enum Doubt {
    /// With the index of the row that looks like the header.
    Title(usize),
    /// With the index of the column that shows it.
    Record(usize),
    /// Several names, with a character between them that was not taken for a separator.
    Undivided,
}

fn could_be_names(cells: &[String]) -> bool {
    let mut seen = HashSet::new();
    let is_name = |cell: &String| cell.chars().any(char::is_alphabetic);
    cells.iter().all(|cell| is_name(cell) && seen.insert(cell))
}

pub fn is_null_word(cell: &str) -> bool {
    ["null", "n/a", "na", "nan", "none", "\\n"].contains(&cell.to_lowercase().as_str())
}

/// A number or a date.
pub fn is_datum(cell: &str) -> bool {
    let is_punctuation = |one: char| "+-.,:/ %$€£".contains(one);
    cell.contains(|one: char| one.is_ascii_digit())
        && (cell.chars()).all(|one| one.is_ascii_digit() || is_punctuation(one))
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

/// Weaker signs than those of [`header_below_title`], which a bad first record can give too.
pub fn doubt(rows: &[String], separator: u8, is_stated: bool) -> Option<Doubt> {
    let (first, below) = rows.split_first()?;
    // Joined exports repeat their header. A single column proves too little.
    let repeats = |row: &String| row.eq_ignore_ascii_case(first) && width(row, separator) > 1;
    let cells = |row: &String| texts(row, separator).ok().filter(|_| !repeats(row));
    let mut table = vec![texts(first, separator).ok()?];
    table.extend(below.iter().map(|row| cells(row).unwrap_or_default()));

    let divides_all = |&other: &u8| {
        let wanted = below.first().map_or(0, |row| width(row, other));
        wanted > 1 && rows_of_width(below, other, wanted) == below.len()
    };
    if table[0].len() == 1 && !is_stated && SEPARATORS.iter().any(divides_all) {
        return Some(Doubt::Title(1));
    }
    let is_in_every_row = |one: char| {
        let count = |row: &Vec<String>| row.concat().matches(one).count();
        count(&table[0]) > 0 && table.iter().all(|row| count(row) == count(&table[0]))
    };
    // A spreadsheet saves with the separator of its country, whatever the job states.
    let unusual = if is_stated { "" } else { ":~^\x01\x1f" };
    let mut others = SEPARATORS
        .map(char::from)
        .into_iter()
        .chain(unusual.chars());
    if table[0].len() == 1 && others.any(is_in_every_row) {
        return Some(Doubt::Undivided);
    }
    // A sentence has a blank after its commas, and a header has not.
    if is_spaced(first, separator)
        && !below.iter().any(|row| is_spaced(row, separator))
        && (table.get(1)).is_some_and(|row| !row.is_empty() && could_be_names(row))
    {
        return Some(Doubt::Title(1));
    }
    let header = (1..table.len().min(TITLE_ROWS)).find(|&index| heads_the_rest(&table, index));
    (header.map(Doubt::Title)).or_else(|| column_of_data(&table).map(Doubt::Record))
}

pub fn filled_cells(rows: &[Vec<String>], column: usize) -> Vec<&str> {
    let cells = rows.iter().filter_map(|row| row.get(column));
    (cells.map(String::as_str).filter(|cell| !cell.is_empty())).collect()
}

/// Whether a row of names stands where the width of the rows changes, or where numbers begin.
fn heads_the_rest(table: &[Vec<String>], index: usize) -> bool {
    let (above, row, below) = (&table[..index], &table[index], &table[index + 1..]);
    let names = &row[..used_width(row)];
    let is_as_wide = |other: &&Vec<String>| other.len() == row.len();
    let heads_data = |column| {
        let data = filled_cells(below, column);
        // The last may be a trailer.
        let body = &data[..data.len() - usize::from(data.len() > 1)];
        !body.is_empty()
            && body.iter().all(|cell| is_datum(cell))
            && !filled_cells(&above[1..], column).into_iter().any(is_datum)
    };
    could_be_names(names)
        && !names.iter().any(|name| is_null_word(name))
        && below.iter().filter(is_as_wide).count() * 2 > below.len()
        && (!above.iter().any(|other| is_as_wide(&other)) || (0..names.len()).any(heads_data))
}

/// The column whose first cell is a number or a date, comes again, or is of one kind with most below.
/// Several years or dates above other things are names, as in a table of sales by year.
fn column_of_data(table: &[Vec<String>]) -> Option<usize> {
    let mut periods = Vec::new();
    for (column, name) in table[0].iter().enumerate() {
        let (own, below) = (kind(name), filled_cells(&table[1..], column));
        let is_like_most = below.iter().filter(|cell| kind(cell) == own).count() * 2 > below.len();
        if is_like_most || own == Kind::Number || below.contains(&name.as_str()) {
            return Some(column);
        }
        periods.extend(is_datum(name).then_some(column));
    }
    periods.pop().filter(|_| periods.is_empty())
}

#[derive(PartialEq)]
enum Kind {
    Year,
    Number,
    Truth,
    Address,
    Hex,
    /// The text with one zero for each run of digits, as `A-0` for `A-100`.
    Pattern(String),
}

fn kind(cell: &str) -> Kind {
    let is_hex = |one: char| one.is_ascii_hexdigit() || one == '-';
    match cell.to_lowercase().as_str() {
        year if matches!(year.parse(), Ok(1900..2100)) => Kind::Year,
        number if is_datum(number) && number.replace(',', ".").parse::<f64>().is_ok() => {
            Kind::Number
        }
        "true" | "false" => Kind::Truth,
        address if address.contains("://") || (address.contains('@') && address.contains('.')) => {
            Kind::Address
        }
        hex if hex.len() >= 16 && hex.chars().all(is_hex) => Kind::Hex,
        _ => {
            let digitless = cell
                .chars()
                .map(|one| if one.is_numeric() { '0' } else { one });
            let mut pattern: Vec<char> = digitless.collect();
            pattern.dedup_by(|one, other| (*one, *other) == ('0', '0'));
            Kind::Pattern(pattern.into_iter().collect())
        }
    }
}

impl Doubt {
    pub fn explain(
        self,
        count_to_skip: impl FnOnce(usize) -> Result<u64, Fault>,
    ) -> Result<Fault, Fault> {
        let (problem, fix) = match self {
            Self::Title(row) => (
                "may be a title, since a later row looks like the header".to_owned(),
                format!("pass over it with -SKIP {}", count_to_skip(row)?),
            ),
            Self::Record(column) => (
                format!(
                    "may be a record, since its column {} looks like data",
                    column + 1
                ),
                "name the columns with -COLS, or pass over a title with -SKIP".to_owned(),
            ),
            Self::Undivided => (
                "is one column, but seems to hold several".to_owned(),
                "state its separator with -SEP, or remove quotes around whole rows".to_owned(),
            ),
        };
        Ok(Fault::new(format!("the first row {problem}")).fix(format!(
            "{fix}; if it is the right header, refer to one of its columns, \
             or repeat its names in -COLS and add 1 to -SKIP"
        )))
    }
}
