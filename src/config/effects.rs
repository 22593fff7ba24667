//! Finds commands that would do nothing.
//!
//! A shared command need not suit every step, nor a step's command every `-WHEN`, so the verdict
//! waits until all of them have been seen.

use std::collections::HashMap;
use std::ops::Range;

use super::findings::Findings;
use crate::command::{Command, Exception, Name};

/// Shared cards, adapter strings and JCL carry these whether they are needed or not, and no
/// message would differ if the command that they depend on had been forgotten.
const HARMLESS: [Name; 6] = [
    Name::RecordLength,
    Name::TargetEncoding,
    Name::TimestampOrder,
    Name::OutputRecords,
    Name::RejectFile,
    Name::CheckpointTopic,
];

#[derive(Default)]
pub struct Effects {
    /// Each with its fix, in the order of first sight. `None` once it has been seen to work.
    idle: Vec<Option<(Command, String)>>,
    places: HashMap<(String, Range<usize>), usize>,
}

impl Effects {
    pub fn note(&mut self, command: &Command, works: bool, fix: &str) {
        let place = (command.span.label().to_owned(), command.span.range());
        let index = *self.places.entry(place).or_insert_with(|| {
            self.idle
                .push((!works).then(|| (command.clone(), fix.to_owned())));
            self.idle.len() - 1
        });
        if works {
            self.idle[index] = None;
        }
    }

    pub fn report(self, findings: &mut Findings) {
        for (command, fix) in self.idle.into_iter().flatten() {
            let problem = format!("{} has no effect", command.name);
            let default = command.name.entry().default;
            if HARMLESS.contains(&command.name)
                || default.is_some_and(|it| command.choice() == Some(it))
            {
                findings.notice(format!("{problem}; {fix}, or remove it"));
            } else {
                let fault = Exception::new(problem).at(&command.span);
                findings.fault(fault.fix(format!("{fix}, or remove it")));
            }
        }
    }
}
