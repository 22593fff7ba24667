//! How an elementary item is stored, from its picture, usage and sign together.

use std::sync::Arc;

use super::MAX_RECORD_LENGTH;
use super::picture::{Picture, Position, Precision};
use super::syntax::{SignClause, Usage};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Storage {
    Text,
    /// UTF-16, big-endian.
    NationalText,
    Utf8Text,
    Zoned(Precision, SignClause),
    Packed {
        precision: Precision,
        has_sign: bool,
    },
    /// A `native` item, COMP-5, may exceed its picture.
    Binary {
        precision: Precision,
        native: bool,
    },
    Float,
    Edited(Arc<Edited>),
}

/// A number in characters that take more than the zoned decoder knows.
#[derive(Debug, PartialEq, Eq)]
pub struct Edited {
    pub positions: Vec<Position>,
    pub precision: Precision,
    pub national: bool,
    pub blank_when_zero: bool,
    pub has_exponent: bool,
}

pub struct Description {
    pub picture: Option<Picture>,
    pub usage: Option<Usage>,
    pub sign: Option<SignClause>,
    pub blank_when_zero: bool,
    pub byte_length: Option<usize>,
    pub is_filler: bool,
}

/// The problem and its fix.
type Conflict = (&'static str, &'static str);

/// The characters of `E+99`.
pub const EXPONENT_LENGTH: usize = 4;

impl Storage {
    /// Also returns the length in bytes.
    pub fn of(item: Description) -> Result<(Self, usize), Conflict> {
        let usage = item.usage.unwrap_or(Usage::Display);
        let takes_no_picture = matches!(
            usage,
            Usage::SingleFloat | Usage::DoubleFloat | Usage::Address(_)
        );
        match (&item.picture, usage) {
            (None, Usage::SingleFloat) => Ok((Self::Float, 4)),
            (None, Usage::DoubleFloat) => Ok((Self::Float, 8)),
            (None, Usage::Address(length)) => {
                let precision = Precision {
                    digits: 1,
                    scale: 0,
                    signed: false,
                };
                Ok((
                    Self::Binary {
                        precision,
                        native: true,
                    },
                    length,
                ))
            }
            (None, _) => Err((
                "this item has no picture and no items below it",
                "add a PIC clause",
            )),
            (Some(_), _) if takes_no_picture => Err((
                "COMP-1, COMP-2, INDEX and POINTER items have no picture",
                "remove the PIC clause or the usage",
            )),
            (&Some(Picture::Text { class, characters }), _) => text(&item, class, characters),
            (&Some(Picture::Number(precision)), Usage::Packed) => {
                let length = usize::from(precision.digits) / 2 + 1;
                Ok((
                    Self::Packed {
                        precision,
                        has_sign: true,
                    },
                    length,
                ))
            }
            (&Some(Picture::Number(precision)), Usage::UnsignedPacked) if !precision.signed => {
                let length = usize::from(precision.digits).div_ceil(2);
                Ok((
                    Self::Packed {
                        precision,
                        has_sign: false,
                    },
                    length,
                ))
            }
            (&Some(Picture::Number(precision)), Usage::Binary | Usage::NativeBinary) => {
                let native = usage == Usage::NativeBinary;
                Ok((
                    Self::Binary { precision, native },
                    binary_length(precision.digits),
                ))
            }
            (Some(picture), Usage::Display | Usage::National) => display(&item, picture),
            _ => Err(MISMATCH),
        }
    }

    /// The boundary that SYNC puts it on.
    pub fn alignment(&self, length: usize) -> usize {
        match self {
            Self::Binary { .. } => length.min(4),
            Self::Float => length,
            _ => 1,
        }
    }

