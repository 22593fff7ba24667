//! One value to one of Avro's types that hold no others.

use super::plan::Scalar;
use super::temporal::read_duration;
use super::union::Class;
use super::wire::{write_bytes, write_long, write_short_bytes, write_size};
use crate::input::fields::{NodeId, Short, Tree, Value};
use crate::message::serializer::decimal::{
    Decimal, Integer, OUT_OF_RANGE, Reason, float_keeps, parse_float, parse_integer,
};

const CONVERTED: Reason = "the value would have to be converted";
const NOT_A_UUID: Reason = "the text is not a UUID of 36 characters";
const MISPLACED_DECIMAL: Reason = "Avro ignores this field's decimal; the schema needs logicalType \
    inside its type, with a precision and a scale that is no larger, both as numbers";
const WRONG_LENGTH: Reason = "the value's length in bytes is not the type's";

/// How far a value may be changed. A union tries its branches at each level in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Latitude {
    /// The type is the value's own.
    Natural,
    /// Text may become a number, and a number text.
    Lossless,
    /// Also, a float takes the nearest value.
    Nearest,
}

/// A node as the encoder sees it. In a union a CSV cell may be taken for a null or a number.
#[derive(Clone, Copy)]
pub struct Input<'t> {
    pub node: NodeId,
    /// Any number is an `Integer` here: only a union tells fractions apart.
    pub class: Class,
    /// Of a boolean, a number or a text.
    pub text: &'t str,
}

impl<'t> Input<'t> {
    #[inline(always)]
    pub fn new(tree: &'t Tree, node: NodeId) -> Self {
        let (class, text) = match tree.value(node) {
            Value::Text(text) => (Class::Text, text),
            Value::Number(text) if tree.is_instant(node) => (Class::Instant, text),
            Value::Number(text) => (Class::Integer, text),
            Value::Null => (Class::Null, ""),
            Value::Bool(true) => (Class::Bool, "true"),
            Value::Bool(false) => (Class::Bool, "false"),
            Value::Bytes(_) => (Class::Bytes, ""),
            Value::List(_) => (Class::List, ""),
            Value::Object(_) => (Class::Object, ""),
        };
        Self { node, class, text }
    }
}

/// Why no value of this class fits a type.
#[cold]
pub fn mismatch(class: Class) -> Reason {
    match class {
        Class::Null => "the value is null, and the type does not allow null",
        Class::Bool => "the value is a boolean",
        Class::Integer | Class::Fraction => "the value is a number",
        Class::Instant => "the value is a date",
        Class::Text => "the value is text; JSON in it needs -FMT json or JSON.parse",
        Class::Bytes => "the value is bytes",
        Class::List => "the value is a list; JSON.stringify would make text of it",
        Class::Object => {
            "the value is an object; JSON.stringify would make text of it, and a union takes \
             its value without a type's name around it"
        }
    }
}

#[inline(always)]
fn convert(is_conversion: bool, latitude: Latitude) -> Result<(), Reason> {
    match latitude {
        Latitude::Natural if is_conversion => Err(CONVERTED),
        _ => Ok(()),
    }
}

/// The types that a load is full of are written here, where the others take no registers.
#[inline(always)]
pub fn write_scalar(
    scalar: &Scalar,
    input: Input,
    tree: &Tree,
    latitude: Latitude,
    out: &mut Vec<u8>,
) -> Result<(), Reason> {
    let Input { node, class, text } = input;
    let is_text = class == Class::Text;
    let has_digits = is_text || matches!(class, Class::Integer | Class::Fraction | Class::Instant);
    let digits = || convert(is_text, latitude).map(|()| text);
    let long = match (scalar, has_digits) {
        (Scalar::Int, true) => parse_integer::<i32>(digits()?, is_text)?.into(),
        (Scalar::Long, true) => parse_integer(digits()?, is_text)?,
        (Scalar::Temporal(temporal), true) => match class {
            Class::Text => temporal.read_text(text)?,
            Class::Instant => temporal.read_instant(text)?,
            _ => temporal.check_count(parse_integer(text, false)?)?,
        },
        (
            &Scalar::Decimal {
                precision,
                scale,
                fixed_size,
            },
            true,
        ) => {
            let unscaled = Decimal::parse(digits()?)?.unscaled(scale, precision)?;
            return write_decimal(unscaled, fixed_size, out);
        }
        _ => return write_other_scalar(scalar, Input { node, class, text }, tree, latitude, out),
    };
    write_long(long, out);
    Ok(())
}

