//! The JSON report that `-RPT` asks for.

use std::fs;
use std::io::{self, Write};

use super::control::Control;
use super::failure::Failure;
use super::outbox::check_writable;
use super::report::Report;
use crate::config::Output;

/// Empties the last run's report, which would otherwise speak for a run that is killed.
pub fn begin(output: &Output) -> Result<(), Failure> {
    check_writable(output, false)?;
    match output {
        Output::File(path) if !output.is_device() && path.is_file() => {
            fs::write(path, "").map_err(|error| Failure::cannot_write(path.display(), &error))
        }
        _ => Ok(()),
    }
}

pub fn write(report: &Report, output: &Output, control: &Control) -> io::Result<()> {
    match output {
        // One line, since receipts or preview lines may stand before it.
        Output::StandardOutput => control.show((serde_json::to_string(report)? + "\n").as_bytes()),
        Output::File(path) => {
            let json = serde_json::to_string_pretty(report)? + "\n";
            // Opening /dev/stderr anew must not empty the job log that stands behind it.
            let mut file = fs::File::options()
                .create(true)
                .write(true)
                .append(output.is_device())
                .truncate(!output.is_device())
                .open(path)?;
            file.write_all(json.as_bytes())
        }
    }
}

/// Faulty commands may name the wrong file, so nothing but an earlier report gives way to theirs.
pub fn is_replaceable(output: &Output) -> bool {
    match output {
        Output::File(path) if path.is_file() && !output.is_device() => fs::File::open(path)
            .is_ok_and(|file| {
                file.metadata().is_ok_and(|found| found.len() == 0)
                    || serde_json::from_reader::<_, Report>(io::BufReader::new(file)).is_ok()
            }),
        _ => true,
    }
}
