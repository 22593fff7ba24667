//! Log lines: to standard error as `RUST_LOG` asks, and to the trace file of `-T`.

use std::env;
use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

use env_logger::{Builder, Logger, Target};
use kput::command::Exception;
use kput::config::Trace;
use log::{LevelFilter, Log, Metadata, Record};

use super::console;

/// The target of lines that only the trace file takes, since standard error has them already.
pub const REPORT: &str = "kput::report";
/// These log whole requests, with their passwords and tokens.
const SILENCED: &str = "ureq";
const OWNER_ONLY: u32 = 0o600;

struct Loggers {
    console: Option<Logger>,
    trace: Option<Logger>,
}

impl Loggers {
    fn of(&self, target: &str) -> impl Iterator<Item = &Logger> {
        let console = self.console.iter().filter(move |_| target != REPORT);
        let is_silenced = target.starts_with(SILENCED);
        console.chain(&self.trace).filter(move |_| !is_silenced)
    }
}

impl Log for Loggers {
    fn enabled(&self, metadata: &Metadata) -> bool {
        self.of(metadata.target())
            .any(|logger| logger.enabled(metadata))
    }

    fn log(&self, record: &Record) {
        self.of(record.target())
            .for_each(|logger| logger.log(record));
    }

    fn flush(&self) {}
}

/// Starts logging, and tells whether lines will go to standard error.
pub fn start(label: &str, trace: Option<&Trace>) -> Result<bool, Exception> {
    let console = console_filters().map(|filters| builder(label).parse_filters(&filters).build());
    let trace = trace.map(|trace| trace_logger(label, trace)).transpose()?;
    let uses_console = console
        .as_ref()
        .is_some_and(|logger| logger.filter() > LevelFilter::Off);
    if let Some(level) = console.iter().chain(&trace).map(Logger::filter).max()
        && log::set_boxed_logger(Box::new(Loggers { console, trace })).is_ok()
    {
        log::set_max_level(level);
    }
    Ok(uses_console)
}

fn console_filters() -> Option<String> {
    let filters = env::var("RUST_LOG").ok().filter(|text| !text.is_empty())?;
    // env_logger would complain with a print macro.
    let mut trial = env_filter::Builder::new();
    if let Err(error) = trial.try_parse(&filters) {
        console::tell(format_args!("kput: RUST_LOG is ignored: {error}"));
        return None;
    }
    Some(filters)
}

fn trace_logger(label: &str, trace: &Trace) -> Result<Logger, Exception> {
    let file = open(trace).map_err(|error| {
        let path = trace.path.display();
        Exception::new(format!("cannot write the trace file {path}: {error}"))
            .fix("name a file that this user may write, as in -T /tmp/load.trace")
    })?;
    let target = Target::Pipe(Box::new(TraceFile(Some(file))));
    Ok(builder(label)
        .filter_level(trace.level)
        .target(target)
        .build())
}

fn open(trace: &Trace) -> io::Result<File> {
    // Opening /dev/stderr anew would empty the job log that stands behind it.
    match trace.path.to_str() {
        Some("/dev/stderr") => return Ok(io::stderr().as_fd().try_clone_to_owned()?.into()),
        Some("/dev/stdout") => return Ok(io::stdout().as_fd().try_clone_to_owned()?.into()),
        _ => {}
    }
    let file = OpenOptions::new()
        .create(true)
        .write(true)
        .append(trace.append)
        .truncate(!trace.append)
        .mode(OWNER_ONLY)
        .open(&trace.path)?;
    // A file that was there keeps its mode otherwise. A device such as /dev/null must keep it.
    if file.metadata()?.is_file() {
        file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
    }
    Ok(file)
}

/// A trace that cannot be written fails no load. It ends there, and says so once.
struct TraceFile(Option<File>);

impl Write for TraceFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(Err(error)) = self.0.as_mut().map(|file| file.write_all(bytes)) {
            self.0 = None;
            console::tell(format_args!("kput: the trace file is incomplete: {error}"));
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Every line carries the time and the label, so no text can pass for a line of its own.
fn builder(label: &str) -> Builder {
    let label = label.replace('\n', " ");
    let mut builder = Builder::new();
    builder.format(move |out, record| {
        let time = out.timestamp_millis();
        let (level, target) = (record.level(), record.target());
        record.args().to_string().lines().try_for_each(|text| {
            let line = format!("{time} {level:<5} [{label}] {target}: {text}");
            writeln!(out, "{}", console::harmless(&line))
        })
    });
    builder
}
