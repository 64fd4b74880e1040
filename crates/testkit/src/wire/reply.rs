use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde::Serialize;
use serde_json::json;

pub(crate) type Outcome<T = Reply> = Result<T, Refusal>;

/// A reply, before any fault acts on its transfer.
pub(crate) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<Bytes>,
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: HeaderMap::new(), body: Vec::new() }
    }

    pub fn with_body(content_type: &str, body: impl Into<Bytes>) -> Self {
        let body = body.into();
        let reply = Self::empty(200).header("content-type", content_type);
        let reply = reply.header("content-length", body.len());
        Self { body: vec![body], ..reply }
    }

    pub fn json(value: &impl Serialize) -> Self {
        let body = serde_json::to_vec(value).expect("replies have only string keys");
        Self::with_body("application/json; charset=UTF-8", body)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Adds a header, unless HTTP cannot carry it. Non-ASCII values go out as raw UTF-8.
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        let value = HeaderValue::from_bytes(value.to_string().as_bytes());
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), value) {
            self.headers.append(name, value);
        }
        self
    }
}

/// An error as Google's APIs report it.
#[derive(Debug)]
pub(crate) struct Refusal {
    status: u16,
    reason: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn new(status: u16, reason: &'static str, message: impl Into<String>) -> Self {
        Self { status, reason, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "invalid", message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(404, "notFound", message)
    }

    pub fn injected(status: u16) -> Self {
        let text = StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
        let reason = if status == 429 { "rateLimitExceeded" } else { "backendError" };
        Self::new(status, reason, format!("{} (injected fault).", text.unwrap_or("Error")))
    }

    pub fn into_reply(self, xml: bool) -> Reply {
        let (xml_code, rpc_status) = self.codes();
        let Self { status, reason, message } = self;
        if status == 304 {
            return Reply::empty(status);
        }
        if xml {
            let message = message.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let body = format!(
                "<?xml version='1.0' encoding='UTF-8'?>\
                 <Error><Code>{xml_code}</Code><Message>{message}</Message></Error>"
            );
            return Reply::with_body("application/xml; charset=UTF-8", body).status(status);
        }
        let errors = [json!({"message": message, "domain": "global", "reason": reason})];
        let error =
            json!({"code": status, "message": message, "errors": errors, "status": rpc_status});
        Reply::json(&json!({"error": error})).status(status)
    }

    fn codes(&self) -> (&'static str, &'static str) {
        match self.status {
            400 => ("InvalidArgument", "INVALID_ARGUMENT"),
            401 => ("AuthenticationRequired", "UNAUTHENTICATED"),
            403 => ("AccessDenied", "PERMISSION_DENIED"),
            404 if self.message == NO_BUCKET => ("NoSuchBucket", "NOT_FOUND"),
            404 | 410 => ("NoSuchKey", "NOT_FOUND"),
            408 => ("RequestTimeout", "DEADLINE_EXCEEDED"),
            409 => ("Conflict", "ALREADY_EXISTS"),
            412 => ("PreconditionFailed", "FAILED_PRECONDITION"),
            416 => ("InvalidRange", "OUT_OF_RANGE"),
            429 => ("SlowDown", "RESOURCE_EXHAUSTED"),
            501 => ("NotImplemented", "UNIMPLEMENTED"),
            503 => ("ServiceUnavailable", "UNAVAILABLE"),
            _ => ("InternalError", "INTERNAL"),
        }
    }

    pub fn no_bucket() -> Self {
        Self::not_found(NO_BUCKET)
    }
}

const NO_BUCKET: &str = "The specified bucket does not exist.";

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::new(400, "parseError", format!("Invalid JSON payload: {error}."))
    }
}
