//! Moving bodies: at a limited speed, cut, stalled or corrupted.

use std::{convert::Infallible, io, num::NonZeroU64, time::Duration};

use bytes::Bytes;
use futures::{StreamExt, future, stream, stream::BoxStream};
use http::Response;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Body as _, Frame, Incoming};
use tokio::time::{Instant, sleep_until};

use super::{Reply, connection::Hangup};
use crate::{Fault, storage::content::slice};

pub(super) type Body = StreamBody<BoxStream<'static, Result<Frame<Bytes>, Infallible>>>;

/// The most memory that a `Content-Length` alone can reserve.
const MAX_RESERVATION: u64 = 1 << 30;
/// A capped download goes out in this many steps a second.
const STEPS_PER_SECOND: u64 = 100;

/// Holds one body to a number of bytes a second.
#[derive(Clone, Copy)]
struct Pace {
    start: Instant,
    bandwidth: Option<NonZeroU64>,
}

impl Pace {
    fn new(bandwidth: Option<NonZeroU64>) -> Self {
        Self { start: Instant::now(), bandwidth }
    }

    async fn reach(self, bytes: usize) {
        if let Some(bandwidth) = self.bandwidth {
            let due = Duration::from_secs_f64(bytes as f64 / bandwidth.get() as f64);
            sleep_until(self.start + due).await;
        }
    }

    fn split(self, mut part: Bytes) -> impl Iterator<Item = Bytes> {
        let step = self.bandwidth.map_or(u64::MAX, |rate| rate.get().div_ceil(STEPS_PER_SECOND));
        std::iter::from_fn(move || {
            (!part.is_empty()).then(|| part.split_to(step.min(part.len() as u64) as usize))
        })
    }
}

/// Reads a request's body, or stops once `limit` bytes of it are there.
pub(super) async fn receive(
    mut body: Incoming,
    limit: u64,
    bandwidth: Option<NonZeroU64>,
) -> io::Result<Bytes> {
    let pace = Pace::new(bandwidth);
    let mut bytes = Vec::with_capacity(body.size_hint().lower().min(MAX_RESERVATION) as usize);
    while (bytes.len() as u64) < limit
        && let Some(frame) = body.frame().await
    {
        if let Some(data) = frame.map_err(io::Error::other)?.data_ref() {
            bytes.extend_from_slice(data);
            pace.reach(bytes.len()).await;
        }
    }
    Ok(bytes.into())
}

/// Turns a reply into a response on which `fault` acts.
pub(super) fn send(
    reply: Reply,
    fault: Option<Fault>,
    bandwidth: Option<NonZeroU64>,
    hangup: Hangup,
) -> io::Result<Response<Body>> {
    let size: u64 = reply.body.iter().map(|part| part.len() as u64).sum();
    let (parts, complete) = match fault {
        Some(Fault::CutDownload(at) | Fault::StallDownload(at)) if at < size => {
            (slice(&reply.body, 0..at), false)
        }
        Some(Fault::FlipByte(at)) if at < size => (flip(&reply.body, at), true),
        _ => (reply.body, true),
    };
    let pace = Pace::new(bandwidth);
    let mut sent = 0;
    let frames = stream::iter(parts.into_iter().flat_map(move |part| pace.split(part)));
    let frames = frames.then(move |part| {
        sent += part.len();
        async move {
            pace.reach(sent).await;
            Ok(Frame::data(part))
        }
    });
    let never_ending = stream::once(async move {
        if matches!(fault, Some(Fault::CutDownload(_))) {
            hangup.after_flush();
        }
        future::pending().await
    });
    let frames = if complete { frames.boxed() } else { frames.chain(never_ending).boxed() };
    let mut response = Response::new(StreamBody::new(frames));
    *response.status_mut() = reply.status.try_into().map_err(io::Error::other)?;
    *response.headers_mut() = reply.headers;
    Ok(response)
}

/// The same bytes, with the lowest bit of one inverted.
pub(super) fn flip(parts: &[Bytes], at: u64) -> Vec<Bytes> {
    let flipped = slice(parts, at..at + 1).into_iter().map(|byte| vec![byte[0] ^ 1].into());
    slice(parts, 0..at).into_iter().chain(flipped).chain(slice(parts, at + 1..u64::MAX)).collect()
}
