//! A bucket in memory. Each method is one request, applied at once.

use std::collections::BTreeMap;

use bucketline_core::{Crc32c, Error, Generation, ObjectInfo, Result};
use bucketline_store::{Condition, Depth, WRITE_ID_KEY, WriteOptions};
use bytes::Bytes;
use jiff::Timestamp;

#[derive(Debug)]
pub struct Bucket {
    objects: BTreeMap<String, (ObjectInfo, Bytes)>,
    generations: u64,
    /// The creation time of every object.
    created: Timestamp,
    /// Whether a write to the state's head obeys its condition.
    fenced: bool,
}

impl Bucket {
    pub fn new(created: Timestamp, fenced: bool) -> Self {
        Self { objects: BTreeMap::new(), generations: 0, created, fenced }
    }

    pub fn head(&self, name: &str) -> Option<ObjectInfo> {
        self.objects.get(name).map(|(info, _)| info.clone())
    }

    pub fn list(&self, prefix: &str, depth: Depth) -> Vec<ObjectInfo> {
        let is_within = |rest: &str| depth == Depth::Recursive || !rest.contains('/');
        let below = self.objects.range(prefix.to_owned()..).map(|(_, (info, _))| info);
        let below = below.take_while(|info| info.name.starts_with(prefix));
        below.filter(|info| is_within(&info.name[prefix.len()..])).cloned().collect()
    }

    pub fn read(&self, object: &ObjectInfo) -> Result<Bytes> {
        match self.objects.get(&object.name) {
            Some((live, bytes)) if live.generation == object.generation => Ok(bytes.clone()),
            _ => Err(Error::not_found(format!("{} is gone", object.name))),
        }
    }

    /// Writes with no condition.
    pub fn store(&mut self, name: &str, bytes: Bytes, options: &WriteOptions) -> ObjectInfo {
        self.generations += 1;
        let mut metadata = options.metadata.clone();
        metadata.extend(options.write_id.clone().map(|id| (WRITE_ID_KEY.into(), id)));
        let info = ObjectInfo {
            name: name.into(),
            generation: Generation(self.generations),
            size: bytes.len() as u64,
            crc32c: Some(Crc32c::of(&bytes)),
            created: self.created,
            metadata,
            ..ObjectInfo::default()
        };
        self.objects.insert(name.into(), (info.clone(), bytes));
        info
    }

    pub fn put(
        &mut self,
        name: &str,
        bytes: &Bytes,
        condition: Condition,
        options: &WriteOptions,
    ) -> Result<ObjectInfo> {
        let live = self.objects.get(name);
        let now = live.map_or(Condition::Absent, |(live, _)| Condition::Matches(live.generation));
        if now == condition || (!self.fenced && name.ends_with("/_head.json")) {
            return Ok(self.store(name, bytes.clone(), options));
        }
        let is_ours = |(live, stored): &&(ObjectInfo, Bytes)| {
            let id = live.metadata.get(WRITE_ID_KEY);
            id.is_some() && id == options.write_id.as_ref() && stored == bytes
        };
        let ours = live.filter(is_ours).map(|(live, _)| live.clone());
        ours.ok_or_else(|| Error::conflict(format!("{name} is not as expected")))
    }

    pub fn delete(&mut self, name: &str, generation: Generation) -> Result<()> {
        let live = self.head(name).ok_or_else(|| Error::not_found(format!("{name} is gone")))?;
        if live.generation != generation {
            return Err(Error::conflict(format!("{name} was replaced")));
        }
        self.objects.remove(name);
        Ok(())
    }

    pub fn rename(&mut self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo> {
        let moved = match self.head(target) {
            Some(standing) if standing.crc32c == source.crc32c => standing,
            Some(_) => return Err(Error::conflict(format!("{target} exists"))),
            None => {
                let options =
                    WriteOptions { metadata: source.metadata.clone(), ..WriteOptions::default() };
                self.store(target, self.read(source)?, &options)
            }
        };
        _ = self.delete(&source.name, source.generation);
        Ok(moved)
    }
}
