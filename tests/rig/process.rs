//! Servers and folders that end with this process, even if it is killed or holds them in a static.
//!
//! Each is watched by a shell that acts when its standard input, a pipe from this process, closes.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// Only a failure waits this long, so it is generous enough for an overloaded machine.
pub const PATIENCE: Duration = Duration::from_secs(300);

const RUN_UNTIL_INPUT_CLOSES: &str = r#"
exec 3<&0
"$@" 3<&- &
server=$!
{ read -r _ <&3; kill -KILL "$server"; } &
watcher=$!
wait "$server"
kill "$watcher" 2>/dev/null
"#;

// The pause lets the servers that write to the folder die first.
const REMOVE_WHEN_INPUT_CLOSES: &str = r#"read -r _; sleep 1; rm -rf "$1""#;

/// A server, killed when this is dropped.
pub struct Daemon {
    watcher: Child,
    log: PathBuf,
}

impl Daemon {
    /// Runs the program, arguments, variables and folder of `server`, with its output in `log`.
    pub fn start(server: &Command, log: &Path) -> Self {
        let output = File::create(log).unwrap();
        let mut watcher = watcher(RUN_UNTIL_INPUT_CLOSES);
        watcher.arg(server.get_program()).args(server.get_args());
        for (name, value) in server.get_envs() {
            match value {
                Some(value) => watcher.env(name, value),
                None => watcher.env_remove(name),
            };
        }
        if let Some(folder) = server.get_current_dir() {
            watcher.current_dir(folder);
        }
        watcher.stdout(output.try_clone().unwrap()).stderr(output);
        Self {
            watcher: watcher.spawn().unwrap(),
            log: log.to_owned(),
        }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    /// Waits for a line of the log, and fails with the log's end if the server exits first.
    pub fn wait_for_log(&mut self, text: &str) {
        wait_until(&format!("{text:?} in {}", self.log.display()), || {
            let has_exited = self.watcher.try_wait().unwrap().is_some();
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            let end = &lines[lines.len().saturating_sub(60)..];
            assert!(!has_exited, "the server exited:\n{}", end.join("\n"));
            log.contains(text)
        });
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        self.watcher.wait().unwrap();
    }
}

/// A temporary folder. Declare it after the daemons that use it, so that it is dropped later.
pub struct Scratch {
    folder: tempfile::TempDir,
    watcher: Child,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut watcher = watcher(REMOVE_WHEN_INPUT_CLOSES);
        let watcher = watcher.arg(folder.path()).spawn().unwrap();
        Self { folder, watcher }
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.watcher.kill().unwrap();
        self.watcher.wait().unwrap();
    }
}

fn watcher(script: &str) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", script, "watcher"])
        // In a group of its own it survives a Ctrl-C for long enough to clean up.
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

/// A loopback port below the range from which the system numbers outgoing connections, so that
/// it is still free when a server starts or restarts.
pub fn free_port() -> u16 {
    free_listener().local_addr().unwrap().port()
}

/// For a server in this process, which must not close the port and bind it again: a child that
/// another test is starting holds a copy of every socket until it runs its program.
pub fn free_listener() -> TcpListener {
    static NEXT: LazyLock<AtomicU32> = LazyLock::new(|| fastrand::u32(..20_000).into());
    wait_for("a free port", || {
        let port = 11_000 + (NEXT.fetch_add(1, Ordering::Relaxed) % 20_000) as u16;
        TcpListener::bind(("127.0.0.1", port))
    })
}

/// Sends a signal, named as `kill` names it: `TERM`, `STOP`.
pub fn signal(process: &Child, name: &str) {
    let script = format!("kill -{name} {}", process.id());
    output_of(Command::new("sh").args(["-c", &script]));
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot run {:?}: {error}", command.get_program()),
    };
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{command:?} failed:\n{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    printed
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()).ok_or("not yet"));
}

/// Repeats `attempt` until it succeeds, and fails with its last error after [`PATIENCE`].
#[track_caller]
pub fn wait_for<T, E: std::fmt::Debug>(what: &str, mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(error) if start.elapsed() > PATIENCE => {
                panic!("gave up waiting for {what}: {error:?}")
            }
            Err(_) => {
                let pause = start.elapsed() / 4;
                thread::sleep(pause.clamp(Duration::from_millis(2), Duration::from_millis(200)));
            }
        }
    }
}
