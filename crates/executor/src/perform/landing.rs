//! Choosing the name that content lands under, and knowing an earlier attempt's copy.

use bucketline_core::{Error, ErrorKind, ObjectInfo, Result};
use bucketline_layout::split_extension;
use bucketline_store::{Condition, Depth, Place, Store, checksum};
use futures::TryStreamExt;

use crate::{
    IfExists, StorageClass,
    task::{Destination, is_renamed},
};

/// What a task wants to see at its target.
pub(super) struct Landing<'a> {
    pub place: &'a Place,
    pub to: &'a Destination,
    /// The size, checksum and metadata of the content, and when it came to be.
    pub content: &'a ObjectInfo,
    /// Where the content can be read, if its checksum has to be computed.
    pub origin: Option<&'a dyn Store>,
}

pub(super) enum Spot {
    /// The content is to be written under this name.
    Open(String, Condition),
    /// An earlier attempt has written it.
    Holds(ObjectInfo),
    /// Something else is there, and has to stay.
    Taken,
}

impl Landing<'_> {
    /// Finds the spot. With `may_be_there`, an identical object is taken for the task's own.
    pub async fn find(&self, may_be_there: bool) -> Result<Spot> {
        let Self { place, to, .. } = self;
        let mut taken = to.skip;
        loop {
            let name = to.candidate(&place.name, taken);
            let Some(standing) = place.store.head(&name).await? else {
                let earlier = if may_be_there && taken > 0 { self.renamed().await? } else { None };
                return Ok(earlier.map_or(Spot::Open(name, Condition::Absent), Spot::Holds));
            };
            match to.if_exists {
                _ if may_be_there && self.is_held_by(&standing).await? => {
                    return Ok(Spot::Holds(standing));
                }
                IfExists::Fail => return Ok(Spot::Taken),
                IfExists::Overwrite => {
                    return Ok(Spot::Open(name, Condition::Matches(standing.generation)));
                }
                IfExists::Rename => taken += 1,
            }
        }
    }

    pub fn conflict(&self) -> Error {
        let uri = &self.to.uri;
        Error::conflict(format!("{uri} already exists; use --if-exists overwrite or rename"))
    }

    /// The copy that a command, started at another time and then killed, made under another name.
    async fn renamed(&self) -> Result<Option<ObjectInfo>> {
        let Place { store, name } = self.place;
        let mut siblings = store.list(&format!("{}_", split_extension(name).0), Depth::Shallow);
        loop {
            match siblings.try_next().await {
                Ok(Some(other)) => {
                    if is_renamed(name, &other.name) && self.is_held_by(&other).await? {
                        return Ok(Some(other));
                    }
                }
                Err(error) if error.kind() != ErrorKind::Denied => return Err(error),
                // Copying takes no right to list. Without it, the worst is a second copy.
                _ => return Ok(None),
            }
        }
    }

    async fn is_held_by(&self, standing: &ObjectInfo) -> Result<bool> {
        let Self { place, to, content, origin } = self;
        let mut metadata = content.metadata.clone();
        metadata.extend(to.metadata.clone());
        let has_properties = standing.has_metadata(&metadata)
            && to.storage_class.is_none_or(|class| StorageClass::of(standing) == Some(class));
        // What is older than the source is no copy of it, and `rename` promises to keep both.
        // A name that was made from this task's time needs no clocks to agree.
        let is_older = to.if_exists == IfExists::Rename
            && standing.created < content.created
            && standing.name != to.candidate(&place.name, 1);
        if standing.size != content.size
            || is_older
            || (place.store.bucket().is_some() && !has_properties)
        {
            return Ok(false);
        }
        let expected = match (content.crc32c, origin) {
            (Some(crc32c), _) => crc32c,
            (None, Some(origin)) => checksum(*origin, content).await?,
            // The source has gone and left only its size, so nothing is deleted on this evidence.
            (None, None) => return Ok(true),
        };
        Ok(checksum(&*place.store, standing).await? == expected)
    }
}
