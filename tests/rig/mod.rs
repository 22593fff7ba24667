//! Real servers on loopback and independent judges, for the real-Kafka suite and the benchmark.
//!
//! Whatever cannot be installed or started panics with the cause, so nothing passes by skipping.

// Each target that includes the rig uses only a part of it.
#![allow(dead_code)]

pub mod client;
pub mod cluster;
pub mod process;
pub mod proxy;
pub mod registry;
pub mod tools;
pub mod topic;
