//! Templates, object key layouts and Hive escaping.
