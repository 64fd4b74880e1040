//! The server's rules, seen from the wire.

mod auth;
mod client;
mod faults;
mod feeds;
mod objects;
mod uploads;
