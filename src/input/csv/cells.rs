//! Divides one decoded row into cells.

use std::ops::Range;

use memchr::memchr;

use super::MAX_COLUMNS;

#[derive(Clone, Debug)]
pub struct Cell {
    /// Without the quotes around it.
    pub range: Range<usize>,
    pub has_doubled_quotes: bool,
}

impl Cell {
    pub fn append_text(&self, row: &str, text: &mut String) {
        let content = &row[self.range.clone()];
        if !self.has_doubled_quotes {
            return text.push_str(content);
        }
        for (index, piece) in content.split("\"\"").enumerate() {
            if index > 0 {
                text.push('"');
            }
            text.push_str(piece);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadCell {
    #[error("its quote is not closed")]
    Unclosed,
    #[error("text follows its closing quote; a quote inside a quoted cell is written twice")]
    TextAfterQuote,
    #[error("a row may have at most {MAX_COLUMNS} cells")]
    TooMany,
}

/// A quote counts only at the start of a cell. If `spaced`, a blank after a separator is part of it.
/// After an error `cells` holds those before the bad one.
#[inline]
pub fn split(row: &str, separator: u8, spaced: bool, cells: &mut Vec<Cell>) -> Result<(), BadCell> {
    cells.clear();
    let row = row.as_bytes();
    let mut start = 0;
    while cells.len() < MAX_COLUMNS {
        let (cell, end) = if row.get(start) == Some(&b'"') {
            let cell = quoted_cell(row, start + 1)?;
            let end = cell.range.end + 1;
            if row.get(end).is_some_and(|&next| next != separator) {
                return Err(BadCell::TextAfterQuote);
            }
            (cell, end)
        } else {
            let end = start + cell_length(&row[start..], separator);
            let cell = Cell {
                range: start..end,
                has_doubled_quotes: false,
            };
            (cell, end)
        };
        cells.push(cell);
        if end == row.len() {
            return Ok(());
        }
        start = end + 1 + usize::from(spaced && row.get(end + 1) == Some(&b' '));
    }
    Err(BadCell::TooMany)
}

/// Most cells end within a word or two, where a call of `memchr` costs more than it saves.
#[inline]
fn cell_length(rest: &[u8], separator: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = rest.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(word) ^ (ONES * u64::from(separator));
        let zeros = differences.wrapping_sub(ONES) & !differences & (ONES * 0x80);
        if zeros != 0 {
            return index * 8 + zeros.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| byte != separator).count()
}

#[inline]
fn quoted_cell(row: &[u8], start: usize) -> Result<Cell, BadCell> {
    let mut from = start;
    loop {
        let quote = from + memchr(b'"', &row[from..]).ok_or(BadCell::Unclosed)?;
        if row.get(quote + 1) != Some(&b'"') {
            return Ok(Cell {
                range: start..quote,
                has_doubled_quotes: from != start,
            });
        }
        from = quote + 2;
    }
}
