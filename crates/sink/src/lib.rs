//! Writes records to a bucket or folder in two phases, with a manifest.
