use std::sync::Arc;

use bucketline_core::{ObjectInfo, Position};
use bucketline_decode::Input;
use bucketline_manifest::Moved;
use bucketline_schema::Kind;
use bucketline_store::Store;
use serde::{Deserialize, Serialize};

/// One generation of an object that is to be read.
#[derive(Clone, Debug)]
pub struct Object {
    /// Where it is. `None` stands for standard input.
    pub store: Option<Arc<dyn Store>>,
    /// What is read in place of standard input.
    pub pipe: Option<Arc<dyn Input>>,
    /// Its name, generation, size and checksum.
    pub info: ObjectInfo,
    /// The resource that its records belong to.
    pub resource: Arc<str>,
    /// The columns that its `key=value` folders add to each record.
    pub folder_columns: Vec<(String, Option<String>)>,
    /// The columns that its manifest says were moved to its folders.
    pub moved: Vec<Moved>,
    /// If it is CSV that Bucketline wrote, the types that its manifest gives.
    pub csv_types: Option<Arc<[(String, Kind)]>>,
    /// Where reading begins.
    pub from: Cursor,
}

impl Object {
    /// All of `info`, as the resource `records`.
    pub fn new(store: Arc<dyn Store>, info: ObjectInfo) -> Self {
        Self { store: Some(store), info, resource: "records".into(), ..Self::stdin() }
    }

    /// Standard input, which can be read once.
    pub fn stdin() -> Self {
        Self {
            store: None,
            pipe: None,
            info: ObjectInfo { name: "stdin".into(), ..ObjectInfo::default() },
            resource: "stdin".into(),
            folder_columns: Vec::new(),
            moved: Vec::new(),
            csv_types: None,
            from: Cursor::default(),
        }
    }

    /// The columns that say where a record came from.
    pub(crate) fn source_columns(&self) -> [(String, Option<String>); 2] {
        let generation = self.store.as_ref().map(|_| self.info.generation.to_string());
        [("_source_uri".into(), Some(self.uri())), ("_source_generation".into(), generation)]
    }

    /// Its location, as users write it.
    pub fn uri(&self) -> String {
        match &self.store {
            Some(store) => store.uri(&self.info.name),
            None => self.info.name.clone(),
        }
    }
}

/// The place of one record in an object. The default is the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    /// A boundary from which the decoder can resume.
    pub position: Position,
    /// The records, rejects among them, between that boundary and this place.
    pub skip: u64,
}
