//! Reads what stands before the first record of a CSV file.

use super::{first_row, header};
use crate::input::block::Frame;
use crate::input::buffer::BLOCK_SIZE;
use crate::input::error::Fault;
use crate::input::framing::{Framer, Quota, Wrapping};
use crate::input::{Charset, CsvSettings, Preamble, Reader};

impl Reader {
    /// The next records, without passing them. A pipe is read only until `awaited` are whole.
    fn look_ahead(&mut self, quota: Quota, awaited: usize) -> Result<(Vec<u8>, Vec<Frame>), Fault> {
        let mut frames = Vec::new();
        loop {
            let (mut bytes, at_end) = (self.buffer.pending().to_vec(), self.buffer.at_end);
            let run = (self.cutter.clone()).cut(&mut bytes, at_end, quota, &mut frames);
            let is_enough = frames.len() >= if bytes.len() < BLOCK_SIZE { awaited } else { 1 };
            if is_enough || at_end || run.fault.is_some() {
                return Ok((bytes, frames));
            }
            self.read_within_limit()?;
        }
    }

    pub(in crate::input) fn announced_separator(
        &mut self,
        preamble: &Preamble,
    ) -> Result<Option<u8>, Fault> {
        let (bytes, frames) = self.look_ahead(Quota::of(1), 1)?;
        let rows = decode_rows(preamble.charset, &bytes, &frames);
        Ok(rows
            .first()
            .and_then(|row| header::announced_separator(row)))
    }

    pub(in crate::input) fn read_header(
        &mut self,
        csv: &CsvSettings,
        mut stated: Option<u8>,
        skipped: u64,
        preamble: &mut Preamble,
    ) -> Result<(), Fault> {
        if let Some(announced) = self.announced_separator(preamble)? {
            self.take(Quota::of(1), |framed| preamble.keep(framed))?;
            stated = stated.or(Some(announced));
        }
        let header_rows = usize::from(csv.columns.is_none());
        let (bytes, frames) = self.look_ahead(Quota::of(header::SAMPLE_ROWS), header_rows + 1)?;
        let mut rows = decode_rows(preamble.charset, &bytes, &frames);
        if matches!(self.cutter.framer, Framer::Fixed(_)) {
            rows.iter_mut()
                .for_each(|row| row.truncate(row.trim_end_matches(' ').len()));
        }
        if csv.columns.is_none()
            && let Some(index) = first_row::header_below_title(&rows, stated)
        {
            let count = self.count_to_skip(frames[index], skipped)?;
            return Err(first_row::title_fault(count));
        }
        let separator = match stated {
            Some(separator) => separator,
            None => header::choose_separator(&rows, csv.columns.as_ref().map(Vec::len))?,
        };
        preamble.separator = separator;
        let deciding = csv.columns.as_ref().map_or(1, |_| header::SAMPLE_ROWS);
        if stated.is_none() && header::has_rival(&rows[..deciding.min(rows.len())], separator) {
            self.announce_to_rejects(&bytes[frames[0].content()], preamble);
        }
        match (&csv.columns, rows.first()) {
            (Some(columns), _) => {
                (preamble.columns, preamble.unnamed_columns) = header::named(columns.clone())
            }
            (None, Some(row)) => {
                (preamble.columns, preamble.unnamed_columns) =
                    header::column_names(row, separator)?;
                preamble.spaced = csv.separator.is_none() && header::is_spaced(row, separator);
                if let Some(doubt) = first_row::doubt(&rows, separator, stated.is_some()) {
                    let fault = doubt.explain(|row| self.count_to_skip(frames[row], skipped))?;
                    preamble.doubt = Some(self.locate(fault, false));
                }
                self.take(Quota::of(1), |framed| preamble.keep(framed))?;
                let names = &preamble.columns;
                if (rows.get(1)).is_some_and(|row| header::is_underline(row, separator, names)) {
                    self.blank += self.take(Quota::of(1), |framed| preamble.keep(framed))?;
                }
            }
            (None, None) if !frames.is_empty() => return Err(undecodable_header(preamble.charset)),
            // This passes the blank rows, or meets the fault that hides the header.
            (None, None) => _ = self.take(Quota::of(1), |_| {})?,
        }
        self.cutter.settle_separator(separator, preamble.spaced);
        Ok(())
    }

    /// Rows that were rejected for their width would speak for the wrong separator.
    fn announce_to_rejects(&self, first_row: &[u8], preamble: &mut Preamble) {
        // A header of several lines could end elsewhere once the separator is stated.
        if let Wrapping::Ended(terminator) = &*self.wrapping
            && terminator.find(first_row, 0).is_none()
        {
            let (mut line, mut framed) = (Vec::new(), Vec::new());
            for &ascii in b"sep=".iter().chain([&preamble.separator]) {
                terminator.alphabet.push(ascii, &mut line);
            }
            terminator.write(&line, &[], &mut framed);
            preamble.keep(&framed);
        }
    }

    /// The `-SKIP` that leads to a record that [`Self::look_ahead`] found.
    fn count_to_skip(&mut self, frame: Frame, skipped: u64) -> Result<u64, Fault> {
        let quota = Quota {
            offset: self.cutter.passed.offset + u64::from(frame.next),
            with_blanks: true,
            ..Quota::of(usize::MAX)
        };
        let before = self.look_ahead(quota, 1)?.1.len().saturating_sub(1) as u64;
        Ok(self.cutter.passed.records + self.blank - skipped + before)
    }
}

/// The text of the records, up to the first that is none in this charset.
fn decode_rows(charset: Charset, bytes: &[u8], frames: &[Frame]) -> Vec<String> {
    let decode = |frame: &Frame| {
        let mut row = String::new();
        let decoded = charset.decode(&bytes[frame.content()], &mut row);
        decoded.ok().map(|()| row)
    };
    frames.iter().map_while(decode).collect()
}

fn undecodable_header(charset: Charset) -> Fault {
    Fault::new(format!("the header row is not {charset} text"))
        .fix("state the charset of the file, as in -SENC windows-1252")
}
