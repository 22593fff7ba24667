use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::*;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn find(
    folder: &TempDir,
    patterns: &[&str],
    framing: Framing,
) -> Result<Vec<InputFile>, Vec<String>> {
    let source = |pattern| Source::Pattern(folder.path().join(pattern));
    let settings = InputSettings {
        sources: patterns.iter().map(source).collect(),
        ..framed_as(framing)
    };
    resolve(&settings, 2).map_err(|errors| errors.iter().map(ToString::to_string).collect())
}

fn only(folder: &TempDir, name: &str) -> InputFile {
    find(folder, &[name], Framing::Lines).unwrap().remove(0)
}

fn open_file(file: &InputFile) -> Result<Reader, InputError> {
    Reader::open(file, &InputSettings::default(), LIMIT)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn a_glob_is_sorted_bytewise_and_passes_over_folders_and_hidden_files() {
    let names = ["b", "B", "a10", "a2", ".partial", "d/x", "d-e/x", "[b]"];
    let folder = folder(&names.map(|name| (name, &b""[..])));
    let matches = |pattern| -> Vec<PathBuf> {
        let files = find(&folder, &[pattern], Framing::Lines).unwrap();
        let name = |file: &InputFile| file.path().unwrap().strip_prefix(&folder).unwrap().into();
        files.iter().map(name).collect()
    };
    assert_eq!(matches("*"), ["B", "[b]", "a10", "a2", "b"].map(Path::new));
    assert_eq!(matches("*/x"), ["d-e/x", "d/x"].map(Path::new));
    assert_eq!(matches(".p*"), [Path::new(".partial")]);
    assert_eq!(matches("[b]"), [Path::new("[b]")]);
}

#[test]
fn every_faulty_file_is_reported_before_any_is_read() {
    let rdw = [described("abc"), described("de")].concat();
    let folder = folder(&[
        ("d/x", b""),
        ("plain.gz", b"text"),
        ("short", b"1234567"),
        ("v", &rdw),
    ]);
    let patterns = ["missing", "*.csv", "d", "plain.gz", "short", "v"];
    let errors = find(&folder, &patterns, Framing::Fixed(4)).unwrap_err();
    let expected = [
        "no such file",
        "no file matches",
        "directory",
        "gzip",
        "remainder of 3",
        "-RECFM VB",
    ];
    assert_eq!(errors.len(), expected.len());
    for (error, word) in errors.iter().zip(expected) {
        assert!(error.contains(word), "{error}");
    }
}

#[test]
fn archives_of_several_members_are_unpacked_and_truncated_ones_fail() {
    for (name, pack) in [("a.GZ", gzip as fn(&str) -> _), ("a.zst", zstd)] {
        let (first, second) = (pack("a\nb"), pack("c\nd\n"));
        let bytes = [&first[..], &second].concat();
        let whole = folder(&[(name, &bytes)]);
        Reading::of(open_file(&only(&whole, name)), 10).gives(&["a", "bc", "d"]);
        for end in (4..bytes.len()).filter(|&end| end != first.len()) {
            let cut = folder(&[(name, &bytes[..end])]);
            Reading::of(open_file(&only(&cut, name)), 10).fails(&["transfer the file again"]);
        }
    }
}

#[test]
fn a_file_that_changes_while_it_is_read_or_between_passes_is_an_error() {
    let changes: [fn(&Path); 3] = [
        |path| writeln!(File::options().append(true).open(path).unwrap(), "more").unwrap(),
        |path| {
            File::options()
                .write(true)
                .open(path)
                .unwrap()
                .set_len(10)
                .unwrap()
        },
        |path| write!(File::options().write(true).open(path).unwrap(), "LINE").unwrap(),
    ];
    for change in changes {
        let folder = folder(&[("a", "a line of text\n".repeat(40_000).as_bytes())]);
        let path = folder.path().join("a");
        // The clock of a file system may not tick between writing the file and changing it.
        let written = File::options().write(true).open(&path).unwrap();
        written.set_modified(std::time::UNIX_EPOCH).unwrap();
        let file = only(&folder, "a");
        let reader = open_file(&file);
        assert_eq!(file.check_unchanged(), Ok(()));
        change(&path);
        Reading::of(reader, usize::MAX).fails(&["changed while"]);
        Reading::of(open_file(&file), usize::MAX).fails(&["changed while"]);
        assert!(file.check_unchanged().is_err());
    }
}

#[test]
fn a_replaced_or_deleted_file_has_changed() {
    let folder = folder(&[("a", b"1\n"), ("b", b"2\n")]);
    let (a, b) = (only(&folder, "a"), only(&folder, "b"));
    fs::rename(b.path().unwrap(), a.path().unwrap()).unwrap();
    Reading::of(open_file(&a), 1).fails(&["another file"]);
    assert!(b.check_unchanged().is_err());
}

#[test]
fn a_named_pipe_is_opened_only_to_be_read() {
    let folder = folder(&[]);
    let path = folder.path().join("pipe");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&path)
            .status()
            .unwrap()
            .success()
    );
    let file = only(&folder, "pipe");
    assert!(!file.can_reread());
    let writer = std::thread::spawn(|| fs::write(path, "a\nb").unwrap());
    Reading::of(open_file(&file), 10).gives(&["a", "b"]);
    writer.join().unwrap();
}
