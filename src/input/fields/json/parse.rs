//! JSON text to the tree, with numbers digit for digit. jiter reads escapes and exponents, and
//! words every fault.

use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};
use xxhash_rust::xxh3::xxh3_64;

use super::MAX_DEPTH;
use super::check_json;
use crate::input::fields::json_writer::next_special_byte;
use crate::input::fields::{BadRecord, Kind, Name, NodeId, Siblings, Tree};

/// jiter judges the length of a number that has more digits than this.
const PLAIN_DIGITS: usize = 100;

/// A bad record that `?` can make of the parser's errors.
pub(super) struct Fault(BadRecord);

impl Fault {
    #[cold]
    pub fn too_deep(offset: usize) -> Self {
        let reason = format!("the JSON nests more than {MAX_DEPTH} levels deep");
        Self(BadRecord::new(reason).at_offset(offset))
    }
}

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        let cause = match error.error_type {
            JiterErrorType::JsonError(JsonErrorType::ExpectedSomeIdent)
            | JiterErrorType::WrongType { .. } => "expected value".to_owned(),
            JiterErrorType::JsonError(cause) => cause.to_string().replace("EOF", "the text ends"),
        };
        Self(BadRecord::new(format!("this is not JSON: {cause}")).at_offset(error.index))
    }
}

impl From<Fault> for BadRecord {
    fn from(fault: Fault) -> Self {
        fault.0
    }
}

#[cold]
pub(super) fn repeated_name() -> BadRecord {
    BadRecord::new("a name stands twice in one JSON object, so its value is in doubt")
}

/// What the parser keeps between texts, to save allocations.
#[derive(Debug, Default)]
pub struct ParserBuffers {
    tape: Vec<u8>,
    /// Hashes of the member names of one object.
    names: Vec<u64>,
}

impl Tree {
    /// A name that stands twice in one object is a fault.
    pub fn parse_json(&mut self, text: &str) -> Result<NodeId, BadRecord> {
        self.parse_json_with_nulls(text, &[])
    }

    /// A string or number that equals one of `nulls` becomes null.
    pub(super) fn parse_json_with_nulls(
        &mut self,
        text: &str,
        nulls: &[String],
    ) -> Result<NodeId, BadRecord> {
        let copy = self.store(text).start;
        self.add_spare_text();
        self.with_nulls(nulls, |tree| Parser { text, copy, tree }.document())
    }
}

struct Parser<'a> {
    text: &'a str,
    /// Where the tree's copy of the text starts.
    copy: usize,
    tree: &'a mut Tree,
}

