//! The checks that need the input in order: partitions, timestamps, the reject limit and control totals.

use std::ops::Range;

use super::convert::Parcel;
use super::failure::Failure;
use super::plan::{StepPlan, title};
use super::report::{Report, counted};
use super::totals::Totals;
use crate::delivery::{DeliveryError, Router, TopicFacts};
use crate::input::fields::BadRecord;

/// A failure lists this many runs of bad records, and counts the rest.
const RUNS_LISTED: usize = 20;

pub type LookUp<'a> = &'a mut dyn FnMut(&str) -> Result<TopicFacts, DeliveryError>;

/// Neighbours with one fault, as when a command does not suit the file.
struct Run {
    place: String,
    file: usize,
    numbers: Range<u64>,
    fault: BadRecord,
}

/// One pass over one step.
pub struct Audit<'a> {
    plan: &'a StepPlan,
    totals: Option<Totals<'a>>,
    /// Those of earlier runs included.
    pub bad_records: u64,
    pub messages: u64,
    runs: Vec<Run>,
    has_cut_times: bool,
}

impl<'a> Audit<'a> {
    pub fn new(plan: &'a StepPlan, judges_totals: bool, rejected_earlier: u64) -> Self {
        let totals = judges_totals.then(|| Totals::new(&plan.step.totals));
        Self {
            plan,
            totals,
            bad_records: rejected_earlier,
            messages: 0,
            runs: Vec::new(),
            has_cut_times: false,
        }
    }

    /// Routes the parcel's messages, and moves those that no topic could take among its bad records.
    pub fn admit(
        &mut self,
        parcel: &mut Parcel,
        router: &mut Router,
        look_up: LookUp,
    ) -> Result<(), Failure> {
        if let Some(failure) = parcel.failure.take() {
            return Err(failure);
        }
        let refused = router.route(
            &mut parcel.messages,
            self.plan.step.mapping.strict_timestamps,
            look_up,
        )?;
        if !refused.is_empty() {
            parcel.bad.extend(
                refused
                    .iter()
                    .map(|(record, refusal)| (*record, BadRecord::new(refusal.to_string()))),
            );
            parcel.bad.sort_by_key(|entry| entry.0);
        }
        self.messages += parcel.messages.messages.len() as u64;
        self.has_cut_times |= parcel.has_cut_times;
        self.bad_records += parcel.bad.len() as u64;
        for (record, fault) in &parcel.bad {
            self.list(parcel, *record, fault);
        }
        if self.plan.step.rollback_needs_transaction && self.messages > 1 {
            return Err(Failure::configuration(
                "the output card asks for rollback (B), and its input has more than one message",
                "add -ACK all -RET 3 -EI -TID and an id to the adapter string, or leave out the B",
            ));
        }
        if let (Some(totals), true) = (&mut self.totals, parcel.has_block) {
            totals.add(
                (parcel.messages.messages.len() + parcel.bad.len()) as u64,
                &parcel.subtotals,
            );
        }
        Ok(())
    }

    fn list(&mut self, parcel: &Parcel, record: u32, fault: &BadRecord) {
        let number = parcel.block.number(record as usize);
        if let Some(run) = self.runs.last_mut()
            && (run.file, run.numbers.end, &run.fault) == (parcel.file, number, fault)
        {
            run.numbers.end += 1;
        } else if self.runs.len() < RUNS_LISTED {
            self.runs.push(Run {
                place: place(self.plan, parcel, record),
                file: parcel.file,
                numbers: number..number + 1,
                fault: fault.clone(),
            });
        }
    }

    /// A line for each of the first bad records, or for a run of them.
    pub fn listed(&self) -> impl Iterator<Item = String> {
        self.runs.iter().map(|run| match run.numbers.end - 1 {
            last if last == run.numbers.start => format!("{}: {}", run.place, run.fault),
            last => format!("{} to record {last}: {}", run.place, run.fault),
        })
    }

    /// Tells what is worth knowing of a step that was read to its end.
    pub fn conclude(&self, is_resumed: bool, report: &mut Report) {
        let step = &self.plan.step;
        if self.has_cut_times {
            report.notice("times finer than a millisecond became the millisecond that they lie in, since Kafka keeps no more");
        }
        if self.messages + self.bad_records == 0 && !is_resumed {
            let notice = format!(
                "{} has no records to load: its input is empty, or all omitted",
                title(step)
            );
            if step.empty_is_fine {
                report.notice(notice)
            } else {
                report.warn(notice)
            }
        }
    }

    /// Judges the totals that end with this parcel.
    pub fn check_totals(&mut self, parcel: &Parcel) -> Result<(), Failure> {
        match &mut self.totals {
            Some(totals) if parcel.ends_file => {
                totals.end_file(self.plan.files[parcel.file].name())
            }
            Some(totals) if parcel.ends_step => totals.end_step(),
            _ => Ok(()),
        }
    }

    /// How many bad records there are above those that may be rejected.
    pub fn excess(&self) -> u64 {
        self.bad_records.saturating_sub(
            self.plan
                .step
                .rejects
                .as_ref()
                .map_or(0, |rejects| rejects.limit),
        )
    }

    pub fn check_limit(&self) -> Result<(), Failure> {
        if self.excess() == 0 {
            return Ok(());
        }
        let mut lines = Vec::from_iter(self.listed());
        let found = counted(self.bad_records, "bad record");
        let fix = match &self.plan.step.rejects {
            Some(rejects) => {
                lines.push(format!(
                    "{found} so far, and -MAXREJ allows {}",
                    rejects.limit
                ));
                "repair the input, or raise -MAXREJ"
            }
            None => {
                lines.extend(
                    (self.bad_records > lines.len() as u64).then(|| format!("{found} so far")),
                );
                "repair the input, or set bad records aside with -MAXREJ and -REJ"
            }
        };
        Err(Failure::bad_data(lines.join("\n")).fix(fix))
    }
}

/// The file and the number of a record, and its line where that differs.
pub fn place(plan: &StepPlan, parcel: &Parcel, record: u32) -> String {
    let file = plan.files[parcel.file].name();
    let number = parcel.block.number(record as usize);
    match parcel.block.line(record as usize) {
        Some(line) if line != number => format!("{file}, record {number} (line {line})"),
        _ => format!("{file}, record {number}"),
    }
}
