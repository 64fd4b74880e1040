//! Where an action writes: a fixed folder, and a template for the rest.

use std::path::Path;

use bucketline_core::{Error, Location, Result, is_plain_path};
use bucketline_layout::{Context, Template, Values};
use bucketline_store::Place;

use super::{locate::root_in_record, template};
use crate::Subject;

const SOURCE_BUCKET: &str = "gs:///";

#[derive(Clone, Debug)]
pub(super) struct Target {
    /// An absolute folder, or a folder's URL. It is only `gs://` if a record gives the bucket, and
    /// empty if a record gives the whole URI.
    root: String,
    /// If this is empty or ends in `/`, the subject's path follows.
    pub rest: Template,
}

impl Target {
    pub fn parse(text: &str) -> Result<Self> {
        if let "" | "-" = text {
            return Err(Error::config("a target is gs://bucket/name or a local path"));
        }
        let whole = template(text)?;
        if let Some(root) = root_in_record(&whole) {
            return Ok(Self { root: root.into(), rest: whole });
        }
        let is_folder = fixed(text).is_some_and(|fixed| match fixed.parse() {
            Ok(Location::Gcs { name, .. }) => name.is_empty(),
            Ok(Location::Local(path)) => path.is_dir(),
            _ => false,
        });
        let text = if is_folder && !text.ends_with('/') { &format!("{text}/") } else { text };
        let folders = text.rmatch_indices('/').map(|(slash, _)| text.split_at(slash + 1));
        let mut fixed_folders = folders.filter_map(|(folder, rest)| Some((fixed(folder)?, rest)));
        let (folder, rest) = fixed_folders.next().unwrap_or(("./".into(), text));
        let root =
            if folder == "gs://" && fixed(rest).is_none() || folder.starts_with(SOURCE_BUCKET) {
                folder
            } else if let bucket @ Location::Gcs { .. } = folder.parse()? {
                bucket.to_string()
            } else {
                format!("/{}", Place::open(&folder)?.folder())
            };
        Ok(Self { root, rest: template(rest)? })
    }

    /// Makes a target without placeholders a folder.
    pub fn make_folder(&mut self) -> Result<()> {
        if let Some(name) = self.rest.fixed().filter(|name| !name.is_empty()) {
            *self = Self { root: format!("{}{name}/", self.root), rest: template("")? };
        }
        Ok(())
    }

    pub fn is_local(&self) -> bool {
        self.root.starts_with('/')
    }

    pub fn is_in_source_bucket(&self) -> bool {
        self.root.starts_with(SOURCE_BUCKET)
    }

    pub fn folder(&self, source_bucket: Option<&str>) -> Option<Location> {
        self.root_for(source_bucket).parse().ok()
    }

    fn root_for(&self, source_bucket: Option<&str>) -> String {
        match (self.root.strip_prefix(SOURCE_BUCKET), source_bucket) {
            (Some(folder), Some(bucket)) => format!("gs://{bucket}/{folder}"),
            _ => self.root.clone(),
        }
    }

    /// The target's URI. A local one never leaves the root.
    pub fn render(&self, subject: Option<&Subject>, context: &Context<'_>) -> Result<String> {
        let mut uri = self.root_for(subject.and_then(|subject| subject.store.bucket()));
        uri += &self.rest.render(context, Values::Literal)?;
        let pattern = self.rest.to_string();
        if pattern.is_empty() || pattern.ends_with('/') {
            uri += subject.map_or("", Subject::path);
        }
        let fault = match uri.parse().map_err(|error: Error| Error::data(error.to_string()))? {
            Location::Gcs { name, .. } if name.is_empty() => "the name is empty",
            Location::Gcs { .. } => return Ok(uri),
            _ if !Path::new(&uri).is_absolute() => "a record's uri must be absolute",
            _ if !is_plain_path(&uri[1..]) || uri.contains('\0') => {
                "a local name cannot hold a NUL, or a part that is empty, `.` or `..`"
            }
            _ => return Ok(uri),
        };
        Err(Error::data(format!("cannot write to {uri}: {fault}")))
    }
}

/// What `text` renders to, if that never varies.
fn fixed(text: &str) -> Option<String> {
    Template::parse(text).ok()?.fixed()
}
