//! Commands to a job.

mod producer;
