//! Reads what stands before the first record of a CSV file.

use super::{Layout, SEPARATORS, first_row, header};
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

    /// The first rows, with their text.
    fn sample(
        &mut self,
        csv: &CsvSettings,
        charset: Charset,
    ) -> Result<(Vec<Frame>, Vec<String>), Fault> {
        let awaited = 1 + usize::from(csv.columns.is_none());
        let (bytes, frames) = self.look_ahead(Quota::of(header::SAMPLE_ROWS), awaited)?;
        let mut rows = decode_rows(charset, &bytes, &frames);
        if matches!(self.cutter.framer, Framer::Fixed(_)) {
            for row in &mut rows {
                row.truncate(row.trim_end_matches(' ').len());
            }
        }
        Ok((frames, rows))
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
        let (frames, rows) = self.sample(csv, preamble.charset)?;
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
        // The header must end at the same place whether the separator is found or stated.
        self.cutter.settle_quotes(separator, false);
        match &csv.columns {
            Some(columns) => {
                (preamble.columns, preamble.unnamed_columns) = header::named(columns.clone());
                if stated.is_none() && columns.len() > 1 {
                    self.announce_to_rejects(preamble);
                }
            }
            None => self.read_names(csv, stated.is_some(), skipped, preamble)?,
        }
        self.cutter.settle_separator(separator, preamble.spaced);
        Ok(())
    }

    fn read_names(
        &mut self,
        csv: &CsvSettings,
        is_stated: bool,
        skipped: u64,
        preamble: &mut Preamble,
    ) -> Result<(), Fault> {
        let separator = preamble.separator;
        let (frames, rows) = self.sample(csv, preamble.charset)?;
        let Some((row, mut below)) = rows.split_first() else {
            return match frames.is_empty() {
                // This passes the blank rows, or meets the fault that hides the header.
                true => self.take(Quota::of(1), |_| {}).map(drop),
                false => Err(undecodable_header(preamble.charset)),
            };
        };
        (preamble.columns, preamble.unnamed_columns) = header::column_names(row, separator)?;
        preamble.spaced = csv.separator.is_none() && header::is_spaced(row, separator);
        if let Some(doubt) = first_row::doubt(&rows, separator, is_stated) {
            let fault = doubt.explain(|row| self.count_to_skip(frames[row], skipped))?;
            preamble.doubt = Some(self.locate(fault, false));
        }
        let is_rival = |byte| byte != separator && SEPARATORS.contains(&byte);
        if !is_stated && row.bytes().any(is_rival) {
            self.announce_to_rejects(preamble);
        }
        self.take(Quota::of(1), |framed| preamble.keep(framed))?;
        if let [second, rest @ ..] = below
            && header::is_underline(second, separator, &preamble.columns)
        {
            self.blank += self.take(Quota::of(1), |framed| preamble.keep(framed))?;
            below = rest;
        }
        preamble.layout = Layout::of(below, separator, preamble.columns.len());
        Ok(())
    }

    /// Unless the header alone shows the separator, rejected rows could speak for another one.
    fn announce_to_rejects(&self, preamble: &mut Preamble) {
        if let Wrapping::Ended(terminator) = &*self.wrapping {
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
