//! Which server to use, and as whom: decided from the settings and the environment alone.

use bucketline_auth::{Source, is_confidential};
use bucketline_core::{Error, Result};
use secrecy::ExposeSecret;
use url::Url;

use crate::{Connection, Credentials, transport::plain_http_refusal};

const INLINE_KEY: &str = "BUCKETLINE_CREDENTIALS_JSON";
const EMULATOR: &str = "STORAGE_EMULATOR_HOST";

#[derive(Debug)]
pub(crate) struct Route {
    /// The server that stands in for Google's, with no trailing slash.
    pub endpoint: Option<String>,
    credentials: Credentials,
    /// What messages call inline credentials.
    origin: &'static str,
    /// A key was given, which the emulator does not get.
    withholds_key: bool,
}

/// The value of an environment variable, unless it is empty.
pub(crate) fn process_env(name: &str) -> Option<String> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    value.map(|value| value.to_string_lossy().into_owned())
}

impl Route {
    pub fn new(connection: &Connection, env: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let emulator = env(EMULATOR).filter(|_| connection.endpoint.is_none());
        let url = match (&connection.endpoint, &emulator) {
            (Some(text), _) => Some(parse_endpoint(text, "--endpoint")?),
            (_, Some(host)) => Some(parse_host(host, EMULATOR)?),
            (None, None) => None,
        };
        let is_plain = url.as_ref().is_some_and(|url| url.scheme() == "http");
        let withholds_key = emulator.is_some()
            && match connection.credentials {
                Credentials::Default => env(INLINE_KEY).is_some(),
                Credentials::File(_) | Credentials::Json(_) => true,
                Credentials::Anonymous => false,
            };
        let (credentials, origin) = match (&connection.credentials, env(INLINE_KEY)) {
            _ if emulator.is_some() => (Credentials::Anonymous, ""),
            (Credentials::Default, Some(json)) => (Credentials::Json(json.into()), INLINE_KEY),
            (Credentials::Default, None) if is_plain => (Credentials::Anonymous, ""),
            (given, _) => (given.clone(), "inline JSON"),
        };
        let has_secret = !matches!(credentials, Credentials::Anonymous)
            || connection.encryption_key_file.is_some();
        if has_secret && url.as_ref().is_some_and(|url| !is_confidential(url)) {
            return Err(plain_http_refusal());
        }
        let endpoint = url.map(|url| {
            url.as_str().trim_end_matches('/').trim_end_matches("/storage/v1").to_owned()
        });
        Ok(Self { endpoint, credentials, origin, withholds_key })
    }

    /// The server of the API called `name`: the one `given`, else its emulator, else a test server
    /// that stands in for storage, else Google's.
    pub fn service(
        &self,
        name: &str,
        given: Option<&str>,
        env: impl Fn(&str) -> Option<String>,
    ) -> Result<String> {
        let variable = format!("{}_EMULATOR_HOST", name.to_ascii_uppercase());
        let is_test_server = |endpoint: &&String| {
            endpoint.starts_with("http:") || matches!(self.credentials, Credentials::Anonymous)
        };
        let url = match (given, env(&variable), self.endpoint.as_ref().filter(is_test_server)) {
            (Some(text), ..) => parse_endpoint(text, &format!("--{name}-endpoint"))?,
            (_, Some(host), _) => parse_host(&host, &variable)?,
            (.., Some(endpoint)) => return Ok(endpoint.clone()),
            _ => return Ok(format!("https://{name}.googleapis.com")),
        };
        let endpoint = url.as_str().trim_end_matches('/');
        tracing::info!("using the {name} endpoint {endpoint}");
        Ok(endpoint.into())
    }

    /// Reads the credentials, if there are to be any.
    pub fn source(&self) -> Result<Option<Source>> {
        if self.withholds_key {
            tracing::warn!(
                "the credentials are not used, because {EMULATOR} is set: unset it, or name the \
                 server with --endpoint"
            );
        }
        match &self.credentials {
            Credentials::Default => Source::find(process_env).map(Some),
            Credentials::File(path) => Source::from_file(path).map(Some),
            Credentials::Json(json) => {
                Source::from_json(json.expose_secret(), self.origin).map(Some)
            }
            Credentials::Anonymous => Ok(None),
        }
    }
}

/// An emulator's variable holds a URL, or only a host and port.
fn parse_host(text: &str, variable: &str) -> Result<Url> {
    let scheme = if text.contains("://") { "" } else { "http://" };
    parse_endpoint(&format!("{scheme}{text}"), variable)
}

fn parse_endpoint(text: &str, setting: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().or(url.query()).or(url.fragment()).is_none()
    });
    url.ok_or_else(|| {
        Error::config(format!(
            "{setting} must be a URL such as http://127.0.0.1:4443, with no password or query"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The endpoint and the kind of credentials, or the start of the error.
    fn decide(endpoint: Option<&str>, given: &str, env: &[(&str, &str)]) -> String {
        let connection = Connection {
            endpoint: endpoint.map(str::to_owned),
            credentials: match given {
                "file" => Credentials::File("key.json".into()),
                "anonymous" => Credentials::Anonymous,
                _ => Credentials::Default,
            },
            encryption_key_file: (given == "aes").then(|| "aes.key".into()),
            ..Connection::default()
        };
        let env = |name: &str| env.iter().find(|(key, _)| *key == name).map(|(_, v)| v.to_string());
        match Route::new(&connection, env) {
            Ok(route) => format!("{} {:?}", route.endpoint.unwrap_or_default(), route.credentials),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn the_endpoint_decides_whether_credentials_are_sent() {
        let inline = &[(INLINE_KEY, "{}")][..];
        let emulator = &[(EMULATOR, "gcs.test:4443"), (INLINE_KEY, "{}")][..];
        let refused = "credentials and encryption keys travel";
        let cases = [
            (None, "", &[][..], " Default"),
            (None, "", inline, " Json"),
            (None, "file", inline, " File"),
            (None, "anonymous", inline, " Anonymous"),
            (None, "file", emulator, "http://gcs.test:4443 Anonymous"),
            (None, "aes", emulator, refused),
            (Some("https://gcs.test/storage/v1/"), "", emulator, "https://gcs.test Json"),
            (Some("https://gcs.test"), "", &[], "https://gcs.test Default"),
            (Some("http://gcs.test"), "", &[], "http://gcs.test Anonymous"),
            (Some("http://gcs.test"), "", inline, refused),
            (Some("http://gcs.test"), "file", &[], refused),
            (Some("http://gcs.test"), "aes", &[], refused),
            (Some("http://localhost:9"), "file", &[], "http://localhost:9 File"),
            (Some("gcs.test:9"), "", &[], "--endpoint must be"),
            (Some("https://me:secret@gcs.test"), "", &[], "--endpoint must be"),
        ];
        for (endpoint, given, env, expected) in cases {
            let decided = decide(endpoint, given, env);
            assert!(decided.starts_with(expected), "{endpoint:?} {given} {env:?}: {decided}");
        }
    }
}
