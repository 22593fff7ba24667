//! Records that only their size ends: fixed, counted by a copybook, or the whole file.

use super::{Cutting, Piece};
use crate::input::copybook::Ruler;
use crate::input::diagnosis::size_is_no_multiple;
use crate::input::error::Fault;

#[derive(Clone, Debug)]
pub struct Whole;

impl Cutting for Whole {
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault> {
        Ok(at_end.then(|| Piece::record(0..bytes.len())))
    }
}

#[derive(Clone, Debug)]
pub struct Fixed {
    length: usize,
    taken: u64,
}

impl Fixed {
    pub fn new(length: usize) -> Result<Self, Fault> {
        match length {
            0 => Err(Fault::of_access("the record length is 0")),
            _ => Ok(Self { length, taken: 0 }),
        }
    }
}

impl Cutting for Fixed {
    #[inline]
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault> {
        if bytes.len() >= self.length {
            self.taken += self.length as u64;
            Ok(Some(Piece::record(0..self.length)))
        } else if at_end {
            let size = self.taken + bytes.len() as u64;
            Err(size_is_no_multiple(size, self.length))
        } else {
            Ok(None)
        }
    }
}

#[derive(Clone, Debug)]
pub struct Counted(pub Box<Ruler>);

impl Cutting for Counted {
    #[inline]
    fn cut(&mut self, bytes: &[u8], at_end: bool) -> Result<Option<Piece>, Fault> {
        const FIX: &str = "check the copybook, and try -RECFM V if the records stand behind \
                           descriptor words or -RECFM F if they all have one length";
        let problem = match self.0.measure(bytes) {
            Ok(Some(0)) => "the copybook gives this record no bytes".to_owned(),
            Ok(Some(length)) if length <= bytes.len() => return Ok(Some(Piece::record(0..length))),
            Ok(_) if !at_end => return Ok(None),
            Ok(_) => format!("the file ends {} bytes into this record", bytes.len()),
            Err(bad) => format!("the end of this record cannot be found: {bad}"),
        };
        Err(Fault::new(problem).fix(FIX))
    }
}
