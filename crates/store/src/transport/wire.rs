//! The HTTP client: one attempt, timed out only when no bytes move.

use std::{
    error::Error as StdError,
    iter,
    pin::pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use bucketline_auth::is_loopback;
use bucketline_core::{Error, Result};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use http::header::CONTENT_LENGTH;
use http_body_util::{BodyExt, StreamBody};
use object_store::client::{
    HttpError, HttpErrorKind, HttpRequest, HttpRequestBody, HttpResponse, HttpResponseBody,
    HttpService,
};
use reqwest::{Client, redirect::Policy};
use tokio::time::timeout;
use url::Url;

/// A request body is handed over in pieces of this size, each of which shows progress.
const PIECE: usize = 256 << 10;

#[derive(Debug)]
pub(super) struct Wire {
    stall_timeout: Duration,
    /// By whether they use TLS and whether they go to loopback. Each is built on first use.
    clients: [[OnceLock<Result<Client>>; 2]; 2],
}

impl Wire {
    pub fn new(stall_timeout: Duration) -> Self {
        Self { stall_timeout, clients: Default::default() }
    }

    fn client(&self, url: &Url) -> Result<Client> {
        let (tls, loopback) = (url.scheme() == "https", is_loopback(url));
        let build = || {
            // Separate HTTP/1 connections move bulk data faster than streams of one HTTP/2.
            let builder = Client::builder().http1_only().redirect(Policy::none());
            let builder = builder.no_gzip().no_brotli().no_zstd().no_deflate();
            let builder = if loopback { builder.no_proxy() } else { builder };
            let builder = if tls { builder } else { builder.tls_certs_only([]) };
            let client = builder.user_agent(concat!("bucketline/", env!("CARGO_PKG_VERSION")));
            client.build().map_err(|error| Error::config(format!("TLS: {}", root_cause(&error))))
        };
        self.clients[usize::from(tls)][usize::from(loopback)].get_or_init(build).clone()
    }

    async fn exchange(&self, request: HttpRequest) -> Result<HttpResponse> {
        let url = super::url_of(&request)?;
        let server = url.origin().ascii_serialization();
        let (parts, body) = request.into_parts();
        let mut request =
            self.client(&url)?.request(parts.method.clone(), url).headers(parts.headers);
        let moved = Arc::new(AtomicBool::new(false));
        if parts.method != http::Method::GET {
            request = request.header(CONTENT_LENGTH, body.content_length());
            request = request.body(watched(body, moved.clone()));
        }
        let mut sending = pin!(request.send());
        let response = loop {
            match timeout(self.stall_timeout, &mut sending).await {
                Ok(sent) => break sent.map_err(|error| broken(error).context(&server))?,
                Err(_) if moved.swap(false, Ordering::Relaxed) => {}
                Err(_) => return Err(stalled(self.stall_timeout).context(server)),
            }
        };
        Ok(http::Response::from(response).map(|body| timed(body, self.stall_timeout)))
    }
}

#[async_trait]
impl HttpService for Wire {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        self.exchange(request).await.map_err(carry)
    }
}

/// A request body that sets `moved` whenever the connection takes more of it.
fn watched(body: HttpRequestBody, moved: Arc<AtomicBool>) -> reqwest::Body {
    let pieces = body.into_data_stream().map_ok(|mut bytes: Bytes| {
        let next = move || (!bytes.is_empty()).then(|| bytes.split_to(PIECE.min(bytes.len())));
        stream::iter(iter::from_fn(next)).map(Ok::<_, HttpError>)
    });
    let pieces = pieces.try_flatten().inspect(move |_| moved.store(true, Ordering::Relaxed));
    reqwest::Body::wrap_stream(pieces)
}

/// A response body whose clock runs only while somebody waits for it.
fn timed(body: reqwest::Body, limit: Duration) -> HttpResponseBody {
    let frames = stream::try_unfold(body, move |mut body| async move {
        let frame = timeout(limit, body.frame()).await.map_err(|_| stalled(limit))?;
        Ok(frame.transpose().map_err(broken)?.map(|frame| (frame, body)))
    });
    HttpResponseBody::new(StreamBody::new(frames.map_err(carry)))
}

fn stalled(limit: Duration) -> Error {
    Error::unavailable(format!("no bytes moved for {limit:?}"))
}

fn broken(error: reqwest::Error) -> Error {
    // The URL of an upload session is a credential.
    Error::unavailable(root_cause(&error.without_url()))
}

fn chain<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    iter::successors(Some(error), |error| (*error).source())
}

fn root_cause(error: &(dyn StdError + 'static)) -> String {
    chain(error).last().unwrap_or(error).to_string()
}

/// Wraps an error for its way through `object_store`.
pub(crate) fn carry(error: Error) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, error)
}

/// Takes back what [`carry`] wrapped. Any other error is `object_store` refusing a reply.
pub(crate) fn uncarry(error: impl StdError + 'static) -> Error {
    let carried = chain(&error).find_map(|error| error.downcast_ref::<Error>().cloned());
    carried.unwrap_or_else(|| Error::corrupt(format!("unusable reply: {}", root_cause(&error))))
}
