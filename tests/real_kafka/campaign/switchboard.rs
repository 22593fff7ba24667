//! Runs of kput whose every request waits for the test, so that a fault lands at an exact place.

use std::collections::HashMap;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::rig::client::fresh_name;
use crate::rig::cluster::Cluster;
use crate::rig::process::{PATIENCE, signal, wait_until};
use crate::rig::proxy::{ProxyTurn, Request, Verdict, api};
use crate::support::Run;

/// Part of the name of every checkpoint topic, and of no other name.
pub const CHECKPOINTS: &str = "checkpoints";

/// The requests of a transaction, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    NewEpoch,
    Join,
    Batch,
    Checkpoint,
    Commit,
    Abort,
    Other,
}

impl Point {
    fn of(request: &Request) -> Self {
        let names_checkpoints = memchr::memmem::find(request.body, CHECKPOINTS.as_bytes());
        match request.api {
            api::INIT_PRODUCER_ID => Self::NewEpoch,
            api::ADD_PARTITIONS_TO_TXN if names_checkpoints.is_none() => Self::Join,
            api::PRODUCE if names_checkpoints.is_none() => Self::Batch,
            api::PRODUCE => Self::Checkpoint,
            // The last field tells a commit from an abort.
            api::END_TXN if request.body.ends_with(&[1]) => Self::Commit,
            api::END_TXN => Self::Abort,
            _ => Self::Other,
        }
    }
}

/// A request that has not reached its broker. It passes when this is dropped.
pub struct Held {
    pub point: Point,
    pub broker: i32,
    verdict: Sender<Verdict>,
}

impl Held {
    pub fn answer(self, verdict: Verdict) {
        let _ = self.verdict.send(verdict);
    }
}

/// Shares one proxy among many runs, by their client ids.
pub struct Switchboard<'a> {
    proxy: ProxyTurn<'a>,
    lines: Arc<Mutex<HashMap<Vec<u8>, Sender<Held>>>>,
}

impl<'a> Switchboard<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        let board = Self {
            proxy: cluster.proxy(),
            lines: Arc::default(),
        };
        let lines = board.lines.clone();
        board.proxy.intercept(move |request| {
            let (verdict, answer) = mpsc::channel();
            let held = Held {
                point: Point::of(request),
                broker: request.broker,
                verdict,
            };
            match lines.lock().unwrap().get(request.client_id) {
                Some(line) => drop(line.send(held)),
                None => drop(held),
            }
            answer.recv().unwrap_or(Verdict::Pass)
        });
        board
    }

    /// Adds `-SRV` and `-CID` to the command, and starts it.
    pub fn start(&self, mut command: Command) -> Supervised {
        let (client, (line, requests)) = (fresh_name("run"), mpsc::channel());
        command.args(["-SRV", self.proxy.servers(), "-CID", &client]);
        self.lines.lock().unwrap().insert(client.into(), line);
        Supervised {
            process: Some(command.spawn().unwrap()),
            requests: Some(requests),
        }
    }
}

/// A run that gets on only while the test waits for one of its requests, or after it is let go.
pub struct Supervised {
    process: Option<Child>,
    requests: Option<Receiver<Held>>,
}

impl Supervised {
    /// Passes requests up to the first that is wanted. `None` if the run ends before.
    pub fn until(&mut self, mut wanted: impl FnMut(&Held) -> bool) -> Option<Held> {
        let started = Instant::now();
        loop {
            assert!(started.elapsed() < PATIENCE, "kput hangs");
            let next = (self.requests.as_ref()?).recv_timeout(Duration::from_millis(10));
            match next {
                Ok(held) if wanted(&held) => return Some(held),
                Err(_) if self.has_ended() => return None,
                _ => {}
            }
        }
    }

    /// The next request of this kind after so many commit requests.
    pub fn at(&mut self, point: Point, after_commits: usize) -> Option<Held> {
        for _ in 0..after_commits {
            self.until(|held| held.point == Point::Commit)?;
        }
        self.until(|held| held.point == point)
    }

    pub fn let_go(&mut self) {
        self.requests = None;
    }

    pub fn has_ended(&mut self) -> bool {
        self.process().try_wait().unwrap().is_some()
    }

    /// Sends SIGKILL. Returns whether that is what ended the run.
    pub fn kill(&mut self) -> bool {
        self.process().kill().unwrap();
        self.process().wait().unwrap().code().is_none()
    }

    pub fn signal(&mut self, name: &str) {
        signal(self.process(), name);
    }

    pub fn finish(mut self) -> Run {
        self.let_go();
        wait_until("kput to end", || self.has_ended());
        let process = self.process.take().unwrap();
        process.wait_with_output().unwrap().into()
    }

    fn process(&mut self) -> &mut Child {
        self.process.as_mut().unwrap()
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        if self.process.is_some() {
            self.kill();
        }
    }
}
