//! Where a document of several lines ends, be it sound or broken.

use super::{SEQUENCE_MARK, Text, is_blank};

/// A document that is this deep at a line end counts as broken. It is above what the parser takes,
/// and bounds how often a line is scanned again.
const MAX_OPEN_DEPTH: usize = 256;
/// How far a broken document without indentation is followed, to see whether its brackets close.
const DOUBTFUL_BYTES: usize = 256 << 10;

impl Text<'_> {
    /// The size of the piece for the object or array at `start`.
    ///
    /// One that is broken ends before the next line that starts a document, so that it swallows
    /// no sound one, and none of its inner objects is taken for a record.
    pub(super) fn document_size(self, start: usize) -> Option<usize> {
        let opens_alone = self.at(self.skip_blanks(self.after(start))) == Some(b'\n');
        let (mut offset, mut depth, mut last) = (start, 0_usize, b'[');
        let mut lines = LaterLines::default();
        while let Some(character) = self.at(offset) {
            match character {
                b'"' => {
                    let Some(end) = self.string_end(offset) else {
                        break;
                    };
                    if self.at(end) == Some(b'\n') {
                        (offset, lines.is_broken) = (end, true);
                        continue;
                    }
                    offset = end;
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => {
                    return match lines.last {
                        None => self.size_after_closing(self.after(offset)),
                        Some((indent, first)) => {
                            let is_in_place = indent <= start && first == offset;
                            self.size_after_last_line(start, offset, is_in_place)
                        }
                    };
                }
                b'}' | b']' => {
                    depth -= 1;
                    lines.next_document.take_if(|next| depth < next.depth);
                }
                b',' if lines.next_document.is_some_and(|next| next.depth == depth) => {
                    // What looked like a document is an element of a list.
                    (lines.next_document, lines.has_list) = (None, true);
                }
                b'\n' => {
                    let line = self.after(offset);
                    offset = self.skip_blanks(line);
                    let first = match self.at(offset) {
                        Some(b'\n') | None => continue,
                        Some(first) => first,
                    };
                    let is_marked = self.at(line) == Some(SEQUENCE_MARK);
                    let is_outermost = offset - line <= start || is_marked;
                    let may_start = match first {
                        b'{' | b'[' => !(lines.has_list && last == b','),
                        b'}' | b']' => false,
                        _ => !opens_alone && !self.starts_member(offset)?,
                    };
                    if lines.last.is_none() {
                        lines.is_laid_out = matches!(last, b'{' | b'[') || first == b'"';
                    }
                    lines.last = Some((offset - line, offset));
                    lines.is_indented |= !is_outermost;
                    if is_outermost && may_start {
                        lines.next_document.get_or_insert(Candidate { line, depth });
                    }
                    let is_hopeless = depth > MAX_OPEN_DEPTH || is_marked;
                    lines.is_broken |= is_hopeless || !may_follow(last, first);
                    if let Some(next) = lines.next_document
                        && lines.is_broken
                        && (is_hopeless || !lines.may_go_on() || line - next.line > DOUBTFUL_BYTES)
                    {
                        return Some(next.line);
                    }
                    continue;
                }
                _ => {}
            }
            if !is_blank(character) {
                last = character;
            }
            offset = self.after(offset);
        }
        (self.end()).map(|end| lines.next_document.map_or(end, |next| next.line))
    }

    /// A closed document takes the rest of its line with it, unless another starts there.
    fn size_after_closing(self, end: usize) -> Option<usize> {
        let next = self.skip_blanks(end);
        match self.at(next) {
            Some(b'{' | b'[') => Some(end),
            _ => self.after_line(next),
        }
    }

    /// A document of several lines may have closed early, for a bracket too many or one too few.
    /// It has if members or brackets follow. A bracket in its usual place is trusted, so that a
    /// pipe is not kept waiting for the next line.
    fn size_after_last_line(
        self,
        start: usize,
        bracket: usize,
        is_in_place: bool,
    ) -> Option<usize> {
        let mut next = self.skip_blanks(self.after(bracket));
        while !is_in_place && self.at(next) == Some(b'\n') {
            next = self.skip_blanks(self.after(next));
        }
        let goes_on = match self.at(next) {
            Some(b',' | b'}' | b']') => true,
            Some(_) => self.starts_member(next)?,
            None => self.end().map(|_| false)?,
        };
        match goes_on {
            true => self.size_of_remains(next, start),
            false => self.size_after_closing(self.after(bracket)),
        }
    }

    /// Whether `"name":` stands at `offset`, which no document starts with.
    pub(super) fn starts_member(self, offset: usize) -> Option<bool> {
        if self.at(offset) != Some(b'"') {
            return Some(false);
        }
        let next = self.string_end(offset).and_then(|end| match self.at(end) {
            Some(b'"') => self.at(self.skip_blanks(self.after(end))),
            line_end => line_end,
        });
        (next.map(|next| next == b':')).or(self.at_end.then_some(false))
    }

    /// What is left of a broken document reaches to a line that opens one within `indent` bytes.
    pub(super) fn size_of_remains(self, mut offset: usize, indent: usize) -> Option<usize> {
        loop {
            let line = self.after_line(offset)?;
            offset = self.skip_blanks(line);
            let is_outermost = offset - line <= indent || self.at(line) == Some(SEQUENCE_MARK);
            match self.at(offset) {
                Some(b'{' | b'[') if is_outermost => return Some(line),
                None => return self.end(),
                _ => {}
            }
        }
    }
}

/// What the lines after a document's first have shown.
#[derive(Default)]
struct LaterLines {
    /// The indentation of the latest line, and the place of its first character.
    last: Option<(usize, usize)>,
    is_broken: bool,
    /// The first line end stands where a document of several lines has it.
    is_laid_out: bool,
    is_indented: bool,
    /// A list has its elements at the start of their lines.
    has_list: bool,
    next_document: Option<Candidate>,
}

/// A line that may start the next document, and the brackets that are open before it.
#[derive(Clone, Copy)]
struct Candidate {
    line: usize,
    depth: usize,
}

impl LaterLines {
    /// Without indentation, only brackets further on tell an inner object from the next document.
    fn may_go_on(&self) -> bool {
        (self.is_laid_out || self.has_list) && !self.is_indented
    }
}

fn may_follow(last: u8, next: u8) -> bool {
    match next {
        b',' | b':' | b']' | b'}' => true,
        b'{' | b'[' => matches!(last, b'[' | b':' | b','),
        _ => matches!(last, b'[' | b'{' | b':' | b','),
    }
}
