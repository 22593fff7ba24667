//! The files of a step: found, checked, and recognised again.

use std::fs::{self, File, Metadata};
use std::io::{self, Cursor, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use super::buffer::{BLOCK_SIZE, Buffer};
use super::error::Fault;
use super::stream::{Origin, Packing, Stream};
use super::{Framing, InputError, InputSettings, Source, diagnosis};

/// How [`expand_glob`] matches one name.
pub const GLOB_OPTIONS: glob::MatchOptions = glob::MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

const FILES_PER_THREAD: usize = 256;

#[derive(Clone, Debug)]
pub struct InputFile {
    name: Arc<str>,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    StandardInput,
    /// A named pipe or a device has no stamp.
    Path(PathBuf, Option<Stamp>),
    Literal(Arc<[u8]>),
}

/// What any write to a regular file changes. The change time cannot be set back, as the time of
/// modification can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    identity: (u64, u64),
    size: u64,
    times: [i64; 4],
}

impl Stamp {
    fn of(metadata: &Metadata) -> Option<Self> {
        metadata.is_file().then(|| Self {
            identity: (metadata.dev(), metadata.ino()),
            size: metadata.len(),
            times: [
                metadata.mtime(),
                metadata.mtime_nsec(),
                metadata.ctime(),
                metadata.ctime_nsec(),
            ],
        })
    }

    pub fn check(&self, metadata: &Metadata) -> Result<(), Fault> {
        let how = match Self::of(metadata) {
            Some(now) if now == *self => return Ok(()),
            Some(now) if now.identity == self.identity && now.size != self.size => {
                format!("from {} to {} bytes", self.size, now.size)
            }
            Some(now) if now.identity == self.identity => "it was rewritten or moved".to_owned(),
            _ => "another file has taken its name".to_owned(),
        };
        Err(changed(&how))
    }
}

fn changed(how: &str) -> Fault {
    Fault::of_access(format!("the file changed while it was being read ({how})"))
        .fix("start the job once the file is complete, and leave the file alone until it ends")
}

/// Expands the globs and checks each file, as far as that needs no more than its first bytes.
/// Nothing is sent until every file is checked, so many files keep all `cores` busy.
pub fn resolve(settings: &InputSettings, cores: usize) -> Result<Vec<InputFile>, Vec<InputError>> {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for source in &settings.sources {
        let found = match source {
            Source::StandardInput => {
                vec![Ok(InputFile::new("standard input", Kind::StandardInput))]
            }
            Source::Literal(bytes) => vec![Ok(InputFile::literal(bytes))],
            Source::Pattern(pattern) => check_pattern(pattern, settings, cores),
        };
        for file in found {
            match file {
                Ok(file) => files.push(file),
                Err(error) => errors.push(error),
            }
        }
    }
    if errors.is_empty() {
        Ok(files)
    } else {
        Err(errors)
    }
}

/// Whether this has wildcards, and no file has that very name.
pub fn is_glob(pattern: &Path) -> bool {
    let has_wildcards = |text: &str| text.contains(['*', '?', '[']);
    pattern.to_str().is_some_and(has_wildcards) && pattern.symlink_metadata().is_err()
}

/// The files and folders that a glob stands for, sorted bytewise.
pub fn expand_glob(pattern: &Path) -> Result<Vec<PathBuf>, InputError> {
    let text = pattern.to_string_lossy();
    let mut paths = Vec::new();
    for entry in
        glob::glob(&text).map_err(|error| no_match(pattern, &format!(": {}", error.msg)))?
    {
        let path = entry.map_err(|error| Fault::of_access(error.to_string()).in_file(&text))?;
        if !is_hidden_from(&path, pattern) {
            paths.push(path);
        }
    }
    paths.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    Ok(paths)
}

fn no_match(pattern: &Path, detail: &str) -> InputError {
    Fault::of_access(format!("no file matches this pattern{detail}"))
        .fix("check -IF; a relative path starts at the current folder")
        .in_file(&pattern.to_string_lossy())
}

/// As in a shell, a wildcard passes over names that start with a dot, such as half-sent files.
/// The glob crate's own option for this panics on a name that is not UTF-8.
fn is_hidden_from(path: &Path, pattern: &Path) -> bool {
    let dotted = |path: &Path| {
        let is_dotted = |part: &&std::ffi::OsStr| {
            part.as_encoded_bytes().starts_with(b".") && *part != "." && *part != ".."
        };
        path.iter().filter(is_dotted).count()
    };
    dotted(path) > dotted(pattern)
}

