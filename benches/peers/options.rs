//! The benchmark's command line.

use std::path::{self, Path, PathBuf};
use std::str::FromStr;

pub const USAGE: &str = "\
cargo bench --bench peers -- [OPTION]... [FILTER]...

Runs the cases whose names contain a filter; `headline` if none is given.
  headline   the speed targets, against the peers
  matrix     every feature at three sizes, through the command line and the library
  pages      the code pages that the matrix leaves out
A filter such as `matrix/codec,large` needs all its parts to match.

  --list                 print the names of the cases
  --rounds N             runs of each program, in place of the case's own number
  --size FACTOR          scale every input of more than ten records
  --seed N               generate other inputs (default 1)
  --only LABEL           beside kput, run only programs with this in their label; repeatable
  --kput PATH            measure this binary (library rows still use this checkout)
  --baseline PATH        add this kput binary to every case, as a rival
  --kcat PATH            use this kcat, not conda-forge's through micromamba
  --kcat-property K=V    one more librdkafka property for kcat; repeatable
  --serve                start and warm a broker, print its address, and wait to be killed
  --server HOST:PORT     use this warm broker wherever a plain one will do
  --output FOLDER        for results.md and chart.svg (default target/tmp/peers)

Inputs and the brokers' data go under TMPDIR; the largest case needs about 8 GB there.";

pub struct Options {
    filters: Vec<String>,
    pub asks_for_help: bool,
    pub lists: bool,
    pub serves: bool,
    /// Under `cargo test`: everything is tiny, and the figures mean nothing.
    pub is_smoke_test: bool,
    pub rounds: Option<usize>,
    pub size: f64,
    pub seed: u64,
    pub only: Vec<String>,
    pub kput: PathBuf,
    pub baseline: Option<PathBuf>,
    pub kcat: Option<PathBuf>,
    pub kcat_properties: Vec<String>,
    pub server: Option<String>,
    pub output: PathBuf,
}

impl Options {
    pub fn parse(arguments: Vec<String>) -> Result<Self, String> {
        let is_smoke_test = !arguments.iter().any(|argument| argument == "--bench");
        let mut options = Self {
            filters: Vec::new(),
            asks_for_help: false,
            lists: false,
            serves: false,
            is_smoke_test,
            rounds: is_smoke_test.then_some(1),
            size: if is_smoke_test { 0.001 } else { 1.0 },
            seed: 1,
            only: Vec::new(),
            kput: env!("CARGO_BIN_EXE_kput").into(),
            baseline: None,
            kcat: None,
            kcat_properties: Vec::new(),
            server: None,
            output: Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers"),
        };
        let mut arguments = arguments.into_iter();
        while let Some(name) = arguments.next() {
            let mut value = || arguments.next().ok_or(format!("{name} needs a value"));
            match name.as_str() {
                "--bench" => {}
                "--help" | "-h" => options.asks_for_help = true,
                "--list" => options.lists = true,
                "--serve" => options.serves = true,
                "--rounds" => options.rounds = Some(number::<usize>(&value()?)?.max(1)),
                "--size" => options.size = number(&value()?)?,
                "--seed" => options.seed = number(&value()?)?,
                "--only" => options.only.push(value()?),
                "--kput" => options.kput = absolute(&value()?)?,
                "--baseline" => options.baseline = Some(absolute(&value()?)?),
                "--kcat" => options.kcat = Some(absolute(&value()?)?),
                "--kcat-property" => options.kcat_properties.push(value()?),
                "--server" => options.server = Some(value()?),
                "--output" => options.output = value()?.into(),
                _ if name.starts_with('-') => return Err(format!("unknown option {name}")),
                _ => options.filters.push(name),
            }
        }
        if options.filters.is_empty() {
            options.filters.push("headline".to_owned());
        }
        Ok(options)
    }

    pub fn selects(&self, case: &str) -> bool {
        let matches = |filter: &String| filter.split(',').all(|part| case.contains(part));
        self.filters.iter().any(matches)
    }

    pub fn scale(&self, records: u64) -> u64 {
        ((records as f64 * self.size) as u64).max(records.min(10))
    }
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("{text} is not a number"))
}

fn absolute(text: &str) -> Result<PathBuf, String> {
    path::absolute(text).map_err(|error| format!("{text}: {error}"))
}
