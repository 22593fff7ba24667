#![doc = include_str!("../docs/library.md")]

pub mod command;
pub mod config;
mod delivery;
#[cfg(fuzzing)]
pub mod fuzzing;
mod input;
pub mod job;
mod message;
#[cfg(test)]
mod testing;
pub use input::copybook::{Copybook, CopybookError, Layout};
