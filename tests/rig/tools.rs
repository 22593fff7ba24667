//! Kafka's jars and a Python environment, installed on first use under `target/tmp/tools`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::process::output_of;

/// Starts a JVM sooner and on less CPU, at the cost of its peak speed.
pub const QUICK_JVM: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/// A folder that `install` fills once, and again whenever `recipe` changes.
pub fn cached(name: &str, recipe: &str, install: impl FnOnce(&Path)) -> PathBuf {
    let tools = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tools");
    fs::create_dir_all(&tools).unwrap();
    let lock = File::create(tools.join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    let folder = tools.join(name);
    let stamp = folder.join("recipe");
    if fs::read_to_string(&stamp).ok().as_deref() != Some(recipe) {
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        fs::create_dir(&folder).unwrap();
        install(&folder);
        fs::write(stamp, recipe).unwrap();
    }
    folder
}

/// Maven, quietly, in `folder`.
pub fn maven(folder: &Path) -> Command {
    let mut command = Command::new("mvn");
    command
        .current_dir(folder)
        .args(["--batch-mode", "--quiet"]);
    command
}

/// Apache Kafka's broker, clients and tools, as a Java class path.
pub fn class_path() -> PathBuf {
    let pom = include_str!("pom.xml");
    let folder = cached("kafka", pom, |folder| {
        fs::write(folder.join("pom.xml"), pom).unwrap();
        output_of(maven(folder).args(["dependency:copy-dependencies", "-DoutputDirectory=libs"]));
    });
    folder.join("libs/*")
}

/// `java` with Kafka on its class path. Add a class name or a source file, and its arguments.
pub fn java() -> Command {
    let mut command = java_at_full_speed();
    command.args(QUICK_JVM);
    command
}

pub fn java_at_full_speed() -> Command {
    let mut command = Command::new("java");
    command.arg("-cp").arg(class_path());
    command.arg("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    command
}

/// Python with Confluent's client and serializers. Add a script and its arguments.
pub fn python() -> Command {
    let requirements = include_str!("requirements.txt");
    let folder = cached("python", requirements, |folder| {
        output_of(Command::new("python3").args(["-m", "venv"]).arg(folder));
        let mut pip = Command::new(folder.join("bin/pip"));
        output_of(pip.args(["install", "--quiet"]).args(requirements.lines()));
    });
    let mut command = Command::new(folder.join("bin/python"));
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command
}
