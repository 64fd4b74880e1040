//! Finding and checking credentials.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
};

use bucketline_core::{Error, Result};
use google_cloud_auth::credentials::{
    Credentials, external_account, external_account_authorized_user, impersonated, mds,
    service_account, user_account,
};
use hyper_util::client::proxy::matcher::Matcher;
use serde::Deserialize;
use serde_json::Value;

use crate::channel::check_urls;

/// Where tokens come from. Making one sends no request.
#[derive(Clone)]
pub struct Source {
    kind: Kind,
    /// The credentials file, or null for the metadata server.
    key: Value,
    /// Where the file came from, or the metadata server's host.
    origin: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    ServiceAccount,
    AuthorizedUser,
    ImpersonatedServiceAccount,
    ExternalAccount,
    ExternalAccountAuthorizedUser,
    #[serde(skip)]
    MetadataServer,
}

impl Source {
    /// Application Default Credentials: the file in `GOOGLE_APPLICATION_CREDENTIALS`, else that of
    /// `gcloud`, else the metadata server. `env` gives the value of an environment variable.
    pub fn find(env: impl Fn(&str) -> Option<String>) -> Result<Self> {
        if let Some(path) = env("GOOGLE_APPLICATION_CREDENTIALS") {
            return Self::from_file(path.as_ref())
                .map_err(|error| error.context("GOOGLE_APPLICATION_CREDENTIALS"));
        }
        let gcloud = env("CLOUDSDK_CONFIG")
            .map(PathBuf::from)
            .or_else(|| Some(Path::new(&env("HOME")?).join(".config/gcloud")))
            .map(|folder| folder.join("application_default_credentials.json"));
        if let Some(path) = gcloud.filter(|path| path.exists()) {
            return Self::from_file(&path);
        }
        let origin = env("GCE_METADATA_HOST").unwrap_or_else(|| "metadata.google.internal".into());
        Ok(Self { kind: Kind::MetadataServer, key: Value::Null, origin })
    }

    /// Reads a credentials file: a service account's key, a user's login, a federation or an
    /// impersonation.
    pub fn from_file(path: &Path) -> Result<Self> {
        let origin = path.display().to_string();
        match fs::read_to_string(path) {
            Ok(json) => Self::from_json(&json, &origin),
            // The "path" is the secret itself, and must not be repeated.
            Err(_) if origin.contains('{') => Err(Error::config(
                "credentials are given as a path; JSON text goes in BUCKETLINE_CREDENTIALS_JSON",
            )),
            Err(error) => Err(Error::config(format!("cannot read credentials {origin}: {error}"))),
        }
    }

    /// Takes the content of a credentials file. Messages call it `origin`.
    pub fn from_json(json: &str, origin: &str) -> Result<Self> {
        let parse = || {
            let key: Value = serde_json::from_str(json)
                .map_err(|error| Error::config(format!("not JSON: {error}")))?;
            let kind = Kind::deserialize(&key["type"]).map_err(|_| {
                Error::config(
                    "\"type\" must be service_account, authorized_user, external_account, \
                     external_account_authorized_user or impersonated_service_account",
                )
            })?;
            check_urls(&key, &Matcher::from_system())?;
            Ok(Self { kind, key, origin: origin.to_owned() })
        };
        parse().map_err(|error: Error| error.context(format_args!("credentials from {origin}")))
    }

    /// Who these credentials are, and where they were found. It holds no secret.
    pub fn identity(&self) -> String {
        let field = |name: &str| self.key[name].as_str().filter(|text| !text.is_empty());
        let impersonated = field("service_account_impersonation_url")
            .and_then(|url| url.rsplit_once('/')?.1.split(':').next());
        let (what, who) = match self.kind {
            _ if impersonated.is_some() => ("impersonated service account", impersonated),
            Kind::ServiceAccount => ("service account", field("client_email")),
            Kind::AuthorizedUser => ("user", field("account")),
            Kind::MetadataServer => ("this machine's service account", None),
            _ => ("federated identity", field("audience")),
        };
        let who = who.map(|who| format!(" {who}")).unwrap_or_default();
        let server = if self.is_metadata_server() { "the metadata server " } else { "" };
        format!("{what}{who}, from {server}{}", self.origin)
    }

    pub(crate) fn is_metadata_server(&self) -> bool {
        self.kind == Kind::MetadataServer
    }

    /// A new token cache, which fetches its first token when asked for one.
    pub(crate) fn build(&self) -> Result<Credentials> {
        let key = self.key.clone();
        let built = match self.kind {
            Kind::ServiceAccount => service_account::Builder::new(key).build(),
            Kind::AuthorizedUser => user_account::Builder::new(key).build(),
            Kind::ImpersonatedServiceAccount => impersonated::Builder::new(key).build(),
            Kind::ExternalAccount => external_account::Builder::new(key).build(),
            Kind::ExternalAccountAuthorizedUser => {
                external_account_authorized_user::Builder::new(key).build()
            }
            Kind::MetadataServer => {
                mds::Builder::default().with_endpoint(format!("http://{}", self.origin)).build()
            }
        };
        built.map_err(|error| {
            Error::config(format!("credentials from {}: {}", self.origin, self.redact(&error)))
        })
    }

    /// The text of `message` without this source's secrets, which a server or parser may echo.
    pub(crate) fn redact(&self, message: &dyn fmt::Display) -> String {
        let keys = std::iter::successors(Some(&self.key), |key| key.get("source_credentials"));
        keys.flat_map(|key| {
            [key, &key["private_key"], &key["client_secret"], &key["refresh_token"]]
        })
        .filter_map(|secret| secret.as_str().filter(|text| !text.is_empty()))
        .flat_map(|secret| [secret.to_owned(), secret.escape_debug().to_string()])
        .fold(message.to_string(), |text, secret| text.replace(&secret, "[hidden]"))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.identity()).finish()
    }
}
