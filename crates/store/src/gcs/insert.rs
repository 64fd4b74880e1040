//! The `objects.insert` call, which opens a session or carries a whole object.

use bucketline_core::{Crc32c, Result};
use bytes::Bytes;
use http::{Method, header::CONTENT_TYPE};
use object_store::{PutPayload, client::HttpRequest};
use serde_json::{Value, json};

use super::{
    api::{escape, if_generation, legal},
    bucket::Bucket,
    resource::{Properties, encode_crc},
};
use crate::{
    Condition, WriteOptions,
    transport::{Reply, header, request},
};

pub(super) fn insert_request(
    bucket: &Bucket,
    upload_type: &str,
    name: &str,
    condition: Condition,
    body: Option<&Value>,
) -> Result<HttpRequest> {
    let query = [
        ("uploadType", Some(upload_type.into())),
        ("name", Some(legal(name)?.into())),
        if_generation(condition),
        ("kmsKeyName", bucket.api.kms_key.clone()),
    ];
    let url = bucket.api.url(&format!("upload/storage/v1/b/{}/o", escape(&bucket.name)), &query);
    let mut request = request(Method::POST, &url, body)?;
    request.headers_mut().extend(bucket.api.key.object.clone());
    Ok(request)
}

/// The description of a new object.
pub(super) fn resource(name: &str, options: &WriteOptions) -> Value {
    let metadata = options.stored_metadata();
    let mut resource = json!(Properties {
        content_type: options.content_type.clone(),
        content_encoding: options.content_encoding.clone(),
        storage_class: options.storage_class.clone(),
        metadata: (!metadata.is_empty()).then_some(metadata),
        ..Properties::default()
    });
    resource["name"] = name.into();
    resource
}

pub(super) async fn send_whole(
    bucket: &Bucket,
    name: &str,
    bytes: Bytes,
    crc32c: Crc32c,
    condition: Condition,
    options: &WriteOptions,
) -> Result<Reply> {
    let mut resource = resource(name, options);
    resource["crc32c"] = encode_crc(crc32c).into();
    let boundary = format!("{:032x}", fastrand::u128(..));
    let media = options.content_type.as_deref().unwrap_or("application/octet-stream");
    header(media)?;
    let front = format!(
        "--{boundary}\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n{resource}\r\n\
         --{boundary}\r\nContent-Type: {media}\r\n\r\n"
    );
    let pieces = [front.into(), bytes, format!("\r\n--{boundary}--\r\n").into()];
    let mut request = insert_request(bucket, "multipart", name, condition, None)?;
    let content_type = header(&format!("multipart/related; boundary={boundary}"))?;
    request.headers_mut().insert(CONTENT_TYPE, content_type);
    *request.body_mut() = PutPayload::from_iter(pieces).into();
    bucket.send(request).await
}
