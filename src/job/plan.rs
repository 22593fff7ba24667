//! All that is found out before the cluster is contacted: files, headers and schemas.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use super::checkpoint::{Checkpoint, Cursor};
use super::convert::Converter;
use super::failure::Failure;
use super::report::Report;
use super::stored::Digest;
use crate::config::{Execution, Job, Step};
use crate::delivery::{Router, Stop};
use crate::input::{self, Block, Format, InputError, InputFile, Preamble, Reader};
use crate::message::serializer::Schemas;
use crate::message::serializer::registry::Registry;

/// Records up to this size are read, so that one that is too large to send can be rejected.
const SMALLEST_RECORD_LIMIT: usize = 8 << 20;

pub static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

pub struct Plan {
    /// The steps before the first disabled one.
    pub steps: Vec<Arc<StepPlan>>,
    pub has_disabled_steps: bool,
}

pub struct StepPlan {
    pub step: Step,
    pub files: Vec<InputFile>,
    pub schemas: Schemas,
    record_limit: usize,
    message_limit: (usize, &'static str),
}

impl Plan {
    pub fn new(
        job: &Job,
        may_register: bool,
        stop: &Stop,
        report: &mut Report,
    ) -> Result<Self, Failure> {
        let registry = job.registry.as_ref().map(|settings| {
            let stop = stop.clone();
            Registry::new(settings, move || stop.is_requested()).map_err(|error| {
                Failure::configuration(error.problem, "check schema.registry.ssl.*")
            })
        });
        let schemas = Schemas::new(registry.transpose()?, may_register);
        let message_limit = Router::new(&job.producer).limit();
        let record_limit = (message_limit.0 * 2).max(SMALLEST_RECORD_LIMIT);
        let (mut steps, mut errors) = (Vec::new(), Vec::new());
        for step in &job.steps {
            if step.execution == Execution::Disabled {
                report.warn(format!("{} is disabled, and was skipped", title(step)));
                continue;
            }
            match input::resolve(&step.input, *CORES) {
                Ok(files) => steps.push(Arc::new(StepPlan {
                    step: step.clone(),
                    files,
                    schemas: schemas.clone(),
                    record_limit,
                    message_limit,
                })),
                Err(faults) => errors.extend(faults),
            }
        }
        if !errors.is_empty() {
            return Err(Failure::of_input(&errors));
        }
        let plan = Self {
            has_disabled_steps: steps.len() < job.steps.len(),
            steps,
        };
        report.input.files = plan.files().count();
        for step in &plan.steps {
            if !step.can_reread()
                && (job.restart.is_some() || step.step.execution == Execution::Validate)
            {
                return Err(Failure::configuration(
                    "-LID and -EXEC validate read the input more than once, which a pipe does not allow",
                    "write the data to a file first",
                ));
            }
            step.refuse_repeats()?;
            step.bind_early()?;
        }
        Ok(plan)
    }

    fn files(&self) -> impl Iterator<Item = &InputFile> {
        self.steps.iter().flat_map(|step| &step.files)
    }

    pub fn can_reread(&self) -> bool {
        self.steps.iter().all(|step| step.can_reread())
    }

    pub fn total_bytes(&self) -> Option<u64> {
        self.files().map(InputFile::stored_size).sum()
    }

    pub fn mapping_digest(&self, cursor: &Cursor) -> Digest {
        let begun = self.steps.iter().take(cursor.steps_begun());
        begun.fold(Digest::default(), |digest, step| {
            digest.then(step.step.mapping_digest)
        })
    }

