use std::{collections::BTreeSet, io::Write, time::Duration};

use bucketline_testkit::{Attributes, Server};
use serde_json::{Value, json};

use crate::client::{call, post, send, server};

const OBJECTS: &str = "/storage/v1/b/b/o";

#[test]
fn both_apis_share_one_state() {
    let server = server();
    let headers = ["x-goog-if-generation-match: 0", "x-goog-meta-city: Zürich"];
    assert_eq!(send(&server, "PUT /%62/d%2Fa%2Etxt", &headers, "hello").status, 200);
    assert_eq!(send(&server, "PUT /b/d/a.txt", &headers, "again").status, 412);
    assert_eq!(call(&server, &format!("GET {OBJECTS}/d%2Fa.txt?alt=media")).text(), "hello");
    let head = call(&server, "HEAD /b/d/a.txt");
    assert_eq!((head.header("content-length"), head.text()), (Some("5"), ""));
    assert_eq!(head.header("x-goog-meta-city"), Some("Zürich"));
    assert!(head.header("last-modified").unwrap().ends_with(" GMT"));

    send(&server, "POST /upload/storage/v1/b/b/o?uploadType=media&name=d%2Fa.txt", &[], "world");
    let part = send(&server, "GET /b/d/a.txt", &["Range: bytes=1-99"], "");
    assert_eq!((part.status, part.text()), (206, "orld"));
    assert_eq!(part.header("content-range"), Some("bytes 1-4/5"));
    let old = head.header("x-goog-generation").unwrap();
    assert_eq!(call(&server, &format!("GET /b/d/a.txt?generation={old}")).status, 404);
    let old_etag = format!("If-Match: {}", head.header("etag").unwrap());
    assert_eq!(send(&server, "GET /b/d/a.txt", &[&old_etag], "").status, 412);
}

#[test]
fn transcoding_drops_the_length_and_ignores_the_range() {
    let server = server();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(b"plain text").unwrap();
    let stored = gzip.finish().unwrap();
    server.put_with("b", "o", stored.clone(), Attributes::new().content_encoding("gzip"));

    let plain = send(&server, "GET /b/o", &["Range: bytes=0-1"], "");
    assert!(plain.status == 200 && plain.text().contains("plain text"));
    assert_eq!((plain.header("content-length"), plain.header("content-encoding")), (None, None));
    let raw = send(&server, "GET /b/o", &["Range: bytes=0-1", "Accept-Encoding: gzip"], "");
    assert_eq!((raw.status, &raw.body[..]), (206, &stored[..2]));
}

#[test]
fn generations_are_unique_and_do_not_increase() {
    let server = server();
    let generations: Vec<_> = (0..100).map(|_| server.put("b", "o", "").generation).collect();
    assert!(!generations[..4].is_sorted());
    assert_eq!(BTreeSet::from_iter(generations).len(), 100);
}

/// The objects and folders on each page of a listing.
fn pages(server: &Server, query: &str) -> Value {
    let (mut pages, mut token) = (Vec::new(), Some(String::new()));
    while let Some(current) = token {
        let current: String = url::form_urlencoded::byte_serialize(current.as_bytes()).collect();
        let page = call(server, &format!("GET {OBJECTS}?{query}&pageToken={current}")).json();
        let all = |key: &str| page[key].as_array().cloned().unwrap_or_default();
        let names = all("items").into_iter().map(|item| item["name"].clone());
        pages.push(Value::from_iter(names.chain(all("prefixes"))));
        token = page["nextPageToken"].as_str().map(String::from);
    }
    pages.into()
}

#[test]
fn pages_can_be_short_or_empty() {
    let server = server();
    for name in ["a", "d/1", "d/2", "e", "f"] {
        server.put("b", name, "");
    }
    server.short_pages(2);
    assert_eq!(pages(&server, "delimiter=/"), json!([["a", "d/"], ["e", "f"]]));
    server.empty_pages(true);
    assert_eq!(pages(&server, "startOffset=d/2"), json!([[], ["d/2", "e"], [], ["f"]]));
}

#[test]
fn a_page_holds_a_thousand_objects_at_most() {
    let server = server();
    for index in 0..1001 {
        server.put("b", &format!("{index:04}"), "");
    }
    assert_eq!(pages(&server, "maxResults=5000")[1], json!(["1000"]));
}