fn check_pattern(
    pattern: &Path,
    settings: &InputSettings,
    cores: usize,
) -> Vec<Result<InputFile, InputError>> {
    let check = |path: &Path, metadata| {
        let name = path.to_string_lossy();
        let stamp = check_path(path, metadata, settings).map_err(|fault| fault.in_file(&name))?;
        Ok(InputFile::new(&name, Kind::Path(path.to_owned(), stamp)))
    };
    if !is_glob(pattern) {
        return vec![check(pattern, fs::metadata(pattern))];
    }
    let paths = match expand_glob(pattern) {
        Ok(paths) => paths,
        Err(error) => return vec![Err(error)],
    };
    let files = filter_map_in_shares(&paths, cores, |path| match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => None,
        metadata => Some(check(path, metadata)),
    });
    if files.is_empty() {
        vec![Err(no_match(pattern, ""))]
    } else {
        files
    }
}

/// Keeps the order. The first share is this thread's.
fn filter_map_in_shares<T: Send>(
    paths: &[PathBuf],
    cores: usize,
    work: impl Fn(&PathBuf) -> Option<T> + Sync,
) -> Vec<T> {
    let mut shares = paths.chunks(paths.len().div_ceil(cores).max(FILES_PER_THREAD));
    let run = |share: &[PathBuf]| share.iter().filter_map(&work).collect::<Vec<_>>();
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let threads: Vec<_> = shares.map(|share| scope.spawn(|| run(share))).collect();
        let mut all = run(own);
        for thread in threads {
            all.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        all
    })
}

fn check_path(
    path: &Path,
    metadata: io::Result<Metadata>,
    settings: &InputSettings,
) -> Result<Option<Stamp>, Fault> {
    let metadata = metadata.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Fault::of_access("there is no such file")
            .fix("check -IF; a relative path starts at the current folder"),
        _ => error.into(),
    })?;
    if metadata.is_dir() {
        return Err(Fault::of_access("this is a directory, not a file")
            .fix("name its files with a glob, as in -IF 'folder/*'"));
    }
    // Opening a named pipe would wait for its writer, and closing it would end that writer.
    let Some(stamp) = Stamp::of(&metadata) else {
        return Ok(None);
    };
    let file = File::open(path)?;
    let head = |size: usize| {
        let mut head = Vec::new();
        (&file)
            .take(size as u64)
            .read_to_end(&mut head)
            .map(|_| head)
    };
    match (Packing::of_path(path), &settings.framing) {
        (Some(packing), _) if !packing.matches(&head(4)?) => {
            let problem = format!(
                "its name says {}, but it holds no such data",
                packing.name()
            );
            return Err(Fault::of_access(problem)
                .fix("rename a file that is not compressed, or transfer it again in binary"));
        }
        (None, &Framing::Fixed(length)) if !stamp.size.is_multiple_of(length as u64) => {
            diagnosis::check_fixed_size(settings, length, stamp.size, &head(BLOCK_SIZE)?)?;
        }
        _ => {}
    }
    Ok(Some(stamp))
}

impl InputFile {
    fn new(name: &str, kind: Kind) -> Self {
        let name = name.into();
        Self { name, kind }
    }

    pub fn literal(bytes: &[u8]) -> Self {
        Self::new("the given data", Kind::Literal(bytes.into()))
    }

    /// The path as it was written or matched, or words for what has none.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.kind {
            Kind::Path(path, _) => Some(path),
            _ => None,
        }
    }

    /// The size before unpacking, unless this is a pipe.
    pub fn stored_size(&self) -> Option<u64> {
        match &self.kind {
            Kind::Path(_, stamp) => stamp.map(|stamp| stamp.size),
            Kind::Literal(bytes) => Some(bytes.len() as u64),
            Kind::StandardInput => None,
        }
    }

    /// The device and inode of an ordinary file.
    pub fn identity(&self) -> Option<(u64, u64)> {
        match &self.kind {
            Kind::Path(_, stamp) => stamp.map(|stamp| stamp.identity),
            _ => None,
        }
    }

    /// False for standard input and named pipes, which can be opened only once.
    pub fn can_reread(&self) -> bool {
        self.stored_size().is_some()
    }

    /// Whether the path still leads to the file as [`resolve`] found it.
    pub fn check_unchanged(&self) -> Result<(), InputError> {
        let Kind::Path(path, Some(stamp)) = &self.kind else {
            return Ok(());
        };
        fs::metadata(path)
            .map_err(|error| changed(&error.to_string()))
            .and_then(|metadata| stamp.check(&metadata))
            .map_err(|fault| fault.in_file(&self.name))
    }

    pub(super) fn open(&self) -> Result<Buffer, Fault> {
        let packing = self.path().and_then(Packing::of_path);
        let origin = match &self.kind {
            Kind::Path(path, stamp) => Origin::File(File::open(path)?, *stamp),
            Kind::Literal(bytes) => Origin::Literal(Cursor::new(bytes.clone())),
            Kind::StandardInput => {
                let file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
                let stamp = Stamp::of(&file.metadata()?);
                Origin::File(file, stamp)
            }
        };
        let size = self.stored_size().filter(|_| packing.is_none());
        Ok(Buffer::new(Stream::new(origin, packing)?, size))
    }
}
