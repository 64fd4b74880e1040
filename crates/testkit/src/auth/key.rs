//! The service account's key. It is generated on first use and lives only in this process.

use std::sync::LazyLock;

use aws_lc_rs::{
    encoding::AsDer,
    rsa::{KeyPair, KeySize},
    signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey},
};
use base64::prelude::*;
use jiff::Timestamp;
use serde_json::Value;

use crate::PRINCIPAL;

static KEY: LazyLock<KeyPair> =
    LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).expect("a new RSA key"));

pub(super) fn private_pem() -> String {
    let der = KEY.as_der().expect("a key in PKCS #8");
    // 48 bytes make a line of 64 characters.
    let lines: Vec<_> = der.as_ref().chunks(48).map(|line| BASE64_STANDARD.encode(line)).collect();
    let label = "PRIVATE KEY";
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

/// Whether the key signed this JWT and it is unexpired. The client dates it, so real time counts.
pub(super) fn accepts(jwt: &str) -> bool {
    verified_claims(jwt).is_some_and(|claims| {
        claims["iss"] == PRINCIPAL && claims["exp"].as_i64() > Some(Timestamp::now().as_second())
    })
}

fn verified_claims(jwt: &str) -> Option<Value> {
    let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok();
    let (signed, signature) = jwt.rsplit_once('.')?;
    let claims = serde_json::from_slice(&decode(signed.split_once('.')?.1)?).ok()?;
    let public_key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key());
    public_key.verify(signed.as_bytes(), &decode(signature)?).ok().map(|()| claims)
}
