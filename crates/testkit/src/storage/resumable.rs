use std::collections::HashMap;

use bytes::Bytes;
use jiff::Timestamp;

use super::{content::Content, encryption, resource::Resource, upload::Draft};
use crate::{
    Fault, Kind, Object, Request,
    clock::{WEEK, later},
    state::State,
    wire::{Call, Outcome, Refusal, Reply},
};

/// Until an upload ends, only whole blocks of this size are kept.
const BLOCK: u64 = 256 * 1024;

#[derive(Default)]
pub(crate) struct Uploads(HashMap<String, Session>);

struct Session {
    draft: Draft,
    expires: Timestamp,
    declared_size: Option<u64>,
    progress: Progress,
}

enum Progress {
    Open(Content),
    /// The object as it was created, without its bytes.
    Finished(Box<Object>),
    Invalid,
}

impl Uploads {
    /// Gives a request in a session the name of that session's object.
    pub fn identify(&self, request: &mut Request) {
        if let Some(session) = request.query("upload_id").and_then(|id| self.0.get(&id)) {
            request.name.clone_from(&session.draft.object.name);
        }
    }

    pub fn count_open(&self, now: Timestamp) -> usize {
        self.0.values().filter(|session| session.is_open() && now < session.expires).count()
    }

    pub fn invalidate_open(&mut self) {
        for session in self.0.values_mut().filter(|session| session.is_open()) {
            session.progress = Progress::Invalid;
        }
    }
}

/// What a `Content-Range` says about the bytes of a request.
struct Span {
    start: u64,
    length: u64,
    total: Option<u64>,
}

impl Span {
    fn parse(header: &str) -> Option<Self> {
        let (range, total) = header.strip_prefix("bytes ")?.split_once('/')?;
        let total = if total == "*" { None } else { Some(total.parse().ok()?) };
        if range == "*" {
            return Some(Self { start: 0, length: 0, total });
        }
        let (first, last) = range.split_once('-')?;
        let (start, end) = (first.parse().ok()?, last.parse::<u64>().ok()?.checked_add(1)?);
        let possible = start < end && total.is_none_or(|total| end <= total);
        possible.then(|| Self { start, length: end - start, total })
    }

    /// Without the header, a request holds the whole object.
    fn of(call: &Call) -> Outcome<Self> {
        let length = call.header_as("content-length")?.unwrap_or(call.body_size);
        let Some(header) = call.header("content-range") else {
            return Ok(Self { start: 0, length, total: Some(length) });
        };
        Self::parse(header).filter(|span| span.length == length).ok_or_else(|| {
            Refusal::invalid(format!("Content-Range '{header}' does not fit {length} bytes."))
        })
    }

    fn is_last(&self) -> bool {
        self.total.is_some_and(|total| self.length == 0 || self.start + self.length == total)
    }
}

/// Whether a request in a session asks to finalize it.
pub(crate) fn ends_upload(request: &Request) -> bool {
    request.header("content-range").is_none_or(|h| Span::parse(h).is_some_and(|s| s.is_last()))
}

pub(crate) fn start(state: &mut State, call: &Call) -> Outcome {
    let draft = Draft::new(state, call, &call.json()?, call.header("x-upload-content-type"))?;
    if !state.settings.late_preconditions {
        state.check_write(&draft.object, &draft.conditions)?;
    }
    let id = format!("session-{}", state.next_id());
    let session = Session {
        draft,
        expires: later(state.clock.now(), WEEK),
        declared_size: call.header_as("x-upload-content-length")?,
        progress: Progress::Open(Content::default()),
    };
    state.uploads.0.insert(id.clone(), session);
    let origin = call.header("host").map_or(state.url.clone(), |host| format!("http://{host}"));
    let location = format!("{origin}{}?uploadType=resumable&upload_id={id}", call.uri.path());
    Ok(Reply::with_body("text/plain", "")
        .header("location", location)
        .header("x-guploader-uploadid", id))
}

