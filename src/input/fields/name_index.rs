//! Finds a name among any number of them.

use std::collections::HashMap;

/// Up to this many names are compared one by one, which beats hashing.
const FEW: usize = 8;

/// Equality, which for a short name needs no call of `memcmp`.
#[inline(always)]
pub fn is_same(one: &[u8], other: &[u8]) -> bool {
    fn ends_agree<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        one.first_chunk::<N>() == other.first_chunk() && one.last_chunk::<N>() == other.last_chunk()
    }
    match one.len() {
        length if length != other.len() => false,
        8..=16 => ends_agree::<8>(one, other),
        4..8 => ends_agree::<4>(one, other),
        2..4 => ends_agree::<2>(one, other),
        _ => one == other,
    }
}

#[derive(Debug, Default)]
pub struct NameIndex {
    first: Vec<(Box<str>, usize)>,
    further: HashMap<Box<str>, usize>,
}

impl NameIndex {
    pub fn is_empty(&self) -> bool {
        self.first.is_empty()
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<usize> {
        match self
            .first
            .iter()
            .find(|(known, _)| is_same(known.as_bytes(), name.as_bytes()))
        {
            Some(&(_, number)) => Some(number),
            None if self.further.is_empty() => None,
            None => self.further.get(name).copied(),
        }
    }

    /// The name's number, which is `new` unless it has one already.
    pub fn find_or_add(&mut self, name: &str, new: usize) -> usize {
        self.find(name).unwrap_or_else(|| {
            if self.first.len() < FEW {
                self.first.push((name.into(), new));
            } else {
                self.further.insert(name.into(), new);
            }
            new
        })
    }
}

/// Gives each name the position at which it stands first.
impl<T: AsRef<str>> FromIterator<T> for NameIndex {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Self {
        let mut index = Self::default();
        for (position, name) in names.into_iter().enumerate() {
            index.find_or_add(name.as_ref(), position);
        }
        index
    }
}