#[test]
fn a_rewrite_follows_tokens_and_a_body_replaces_the_metadata() {
    let server = server();
    server.put_with("b", "from", "12345", Attributes::new().metadata("k", "v"));
    server.set_rewrite_step(3);
    let (path, body) =
        (format!("{OBJECTS}/from/rewriteTo/b/b/o/to"), json!({"storageClass": "ARCHIVE"}));
    let first = post(&server, &path, body.clone()).json();
    assert!(first["done"] == false && server.get("b", "to").is_none());

    let token = first["rewriteToken"].as_str().unwrap();
    let unescaped = format!("{path}?rewriteToken={token}");
    assert_eq!(post(&server, &unescaped, body.clone()).status, 400);
    let next = unescaped.replace('+', "%2B");
    assert_eq!(post(&server, &next, body.clone()).json()["done"], true);
    let copy = server.get("b", "to").unwrap();
    assert_eq!((copy.text().as_str(), copy.storage_class.as_str()), ("12345", "ARCHIVE"));
    assert!(copy.metadata.is_empty());
    server.advance_clock(Duration::from_secs(7 * 24 * 3600));
    assert_eq!(post(&server, &next, body).status, 410);
}

#[test]
fn a_move_checks_both_ends() {
    let server = server();
    let generation = server.put("b", "from", "ours").generation;
    server.put("b", "taken", "theirs");
    let move_to =
        |rest: &str| call(&server, &format!("POST {OBJECTS}/from/moveTo/o/{rest}")).status;
    assert_eq!(move_to("taken?ifGenerationMatch=0"), 412);
    assert_eq!(move_to("to?ifSourceGenerationMatch=1"), 412);
    assert_eq!(
        move_to(&format!("to?ifGenerationMatch=0&ifSourceGenerationMatch={generation}")),
        200
    );
    assert_eq!(server.names("b", ""), ["taken", "to"]);
}

#[test]
fn a_name_takes_one_write_a_second() {
    let server = server();
    server.freeze_clock(server.now());
    server.throttle_writes(true);
    let put = |name| call(&server, &format!("PUT /b/{name}")).status;
    assert_eq!([put("o"), put("o"), put("other")], [200, 429, 200]);
    server.advance_clock(Duration::from_secs(1));
    assert_eq!(put("o"), 200);
}

#[test]
fn permissions_are_checked_per_operation_and_prefix() {
    let server = server();
    server.put("b", "in/o", "");
    server.allow_only(&["storage.objects.create"]);
    server.allow_under("*", "b", "in/");
    let cases = [
        ("PUT /b/out/o", None),
        ("PUT /b/out/o", Some("storage.objects.delete")),
        ("GET /b/out/o", Some("storage.objects.get")),
        ("PATCH /storage/v1/b/b/o/out%2Fo", Some("storage.objects.update")),
        ("GET /b/in/o", None),
        ("GET /storage/v1/b/b/o?prefix=in/", Some("storage.objects.list")),
        ("GET /storage/v1/b/b", Some("storage.buckets.get")),
    ];
    for (request, missing) in cases {
        let reply = call(&server, request);
        assert_eq!(reply.status, missing.map_or(200, |_| 403), "{request}");
        assert!(
            missing.is_none_or(|p| reply.text().contains(&format!("does not have {p} access")))
        );
    }
    let query = "permissions=storage.objects.get&permissions=storage.objects.create";
    let held = call(&server, &format!("GET /storage/v1/b/b/iam/testPermissions?{query}")).json();
    assert_eq!(held["permissions"], json!(["storage.objects.create"]));
}

#[test]
fn bad_requests_are_refused() {
    let server = server();
    let too_much = json!({"name": "o", "metadata": {"k": "v".repeat(8192)}}).to_string();
    let start = "POST /upload/storage/v1/b/b/o?uploadType=resumable";
    let cases = [
        (start, too_much.as_str(), 400),
        (start, r#"{"name": "o", "metadata": {"k": 1}}"#, 400),
        (start, r#"{"name": "o", "storageClass": "nearline"}"#, 400),
        (start, r#"{"name": "o", "kmsKeyName": "key"}"#, 400),
        (start, "{}", 400),
        (start, "{", 400),
        ("POST /upload/storage/v1/b/b/o?uploadType=multipart", "--", 400),
        ("GET /storage/v1/b/b/o?pageToken=x", "", 400),
        ("GET /storage/v1/b/b/o/o?generation=x", "", 400),
        ("GET /storage/v1/b/missing/o", "", 404),
        ("POST /storage/v1/b/b/o/o/compose", "", 501),
    ];
    for (request, body, status) in cases {
        assert_eq!(send(&server, request, &[], body).status, status, "{request} {body:.50}");
    }
}
