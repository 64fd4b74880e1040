//! Where secrets may be sent.

use std::net::IpAddr;

use bucketline_core::{Error, Result};
use hyper_util::client::proxy::matcher::Matcher;
use serde_json::Value;
use url::{Host, Url};

/// Whether `url` names this machine.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => IpAddr::from(address).to_canonical().is_loopback(),
        None => false,
    }
}

/// Whether a secret may be sent to `url`: over TLS, or within this machine.
pub fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

/// Refuses a credentials file that would send or fetch a secret in the clear.
pub(crate) fn check_urls(key: &Value, proxies: &Matcher) -> Result<()> {
    // A service account signs its own tokens, so it contacts none of its URLs.
    if key["type"] == "service_account" {
        return Ok(());
    }
    let fields = [
        "token_uri",
        "token_url",
        "service_account_impersonation_url",
        "credential_source/url",
        "credential_source/imdsv2_session_token_url",
    ];
    for field in fields {
        if let Some(text) = key.pointer(&format!("/{field}")).and_then(Value::as_str) {
            check_url(field, text, proxies)?;
        }
    }
    key.get("source_credentials").map_or(Ok(()), |inner| check_urls(inner, proxies))
}

fn check_url(field: &str, text: &str, proxies: &Matcher) -> Result<()> {
    let url = Url::parse(text).map_err(|_| Error::config(format!("{field} is not a URL")))?;
    // Other clouds hand out the token to exchange on a link-local address, without TLS.
    let is_instance_metadata = field.starts_with("credential_source")
        && match url.host() {
            Some(Host::Ipv4(address)) => address.is_link_local(),
            Some(Host::Ipv6(address)) => address.segments()[..2] == [0xfd00, 0xec2],
            _ => false,
        };
    if !is_confidential(&url) && !is_instance_metadata {
        return Err(Error::config(format!(
            "{field} must use https: credentials travel over plain HTTP only to loopback"
        )));
    }
    let is_proxied = url.as_str().parse().is_ok_and(|uri| proxies.intercept(&uri).is_some());
    if url.scheme() == "http" && is_proxied {
        return Err(Error::config(format!(
            "{field} would reach a proxy over plain HTTP; add {} to NO_PROXY",
            url.host_str().unwrap_or_default()
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_stay_off_plain_http() {
        let direct = Matcher::builder().build_lossy();
        let cases = [
            (json!({"token_uri": "https://example.test/token"}), true),
            (json!({"token_uri": "http://127.0.0.1:9/token"}), true),
            (json!({"token_url": "http://[::1]/token"}), true),
            (json!({"token_url": "http://LOCALHOST/token"}), true),
            (json!({"token_uri": "http://example.test/token"}), false),
            (json!({"token_uri": "http://127.0.0.1.example.test/"}), false),
            (json!({"token_uri": "http://localhost@example.test/"}), false),
            (json!({"token_url": "http://169.254.0.9/token"}), false),
            (json!({"service_account_impersonation_url": "http://example.test/"}), false),
            (json!({"source_credentials": {"token_uri": "http://example.test/"}}), false),
            (json!({"credential_source": {"url": "http://example.test/"}}), false),
            (json!({"credential_source": {"url": "http://169.254.0.9/token"}}), true),
        ];
        for (key, allowed) in cases {
            assert_eq!(check_urls(&key, &direct).is_ok(), allowed, "{key}");
        }
    }

    #[test]
    fn a_loopback_token_url_is_never_sent_through_a_proxy() {
        let key = json!({"token_uri": "http://127.0.0.1:9/token"});
        let proxy = || Matcher::builder().http("http://proxy.test");
        let error = check_urls(&key, &proxy().build_lossy()).unwrap_err();
        assert!(error.to_string().contains("add 127.0.0.1 to NO_PROXY"), "{error}");
        check_urls(&key, &proxy().no("127.0.0.1").build_lossy()).unwrap();
    }
}
