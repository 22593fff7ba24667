//! Variable records: behind descriptor words, perhaps in blocks, perhaps in segments.

use std::borrow::Cow;
use std::ops::Range;

use super::descriptor::{Segment, WORD, Walk, word_at};
use super::{Cutting, Kind, Piece};
use crate::input::error::Fault;
use crate::input::{Descriptor, Variable, VariableFormat};

/// How many words at the start of a file tell whether it has blocks.
const SAMPLE_WORDS: usize = 16;
/// Neither a record nor a plain block of z/OS is longer.
pub const LONGEST_SEGMENT: usize = 32_752;

#[derive(Clone, Debug)]
pub struct VariableRecords {
    settings: Variable,
    has_blocks: bool,
    /// What a copybook allows.
    longest_record: Option<usize>,
    left_in_block: usize,
    /// Of the last piece.
    segments: Vec<Range<usize>>,
}

impl VariableRecords {
    pub fn new(settings: Variable, longest_record: Option<usize>, has_blocks: bool) -> Self {
        Self {
            settings,
            has_blocks,
            longest_record,
            left_in_block: 0,
            segments: Vec::new(),
        }
    }

    fn block_length(&self, word: [u8; WORD]) -> Result<usize, Fault> {
        let length = self.settings.descriptor.read_block(word);
        length.ok_or_else(|| no_descriptor("block", self.settings.descriptor))
    }

    /// The content behind the word at `offset`, which it takes from `left_in_block`.
    #[inline]
    fn segment(
        &self,
        word: [u8; WORD],
        offset: usize,
        left_in_block: &mut usize,
    ) -> Result<(Range<usize>, Segment), Fault> {
        let descriptor = self.settings.descriptor;
        let (length, segment) =
            (descriptor.read(word)).ok_or_else(|| no_descriptor("record", descriptor))?;
        if self.has_blocks {
            *left_in_block = (left_in_block.checked_sub(WORD + length))
                .ok_or_else(|| overrun(WORD + length, *left_in_block))?;
        }
        Ok((offset + WORD..offset + WORD + length, segment))
    }

    /// Collects the segments after the first, and returns the end of the last.
    fn follow(&mut self, bytes: &[u8], left: &mut usize) -> Result<Option<usize>, Fault> {
        let mut offset = self.segments[0].end;
        while let Some(word) = word_at(bytes, offset) {
            if self.has_blocks && *left == 0 {
                *left = self.block_length(word)?;
                offset += WORD;
                continue;
            }
            let (content, segment) = self.segment(word, offset, left)?;
            offset = content.end;
            if !content.is_empty() {
                self.segments.push(content);
            }
            match segment {
                Segment::Middle => {}
                Segment::Last => return Ok(Some(offset)),
                _ => return Err(broken_span("lacks its last segment")),
            }
        }
        Ok(None)
    }

    #[inline]
    fn piece(&mut self, bytes: &[u8]) -> Result<Option<Piece>, Fault> {
        let Some(word) = word_at(bytes, 0) else {
            return Ok(None);
        };
        if self.has_blocks && self.left_in_block == 0 {
            self.left_in_block = self.block_length(word)?;
            return Ok(Some(Piece::gap(WORD)));
        }
        let mut left = self.left_in_block;
        let piece = match self.segment(word, 0, &mut left)? {
            (content, Segment::Complete) => Piece::record(content),
            _ if self.settings.format != VariableFormat::Vbs => {
                return Err(Fault::new(
                    "the third byte of the descriptor word marks a segment of a spanned record",
                )
                .fix("use -RECFM VBS, which joins the segments"));
            }
            (content, Segment::First) => {
                self.segments.clear();
                self.segments.push(content);
                let Some(size) = self.follow(bytes, &mut left)? else {
                    return Ok(None);
                };
                let length: usize = self.segments.iter().map(Range::len).sum();
                Piece {
                    kind: Kind::Segments,
                    size,
                    ..Piece::record(WORD..WORD + length)
                }
            }
            _ => return Err(broken_span("lacks its first segment")),
        };
        if piece.size > bytes.len() {
            return Ok(None);
        }
        let is_word_split = matches!(piece.kind, Kind::Segments) && self.segments[0].len() < WORD;
        if self.settings.block_descriptors.is_none()
            && (is_word_split
                || starts_with_word(&bytes[piece.content.clone()], self.settings.descriptor))
        {
            self.refuse_block(&piece, bytes)?;
        }
        self.left_in_block = left;
        Ok(Some(piece))
    }

    /// The first words do not speak for files that were joined. And in a reject file, such a
    /// record would be taken for a block.
    fn refuse_block(&self, piece: &Piece, bytes: &[u8]) -> Result<(), Fault> {
        let content: Cow<[u8]> = match piece.kind {
            Kind::Segments => {
                let parts = self.segments.iter().map(|segment| &bytes[segment.clone()]);
                Vec::from_iter(parts).concat().into()
            }
            _ => bytes[piece.content.clone()].into(),
        };
        if is_surely_block(&content, self.settings.descriptor, self.longest_record) != Some(true) {
            return Ok(());
        }
        let stated = if self.has_blocks { "yes" } else { "no" };
        Err(Fault::new("this record holds records of its own, as a block does").fix(format!(
            "if it is one record, add -BDW {stated}; if files with and without block descriptor \
             words were joined, name each with -IF"
        )))
    }
}

