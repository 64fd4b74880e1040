//! Record chunks to bytes: JSON formats and Parquet, plain or compressed.
