//! Several calls of the JSON API as one `multipart/mixed` request.

use std::collections::HashMap;

use bucketline_core::Result;
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, header::CONTENT_TYPE};
use httparse::{EMPTY_HEADER, Status};
use object_store::client::HttpRequest;

use super::{Reply, header, request};

/// GCS takes 100. But every call waits for its whole batch, which a server may work through in turn.
pub(super) const MOST_CALLS: usize = 20;
const MOST_HEADERS: usize = 64;

/// The request that carries `calls`, which have neither headers nor bodies of their own.
pub(super) fn join<'a>(
    url: &str,
    calls: impl Iterator<Item = &'a HttpRequest>,
) -> Result<HttpRequest> {
    let boundary = format!("{:032x}", fastrand::u128(..));
    let mut body = String::new();
    for (number, call) in calls.enumerate() {
        let (method, path) = (call.method(), call.uri().path_and_query());
        let path = path.map_or("/", |path| path.as_str());
        body += &format!(
            "--{boundary}\r\nContent-Type: application/http\r\nContent-ID: <{number}>\r\n\r\n\
             {method} {path} HTTP/1.1\r\n\r\n\r\n"
        );
    }
    let mut batch = request(Method::POST, url, None)?;
    let content_type = header(&format!("multipart/mixed; boundary={boundary}"))?;
    batch.headers_mut().insert(CONTENT_TYPE, content_type);
    *batch.body_mut() = format!("{body}--{boundary}--\r\n").into();
    Ok(batch)
}

/// The answers that can be read in the reply to a batch, by the number of their call.
pub(super) fn split(reply: &Reply) -> HashMap<usize, Reply> {
    let parts = || {
        let content_type = reply.headers.get(CONTENT_TYPE)?.to_str().ok()?;
        let boundary = content_type.split_once("boundary=")?.1.split(';').next()?;
        let marker = format!("--{}", boundary.trim().trim_matches('"'));
        // What no marker follows may have been cut short.
        let whole = str::from_utf8(&reply.body).ok()?.rsplit_once(&marker)?.0;
        Some(whole.split(&marker).filter_map(answer).collect())
    };
    parts().unwrap_or_default()
}

fn answer(part: &str) -> Option<(usize, Reply)> {
    let (part, mut headers) = (part.trim_start().as_bytes(), [EMPTY_HEADER; MOST_HEADERS]);
    let Ok(Status::Complete((start, labels))) = httparse::parse_headers(part, &mut headers) else {
        return None;
    };
    let id = labels.iter().find(|label| label.name.eq_ignore_ascii_case("content-id"))?;
    let id = str::from_utf8(id.value).ok()?.trim_matches(['<', '>']);
    let number = id.strip_prefix("response-")?.parse().ok()?;
    let mut response = httparse::Response::new(&mut headers);
    let Ok(Status::Complete(head)) = response.parse(&part[start..]) else { return None };
    let status = StatusCode::from_u16(response.code?).ok()?;
    let body = Bytes::copy_from_slice(part[start + head..].trim_ascii_end());
    Some((number, Reply { status, headers: HeaderMap::new(), body, is_retry: false }))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn an_answer_reaches_its_call_whole_or_not_at_all(
            answers in prop::collection::hash_map(0..MOST_CALLS, (200..600u16, r"(\{[a:é\n-]*\})?"), 1..5),
            (newline, quote) in prop::sample::select(vec![("\r\n", ""), ("\n", "\"")]),
            cut in prop::option::of(any::<prop::sample::Index>()),
        ) {
            let parts = answers.iter().map(|(number, (status, body))| {
                let (id, line) = (format!("content-id: <response-{number}>"), format!("HTTP/1.1 {status} Words"));
                ["--b_1", "Content-Type: application/http", &id, "", &line, "ETag: x", "", body, ""].join(newline)
            });
            let mut body = Bytes::from(parts.collect::<String>() + "--b_1--");
            body.truncate(cut.map_or(usize::MAX, |cut| cut.index(body.len())));
            let kind = header(&format!("multipart/mixed; boundary={quote}b_1{quote}")).unwrap();
            let headers = HeaderMap::from_iter([(CONTENT_TYPE, kind)]);
            let read = split(&Reply { status: StatusCode::OK, headers, body, is_retry: false });
            prop_assert!(cut.is_some() || read.len() == answers.len());
            for (number, reply) in read {
                let (status, body) = &answers[&number];
                prop_assert_eq!((reply.status.as_u16(), &*reply.body), (*status, body.as_bytes()));
            }
        }
    }
}
