//! What the targets in `tests/fuzz` need of the private modules. All of it works in memory.

use crate::config::{Job, Step};
use crate::input::fields::Decoder;
use crate::input::{Block, InputError, InputFile, Position, Reader};
use crate::message::serializer::Schemas;
use crate::message::{Mapper, MessageBlock, write_preview};

const RECORD_LIMIT: usize = 1 << 20;

/// All that came of some bytes.
#[derive(Default)]
pub struct Outcome {
    /// The content of each record.
    pub records: Vec<Vec<u8>>,
    /// The messages, as `kput preview` shows them.
    pub preview: Vec<u8>,
    /// A reject file that holds every record.
    pub rejects: Vec<u8>,
    /// Why records or references were refused.
    pub faults: Vec<String>,
    /// Why the reader stopped before the end.
    pub error: Option<String>,
    first_end: Position,
}

/// Reads and maps `data` as the job's first step would, with no registry and no cluster.
pub fn convert(job: &Job, data: &[u8], block_records: usize) -> Outcome {
    let mut outcome = Outcome::default();
    let read = outcome.read(&job.steps[0], data, block_records);
    outcome.error = read.err().map(|error| error.to_string());
    outcome
}

impl Outcome {
    /// Whether a restart on the same data accepts the checkpoint after the first block.
    pub fn can_resume(&self, job: &Job, data: &[u8]) -> bool {
        open(&job.steps[0], data).and_then(|mut reader| reader.resume(&self.first_end)) == Ok(true)
    }

    fn read(&mut self, step: &Step, data: &[u8], block_records: usize) -> Result<(), InputError> {
        let mut reader = open(step, data)?;
        self.rejects = reader.preamble().reject_prefix();
        let bound = Decoder::new(&step.input, reader.preamble()).and_then(|mut decoder| {
            let mapper = Mapper::bind(&step.mapping, &mut decoder, &Schemas::new(None, false))?;
            Ok((decoder, mapper))
        });
        let refuse = |errors: Vec<_>| {
            errors
                .iter()
                .map(|it| step.locate(it).to_string())
                .collect()
        };
        let mut bound = bound.map_err(|errors| self.faults = refuse(errors)).ok();
        let mut block = Block::default();
        while reader.fill(&mut block, block_records)? {
            if self.first_end.offset == 0 {
                self.first_end = block.end;
            }
            for index in 0..block.len() {
                self.records.push(block.record(index).to_vec());
                block.write_framed(index, &mut self.rejects);
            }
            if let Some((decoder, mapper)) = &mut bound {
                self.map(&block, decoder, mapper);
            }
        }
        Ok(())
    }

    fn map(&mut self, block: &Block, decoder: &mut Decoder, mapper: &mut Mapper) {
        let mut messages = MessageBlock::default();
        mapper.enter_file("folder/data.txt");
        if !mapper.map_plain(block, &mut messages) {
            for index in 0..block.len() {
                let mut record = decoder.record(block.record(index));
                let fault = match record.is_omitted() {
                    Ok(true) => None,
                    Ok(false) => (mapper.map(&mut record, block, index, &mut messages).err())
                        .map(|error| error.to_string()),
                    Err(fault) => Some(fault.to_string()),
                };
                self.faults.extend(fault);
            }
        }
        let used = block.len().checked_sub(1).map(|last| block.range(last).end);
        messages.input = block.bytes[..used.unwrap_or(0)].to_vec();
        for message in &messages.messages {
            let view = messages.view(message);
            write_preview(&view, message.partition, &mut self.preview);
        }
    }
}

fn open(step: &Step, data: &[u8]) -> Result<Reader, InputError> {
    Reader::open(&InputFile::literal(data), &step.input, RECORD_LIMIT)
}
