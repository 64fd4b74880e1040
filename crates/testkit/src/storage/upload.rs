//! Uploads in one request, and what they share with resumable ones.

use bytes::Bytes;

use super::{
    conditions::Conditions,
    content::Content,
    download, encryption, mime,
    resource::{self, Fields, Resource},
};
use crate::{
    Kind, Object, access,
    state::State,
    wire::{Call, Outcome, Refusal, Reply},
};

/// An object that a client has described and that still lacks its bytes.
#[derive(Clone)]
pub(super) struct Draft {
    pub object: Object,
    pub conditions: Conditions,
    crc32c: Option<String>,
}

impl Draft {
    pub fn new(state: &State, call: &Call, fields: &Fields, kind: Option<&str>) -> Outcome<Self> {
        state.bucket(&call.bucket)?;
        let mut object = Object::named(&call.bucket, &call.name);
        if call.xml {
            for (_, header, value) in object.headers_mut() {
                *value = call.header(header).map(String::from);
            }
            object.storage_class = call.header("x-goog-storage-class").unwrap_or_default().into();
            object.kms_key = call.header("x-goog-encryption-kms-key-name").map(String::from);
        } else {
            object.content_encoding = call.query("contentEncoding");
            resource::merge(&mut object, fields)?;
            object.storage_class = resource::text(fields, "storageClass")?.unwrap_or_default();
            object.kms_key = call.query("kmsKeyName").or(resource::text(fields, "kmsKeyName")?);
        }
        object
            .content_type
            .get_or_insert_with(|| kind.unwrap_or("application/octet-stream").into());
        object.key_sha256 = encryption::supplied(call, encryption::KEY)?;
        object.validate()?;
        state.access.require(access::CREATE, &call.bucket, &call.name)?;
        let crc32c = resource::text(fields, "crc32c")?;
        Ok(Self { object, conditions: Conditions::of(call)?, crc32c })
    }

    /// The complete object, if its checksum is the declared one. `call` is the last request.
    pub fn complete(&self, call: &Call, content: Content) -> Outcome<Object> {
        let actual = content.encoded_crc32c();
        let hashes = call.headers.get_all("x-goog-hash").iter().filter_map(|v| v.to_str().ok());
        let in_headers =
            hashes.flat_map(|v| v.split(',')).filter_map(|v| v.trim().strip_prefix("crc32c="));
        if let Some(given) = in_headers.chain(self.crc32c.as_deref()).find(|crc| *crc != actual) {
            return Err(Refusal::invalid(format!(
                "Provided CRC32C \"{given}\" doesn't match calculated CRC32C \"{actual}\"."
            )));
        }
        let mut object = Object { content, ..self.object.clone() };
        for (name, value) in &call.headers {
            if let Some(key) = name.as_str().strip_prefix("x-goog-meta-") {
                let value = String::from_utf8_lossy(value.as_bytes());
                object.metadata.insert(key.to_owned(), value.into_owned());
            }
        }
        object.validate()?;
        Ok(object)
    }
}

pub(crate) fn upload(state: &mut State, call: &Call) -> Outcome {
    let (fields, content_type, bytes) = split(call)?;
    let draft = Draft::new(state, call, &fields, content_type.as_deref())?;
    let object = state.write(draft.complete(call, bytes.into())?, &draft.conditions)?;
    if !call.xml {
        return Ok(Reply::json(&Resource::new(&object, &state.url)));
    }
    Ok(download::identify(Reply::with_body("text/html; charset=UTF-8", ""), &object, true))
}

/// An upload's object resource, the type of its bytes, and the bytes.
fn split(call: &Call) -> Outcome<(Fields, Option<String>, Bytes)> {
    let upload_type = if call.xml { Some("media".into()) } else { call.query("uploadType") };
    match upload_type.as_deref() {
        Some("media") => {
            Ok((Fields::new(), call.header("content-type").map(String::from), call.body.clone()))
        }
        Some("multipart") => {
            let [resource, media] = &mime::parts(call)?[..] else { return Err(mime::malformed()) };
            let kind = media.headers.get("content-type").and_then(|kind| kind.to_str().ok());
            Ok((
                serde_json::from_slice(&resource.body)?,
                kind.map(String::from),
                media.body.clone(),
            ))
        }
        _ => Err(Refusal::invalid("uploadType must be media, multipart or resumable.")),
    }
}

/// The name in the object resource of an upload or its start.
pub(crate) fn name_in_body(call: &Call) -> Option<String> {
    let fields =
        if call.kind == Kind::StartUpload { call.json().ok()? } else { split(call).ok()?.0 };
    resource::text(&fields, "name").ok()?
}
