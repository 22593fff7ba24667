//! Turns one block of records into messages, on whichever thread has read it.

use std::sync::Arc;

use super::failure::Failure;
use super::plan::StepPlan;
use super::receipts::Endings;
use super::totals::{Subtotals, TotalFields};
use crate::command::Exceptions;
use crate::input::fields::{BadRecord, Decoder};
use crate::input::{Block, Preamble};
use crate::message::serializer::SerializerSettings::{Avro, JsonSchema};
use crate::message::{MapError, Mapper, MessageBlock};

/// A block with all that was made from it. Its buffers are used again.
#[derive(Default)]
pub struct Parcel {
    pub file: usize,
    /// Whether `block` was filled. If not, the parcel marks an end or carries a failure.
    pub has_block: bool,
    pub ends_file: bool,
    pub ends_step: bool,
    pub failure: Option<Failure>,
    pub preamble: Arc<Preamble>,
    /// Its bytes are lent to `messages`.
    pub block: Block,
    pub messages: MessageBlock,
    /// Indices of records, in order, each with its reason.
    pub bad: Vec<(u32, BadRecord)>,
    pub omitted: u64,
    /// Whether its thread has met a timestamp finer than a millisecond.
    pub has_cut_times: bool,
    pub subtotals: Subtotals,
    pub endings: Endings,
}

impl Parcel {
    pub fn clear(&mut self) {
        if self.has_block {
            self.swap_bytes();
        }
        (self.has_block, self.ends_file, self.ends_step, self.omitted) = (false, false, false, 0);
        self.messages.clear();
        self.bad.clear();
        self.endings.clear();
    }

    fn swap_bytes(&mut self) {
        std::mem::swap(&mut self.block.bytes, &mut self.messages.input);
    }

    /// A record in its original bytes and framing.
    pub fn write_framed(&mut self, record: u32, framed: &mut Vec<u8>) {
        self.swap_bytes();
        self.block.write_framed(record as usize, framed);
        self.swap_bytes();
    }

    /// Drops all from the first bad record that may not be rejected, where `excess` of them may not.
    pub fn cut_at_excess(&mut self, excess: u64) {
        let allowed = self.bad.len().saturating_sub(excess as usize);
        if let Some(&(first, _)) = self.bad.get(allowed) {
            self.messages.remove(|record| record > first);
            self.bad.truncate(allowed);
        }
    }

    /// How many records like these would build this many bytes, if there are any to judge by.
    pub fn records_that_build(&self, bytes: usize) -> Option<usize> {
        let messages = self.messages.messages.len();
        let each = self.messages.built.len().checked_div(messages)?;
        Some(bytes / each.max(1))
    }

    /// Blank records included.
    pub fn records_read(&self) -> u64 {
        if self.has_block {
            self.block.len() as u64 + self.block.blank
        } else {
            0
        }
    }
}

pub struct Converter {
    preamble: Arc<Preamble>,
    file: Option<usize>,
    decoder: Decoder,
    mapper: Mapper,
    totals: TotalFields,
}

impl Converter {
    pub fn bind(plan: &StepPlan, file: usize, preamble: &Arc<Preamble>) -> Result<Self, Failure> {
        let step = &plan.step;
        let has_own_header = plan.files.len() > 1 && !preamble.columns.is_empty();
        let name = plan
            .files
            .get(file)
            .filter(|_| has_own_header)
            .map(|file| file.name());
        let failure = |errors: Vec<_>| Failure::of_binding(step, name, &errors);
        let mut decoder = Decoder::new(&step.input, preamble).map_err(failure)?;
        let slips = step.lost_dollars(&mut decoder);
        if !slips.is_empty() {
            return Err(Exceptions::from(slips).into());
        }
        let mapper = Mapper::bind(&step.mapping, &mut decoder, &plan.schemas);
        let totals = TotalFields::bind(&step.totals, &mut decoder);
        // Names that the commands or a schema expect prove that the first row is the header.
        if let (Some(doubt), Ok(_), Ok(_)) = (&preamble.doubt, &mapper, &totals)
            && !decoder.names_a_field()
            && !matches!(step.mapping.base.value_serializer, Avro(_) | JsonSchema(_))
        {
            return Err(doubt.clone().into());
        }
        match (mapper, totals) {
            (Ok(mapper), Ok(totals)) => Ok(Self {
                preamble: preamble.clone(),
                file: None,
                decoder,
                mapper,
                totals,
            }),
            (mapper, totals) => Err(failure(
                mapper
                    .err()
                    .into_iter()
                    .chain(totals.err())
                    .flatten()
                    .collect(),
            )),
        }
    }

