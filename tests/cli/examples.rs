//! Finds the shell examples of the manual, and runs them in a copy of `samples/`.
//!
//! A command must succeed, unless its line ends in a comment such as `# return code 4`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::support::{Folder, Run, checkout};

const BROKER: &str = "localhost:9092";
const REGISTRY: &str = "http://localhost:8081";

/// Nothing is built or installed. `cargo run -- ARGUMENTS` runs the binary under test.
const STAND_INS: &str = r#"
cargo() {
    [ "$1" = run ] || return 0
    while [ "$1" != -- ]; do shift; done
    shift
    kput "$@"
}
apt-get() { :; }
sudo() { [ "$1" = apt-get ]; }
"#;

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let expand = |path: PathBuf| match path.is_dir() {
        true => files_under(&path),
        false => vec![path],
    };
    let mut files: Vec<_> = paths.flat_map(expand).collect();
    files.sort();
    files
}

pub fn pages() -> Vec<PathBuf> {
    let mut files = vec![checkout("README.md")];
    files.extend(files_under(&checkout("docs")));
    files.extend(files_under(&checkout("samples")));
    files.retain(|file| file.extension().is_some_and(|it| it == "md"));
    files
}

/// The ` ```sh ` blocks of a page.
pub fn examples(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    let scripts = fenced.filter_map(|block| block.strip_prefix("sh\n"));
    scripts.map(str::to_owned).collect()
}

pub fn needs_servers(example: &str) -> bool {
    example.contains(BROKER) || example.contains(REGISTRY)
}

/// Runs a script that finds the binary under test as `kput`.
pub fn bash(script: &str, folder: &Path) -> Run {
    let binaries = Path::new(env!("CARGO_BIN_EXE_kput")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let mut bash = Command::new("bash");
    bash.args(["-e", "-o", "pipefail", "-c", script])
        .current_dir(folder)
        .env("PATH", path)
        .env_remove("RUST_LOG")
        .stdin(Stdio::null());
    bash.output().unwrap().into()
}

/// A copy of `samples/` in which other servers stand for those that the manual names.
pub struct Desk<'a> {
    folder: Folder,
    broker: &'a str,
    registry: &'a str,
}

impl<'a> Desk<'a> {
    pub fn new(broker: &'a str, registry: &'a str) -> Self {
        let folder = Folder::new();
        let desk = Self {
            folder,
            broker,
            registry,
        };
        for file in files_under(&checkout("samples")) {
            let name = file.strip_prefix(checkout("")).unwrap().to_str().unwrap();
            match String::from_utf8(fs::read(&file).unwrap()) {
                Ok(text) => desk.folder.write(name, desk.redirect_deck(&text)),
                Err(binary) => desk.folder.write(name, binary.into_bytes()),
            };
        }
        desk
    }

    fn redirect(&self, text: &str) -> String {
        text.replace(BROKER, self.broker)
            .replace(REGISTRY, self.registry)
    }

    /// The sequence number of a deck's line must stay in columns 73 to 80.
    fn redirect_deck(&self, text: &str) -> String {
        let redirect = |line: &str| match line.split_at_checked(72) {
            Some((commands, number)) if needs_servers(commands) && number.len() == 9 => {
                format!("{:72}{number}", self.redirect(commands).trim_end())
            }
            _ => self.redirect(line),
        };
        text.split_inclusive('\n').map(redirect).collect()
    }

    #[track_caller]
    pub fn run(&self, page: &Path, example: &str) {
        let place = format!("{}:\n{example}", page.display());
        for command in example.replace("\\\n", "").lines() {
            assert!(!may_reach_elsewhere(command), "{place}write -SRV {BROKER}");
        }
        let expect_code = |line: &str| match line.split_once("# return code ") {
            Some((command, code)) => {
                let code: String = code.chars().take_while(char::is_ascii_digit).collect();
                format!("{command} && code=0 || code=$?; [ $code = {code} ]\n")
            }
            None => format!("{line}\n"),
        };
        let script: String = self.redirect(example).lines().map(expect_code).collect();
        let run = bash(&format!("{STAND_INS}{script}"), &self.folder.path(""));
        assert_eq!(run.code, Some(0), "{place}{}", run.stderr);
    }
}

/// Whether a command names a server that no test can stand in for, and would connect to it.
fn may_reach_elsewhere(command: &str) -> bool {
    let names_other = |name: &str, known: &[&str]| {
        let mut values = command.split(name).skip(1);
        values.any(|value| !known.iter().any(|known| value.starts_with(known)))
    };
    let sends = !command.contains("kput check") && !command.contains("kput preview");
    (sends && names_other("-SRV ", &[BROKER, "embedded"]))
        || (!command.contains("kput check") && names_other("-SRU ", &[REGISTRY]))
}
