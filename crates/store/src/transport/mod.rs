//! The one authenticated, retrying layer under every call to a Google API.

mod batch;
mod queue;
mod reply;
mod retry;
mod wire;

use std::{
    sync::{Arc, Mutex, MutexGuard, atomic::AtomicU64},
    time::Instant,
};

use bucketline_auth::{Authenticator, Token};
use bucketline_core::{Error, Result};
use http::{HeaderValue, Method, StatusCode, header::CONTENT_TYPE};
use http_body_util::BodyExt;
use object_store::client::{
    HttpClient, HttpRequest, HttpRequestBody, HttpResponse, HttpResponseBody,
};
use serde_json::Value;
use url::Url;

use self::{queue::Queue, reply::may_pass, wire::Wire};
pub(crate) use self::{
    reply::Reply,
    retry::Retries,
    wire::{carry, uncarry},
};
use crate::{Connection, Latencies};

/// A token server may hand out its cached token again after a refusal. It is asked this often.
const SAME_TOKEN_ATTEMPTS: u32 = 4;

#[derive(Debug)]
pub(crate) struct Transport {
    client: HttpClient,
    authenticator: Option<Authenticator>,
    billing_project: Option<HeaderValue>,
    retries: Retries,
    /// `None` if any number of requests may be in flight.
    queue: Option<Arc<Queue>>,
    latencies: Mutex<Latencies>,
}

impl Transport {
    pub fn new(
        connection: &Connection,
        endpoint: &str,
        authenticator: Option<Authenticator>,
        retry_count: Arc<AtomicU64>,
    ) -> Result<Self> {
        Ok(Self {
            client: HttpClient::new(Wire::new(connection.stall_timeout)),
            authenticator,
            billing_project: connection.billing_project.as_deref().map(header).transpose()?,
            retries: Retries::new(connection.max_retries, connection.retry_interval, retry_count),
            queue: connection.request_limit.map(|limit| Queue::new(limit, endpoint).into()),
            latencies: Mutex::default(),
        })
    }

    pub fn identity(&self) -> String {
        self.authenticator.as_ref().map_or("anonymous".into(), Authenticator::identity)
    }

    pub fn latencies(&self) -> MutexGuard<'_, Latencies> {
        self.latencies.lock().expect("counting does not panic")
    }

    /// A full set of retries, for an operation that resumes instead of repeating a request.
    pub fn retries(&self) -> Retries {
        self.retries.clone()
    }

    pub fn batches(&self) -> bool {
        self.queue.as_deref().is_some_and(Queue::batches)
    }

    /// Repeats a request until it gets an answer that is not a passing fault.
    pub async fn send(self: &Arc<Self>, request: HttpRequest) -> Result<Reply> {
        self.repeat(request, false).await
    }

    /// Like [`Self::send`], for a storage call that is only a method and a URL. Its first attempt
    /// may travel in a batch.
    pub async fn send_batchable(self: &Arc<Self>, request: HttpRequest) -> Result<Reply> {
        self.repeat(request, true).await
    }

    async fn repeat(self: &Arc<Self>, request: HttpRequest, may_batch: bool) -> Result<Reply> {
        let mut retries = self.retries();
        let mut is_retry = false;
        loop {
            let attempt = match &self.queue {
                Some(queue) => queue.send(self, request.clone(), may_batch && !is_retry).await,
                None => self.exchange(&request).await,
            };
            match attempt {
                Ok(reply) => return Ok(Reply { is_retry: reply.is_retry || is_retry, ..reply }),
                Err(error) => retries.after(error).await?,
            }
            is_retry = true;
        }
    }

    /// Like [`Self::attempt`], and reads the whole answer.
    pub async fn send_once(&self, request: &HttpRequest) -> Result<Reply> {
        Reply::read(self.attempt(request).await?).await
    }

    /// Sends a request, which counts as in flight until its response is dropped. A passing fault is
    /// an `Unavailable` error. Any other status is the caller's to judge.
    pub async fn attempt(&self, request: &HttpRequest) -> Result<HttpResponse> {
        let Some(queue) = &self.queue else { return self.authenticated(request).await };
        let slot = queue.slot().await;
        let hold = move |frame| {
            let _held = &slot;
            frame
        };
        let response = self.authenticated(request).await?;
        Ok(response.map(|body| HttpResponseBody::new(body.map_frame(hold))))
    }

    /// One attempt and its whole answer, for a caller that has a slot or needs none.
    async fn exchange(&self, request: &HttpRequest) -> Result<Reply> {
        Reply::read(self.authenticated(request).await?).await
    }

    /// Sends a request, and again with a new token if the first is refused.
    async fn authenticated(&self, request: &HttpRequest) -> Result<HttpResponse> {
        let Some(authenticator) = &self.authenticator else {
            return self.execute(request, None).await;
        };
        let first = authenticator.token().await?;
        let mut response = self.execute(request, Some(&first)).await?;
        let mut token = None;
        for _ in 1..SAME_TOKEN_ATTEMPTS {
            let last = token.as_ref().unwrap_or(&first);
            if response.status() != StatusCode::UNAUTHORIZED || last.headers() != first.headers() {
                break;
            }
            authenticator.refused(last);
            token = Some(authenticator.token().await?);
            response = self.execute(request, token.as_ref()).await?;
        }
        Ok(response)
    }

    async fn execute(&self, request: &HttpRequest, token: Option<&Token>) -> Result<HttpResponse> {
        let mut request = request.clone();
        request.headers_mut().extend(token.map(Token::headers).cloned().unwrap_or_default());
        if let Some(project) = &self.billing_project {
            request.headers_mut().insert("x-goog-user-project", project.clone());
        }
        let holds_secret = token.is_some() || request.headers().values().any(|v| v.is_sensitive());
        if holds_secret && !bucketline_auth::is_confidential(&url_of(&request)?) {
            return Err(plain_http_refusal());
        }
        let start = Instant::now();
        let response = self.client.execute(request).await;
        self.latencies().add(start.elapsed());
        let response = response.map_err(uncarry)?;
        if may_pass(response.status()) {
            return Err(Error::unavailable(Reply::read(response).await?.summary()));
        }
        Ok(response)
    }
}

pub(crate) fn plain_http_refusal() -> Error {
    Error::config(
        "credentials and encryption keys travel over plain HTTP only to loopback: give an https \
         --endpoint, or no key",
    )
}

/// A request with no body, or with a JSON one.
pub(crate) fn request(method: Method, url: &str, json: Option<&Value>) -> Result<HttpRequest> {
    let builder = http::Request::builder().method(method).uri(url);
    let built = match json {
        Some(json) => {
            builder.header(CONTENT_TYPE, "application/json").body(json.to_string().into())
        }
        None => builder.body(HttpRequestBody::empty()),
    };
    built.map_err(|error| Error::config(format!("cannot form the request: {error}")))
}

pub(crate) fn header(text: &str) -> Result<HeaderValue> {
    text.parse().map_err(|_| Error::config("a header holds a control character"))
}

fn url_of(request: &HttpRequest) -> Result<Url> {
    let url = Url::parse(&request.uri().to_string());
    url.map_err(|error| Error::config(format!("cannot form the request: {error}")))
}
