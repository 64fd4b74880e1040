//! Moves records into, out of and between Google Cloud Storage buckets.
