//! As much of a keytab as tells whose keys it holds.

use nom::bytes::complete::take;
use nom::multi::{count, length_data};
use nom::number::complete::{be_i32, be_u16};
use nom::{IResult, Parser};

const VERSION: [u8; 2] = [5, 2];

pub struct Entry<'a> {
    /// `name/instance@REALM`.
    pub principal: String,
    bytes: &'a [u8],
}

impl Entry<'_> {
    /// The realm may be left out.
    pub fn is_for(&self, principal: &str) -> bool {
        let without_realm = self.principal.rsplit_once('@').map(|(name, _)| name);
        self.principal == principal || without_realm == Some(principal)
    }
}

pub fn entries(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    let mut rest = bytes.strip_prefix(&VERSION)?;
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let (after, (size, bytes)) = slot(rest).ok()?;
        // A negative size is the hole that a deleted entry left, and 0 ends the file.
        match size {
            0 => break,
            ..0 => {}
            1.. => entries.push(Entry {
                principal: principal(bytes).ok()?.1,
                bytes,
            }),
        }
        rest = after;
    }
    Some(entries)
}

/// A keytab with the keys of one principal.
pub fn extract(entries: &[Entry], principal: &str) -> Vec<u8> {
    let mut keytab = VERSION.to_vec();
    for entry in entries.iter().filter(|it| it.principal == principal) {
        keytab.extend((entry.bytes.len() as u32).to_be_bytes());
        keytab.extend(entry.bytes);
    }
    keytab
}

fn slot(input: &[u8]) -> IResult<&[u8], (i32, &[u8])> {
    let (rest, size) = be_i32(input)?;
    take(size.unsigned_abs()).map(|it| (size, it)).parse(rest)
}

fn principal(input: &[u8]) -> IResult<&[u8], String> {
    let text = || length_data(be_u16).map(String::from_utf8_lossy);
    let (rest, (parts, realm)) = (be_u16, text()).parse(input)?;
    let (rest, parts) = count(text(), parts.into()).parse(rest)?;
    Ok((rest, format!("{}@{realm}", parts.join("/"))))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TWO_PRINCIPALS: &[u8] = b"\x05\x02\
        \0\0\0\x0c\0\x02\0\x01R\0\x01a\0\x01hK\
        \xff\xff\xff\xfe\0\0\
        \0\0\0\x09\0\x01\0\x01R\0\x01bK";

    #[test]
    fn one_principal_is_extracted_past_a_hole() {
        let all = entries(TWO_PRINCIPALS).unwrap();
        assert!(all[0].is_for("a/h") && all[1].is_for("b@R") && !all[1].is_for("b@S"));
        assert_eq!(
            extract(&all, "b@R"),
            b"\x05\x02\0\0\0\x09\0\x01\0\x01R\0\x01bK"
        );
    }

    proptest! {
        #![proptest_config(crate::testing::properties(256))]

        #[test]
        fn damage_adds_no_entry(at in 0..TWO_PRINCIPALS.len(), byte: u8) {
            let mut bytes = TWO_PRINCIPALS.to_vec();
            bytes[at] = byte;
            prop_assert!(entries(&bytes).is_none_or(|all| all.len() <= 2));
        }
    }
}
