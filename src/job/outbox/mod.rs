//! Output files whose content must stand or fall with a transaction.
//!
//! Inside a transaction, bytes go to a spool file in a hidden folder beside the target. Its name
//! says which transaction it belongs to, so the checkpoint can settle it after any crash. Before a
//! committed spool is appended, it is renamed to say where the append starts; an append that was
//! cut short can then be finished.

mod spool;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::checkpoint::{Checkpoint, Stamp};
use super::control::Control;
use super::failure::Failure;
use crate::config::{Output, with_suffix};
use spool::{Spool, Stage};

/// Added to the target's name for what belongs to a commit whose outcome nobody knows.
const IN_DOUBT: &str = ".in-doubt";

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
            Output::File(path) if !output.is_device() => {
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
        match &self.output {
            Output::File(path) => Some(with_suffix(path, suffix)),
            Output::StandardOutput => None,
        }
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
                for stage in [Stage::Pending, Stage::Sealed] {
                    let _ = fs::remove_file(folder.join(Spool::new(stamp, stage, &suffix).name()));
                }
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
                    append_to(&folder.join(Spool::new(stamp, Stage::Pending, suffix).name()))?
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

    /// Makes the open transaction's spools safe from a crash. Call it before the commit.
    pub fn seal(&mut self) -> Result<(), Failure> {
        let (Some(folder), Some(stamp), false) = (&self.folder, &self.stamp, self.open.is_empty())
        else {
            return Ok(());
        };
        let sealed = if self.is_durable {
            let synced = self.open.values().flatten().try_for_each(File::sync_data);
            synced
                .and_then(|()| sync_folder(folder))
                .and_then(|()| sync_parent(folder))
        } else {
            let path = |stage, suffix| folder.join(Spool::new(stamp, stage, suffix).name());
            let seal =
                |suffix| fs::rename(path(Stage::Pending, suffix), path(Stage::Sealed, suffix));
            self.open.keys().map(String::as_str).try_for_each(seal)
        };
        sealed.map_err(|error| self.failure("", &error))
    }

    /// Moves the sealed spools of a commit that was not confirmed to [`Self::in_doubt`].
    pub fn set_aside(&mut self) -> Result<(), Failure> {
        if let (Some(folder), Some(stamp), false) = (&self.folder, &self.stamp, self.is_durable) {
            for suffix in self.open.keys() {
                self.publish(folder, Spool::new(stamp, Stage::Sealed, suffix), IN_DOUBT)?;
            }
            self.discard();
        }
        Ok(())
    }

    /// The file for receipts or rejects that may or may not hold, if there is one.
    pub fn in_doubt(&self) -> Option<PathBuf> {
        self.target(IN_DOUBT).filter(|path| path.exists())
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
            let was_there = match (spool.stage, checkpoint.has_committed(&spool.stamp)) {
                (Stage::Appending(_), _) | (_, Some(true)) => self.publish(folder, spool, "")?,
                (Stage::Sealed, Some(false)) => self.publish(folder, spool, IN_DOUBT)?,
                (Stage::Pending, Some(false)) => {
                    let _ = fs::remove_file(folder.join(spool.name()));
                    true
                }
                (_, None) => true,
            };
            if !was_there {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `mark` follows the output's name. Returns whether the spool was still there.
    fn publish(&self, folder: &Path, mut spool: Spool, mark: &str) -> Result<bool, Failure> {
        let path = folder.join(spool.name());
        spool.suffix.insert_str(0, mark);
        let target = self.target(&spool.suffix).unwrap_or_default();
        spool
            .publish(path, &target, self.is_durable)
            .map_err(|error| {
                Failure::try_again(format!(
                    "cannot write {}: {error}; its committed part waits in {}",
                    target.display(),
                    folder.display()
                ))
            })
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
        Ok(found) if !found.is_file() || output.is_device() => Ok(()),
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
    let file = OpenOptions::new()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)?;
    // One that `touch` has made is open to all by accident. One that is closed to others was set
    // up with care, and a file of another owner cannot be changed.
    let found = file.metadata()?;
    if found.is_file() && found.permissions().mode() & 0o007 != 0 {
        let _ = file.set_permissions(Permissions::from_mode(0o600));
    }
    Ok(file)
}
