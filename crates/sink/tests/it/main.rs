//! Tests of the public interface, on a local folder and on the test server.

mod commit;
mod faults;
mod inputs;
mod layout;
mod limits;
mod partitions;
mod rig;
mod rollover;
mod rows;
