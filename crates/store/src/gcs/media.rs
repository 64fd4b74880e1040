//! One request for an object's stored bytes, made by `object_store` over our transport.

use std::{ops::Range, sync::Arc};

use async_trait::async_trait;
use bucketline_core::{Crc32c, Error, Generation, ObjectInfo, Result};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use http::{
    HeaderMap, HeaderValue, Method, StatusCode,
    header::{ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_RANGE, ETAG, LAST_MODIFIED, RANGE},
};
use http_body_util::BodyExt;
use object_store::{
    ClientOptions, GetOptions, ObjectStore, RetryConfig, StaticCredentialProvider,
    client::{
        HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpResponseBody,
        HttpService,
    },
    gcp::{GcpCredential, GoogleCloudStorage, GoogleCloudStorageBuilder},
    path::Path,
};

use super::{
    Api,
    api::object_path,
    bucket::{Bucket, GET},
    resource::decode_crc,
};
use crate::transport::{Reply, carry, header, uncarry};

#[derive(Debug)]
pub(super) struct Media {
    pub bucket: Arc<Bucket>,
    reader: GoogleCloudStorage,
}

/// The bytes from the start of the range on, and the whole object's checksum if it came with them.
pub(super) type Opened = (BoxStream<'static, Result<Bytes>>, Option<Crc32c>);

/// What a request is for. It travels with the request to the [`Middleware`].
#[derive(Clone)]
struct Wanted {
    generation: Generation,
    size: u64,
    /// `None` for the whole object.
    range: Option<Range<u64>>,
}

impl Media {
    pub fn new(bucket: Arc<Bucket>) -> Result<Self> {
        // The transport adds a token to each attempt, and retries are the caller's.
        let no_token = StaticCredentialProvider::new(GcpCredential { bearer: String::new() });
        let reader = GoogleCloudStorageBuilder::new()
            .with_bucket_name(&bucket.name)
            .with_base_url(&bucket.api.endpoint)
            .with_credentials(Arc::new(no_token))
            .with_skip_signature(true)
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() })
            .with_http_connector(Middleware(bucket.api.clone()))
            .build();
        Ok(Self { bucket, reader: reader.map_err(|error| Error::config(error.to_string()))? })
    }

    pub async fn open(&self, object: &ObjectInfo, range: Range<u64>) -> Result<Opened> {
        let range = (range != (0..object.size)).then_some(range);
        let wanted = Wanted { generation: object.generation, size: object.size, range };
        let path = Path::parse(&object.name).ok();
        let Some(path) = path.filter(|path| path.as_ref() == object.name && !path.is_root()) else {
            return self.open_by_json(&object.name, wanted).await;
        };
        let mut options = GetOptions::new()
            .with_version(Some(object.generation.to_string()))
            .with_range(wanted.range.clone());
        options.extensions.insert(wanted);
        let result = self.reader.get_opts(&path, options).await.map_err(uncarry)?;
        let checksum = result.extensions.get().copied();
        Ok((result.into_stream().map_err(uncarry).boxed(), checksum))
    }

    /// Reads a name that `object_store` would refuse or change, such as `a//b` or `dir/`.
    async fn open_by_json(&self, name: &str, wanted: Wanted) -> Result<Opened> {
        let query =
            [("alt", Some("media".into())), ("generation", Some(wanted.generation.to_string()))];
        let path = object_path(&self.bucket.name, name)?;
        let mut request = self.bucket.request(Method::GET, &path, &query, None)?;
        if let Some(range) = &wanted.range {
            let range = header(&format!("bytes={}-{}", range.start, range.end - 1))?;
            request.headers_mut().insert(RANGE, range);
        }
        request.extensions_mut().insert(wanted);
        let response = Middleware(self.bucket.api.clone()).get(request).await?;
        let checksum = response.extensions().get().copied();
        Ok((response.into_body().bytes_stream().map_err(uncarry).boxed(), checksum))
    }
}

