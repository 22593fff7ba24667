//! COMP-1 and COMP-2.

use serde::Serialize;

use super::Flaw;

fn big_endian<'a>(bytes: impl Iterator<Item = &'a u8>) -> u64 {
    bytes.fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// The shortest digits that read back as the same value.
fn write(value: impl Serialize + Into<f64> + Copy, out: &mut Vec<u8>) -> Result<(), Flaw> {
    if !value.into().is_finite() {
        return Err(Flaw::NotFinite);
    }
    serde_json::to_writer(out, &value).map_err(|_| Flaw::NotFinite)
}

pub fn ieee(bytes: &[u8], little_endian: bool, out: &mut Vec<u8>) -> Result<(), Flaw> {
    let bits = if little_endian {
        big_endian(bytes.iter().rev())
    } else {
        big_endian(bytes.iter())
    };
    match bytes.len() {
        4 => write(f32::from_bits(bits as u32), out),
        _ => write(f64::from_bits(bits), out),
    }
}

/// A sign, a power of 16 that is 64 too high, and a fraction.
pub fn hexadecimal(bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Flaw> {
    let (head, fraction) = bytes.split_first().ok_or(Flaw::NotFinite)?;
    let power_of_two = 4 * (i64::from(head & 0x7f) - 64) - 8 * fraction.len() as i64;
    // Only the cast rounds: every such power is well within a double's range.
    let factor = f64::from_bits(((power_of_two + 1023) as u64) << 52);
    let magnitude = big_endian(fraction.iter()) as f64 * factor;
    let value = if head & 0x80 != 0 && magnitude != 0.0 {
        -magnitude
    } else {
        magnitude
    };
    match value as f32 {
        single if bytes.len() == 4 && f64::from(single) == value => write(single, out),
        _ => write(value, out),
    }
}
