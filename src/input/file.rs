//! The files of a step.

use super::{InputError, InputSettings};

#[derive(Clone, Debug)]
pub struct InputFile;

pub fn resolve(_settings: &InputSettings) -> Result<Vec<InputFile>, Vec<InputError>> { todo!() }

impl InputFile {
    pub fn name(&self) -> &str { todo!() }
    pub fn path(&self) -> Option<&std::path::Path> { todo!() }
    pub fn stored_size(&self) -> Option<u64> { todo!() }
    pub fn can_reread(&self) -> bool { todo!() }
    pub fn check_unchanged(&self) -> Result<(), InputError> { todo!() }
}
