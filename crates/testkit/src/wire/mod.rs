//! HTTP: connections, parsed requests, replies, and the faults that act on them.

mod call;
mod connection;
mod dispatch;
mod exchange;
pub(crate) mod page_token;
mod reply;
mod route;
mod transfer;

pub(crate) use call::Call;
pub(crate) use connection::accept;
pub(crate) use reply::{Outcome, Refusal, Reply};
