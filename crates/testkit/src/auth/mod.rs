//! Who may call: tokens, the endpoints that issue them, and the credentials that those accept.

pub(crate) mod credentials;
pub(crate) mod endpoints;
mod key;
pub(crate) mod tokens;
