//! Reads and converts the blocks of one step on plain threads, and gives them out in input order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::control::lock;
use super::convert::{Converter, Parcel};
use super::failure::Failure;
use super::pace::BlockSize;
use super::plan::{CORES, StepPlan};
use crate::input::Reader;

const MOST_WORKERS: usize = 8;
/// Parcels besides the one of each worker, so that no stage waits for the next.
const SPARE_PARCELS: usize = 3;

/// Records that grow as they are converted come in shorter blocks, which build about this much.
const BUILT_BYTES: usize = 512 << 10;
/// The first block shows how much they grow.
const FIRST_RECORDS: usize = 512;

/// The other workers start after this many blocks in a row have taken about as long as sending them.
const SLOW_BLOCKS: usize = 8;
const SLOW_BLOCK: Duration = Duration::from_micros(400);
/// The same for the short blocks of small files.
const SLOW_BYTE: Duration = Duration::from_nanos(2);
/// The sender and librdkafka keep this many cores busy.
const SENDING_CORES: usize = 2;

pub struct Feed {
    shared: Arc<Shared>,
    converted: Receiver<(u64, Box<Parcel>)>,
    empty: Sender<Box<Parcel>>,
    /// Parcels that came before their turn.
    waiting: BTreeMap<u64, Box<Parcel>>,
    next: u64,
    /// Without a core to spare, the thread that takes the parcels of files fills them too.
    own_worker: Option<Worker>,
}

struct Shared {
    plan: Arc<StepPlan>,
    source: Mutex<Source>,
    empty: Receiver<Box<Parcel>>,
    converted: Sender<(u64, Box<Parcel>)>,
    parcels_read: AtomicU64,
    /// So many records fill a block, judging by the last one converted.
    most_records: AtomicUsize,
    halted: AtomicBool,
    more_workers: usize,
    has_all_workers: AtomicBool,
}

struct Source {
    file: usize,
    reader: Option<Reader>,
    size: BlockSize,
    is_finished: bool,
}

impl Feed {
    /// Starts at the reader, or without one at the start of the file.
    pub fn start(
        plan: &Arc<StepPlan>,
        file: usize,
        reader: Option<Reader>,
        size: BlockSize,
    ) -> Self {
        let workers = CORES.min(MOST_WORKERS);
        let reads_itself = workers <= SENDING_CORES && plan.can_reread();
        let ((empty, pool), (done, converted)) = (unbounded(), unbounded());
        for _ in 0..workers + SPARE_PARCELS {
            let _ = empty.send(Box::default());
        }
        let shared = Arc::new(Shared {
            plan: plan.clone(),
            source: Mutex::new(Source {
                file,
                reader,
                size,
                is_finished: false,
            }),
            empty: pool,
            converted: done,
            parcels_read: AtomicU64::new(0),
            most_records: AtomicUsize::new(FIRST_RECORDS),
            halted: AtomicBool::new(false),
            more_workers: workers - 1,
            has_all_workers: AtomicBool::new(false),
        });
        Worker::spawn(&shared, !reads_itself);
        Self {
            own_worker: reads_itself.then(|| Worker::new(&shared)),
            shared,
            converted,
            empty,
            waiting: BTreeMap::new(),
            next: 0,
        }
    }

    /// The next parcel, if it is ready within this time.
    pub fn peek(&mut self, wait: Duration) -> Option<&Parcel> {
        while !self.waiting.contains_key(&self.next) {
            if let Some(worker) = &mut self.own_worker
                && self.converted.is_empty()
                && let Ok(parcel) = self.shared.empty.try_recv()
            {
                worker.fill(parcel);
            }
            let (number, parcel) = self.converted.recv_timeout(wait).ok()?;
            self.waiting.insert(number, parcel);
        }
        self.waiting.get(&self.next).map(Box::as_ref)
    }

    pub fn take(&mut self, wait: Duration) -> Option<Box<Parcel>> {
        self.peek(wait)?;
        self.next += 1;
        self.waiting.remove(&(self.next - 1))
    }

