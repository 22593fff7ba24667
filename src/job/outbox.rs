//! Output files whose content must stand or fall with a transaction.
//!
//! Inside a transaction, bytes go to a spool file in a hidden folder beside the target. Its name
//! says which transaction it belongs to, so the checkpoint can settle it after any crash. Before a
//! committed spool is appended, it is renamed to say where the append starts; an append that was
//! cut short can then be finished.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::checkpoint::{Checkpoint, Stamp};
use super::control::Control;
use super::failure::Failure;
use crate::config::Output;

const LOCK_WAIT: Duration = Duration::from_secs(30);
const IN_NAMES: &AsciiSet = &CONTROLS.add(b'/').add(b'%');

/// An output and its companions, which are named by what they add to its path.
pub struct Outbox {
    output: Output,
    control: Control,
    /// The open transaction, if the job has transactions.
    stamp: Option<Stamp>,
    /// `None` where nothing can stand beside the target. Spools then have no name.
    folder: Option<PathBuf>,
    is_durable: bool,
    /// The files written to. Those inside a folder of rejects are closed at once, as there may be thousands.
    open: BTreeMap<String, Option<File>>,
}

impl Outbox {
    /// Checks that the output can be written, and leaves it as it is.
    pub fn new(
        output: &Output,
        control: &Control,
        checkpoint: Option<&Checkpoint>,
    ) -> Result<Self, Failure> {
        let folder = match output {
            Output::File(path) if !is_device(path) => {
                let job = checkpoint.map_or(0, |checkpoint| {
                    xxhash_rust::xxh3::xxh3_64(&checkpoint.key())
                });
                let mut name = OsString::from(".");
                name.push(path.file_name().unwrap_or_default());
                name.push(format!(".kput-{job:016x}"));
                Some(path.with_file_name(name))
            }
            _ => None,
        };
        check_writable(output, checkpoint.is_some())?;
        let is_durable = checkpoint.is_some_and(|checkpoint| !checkpoint.load_id.is_empty());
        Ok(Self {
            output: output.clone(),
            control: control.clone(),
            stamp: None,
            folder,
            is_durable,
            open: BTreeMap::new(),
        })
    }

    pub fn output(&self) -> &Output {
        &self.output
    }

    pub fn target(&self, suffix: &str) -> Option<PathBuf> {
        let Output::File(path) = &self.output else {
            return None;
        };
        let mut path = path.components().collect::<PathBuf>().into_os_string();
        path.push(suffix);
        Some(path.into())
    }

    /// Whether the open transaction, or without transactions this run, has written there.
    pub fn has_written(&self, suffix: &str) -> bool {
        self.open.contains_key(suffix)
    }

    /// What follows belongs to this transaction. What an aborted one wrote is dropped.
    pub fn begin(&mut self, stamp: Stamp) {
        self.discard();
        self.stamp = Some(stamp);
    }

    pub fn discard(&mut self) {
        let suffixes = std::mem::take(&mut self.open).into_keys();
        if let (Some(folder), Some(stamp)) = (&self.folder, &self.stamp) {
            for suffix in suffixes {
                let _ = fs::remove_file(folder.join(Spool::pending(stamp, &suffix).name()));
            }
            let _ = fs::remove_dir(folder);
        }
    }

    pub fn write(&mut self, suffix: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.try_write(suffix, bytes)
            .map_err(|error| self.failure(suffix, &error))
    }

    fn try_write(&mut self, suffix: &str, bytes: &[u8]) -> io::Result<()> {
        if !self.has_written(suffix) {
            let file = match (&self.stamp, &self.folder, self.target(suffix)) {
                (None, _, None) => return self.control.show(bytes),
                (None, _, Some(target)) => append_to(&target)?,
                (Some(_), None, _) => tempfile::tempfile()?,
                (Some(stamp), Some(folder), _) => {
                    append_to(&folder.join(Spool::pending(stamp, suffix).name()))?
                }
            };
            self.open.insert(suffix.to_owned(), Some(file));
        }
        let Some(slot) = self.open.get_mut(suffix) else {
            return Ok(());
        };
        slot.iter_mut().try_for_each(|file| file.write_all(bytes))?;
        match slot.take_if(|_| suffix.starts_with('/') && self.folder.is_some()) {
            Some(file) if self.is_durable => file.sync_data(),
            _ => Ok(()),
        }
    }

    /// Makes the open transaction's spools safe from a crash of the machine. Call it before the commit.
    pub fn seal(&mut self) -> Result<(), Failure> {
        let Some(folder) = self
            .folder
            .as_ref()
            .filter(|_| self.is_durable && !self.open.is_empty())
        else {
            return Ok(());
        };
        let synced = self.open.values().flatten().try_for_each(File::sync_data);
        synced
            .and_then(|()| sync_folder(folder))
            .and_then(|()| sync_parent(folder))
            .map_err(|error| self.failure("", &error))
    }

