//! Cloud Storage: the JSON and XML APIs over one state.

pub(crate) mod batch;
pub(crate) mod bucket;
pub(crate) mod conditions;
pub(crate) mod content;
pub(crate) mod copy;
pub(crate) mod download;
mod encryption;
pub(crate) mod list;
pub(crate) mod metadata;
mod mime;
pub(crate) mod object;
pub(crate) mod resource;
pub(crate) mod resumable;
pub(crate) mod upload;
