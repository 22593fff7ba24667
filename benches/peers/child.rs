//! What this program does when it is started by itself.

use std::fs;
use std::io::{self, BufWriter};
use std::process::{Command, ExitCode};
use std::time::Instant;

use kput::config::Job;
use kput::job::{self, Control};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

use crate::rig::client::block_on;

/// `--measure RESULT PROGRAM ARGUMENT…` runs a program and writes its [`Usage`]. Linux counts the
/// parent's peak memory towards a child's, so the parent has to be a fresh, small process.
pub const MEASURE: &str = "--measure";

/// `--library [preview] COMMANDS` does what the binary would, through the library.
pub const LIBRARY: &str = "--library";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
}

/// `None` if the arguments are those of the benchmark itself.
pub fn run(arguments: &[String]) -> Option<ExitCode> {
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        [MEASURE, result, program, ref rest @ ..] => Some(measure(result, program, rest)),
        [LIBRARY, commands] => Some(call_library(commands, false)),
        [LIBRARY, "preview", commands] => Some(call_library(commands, true)),
        _ => None,
    }
}

fn measure(result: &str, program: &str, arguments: &[&str]) -> ExitCode {
    let start = Instant::now();
    let spawned = Command::new(program).args(arguments).spawn();
    let ended = spawned.and_then(|child| child.wait4()).expect(program);
    let usage = Usage {
        wall_seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        peak_bytes: ended.rusage.maxrss as f64,
    };
    fs::write(result, serde_json::to_vec(&usage).unwrap()).unwrap();
    ExitCode::from(ended.status.code().map_or(u8::MAX, |code| code as u8))
}

fn call_library(commands: &str, only_previews: bool) -> ExitCode {
    let job: Job = commands.parse().unwrap_or_else(|faults| panic!("{faults}"));
    let control = Control::with_output(BufWriter::new(io::stdout()));
    let report = if only_previews {
        block_on(job::preview(&job, &control))
    } else {
        block_on(job::load(&job, &control))
    };
    eprintln!("{report}");
    ExitCode::from(report.code() as u8)
}
