//! From a method and path to an operation.

use percent_encoding::percent_decode_str;

use super::Call;
use crate::{Kind, Request, storage};

/// Fills in the operation, and the bucket and name as far as the URL gives them.
pub(super) fn classify(call: &mut Call) {
    let request = &mut call.request;
    let decode = |segment| percent_decode_str(segment).decode_utf8().map(String::from);
    let Ok(segments) = request.uri.path().split('/').skip(1).map(decode).collect() else { return };
    let segments: Vec<String> = segments;
    let path: Vec<&str> = segments.iter().map(String::as_str).collect();
    request.kind = match (request.method.as_str(), path.as_slice()) {
        ("POST", ["storage", "v1", "b"]) => Kind::CreateBucket,
        ("POST", ["batch", "storage", "v1"]) => Kind::Batch,
        (_, ["upload", "storage", "v1", "b", bucket, "o"]) => {
            request.bucket = bucket.to_string();
            upload(request)
        }
        (
            _,
            ["storage", "v1", "b", bucket, rest @ ..]
            | ["download", "storage", "v1", "b", bucket, rest @ ..],
        ) => {
            request.bucket = bucket.to_string();
            json_api(request, rest)
        }
        (_, ["storage" | "upload" | "download" | "batch", ..]) => Kind::Unsupported,
        ("POST", ["token"]) => Kind::Token,
        ("POST", ["v1", "token"]) => Kind::ExchangeToken,
        ("POST", ["v2", "entries:list"]) => Kind::ListLogEntries,
        ("POST", ["v1", "projects", project, collection, last]) => {
            custom_method(request, project, collection, last)
        }
        ("GET", [""]) => Kind::Metadata,
        ("GET", ["computeMetadata", "v1", entry @ ..]) => {
            request.name = entry.join("/");
            Kind::Metadata
        }
        (_, [bucket, name @ ..]) if !name.is_empty() => {
            call.xml = true;
            request.bucket = bucket.to_string();
            request.name = name.join("/");
            xml_api(request)
        }
        _ => Kind::Unsupported,
    };
}

/// A call of the form `projects/P/collection/id:method`.
fn custom_method(request: &mut Request, project: &str, collection: &str, last: &str) -> Kind {
    let (id, method) = last.rsplit_once(':').unwrap_or_default();
    request.name = format!("projects/{project}/{collection}/{id}");
    match (collection, method) {
        ("subscriptions", "pull") => Kind::Pull,
        ("subscriptions", "acknowledge") => Kind::Acknowledge,
        ("subscriptions", "modifyAckDeadline") => Kind::ModifyAckDeadline,
        ("serviceAccounts", "generateAccessToken") => {
            request.name = id.to_owned();
            Kind::Impersonate
        }
        _ => Kind::Unsupported,
    }
}

fn json_api(request: &mut Request, path: &[&str]) -> Kind {
    if let ["o", name, ..] = path {
        request.name = name.to_string();
    }
    match (request.method.as_str(), path) {
        ("GET", []) => Kind::GetBucket,
        ("GET", ["iam", "testPermissions"]) => Kind::TestPermissions,
        ("GET", ["o"]) => {
            request.name = request.query("prefix").unwrap_or_default();
            Kind::List
        }
        ("GET", ["o", _]) if request.query("alt").as_deref() == Some("media") => Kind::Download,
        ("GET", ["o", _]) => Kind::Stat,
        ("PATCH", ["o", _]) => Kind::Patch,
        ("DELETE", ["o", _]) => Kind::Delete,
        ("POST", ["o", _, "rewriteTo", "b", bucket, "o", name]) => {
            request.target = Some((bucket.to_string(), name.to_string()));
            Kind::Rewrite
        }
        ("POST", ["o", _, "moveTo", "o", name]) => {
            request.target = Some((request.bucket.clone(), name.to_string()));
            Kind::Move
        }
        _ => Kind::Unsupported,
    }
}

fn upload(request: &mut Request) -> Kind {
    request.name = request.query("name").unwrap_or_default();
    let in_session = request.query("upload_id").is_some();
    match request.method.as_str() {
        "DELETE" if in_session => Kind::CancelUpload,
        "PUT" | "POST" if in_session => match request.header("content-range") {
            Some("bytes */*") => Kind::QueryUpload,
            _ if storage::resumable::ends_upload(request) => Kind::FinalizeUpload,
            _ => Kind::UploadChunk,
        },
        "POST" if request.query("uploadType").as_deref() == Some("resumable") => Kind::StartUpload,
        "POST" => Kind::Upload,
        _ => Kind::Unsupported,
    }
}

fn xml_api(request: &Request) -> Kind {
    if request.query("uploadId").is_some() || request.header("x-goog-copy-source").is_some() {
        return Kind::Unsupported;
    }
    match request.method.as_str() {
        "GET" => Kind::Download,
        "HEAD" => Kind::Stat,
        "PUT" => Kind::Upload,
        "DELETE" => Kind::Delete,
        _ => Kind::Unsupported,
    }
}
