//! Values as compact JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{NodeId, Tree, Value};

impl Tree {
    /// Numbers are written digit for digit, and bytes as a Base64 string.
    pub fn write_json(&self, node: NodeId, out: &mut Vec<u8>) {
        match self.value(node) {
            Value::List(elements) => {
                out.push(b'[');
                write_separated(elements, out, |element, out| self.write_json(element, out));
                out.push(b']');
            }
            Value::Object(members) => {
                out.push(b'{');
                write_separated(members, out, |member, out| self.write_member(member, out));
                out.push(b'}');
            }
            Value::Null => out.extend_from_slice(b"null"),
            Value::Bool(true) => out.extend_from_slice(b"true"),
            Value::Bool(false) => out.extend_from_slice(b"false"),
            Value::Number(digits) => out.extend_from_slice(digits.as_bytes()),
            Value::Text(text) => write_json_string(text, out),
            Value::Bytes(bytes) => write_base64_string(bytes, out),
        }
    }

    #[inline]
    fn write_member(&self, member: NodeId, out: &mut Vec<u8>) {
        match self.name_as_json(member) {
            Some(name) => out.extend_from_slice(name),
            None => {
                write_json_string(self.name(member), out);
                out.push(b':');
            }
        }
        // Most members are scalars, which need no recursive call.
        match self.value(member) {
            Value::Text(text) => write_json_string(text, out),
            Value::Number(digits) => out.extend_from_slice(digits.as_bytes()),
            _ => self.write_json(member, out),
        }
    }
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

/// Whether any of eight bytes needs an escape.
#[inline]
fn word_needs_escape(word: [u8; 8]) -> bool {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let word = u64::from_ne_bytes(word);
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    (below(word, 0x20) | equal(b'"') | equal(b'\\')) & (ONES * 0x80) != 0
}

#[inline]
fn any_needs_escape(bytes: &[u8]) -> bool {
    match bytes.last_chunk() {
        Some(&last) => {
            let words = bytes.as_chunks().0;
            word_needs_escape(last) || words.iter().any(|&word| word_needs_escape(word))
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

fn write_escaped(mut rest: &[u8], out: &mut Vec<u8>) {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    while let Some(at) = rest.iter().position(|&byte| needs_escape(byte)) {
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
