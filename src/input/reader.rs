//! Reads one file, block by block.

use std::sync::Arc;

use super::{Block, InputError, InputFile, InputSettings, Position, Preamble};

pub struct Reader;

impl Reader {
    pub fn open(_file: &InputFile, _settings: &InputSettings, _record_limit: usize) -> Result<Self, InputError> { todo!() }
    pub fn preamble(&self) -> &Arc<Preamble> { todo!() }
    pub fn resume(&mut self, _position: &Position) -> Result<bool, InputError> { todo!() }
    pub fn fill(&mut self, _block: &mut Block, _max_records: usize) -> Result<bool, InputError> { todo!() }
}
