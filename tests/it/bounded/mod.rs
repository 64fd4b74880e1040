//! Bounded runs, and the commands that read and check what they write.

mod bad_input;
mod cat_and_schema;
mod commit;
mod connection;
mod credentials;
mod downloads;
mod faults;
mod formats;
mod layout;
mod permissions;
mod report;
mod runs_and_verify;
mod sources;
mod values;
