//! Tests of the public interface, on a local folder and on the test server.

mod commit;
mod faults;
mod layout;
mod limits;
mod partitions;
mod rig;
mod rows;
