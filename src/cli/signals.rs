//! The signals that stop a load.

use std::convert::Infallible;
use std::time::{Duration, Instant};
use std::{fs, future, io};

use kput::job::Control;
use tokio::signal::unix::{Signal, SignalKind, signal};

/// A second signal makes the job give up on the cluster. Wrappers such as `timeout` send one signal
/// twice, so it counts only after this long.
const SECOND_THOUGHT: Duration = Duration::from_secs(1);

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    hangup: Option<Signal>,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        let hangup = hangup_would_kill().then(|| signal(SignalKind::hangup()));
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: hangup.transpose()?,
        })
    }

    /// Passes signals on to the job, for as long as it is polled.
    pub async fn watch(mut self, control: &Control) -> Infallible {
        let mut first: Option<Instant> = None;
        loop {
            let name = self.next().await;
            if first.is_none_or(|first| first.elapsed() >= SECOND_THOUGHT) {
                log::warn!("stopping on {name}");
                control.stop();
                first.get_or_insert_with(Instant::now);
            }
        }
    }

    pub async fn next(&mut self) -> &'static str {
        let hangup = async {
            match &mut self.hangup {
                Some(hangup) => hangup.recv().await,
                None => future::pending().await,
            }
        };
        tokio::select! {
            _ = self.interrupt.recv() => "SIGINT",
            _ = self.terminate.recv() => "SIGTERM",
            _ = hangup => "SIGHUP",
        }
    }
}

/// Under `nohup` the signal is ignored, and catching it would end the load at logout.
fn hangup_would_kill() -> bool {
    let ignored = fs::read_to_string("/proc/self/status")
        .ok()
        .and_then(|status| {
            let mask = status
                .lines()
                .find_map(|line| line.strip_prefix("SigIgn:"))?;
            u128::from_str_radix(mask.trim(), 16).ok()
        });
    // SIGHUP is signal 1, the lowest bit. Where the mask is unknown the signal is left as it is.
    ignored.is_some_and(|mask| mask & 1 == 0)
}
