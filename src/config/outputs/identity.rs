//! Tells whether two paths lead to one file, however they are spelt and whether or not it exists.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::input::GLOB_OPTIONS;

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// Equal for all the names of one file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    /// The device and inode of the file, or of the nearest folder above it that exists.
    node: (u64, u64),
    /// The names that lead from the file up to that folder.
    missing: Vec<OsString>,
}

impl Key {
    fn of(path: &Path) -> Self {
        let mut missing = Vec::new();
        for path in path.ancestors() {
            if let Ok(metadata) = fs::metadata(or_here(path)) {
                let node = (metadata.dev(), metadata.ino());
                return Self { node, missing };
            }
            missing.extend(path.file_name().map(OsStr::to_owned));
        }
        Self {
            node: (0, 0),
            missing,
        }
    }
}

pub struct Identity {
    pub key: Key,
    /// Of the folder that holds the file.
    pub folder: Key,
    /// After its last link.
    path: PathBuf,
    metadata: Option<Metadata>,
}

impl Identity {
    pub fn of(written: &Path) -> Self {
        let metadata = fs::metadata(written).ok();
        let mut path: PathBuf = written.components().collect();
        // Writing through a dangling link creates its target.
        for _ in 0..MAX_LINKS {
            let Ok(target) = fs::read_link(&path) else {
                break;
            };
            path = folder_of(&path).join(target);
        }
        Self {
            key: Key::of(if metadata.is_some() { written } else { &path }),
            folder: Key::of(folder_of(&path)),
            path,
            metadata,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.metadata.as_ref().is_some_and(Metadata::is_dir)
    }

    pub fn is_file(&self) -> bool {
        self.metadata.as_ref().is_some_and(Metadata::is_file)
    }

    /// A device or a pipe, such as `/dev/null`: there is nothing in it to overwrite.
    pub fn is_stream(&self) -> bool {
        self.exists() && !self.is_file() && !self.is_folder()
    }

    pub fn exists(&self) -> bool {
        self.metadata.is_some()
    }

    /// The folder that would have to hold the file, if there is no such folder.
    pub fn missing_folder(&self) -> Option<&Path> {
        Some(folder_of(&self.path)).filter(|folder| !self.exists() && !folder.is_dir())
    }
}

/// Where a glob looks, which takes in files that are not written yet.
pub struct Reach {
    name: Pattern,
    folders: Vec<Key>,
}

impl Reach {
    pub fn of(glob: &Path) -> Option<Self> {
        Some(Self {
            name: Pattern::new(glob.file_name()?.to_str()?).ok()?,
            folders: folders_of(glob)
                .iter()
                .map(|folder| Key::of(folder))
                .collect(),
        })
    }

    pub fn takes_in(&self, file: &Identity) -> bool {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        self.name.matches_with(&name, GLOB_OPTIONS) && self.folders.contains(&file.folder)
    }

    pub fn looks_in(&self, folder: &Identity) -> bool {
        self.folders.contains(&folder.key)
    }
}

fn or_here(path: &Path) -> &Path {
    if path.as_os_str().is_empty() {
        Path::new(".")
    } else {
        path
    }
}

fn folder_of(path: &Path) -> &Path {
    or_here(path.parent().unwrap_or(path))
}

fn folders_of(glob: &Path) -> Vec<PathBuf> {
    let parent = folder_of(glob);
    let matches = parent.to_str().and_then(|pattern| glob::glob(pattern).ok());
    let mut folders: Vec<_> = matches.into_iter().flatten().flatten().collect();
    // `**` also stands for no folder at all.
    if parent.ends_with("**") {
        folders.extend(folders_of(parent));
    }
    folders
}
