//! Seeded inputs.

mod datasets;
mod packing;
mod rows;
mod values;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

pub use packing::Packing;
pub use rows::Rows;
use values::Values;

use crate::rig::process::output_of;

/// `key|json` lines of 92 bytes on average.
pub const PAYMENT_LINES: Data = Data(Rows::Lines(92), Packing::Plain);

/// An input that this many cases in a row have not used is removed.
const CASES_KEPT: u32 = 7;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Data(pub Rows, pub Packing);

impl Data {
    /// [`PAYMENT_LINES`], and then a line that is too large for Kafka.
    pub const DAMAGED_LINES: Self = Self(PAYMENT_LINES.0, Packing::Damaged);
}

impl From<Rows> for Data {
    fn from(rows: Rows) -> Self {
        Self(rows, Packing::Plain)
    }
}

pub struct Input {
    /// Relative to the folder in which programs run.
    pub files: Vec<String>,
    /// The one file, or a glob for all.
    pub pattern: String,
    /// The records that are not faulty on purpose.
    pub messages: u64,
    pub bytes: u64,
    /// The sum of the `amount` column.
    pub total: String,
}

pub struct Inputs {
    folder: PathBuf,
    seed: u64,
    made: u32,
    /// Each with the number of cases since its last use.
    kept: HashMap<(Data, u64), (Rc<Input>, u32)>,
}

impl Inputs {
    pub fn new(folder: &Path, seed: u64) -> Self {
        Self {
            folder: folder.to_owned(),
            seed,
            made: 0,
            kept: HashMap::new(),
        }
    }

    pub fn get(&mut self, data: Data, records: u64) -> Rc<Input> {
        let (input, idle) = self.kept.entry((data, records)).or_insert_with(|| {
            self.made += 1;
            let stem = format!("input-{}", self.made);
            let input = generate(data, records, self.seed, &self.folder, &stem);
            (Rc::new(input), 0)
        });
        *idle = 0;
        input.clone()
    }

    pub fn remove_stale(&mut self) {
        self.kept.retain(|_, (input, idle)| {
            *idle += 1;
            if *idle > CASES_KEPT {
                for file in &input.files {
                    fs::remove_file(self.folder.join(file)).unwrap();
                }
            }
            *idle <= CASES_KEPT
        });
    }
}

fn generate(
    Data(rows, packing): Data,
    records: u64,
    seed: u64,
    folder: &Path,
    stem: &str,
) -> Input {
    let mut values = Values::new(seed);
    let (mut files, mut bytes) = (Vec::new(), 0);
    let per_file = match packing {
        Packing::Files(each) => each,
        _ => records,
    };
    for first in (0..records).step_by(per_file as usize) {
        let name = format!("{stem}-{:05}.{}", files.len(), packing.extension());
        let file = File::create(folder.join(&name)).unwrap();
        let mut left = per_file.min(records - first);
        let next = |record: &mut Vec<u8>| {
            record.clear();
            let has_more = left > 0;
            if has_more {
                left -= 1;
                rows.write(&mut values, record).unwrap();
                bytes += record.len() as u64;
            }
            has_more
        };
        let output = BufWriter::with_capacity(1 << 18, file);
        packing.write(rows, next, output).unwrap();
        files.push(name);
    }
    // Otherwise the system would write them back during a measurement.
    output_of(Command::new("sync").arg("--file-system").arg(folder));
    Input {
        pattern: match &files[..] {
            [only] => only.clone(),
            _ => format!("{stem}-*"),
        },
        files,
        messages: records - values.faults,
        bytes,
        total: values.total.to_string(),
    }
}
