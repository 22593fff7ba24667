//! Reads the files that hold configuration.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::command::{Command, Exception, Name, Source};

/// The largest copybook or schema file, in bytes.
const MAX_TEXT_SIZE: u64 = 8 << 20;

pub fn read_text(command: &Command, path: &Path) -> Result<Source, Exception> {
    let name = path.display();
    let fault =
        |problem: String, fix: &str| Exception::new(problem).at(&command.value_span).fix(fix);
    let bytes = read_bounded(path, MAX_TEXT_SIZE).map_err(|error| {
        let fix =
            "name a file that this user may read; a relative path starts at the working directory";
        fault(format!("cannot read {name}: {error}"), fix)
    })?;
    let bytes = bytes.ok_or_else(|| {
        let problem = format!("{name} is larger than {} MiB", MAX_TEXT_SIZE >> 20);
        fault(
            problem,
            "name the description of the data here, and the data with -IF",
        )
    })?;
    let text = match command.name {
        // Its comments are often in another charset, and its names and clauses are ASCII.
        Name::Copybook => String::from_utf8_lossy(&bytes),
        _ => str::from_utf8(&bytes)
            .map_err(|_| fault(format!("{name} is not UTF-8 text"), "save it as UTF-8"))?
            .into(),
    };
    Ok(Source::new(
        name.to_string(),
        text.trim_start_matches('\u{feff}'),
    ))
}

/// The file's bytes, or `None` if there are more than `limit`.
pub fn read_bounded(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= limit).then_some(bytes))
}
