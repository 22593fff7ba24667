//! Help, the man page, the reference page and shell completions, all from the command table.

use super::Exception;

/// Every command by group, wrapped to `width` columns.
pub fn overview(_width: usize) -> String {
    todo!()
}

/// The help for one command (`-TID`, `tid`), group (`input`) or subcommand (`check`).
pub fn topic(_name: &str, _width: usize) -> Result<String, Exception> {
    todo!()
}

/// The man page, in roff.
pub fn man_page() -> String {
    todo!()
}

/// The reference page, in Markdown.
pub fn markdown() -> String {
    todo!()
}

/// The completion script for `bash`, `zsh` or `fish`.
pub fn completions(_shell: &str) -> Result<String, Exception> {
    todo!()
}
