//! What the property tests share.

use std::fmt::Debug;

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

pub fn config() -> Config {
    Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Up to `most` of `choices`, joined.
pub fn pieces<T>(choices: &[T], most: usize) -> impl Strategy<Value = String> + use<T>
where
    T: Clone + Debug + 'static,
    String: FromIterator<T>,
{
    vec(select(choices.to_vec()), 0..=most).prop_map(String::from_iter)
}

pub fn text(letters: &str, longest: usize) -> impl Strategy<Value = String> + use<> {
    pieces(&Vec::from_iter(letters.chars()), longest)
}
