//! Google credentials as request headers and as an `object_store` provider.
//!
//! A [`Source`] is a checked credentials file, or the metadata server. [`Source::find`] follows the
//! order of Application Default Credentials. An [`Authenticator`] turns a source into a [`Token`],
//! keeps that fresh, and replaces it when a server refuses it. It makes one attempt per call, and
//! leaves retries to its caller.
//!
//! ```
//! use bucketline_auth::Source;
//!
//! let key = r#"{"type": "service_account", "client_email": "job@acme.iam.gserviceaccount.com"}"#;
//! let source = Source::from_json(key, "the vault")?;
//! assert_eq!(
//!     source.identity(),
//!     "service account job@acme.iam.gserviceaccount.com, from the vault"
//! );
//! # Ok::<(), bucketline_core::Error>(())
//! ```

mod authenticator;
mod channel;
mod source;

pub use authenticator::{Authenticator, Token};
pub use channel::{is_confidential, is_loopback};
pub use source::Source;
