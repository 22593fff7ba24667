//! What the unit tests of every folder share.

mod grammar;

use proptest::test_runner::{Config, RngSeed};

pub use grammar::Grammar;

/// Seeded, so that a failure repeats on every machine.
pub fn properties(cases: u32) -> Config {
    Config {
        cases,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(0x6b70_7574),
        ..Config::default()
    }
}