#[inline(never)]
fn write_other_scalar(
    scalar: &Scalar,
    input: Input,
    tree: &Tree,
    latitude: Latitude,
    out: &mut Vec<u8>,
) -> Result<(), Reason> {
    let Input { class, text, .. } = input;
    let is_text = class == Class::Text;
    let convert = |is_conversion| convert(is_conversion, latitude);
    let digits = || match class {
        Class::Bool => Err(mismatch(class)),
        _ => convert(is_text).map(|()| text),
    };
    match (scalar, class) {
        (Scalar::Null, Class::Null) => {}
        (Scalar::Null, _) | (_, Class::Null | Class::List | Class::Object) => {
            return Err(mismatch(class));
        }
        (_, Class::Bytes) => {
            convert(matches!(scalar, Scalar::String))?;
            if let Value::Bytes(bytes) = tree.value(input.node) {
                write_binary(scalar, bytes, out)?;
            }
        }
        (Scalar::MisplacedDecimal(_), _) => return Err(MISPLACED_DECIMAL),
        (Scalar::String, _) => {
            convert(!is_text)?;
            write_bytes(text.as_bytes(), out);
        }
        (Scalar::Double, _) => {
            let double = parse_float::<f64>(digits()?)?;
            check_float(text, double, latitude)?;
            out.extend_from_slice(&double.to_le_bytes());
        }
        (Scalar::Float, _) => {
            let float = parse_float::<f32>(digits()?)?;
            check_float(text, float.into(), latitude)?;
            out.extend_from_slice(&float.to_le_bytes());
        }
        (Scalar::BigDecimal, _) => write_big_decimal(Decimal::parse(digits()?)?, out)?,
        (Scalar::Boolean, _) => {
            convert(class != Class::Bool)?;
            out.push(parse_boolean(text)?.into());
        }
        (Scalar::Enum(symbols), Class::Text | Class::Bool) => {
            convert(!is_text)?;
            let unknown = "the value is none of the symbols, in which letter case counts";
            write_size(symbols.find(text).ok_or(unknown)?, out);
        }
        (Scalar::UuidText, Class::Text) => {
            parse_uuid(text).ok_or(NOT_A_UUID)?;
            write_bytes(text.as_bytes(), out);
        }
        (Scalar::UuidFixed, Class::Text) => {
            out.extend_from_slice(&parse_uuid(text).ok_or(NOT_A_UUID)?.to_be_bytes());
        }
        (Scalar::Duration, Class::Text) => {
            out.extend(read_duration(text)?.into_iter().flat_map(u32::to_le_bytes));
        }
        (Scalar::Bytes | Scalar::Fixed(_), Class::Text) => {
            convert(true)?;
            write_binary(scalar, text.as_bytes(), out)?;
        }
        _ => return Err(mismatch(class)),
    }
    Ok(())
}

fn write_binary(scalar: &Scalar, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Reason> {
    match (scalar, bytes.len()) {
        (Scalar::String, _) if simdutf8::basic::from_utf8(bytes).is_err() => {
            return Err("the bytes are not UTF-8 text");
        }
        (Scalar::Bytes | Scalar::MisplacedDecimal(None) | Scalar::String, _) => {
            write_bytes(bytes, out)
        }
        (&(Scalar::Fixed(size) | Scalar::MisplacedDecimal(Some(size))), length)
            if length == size =>
        {
            out.extend_from_slice(bytes)
        }
        (Scalar::UuidFixed, 16) | (Scalar::Duration, 12) => out.extend_from_slice(bytes),
        (
            Scalar::Fixed(_) | Scalar::MisplacedDecimal(_) | Scalar::UuidFixed | Scalar::Duration,
            _,
        ) => return Err(WRONG_LENGTH),
        _ => return Err(mismatch(Class::Bytes)),
    }
    Ok(())
}

#[inline]
fn check_float(text: &str, float: f64, latitude: Latitude) -> Result<(), Reason> {
    let is_close_enough = match latitude {
        Latitude::Nearest => true,
        Latitude::Lossless => float_keeps(text, float),
        // A reader that widens the float 0.1 sees 0.10000000149, so a double is the better home.
        Latitude::Natural => text.parse() == Ok(float) && float_keeps(text, float),
    };
    is_close_enough.then_some(()).ok_or(CONVERTED)
}

#[inline(always)]
fn write_decimal(
    unscaled: Integer,
    fixed_size: Option<usize>,
    out: &mut Vec<u8>,
) -> Result<(), Reason> {
    if let (&Integer::Small(small), None) = (&unscaled, fixed_size)
        && let Ok(small) = i64::try_from(small)
    {
        let unused = ((small ^ (small >> 63)).leading_zeros() - 1) / 8;
        let bytes = &mut [0; Short::SIZE];
        bytes[..8].copy_from_slice(&(small << (8 * unused)).to_be_bytes());
        write_short_bytes(
            Short {
                bytes,
                length: 8 - unused as usize,
            },
            out,
        );
        return Ok(());
    }
    unscaled.with_bytes(|bytes| write_decimal_bytes(bytes, fixed_size, out))
}

#[inline(never)]
fn write_decimal_bytes(
    bytes: &[u8],
    fixed_size: Option<usize>,
    out: &mut Vec<u8>,
) -> Result<(), Reason> {
    match fixed_size {
        None => write_size(bytes.len(), out),
        Some(size) => {
            let padding = size.checked_sub(bytes.len()).ok_or(OUT_OF_RANGE)?;
            let sign = if matches!(bytes, [0x80..=0xff, ..]) {
                0xff
            } else {
                0
            };
            out.resize(out.len() + padding, sign);
        }
    }
    out.extend_from_slice(bytes);
    Ok(())
}

/// Bytes that hold the unscaled value as bytes, then the scale.
fn write_big_decimal(number: Decimal, out: &mut Vec<u8>) -> Result<(), Reason> {
    let unscaled = number.unscaled(number.scale(), usize::MAX)?;
    let start = out.len();
    unscaled.with_bytes(|bytes| write_bytes(bytes, out));
    write_long(number.scale(), out);
    let length = out.len() - start;
    write_size(length, out);
    out[start..].rotate_left(length);
    Ok(())
}

#[inline]
fn parse_boolean(text: &str) -> Result<bool, Reason> {
    match text.trim_ascii() {
        word if word == "1" || word.eq_ignore_ascii_case("true") => Ok(true),
        word if word == "0" || word.eq_ignore_ascii_case("false") => Ok(false),
        _ => Err("the value is not true, false, 1 or 0"),
    }
}

fn parse_uuid(text: &str) -> Option<u128> {
    let bytes: &[u8; 36] = text.as_bytes().try_into().ok()?;
    let mut numbered = bytes.iter().enumerate();
    numbered.try_fold(0, |uuid, (position, &byte)| match position {
        8 | 13 | 18 | 23 => (byte == b'-').then_some(uuid),
        _ => Some(uuid << 4 | u128::from(char::from(byte).to_digit(16)?)),
    })
}
