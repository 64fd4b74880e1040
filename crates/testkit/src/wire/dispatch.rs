//! From an operation to its handler.

use super::{Call, Outcome, Refusal};
use crate::{Kind, auth, feeds, state::State, storage};

/// Applies a request to the state.
pub(crate) fn dispatch(state: &mut State, call: &Call) -> Outcome {
    auth::tokens::authenticate(state, call)?;
    match call.kind {
        Kind::CreateBucket => storage::bucket::insert(state, call),
        Kind::GetBucket => storage::bucket::get(state, call),
        Kind::TestPermissions => storage::bucket::test_permissions(state, call),
        Kind::List => storage::list::list(state, call),
        Kind::Stat if !call.xml => storage::metadata::get(state, call),
        Kind::Stat | Kind::Download => storage::download::download(state, call),
        Kind::Upload => storage::upload::upload(state, call),
        Kind::StartUpload => storage::resumable::start(state, call),
        Kind::UploadChunk | Kind::FinalizeUpload | Kind::QueryUpload | Kind::CancelUpload => {
            storage::resumable::resume(state, call)
        }
        Kind::Patch => storage::metadata::patch(state, call),
        Kind::Delete => storage::metadata::delete(state, call),
        Kind::Rewrite => storage::copy::rewrite(state, call),
        Kind::Move => storage::copy::move_to(state, call),
        Kind::Token | Kind::ExchangeToken => auth::endpoints::grant(state, call),
        Kind::Impersonate => auth::endpoints::impersonate(state, call),
        Kind::Metadata => auth::endpoints::metadata(state, call),
        Kind::ListLogEntries => feeds::logging::list(state, call),
        Kind::Pull => feeds::pubsub::pull(state, call),
        Kind::Acknowledge | Kind::ModifyAckDeadline => feeds::pubsub::settle(state, call),
        // The calls of a batch come here one by one.
        Kind::Batch | Kind::Unsupported => {
            let message = format!("This test server has no {} {}.", call.method, call.uri.path());
            Err(Refusal::new(501, "notImplemented", message))
        }
    }
}