    /// `kept` is the thread's converter, which serves for as long as the files have the same header.
    pub fn convert(
        kept: &mut Option<Self>,
        plan: &StepPlan,
        parcel: &mut Parcel,
    ) -> Result<(), Failure> {
        parcel.omitted = parcel.block.blank;
        parcel.subtotals = Subtotals::default();
        let outcome = match kept {
            _ if parcel.block.is_empty() => Ok(()),
            Some(converter) if converter.preamble == parcel.preamble => {
                converter.fill(plan, parcel)
            }
            _ => Self::bind(plan, parcel.file, &parcel.preamble)
                .and_then(|fresh| kept.insert(fresh).fill(plan, parcel)),
        };
        parcel.swap_bytes();
        if let (Ok(()), Some(receipts)) = (&outcome, &plan.step.receipts)
            && receipts.with_records
        {
            parcel.endings.add_messages(&parcel.messages);
        }
        outcome
    }

    fn fill(&mut self, plan: &StepPlan, parcel: &mut Parcel) -> Result<(), Failure> {
        let slips = plan
            .step
            .slips_in(&parcel.block, &parcel.preamble, &mut self.decoder);
        if !slips.is_empty() {
            return Err(Exceptions::from(slips).into());
        }
        if self.file.replace(parcel.file) != Some(parcel.file) {
            self.mapper.enter_file(plan.files[parcel.file].name());
        }
        let Parcel {
            block,
            messages,
            bad,
            omitted,
            subtotals,
            endings,
            ..
        } = parcel;
        let wants_originals = plan.step.receipts.is_some();
        let is_mapped = self.mapper.map_plain(block, messages);
        if is_mapped && !wants_originals && self.totals.is_empty() {
            return Ok(());
        }
        for index in 0..block.len() {
            let mut record = self.decoder.record(block.record(index));
            let is_omitted = if is_mapped {
                Ok(false)
            } else {
                record.is_omitted()
            };
            let mapped = match is_omitted {
                Ok(true) => {
                    *omitted += 1;
                    self.totals.see_omitted(&mut record, subtotals);
                    endings.skip();
                    continue;
                }
                Ok(false) if is_mapped => Ok(()),
                Ok(false) => self.mapper.map(&mut record, block, index, messages),
                Err(fault) => Err(MapError::Bad(fault)),
            };
            let summed = self.totals.see(&mut record, subtotals);
            match (mapped, summed) {
                (Err(MapError::Bind(error)), _) => {
                    return Err(Failure::of_binding(&plan.step, None, &[error]));
                }
                (Err(MapError::Bad(fault)), _) | (_, Err(fault)) => {
                    bad.push((index as u32, fault));
                    endings.skip();
                }
                (Ok(()), Ok(())) if wants_originals => endings.add_original(&mut record),
                (Ok(()), Ok(())) => endings.skip(),
            }
        }
        parcel.has_cut_times = self.mapper.has_cut_times;
        if self.totals.has_sums() && !bad.is_empty() {
            messages.remove(|record| bad.binary_search_by_key(&record, |entry| entry.0).is_ok());
        }
        Ok(())
    }
}
