//! Applies the mapping settings to records.

mod binder;
mod encoder;
mod headers;
mod object;
mod plain;
mod rule;

use std::path::Path;

use super::expression::Surroundings;
use super::serializer::Schemas;
use super::{MappingSettings, MessageBlock};
use crate::input::fields::{BadRecord, BindError, BoundCondition, Decoder, Record};
use crate::input::{Block, unpacked_name};
use binder::Binder;
use plain::PlainRule;
use rule::BoundRule;

#[derive(Debug, thiserror::Error)]
pub enum MapError {
    #[error(transparent)]
    Bad(#[from] BadRecord),
    /// The schema of a topic that a record named cannot be had or does not fit.
    #[error(transparent)]
    Bind(BindError),
}

/// One for each thread and decoder.
pub struct Mapper {
    cases: Vec<(BoundCondition, BoundRule)>,
    base: BoundRule,
    plain: Option<PlainRule>,
    surroundings: Surroundings,
    /// A timestamp has been finer than the millisecond that Kafka keeps.
    pub has_cut_times: bool,
}

/// What the parts of a rule work on.
struct Work<'a, 'r> {
    record: &'a mut Record<'r>,
    /// Where the record starts in its block.
    start: usize,
    surroundings: &'a Surroundings,
    out: &'a mut MessageBlock,
    has_cut_times: &'a mut bool,
}

impl Mapper {
    /// Finds every fault at once, and fetches the schemas of the fixed topics.
    pub fn bind(
        settings: &MappingSettings,
        decoder: &mut Decoder,
        schemas: &Schemas,
    ) -> Result<Self, Vec<BindError>> {
        let surroundings = Surroundings {
            load_id: settings.load_id.clone(),
            ..Surroundings::default()
        };
        let mut binder = Binder::new(decoder, schemas, &surroundings);
        let base = BoundRule::bind(&settings.base, &mut binder);
        let cases = settings.cases.iter().filter_map(|case| {
            let condition = binder.decoder.bind_condition(&case.condition);
            binder
                .keep(condition)
                .zip(BoundRule::bind(&case.rule, &mut binder))
        });
        let cases = cases.collect();
        match (base, binder.errors) {
            (Some(base), errors) if errors.is_empty() => Ok(Self {
                cases,
                base,
                plain: PlainRule::new(settings, decoder),
                surroundings,
                has_cut_times: false,
            }),
            (_, errors) => Err(errors),
        }
    }

    /// Sets `$@file`, the name without its folder, and `$@stem`, that without its extension.
    pub fn enter_file(&mut self, name: &str) {
        let last = |name: Option<&std::ffi::OsStr>| {
            name.unwrap_or_default().to_string_lossy().into_owned()
        };
        let file = last(Path::new(name).file_name());
        self.surroundings.stem = last(Path::new(unpacked_name(&file)).file_stem());
        self.surroundings.file = file;
    }

    /// Pushes the message of a record that is not omitted. After an error `out` is as it was.
    /// A message for which neither rule nor record names a topic has the empty one.
    #[inline]
    pub fn map(
        &mut self,
        record: &mut Record,
        block: &Block,
        index: usize,
        out: &mut MessageBlock,
    ) -> Result<(), MapError> {
        record.check()?;
        let mut rule = &mut self.base;
        for (condition, case) in &mut self.cases {
            if record.holds(condition)? {
                rule = case;
                break;
            }
        }
        self.surroundings.record_number = block.number(index);
        let (built, headers) = (out.built.len(), out.headers.len());
        let mut work = Work {
            record,
            start: block.range(index).start,
            surroundings: &self.surroundings,
            out,
            has_cut_times: &mut self.has_cut_times,
        };
        let message = rule.apply(index, &mut work).and_then(|message| {
            if record.tree().is_overfull() || out.built.len() > MessageBlock::BUILT_LIMIT {
                return Err(BadRecord::new("its message grows past 2 GiB").into());
            }
            Ok(message)
        });
        message
            .map(|message| out.messages.push(message))
            .inspect_err(|_| {
                out.built.truncate(built);
                out.headers.truncate(headers);
            })
    }

    /// Maps a whole block whose keys and values are slices of its records. It gives false, with
    /// nothing pushed, if the settings or any record need [`Mapper::map`].
    pub fn map_plain(&mut self, block: &Block, out: &mut MessageBlock) -> bool {
        self.plain
            .as_ref()
            .is_some_and(|plain| plain.map(block, out))
    }
}
