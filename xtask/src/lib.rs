//! Project tasks: tests, benchmarks and a test server.
