//! A loopback proxy for Kafka's plain protocol that watches, delays and cuts connections.
//!
//! Each broker has a listener that advertises the proxy, so a client that starts here stays here.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::process::free_listener;

/// Kafka's numbers for its request types.
pub mod api {
    pub const PRODUCE: i16 = 0;
    pub const INIT_PRODUCER_ID: i16 = 22;
    pub const ADD_PARTITIONS_TO_TXN: i16 = 24;
    pub const END_TXN: i16 = 26;
}

pub struct Request<'a> {
    /// The id of the broker that it is on its way to.
    pub broker: i32,
    pub api: i16,
    pub version: i16,
    pub client_id: &'a [u8],
    /// What follows the client id. In flexible versions it starts with the header's tags.
    pub body: &'a [u8],
    correlation: i32,
}

impl<'a> Request<'a> {
    fn parse(broker: i32, frame: &'a [u8]) -> Option<Self> {
        let short = |at: usize| Some(i16::from_be_bytes(*frame.get(at..)?.first_chunk()?));
        let id_length = short(12)?.max(0) as usize;
        let (client_id, body) = frame.get(14..)?.split_at_checked(id_length)?;
        Some(Self {
            broker,
            api: short(4)?,
            version: short(6)?,
            client_id,
            body,
            correlation: int_at(frame, 8)?,
        })
    }
}

fn int_at(frame: &[u8], at: usize) -> Option<i32> {
    Some(i32::from_be_bytes(*frame.get(at..)?.first_chunk()?))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    /// Closes the connection. The broker never sees the request.
    CutBefore,
    /// Lets the broker act and answer, and closes the connection in place of the answer.
    CutAfter,
}

type Judge = dyn Fn(&Request) -> Verdict + Send + Sync;

#[derive(Clone, Default)]
struct Rules {
    one_way_delay: Duration,
    judge: Option<Arc<Judge>>,
}

#[derive(Default)]
pub struct Proxy {
    rules: Arc<Mutex<Rules>>,
    turn: Mutex<()>,
}

impl Proxy {
    /// Opens a port that leads to `broker_port`.
    pub(super) fn forward_to(&self, broker_id: i32, broker_port: u16) -> u16 {
        let listener = free_listener();
        let port = listener.local_addr().unwrap().port();
        let rules = self.rules.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let rules = rules.clone();
                thread::spawn(move || relay(&client, broker_id, broker_port, &rules));
            }
        });
        port
    }

    pub(super) fn take_turn(&self, servers: String) -> ProxyTurn<'_> {
        ProxyTurn {
            servers,
            rules: &self.rules,
            _turn: self.turn.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }
}

/// The sole use of a proxy. Its rules end when this is dropped.
pub struct ProxyTurn<'a> {
    servers: String,
    rules: &'a Mutex<Rules>,
    _turn: MutexGuard<'a, ()>,
}

impl ProxyTurn<'_> {
    /// `host:port,…`, for `-SRV`.
    pub fn servers(&self) -> &str {
        &self.servers
    }

    /// Adds latency without limiting bandwidth.
    pub fn set_round_trip(&self, time: Duration) {
        self.rules.lock().unwrap().one_way_delay = time / 2;
    }

    /// Asks `judge` about each request from now on. While it runs, that connection is held.
    pub fn intercept(&self, judge: impl Fn(&Request) -> Verdict + Send + Sync + 'static) {
        self.rules.lock().unwrap().judge = Some(Arc::new(judge));
    }

    /// Gives `verdict` to the next `times` requests of one type. Returns a count of all of them.
    pub fn cut(&self, api: i16, verdict: Verdict, times: usize) -> Arc<AtomicUsize> {
        let seen = Arc::new(AtomicUsize::new(0));
        let count = seen.clone();
        self.intercept(move |request| {
            if request.api == api && count.fetch_add(1, Ordering::SeqCst) < times {
                verdict
            } else {
                Verdict::Pass
            }
        });
        seen
    }

    /// Ends all delays and cuts.
    pub fn mend(&self) {
        *self.rules.lock().unwrap() = Rules::default();
    }
}

impl Drop for ProxyTurn<'_> {
    fn drop(&mut self) {
        self.mend();
    }
}

fn relay(
    client: &TcpStream,
    broker_id: i32,
    broker_port: u16,
    rules: &Mutex<Rules>,
) -> io::Result<()> {
    let broker = TcpStream::connect(("127.0.0.1", broker_port))?;
    client.set_nodelay(true)?;
    broker.set_nodelay(true)?;
    let current = || rules.lock().unwrap().clone();
    let doomed_answer = AtomicI64::new(-1);
    thread::scope(|scope| {
        scope.spawn(|| {
            pump(&broker, client, |answer| {
                let doomed = i64::from(int_at(answer, 4)?) == doomed_answer.load(Ordering::SeqCst);
                (!doomed).then(|| current().one_way_delay)
            });
        });
        pump(client, &broker, |frame| {
            let (request, rules) = (Request::parse(broker_id, frame)?, current());
            match rules.judge.map_or(Verdict::Pass, |judge| judge(&request)) {
                Verdict::Pass => {}
                Verdict::CutBefore => return None,
                Verdict::CutAfter => {
                    let (id, order) = (request.correlation.into(), Ordering::SeqCst);
                    // An earlier doomed answer cuts the connection first.
                    let _ = doomed_answer.compare_exchange(-1, id, order, order);
                }
            }
            Some(rules.one_way_delay)
        });
    });
    Ok(())
}

/// Copies frames, each after the delay that `admit` gives it, until it gives none or a side closes.
fn pump(from: &TcpStream, mut to: &TcpStream, mut admit: impl FnMut(&[u8]) -> Option<Duration>) {
    let (queue, frames) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::scope(|scope| {
        scope.spawn(move || {
            for (due, frame) in frames {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                if to.write_all(&frame).is_err() {
                    break;
                }
            }
            // This also ends the pump of the other direction. The peer may have closed already.
            let _ = to.shutdown(Shutdown::Both);
        });
        while let Ok(frame) = read_frame(from)
            && let Some(delay) = admit(&frame)
            && queue.send((Instant::now() + delay, frame)).is_ok()
        {}
        drop(queue);
    });
}

/// One request or answer, with its length in front.
fn read_frame(mut from: &TcpStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let mut frame = vec![0; 4 + u32::from_be_bytes(length) as usize];
    frame[..4].copy_from_slice(&length);
    from.read_exact(&mut frame[4..])?;
    Ok(frame)
}
