//! One transaction's part of an output file: its name, and an append that survives a crash.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{append_to, sync_parent};
use crate::job::checkpoint::Stamp;

const LOCK_WAIT: Duration = Duration::from_secs(30);
const IN_NAMES: &AsciiSet = &CONTROLS.add(b'/').add(b'%');

fn lock(file: &File) -> io::Result<()> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_WAIT => {
                std::thread::sleep(Duration::from_millis(5))
            }
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another process keeps it locked"));
            }
            // Some file systems have no locks. One run at a time needs none.
            _ => return Ok(()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Pending,
    /// Its commit was about to be asked for, and no checkpoint will tell the outcome.
    Sealed,
    /// The length of the target when the append began.
    Appending(u64),
}

pub struct Spool {
    pub stamp: Stamp,
    pub stage: Stage,
    pub suffix: String,
}

impl Spool {
    pub fn new(stamp: &Stamp, stage: Stage, suffix: &str) -> Self {
        Self {
            stamp: stamp.clone(),
            stage,
            suffix: suffix.into(),
        }
    }

    pub fn name(&self) -> String {
        let stage = match self.stage {
            Stage::Pending => "pending".to_owned(),
            Stage::Sealed => "sealed".to_owned(),
            Stage::Appending(start) => start.to_string(),
        };
        format!(
            "{}-{}-{stage}-{}",
            self.stamp.commit,
            self.stamp.run,
            utf8_percent_encode(&self.suffix, IN_NAMES)
        )
    }

    pub fn parse(name: &str) -> Option<Self> {
        let mut parts = name.splitn(4, '-');
        let stamp = Stamp {
            commit: parts.next()?.parse().ok()?,
            run: parts.next()?.to_owned(),
        };
        let stage = match parts.next()? {
            "pending" => Stage::Pending,
            "sealed" => Stage::Sealed,
            start => Stage::Appending(start.parse().ok()?),
        };
        let suffix = percent_decode_str(parts.next()?).decode_utf8().ok()?.into();
        Some(Self {
            stamp,
            stage,
            suffix,
        })
        .filter(|spool| spool.name() == name)
    }

    /// Returns whether the spool was still at `path`.
    pub fn publish(
        mut self,
        mut path: PathBuf,
        target: &Path,
        is_durable: bool,
    ) -> io::Result<bool> {
        // A second copy of the job may be publishing the same spool.
        let mut spool = match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            other => other?,
        };
        lock(&spool)?;
        if !path.exists() {
            return Ok(false);
        }
        let earlier = self.stage;
        let mut mark = |start| {
            self.stage = Stage::Appending(start);
            let marked = path.with_file_name(self.name());
            fs::rename(&path, &marked)?;
            path = marked.clone();
            if is_durable {
                sync_parent(&marked).map(|()| marked)
            } else {
                Ok(marked)
            }
        };
        // A new target takes the spool's place on the disk, without a copy.
        let is_new = fs::symlink_metadata(target).is_err();
        if !(is_new && fs::hard_link(mark(0)?, target).is_ok()) {
            let mut file = append_to(target)?;
            let identity = |file: &File| file.metadata().map(|found| (found.dev(), found.ino()));
            if identity(&file)? != identity(&spool)? {
                lock(&file)?;
                let found = file.metadata()?;
                let done = match earlier {
                    Stage::Appending(start) if found.is_file() => {
                        appended_part(&spool, target, start)?
                    }
                    _ => 0,
                };
                if done == 0 {
                    mark(found.len())?;
                }
                spool.seek(SeekFrom::Start(done))?;
                io::copy(&mut spool, &mut file)?;
                if is_durable && found.is_file() {
                    file.sync_data()?;
                }
            }
        }
        if is_durable {
            sync_parent(target)?;
        }
        fs::remove_file(path).map(|()| true)
    }
}

/// How much of the spool stands in the target from `start` on. If another job has appended since,
/// only whole lines count.
fn appended_part(spool: &File, target: &Path, start: u64) -> io::Result<u64> {
    let mut target = File::open(target)?;
    target.seek(SeekFrom::Start(start))?;
    let (mut spool, mut target) = (BufReader::new(spool), BufReader::new(target));
    let (mut same, mut whole_lines) = (0, 0);
    loop {
        let (wanted, found) = (spool.fill_buf()?, target.fill_buf()?);
        if wanted.is_empty() || found.is_empty() {
            return Ok(same);
        }
        let length = wanted
            .iter()
            .zip(found)
            .take_while(|(one, other)| one == other)
            .count();
        if length == 0 {
            return Ok(whole_lines);
        }
        if let Some(end) = memchr::memrchr(b'\n', &wanted[..length]) {
            whole_lines = same + end as u64 + 1;
        }
        same += length as u64;
        spool.consume(length);
        target.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EARLIER: &str = "zero\n";
    const LINES: &str = "one\ntwo\n";

    /// Publishes [`LINES`] again, after a crash that left `tail` behind [`EARLIER`].
    fn finish_after(tail: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let name = format!("2-run-{}-", EARLIER.len());
        let (path, target) = (folder.path().join(&name), folder.path().join("target"));
        fs::write(&path, LINES).unwrap();
        fs::write(&target, [EARLIER, tail].concat()).unwrap();
        let spool = Spool::parse(&name).unwrap();
        assert!(spool.publish(path.clone(), &target, false).unwrap());
        assert!(!path.exists());
        fs::read_to_string(target).unwrap()
    }

    #[test]
    fn an_append_that_was_cut_anywhere_is_finished() {
        for cut in 0..=LINES.len() {
            assert_eq!(finish_after(&LINES[..cut]), [EARLIER, LINES].concat());
        }
    }

    #[test]
    fn lines_that_another_job_has_appended_since_are_kept() {
        assert_eq!(finish_after("other\n"), "zero\nother\none\ntwo\n");
        assert_eq!(finish_after("one\nthird\n"), "zero\none\nthird\ntwo\n");
    }
}
