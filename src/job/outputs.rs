//! The receipt and reject files of a job, kept in step with its transactions.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::audit::place;
use super::checkpoint::{Checkpoint, Stamp};
use super::control::Control;
use super::convert::Parcel;
use super::failure::Failure;
use super::outbox::Outbox;
use super::plan::{Plan, StepPlan};
use super::report::Report;
use crate::config::{Output, Rejects};
use crate::input::{Framing, unpacked_name};

pub struct Outputs {
    outboxes: Vec<Outbox>,
    /// For each step, its receipts and its rejects among the outboxes.
    of_step: Vec<(Option<usize>, Option<usize>)>,
    /// The reject files of this run: outbox, suffix, and the bytes that each starts with.
    reject_files: Vec<(usize, String, Vec<u8>)>,
    /// Those whose last record can take no delimiter.
    closed: Vec<(usize, String)>,
}

impl Outputs {
    /// `checkpoint` names the job, if it has transactions.
    pub fn new(
        plan: &Plan,
        control: &Control,
        checkpoint: Option<&Checkpoint>,
    ) -> Result<Self, Failure> {
        let mut outboxes: Vec<Outbox> = Vec::new();
        let mut find = |output: Output| {
            if let Some(shared) = outboxes
                .iter()
                .position(|outbox| *outbox.output() == output)
            {
                return Ok(shared);
            }
            outboxes.push(Outbox::new(&output, control, checkpoint)?);
            Ok::<_, Failure>(outboxes.len() - 1)
        };
        let mut of_step = Vec::new();
        for StepPlan { step, .. } in plan.steps.iter().map(|step| &**step) {
            let receipts = step
                .receipts
                .as_ref()
                .map(|receipts| find(receipts.output.clone()));
            let rejects = step
                .rejects
                .as_ref()
                .map(|rejects| find(Output::File(rejects.path.clone())));
            of_step.push((receipts.transpose()?, rejects.transpose()?));
        }
        Ok(Self {
            outboxes,
            of_step,
            reject_files: Vec::new(),
            closed: Vec::new(),
        })
    }

    pub fn write_receipts(&mut self, step: usize, lines: &[u8]) -> Result<(), Failure> {
        match self.of_step.get(step) {
            Some(&(Some(outbox), _)) if !lines.is_empty() => self.outboxes[outbox].write("", lines),
            _ => Ok(()),
        }
    }

    pub fn write_rejects(
        &mut self,
        step: usize,
        plan: &StepPlan,
        parcel: &mut Parcel,
        report: &mut Report,
    ) -> Result<(), Failure> {
        let (Some(outbox), false) = (self.of_step[step].1, parcel.bad.is_empty()) else {
            return Ok(());
        };
        let (suffix, mut framed) = match plan.step.input.framing {
            Framing::Whole => (
                self.free_name(outbox, plan.files[parcel.file].name()),
                Vec::new(),
            ),
            _ => self.reject_file(outbox, parcel, report),
        };
        let mut reasons = String::new();
        for index in 0..parcel.bad.len() {
            let record = parcel.bad[index].0;
            parcel.write_framed(record, &mut framed);
            let reason = format!("{}: {}", place(plan, parcel, record), parcel.bad[index].1);
            reasons.extend(
                reason
                    .chars()
                    .map(|letter| if letter.is_control() { ' ' } else { letter }),
            );
            reasons.push('\n');
        }
        if !parcel.block.can_follow(&framed) {
            self.closed.push((outbox, suffix.clone()));
        }
        self.outboxes[outbox].write(&suffix, &framed)?;
        self.outboxes[outbox].write(Rejects::REASONS_SUFFIX, reasons.as_bytes())
    }

    /// Where each record is a file, the rejects are a folder of such files.
    fn free_name(&self, outbox: usize, file: &str) -> String {
        let outbox = &self.outboxes[outbox];
        let name = Path::new(file)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        // The bytes are unpacked by now.
        let name = unpacked_name(&name);
        let is_free = |suffix: &String| {
            !outbox.has_written(suffix) && !outbox.target(suffix).is_some_and(|path| path.exists())
        };
        let mut suffixes = std::iter::once(format!("/{name}"))
            .chain((2..).map(|number| format!("/{number}-{name}")));
        suffixes.find(is_free).unwrap_or_default()
    }

