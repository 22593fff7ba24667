//! Loads against Apache Kafka, which the tests install, start and stop themselves.

#[path = "../cli/examples.rs"]
mod examples;
#[path = "../rig/mod.rs"]
mod rig;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

mod campaign;
mod delivery;
mod docs;
mod judges;
mod library;
mod restart;
mod schemas;
mod security;
