//! How a client learns of changes: Cloud Audit Logs and Pub/Sub notifications.

mod filter;
pub(crate) mod logging;
pub(crate) mod pubsub;

use crate::{Object, state::State};

/// What happened to a generation.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    Created { overwrote: Option<u64> },
    Updated,
    Removed { overwritten_by: Option<u64> },
}

pub(crate) fn announce(state: &mut State, object: &Object, change: Change) {
    logging::record(state, object, change);
    pubsub::publish(state, object, change);
}