impl Cutting for VariableRecords {
    #[inline]
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault> {
        match self.piece(bytes)? {
            None if at_end => Err(cut_short(&format!("{} bytes into a record", bytes.len()))),
            piece => Ok(piece),
        }
    }

    fn join(&self, piece: &mut [u8]) {
        let mut end = WORD;
        for segment in &self.segments {
            piece.copy_within(segment.clone(), end);
            end += segment.len();
        }
    }

    fn finish(&self) -> Result<(), Fault> {
        match self.left_in_block {
            0 => Ok(()),
            left => Err(cut_short(&format!(
                "{left} bytes before its last block does"
            ))),
        }
    }
}

fn no_descriptor(of: &str, descriptor: Descriptor) -> Fault {
    let name = descriptor.name();
    Fault::new(format!(
        "these four bytes are no {of} descriptor word of the convention -RDW {name}"
    ))
    .fix(
        "transfer the dataset in binary and with its RDWs (FTP: binary, quote site rdw); \
         -RDW states another convention, and -RECFM F reads records of one length",
    )
}

fn overrun(size: usize, left: usize) -> Fault {
    Fault::new(format!(
        "a record of {size} bytes overruns its block, which has {left} left"
    ))
    .fix("transfer the dataset again; if it has no block descriptor words, add -BDW no")
}

fn broken_span(problem: &str) -> Fault {
    Fault::new(format!("a spanned record {problem}")).fix("transfer the whole dataset again")
}

fn cut_short(place: &str) -> Fault {
    Fault::new(format!("the file ends {place}"))
        .fix("it was probably truncated, so transfer it again in binary; or check -RDW")
}

#[inline]
fn starts_with_word(bytes: &[u8], descriptor: Descriptor) -> bool {
    let length = word_at(bytes, 0).and_then(|word| descriptor.read(word));
    length.is_some_and(|(length, _)| (1..=LONGEST_SEGMENT + WORD).contains(&length))
}

/// `None` unless records fill the content.
fn is_surely_block(content: &[u8], descriptor: Descriptor, longest: Option<usize>) -> Option<bool> {
    let records = Walk::of_records(content, descriptor);
    let segment = word_at(content, 0).and_then(|word| descriptor.read(word));
    (starts_with_word(content, descriptor) && records.fits(true)).then(|| {
        records.contents.len() > 1
            || segment.is_some_and(|(_, segment)| segment != Segment::Complete)
            || longest.is_some_and(|longest| content.len() > longest)
    })
}

/// Whether the first words of a file are those of blocks, or `None` if more bytes would tell.
///
/// A block always reads as a record too, so the contents decide: records fill a block exactly.
/// `longest_record` is what a copybook allows.
pub fn has_blocks(
    settings: Variable,
    longest_record: Option<usize>,
    head: &[u8],
    is_all: bool,
) -> Result<Option<bool>, Fault> {
    if settings.block_descriptors.is_some() {
        return Ok(settings.block_descriptors);
    }
    let descriptor = settings.descriptor;
    let starts_with_word = |bytes: &[u8]| starts_with_word(bytes, descriptor);
    let mut walk = Walk::new(head, |word| descriptor.read_block(word));
    let first = walk.contents.first();
    let is_undecided = first.is_none_or(|first| starts_with_word(first));
    if is_undecided && !(is_all || walk.is_broken || walk.contents.len() >= SAMPLE_WORDS) {
        return Ok(None);
    }
    if first.is_none() {
        // Only a block can be longer than all that was looked at. Otherwise the file is cut short.
        let is_extended = descriptor == Descriptor::Zos && head.first() >= Some(&0x80);
        return Ok(Some(
            is_extended && starts_with_word(head.get(WORD..).unwrap_or_default()),
        ));
    }
    walk.contents.truncate(SAMPLE_WORDS);

    let filled: Vec<bool> = (walk.contents.iter())
        .filter_map(|content| is_surely_block(content, descriptor, longest_record))
        .collect();
    let are_surely_blocks = filled.contains(&true);
    let mostly_filled = filled.len() * 2 >= walk.contents.len();
    // A lone damaged block is filled by nothing, and must not load as a record either.
    let may_be_damaged = matches!(descriptor, Descriptor::Zos | Descriptor::BigEndianExclusive)
        && walk
            .contents
            .iter()
            .all(|content| starts_with_word(content));
    match settings.format {
        VariableFormat::V if mostly_filled => Err(Fault::new(
            "the records hold records of their own, so the file seems to have block descriptor words",
        )
        .fix("use -RECFM VB, with -BDW yes if it asks; if they are records, add -BDW no")),
        VariableFormat::V => Ok(Some(false)),
        _ if are_surely_blocks && (mostly_filled || may_be_damaged) => Ok(Some(true)),
        _ if mostly_filled || may_be_damaged => Err(Fault::new(
            "both readings fit: the file may hold blocks behind block descriptor words, \
             or records whose data starts like a descriptor word",
        )
        .fix("say which: -BDW yes for blocks, -BDW no for records")),
        _ => Ok(Some(false)),
    }
}
