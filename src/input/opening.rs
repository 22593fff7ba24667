//! Opens a file: chooses its framer, and reads what stands before its first record.

use std::sync::Arc;

use super::buffer::Buffer;
use super::csv::SEPARATORS;
use super::error::Fault;
use super::framing::json::{self, Documents, Elements};
use super::framing::variable::{self, VariableRecords};
use super::framing::{
    Alphabet, Blanks, Counted, Cutter, Fixed, Framer, Quota, Rows, Terminator, Whole, Wrapping,
};
use super::{
    Charset, Format, Framing, InputError, InputFile, InputSettings, Preamble, Reader, diagnosis,
};

/// No limit may be higher, because a block's offsets have 31 bits.
const MAX_RECORD_LIMIT: usize = 1 << 30;
const SKIPPED_AT_ONCE: u64 = 4096;

impl Reader {
    /// Reads the byte order mark, the skipped records and the CSV header.
    /// A record above `record_limit` bytes will be an error.
    pub fn open(
        file: &InputFile,
        settings: &InputSettings,
        record_limit: usize,
    ) -> Result<Self, InputError> {
        let buffer = file.open().map_err(|fault| fault.in_file(file.name()))?;
        Self::from_buffer(file, buffer, settings, record_limit.min(MAX_RECORD_LIMIT))
    }

    pub(super) fn from_buffer(
        file: &InputFile,
        buffer: Buffer,
        settings: &InputSettings,
        record_limit: usize,
    ) -> Result<Self, InputError> {
        let (mut reader, mut preamble) = Self::at_start(file, buffer, settings, record_limit)
            .map_err(|fault| fault.in_file(file.name()))?;
        let read = reader.read_preamble(settings, &mut preamble);
        read.map_err(|fault| reader.locate(fault, false))?;
        reader.cutter.passed.records = 0;
        reader.preamble = Arc::new(preamble);
        Ok(reader)
    }

    fn at_start(
        file: &InputFile,
        mut buffer: Buffer,
        settings: &InputSettings,
        record_limit: usize,
    ) -> Result<(Self, Preamble), Fault> {
        buffer.drops_end_mark = diagnosis::may_have_end_mark(settings);
        while !buffer.at_end && diagnosis::may_become_mark(buffer.pending()) {
            buffer.read_more()?;
        }
        let (charset, mark) = diagnosis::read_mark(settings, buffer.pending())?;
        buffer.consume(mark.len());
        diagnosis::check_head(settings, buffer.pending(), buffer.at_end)?;

        let (framer, wrapping) = choose_framer(settings, charset, &mut buffer)?;
        let blanks = match (&settings.format, &framer) {
            (Format::Csv(_), _) => Blanks::EmptyCells(Alphabet::of(charset), SEPARATORS),
            (_, Framer::Documents(_) | Framer::Elements(_)) => Blanks::None,
            (Format::Json | Format::Envelope, _) => Blanks::WhiteSpace(Alphabet::of(charset)),
            (_, Framer::Terminated(_)) => Blanks::Empty,
            _ => Blanks::None,
        };
        let is_empty_whole = settings.framing == Framing::Whole
            && buffer.judge_head(|head, is_all| {
                Ok((is_all || !head.is_empty()).then_some(head.is_empty()))
            })?;
        let mut cutter = Cutter::new(framer, blanks, record_limit, mark);
        cutter.inner_mark = diagnosis::inner_mark(settings, charset);
        let mut preamble = Preamble::default();
        preamble.charset = charset;
        preamble.keep(mark);
        let reader = Self {
            file: file.clone(),
            buffer,
            cutter,
            preamble: Arc::default(),
            has_lines: matches!(&wrapping, Wrapping::Ended(end) | Wrapping::Json(end) if end.is_line_end()),
            wrapping: Arc::new(wrapping),
            blank: is_empty_whole.into(),
            reported: 0,
            stored_ahead: 0,
        };
        Ok((reader, preamble))
    }

