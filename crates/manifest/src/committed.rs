use bucketline_core::{Error, ObjectInfo, Result, is_plain_path};
use bucketline_store::Place;
use jiff::Timestamp;
use serde::Serialize;

use crate::{Entry, Manifest, manifest::key_prefix};

/// A manifest as found under a root. Its keys and URIs say where the objects are now, even if the
/// root was written somewhere else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Committed {
    /// Where the manifest is.
    pub uri: String,
    /// When the write was made: by the manifest's own word, else by its creation time.
    pub time: Timestamp,
    /// The manifest.
    #[serde(flatten)]
    pub manifest: Manifest,
    /// What turns a key into a name in the root's store.
    #[serde(skip)]
    base: String,
}

impl Committed {
    /// The name in the root's store of the object that `entry`, one of this manifest's, describes.
    pub fn name_in_store(&self, entry: &Entry) -> String {
        format!("{}{}", self.base, entry.key)
    }

    /// Each entry that is not [`Entry::elsewhere`], after the name of its object in the root's store.
    pub fn objects(&self) -> impl Iterator<Item = (String, &Entry)> {
        let here = self.manifest.resources.iter().filter(|entry| !entry.elsewhere);
        here.map(|entry| (self.name_in_store(entry), entry))
    }

    pub(crate) async fn load(root: &Place, object: ObjectInfo) -> Result<Self> {
        let uri = root.store.uri(&object.name);
        let manifest = Manifest::read(&*root.store, &object).await?;
        let manifest = rebase(manifest, root).map_err(|error| error.context(&uri))?;
        let base = if root.store.bucket().is_some() { String::new() } else { root.folder() };
        Ok(Self { uri, time: manifest.created.unwrap_or(object.created), manifest, base })
    }
}

/// The manifest as it would read had it been written under `root`.
fn rebase(mut manifest: Manifest, root: &Place) -> Result<Manifest> {
    let folder = root.folder();
    for entry in manifest.resources.iter_mut().filter(|entry| !entry.elsewhere) {
        let path = match &manifest.prefix {
            Some(prefix) => entry.key.strip_prefix(prefix),
            None => path_without_prefix(entry, &folder),
        };
        let outside = || Error::corrupt(format!("the key {:?} is outside the folder", entry.key));
        (entry.key, entry.uri) =
            Entry::locate(root, path.filter(|path| is_plain_path(path)).ok_or_else(outside)?);
    }
    manifest.prefix = Some(key_prefix(root));
    Ok(manifest)
}

/// Other writers record no prefix, but the path below their root starts with the resource.
fn path_without_prefix<'a>(entry: &'a Entry, folder: &str) -> Option<&'a str> {
    let (key, resource) = (entry.key.as_str(), format!("{}/", entry.name));
    let in_place = key.strip_prefix(folder);
    let moved = std::iter::once(key).chain(key.match_indices('/').map(|(at, _)| &key[at + 1..]));
    in_place.into_iter().chain(moved).find(|path| path.starts_with(&resource)).or(in_place)
}
