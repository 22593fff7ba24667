//! Tells whether two paths lead to one file, however they are spelt and whether or not it exists.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::input::{GLOB_OPTIONS, expand_glob};

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// A device and an inode.
type Node = (u64, u64);

/// A path after its last link.
pub struct Identity {
    path: PathBuf,
    metadata: Option<Metadata>,
    folder: Option<Node>,
}

impl Identity {
    pub fn of(path: &Path) -> Self {
        let metadata = fs::metadata(path).ok();
        let mut path: PathBuf = path.components().collect();
        // Writing through a dangling link creates its target.
        for _ in 0..MAX_LINKS {
            let Ok(target) = fs::read_link(&path) else {
                break;
            };
            path = folder_of(&path).join(target);
        }
        let folder = fs::metadata(folder_of(&path)).ok().filter(Metadata::is_dir);
        Self {
            folder: folder.as_ref().map(node),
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
        self.metadata.is_some() && !self.is_file() && !self.is_folder()
    }

    /// The folder that would have to hold the file, if there is no such folder.
    pub fn missing_folder(&self) -> Option<&Path> {
        (self.metadata.is_none() && self.folder.is_none()).then(|| folder_of(&self.path))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self.node(), other.node()) {
            (None, None) if self.folder.is_none() => self.path == other.path,
            (None, None) => self.folder == other.folder && self.name() == other.name(),
            (one, other) => one == other,
        }
    }

    /// Whether writing here could overwrite `other`: it is that file, or the folder that holds it.
    pub fn covers(&self, other: &Self) -> bool {
        self.is_same(other)
            || self.is_folder() && self.node() == other.folder
            || other
                .missing_folder()
                .is_some_and(|folder| self.is_same(&Self::of(folder)))
    }

    /// Whether a glob takes in this file, now or once it has been written.
    pub fn is_matched_by(&self, glob: &Path) -> bool {
        let Some(name) = glob.file_name().and_then(OsStr::to_str) else {
            return false;
        };
        let name_matches = Pattern::new(name)
            .is_ok_and(|it| it.matches_with(&self.name().to_string_lossy(), GLOB_OPTIONS));
        let is_own_folder = |folder: PathBuf| {
            Self::of(&folder)
                .node()
                .is_some_and(|it| Some(it) == self.folder)
        };
        // Other names for the file can be found only by looking at every match.
        name_matches && folders_of(glob).into_iter().any(is_own_folder)
            || self.metadata.is_some()
                && expand_glob(glob)
                    .into_iter()
                    .flatten()
                    .any(|path| self.covers(&Self::of(&path)))
    }

    fn node(&self) -> Option<Node> {
        self.metadata.as_ref().map(node)
    }

    fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }
}

fn node(metadata: &Metadata) -> Node {
    (metadata.dev(), metadata.ino())
}

fn folder_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// The folders in which a glob looks for files.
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
