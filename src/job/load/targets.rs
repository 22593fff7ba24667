//! The topics of a load: that they exist, and that they are still the ones that were written to.

use std::collections::BTreeMap;

use crate::config::Job;
use crate::delivery::{DeliveryError, Extent, Sender, TopicFacts};
use crate::job::checkpoint::Checkpoint;
use crate::job::failure::Failure;
use crate::job::plan::Plan;

/// Chunks may stand in other topics, or in the new one of the same name.
const START_OVER: &str = "remove what is left of this load from its topics, drop the checkpoint with \
                          `kput reset --forget`, and load everything again";

pub struct Targets {
    watches_ids: bool,
    /// The id of each topic before its first record was written.
    ids: BTreeMap<String, Option<String>>,
    /// Topics that replace the timestamps that they are given.
    pub stamping: Vec<String>,
}

impl Targets {
    pub fn new(watches_ids: bool) -> Self {
        Self {
            watches_ids,
            ids: BTreeMap::new(),
            stamping: Vec::new(),
        }
    }

    pub fn id_of(&self, topic: &str) -> Option<String> {
        self.ids.get(topic).cloned().flatten()
    }

    pub fn look_up(
        &mut self,
        job: &Job,
        topic: &str,
        create: bool,
        sender: &mut Sender,
    ) -> Result<TopicFacts, DeliveryError> {
        if job.restart.is_some() && topic == job.checkpoint_topic {
            let problem = format!("{topic} is both a target and the checkpoint topic");
            return Err(DeliveryError::configuration(
                problem,
                "name another topic with -TP or -CKT",
            ));
        }
        let facts = sender.look_up(topic, create)?;
        if create && !self.ids.contains_key(topic) {
            self.ids.insert(
                topic.to_owned(),
                if self.watches_ids {
                    sender.writable_topic_id(topic)?
                } else {
                    None
                },
            );
        }
        if facts.stamps_on_arrival && !self.stamping.iter().any(|known| known == topic) {
            self.stamping.push(topic.to_owned());
        }
        Ok(facts)
    }

    /// Looks up the topics and partitions that the commands name.
    pub fn check_fixed(
        &mut self,
        job: &Job,
        plan: &Plan,
        create: bool,
        sender: &mut Sender,
    ) -> Result<(), Failure> {
        for (topic, partition) in plan
            .steps
            .iter()
            .flat_map(|step| step.step.mapping.fixed_topics())
        {
            if let (Some(partition), Some(partitions)) = (
                partition,
                self.look_up(job, &topic, create, sender)?.partitions,
            ) && partition >= partitions
            {
                return Err(Failure::configuration(
                    format!(
                        "partition {partition} does not exist: topic {topic} has partitions 0 to {}",
                        partitions - 1
                    ),
                    "name one of those in -TP or -PN",
                ));
            }
        }
        Ok(())
    }

    /// Checks that the records which a checkpoint counts can still be there.
    pub fn verify(&mut self, checkpoint: &Checkpoint, sender: &mut Sender) -> Result<(), Failure> {
        for (topic, target) in &checkpoint.targets {
            let lost = |how: &str| {
                Failure::configuration(
                    format!(
                        "topic {topic} {how}, so the records that load {} committed there are gone",
                        checkpoint.load_id
                    ),
                    START_OVER,
                )
            };
            let Extent { id, ends } = sender
                .inspect(topic)?
                .ok_or_else(|| lost("no longer exists"))?;
            let reaches = |partition: i32, end| {
                ends.get(partition as usize)
                    .is_some_and(|&found| found >= end)
            };
            if !target
                .partitions
                .iter()
                .all(|(&partition, mark)| reaches(partition, mark.end_offset))
            {
                return Err(lost("is now shorter than the checkpoint says"));
            }
            if differ(&id, &target.topic_id) {
                return Err(lost("was deleted and created again"));
            }
            self.ids.insert(topic.clone(), id);
        }
        Ok(())
    }

    /// Before the last commit: no topic was replaced by another of its name during the load.
    pub fn check_ids(&self, sender: &mut Sender) -> Result<(), Failure> {
        for (topic, id) in self.ids.iter().filter(|entry| entry.1.is_some()) {
            if sender.topic_id(topic)? != *id {
                return Err(Failure::configuration(
                    format!(
                        "topic {topic} was deleted during the load, with the records that it had taken"
                    ),
                    format!("without -CI, run the job again; with it, {START_OVER}"),
                ));
            }
        }
        Ok(())
    }
}

fn differ(one: &Option<String>, other: &Option<String>) -> bool {
    one.is_some() && other.is_some() && one != other
}
