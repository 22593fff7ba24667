//! Looks up the topics of a sender, and gives each of their partitions a lane.

use std::sync::Arc;

use super::error::DeliveryError;
use super::sender::Sender;
use super::settings::{Guarantee, TopicCreation};
use super::size::BATCH_HEADER;
use super::topics::TopicFacts;

#[derive(Clone, Copy)]
pub(super) struct Topic {
    pub first_lane: usize,
    pub facts: TopicFacts,
}

impl Sender {
    /// Makes the first contact, and returns a live broker.
    ///
    /// The first answer retires the bootstrap connection, and librdkafka asks for a producer id only
    /// at an answer that finds another one up. Else it waits 500 ms. Hence the second question.
    pub(super) fn greet(&mut self, topic: Option<&str>) -> Result<i32, DeliveryError> {
        let listing = self.client.list(topic)?;
        match topic {
            Some(topic) if listing.partitions.is_some() => {
                self.add_topic(topic, self.client.facts(topic, &listing))?
            }
            _ => drop(self.client.settings_if_known(None, listing.broker)),
        }
        if matches!(self.tuning.guarantee, Guarantee::Idempotent { .. })
            && self.transaction_timeout().is_none()
        {
            self.client.list(topic)?;
        }
        Ok(listing.broker)
    }

    /// What the cluster says about a topic. A missing one is created if `create` and the settings allow.
    pub fn look_up(&mut self, name: &str, create: bool) -> Result<TopicFacts, DeliveryError> {
        if let Some(topic) = self.topics.get(name) {
            return Ok(topic.facts);
        }
        if name.is_empty() {
            return Err(DeliveryError::configuration(
                "a message names no topic",
                "give -TP for such messages",
            ));
        }
        self.drain()?;
        let mut listing = self.client.list(Some(name))?;
        let is_missing = listing.partitions.is_none();
        match self.client.settings.topic_creation {
            _ if !is_missing => {}
            TopicCreation::Layout { partitions, .. } if !create => {
                return Ok(TopicFacts {
                    partitions: Some(partitions),
                    ..TopicFacts::default()
                });
            }
            TopicCreation::Automatic if !create => return Ok(TopicFacts::default()),
            _ => {
                listing = self
                    .client
                    .create_missing(name, listing.broker, &mut self.creator)?
            }
        }
        let facts = self.client.facts(name, &listing);
        if is_missing && !self.client.is_embedded() {
            let partitions = facts.partitions.unwrap_or_default();
            let plural = if partitions == 1 { "" } else { "s" };
            self.notices.push(format!(
                "topic {name} was created, with {partitions} partition{plural}"
            ));
        }
        self.add_topic(name, facts)?;
        Ok(facts)
    }

    pub(super) fn add_topic(&mut self, name: &str, facts: TopicFacts) -> Result<(), DeliveryError> {
        if self.topics.contains_key(name) {
            return Ok(());
        }
        self.client
            .native
            .open_topic(name)
            .map_err(|fault| DeliveryError::explain(&fault, Some(name)))?;
        let (name, first_lane) = (Arc::<str>::from(name), self.window.lanes.len());
        self.window
            .add_topic(name.clone(), facts.partitions.unwrap_or(1));
        // Nothing splits a batch that the topic finds too large, so none may grow that large.
        let (batch, limit) = (
            self.tuning.batch_bytes,
            facts.size_limit.unwrap_or(usize::MAX),
        );
        let quota = match self.tuning.sends_in_rounds() || limit < batch {
            true => batch.min(limit).saturating_sub(BATCH_HEADER),
            false => usize::MAX,
        };
        self.window.lanes[first_lane..]
            .iter_mut()
            .for_each(|lane| lane.quota = quota);
        self.room.fit(self.window.lanes.len(), batch);
        self.topics.insert(name, Topic { first_lane, facts });
        Ok(())
    }
}