    fn read_preamble(
        &mut self,
        settings: &InputSettings,
        preamble: &mut Preamble,
    ) -> Result<(), Fault> {
        let mut separator = None;
        if let Format::Csv(csv) = &settings.format {
            // Excel's line counts for -SKIP, since whoever counts the lines of the file sees it.
            separator = csv.separator.or(self.announced_separator(preamble)?);
            separator.inspect(|&separator| self.cutter.settle_separator(separator, false));
        }
        self.skip(settings.skip, preamble)?;
        match (&settings.format, &self.cutter.framer) {
            (Format::Csv(csv), _) => self.read_header(csv, separator, settings.skip, preamble)?,
            // What was skipped may have been a title above an array.
            (_, &Framer::Documents(Documents { alphabet, .. })) if settings.skip > 0 => {
                self.cutter.framer = json_framer(alphabet, false, &mut self.buffer)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn skip(&mut self, count: u64, preamble: &mut Preamble) -> Result<(), Fault> {
        let mut left = count;
        while left > 0 {
            let quota = Quota {
                with_blanks: true,
                ..Quota::of(left.min(SKIPPED_AT_ONCE) as usize)
            };
            match self.take(quota, |framed| preamble.keep_skipped(framed))? {
                0 => break,
                taken => left -= taken,
            }
        }
        self.blank += count - left;
        Ok(())
    }

    /// Passes over some records, shows each in its framing, and returns their number.
    pub(super) fn take(&mut self, quota: Quota, mut show: impl FnMut(&[u8])) -> Result<u64, Fault> {
        let (mut frames, mut framed) = (Vec::new(), Vec::new());
        let mut size = 1;
        while size > 0 && frames.is_empty() {
            size = self.advance(quota, &mut frames)?;
        }
        for &frame in &frames {
            framed.clear();
            (self.wrapping).write(self.buffer.consumed(size), frame, &mut framed);
            show(&framed);
        }
        Ok(frames.len() as u64)
    }
}

fn choose_framer(
    settings: &InputSettings,
    charset: Charset,
    buffer: &mut Buffer,
) -> Result<(Framer, Wrapping), Fault> {
    let alphabet = Alphabet::of(charset);
    let plan = match &settings.format {
        Format::Copybook(plan) => Some(plan),
        _ => None,
    };
    let terminator = match &settings.framing {
        Framing::Whole => return Ok((Framer::Whole(Whole), Wrapping::Bare)),
        Framing::Fixed(length) => return Ok((Framer::Fixed(Fixed::new(*length)?), Wrapping::Bare)),
        Framing::Copybook => {
            let plan = plan.ok_or_else(|| Fault::of_access("-RECFM CPY needs -CPY"))?;
            return Ok((
                Framer::Counted(Counted(plan.ruler().into())),
                Wrapping::Bare,
            ));
        }
        &Framing::Variable(variable) => {
            let longest = plan.map(|plan| plan.record_length());
            let has_blocks = buffer
                .judge_head(|head, is_all| variable::has_blocks(variable, longest, head, is_all))?;
            let framer = Framer::Variable(VariableRecords::new(variable, longest, has_blocks));
            return Ok((framer, Wrapping::Described(variable)));
        }
        Framing::Lines if matches!(settings.format, Format::Json | Format::Envelope) => {
            let wrapping = Wrapping::Json(Terminator::line_end(alphabet));
            return Ok((json_framer(alphabet, settings.skip > 0, buffer)?, wrapping));
        }
        Framing::Lines if !diagnosis::is_text(settings) => Terminator::line_end(alphabet),
        Framing::Lines => {
            let judge = |head: &[u8], is_all| diagnosis::ends_lines_in_cr(charset, head, is_all);
            match (buffer.judge_head(judge)?, &settings.format) {
                (false, _) => Terminator::line_end(alphabet),
                (true, Format::Csv(_)) => text_delimiter(charset, "\r")?,
                // It may as well be one message with CRs inside, as in HL7.
                (true, _) => return Err(diagnosis::carriage_returns_only()),
            }
        }
        Framing::Delimited(bytes) => Terminator::delimiter(alphabet, bytes)?,
        Framing::DelimitedByText(text) => text_delimiter(charset, text)?,
    };
    let framer = match settings.format {
        Format::Csv(_) => Framer::Rows(Rows {
            terminator: terminator.clone(),
            separators: SEPARATORS,
            spaced: false,
        }),
        _ => Framer::Terminated(terminator.clone()),
    };
    Ok((framer, Wrapping::Ended(terminator)))
}

fn text_delimiter(charset: Charset, text: &str) -> Result<Terminator, Fault> {
    let mut bytes = Vec::new();
    charset.encode(text, &mut bytes).map_err(|_| {
        Fault::of_access(format!("-DLM holds a character that {charset} lacks"))
            .fix("give the delimiter as bytes, as in -DLM \"X'1E'\"")
    })?;
    Terminator::delimiter(Alphabet::of(charset), &bytes)
}

fn json_framer(alphabet: Alphabet, in_title: bool, buffer: &mut Buffer) -> Result<Framer, Fault> {
    let is_array =
        buffer.judge_head(|head, is_all| Ok(json::is_one_array(alphabet, head, is_all)))?;
    Ok(match is_array {
        true => Framer::Elements(Elements::new(alphabet)),
        false => Framer::Documents(Documents::new(alphabet, in_title)),
    })
}
