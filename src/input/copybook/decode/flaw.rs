//! Why bytes give no value. Cheap to make, since conditions try views that a record may not have.

use crate::input::Charset;
use crate::input::fields::{BadRecord, undecodable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    BadDigit,
    BadSign,
    NotPacked,
    NotAsEdited,
    Blank,
    Padded,
    AsciiDigits,
    EbcdicDigits,
    SignInUnsigned,
    BinaryExceedsPicture,
    PackedExceedsPicture,
    NotFinite,
    LowValues,
    Undecodable,
    NotUnicode,
}

impl Flaw {
    pub fn into_bad_record(self, charset: Charset) -> BadRecord {
        BadRecord::new(match self {
            Self::BadDigit => {
                "a byte of this number is no digit; check the copybook, -LRECL and -VIEW against the data"
            }
            Self::BadSign => {
                "this number has no valid sign; check its SIGN clause and its usage against the data"
            }
            Self::NotPacked => {
                "this is no packed decimal, as it has a bad digit or sign; check the copybook and -VIEW, and that the file was transferred in binary mode"
            }
            Self::NotAsEdited => {
                "the digits and signs do not fit the edited picture; check the copybook, or declare the field as PIC X"
            }
            Self::Blank => {
                "this number is all blanks or low-values; add -NULL '' to load it as null"
            }
            Self::Padded => {
                "this number has blanks in place of digits; -CPO blanks=pad allows them before and after the digits"
            }
            Self::AsciiDigits => {
                "this number has ASCII digits, so the file was probably transferred in text mode; transfer it in binary mode, or name its charset, as in -SENC ISO-8859-1"
            }
            Self::EbcdicDigits => {
                "this number has EBCDIC digits; name the code page, as in -SENC IBM037"
            }
            Self::SignInUnsigned => {
                "this number ends in a sign or a letter, but its picture has no S; correct the copybook or the data"
            }
            Self::BinaryExceedsPicture => {
                "this binary number exceeds its picture; add -CPO binary=full if the program was compiled with TRUNC(BIN), or -NULL '' if blanks stand for null"
            }
            Self::PackedExceedsPicture => {
                "this packed number exceeds its picture by a digit; if that is meant, add a 9 to the picture, which keeps its length"
            }
            Self::NotFinite => {
                "this floating-point number is infinite or not a number; check -CPO float"
            }
            Self::LowValues => "this text holds low-values; -CPO nul=keep or nul=space loads it",
            Self::NotUnicode => {
                "this is not the UTF-16 of PIC N or the UTF-8 of PIC U; check the copybook against the data"
            }
            Self::Undecodable => return undecodable(charset, 0),
        })
    }
}
