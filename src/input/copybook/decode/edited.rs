//! Numbers that were edited for print, read back by their pictures.

use super::digits::Digits;
use super::{Decoding, Flaw};
use crate::input::Charset;
use crate::input::charset::NOT_ASCII;
use crate::input::copybook::picture::Position;
use crate::input::copybook::storage::{EXPONENT_LENGTH, Edited};
use crate::input::fields::Form;

/// A compiler's default currency sign is this byte, whichever character the code page has there.
const EBCDIC_CURRENCY: u8 = 0x5b;

/// A character as ASCII, with every currency sign as `$`.
fn symbol(character: char) -> u8 {
    match character {
        '£' | '€' | '¥' => b'$',
        ascii if ascii.is_ascii() => ascii as u8,
        _ => NOT_ASCII,
    }
}

/// The [`symbol`] of each byte.
pub fn symbols(charset: Charset) -> [u8; 256] {
    let mut scratch = Vec::new();
    std::array::from_fn(|byte| match byte as u8 {
        EBCDIC_CURRENCY if charset.is_ebcdic() => b'$',
        byte => charset
            .text(&[byte], &mut scratch)
            .ok()
            .and_then(|text| text.chars().next())
            .map_or(NOT_ASCII, symbol),
    })
}

/// The symbols of a field.
struct Characters<'a> {
    decoding: &'a Decoding,
    bytes: &'a [u8],
    national: bool,
}

impl Characters<'_> {
    fn len(&self) -> usize {
        self.bytes.len() >> u8::from(self.national)
    }

    fn at(&self, index: usize) -> u8 {
        let character = match self.national {
            true => self
                .bytes
                .as_chunks()
                .0
                .get(index)
                .and_then(|&unit| char::from_u32(u16::from_be_bytes(unit).into()))
                .map(symbol),
            false => self
                .bytes
                .get(index)
                .map(|&byte| self.decoding.symbols[usize::from(byte)]),
        };
        character.unwrap_or(NOT_ASCII)
    }

    fn all(&self) -> impl DoubleEndedIterator<Item = u8> + ExactSizeIterator + Clone {
        (0..self.len()).map(|index| self.at(index))
    }
}

impl Decoding {
    pub(super) fn edited(
        &self,
        edited: &Edited,
        bytes: &[u8],
        digits: &mut Digits,
    ) -> Result<(), Flaw> {
        let characters = Characters {
            decoding: self,
            bytes,
            national: edited.national,
        };
        let suppresses_all = !edited
            .positions
            .iter()
            .any(|it| matches!(it, Position::Digit | Position::SignedDigit));
        let is_blank = characters.all().all(|it| it == b' ');
        let is_starred = || characters.all().all(|it| matches!(it, b'*' | b'.' | b','));
        if (is_blank && edited.blank_when_zero) || (suppresses_all && (is_blank || is_starred())) {
            digits.end = edited.precision.digits.into();
            return Ok(());
        }
        if by_position(edited, &characters, digits).is_some() {
            return Ok(());
        }
        *digits = Digits::new();
        let is_read = self.options.pad_numbers && unaligned(edited, &characters, digits).is_some();
        if is_read {
            Ok(())
        } else {
            Err(Flaw::NotAsEdited)
        }
    }

    pub(super) fn scientific(
        &self,
        edited: &Edited,
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), Flaw> {
        let characters = Characters {
            decoding: self,
            bytes,
            national: edited.national,
        };
        let mut digits = Digits::new();
        let exponent: [u8; EXPONENT_LENGTH] =
            std::array::from_fn(|index| characters.at(edited.positions.len() + index));
        match (by_position(edited, &characters, &mut digits), exponent) {
            (
                Some(()),
                [
                    b'E',
                    sign @ (b'+' | b'-' | b' '),
                    tens @ b'0'..=b'9',
                    units @ b'0'..=b'9',
                ],
            ) => {
                digits.write(edited.precision.scale, Form::Typed, out);
                out.extend_from_slice(&[b'e', if sign == b'-' { sign } else { b'+' }, tens, units]);
                Ok(())
            }
            _ if self.is_padding(bytes) => Err(Flaw::Blank),
            _ => Err(Flaw::NotAsEdited),
        }
    }
}

/// Each character must be one that editing can put in its position.
fn by_position(edited: &Edited, characters: &Characters, digits: &mut Digits) -> Option<()> {
    let is_ebcdic = characters.decoding.is_ebcdic;
    let (mut has_begun, mut has_sign) = (false, false);
    for (index, &position) in edited.positions.iter().enumerate() {
        let character = characters.at(index);
        let mut sign = None;
        match (position, character) {
            (Position::Digit | Position::Suppressible, b'0'..=b'9') => {
                digits.push(character);
                has_begun = true;
            }
            (Position::SignedDigit, _) => {
                let (digit, negative) =
                    Decoding::overpunch(*characters.bytes.get(index)?, is_ebcdic)?;
                digits.push(digit);
                sign = Some(negative);
            }
            (Position::Point(mark), _) if character == mark => has_begun = true,
            (Position::Insertion(mark), _) if character == mark => {}
            (
                Position::Suppressible | Position::Floating | Position::Insertion(_),
                b' ' | b'*' | b'$' | b'+' | b'-',
            ) if !has_begun => {
                if position == Position::Suppressible {
                    digits.push(b'0');
                }
                sign = matches!(character, b'+' | b'-').then_some(character == b'-');
            }
            (Position::Sign { .. }, b'+' | b'-') => sign = Some(character == b'-'),
            (
                Position::Sign {
                    blank_is_plus: true,
                },
                b' ',
            )
            | (Position::Currency, b'$') => {}
            (Position::Credit(b'C' | b'D'), b' ') if characters.at(index + 1) == b' ' => {}
            (Position::Credit(letter @ (b'C' | b'D')), _) if character == letter => {
                sign = Some(true)
            }
            (Position::Credit(letter @ (b'R' | b'B')), _)
                if character == if has_sign { letter } else { b' ' } => {}
            _ => return None,
        }
        if let Some(negative) = sign {
            (!std::mem::replace(&mut has_sign, true)).then_some(())?;
            digits.negative = negative;
        }
    }
    Some(())
}

/// For `blanks=pad`: a sign and digits anywhere among blanks, placed by the point that they show.
fn unaligned(edited: &Edited, characters: &Characters, digits: &mut Digits) -> Option<()> {
    let is_filled = |character: u8| character != b' ';
    let mut filled =
        characters.all().position(is_filled)?..characters.all().rposition(is_filled)? + 1;
    let is_sign = |index| matches!(characters.at(index), b'+' | b'-');
    let sign = match (is_sign(filled.start), is_sign(filled.end - 1)) {
        (true, _) => filled.next(),
        (_, true) => filled.next_back(),
        _ => None,
    };
    digits.negative = sign.is_some_and(|index| characters.at(index) == b'-');
    let mark = edited.positions.iter().find_map(|position| match position {
        Position::Point(mark) => Some(*mark),
        _ => None,
    });
    let point = filled
        .clone()
        .find(|&index| Some(characters.at(index)) == mark);
    digits.end = edited.precision.digits.into();
    let decimals = mark.map_or(0, |_| edited.precision.scale.max(0) as usize);
    let whole = point.unwrap_or(filled.end) - filled.start;
    let mut place = digits.end.checked_sub(decimals + whole)?;
    let first = place;
    for index in filled.filter(|&index| Some(index) != point) {
        let digit = Some(characters.at(index)).filter(u8::is_ascii_digit)?;
        *digits.buffer[..digits.end].get_mut(place)? = digit;
        place += 1;
    }
    (place > first).then_some(())
}