/// Asks for stored bytes, and makes sure that the answer holds them.
#[derive(Clone, Debug)]
struct Middleware(Arc<Api>);

impl HttpConnector for Middleware {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for Middleware {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        self.get(request).await.map_err(carry)
    }
}

impl Middleware {
    async fn get(&self, mut request: HttpRequest) -> Result<HttpResponse> {
        let wanted = request.extensions_mut().remove::<Wanted>();
        let wanted = wanted.ok_or_else(|| Error::config("only reads go through object_store"))?;
        // Without this, GCS decompresses a gzip-encoded object and ignores the range.
        request.headers_mut().insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        let mut keyed = request.clone();
        keyed.headers_mut().extend(self.0.key.object.clone());
        let mut response = self.0.transport.attempt(&keyed).await?;
        if response.status() == StatusCode::BAD_REQUEST && !self.0.key.object.is_empty() {
            // An object that is not encrypted with a customer's key refuses one.
            drop(response);
            response = self.0.transport.attempt(&request).await?;
        }
        if !response.status().is_success() {
            return Err(Reply::read(response).await?.refusal(GET));
        }
        wanted.accept(response)
    }
}

impl Wanted {
    /// Checks a response, and restates it with only the headers that `object_store` requires: it
    /// fails on metadata that is not ASCII, and on servers that send no `ETag`.
    fn accept(&self, response: HttpResponse) -> Result<HttpResponse> {
        let (mut parts, body) = response.into_parts();
        let text = |name: &str| parts.headers.get(name).and_then(|value| value.to_str().ok());
        if text("x-goog-generation").is_some_and(|served| served != self.generation.to_string()) {
            return Err(Error::not_found("it was replaced since it was listed"));
        }
        if text("x-goog-stored-content-encoding") == Some("gzip")
            && text("content-encoding") != Some("gzip")
        {
            return Err(Error::corrupt("the server decompressed it, so it cannot be checked"));
        }
        // A server may ignore the range and start earlier.
        let served_from = match parts.status {
            StatusCode::PARTIAL_CONTENT => text("content-range")
                .and_then(|range| range.strip_prefix("bytes ")?.split('-').next()?.parse().ok()),
            _ => Some(0),
        };
        let start = self.range.as_ref().map_or(0, |range| range.start);
        let surplus = served_from.and_then(|from| start.checked_sub(from));
        let surplus = surplus.ok_or_else(|| Error::corrupt("the server sent the wrong range"))?;
        if let Some(checksum) = stored_checksum(&parts.headers) {
            parts.extensions.insert(checksum);
        }
        parts.headers = HeaderMap::from_iter([
            (CONTENT_LENGTH, self.size.into()),
            (ETAG, self.generation.0.into()),
            (LAST_MODIFIED, HeaderValue::from_static("Thu, 01 Jan 1970 00:00:00 GMT")),
        ]);
        if let Some(range) = &self.range {
            let stated = header(&format!("bytes {start}-{}/{}", range.end - 1, self.size))?;
            parts.headers.insert(CONTENT_RANGE, stated);
            parts.status = StatusCode::PARTIAL_CONTENT;
        }
        Ok(HttpResponse::from_parts(parts, skip(body, surplus)))
    }
}

fn stored_checksum(headers: &HeaderMap) -> Option<Crc32c> {
    let values = headers.get_all("x-goog-hash").iter().filter_map(|value| value.to_str().ok());
    let mut hashes = values.flat_map(|value| value.split(','));
    hashes.find_map(|hash| decode_crc(hash.trim().strip_prefix("crc32c=")?))
}

fn skip(body: HttpResponseBody, mut count: u64) -> HttpResponseBody {
    HttpResponseBody::new(body.map_frame(move |frame| {
        frame.map_data(|bytes| {
            let skipped = count.min(bytes.len() as u64);
            count -= skipped;
            bytes.slice(skipped as usize..)
        })
    }))
}
