//! Messages to Kafka.

pub mod security;
mod settings;

pub use settings::*;
