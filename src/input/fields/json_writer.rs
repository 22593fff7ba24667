//! Values as compact JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Children, Kind, Name, NodeId, Pen, Short, Tree, Value};

impl Tree {
    /// Numbers are written digit for digit, and bytes as a Base64 string.
    pub fn write_json(&self, node: NodeId, out: &mut Vec<u8>) {
        Pen::append_to(out, |pen| {
            // Few texts need escapes, and one look at the result is cheaper than one at each text.
            let (start, is_wary) = (pen.len(), self.needed_escapes.get());
            let strings = match is_wary {
                true => self.write_value::<true>(node, pen),
                false => self.write_value::<false>(node, pen),
            };
            self.needed_escapes
                .set(has_special_bytes(pen, start, strings));
            if self.needed_escapes.get() && !is_wary {
                pen.truncate(start);
                self.write_value::<true>(node, pen);
            }
        });
    }

    /// Returns the number of strings, names included.
    fn write_value<const ESCAPES: bool>(&self, node: NodeId, pen: &mut Pen) -> usize {
        match self.value(node) {
            Value::List(elements) => return self.write_list::<ESCAPES>(elements, pen),
            Value::Object(members) => return self.write_object::<ESCAPES>(members, pen),
            Value::Null => pen.put(b"null"),
            Value::Bool(true) => pen.put(b"true"),
            Value::Bool(false) => pen.put(b"false"),
            Value::Number(digits) => pen.put(digits.as_bytes()),
            Value::Text(text) => {
                write_string::<ESCAPES>(text, pen);
                return 1;
            }
            Value::Bytes(bytes) => {
                pen.as_vec(|out| write_base64_string(bytes, out));
                return 1;
            }
        }
        0
    }

    #[inline(never)]
    fn write_list<const ESCAPES: bool>(&self, elements: Children, pen: &mut Pen) -> usize {
        let (start, mut strings) = (pen.len(), 0);
        for element in elements {
            pen.put(b",");
            strings += match self.kind(element) {
                Kind::Object => self.write_object::<ESCAPES>(self.children(element), pen),
                _ => self.write_value::<ESCAPES>(element, pen),
            };
        }
        close_container(Kind::List, start, pen);
        strings
    }

    #[inline(never)]
    fn write_object<const ESCAPES: bool>(&self, members: Children, pen: &mut Pen) -> usize {
        let (start, mut strings) = (pen.len(), members.len());
        for member in members {
            let kind = self.kind(member);
            let quotes = usize::from(matches!(kind, Kind::Text | Kind::Cell));
            if (quotes == 1 || kind == Kind::Number)
                && let Some(name) = self.short_json_name(self.name_of(member))
                && let Some(text) = self.short_text(member)
                && !(ESCAPES && any_needs_escape(&text.bytes[..text.length]))
            {
                pen.write(2 * Short::SIZE + 1, |room| {
                    // A number is written over the quote that ends the name's bytes.
                    let at = (name.length + quotes).saturating_sub(1);
                    room[..Short::SIZE].copy_from_slice(name.bytes);
                    room[at..at + Short::SIZE].copy_from_slice(text.bytes);
                    room[at + text.length] = b'"';
                    at + text.length + quotes
                });
                strings += quotes;
            } else {
                strings += self.write_member::<ESCAPES>(member, pen);
            }
        }
        close_container(Kind::Object, start, pen);
        strings
    }

    #[inline(never)]
    fn write_member<const ESCAPES: bool>(&self, member: NodeId, pen: &mut Pen) -> usize {
        self.write_name::<ESCAPES>(self.name_of(member), pen);
        self.write_value::<ESCAPES>(member, pen)
    }

    /// Writes `,"name":`.
    #[inline(always)]
    pub fn write_name<const ESCAPES: bool>(&self, name: Name, pen: &mut Pen) {
        match self.short_json_name(name) {
            Some(name) => pen.write(Short::SIZE, |room| {
                room.copy_from_slice(name.bytes);
                name.length - 1
            }),
            None => write_long_name::<ESCAPES>(self.text_of(name), pen),
        }
    }
}

#[inline(never)]
fn write_long_name<const ESCAPES: bool>(name: &str, pen: &mut Pen) {
    pen.put(b",");
    write_string::<ESCAPES>(name, pen);
    pen.put(b":");
}

/// Puts brackets around the children from `start` on, each of which starts with a comma.
#[inline(always)]
pub fn close_container(kind: Kind, start: usize, pen: &mut Pen) {
    let [opening, closing] = if kind == Kind::List { *b"[]" } else { *b"{}" };
    match pen.since(start).first_mut() {
        Some(comma) => *comma = opening,
        None => pen.put(&[opening]),
    }
    pen.put(&[closing]);
}

