//! The _SUCCESS.json manifest: writing, finding and checking it.
