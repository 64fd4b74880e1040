//! Moves records from a source to a sink, each record once.
