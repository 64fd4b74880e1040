use std::time::Duration;

use bucketline_testkit::Server;
use serde_json::{Value, json};

use crate::client::{Reply, post, server};

const SECOND: Duration = Duration::from_secs(1);

fn audited() -> Server {
    let server = server();
    server.freeze_clock("2026-01-01T00:00:00Z".parse().unwrap());
    server.enable_audit_log("b");
    server
}

fn list(server: &Server, mut request: Value) -> Reply {
    request["resourceNames"] = json!(["projects/test-project"]);
    post(server, "/v2/entries:list", request)
}

fn names(page: &Value) -> Vec<String> {
    let name = |entry: &Value| {
        let resource = entry["protoPayload"]["resourceName"].as_str().unwrap();
        resource.replace("projects/_/buckets/b/objects/", "")
    };
    page["entries"].as_array().into_iter().flatten().map(name).collect()
}

#[test]
fn filters_are_evaluated() {
    let server = audited();
    let odd = r#"a" OR \b"#;
    for name in ["in/1", "in2/2", odd] {
        server.put("b", name, "");
        server.advance_clock(SECOND);
    }
    server.delete("b", "in2/2");
    let cases: [(&str, &[&str]); 8] = [
        ("", &["in/1", "in2/2", odd, "in2/2"]),
        (r#"resource.type=gcs_bucket protoPayload.resourceName:"objects/in/""#, &["in/1"]),
        (r#"protoPayload.resourceName:"a\" OR \\b""#, &[odd]),
        (r#"timestamp>="2026-01-01T01:00:02+01:00""#, &[odd, "in2/2"]),
        (r#"timestamp > "2026-01-01T00:00:02Z" AND resource.labels.bucket_name="b""#, &["in2/2"]),
        (r#"NOT protoPayload.methodName=("storage.objects.create" OR "x")"#, &["in2/2"]),
        (r#"severity=INFO OR severity=ERROR AND protoPayload.resourceName:"/1""#, &["in/1"]),
        (r#"resource.labels.bucket_name="other""#, &[]),
    ];
    for (filter, expected) in cases {
        let reply = list(&server, json!({"filter": filter}));
        assert_eq!(
            (reply.status, names(&reply.json())),
            (200, Vec::from_iter(expected.iter().map(|n| n.to_string()))),
            "{filter}"
        );
    }
    let deep = "(".repeat(1000);
    for bad in
        ["bucket=b", "severity=", "severity=\"a", "timestamp>noon", "severity=a AND", ")", &deep]
    {
        assert_eq!(list(&server, json!({"filter": bad})).status, 400, "{bad}");
    }
}

#[test]
fn entries_arrive_late_and_pages_can_be_empty() {
    let server = audited();
    for (name, delay) in [("late", 30), ("1", 0), ("2", 0)] {
        server.delay_log_entries(delay * SECOND);
        server.put("b", name, "");
        server.advance_clock(SECOND);
    }
    assert_eq!(names(&list(&server, json!({"orderBy": "timestamp desc"})).json()), ["2", "1"]);
    server.advance_clock(30 * SECOND);
    server.empty_pages(true);
    let mut token = Value::Null;
    for expected in [&[][..], &["late", "1"], &[], &["2"]] {
        let page = list(&server, json!({"pageSize": 2, "pageToken": token})).json();
        assert_eq!(names(&page), expected);
        token = page["nextPageToken"].clone();
    }
    assert!(token.is_null());
}

#[test]
fn logging_allows_sixty_calls_a_minute() {
    let server = audited();
    assert_eq!((0..70).filter(|_| list(&server, json!({})).status == 429).count(), 10);
    server.advance_clock(60 * SECOND);
    assert_eq!(list(&server, json!({})).status, 200);
}

fn pull(server: &Server, subscription: &str) -> Vec<Value> {
    let reply = post(server, &format!("/v1/{subscription}:pull"), json!({"maxMessages": 10}));
    reply.json()["receivedMessages"].as_array().cloned().unwrap_or_default()
}

#[test]
fn a_message_comes_back_until_it_is_acknowledged() {
    let server = audited();
    let subscription = server.create_subscription("s", "b");
    let settle = |method: &str, body| post(&server, &format!("/v1/{subscription}:{method}"), body);
    server.put("b", "o", "");
    let first = pull(&server, &subscription).remove(0);
    settle("modifyAckDeadline", json!({"ackIds": [first["ackId"]], "ackDeadlineSeconds": 60}));
    server.advance_clock(59 * SECOND);
    assert!(pull(&server, &subscription).is_empty());
    server.advance_clock(SECOND);
    assert_eq!(pull(&server, &subscription)[0]["message"], first["message"]);
    assert_eq!(settle("acknowledge", json!({"ackIds": [first["ackId"]]})).status, 200);
    server.redeliver(&subscription);
    let last = pull(&server, &subscription).remove(0);
    assert_eq!(server.unacknowledged(&subscription), 1);
    settle("acknowledge", json!({"ackIds": [last["ackId"]]}));
    assert_eq!(server.unacknowledged(&subscription), 0);
}

#[test]
fn notifications_describe_each_change_and_can_be_doubled() {
    let server = server();
    let old = server.put("b", "o", "").generation.to_string();
    let subscription = server.create_subscription("s", "b");
    let new = server.put("b", "o", "").generation.to_string();
    server.duplicate_notifications(true);
    server.tag("b", "o", "k", "v");
    let messages = pull(&server, &subscription);
    let attribute = |key: &str| {
        Value::from_iter(messages.iter().map(|m| m["message"]["attributes"][key].clone()))
    };
    let updated = "OBJECT_METADATA_UPDATE";
    assert_eq!(
        attribute("eventType"),
        json!(["OBJECT_FINALIZE", "OBJECT_DELETE", updated, updated])
    );
    assert_eq!(attribute("objectGeneration"), json!([new, old, new, new]));
    assert_eq!(attribute("overwroteGeneration"), json!([old, null, null, null]));
    assert_ne!(messages[2]["message"]["messageId"], messages[3]["message"]["messageId"]);
}
