//! The progress bar, and standard output beside it.

use std::convert::Infallible;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::FileTypeExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use kput::job::Control;

use super::console;

/// A load that is over by then shows no bar.
const DELAY: Duration = Duration::from_millis(200);
const REDRAW: Duration = Duration::from_millis(100);
/// A terminal with fewer columns gets the short forms.
const WIDE: usize = 72;

/// Draws the bar for as long as it is polled.
pub async fn show(bar: Option<&ProgressBar>, control: &Control) -> Infallible {
    let Some(bar) = bar else {
        return std::future::pending().await;
    };
    tokio::time::sleep(DELAY).await;
    bar.set_draw_target(ProgressDrawTarget::stderr());
    while !bar.is_finished() {
        let progress = control.progress();
        let is_wide = console::width(io::stderr()) >= WIDE;
        let template = match (progress.total_bytes, is_wide) {
            _ if progress.is_connecting => "{spinner} waiting for the cluster  {elapsed}",
            (Some(_), true) => "{wide_bar} {percent:>3}%  {msg}  {bytes_per_sec}  {eta} left",
            (Some(_), false) => "{percent:>3}% {wide_msg}",
            (None, true) => "{spinner} {msg}  {bytes}  {bytes_per_sec}  {elapsed}",
            (None, false) => "{spinner} {wide_msg}",
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        bar.update(|state| {
            state.set_len(progress.total_bytes.unwrap_or(u64::MAX));
            state.set_pos(progress.bytes);
        });
        bar.set_message(format!("{} records", HumanCount(progress.records)));
        // From the end of the line, the echo of Ctrl-C would wrap, and the bar stay behind.
        let _ = io::stderr().write_all(b"\r");
        tokio::time::sleep(REDRAW).await;
    }
    std::future::pending().await
}

/// Standard output as a job writes to it.
#[derive(Clone)]
pub struct JobOutput {
    /// Absent where the output goes to a file, and so never meets the bar.
    bar: Option<ProgressBar>,
    is_terminal: bool,
    is_closed: Arc<AtomicBool>,
}

impl JobOutput {
    pub fn beside(bar: Option<&ProgressBar>) -> Self {
        let is_terminal = io::stdout().is_terminal();
        let is_pipe = || fs::metadata("/dev/stdout").is_ok_and(|it| it.file_type().is_fifo());
        Self {
            bar: bar.filter(|_| is_terminal || is_pipe()).cloned(),
            is_terminal,
            is_closed: Arc::default(),
        }
    }

    /// Whether the reader of the pipe has gone.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    fn attempt(&self, action: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let result = match &self.bar {
            Some(bar) if self.is_terminal => bar.suspend(action),
            // The screen now belongs to the program behind the pipe, such as a pager.
            Some(bar) if !bar.is_finished() => {
                bar.finish_and_clear();
                action()
            }
            _ => action(),
        };
        result.inspect_err(|error| {
            let is_closed = error.kind() == io::ErrorKind::BrokenPipe;
            self.is_closed.fetch_or(is_closed, Ordering::Relaxed);
        })
    }
}

impl Write for JobOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|| io::stdout().write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|| io::stdout().flush())
    }
}
