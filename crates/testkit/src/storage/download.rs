//! Reading an object's bytes, through either API.

use std::{io::Read, ops::Range};

use super::{conditions, content::slice, encryption, metadata::addressed, resource::etag};
use crate::{
    Fault, Kind, Object, access,
    state::State,
    wire::{Call, Outcome, Refusal, Reply},
};

pub(crate) fn download(state: &State, call: &Call) -> Outcome {
    let mut object = addressed(state, call, access::GET)?;
    let hashes = encryption::reveals_hashes(&object, call)?;
    if call.kind == Kind::Download && !hashes {
        encryption::unlock(&object, None)?;
    }
    check_etag(call, &quoted_etag(&object))?;
    let transcode = is_transcoded(&object, call);
    let reply = if transcode { decompressed(&object)? } else { stored(&object, call)? };
    let mut reply = describe(identify(reply, &object, hashes), &object, call);
    object.content_type.get_or_insert_with(|| "application/octet-stream".into());
    object.content_encoding.take_if(|_| transcode);
    for (_, header, value) in object.headers_mut() {
        if let Some(value) = value {
            reply = reply.header(header, value);
        }
    }
    Ok(reply)
}

fn check_etag(call: &Call, etag: &str) -> Outcome<()> {
    let lists = |header| {
        call.header(header).map(|tags| tags.split(',').any(|t| [etag, "*"].contains(&t.trim())))
    };
    match (lists("if-match"), lists("if-none-match")) {
        (Some(false), _) => Err(conditions::unmet()),
        (_, Some(true)) => Err(conditions::not_modified()),
        _ => Ok(()),
    }
}

fn is_transcoded(object: &Object, call: &Call) -> bool {
    object.content_encoding.as_deref() == Some("gzip")
        && !call.header("accept-encoding").is_some_and(|accepted| accepted.contains("gzip"))
        && !object.cache_control.as_ref().is_some_and(|control| control.contains("no-transform"))
}

/// The whole object whatever the range, and without a length.
fn decompressed(object: &Object) -> Outcome {
    let mut bytes = Vec::new();
    flate2::read::MultiGzDecoder::new(&object.bytes()[..])
        .read_to_end(&mut bytes)
        .map_err(|_| Refusal::invalid("The object has Content-Encoding gzip but is not gzip."))?;
    let reply = Reply::empty(200).header("x-guploader-response-body-transformations", "gunzipped");
    Ok(Reply { body: vec![bytes.into()], ..reply })
}

fn stored(object: &Object, call: &Call) -> Outcome {
    let size = object.size();
    let header = call.header("range").filter(|_| !matches!(call.fault, Some(Fault::IgnoreRange)));
    let (reply, range) = match header.and_then(|header| parse_range(header, size)) {
        None => (Reply::empty(200), 0..size),
        Some(range) if range.is_empty() => {
            let message = "The requested range cannot be satisfied.";
            return Err(Refusal::new(416, "requestedRangeNotSatisfiable", message));
        }
        Some(range) => {
            let served = format!("bytes {}-{}/{size}", range.start, range.end - 1);
            (Reply::empty(206).header("content-range", served), range)
        }
    };
    let reply = reply.header("accept-ranges", "bytes");
    let reply = reply.header("content-length", range.end - range.start);
    Ok(Reply { body: slice(&object.content.parts, range), ..reply })
}

/// One byte range, clipped to the object. HTTP ignores a range that is malformed.
fn parse_range(header: &str, size: u64) -> Option<Range<u64>> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", suffix) => Some(size.saturating_sub(suffix.parse().ok()?)..size),
        (first, "") => Some(first.parse().ok()?..size),
        (first, last) => {
            let (first, last): (u64, u64) = (first.parse().ok()?, last.parse().ok()?);
            (first <= last).then(|| first..last.saturating_add(1).min(size))
        }
    }
}

fn quoted_etag(object: &Object) -> String {
    format!("\"{}\"", etag(object))
}

/// Adds the headers that tell one version from another, as an XML upload's reply also has them.
pub(super) fn identify(reply: Reply, object: &Object, hashes: bool) -> Reply {
    let reply = reply
        .header("etag", quoted_etag(object))
        .header("x-goog-generation", object.generation)
        .header("x-goog-metageneration", object.metageneration);
    match hashes {
        true => reply.header("x-goog-hash", format!("crc32c={}", object.content.encoded_crc32c())),
        false => reply,
    }
}

fn describe(reply: Reply, object: &Object, call: &Call) -> Reply {
    let encoding = object.content_encoding.as_deref().unwrap_or("identity");
    let reply = reply
        .header("last-modified", object.created.strftime("%a, %d %b %Y %H:%M:%S GMT"))
        .header("x-goog-storage-class", &object.storage_class)
        .header("x-goog-stored-content-length", object.size())
        .header("x-goog-stored-content-encoding", encoding);
    let metadata = object.metadata.iter().filter(|_| call.xml);
    metadata.fold(reply, |reply, (key, value)| reply.header(&format!("x-goog-meta-{key}"), value))
}