    /// Checks that what the checkpoint covers is still the same. Returns a reader that stands at
    /// its cursor, if that is inside a file.
    pub fn resume(&self, checkpoint: &Checkpoint, stop: &Stop) -> Result<Option<Reader>, Failure> {
        let goal = checkpoint.cursor;
        let mismatch = |what: &str| {
            let state = if checkpoint.done {
                "is already loaded"
            } else {
                "was begun"
            };
            Failure::configuration(
                format!(
                    "load {} {state} ({}), but with other {what}",
                    checkpoint.load_id, checkpoint.committed_at
                ),
                format!(
                    "give new data a new -LID, or restore the {what}; `kput reset --forget` drops the checkpoint, \
                     and leaves the records that were loaded"
                ),
            )
        };
        let has_other_steps = goal.steps_begun() > self.steps.len()
            || (checkpoint.done && goal.step < self.steps.len());
        if has_other_steps || self.mapping_digest(&goal) != checkpoint.mapping_digest {
            return Err(mismatch("input and message commands"));
        }
        let mut cursor = Cursor::default();
        let mut block = Block::default();
        while (cursor.step, cursor.file) < (goal.step, goal.file) {
            let Some(step) = self.steps.get(cursor.step) else {
                return Err(mismatch("input"));
            };
            if cursor.file == step.files.len() {
                cursor.end_step();
                continue;
            }
            let mut reader = step.open(cursor.file)?;
            while reader.fill(&mut block, usize::MAX)? {
                cursor.move_to(block.end);
                if stop.is_requested() {
                    return Err(Failure::stopped());
                }
            }
            cursor.end_file();
        }
        if (cursor.step, cursor.earlier_digest) != (goal.step, goal.earlier_digest) {
            return Err(mismatch("input"));
        }
        if goal.offset == 0 {
            return Ok(None);
        }
        let step = self
            .steps
            .get(goal.step)
            .filter(|step| goal.file < step.files.len());
        let mut reader = step.ok_or_else(|| mismatch("input"))?.open(goal.file)?;
        match reader.resume(&goal.position())? {
            true => Ok(Some(reader)),
            false => Err(mismatch("input")),
        }
    }
}

impl StepPlan {
    pub fn can_reread(&self) -> bool {
        self.files.iter().all(InputFile::can_reread)
    }

    pub fn open(&self, file: usize) -> Result<Reader, Failure> {
        Reader::open(&self.files[file], &self.step.input, self.record_limit)
            .map_err(|error| self.explain(error))
    }

    /// The reader knows its own limit, but not the lower one that the user has to change.
    pub fn explain(&self, error: InputError) -> Failure {
        let (limit, setting) = self.message_limit;
        match error.is_too_large() {
            Some(_) => {
                let framing = error.fix().unwrap_or_default().to_owned();
                Failure::from(error).fix(format!(
                    "{framing}; if it really is one record, raise {setting}, which limits a message to {limit} bytes"
                ))
            }
            None => error.into(),
        }
    }

    /// Globs that overlap, or a link such as `latest.csv` beside its file, would double records.
    fn refuse_repeats(&self) -> Result<(), Failure> {
        // A hard link is a file in its own right, which only happens to have the same content.
        let real_path = |file: &InputFile| file.path()?.canonicalize().ok();
        let mut seen = HashMap::new();
        for file in self.files.iter().filter(|file| file.identity().is_some()) {
            if let Some(first) = seen.insert(file.identity(), file)
                && real_path(first) == real_path(file)
            {
                return Err(Failure::configuration(
                    format!(
                        "-IF reaches {} a second time, as {}",
                        first.name(),
                        file.name()
                    ),
                    "name each file once; to load one twice, give each time a -STEP of its own",
                ));
            }
        }
        Ok(())
    }

    /// Finds unknown columns and unfit schemas in every file, before anything is sent. The header
    /// of a pipe is left for later, since reading it could wait for ever.
    fn bind_early(&self) -> Result<(), Failure> {
        let input = &self.step.input;
        if !matches!(input.format, Format::Csv(_)) {
            let mut preamble = Preamble::default();
            preamble.charset = input.charset;
            return Converter::bind(self, 0, &Arc::new(preamble)).map(drop);
        }
        let mut last = None;
        for file in (0..self.files.len()).filter(|&file| self.files[file].can_reread()) {
            let preamble = self.open(file)?.preamble().clone();
            if !preamble.columns.is_empty() && last.as_ref() != Some(&preamble) {
                Converter::bind(self, file, &preamble)?;
                last = Some(preamble);
            }
        }
        Ok(())
    }
}

pub fn title(step: &Step) -> String {
    step.name
        .as_ref()
        .map_or("the job".to_owned(), |name| format!("step {name}"))
}
