use std::{ops::Deref, str::FromStr};

use bytes::Bytes;
use http::{HeaderMap, Method, Uri};
use serde::de::DeserializeOwned;

use super::{Outcome, Refusal, route};
use crate::{Fault, Kind, Request};

const SECRET_HEADERS: [&str; 3] =
    ["authorization", "x-goog-encryption-key", "x-goog-copy-source-encryption-key"];

/// A request with all that its handler needs.
pub(crate) struct Call {
    pub request: Request,
    pub body: Bytes,
    /// It came through the XML API.
    pub xml: bool,
    pub fault: Option<Fault>,
}

impl Call {
    pub fn new(method: Method, uri: Uri, mut headers: HeaderMap) -> Self {
        for name in SECRET_HEADERS {
            if let Some(value) = headers.get_mut(name) {
                value.set_sensitive(true);
            }
        }
        let request = Request {
            kind: Kind::Unsupported,
            bucket: String::new(),
            name: String::new(),
            target: None,
            method,
            uri,
            headers,
            body_size: 0,
            status: None,
            faulted: false,
            batched: false,
        };
        let mut call = Self { request, body: Bytes::new(), xml: false, fault: None };
        route::classify(&mut call);
        call
    }

    pub fn set_body(&mut self, body: Bytes) {
        self.request.body_size = body.len() as u64;
        self.body = body;
    }

    /// A query parameter, parsed.
    pub fn param<T: FromStr>(&self, name: &str) -> Outcome<Option<T>> {
        self.query(name).map(|text| parse(name, &text)).transpose()
    }

    /// A header, parsed.
    pub fn header_as<T: FromStr>(&self, name: &str) -> Outcome<Option<T>> {
        self.header(name).map(|text| parse(name, text)).transpose()
    }

    /// The JSON body. An empty body counts as `{}`.
    pub fn json<T: DeserializeOwned>(&self) -> Outcome<T> {
        let text: &[u8] = if self.body.is_empty() { b"{}" } else { &self.body };
        Ok(serde_json::from_slice(text)?)
    }
}

impl Deref for Call {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.request
    }
}

fn parse<T: FromStr>(name: &str, text: &str) -> Outcome<T> {
    text.parse().map_err(|_| Refusal::invalid(format!("Invalid value for {name}: '{text}'.")))
}
