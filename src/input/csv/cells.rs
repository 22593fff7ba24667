//! Divides one decoded row into cells.

use std::ops::Range;

use super::MAX_COLUMNS;

#[derive(Clone, Debug)]
pub struct Cell {
    /// Without the quotes around it.
    pub range: Range<usize>,
    pub has_doubled_quotes: bool,
}

impl Cell {
    /// Its range in a text in which the row begins at `start`.
    #[inline]
    pub fn range_from(&self, start: usize) -> Range<usize> {
        start + self.range.start..start + self.range.end
    }

    pub fn append_text(&self, row: &str, text: &mut String) {
        let Range { mut start, end } = self.range;
        while self.has_doubled_quotes
            && let quote = find(row.as_bytes(), start, b'"')
            && quote < end
        {
            text.push_str(&row[start..=quote]);
            start = quote + 2;
        }
        text.push_str(&row[start..end]);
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
pub fn split(row: &str, separator: u8, spaced: bool, cells: &mut Vec<Cell>) -> Result<(), BadCell> {
    cells.clear();
    let row = row.as_bytes();
    let mut start = 0;
    while cells.len() < MAX_COLUMNS {
        let end;
        if row.get(start) == Some(&b'"') {
            let cell = quoted_cell(row, start + 1)?;
            end = cell.range.end + 1;
            if row.get(end).is_some_and(|&next| next != separator) {
                return Err(BadCell::TextAfterQuote);
            }
            cells.push(cell);
        } else {
            end = find(row, start, separator);
            cells.push(Cell {
                range: start..end,
                has_doubled_quotes: false,
            });
        }
        if end >= row.len() {
            return Ok(());
        }
        start = end + 1 + usize::from(spaced && row.get(end + 1) == Some(&b' '));
    }
    Err(BadCell::TooMany)
}

/// The next place of the byte, or the end of the row. Most cells end within a word or two, where a
/// call of `memchr` costs more than it saves.
#[inline(always)]
fn find(row: &[u8], mut from: usize, byte: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let differences = |word: [u8; 8]| u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
    let zeros = |word: u64| word.wrapping_sub(ONES) & !word & (ONES * 0x80);
    let mut rest = &row[from..];
    while let Some((&word, further)) = rest.split_first_chunk() {
        match zeros(differences(word)) {
            0 => (from, rest) = (from + 8, further),
            found => return from + found.trailing_zeros() as usize / 8,
        }
    }
    let Some(&last) = row.last_chunk() else {
        return from + rest.iter().take_while(|&&other| other != byte).count();
    };
    // The zeros that come in look like the byte, just behind the row.
    let rest = differences(last).unbounded_shr(8 * (8 - rest.len() as u32));
    from + zeros(rest).trailing_zeros() as usize / 8
}

#[inline]
fn quoted_cell(row: &[u8], start: usize) -> Result<Cell, BadCell> {
    let mut from = start;
    loop {
        let quote = find(row, from, b'"');
        if quote == row.len() {
            return Err(BadCell::Unclosed);
        }
        if row.get(quote + 1) != Some(&b'"') {
            return Ok(Cell {
                range: start..quote,
                has_doubled_quotes: from != start,
            });
        }
        from = quote + 2;
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::properties(300))]

    #[test]
    fn a_byte_is_found_from_any_place(row in "[aé+\0-]{0,12},?[a,é-]{0,12}") {
        let row = row.as_bytes();
        for from in 0..=row.len() {
            let found = memchr::memchr(b',', &row[from..]).map(|length| from + length);
            assert_eq!(find(row, from, b','), found.unwrap_or(row.len()));
        }
    }
}
