//! One shared token, replaced when it expires or is refused.

use std::{
    error::Error as StdError,
    fmt, io, iter,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use bucketline_core::{Error, ErrorKind, Result};
use google_cloud_auth::{
    credentials::{CacheableResource, Credentials},
    errors::CredentialsError,
};
use http::{Extensions, HeaderMap, header::AUTHORIZATION};
use object_store::{CredentialProvider, gcp::GcpCredential};
use tokio::time::timeout;

use crate::Source;

/// A cache that has a live token answers at once. One that takes longer holds an expired token,
/// and may sleep for seconds before it asks for the next.
const CACHED_ANSWER: Duration = Duration::from_millis(50);

/// After this many failures to reach a metadata server that never answered, there is none.
const METADATA_ATTEMPTS: u32 = 4;

/// Hands out the current token of a [`Source`]. Share one between all requests.
pub struct Authenticator {
    source: Source,
    patience: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    cache: Option<Arc<Cache>>,
    caches_built: u32,
    has_answered: bool,
}

/// Google's token cache, which refreshes ahead of expiry. It cannot be told to refresh and keeps
/// its errors, so it is replaced instead.
struct Cache {
    credentials: Credentials,
    is_filled: AtomicBool,
}

/// The headers that authenticate a request.
pub struct Token {
    headers: HeaderMap,
    cache: Arc<Cache>,
}

impl Token {
    /// `Authorization`, and the quota project if the credentials name one.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }
}

impl Authenticator {
    /// An authenticator that waits up to `patience` for a token. It fetches none until asked.
    pub fn new(source: Source, patience: Duration) -> Self {
        Self { source, patience, state: Mutex::default() }
    }

    /// Who the tokens belong to.
    pub fn identity(&self) -> String {
        self.source.identity()
    }

    /// The current token. An `Unavailable` error may pass, and the next call asks again.
    pub async fn token(&self) -> Result<Token> {
        let mut cache = self.cache()?;
        if cache.is_filled.load(Ordering::Relaxed) {
            if let Ok(Ok(token)) = timeout(CACHED_ANSWER, self.ask(&cache)).await {
                return Ok(token);
            }
            self.discard(&cache);
            cache = self.cache()?;
        }
        let asked = timeout(self.patience, self.ask(&cache)).await;
        let token = asked.unwrap_or_else(|_| Err(self.failure(true, true, "no answer")));
        match token {
            Ok(_) => self.state().has_answered = true,
            Err(_) => self.discard(&cache),
        }
        token
    }

    /// Reports that a server refused `token`. However many requests report the same one, it is
    /// replaced once.
    pub fn refused(&self, token: &Token) {
        self.discard(&token.cache);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cache(&self) -> Result<Arc<Cache>> {
        let mut state = self.state();
        if let Some(cache) = &state.cache {
            return Ok(cache.clone());
        }
        let cache = Cache { credentials: self.source.build()?, is_filled: AtomicBool::new(false) };
        state.caches_built = state.caches_built.saturating_add(1);
        Ok(state.cache.insert(cache.into()).clone())
    }

    fn discard(&self, cache: &Arc<Cache>) {
        self.state().cache.take_if(|current| Arc::ptr_eq(current, cache));
    }

    async fn ask(&self, cache: &Arc<Cache>) -> Result<Token> {
        match cache.credentials.headers(Extensions::new()).await {
            Ok(CacheableResource::New { data: headers, .. }) => {
                cache.is_filled.store(true, Ordering::Relaxed);
                Ok(Token { headers, cache: cache.clone() })
            }
            Ok(CacheableResource::NotModified) => Err(self.failure(true, false, "no token came")),
            Err(error) => Err(self.explain(&error)),
        }
    }

    fn explain(&self, error: &CredentialsError) -> Error {
        let chain: Vec<_> =
            iter::successors(Some(error as &dyn StdError), |error| (*error).source()).collect();
        let is_unreachable =
            chain.iter().filter_map(|error| error.downcast_ref::<io::Error>()).any(|error| {
                !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
            });
        // The last of Google's own errors holds the server's answer, and the root holds the cause.
        let answer = chain.iter().rfind(|error| error.is::<CredentialsError>());
        let mut causes: Vec<_> =
            answer.into_iter().chain(chain.last()).map(|e| e.to_string()).collect();
        causes.dedup();
        let cause = causes
            .join(": ")
            .replace(" and future attempts will not succeed", "")
            .replace(" but future attempts may succeed", "");
        // The URL of a subject token may hold a secret.
        let cause = cause.split(" for url (").next().unwrap_or_default();
        self.failure(error.is_transient() || is_unreachable, is_unreachable, cause)
    }

    fn failure(&self, may_pass: bool, is_unreachable: bool, cause: &str) -> Error {
        let state = self.state();
        let cause = self.source.redact(&cause);
        if self.source.is_metadata_server() && is_unreachable && !state.has_answered {
            let may_pass = may_pass && state.caches_built < METADATA_ATTEMPTS;
            return Error::new(
                if may_pass { ErrorKind::Unavailable } else { ErrorKind::Denied },
                format!(
                    "no credentials were found; run `gcloud auth application-default login`, or \
                     give --credentials FILE or --anonymous (metadata server: {cause})"
                ),
            );
        }
        let kind = if may_pass { ErrorKind::Unavailable } else { ErrorKind::Denied };
        Error::new(kind, format!("cannot get a token for {}: {cause}", self.identity()))
    }
}

impl fmt::Debug for Authenticator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authenticator").field("source", &self.source).finish_non_exhaustive()
    }
}

/// Lets `GoogleCloudStorageBuilder::with_credentials` use every kind of [`Source`].
#[async_trait]
impl CredentialProvider for Authenticator {
    type Credential = GcpCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<GcpCredential>> {
        let bearer = self.token().await.and_then(|token| {
            let header = token.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
            let bearer = header.and_then(|text| Some(text.split_once(' ')?.1.to_owned()));
            bearer.ok_or_else(|| self.failure(false, false, "it is not a bearer token"))
        });
        bearer
            .map(|bearer| Arc::new(GcpCredential { bearer }))
            .map_err(|error| object_store::Error::Generic { store: "GCS", source: error.into() })
    }
}