#[inline(always)]
fn write_string<const ESCAPES: bool>(text: &str, pen: &mut Pen) {
    if ESCAPES {
        return pen.as_vec(|out| write_json_string(text, out));
    }
    pen.write(text.len() + 2, |room| {
        (room[0], room[text.len() + 1]) = (b'"', b'"');
        room[1..text.len() + 1].copy_from_slice(text.as_bytes());
        room.len()
    });
}

/// Whether the JSON from `start` on has bytes that need an escape, besides the quotes around its
/// strings.
pub fn has_special_bytes(pen: &mut Pen, start: usize, strings: usize) -> bool {
    const LANES: usize = 32;
    let end = pen.len();
    // Blanks fill the last vector, so that no loop over single bytes remains.
    pen.put(&[b' '; LANES]);
    let vectors = pen.since(start).as_chunks::<LANES>().0;
    let count_run = |run: &[[u8; LANES]]| {
        let bytes = run.as_flattened().iter();
        usize::from(bytes.fold(0, |count, &byte| count + u8::from(needs_escape(byte))))
    };
    let runs = vectors.chunks(usize::from(u8::MAX) / LANES);
    let count: usize = runs.map(count_run).sum();
    pen.truncate(end);
    count != 2 * strings
}

/// Writes items with commas between them.
#[inline]
pub fn write_separated<T>(
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    mut write: impl FnMut(T, &mut Vec<u8>),
) {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(item, out);
    }
}

#[inline]
fn needs_escape(byte: u8) -> bool {
    (byte < 0x20) | (byte == b'"') | (byte == b'\\')
}

/// Not 0 if any of eight bytes needs an escape. The lowest bit lies in the first that does.
#[inline(always)]
fn special_bytes(word: [u8; 8]) -> u64 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let word = u64::from_le_bytes(word);
    // Flipping one bit brings the quote right above the control characters.
    let control_or_quote = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
    let backslash = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
    (control_or_quote | backslash) & !word & (ONES * 0x80)
}

#[inline]
fn any_needs_escape(bytes: &[u8]) -> bool {
    match bytes.last_chunk() {
        Some(&last) => {
            let words = bytes.as_chunks().0;
            special_bytes(last) != 0 || words.iter().any(|&word| special_bytes(word) != 0)
        }
        None => bytes.iter().any(|&byte| needs_escape(byte)),
    }
}

/// Writes text in quotes, with the escapes that JSON requires.
#[inline(always)]
pub fn write_json_string(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    if any_needs_escape(text.as_bytes()) {
        write_escaped(text.as_bytes(), out);
    } else {
        out.extend_from_slice(text.as_bytes());
    }
    out.push(b'"');
}

/// The place of the next byte that needs an escape, or the end.
#[inline(always)]
pub(super) fn next_special_byte(text: &[u8], mut from: usize) -> usize {
    let mut rest = text.get(from..).unwrap_or_default();
    while let Some((&word, further)) = rest.split_first_chunk() {
        match special_bytes(word) {
            0 => (from, rest) = (from + 8, further),
            found => return from + found.trailing_zeros() as usize / 8,
        }
    }
    from + rest.iter().take_while(|&&byte| !needs_escape(byte)).count()
}

fn write_escaped(mut rest: &[u8], out: &mut Vec<u8>) {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    while let at = next_special_byte(rest, 0)
        && at < rest.len()
    {
        out.extend_from_slice(&rest[..at]);
        match rest[at] {
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            0x08 => out.extend_from_slice(b"\\b"),
            0x0c => out.extend_from_slice(b"\\f"),
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            byte => {
                out.extend_from_slice(b"\\u00");
                out.extend([byte >> 4, byte & 15].map(|half| HEX[usize::from(half)]));
            }
        }
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
}

fn write_base64_string(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let start = out.len();
    out.resize(start + bytes.len().div_ceil(3) * 4, 0);
    let written = STANDARD.encode_slice(bytes, &mut out[start..]);
    debug_assert_eq!(written, Ok(out.len() - start));
    out.push(b'"');
}

/// Control characters other than tabs and line ends mark data, such as a big-endian integer, that
/// is no text even where it is UTF-8.
#[inline]
pub(super) fn is_binary(bytes: &[u8]) -> bool {
    let is_control = |byte: u8| (byte < 0x20) & (byte != b'\t') & (byte != b'\n') & (byte != b'\r');
    bytes
        .iter()
        .fold(false, |any, &byte| any | is_control(byte))
}

/// Writes a string for UTF-8 text, `{"base64":…}` for other bytes, or null.
pub fn write_bytes_as_json(bytes: Option<&[u8]>, out: &mut Vec<u8>) {
    let Some(bytes) = bytes else {
        return out.extend_from_slice(b"null");
    };
    match simdutf8::basic::from_utf8(bytes) {
        Ok(text) if !is_binary(bytes) => write_json_string(text, out),
        _ => {
            out.extend_from_slice(b"{\"base64\":");
            write_base64_string(bytes, out);
            out.push(b'}');
        }
    }
}
