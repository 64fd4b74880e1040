use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, Hash, RandomState},
};

use bucketline_core::{Error, Result};

use crate::{IfExists, Task, task::Step};

/// Remembers the sources and targets of copies and moves, and refuses one that collides with an
/// earlier one. It keeps hashes in place of names.
#[derive(Debug, Default)]
pub struct Claims {
    hasher: RandomState,
    sources: HashSet<u64>,
    /// The first source of each target, and how many others have followed.
    targets: HashMap<u64, (u64, usize)>,
    /// The contents that are bound for each target that may be renamed.
    contents: HashSet<u64>,
}

impl Claims {
    /// Admits `task`, or fails with a `Conflict`. With [`IfExists::Rename`], sources that share a
    /// target get a name each.
    pub fn admit(&mut self, task: &mut Task) -> Result<()> {
        let context = format!("cannot {task}");
        let refuse = |cause: &str| Err(Error::conflict(cause).context(&context));
        let (Step::Copy { source, to } | Step::Move { source, to }) = &mut task.step else {
            return Ok(());
        };
        let (from, target) = (self.hash(&source.uri), self.hash(&to.uri));
        if from == target {
            return refuse("they are the same object");
        }
        if self.sources.contains(&target) {
            return refuse("the target is itself a source");
        }
        if self.targets.contains_key(&from) {
            return refuse("the source is the target of another");
        }
        let content = self.hash((target, source.size, source.crc32c));
        let may_rename = to.if_exists == IfExists::Rename;
        let has_twin = may_rename && !self.contents.insert(content);
        let (first, others) = self.targets.entry(target).or_insert((from, 0));
        if *first != from {
            if !may_rename {
                return refuse(
                    "another source has the same target; keep their folders with %SN%, \
                     or use --if-exists rename",
                );
            }
            *others += 1;
            // The copy of a twin must not pass for this one's.
            (to.skip, to.is_first_attempt) = (*others, has_twin);
        }
        self.sources.insert(from);
        Ok(())
    }

    fn hash(&self, value: impl Hash) -> u64 {
        self.hasher.hash_one(value)
    }
}
