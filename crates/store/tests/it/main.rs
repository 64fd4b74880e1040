//! Both stores through their public API: a temporary folder, and the test server on loopback.

mod access;
mod conformance;
mod harness;
mod local;
mod objects;
mod reads;
mod uploads;