/// Methods take the place at which to read, and return the place behind what they have read.
impl Parser<'_> {
    fn document(&mut self) -> Result<NodeId, BadRecord> {
        let mut root = Siblings::default();
        let end = self.value(0, 0, Name::default(), &mut root)?;
        if self.token(end).0 < self.text.len() {
            return Err(self.explain());
        }
        Ok(self.tree.only(root))
    }

    #[cold]
    fn explain(&self) -> BadRecord {
        (check_json(self.text).err()).unwrap_or_else(|| BadRecord::new("this is not JSON"))
    }

    /// 0 at the end.
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// The next byte that is no white space, and its place.
    #[inline(always)]
    fn token(&self, mut at: usize) -> (usize, u8) {
        loop {
            let byte = self.byte(at);
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\r' | b'\n') {
                return (at, byte);
            }
            at += 1;
        }
    }

    #[inline(always)]
    fn value(
        &mut self,
        at: usize,
        depth: usize,
        name: Name,
        siblings: &mut Siblings,
    ) -> Result<usize, BadRecord> {
        let (at, first) = self.token(at);
        let (kind, range, end) = if first == b'"' {
            let (range, end) = self.string(at)?;
            (Kind::Text, range, end)
        } else if first <= b'9' {
            let end = self.number(at)?;
            (Kind::Number, self.copy + at..self.copy + end, end)
        } else {
            return self.word_or_container(at, depth, name, siblings);
        };
        self.tree.add_scalar(siblings, name, kind, range);
        Ok(end)
    }

    fn word_or_container(
        &mut self,
        at: usize,
        depth: usize,
        name: Name,
        siblings: &mut Siblings,
    ) -> Result<usize, BadRecord> {
        let (kind, length) = match self.text.as_bytes()[at..] {
            [b'{', ..] if depth < MAX_DEPTH => {
                return self.object(at + 1, depth + 1, name, siblings);
            }
            [b'[', ..] if depth < MAX_DEPTH => return self.list(at + 1, depth + 1, name, siblings),
            [b'n', b'u', b'l', b'l', ..] => (Kind::Null, 4),
            [b't', b'r', b'u', b'e', ..] => (Kind::True, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Kind::False, 5),
            _ => return Err(self.explain()),
        };
        self.tree.add_scalar(siblings, name, kind, 0..0);
        Ok(at + length)
    }

    /// Also gives the string's place in the tree's text, which holds one without escapes already.
    #[inline(always)]
    fn string(&mut self, quote: usize) -> Result<(Range<usize>, usize), BadRecord> {
        let end = next_special_byte(self.text.as_bytes(), quote + 1);
        match self.byte(end) {
            b'"' => Ok((self.copy + quote + 1..self.copy + end, end + 1)),
            _ => self.string_with_escapes(quote),
        }
    }

    #[inline(never)]
    fn string_with_escapes(&mut self, quote: usize) -> Result<(Range<usize>, usize), BadRecord> {
        let tape = std::mem::take(&mut self.tree.parser_buffers.tape);
        let mut jiter = Jiter::with_tape(&self.text.as_bytes()[quote..], tape);
        let stored = jiter.known_str().map(|string| self.tree.store(string));
        let end = quote + jiter.current_index();
        self.tree.parser_buffers.tape = jiter.into_tape();
        stored.map(|range| (range, end)).map_err(|mut error| {
            error.index += quote;
            Fault::from(error).into()
        })
    }

    #[inline(always)]
    fn number(&self, start: usize) -> Result<usize, BadRecord> {
        let skip_digits = |mut at| {
            while self.byte(at).is_ascii_digit() {
                at += 1;
            }
            at
        };
        let whole = start + usize::from(self.byte(start) == b'-');
        let mut end = skip_digits(whole);
        let mut is_plain = end == whole + 1
            || (self.byte(whole) != b'0' && (1..PLAIN_DIGITS).contains(&(end - whole)));
        if self.byte(end) == b'.' {
            is_plain &= self.byte(end + 1).is_ascii_digit();
            end = skip_digits(end + 1);
        }
        match self.byte(end) {
            b'e' | b'E' => self.other_number(start),
            _ if is_plain => Ok(end),
            _ => self.other_number(start),
        }
    }

    #[inline(never)]
    fn other_number(&self, start: usize) -> Result<usize, BadRecord> {
        let mut jiter = Jiter::new(&self.text.as_bytes()[start..]);
        let length = jiter.next_number_bytes().map_err(|_| self.explain())?.len();
        Ok(start + length)
    }

    #[inline(never)]
    fn list(
        &mut self,
        at: usize,
        depth: usize,
        name: Name,
        siblings: &mut Siblings,
    ) -> Result<usize, BadRecord> {
        let mut elements = Siblings::default();
        let (mut at, mut next) = self.token(at);
        while next != b']' {
            if elements.len() > 0 {
                at = self.expect(b',', at, next)?;
            }
            let end = self.value(at, depth, Name::default(), &mut elements)?;
            (at, next) = self.token(end);
        }
        self.tree
            .add_container(siblings, name, Kind::List, elements);
        Ok(at + 1)
    }

    #[inline(always)]
    fn expect(&self, wanted: u8, at: usize, found: u8) -> Result<usize, BadRecord> {
        if found == wanted {
            Ok(at + 1)
        } else {
            Err(self.explain())
        }
    }

    #[inline(never)]
    fn object(
        &mut self,
        at: usize,
        depth: usize,
        name: Name,
        siblings: &mut Siblings,
    ) -> Result<usize, BadRecord> {
        let mut members = Siblings::default();
        let (mut marks, mut may_repeat) = ([0_u64; 4], false);
        let (mut at, mut next) = self.token(at);
        while next != b'}' {
            if members.len() > 0 {
                (at, next) = self.token(self.expect(b',', at, next)?);
            }
            self.expect(b'"', at, next)?;
            let (range, end) = self.string(at)?;
            let mark = mark_of(&self.tree.text_buffer().as_bytes()[range.clone()]);
            let (word, bit) = (&mut marks[usize::from(mark / 64)], 1 << (mark % 64));
            may_repeat |= *word & bit != 0;
            *word |= bit;
            (at, next) = self.token(end);
            let start = self.expect(b':', at, next)?;
            let end = self.value(start, depth, self.tree.name_at(range), &mut members)?;
            (at, next) = self.token(end);
        }
        let object = self
            .tree
            .add_container(siblings, name, Kind::Object, members);
        if may_repeat {
            self.refuse_repeated_name(object)?;
        }
        Ok(at + 1)
    }

    #[inline(never)]
    fn refuse_repeated_name(&mut self, object: NodeId) -> Result<(), BadRecord> {
        let mut hashes = std::mem::take(&mut self.tree.parser_buffers.names);
        let names = |tree| Tree::children(tree, object).map(move |member| Tree::name(tree, member));
        hashes.clear();
        hashes.extend(names(self.tree).map(|name| xxh3_64(name.as_bytes())));
        hashes.sort_unstable();
        if hashes.windows(2).any(|pair| pair[0] == pair[1]) {
            let mut seen = std::collections::HashSet::new();
            if let Some(name) = names(self.tree).find(|name| !seen.insert(*name)) {
                return Err(repeated_name().within(&name[..name.floor_char_boundary(80)]));
            }
        }
        self.tree.parser_buffers.names = hashes;
        Ok(())
    }
}

/// A cheap hash, which shows for most objects that no name stands twice.
#[inline(always)]
fn mark_of(name: &[u8]) -> u8 {
    let (Some(&first), Some(&last)) = (name.first(), name.last()) else {
        return 0;
    };
    let sample = u32::from_le_bytes([first, name[name.len() / 2], last, name.len() as u8]);
    (sample.wrapping_mul(0x9e37_79b1) >> 24) as u8
}
