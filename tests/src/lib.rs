//! Black-box tests of the binary and the facade.