    pub fn give_back(&self, parcel: Box<Parcel>) {
        let _ = self.empty.send(parcel);
    }

    /// Reads no more. Returns whether parcels that were read are still to come.
    pub fn halt(&self) -> bool {
        self.shared.halted.store(true, Ordering::Relaxed);
        self.next < self.shared.parcels_read.load(Ordering::Relaxed)
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.halt();
    }
}

struct Worker {
    shared: Arc<Shared>,
    converter: Option<Converter>,
    slow_blocks: usize,
}

impl Worker {
    fn new(shared: &Arc<Shared>) -> Self {
        Self {
            shared: shared.clone(),
            converter: None,
            slow_blocks: 0,
        }
    }

    /// Threads are never joined: one may be waiting for a pipe that stays silent.
    /// One that does not stay ends once the spare parcels are filled.
    fn spawn(shared: &Arc<Shared>, stays: bool) {
        let shared = shared.clone();
        std::thread::spawn(move || {
            let empty = || match stays {
                true => shared.empty.recv().ok(),
                false => shared.empty.try_recv().ok(),
            };
            let mut worker = Self::new(&shared);
            while empty().is_some_and(|parcel| worker.fill(parcel)) {}
        });
    }

    /// False if there is no more to read.
    fn fill(&mut self, mut parcel: Box<Parcel>) -> bool {
        let shared = &self.shared;
        let mut source = lock(&shared.source);
        if source.is_finished || shared.halted.load(Ordering::Relaxed) {
            return false;
        }
        let started = Instant::now();
        parcel.clear();
        parcel.failure = guarded(|| source.read(shared, &mut parcel)).err();
        source.is_finished = parcel.ends_step || parcel.failure.is_some();
        let number = shared.parcels_read.fetch_add(1, Ordering::Relaxed);
        drop(source);
        if parcel.has_block {
            let convert = || Converter::convert(&mut self.converter, &shared.plan, &mut parcel);
            parcel.failure = guarded(convert).err();
            if let Some(fitting) = parcel.records_that_build(BUILT_BYTES) {
                shared.most_records.store(fitting, Ordering::Relaxed);
            }
            // Where one thread keeps up with the sender, more only push each other out of the cache.
            let is_slow =
                started.elapsed() > SLOW_BLOCK.min(SLOW_BYTE * parcel.block.stored_bytes as u32);
            self.slow_blocks = if is_slow { self.slow_blocks + 1 } else { 0 };
        }
        if self.slow_blocks == SLOW_BLOCKS && !shared.has_all_workers.swap(true, Ordering::Relaxed)
        {
            (0..shared.more_workers).for_each(|_| Self::spawn(shared, true));
        }
        let _ = shared.converted.send((number, parcel));
        true
    }
}

/// A defect in a worker must fail the job, not leave it waiting for a parcel.
fn guarded(work: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Failure::bad_data("a defect in kput stopped the reading")))
}

impl Source {
    fn read(&mut self, shared: &Shared, parcel: &mut Parcel) -> Result<(), Failure> {
        let plan = &shared.plan;
        parcel.file = self.file;
        if self.file >= plan.files.len() {
            parcel.ends_step = true;
            return Ok(());
        }
        let reader = match &mut self.reader {
            Some(reader) => reader,
            None => {
                log::info!("reading {}", plan.files[self.file].name());
                self.reader.insert(plan.open(self.file)?)
            }
        };
        let most_records = shared.most_records.load(Ordering::Relaxed);
        parcel.has_block = reader
            .fill(
                &mut parcel.block,
                most_records.min(self.size.most_records()),
            )
            .map_err(|error| plan.explain(error))?;
        if parcel.has_block {
            parcel.preamble = reader.preamble().clone();
            self.size.note(&parcel.block);
        } else {
            parcel.ends_file = true;
            (self.file, self.reader) = (self.file + 1, None);
        }
        Ok(())
    }
}
