//! Where a document ends, be it sound or broken. `None` always asks for more bytes.

use super::{SEQUENCE_MARK, Text, is_blank};

/// A document that is this deep at a line end counts as broken. It is above what the parser takes,
/// and bounds how often a line is scanned again.
const MAX_OPEN_DEPTH: usize = 256;
/// How far what may be the next documents is followed, to see whether it ends like a list.
const DOUBTFUL_DOCUMENTS: usize = 64;
const DOUBTFUL_BYTES: usize = 256 << 10;
/// The token for a string that a line end breaks.
const OPEN_STRING: u8 = 0;

pub(super) enum Extent {
    /// A value that stands apart from what follows, with the size of its piece.
    Apart(usize),
    /// Or a plain value behind a sequence mark, which only the next mark shows to be whole.
    Broken,
}

impl Text<'_> {
    /// Of the piece whose first character is at `start`.
    pub(super) fn extent(self, start: usize) -> Option<Extent> {
        match self.at(start) {
            Some(b'{' | b'[') => self.extent_in_brackets(start),
            None | Some(b'\n') => self.after_line(start).map(Extent::Apart),
            Some(_) if self.is_marked(0) => Some(Extent::Broken),
            Some(_) => {
                let end = self.trim_end(start, self.after_line(start)?);
                let last = self.alphabet.before(self.bytes, end);
                match self.continues(start)? || matches!(last, Some(b',' | b'{' | b'[')) {
                    true => Some(Extent::Broken),
                    false => self.extent_after(end, start == 0),
                }
            }
        }
    }

    fn extent_in_brackets(self, start: usize) -> Option<Extent> {
        let (mut offset, mut depth, mut last, mut line) = (start, 0_usize, b'[', 0);
        while let Some((token, next)) = self.token(offset) {
            match token {
                OPEN_STRING => return Some(Extent::Broken),
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth > 1 => depth -= 1,
                b'}' | b']' => {
                    let is_in_place = start == self.after_marks() && (line == 0 || line == offset);
                    return self.extent_after(next, is_in_place);
                }
                b'\n' => {
                    (line, offset) = (next, self.skip_blanks(next));
                    let fits = self.at(offset).is_none_or(|first| may_follow(last, first));
                    if !fits || depth > MAX_OPEN_DEPTH || self.is_marked(line) {
                        return Some(Extent::Broken);
                    }
                    continue;
                }
                _ => {}
            }
            if !is_blank(token) {
                last = token;
            }
            offset = next;
        }
        self.end().map(|_| Extent::Broken)
    }

    /// A value is only a part of a document if members or brackets follow it. One that ends in its
    /// usual place is trusted, so that a pipe is not kept waiting for the next line.
    fn extent_after(self, end: usize, is_in_place: bool) -> Option<Extent> {
        let next = self.skip_blanks(end);
        let size = match self.at(next) {
            Some(b'{' | b'[') => return Some(Extent::Apart(next)),
            Some(b'\n') | None => self.after_line(next)?,
            Some(_) => return Some(Extent::Broken),
        };
        let mut line = size;
        while !is_in_place && !self.is_marked(line) {
            match self.skip_blanks(line) {
                first if self.at(first) == Some(b'\n') => line = self.after(first),
                first if self.continues(first)? => return Some(Extent::Broken),
                _ => break,
            }
        }
        Some(Extent::Apart(size))
    }

    /// In a JSON text sequence, the marks tell where a document ends.
    pub(super) fn size_to_next_mark(self) -> Option<usize> {
        let mut line = 0;
        loop {
            line = self.after_line(line)?;
            match self.at(line) {
                Some(SEQUENCE_MARK) => return Some(line),
                Some(_) => {}
                None => return self.end(),
            }
        }
    }

    /// What is broken reaches to the next line that starts a document, so that it swallows no sound
    /// one, and none of its inner values is taken for a record.
    pub(super) fn size_of_broken(self, start: usize) -> Option<usize> {
        let mut outermost = start;
        let (mut is_laid_out, mut is_indented) = (false, outermost > 0);
        let (mut offset, mut has_list) = (start, false);
        loop {
            let line = self.after_line(offset)?;
            let last = (self.alphabet).before(self.bytes, self.trim_end(offset, line));
            is_laid_out |= matches!(last, Some(b'{' | b'['));
            offset = self.skip_blanks(line);
            match self.at(offset) {
                _ if self.is_marked(line) => return Some(line),
                None => return self.end(),
                Some(b'\n') => {}
                _ if offset - line > outermost => is_indented = true,
                Some(b'{' | b'[') if has_list && last == Some(b',') => {}
                Some(b'{' | b'[') => {
                    let is_doubtful = offset > line || (is_laid_out && !is_indented);
                    match self.stray_punctuation(offset, is_doubtful)? {
                        Some(stray) => (offset, is_laid_out, has_list) = (stray, true, true),
                        None => return Some(line),
                    }
                }
                Some(first) if first.is_ascii_alphabetic() && !is_laid_out => return Some(line),
                Some(_) => outermost = offset - line,
            }
        }
    }

    /// The comma or bracket which shows that the values from `start` on lie inside a document.
    /// It is looked for in the first line, or further on where no indentation tells.
    pub(super) fn stray_punctuation(
        self,
        start: usize,
        is_doubtful: bool,
    ) -> Option<Option<usize>> {
        let (mut offset, mut depth, mut documents) = (start, 0_usize, 0);
        while let Some((token, next)) = self.token(offset) {
            match token {
                b',' | b'}' | b']' if depth == 0 => return Some(Some(offset)),
                b'{' | b'[' => {
                    documents += usize::from(depth == 0);
                    depth += 1;
                }
                b'}' | b']' => depth -= 1,
                b'\n' => {
                    let is_far = documents > DOUBTFUL_DOCUMENTS || next - start > DOUBTFUL_BYTES;
                    if !is_doubtful || is_far || depth > MAX_OPEN_DEPTH || self.is_marked(next) {
                        return Some(None);
                    }
                }
                _ => {}
            }
            offset = next;
        }
        self.end().map(|_| None)
    }

    /// The character at `offset` and the offset after it, where a string counts as one character.
    #[inline]
    fn token(self, offset: usize) -> Option<(u8, usize)> {
        match self.at(offset)? {
            b'"' => self.string_end(offset).map(|end| match self.at(end) {
                Some(b'"') => (b'"', self.after(end)),
                _ => (OPEN_STRING, end),
            }),
            character => Some((character, self.after(offset))),
        }
    }

    /// Whether no value can start at `offset`, because punctuation or `"name":` stands there.
    pub(super) fn continues(self, offset: usize) -> Option<bool> {
        let next = match self.token(offset) {
            Some((b'"', end)) => self.at(self.skip_blanks(end)),
            Some((token, _)) => return Some(matches!(token, b',' | b':' | b'}' | b']')),
            None => None,
        };
        (next.map(|next| next == b':')).or(self.end().map(|_| false))
    }

    pub(super) fn is_marked(self, line: usize) -> bool {
        self.at(line) == Some(SEQUENCE_MARK)
    }

    pub(super) fn after_marks(self) -> usize {
        let mut offset = 0;
        while self.is_marked(offset) {
            offset = self.after(offset);
        }
        offset
    }
}

fn may_follow(last: u8, next: u8) -> bool {
    match next {
        b'\n' | b',' | b':' | b']' | b'}' => true,
        b'{' | b'[' => matches!(last, b'[' | b':' | b','),
        _ => matches!(last, b'[' | b'{' | b':' | b','),
    }
}
