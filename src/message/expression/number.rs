//! `Number.parse`: numbers as people write them, to JSON numbers with the same digits.

/// Appends the number, or gives `None` and leaves `out` in no particular state.
pub fn write_number(text: &str, decimal_mark: char, out: &mut String) -> Option<()> {
    let text = text.trim();
    let negative = text
        .strip_prefix(['-', '\u{2212}'])
        .or(text.strip_suffix('-'));
    let positive = || text.strip_prefix('+').or(text.strip_suffix('+'));
    let unsigned = negative.or_else(positive).unwrap_or(text);
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once(decimal_mark).unwrap_or((mantissa, ""));
    let power = exponent
        .get(1..)
        .map(|power| power.strip_prefix(['+', '-']).unwrap_or(power));
    let is_sound = !(whole.is_empty() && fraction.is_empty())
        && are_digits(fraction)
        && power.is_none_or(|power| !power.is_empty() && are_digits(power));
    is_sound.then_some(())?;

    if negative.is_some() {
        out.push('-');
    }
    write_whole_part(whole, out)?;
    if !fraction.is_empty() {
        out.push('.');
        out.push_str(fraction);
    }
    out.push_str(exponent);
    Some(())
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Groups must be whole, so that `1.5` is not taken for 15 when the decimal mark is a comma.
fn write_whole_part(whole: &str, out: &mut String) -> Option<()> {
    let Some(separator) = whole.chars().find(|next| !next.is_ascii_digit()) else {
        let significant = whole.trim_start_matches('0');
        out.push_str(if significant.is_empty() {
            "0"
        } else {
            significant
        });
        return Some(());
    };
    ".,' \u{a0}\u{202f}\u{2019}"
        .contains(separator)
        .then_some(())?;
    for (index, group) in whole.split(separator).enumerate() {
        let fits = match index {
            0 => (1..=3).contains(&group.len()) && !group.starts_with('0'),
            _ => group.len() == 3,
        };
        (fits && are_digits(group)).then(|| out.push_str(group))?;
    }
    Some(())
}
