//! The piece of a source line that an exception quotes: masked, harmless and short.

use std::borrow::Cow;
use std::ops::Range;

use super::secrets::MASK;
use super::source::Span;

const CUT: &str = "...";
/// Room for the line number, the gutter and a `CUT` at each end.
const MARGINS: usize = 14;
const MIN_WINDOW: usize = 24;

/// `text` with every character that could steer a terminal or forge a log line made visible.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.chars().all(|c| visible(c) == c) {
        Cow::Borrowed(text)
    } else {
        text.chars().map(visible).collect()
    }
}

fn visible(c: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match c {
        '\0'..='\x1f' => char::from_u32(CONTROL_PICTURES + u32::from(c)).unwrap_or('?'),
        // C1 controls, and the marks that hide, break or reorder text.
        '\x7f'..='\u{9f}'
        | '\u{200b}'
        | '\u{200e}'..='\u{200f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}'
        | '\u{feff}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

pub(super) struct Excerpt<'a> {
    /// The span that the excerpt was cut for.
    pub place: &'a Span,
    pub text: String,
    /// Byte ranges of `text`. The primary mark has no label.
    pub marks: Vec<(Range<usize>, Option<&'a str>)>,
    /// The bytes of the source that are shown.
    window: Range<usize>,
    /// Where each shown character or mask starts, in the source and in `text`.
    offsets: Vec<(usize, usize)>,
}

impl<'a> Excerpt<'a> {
    /// One excerpt for each span, except that spans in one window share it.
    pub fn gather(
        spans: impl Iterator<Item = (&'a Span, Option<&'a str>)>,
        width: usize,
    ) -> Vec<Self> {
        let mut excerpts: Vec<Self> = Vec::new();
        for (span, label) in spans {
            if let Some(excerpt) = excerpts.iter_mut().find(|each| each.shows(span)) {
                excerpt.mark(span, label);
            } else {
                let mut excerpt = Self::around(span, width);
                excerpt.mark(span, label);
                excerpts.push(excerpt);
            }
        }
        excerpts
    }

    fn around(place: &'a Span, width: usize) -> Self {
        let source = place.source();
        let (_, line) = source.line_at(place.range().start);
        let room = width.saturating_sub(MARGINS).max(MIN_WINDOW);
        let window = window(source.text(), &line, place.range().start, room);
        let mut masks = source.masks().clone();
        masks.retain(|mask| mask.start < window.end && window.start < mask.end);

        let mut text = String::from(if window.start > line.start { CUT } else { "" });
        let mut offsets = Vec::new();
        let mut was_masked = false;
        for (index, c) in source.text()[window.clone()].char_indices() {
            let offset = window.start + index;
            let masked = masks.iter().any(|mask| mask.contains(&offset));
            if !(masked && was_masked) {
                offsets.push((offset, text.len()));
                match c {
                    _ if masked => text.push_str(MASK),
                    '\t' => text.push(' '),
                    _ => text.push(visible(c)),
                }
            }
            was_masked = masked;
        }
        offsets.push((window.end, text.len()));
        if window.end < line.end {
            text.push_str(CUT);
        }
        Self {
            place,
            text,
            marks: Vec::new(),
            window,
            offsets,
        }
    }

    fn shows(&self, span: &Span) -> bool {
        span.source() == self.place.source() && self.window.contains(&span.range().start)
    }

    fn mark(&mut self, span: &Span, label: Option<&'a str>) {
        let Range { start, end } = span.range();
        let last = self.offsets.len() - 1;
        let first = self.offsets.partition_point(|&(at, _)| at <= start);
        let after = self.offsets.partition_point(|&(at, _)| at < end);
        let first = first.saturating_sub(1);
        let range = self.offsets[first].1..self.offsets[after.clamp(first, last)].1;
        self.marks.push((range, label));
    }
}

/// At most `room` characters of `line`, with `focus` in their first half where the line allows.
fn window(text: &str, line: &Range<usize>, focus: usize, room: usize) -> Range<usize> {
    let focus = focus.min(line.end);
    let back = |from: usize, count: usize| {
        let before = text[line.start..from].char_indices().rev().take(count);
        before.last().map_or(from, |(at, _)| line.start + at)
    };
    let start = back(focus, room / 2).min(back(line.end, room));
    let beyond = text[start..line.end].char_indices().nth(room);
    start..beyond.map_or(line.end, |(at, _)| start + at)
}
