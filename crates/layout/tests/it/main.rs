//! Tests of the public interface.

mod names;
mod predicates;
mod templates;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn time() -> jiff::Timestamp {
    "2026-03-07T14:05:09.120Z".parse().unwrap()
}
