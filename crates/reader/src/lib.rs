//! Finds objects in a bucket or folder and streams their records.
