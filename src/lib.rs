//! Loads files into Kafka from batch jobs.

pub mod command;
pub mod config;
mod delivery;
mod input;
pub mod job;
mod message;
#[cfg(test)]
mod testing;
pub use input::copybook::{Copybook, CopybookError, Layout};
