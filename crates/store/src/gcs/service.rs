use std::sync::Arc;

use bucketline_core::Result;
use http::Method;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Api;
use crate::transport::request;

/// Another of Google's JSON APIs, reached with a connector's credentials and retries.
#[derive(Clone, Debug)]
pub struct Service {
    pub(super) api: Arc<Api>,
    pub(super) endpoint: String,
}

impl Service {
    /// Posts `body` to `path`, which must be safe to repeat. A 403 is said to lack `permission`.
    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &Value,
        permission: &str,
    ) -> Result<T> {
        let request = request(Method::POST, &format!("{}/{path}", self.endpoint), Some(body))?;
        self.api.transport.send(request).await?.json(permission)
    }
}
