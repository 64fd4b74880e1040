//! A strict, fault-injecting Google Cloud Storage server for tests.
//!
//! A [`Server`] listens on loopback and keeps everything in memory. Tests steer it through
//! [`Control`], which it dereferences to: they place and inspect [`Object`]s, read the log of
//! [`Request`]s, and inject a [`Fault`] wherever a [`Rule`] or a hook says. A [`Gate`] holds
//! requests back, to be applied late. The same port serves Cloud Logging, Pub/Sub, and tokens for
//! every kind of [`Credentials`].
//!
//! ```
//! use std::io::{Read, Write};
//!
//! use bucketline_testkit::{Fault, Kind, Server};
//!
//! let server = Server::start();
//! server.create_bucket("lake");
//! server.inject(Kind::Upload, Fault::LoseReply);
//!
//! let mut client = std::net::TcpStream::connect(server.address())?;
//! client.write_all(b"PUT /lake/greeting HTTP/1.1\r\nContent-Length: 5\r\n\r\nhello")?;
//!
//! // The client hears nothing, yet the object has landed.
//! assert_eq!(client.read(&mut [0; 64])?, 0);
//! assert_eq!(server.get("lake", "greeting").unwrap().text(), "hello");
//! # Ok::<(), std::io::Error>(())
//! ```

mod access;
mod auth;
mod clock;
mod control;
mod fault;
mod feeds;
mod gate;
mod request;
mod server;
mod state;
mod storage;
mod wire;

pub use auth::credentials::Credentials;
pub use control::{Attributes, Control};
pub use fault::{Fault, Rule};
pub use gate::Gate;
pub use request::{Kind, Request};
pub use server::Server;
pub use storage::object::Object;

/// The project that the server's credentials, logs and subscriptions belong to.
pub const PROJECT: &str = "test-project";

/// The service account that every caller is taken to be.
pub const PRINCIPAL: &str = "tester@test-project.iam.gserviceaccount.com";
