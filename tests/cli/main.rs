//! Runs the binary as a user would, with no server.

mod cards;
mod check;
mod copybook;
mod delivery;
mod docs;
mod examples;
mod help;
mod library;
mod limits;
mod mapping;
mod producer;
mod reading;
mod samples;
mod serializers;
mod structure;
mod support;
mod terminal;
