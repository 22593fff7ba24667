//! Finds commands that would do nothing.
//!
//! A shared command need not suit every step, nor a step's command every `-WHEN`, so the verdict
//! waits until all of them have been seen.

use std::collections::HashMap;
use std::ops::Range;

use crate::command::{Command, Exception};

#[derive(Default)]
pub struct Effects {
    /// In the order of first sight. `None` once the command has been seen to work.
    faults: Vec<Option<Exception>>,
    places: HashMap<(String, Range<usize>), usize>,
}

impl Effects {
    pub fn note(&mut self, command: &Command, works: bool, fix: &str) {
        let place = (command.span.label().to_owned(), command.span.range());
        let index = *self.places.entry(place).or_insert_with(|| {
            self.faults.push((!works).then(|| {
                let fault = Exception::new(format!("{} has no effect", command.name));
                fault.at(&command.span).fix(format!("{fix}, or remove it"))
            }));
            self.faults.len() - 1
        });
        if works {
            self.faults[index] = None;
        }
    }

    pub fn into_faults(self) -> impl Iterator<Item = Exception> {
        self.faults.into_iter().flatten()
    }
}
