//! Bytes to record chunks: CSV, JSON and Parquet, plain or compressed.
