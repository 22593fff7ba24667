//! -RECFM CPY.

use std::sync::Arc;

use super::cursor::Cursor;
use super::plan::Plan;
use super::stop::Stop;
use crate::input::fields::{BadRecord, Tree};

/// Finds where records end when nothing but their counters says so.
#[derive(Debug)]
pub struct Ruler {
    plan: Arc<Plan>,
    cursor: Cursor,
    tree: Tree,
}

impl Ruler {
    pub(super) fn new(plan: &Arc<Plan>) -> Self {
        Self {
            plan: plan.clone(),
            cursor: Cursor::new(plan, true),
            tree: Tree::new(),
        }
    }

    /// The length of the record that `bytes` starts with, or `None` if more are needed to tell.
    pub fn measure(&mut self, bytes: &[u8]) -> Result<Option<usize>, BadRecord> {
        self.cursor.next_record();
        match self.cursor.survey(&self.plan, bytes, &mut self.tree) {
            Ok(end) => Ok(Some(end)),
            Err(Stop::Short { .. }) => Ok(None),
            Err(stop) => Err(stop.into_bad_record(&self.plan, bytes)),
        }
    }
}

impl Clone for Ruler {
    fn clone(&self) -> Self {
        Self::new(&self.plan)
    }
}
