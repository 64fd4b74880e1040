//! How objects are split among processes.

use std::{fmt, str::FromStr};

use bucketline_core::{Error, Result};
use bucketline_layout::stable_hash;

/// One of several processes that split the objects of a source. It parses from `0/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// Number `index` of `count`, counted from 0.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        if index >= count {
            return Err(Error::config(format!(
                "there is no shard {index}/{count}: in I/N, I counts from 0 and stays below N"
            )));
        }
        Ok(Self { index, count })
    }

    /// Its number, from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Whether it is the one that reads the object `name`.
    pub fn owns(self, name: &str) -> bool {
        hash(name) % u64::from(self.count) == u64::from(self.index)
    }
}

/// FNV-1a, mixed by SplitMix64's finalizer. It must never change: each shard's state remembers only
/// its own objects, so one that changed shards would be read again.
fn hash(name: &str) -> u64 {
    let hash = stable_hash(name);
    let hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ (hash >> 31)
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        let (index, count) = numbers.ok_or_else(|| Error::config("a shard is I/N, such as 0/4"))?;
        Self::new(index, count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_pinned() {
        assert_eq!(hash(""), 0xf52a_15e9_a9b5_e89b);
        assert_eq!(hash("in/orders-0001.csv"), 0x5f9b_2b84_75be_bca1);
        assert!(Shard::new(4, 7).unwrap().owns("in/orders-0001.csv"));
    }

    #[test]
    fn like_names_are_spread_evenly() {
        let names: Vec<_> = (0..8000).map(|n| format!("in/part-{:06}.csv", n * 16)).collect();
        for count in [2, 3, 4, 16] {
            let share = |index| names.iter().filter(|n| Shard { index, count }.owns(n)).count();
            let (shares, even) = (Vec::from_iter((0..count).map(share)), 8000 / count as usize);
            assert_eq!(shares.iter().sum::<usize>(), 8000);
            assert!(shares.iter().all(|share| share.abs_diff(even) < even / 6), "{shares:?}");
        }
    }

    #[test]
    fn only_an_index_below_the_count_parses() {
        assert_eq!("3/4".parse::<Shard>().unwrap().to_string(), "3/4");
        for text in ["4/4", "0/0", "-1/4", "1", "1/", "a/b", "1/2/3"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
