//! Looking at checkpoints, and clearing up after a crash.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::checkpoint::Checkpoint;
use super::failure::Failure;
use super::report::counted;
use crate::config::Job;
use crate::delivery::{Commit, Outlook, Sender, Stop, survey_journal};

/// The checkpoints of one transactional id. `Display` gives a line for each, and `Serialize` all of them.
#[derive(Clone, Debug, Serialize)]
pub struct Status {
    transactional_id: String,
    /// Oldest first.
    loads: Vec<Checkpoint>,
    /// An open transaction hides what may be a newer checkpoint.
    incomplete: bool,
}

impl Status {
    /// Whether a checkpoint says that the load with this `-LID` is finished.
    pub fn is_done(&self, load_id: &str) -> bool {
        self.loads
            .iter()
            .any(|load| load.done && load.load_id == load_id)
    }

    /// Whether an open transaction hides what may be a newer checkpoint.
    pub fn is_incomplete(&self) -> bool {
        self.incomplete
    }
}

fn ids(job: &Job) -> Result<(&str, Option<&str>), Failure> {
    let transaction = job
        .producer
        .transaction()
        .ok_or_else(|| Failure::configuration("there is no -TID", "add the job's -TID"))?;
    Ok((
        &transaction.id,
        job.restart.as_ref().map(|restart| restart.load_id.as_str()),
    ))
}

pub(super) fn status(job: &Job, stop: &Stop) -> Result<Status, Failure> {
    let (transactional_id, load_id) = ids(job)?;
    let is_wanted = |key: &[u8]| {
        Checkpoint::ids_in(key).is_some_and(|found| {
            found.0 == transactional_id && load_id.is_none_or(|id| id == found.1)
        })
    };
    let survey = survey_journal(
        &Arc::new(job.producer.clone()),
        &job.checkpoint_topic,
        &is_wanted,
        stop,
    )?;
    let read = |(key, json): (&Vec<u8>, &Vec<u8>)| {
        Checkpoint::from_json(json, &Checkpoint::ids_in(key).unwrap_or_default().1)
    };
    let mut loads = survey
        .entries
        .iter()
        .map(read)
        .collect::<Result<Vec<_>, _>>()?;
    loads.sort_by(|one, other| one.committed_at.cmp(&other.committed_at));
    Ok(Status {
        transactional_id: transactional_id.to_owned(),
        loads,
        incomplete: survey.is_incomplete,
    })
}

pub(super) fn reset(job: &Job, forget: bool, stop: &Stop) -> Result<String, Failure> {
    let (transactional_id, load_id) = ids(job)?;
    let forgotten = match (forget, load_id) {
        (true, None) => {
            return Err(Failure::configuration(
                "--forget needs to know which load",
                "add its -LID",
            ));
        }
        (true, Some(load_id)) => Some(Checkpoint::new(transactional_id, load_id)),
        (false, _) => None,
    };
    let mut sender = Sender::connect(&Arc::new(job.producer.clone()), Outlook::default(), stop)?;
    let done =
        format!("{transactional_id} has no open transaction now: any that was open is aborted");
    let Some(checkpoint) = forgotten else {
        return Ok(done);
    };
    let (topic, key, load_id) = (&job.checkpoint_topic, checkpoint.key(), &checkpoint.load_id);
    sender.open_journal(topic)?;
    if sender.read_journal(topic, &key)?.is_none() {
        return Ok(format!(
            "{done}\nload {load_id} has no checkpoint to forget"
        ));
    }
    sender.write_journal(topic, &key, None)?;
    match sender.commit() {
        Commit::Done { .. } => Ok(format!(
            "{done}\nload {load_id} is forgotten: its records stay, and a rerun loads all of them again"
        )),
        Commit::Refused(error) | Commit::InDoubt(error) => {
            let _ = sender.abort(job.producer.block_timeout);
            Err(error.into())
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}: {}",
            self.transactional_id,
            counted(self.loads.len() as u64, "load")
        )?;
        for load in &self.loads {
            let Checkpoint {
                load_id,
                committed_at,
                rejected,
                cursor,
                ..
            } = load;
            let state = match load.done {
                true => "done".to_owned(),
                false => format!(
                    "unfinished at step {}, file {}, record {}",
                    cursor.step + 1,
                    cursor.file + 1,
                    cursor.records
                ),
            };
            let delivered = counted(load.delivered, "record");
            write!(
                out,
                "\n  {load_id}: {state}; {delivered} delivered, {rejected} rejected; committed at {committed_at}"
            )?;
        }
        if self.incomplete {
            write!(
                out,
                "\n  an open transaction hides what may be a newer checkpoint"
            )?;
        }
        Ok(())
    }
}
