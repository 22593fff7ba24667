//! The serializers of single numbers.

use super::decimal::{Decimal, Reason, parse_float, parse_integer, parse_whole};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberFormat {
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    BigInteger,
    BigDecimal,
}

impl NumberFormat {
    /// Big-endian, as Java writes them. `is_text` is false if the input had it as a number.
    #[inline]
    pub fn write(self, digits: &str, is_text: bool, out: &mut Vec<u8>) -> Result<(), Reason> {
        match self {
            Self::Int16 => out.extend(parse_integer::<i16>(digits, is_text)?.to_be_bytes()),
            Self::Int32 => out.extend(parse_integer::<i32>(digits, is_text)?.to_be_bytes()),
            Self::Int64 => out.extend(parse_integer::<i64>(digits, is_text)?.to_be_bytes()),
            Self::Float32 => out.extend(parse_float::<f32>(digits)?.to_be_bytes()),
            Self::Float64 => out.extend(parse_float::<f64>(digits)?.to_be_bytes()),
            Self::BigInteger => {
                let whole = parse_whole(digits, is_text, usize::MAX)?;
                whole.with_bytes(|bytes| out.extend_from_slice(bytes));
            }
            Self::BigDecimal => {
                let number = Decimal::parse(digits)?;
                let unscaled = number.unscaled(number.scale(), usize::MAX)?;
                // The limits on digits and exponent keep the scale far within 32 bits.
                out.extend((number.scale() as i32).to_be_bytes());
                unscaled.with_bytes(|bytes| out.extend_from_slice(bytes));
            }
        }
        Ok(())
    }
}