    /// A file holds rejects under one header. Those with another go to `NAME.2`, and so on.
    /// Returns the suffix, and the header if the file still needs it.
    fn reject_file(
        &mut self,
        index: usize,
        parcel: &Parcel,
        report: &mut Report,
    ) -> (String, Vec<u8>) {
        let (outbox, prefix) = (&self.outboxes[index], parcel.preamble.reject_prefix());
        let mut suffixes =
            std::iter::once(String::new()).chain((2..).map(|number| format!(".{number}")));
        loop {
            let suffix = suffixes.next().unwrap_or_default();
            let path = outbox.target(&suffix).unwrap_or_default();
            let known = self
                .reject_files
                .iter()
                .find(|known| known.0 == index && known.1 == suffix);
            let start = match known {
                Some((.., start)) if outbox.has_written(&suffix) => Some(start.clone()),
                _ => first_bytes(&path, prefix.len()),
            };
            let is_closed = match known {
                Some(_) => self.closed.contains(&(index, suffix.clone())),
                None => last_bytes(&path).is_some_and(|end| !parcel.block.can_follow(&end)),
            };
            if is_closed || start.as_ref().is_some_and(|start| *start != prefix) {
                continue;
            }
            if known.is_none() {
                if start.is_some() {
                    report.notice(format!(
                        "{} held rejects already, and the new ones follow them",
                        path.display()
                    ));
                } else if !suffix.is_empty() {
                    report.notice(format!(
                        "rejects under another header, or after an unended record, are in {}",
                        path.display()
                    ));
                }
                self.reject_files
                    .push((index, suffix.clone(), prefix.clone()));
            }
            return (suffix, if start.is_some() { Vec::new() } else { prefix });
        }
    }

    pub fn begin(&mut self, stamp: &Stamp) {
        self.outboxes
            .iter_mut()
            .for_each(|outbox| outbox.begin(stamp.clone()));
    }

    pub fn discard(&mut self) {
        self.outboxes.iter_mut().for_each(Outbox::discard);
    }

    pub fn seal(&mut self) -> Result<(), Failure> {
        self.outboxes.iter_mut().try_for_each(Outbox::seal)
    }

    pub fn set_aside(&mut self) -> Result<(), Failure> {
        self.outboxes.iter_mut().try_for_each(Outbox::set_aside)
    }

    pub fn tell_doubts(&self, report: &mut Report) {
        for path in self.outboxes.iter().filter_map(Outbox::in_doubt) {
            report.notice(format!(
                "{} belongs to a commit that was never confirmed; look in the topic whether it stands",
                path.display()
            ));
        }
    }

    /// One that fails does not keep the others from being published.
    pub fn settle(&mut self, checkpoint: &Checkpoint) -> Result<(), Failure> {
        let outcomes: Vec<_> = self
            .outboxes
            .iter_mut()
            .map(|outbox| outbox.settle(checkpoint))
            .collect();
        outcomes.into_iter().collect()
    }
}

fn last_bytes(path: &Path) -> Option<Vec<u8>> {
    first_bytes(path, 0)?;
    let (mut file, mut end) = (File::open(path).ok()?, Vec::new());
    let size = file.metadata().ok()?.len();
    file.seek(SeekFrom::Start(size.saturating_sub(4096))).ok()?;
    file.read_to_end(&mut end).ok().map(|_| end)
}

/// `None` unless it is a file with content.
fn first_bytes(path: &Path, count: usize) -> Option<Vec<u8>> {
    path.metadata()
        .ok()
        .filter(|found| found.is_file() && found.len() > 0)?;
    let mut start = Vec::new();
    File::open(path)
        .ok()?
        .take(count as u64)
        .read_to_end(&mut start)
        .ok()?;
    Some(start)
}
