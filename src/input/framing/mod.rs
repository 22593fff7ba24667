//! Finds where records start and end.

#[derive(Debug)]
pub struct Wrapping;

impl Wrapping {
    pub fn write(&self, _record: &[u8], _ending: &[u8], _framed: &mut Vec<u8>) {
        todo!()
    }
}
