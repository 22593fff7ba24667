//! The caller's handle on a running job.

use std::convert::Infallible;
use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use tokio::sync::Notify;

use crate::delivery::Stop;

/// A caller need not poll its future all the time.
const CALLER_WAIT: Duration = Duration::from_secs(1);

/// Stops a job, shows its progress, and takes what it writes to standard output.
///
/// Clones share their state. Use a new one for each run.
#[derive(Clone)]
pub struct Control {
    pub(super) stop: Stop,
    progress: Arc<Mutex<Progress>>,
    output: Arc<Mutex<dyn Write + Send>>,
    question: Arc<Notify>,
    answers: (Sender<()>, Receiver<()>),
}

/// How far the current pass over the input has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Records read.
    pub records: u64,
    /// Bytes read, as they are stored.
    pub bytes: u64,
    /// The size of all input, unless some of it comes from a pipe.
    pub total_bytes: Option<u64>,
    /// Whether the load still waits for its first answer from the cluster.
    pub is_connecting: bool,
}

impl Control {
    /// A control whose output is the process's standard output.
    pub fn new() -> Self {
        Self::with_output(io::stdout())
    }

    /// `output` receives preview lines, and the receipts or the report of a file named `-`.
    pub fn with_output(output: impl Write + Send + 'static) -> Self {
        Self {
            stop: Stop::default(),
            progress: Arc::default(),
            output: Arc::new(Mutex::new(output)),
            question: Arc::default(),
            answers: crossbeam_channel::bounded(1),
        }
    }

    /// Asks the job to end: a transaction is aborted, and outside one, what was read is delivered.
    /// After a second call the job no longer waits for the cluster.
    pub fn stop(&self) {
        self.stop.request();
    }

    /// How far the job has come.
    pub fn progress(&self) -> Progress {
        *lock(&self.progress)
    }

    /// Also true for a signal that has reached the process and not yet the job, since this first
    /// lets the caller's task run.
    pub(super) fn was_stopped_by_now(&self) -> bool {
        let _stale = self.answers.1.try_recv();
        self.question.notify_one();
        let _ = self.answers.1.recv_timeout(CALLER_WAIT);
        self.stop.is_requested()
    }

    /// The other end of [`Self::was_stopped_by_now`], which runs in the caller's task.
    pub(super) async fn answer(&self) -> Infallible {
        loop {
            self.question.notified().await;
            // In one turn the runtime looks for signals, and in the next the caller acts on them.
            tokio::task::yield_now().await;
            tokio::task::yield_now().await;
            let _ = self.answers.0.try_send(());
        }
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut Progress)) {
        change(&mut lock(&self.progress));
    }

    pub(super) fn show(&self, mut content: impl io::Read) -> io::Result<()> {
        let mut output = lock(&self.output);
        io::copy(&mut content, &mut *output)?;
        output.flush()
    }
}

impl Default for Control {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Control")
            .field("progress", &self.progress())
            .finish_non_exhaustive()
    }
}

pub(super) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
