//! Batches: the calls inside a request, and their answers inside a reply.

use http::StatusCode;

use super::mime::{self, Part};
use crate::{
    Kind, auth,
    state::State,
    wire::{Call, Outcome, Refusal, Reply},
};

const MAX_CALLS: usize = 100;
const MAX_BYTES: usize = 10 << 20;

/// A call of a batch, after its `Content-ID`.
pub(crate) type Member = (Option<String>, Outcome<Call>);

pub(crate) fn members(state: &mut State, batch: &Call) -> Outcome<Vec<Member>> {
    auth::tokens::authenticate(state, batch)?;
    let parts = mime::parts(batch)?;
    if parts.is_empty() || parts.len() > MAX_CALLS || batch.body.len() >= MAX_BYTES {
        return Err(Refusal::invalid("A batch holds 1 to 100 calls, in less than 10 MiB."));
    }
    let id = |part: &Part| Some(part.headers.get("content-id")?.to_str().ok()?.to_owned());
    Ok(parts.iter().map(|part| (id(part), call(batch, part))).collect())
}

pub(crate) fn reply(state: &mut State, answers: &[(Option<String>, Reply)]) -> Reply {
    let boundary = format!("batch_{}", state.next_id());
    let mut body = String::new();
    for (id, reply) in answers {
        body += &format!("--{boundary}\r\nContent-Type: application/http\r\n");
        if let Some(id) = id {
            body += &match id.strip_prefix('<') {
                Some(rest) => format!("Content-ID: <response-{rest}\r\n"),
                None => format!("Content-ID: response-{id}\r\n"),
            };
        }
        body += &format!("\r\n{}\r\n", as_http(reply));
    }
    body += &format!("--{boundary}--\r\n");
    Reply::with_body(&format!("multipart/mixed; boundary={boundary}"), body)
}

fn call(batch: &Call, part: &Part) -> Outcome<Call> {
    let (line, Part { mut headers, body }) = mime::after_first_line(part.body.clone())?;
    let mut words = line.split(' ');
    let method = words.next().and_then(|word| word.parse().ok()).ok_or_else(mime::malformed)?;
    let uri = words.next().and_then(|word| word.parse().ok()).ok_or_else(mime::malformed)?;
    if let Some(token) = batch.headers.get("authorization") {
        headers.entry("authorization").or_insert(token.clone());
    }
    let mut call = Call::new(method, uri, headers);
    call.set_body(body);
    call.request.batched = true;
    if call.xml || !matches!(call.kind, Kind::Delete | Kind::Patch | Kind::Stat) {
        return Err(Refusal::invalid("A batch may only get, patch and delete objects."));
    }
    Ok(call)
}

fn as_http(reply: &Reply) -> String {
    let status = StatusCode::from_u16(reply.status).unwrap_or_default();
    let body = String::from_utf8_lossy(&reply.body.concat()).into_owned();
    let kind = if body.is_empty() { "" } else { "Content-Type: application/json\r\n" };
    format!("HTTP/1.1 {status}\r\n{kind}Content-Length: {}\r\n\r\n{body}", body.len())
}
