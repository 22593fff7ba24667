//! What a PICTURE string says: text, a plain number, or a number edited for print.

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, one_of, usize as count};
use nom::combinator::{all_consuming, opt, value};
use nom::multi::many1;
use nom::sequence::delimited;
use nom::{IResult, Parser};

use super::{MAX_DIGITS, MAX_RECORD_LENGTH};

/// IBM's own limit for a numeric-edited item is 249 characters.
const MAX_EDITED_LENGTH: usize = 255;

/// A symbol and how often it stands. `C` and `D` are CR and DB, and every currency sign is `$`.
type Run = (char, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Precision {
    /// The digits that are stored.
    pub digits: u8,
    /// The value is those digits divided by ten to this power.
    pub scale: i8,
    pub signed: bool,
}

/// One character of an edited number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Digit,
    /// A digit that also carries the sign.
    SignedDigit,
    /// A digit, or before the first digit a blank, an asterisk, a currency sign or a sign.
    Suppressible,
    /// The first place of a floating sign or currency sign, which never holds a digit.
    Floating,
    /// A mark between digits, which goes with the zeros before it.
    Insertion(u8),
    Point(u8),
    /// `+` or `-`, or for a `-` in the picture also a blank.
    Sign {
        blank_is_plus: bool,
    },
    Currency,
    /// A letter of CR or DB, or a blank.
    Credit(u8),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Picture {
    /// Characters of the widest class among `X`, `N`, `G` and `U`.
    Text {
        class: char,
        characters: usize,
    },
    Number(Precision),
    /// `overpunched` is an S beside a real point, which IBM COBOL lacks.
    Edited {
        positions: Vec<Position>,
        precision: Precision,
        overpunched: bool,
    },
    /// An edited mantissa, then `E+99`.
    Scientific {
        positions: Vec<Position>,
        precision: Precision,
    },
}

fn runs(picture: &str) -> Option<Vec<Run>> {
    fn run(input: &str) -> IResult<&str, Run> {
        let symbol = alt((
            value('C', tag("CR")),
            value('D', tag("DB")),
            value('$', one_of("£€¥")),
            one_of("ABEGNPSUVXZ90/,.+-*$"),
        ));
        let times = opt(delimited(char('('), count, char(')')));
        (symbol, times.map(|times| times.unwrap_or(1))).parse(input)
    }
    let upper = picture.to_ascii_uppercase();
    let (_, runs) = all_consuming(many1(run)).parse(&upper).ok()?;
    runs.iter().all(|&(_, times)| times > 0).then_some(runs)
}

fn total(runs: &[Run], symbols: &str) -> usize {
    let matching = runs.iter().filter(|(symbol, _)| symbols.contains(*symbol));
    matching.fold(0, |sum, (_, times)| sum.saturating_add(*times))
}

/// Whether the picture makes sense only with a decimal comma, or only with a decimal point.
/// `ZZ9,999` and `ZZ9.999` make sense with either.
pub fn implies_decimal_comma(picture: &str) -> Option<bool> {
    let runs = runs(picture).filter(|runs| total(runs, "AXNGUE/") == 0)?;
    let last = runs
        .iter()
        .rposition(|(symbol, _)| matches!(symbol, '.' | ','))?;
    let (mark, other) = if runs[last].0 == ',' {
        (",", ".")
    } else {
        (".", ",")
    };
    let floating = ["+", "-", "$"]
        .into_iter()
        .filter(|symbol| total(&runs, symbol) > 1);
    let places: String = floating.chain(["9Z*"]).collect();
    let following = total(&runs[last + 1..], &places);
    let closes_a_thousand = following == 3;
    let is_point = match (total(&runs, mark), total(&runs, other)) {
        _ if following == 0 => return None,
        _ if total(&runs, "V") > 0 => false,
        (1, 0) if closes_a_thousand => return None,
        (1, _) => true,
        _ if closes_a_thousand => false,
        _ => return None,
    };
    Some(is_point == (mark == ","))
}

impl Picture {
    /// The error is the problem.
    pub fn parse(picture: &str, decimal_comma: bool) -> Result<Self, String> {
        let runs = runs(picture).ok_or("it has a symbol or a count that no picture has")?;
        let has = |symbols| total(&runs, symbols) > 0;
        let only = |symbols: &str| runs.iter().all(|(symbol, _)| symbols.contains(*symbol));
        let characters = total(&runs, "ABEGNUXZ90/,.+-*$CD").saturating_add(total(&runs, "CD"));
        if characters > MAX_RECORD_LENGTH {
            return Err(format!("it is longer than {MAX_RECORD_LENGTH} bytes"));
        }
        let text = |class| Ok(Self::Text { class, characters });
        if let Some(class) = "NGU"
            .chars()
            .find(|&class| runs.iter().any(|run| run.0 == class))
        {
            let fits = runs
                .iter()
                .all(|&(symbol, _)| symbol == class || "B0/".contains(symbol));
            return if fits {
                text(class)
            } else {
                Err(format!("{class} mixes only with B, 0 and /"))
            };
        }
        if has("AX") {
            return match only("AX9B0/-") {
                true => text('X'),
                false => Err("A and X mix only with 9, B, 0 and /".into()),
            };
        }
        let point = match implies_decimal_comma(picture).unwrap_or(decimal_comma) {
            true => ',',
            false => '.',
        };
        if only("S9VP") {
            return edit(&runs, point).map(|(_, precision)| Self::Number(precision));
        }
        if is_grouped_code(&runs) {
            return text('X');
        }
        if let Some(at) = runs.iter().position(|run| run.0 == 'E') {
            let exponent = &runs[at + 1..];
            if !matches!(
                exponent,
                [('+' | '-', 1), ('9', 2)] | [('+' | '-', 1), ('9', 1), ('9', 1)]
            ) {
                return Err("an exponent is written E+99".into());
            }
            let (positions, precision) = edit(&runs[..at], point)?;
            return Ok(Self::Scientific {
                positions,
                precision,
            });
        }
        let (positions, precision) = edit(&runs, point)?;
        Ok(Self::Edited {
            positions,
            precision,
            overpunched: has("S"),
        })
    }
}

/// Dates, times and codes such as `99/99/9999` and `999B999`, whose marks a number would lose.
fn is_grouped_code(runs: &[Run]) -> bool {
    let has = |symbols| total(runs, symbols) > 0;
    let has_inner_hyphen = runs
        .windows(3)
        .any(|three| matches!(three, [('9', _), ('-', 1), ('9', _)]));
    let is_dotted = !has("Z*+-$CDSV,") && total(runs, ".") > 1 && total(runs, "9") <= 8;
    let is_spaced = has("B0") && !has("Z*+-$CDSV,.");
    has("/") || has_inner_hyphen || is_spaced || (is_dotted && runs.last() != Some(&('9', 3)))
}

/// Lays out a numeric picture character by character.
fn edit(runs: &[Run], point: char) -> Result<(Vec<Position>, Precision), String> {
    let too_long = || format!("it has more than {MAX_DIGITS} digits");
    if runs.iter().any(|run| run.1 > MAX_EDITED_LENGTH) || runs.len() > MAX_EDITED_LENGTH {
        return Err(format!("it is longer than {MAX_EDITED_LENGTH} characters"));
    }
    let floats = |symbol: char| total(runs, symbol.encode_utf8(&mut [0; 4])) > 1;
    let signs =
        usize::from(total(runs, "+") > 0) + usize::from(total(runs, "-") > 0) + total(runs, "SCD");
    if signs > 1 || runs.iter().skip(1).any(|run| run.0 == 'S') {
        return Err("a number has one sign, and an S comes first".into());
    }
    let mut positions = Vec::new();
    let (mut digits, mut leading_places, mut trailing_places) = (0, 0, 0);
    let mut digits_before_point = None;
    let mut has_floated = false;
    let symbols = runs
        .iter()
        .flat_map(|&(symbol, times)| std::iter::repeat_n(symbol, times));
    for symbol in symbols {
        if (symbol == 'V' || symbol == point) && digits_before_point.replace(digits).is_some() {
            return Err("it has more than one decimal point".into());
        }
        let position = match symbol {
            'S' | 'V' => continue,
            'P' if digits == 0 => {
                leading_places += 1;
                continue;
            }
            'P' => {
                trailing_places += 1;
                continue;
            }
            '9' => Position::Digit,
            'Z' | '*' => Position::Suppressible,
            '+' | '-' | '$' if floats(symbol) => match std::mem::replace(&mut has_floated, true) {
                true => Position::Suppressible,
                false => Position::Floating,
            },
            '+' | '-' => Position::Sign {
                blank_is_plus: symbol == '-',
            },
            '$' => Position::Currency,
            'C' | 'D' => {
                positions.push(Position::Credit(symbol as u8));
                Position::Credit(if symbol == 'C' { b'R' } else { b'B' })
            }
            'B' => Position::Insertion(b' '),
            _ if symbol == point => Position::Point(symbol as u8),
            _ => Position::Insertion(symbol as u8),
        };
        if matches!(position, Position::Digit | Position::Suppressible) {
            if trailing_places > 0 {
                return Err("P stands only before or after all the digits".into());
            }
            digits += 1;
        }
        positions.push(position);
    }
    if digits == 0 {
        return Err("it has no digits".into());
    }
    if digits.max(leading_places).max(trailing_places) > MAX_DIGITS {
        return Err(too_long());
    }
    let decimals = digits - digits_before_point.unwrap_or(digits);
    let scale = match (leading_places, trailing_places) {
        (0, 0) => decimals as i8,
        (0, places) if decimals == 0 => -(places as i8),
        (places, 0) if digits_before_point.unwrap_or(0) == 0 => (places + digits) as i8,
        _ => return Err("P stands at one end, with the decimal point beyond it".into()),
    };
    Ok((
        positions,
        Precision {
            digits: digits as u8,
            scale,
            signed: signs > 0,
        },
    ))
}