    /// Publishes the spools of committed transactions, and drops those that can no longer commit.
    pub fn settle(&mut self, checkpoint: &Checkpoint) -> Result<(), Failure> {
        let open = std::mem::take(&mut self.open);
        let Some(folder) = &self.folder else {
            return open
                .into_iter()
                .filter_map(|(suffix, file)| Some((suffix, file?)))
                .try_for_each(|(suffix, mut file)| {
                    let shown = file.rewind().and_then(|()| match self.target(&suffix) {
                        Some(target) => io::copy(&mut file, &mut append_to(&target)?).map(drop),
                        None => self.control.show(file),
                    });
                    shown.map_err(|error| self.failure(&suffix, &error))
                });
        };
        // Another copy of the job may rename a spool and die, so the folder is then read again.
        while !self.settle_listed(folder, checkpoint)? {}
        if checkpoint.done {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Returns false at a spool that is no longer where it was listed.
    fn settle_listed(&self, folder: &Path, checkpoint: &Checkpoint) -> Result<bool, Failure> {
        let mut spools = match fs::read_dir(folder) {
            Ok(entries) => entries
                .filter_map(|entry| entry.ok().filter(|entry| entry.path().is_file()))
                .filter_map(|entry| Spool::parse(entry.file_name().to_str()?))
                .collect(),
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(self.failure("", &error)),
        };
        spools.sort_by(|one, other| one.stamp.cmp(&other.stamp));
        for spool in spools {
            match (
                spool.start,
                checkpoint.has_committed(&spool.stamp),
                self.target(&spool.suffix),
            ) {
                (Some(_), _, Some(target)) | (_, Some(true), Some(target)) => {
                    let was_there =
                        spool
                            .publish(folder, &target, self.is_durable)
                            .map_err(|error| {
                                Failure::try_again(format!(
                                    "cannot write {}: {error}; its committed part waits in {}",
                                    target.display(),
                                    folder.display()
                                ))
                            })?;
                    if !was_there {
                        return Ok(false);
                    }
                }
                (_, Some(false), _) => drop(fs::remove_file(folder.join(spool.name()))),
                _ => {}
            }
        }
        Ok(true)
    }

    fn failure(&self, suffix: &str, error: &io::Error) -> Failure {
        match self.target(suffix) {
            Some(target) => Failure::cannot_write(target.display(), error),
            None => Failure::cannot_write("to standard output", error),
        }
    }
}

/// Fails as a configuration exception, before anything is sent.
pub fn check_writable(output: &Output, needs_folder: bool) -> Result<(), Failure> {
    let Output::File(path) = output else {
        return Ok(());
    };
    let beside = || tempfile::tempfile_in(parent_of(path)).map(drop);
    let checked = match fs::metadata(path) {
        Ok(found) if found.is_dir() => tempfile::tempfile_in(path).map(drop),
        // Opening a named pipe would wait for its reader.
        Ok(found) if !found.is_file() || is_device(path) => Ok(()),
        Ok(_) => OpenOptions::new()
            .append(true)
            .open(path)
            .and_then(|_| if needs_folder { beside() } else { Ok(()) }),
        Err(_) => beside(),
    };
    checked.map_err(|error| match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            Failure::cannot_write(path.display(), &error)
        }
        kind => Failure::configuration(
            format!("cannot write {}: {kind}", path.display()),
            "name a file in a folder that exists and that this user may write to",
        ),
    })
}

fn is_device(path: &Path) -> bool {
    (path.starts_with("/dev") && !path.starts_with("/dev/shm")) || path.starts_with("/proc")
}

fn parent_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

fn sync_parent(path: &Path) -> io::Result<()> {
    sync_folder(parent_of(path))
}

/// These files hold records, so only their owner may read them.
fn append_to(path: &Path) -> io::Result<File> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(parent_of(path))?;
    OpenOptions::new()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)
}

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

struct Spool {
    stamp: Stamp,
    /// The length of the target when the append began.
    start: Option<u64>,
    suffix: String,
}

impl Spool {
    fn pending(stamp: &Stamp, suffix: &str) -> Self {
        Self {
            stamp: stamp.clone(),
            start: None,
            suffix: suffix.into(),
        }
    }

    fn name(&self) -> String {
        let start = self
            .start
            .map_or("pending".to_owned(), |start| start.to_string());
        format!(
            "{}-{}-{start}-{}",
            self.stamp.commit,
            self.stamp.run,
            utf8_percent_encode(&self.suffix, IN_NAMES)
        )
    }

    fn parse(name: &str) -> Option<Self> {
        let mut parts = name.splitn(4, '-');
        let stamp = Stamp {
            commit: parts.next()?.parse().ok()?,
            run: parts.next()?.to_owned(),
        };
        let start = parts.next()?.parse().ok();
        let suffix = percent_decode_str(parts.next()?).decode_utf8().ok()?.into();
        Some(Self {
            stamp,
            start,
            suffix,
        })
        .filter(|spool| spool.name() == name)
    }

    /// Returns whether the spool was still there.
    fn publish(mut self, folder: &Path, target: &Path, is_durable: bool) -> io::Result<bool> {
        let mut path = folder.join(self.name());
        // A second copy of the job may be publishing the same spool.
        let mut spool = match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            other => other?,
        };
        lock(&spool)?;
        if !path.exists() {
            return Ok(false);
        }
        let earlier_start = self.start;
        let mut mark = |start| {
            self.start = Some(start);
            let marked = folder.join(self.name());
            fs::rename(&path, &marked)?;
            path = marked.clone();
            if is_durable {
                sync_folder(folder).map(|()| marked)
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
                let done = match earlier_start {
                    Some(start) if found.is_file() => appended_part(&spool, target, start)?,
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
