use http::{HeaderMap, Method, Uri};

/// What a request asks for, whichever API it came through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `buckets.insert`.
    CreateBucket,
    /// `buckets.get`.
    GetBucket,
    /// `buckets.testIamPermissions`.
    TestPermissions,
    /// `objects.list`.
    List,
    /// An object's metadata: `objects.get`, or an XML `HEAD`.
    Stat,
    /// An object's bytes.
    Download,
    /// An upload in one request: media, multipart or an XML `PUT`.
    Upload,
    /// The start of a resumable upload.
    StartUpload,
    /// A chunk that does not end its upload.
    UploadChunk,
    /// The request that ends a resumable upload, with or without bytes.
    FinalizeUpload,
    /// A status query, `Content-Range: bytes */*`.
    QueryUpload,
    /// The cancellation of a resumable upload.
    CancelUpload,
    /// `objects.patch`.
    Patch,
    /// `objects.delete`, or an XML `DELETE`.
    Delete,
    /// One call of `objects.rewrite`.
    Rewrite,
    /// `objects.move`.
    Move,
    /// A batch. Each of its calls is also matched, and logged before it.
    Batch,
    /// The OAuth token endpoint.
    Token,
    /// The token exchange of workload identity federation.
    ExchangeToken,
    /// `generateAccessToken`.
    Impersonate,
    /// The Compute Engine metadata server.
    Metadata,
    /// Cloud Logging's `entries:list`.
    ListLogEntries,
    /// Pub/Sub's `pull`.
    Pull,
    /// Pub/Sub's `acknowledge`.
    Acknowledge,
    /// Pub/Sub's `modifyAckDeadline`.
    ModifyAckDeadline,
    /// Anything else. It is answered with 501.
    Unsupported,
}

/// A request as the log, matchers and hooks see it.
#[derive(Clone, Debug)]
pub struct Request {
    /// The operation.
    pub kind: Kind,
    /// The bucket, or empty. For a rewrite or move, the source's.
    pub bucket: String,
    /// The object name, a listing's prefix, a subscription, or empty. For a rewrite or move, the
    /// source's name.
    pub name: String,
    /// The bucket and name that a rewrite or move writes to.
    pub target: Option<(String, String)>,
    /// The HTTP method.
    pub method: Method,
    /// The path and query as they were sent.
    pub uri: Uri,
    /// The headers. Tokens and keys are hidden from `Debug`.
    pub headers: HeaderMap,
    /// How many bytes of the body arrived.
    pub body_size: u64,
    /// The status of the reply, even if that was then lost. `None` until there is one.
    pub status: Option<u16>,
    /// Whether a fault was injected into this request.
    pub faulted: bool,
    /// Whether it came inside a batch.
    pub batched: bool,
}

impl Request {
    /// Whether this operation changes a bucket, an upload or what a subscription holds.
    pub fn is_mutation(&self) -> bool {
        use Kind::*;
        matches!(
            self.kind,
            CreateBucket
                | Upload
                | StartUpload
                | UploadChunk
                | FinalizeUpload
                | CancelUpload
                | Patch
                | Delete
                | Rewrite
                | Move
                | Batch
                | Acknowledge
        )
    }

    /// A header's value, if it is present and UTF-8.
    pub fn header(&self, name: &str) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// The first value of a query parameter, decoded.
    pub fn query(&self, name: &str) -> Option<String> {
        self.query_all(name).next()
    }

    pub(crate) fn query_all(&self, name: &str) -> impl Iterator<Item = String> {
        url::form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes())
            .filter(move |(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    }
}
