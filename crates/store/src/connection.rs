use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use bucketline_core::{Result, refuse_faults};
use secrecy::SecretString;

/// GCS takes the chunks of an upload in multiples of this many bytes.
pub const CHUNK_UNIT: usize = 256 << 10;

/// How to reach Google Cloud Storage. The default suits production.
#[derive(Clone, Debug)]
pub struct Connection {
    /// Another server than Google's. The default is `STORAGE_EMULATOR_HOST`, if that is set.
    pub endpoint: Option<String>,
    /// Who to be.
    pub credentials: Credentials,
    /// The project that holds the job's logs and subscriptions. Objects need none.
    pub project: Option<String>,
    /// The project that pays for requests, as requester-pays buckets require.
    pub billing_project: Option<String>,
    /// The Cloud KMS key that encrypts new objects.
    pub kms_key: Option<String>,
    /// A file with a customer-supplied AES-256 key, as base64 or as 32 raw bytes.
    pub encryption_key_file: Option<PathBuf>,
    /// How many times in a row a request is retried without progress.
    pub max_retries: u32,
    /// The longest wait before the first retry. It doubles with each further one.
    pub retry_interval: Duration,
    /// The most bytes in one upload request: a multiple of [`CHUNK_UNIT`].
    pub chunk_size: usize,
    /// The most upload requests in flight, over all objects.
    pub upload_concurrency: usize,
    /// How long a request may move no bytes before it is retried.
    pub stall_timeout: Duration,
    /// A limit on all requests in flight. The default is none.
    pub request_limit: Option<RequestLimit>,
}

/// How many requests a connector has in flight, and what becomes of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RequestLimit {
    /// The most requests at once. A read counts until its stream ends or is dropped.
    pub most: NonZeroUsize,
    /// Look-ups and deletes that would have to wait go together, up to 20 in one request.
    pub batches: bool,
}

/// Where credentials come from.
#[derive(Clone, Debug, Default)]
pub enum Credentials {
    /// `BUCKETLINE_CREDENTIALS_JSON`, else Application Default Credentials. With
    /// `STORAGE_EMULATOR_HOST`, or a plain-HTTP endpoint and no key, there are none.
    #[default]
    Default,
    /// A credentials file of any kind that Google issues.
    File(PathBuf),
    /// The content of such a file.
    Json(SecretString),
    /// None.
    Anonymous,
}

impl Default for Connection {
    fn default() -> Self {
        Self {
            endpoint: None,
            credentials: Credentials::Default,
            project: None,
            billing_project: None,
            kms_key: None,
            encryption_key_file: None,
            max_retries: 10,
            retry_interval: Duration::from_millis(100),
            chunk_size: 16 << 20,
            upload_concurrency: 8,
            stall_timeout: Duration::from_secs(60),
            request_limit: None,
        }
    }
}

impl Connection {
    /// The defaults for a process that may use `memory` bytes. Two uploads, each with a chunk that
    /// it fills and one that it sends, then fit in an eighth of that.
    pub fn within(memory: u64) -> Self {
        let (default, most) = (Self::default(), usize::try_from(memory / 32).unwrap_or(usize::MAX));
        let chunk_size = (most - most % CHUNK_UNIT).clamp(CHUNK_UNIT, default.chunk_size);
        Self { chunk_size, ..default }
    }

    /// The flags that are set here and that a local folder cannot honour.
    pub fn gcs_only_flags(&self) -> Vec<&'static str> {
        let flags = [
            ("--kms-key", self.kms_key.is_some()),
            ("--encryption-key-file", self.encryption_key_file.is_some()),
        ];
        flags.into_iter().filter_map(|(flag, set)| set.then_some(flag)).collect()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let is_id = |text: &Option<String>| {
            text.as_ref()
                .is_none_or(|id| !id.is_empty() && id.chars().all(|c| c.is_ascii_graphic()))
        };
        let rules = [
            (
                self.chunk_size > 0 && self.chunk_size.is_multiple_of(CHUNK_UNIT),
                "--chunk-size must be a multiple of 256KiB, such as 16MiB",
            ),
            (
                (1..=65_536).contains(&self.upload_concurrency),
                "--upload-concurrency must be from 1 to 65536",
            ),
            (!self.stall_timeout.is_zero(), "the stall time-out must be longer than zero"),
            (is_id(&self.project), "--project must be a project's id or number"),
            (is_id(&self.billing_project), "--billing-project must be a project's id or number"),
            (
                self.kms_key.as_deref().is_none_or(is_kms_key),
                "--kms-key is written projects/P/locations/L/keyRings/R/cryptoKeys/K",
            ),
            (
                self.kms_key.is_none() || self.encryption_key_file.is_none(),
                "an object has one key: give --kms-key or --encryption-key-file, not both",
            ),
        ];
        refuse_faults(rules.map(|(holds, rule)| (!holds, rule)))
    }
}

fn is_kms_key(name: &str) -> bool {
    let parts: Vec<_> = name.split('/').collect();
    matches!(parts[..], ["projects", _, "locations", _, "keyRings", _, "cryptoKeys", _])
        && !parts.contains(&"")
}