/// Serves a chunk, a status query or a cancellation.
pub(crate) fn resume(state: &mut State, call: &Call) -> Outcome {
    let id = call.query("upload_id").unwrap_or_default();
    let session = state.uploads.0.remove(&id).filter(|session| state.clock.now() < session.expires);
    let mut session = session.ok_or_else(|| Refusal::not_found("No such upload session."))?;
    let outcome = session.serve(state, call);
    state.uploads.0.insert(id, session);
    outcome
}

impl Session {
    fn is_open(&self) -> bool {
        matches!(self.progress, Progress::Open(_))
    }

    fn serve(&mut self, state: &mut State, call: &Call) -> Outcome {
        let content = match &mut self.progress {
            Progress::Open(content) => content,
            Progress::Finished(object) => {
                return Ok(Reply::json(&Resource::new(object, &state.url)));
            }
            Progress::Invalid => {
                return Err(Refusal::new(410, "gone", "The upload session is no longer valid."));
            }
        };
        if call.kind == Kind::CancelUpload {
            self.progress = Progress::Invalid;
            return Err(Refusal::new(499, "clientClosedRequest", "The upload was cancelled."));
        }
        let span = Span::of(call)?;
        if span.length > 0 {
            let key = encryption::supplied(call, encryption::KEY)?;
            encryption::unlock(&self.draft.object, key.as_deref())?;
        }
        check_span(&span, content.size, self.declared_size)?;
        content.append(new_bytes(call, &span, content.size));
        let cut = matches!(call.fault, Some(Fault::KeepOnly(_) | Fault::ResetMidBody(_)));
        if span.total != Some(content.size) || cut {
            return Ok(incomplete(call, content.size));
        }
        let content = content.clone();
        self.finalize(state, call, content)
    }

    /// A wrong checksum or an unmet precondition ends the session. Throttling does not.
    fn finalize(&mut self, state: &mut State, call: &Call, content: Content) -> Outcome {
        let checked = self
            .draft
            .complete(call, content)
            .and_then(|object| state.check_write(&object, &self.draft.conditions).map(|()| object));
        let object = checked.inspect_err(|_| self.progress = Progress::Invalid)?;
        let mut object = state.write(object, &self.draft.conditions)?;
        object.content.parts = Vec::new();
        let reply = Reply::json(&Resource::new(&object, &state.url));
        self.progress = Progress::Finished(Box::new(object));
        Ok(reply)
    }
}

fn check_span(span: &Span, stored: u64, declared_size: Option<u64>) -> Outcome<()> {
    let Span { start, length, total } = *span;
    if start > stored {
        let message = format!("The chunk starts at {start}, but only {stored} bytes are stored.");
        return Err(Refusal::new(503, "backendError", message));
    }
    if length > 0 && length < BLOCK && !span.is_last() {
        let message = format!("Every chunk but the last needs {BLOCK} bytes; this has {length}.");
        return Err(Refusal::invalid(message));
    }
    if total.is_some_and(|total| total < stored || declared_size.is_some_and(|size| size != total))
    {
        return Err(Refusal::invalid("The total size contradicts an earlier request."));
    }
    Ok(())
}

/// The part of a chunk to keep. Bytes at stored offsets are dropped without being compared.
fn new_bytes(call: &Call, span: &Span, stored: u64) -> Bytes {
    let whole_blocks = |bytes: u64| (span.start + bytes.min(call.body_size)) / BLOCK * BLOCK;
    let end = match call.fault {
        Some(Fault::KeepOnly(bytes) | Fault::ResetMidBody(bytes)) => whole_blocks(bytes),
        _ if span.is_last() => span.start + call.body_size,
        _ => whole_blocks(call.body_size),
    };
    if end <= stored {
        return Bytes::new();
    }
    call.body.slice((stored - span.start) as usize..(end - span.start) as usize)
}

fn incomplete(call: &Call, stored: u64) -> Reply {
    let reply = Reply::with_body("text/plain", "");
    // Google's Go client asks for this spelling, because its HTTP library follows a 308.
    let reply = match call.header("x-guploader-no-308") {
        Some("yes") => reply.header("x-http-status-code-override", 308),
        _ => reply.status(308),
    };
    match stored {
        0 => reply,
        _ => reply.header("range", format!("bytes=0-{}", stored - 1)),
    }
}
