//! Runs the binary as a user would, with no server.

mod cards;
mod check;
mod copybook;
mod delivery;
mod help;
mod mapping;
mod producer;
mod reading;
mod serializers;
mod support;
mod terminal;
