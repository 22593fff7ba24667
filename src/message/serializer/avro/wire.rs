//! Avro's binary primitives.

use crate::input::fields::Short;

/// Zigzag, then seven bits a byte.
#[inline(always)]
pub fn write_long(value: i64, out: &mut Vec<u8>) {
    let mut rest = ((value << 1) ^ (value >> 63)) as u64;
    if rest < 0x80 {
        return out.push(rest as u8);
    }
    let mut end = out.len();
    out.extend_from_slice(&[0; 10]);
    for byte in &mut out[end..] {
        end += 1;
        if rest < 0x80 {
            *byte = rest as u8;
            break;
        }
        *byte = rest as u8 | 0x80;
        rest >>= 7;
    }
    out.truncate(end);
}

/// A length, a count or an index.
#[inline(always)]
pub fn write_size(size: usize, out: &mut Vec<u8>) {
    write_long(size as i64, out);
}

#[inline]
pub fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_size(bytes.len(), out);
    out.extend_from_slice(bytes);
}

#[inline(always)]
pub fn write_short_bytes(text: Short, out: &mut Vec<u8>) {
    out.push(2 * text.length as u8);
    let end = out.len() + text.length;
    out.extend_from_slice(text.bytes);
    out.truncate(end);
}

/// Starts the one block of an array or a map. A count of 0 ends them, so none is written for it.
#[inline]
pub fn start_block(count: usize, out: &mut Vec<u8>) {
    if count > 0 {
        write_size(count, out);
    }
}

#[inline]
pub fn end_blocks(out: &mut Vec<u8>) {
    out.push(0);
}
