//! Checks a JSON text in one pass and notes where the watched fields lie, building nothing.

use std::collections::BTreeMap;
use std::ops::Range;

use jiter::{Jiter, Peek};

use super::MAX_DEPTH;
use super::parse::Fault;
use crate::input::fields::{BadRecord, NameIndex, PathStep};

#[derive(Clone, Debug, Default)]
pub enum Found {
    #[default]
    Nothing,
    At(Range<usize>),
    /// Its name, or a name on the way to it, stands twice in one object.
    Repeated,
}

/// A value that is watched, or that lies on the way to one.
#[derive(Debug, Default)]
struct Place {
    parent: usize,
    members: NameIndex,
    elements: BTreeMap<usize, usize>,
    found: Found,
}

#[derive(Debug)]
pub struct Scanner {
    /// The first is the whole text.
    places: Vec<Place>,
    tape: Vec<u8>,
}

impl Default for Scanner {
    fn default() -> Self {
        Self {
            places: vec![Place::default()],
            tape: Vec::new(),
        }
    }
}

impl Scanner {
    pub fn watch(&mut self, steps: &[PathStep]) -> usize {
        steps.iter().fold(0, |parent, step| {
            let new = self.places.len();
            let from = &mut self.places[parent];
            let place = match step {
                PathStep::Member(name) => from.members.find_or_add(name, new),
                PathStep::Index(index) => *from.elements.entry(*index).or_insert(new),
            };
            if place == new {
                self.places.push(Place {
                    parent,
                    ..Place::default()
                });
            }
            place
        })
    }

    #[inline]
    pub fn found(&self, place: usize) -> Found {
        let mut ancestor = self.places[place].parent;
        while ancestor != 0 {
            if matches!(self.places[ancestor].found, Found::Repeated) {
                return Found::Repeated;
            }
            ancestor = self.places[ancestor].parent;
        }
        self.places[place].found.clone()
    }

    /// The text must be UTF-8, which skipping does not check.
    pub fn scan(&mut self, text: &[u8]) -> Result<(), BadRecord> {
        for place in &mut self.places {
            place.found = Found::Nothing;
        }
        let mut jiter = Jiter::with_tape(text, std::mem::take(&mut self.tape));
        let outcome = self.document(&mut jiter);
        self.tape = jiter.into_tape();
        Ok(outcome?)
    }

    #[inline]
    fn document(&mut self, jiter: &mut Jiter) -> Result<(), Fault> {
        let peek = jiter.peek()?;
        self.visit(jiter, peek, 0, 0)?;
        Ok(jiter.finish()?)
    }

    fn visit(
        &mut self,
        jiter: &mut Jiter,
        peek: Peek,
        place: usize,
        depth: usize,
    ) -> Result<(), Fault> {
        let start = jiter.current_index();
        let here = &self.places[place];
        match peek {
            Peek::Object if !here.members.is_empty() => {
                let depth = deeper(jiter, depth)?;
                let mut name = jiter.known_object()?;
                while let Some(found) = name {
                    let watched = self.places[place].members.find(found);
                    let peek = jiter.peek()?;
                    self.visit_or_skip(jiter, peek, watched, depth)?;
                    name = jiter.next_key()?;
                }
            }
            Peek::Array if !here.elements.is_empty() => {
                let depth = deeper(jiter, depth)?;
                let (mut element, mut index) = (jiter.known_array()?, 0);
                while let Some(peek) = element {
                    let watched = self.places[place].elements.get(&index).copied();
                    self.visit_or_skip(jiter, peek, watched, depth)?;
                    (element, index) = (jiter.array_step()?, index + 1);
                }
            }
            _ => skip(jiter, peek, depth)?,
        }
        let found = &mut self.places[place].found;
        *found = match found {
            Found::Nothing => Found::At(start..jiter.current_index()),
            _ => Found::Repeated,
        };
        Ok(())
    }

    #[inline]
    fn visit_or_skip(
        &mut self,
        jiter: &mut Jiter,
        peek: Peek,
        place: Option<usize>,
        depth: usize,
    ) -> Result<(), Fault> {
        match place {
            Some(place) => self.visit(jiter, peek, place, depth),
            None => skip(jiter, peek, depth),
        }
    }
}

/// The depth inside the list or object that starts here.
#[inline]
pub(super) fn deeper(jiter: &Jiter, depth: usize) -> Result<usize, Fault> {
    if depth == MAX_DEPTH {
        return Err(Fault::too_deep(jiter.current_index()));
    }
    Ok(depth + 1)
}

#[inline]
fn skip(jiter: &mut Jiter, peek: Peek, depth: usize) -> Result<(), Fault> {
    match peek {
        Peek::String => _ = jiter.known_bytes()?,
        Peek::Object | Peek::Array => skip_container(jiter, peek, depth)?,
        Peek::Null => jiter.known_null()?,
        Peek::True | Peek::False => _ = jiter.known_bool(peek)?,
        _ => _ = jiter.known_number_bytes(peek)?,
    }
    Ok(())
}

fn skip_container(jiter: &mut Jiter, peek: Peek, depth: usize) -> Result<(), Fault> {
    let depth = deeper(jiter, depth)?;
    if peek == Peek::Array {
        let mut element = jiter.known_array()?;
        while let Some(peek) = element {
            skip(jiter, peek, depth)?;
            element = jiter.array_step()?;
        }
    } else {
        let mut has_member = jiter.next_object_bytes()?.is_some();
        while has_member {
            let peek = jiter.peek()?;
            skip(jiter, peek, depth)?;
            has_member = jiter.next_key_bytes()?.is_some();
        }
    }
    Ok(())
}

/// Checks that the text is one JSON value.
pub fn check_json(text: &str) -> Result<(), BadRecord> {
    let check = |jiter: &mut Jiter| -> Result<(), Fault> {
        let peek = jiter.peek()?;
        skip(jiter, peek, 0)?;
        Ok(jiter.finish()?)
    };
    Ok(check(&mut Jiter::new(text.as_bytes()))?)
}
