//! Bytes for a C library that reads only files.

use std::fs::{self, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

/// It loses its name before it gets its content, so not even SIGKILL leaves keys behind.
#[derive(Debug)]
pub struct UnnamedFile(File);

impl UnnamedFile {
    pub fn new(content: &[u8]) -> io::Result<Self> {
        let name = format!("kput-{:016x}", RandomState::new().hash_one(()));
        let path = std::env::temp_dir().join(name);
        let mut options = OpenOptions::new();
        options.read(true).write(true).create_new(true).mode(0o600);
        let mut file = options.open(&path)?;
        fs::remove_file(path)?;
        file.write_all(content)?;
        Ok(Self(file))
    }

    /// Valid in this process while the value lives.
    pub fn path(&self) -> PathBuf {
        // Outside Linux, whoever opens the path shares this position.
        (&self.0).rewind().ok();
        format!("/dev/fd/{}", self.0.as_raw_fd()).into()
    }
}