    #[inline]
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text | Self::NationalText | Self::Utf8Text)
    }

    pub fn precision(&self) -> Option<Precision> {
        match self {
            Self::Zoned(precision, _)
            | Self::Packed { precision, .. }
            | Self::Binary { precision, .. } => Some(*precision),
            Self::Edited(edited) if !edited.has_exponent => Some(edited.precision),
            _ => None,
        }
    }

    /// Whether its bytes are characters of the source encoding.
    pub fn is_display(&self) -> bool {
        match self {
            Self::Text | Self::Zoned(..) => true,
            Self::Edited(edited) => !edited.national,
            _ => false,
        }
    }
}

const MISMATCH: Conflict = (
    "this picture does not go with its usage, or with that of its group",
    "binary and packed items take only S, 9, V and P, and COMP-6 no S; correct the picture or the usage",
);

fn text(item: &Description, class: char, characters: usize) -> Result<(Storage, usize), Conflict> {
    match (class, item.usage) {
        ('X', None | Some(Usage::Display)) => Ok((Storage::Text, characters)),
        ('X', Some(Usage::National)) | ('N', None | Some(Usage::National)) => {
            Ok((Storage::NationalText, characters * 2))
        }
        ('U', None | Some(Usage::Utf8)) => Ok((
            Storage::Utf8Text,
            item.byte_length
                .unwrap_or(characters * 4)
                .clamp(1, MAX_RECORD_LENGTH + 1),
        )),
        ('G', _) | ('N', Some(Usage::DoubleByte)) if item.is_filler => {
            Ok((Storage::Text, characters * 2))
        }
        ('G', _) | ('N', Some(Usage::DoubleByte)) => Err((
            "kput has no double-byte EBCDIC code pages",
            "name this item FILLER to leave it out",
        )),
        _ => Err(MISMATCH),
    }
}

fn display(item: &Description, picture: &Picture) -> Result<(Storage, usize), Conflict> {
    let national = item.usage == Some(Usage::National);
    let sign = item.sign.unwrap_or(SignClause {
        leading: false,
        separate: false,
    });
    let (mut positions, mut precision, takes_sign) = match picture {
        &Picture::Number(precision) => (
            vec![Position::Digit; precision.digits.into()],
            precision,
            precision.signed || sign.separate,
        ),
        Picture::Edited {
            positions,
            precision,
            overpunched,
        } => (positions.clone(), *precision, *overpunched),
        Picture::Scientific {
            positions,
            precision,
        } => (positions.clone(), *precision, false),
        Picture::Text { .. } => return Err(MISMATCH),
    };
    precision.signed |= takes_sign;
    if takes_sign && sign.separate {
        let at = if sign.leading { 0 } else { positions.len() };
        positions.insert(
            at,
            Position::Sign {
                blank_is_plus: false,
            },
        );
    } else if takes_sign && national {
        return Err((
            "a national number has no room for a sign in its digits",
            "add SIGN LEADING SEPARATE or SIGN TRAILING SEPARATE",
        ));
    } else if takes_sign {
        let mut digits = positions.iter_mut().filter(|it| **it == Position::Digit);
        if let Some(digit) = if sign.leading {
            digits.next()
        } else {
            digits.next_back()
        } {
            *digit = Position::SignedDigit;
        }
    }
    if matches!(picture, Picture::Number(_)) && !national && !item.blank_when_zero {
        let sign = SignClause {
            leading: takes_sign && sign.leading,
            ..sign
        };
        return Ok((Storage::Zoned(precision, sign), positions.len()));
    }
    let has_exponent = matches!(picture, Picture::Scientific { .. });
    let characters = positions.len() + if has_exponent { EXPONENT_LENGTH } else { 0 };
    let edited = Edited {
        positions,
        precision,
        national,
        blank_when_zero: item.blank_when_zero,
        has_exponent,
    };
    Ok((
        Storage::Edited(Arc::new(edited)),
        characters << u8::from(national),
    ))
}

/// IBM COBOL stops at 18 digits. Past them an item takes as many bytes as its digits and sign need.
fn binary_length(digits: u8) -> usize {
    match digits {
        ..=4 => 2,
        5..=9 => 4,
        10..=18 => 8,
        _ => (10u128.pow(digits.into()).ilog2() as usize + 2).div_ceil(8),
    }
}
