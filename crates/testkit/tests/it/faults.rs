use std::{collections::BTreeSet, io::Read, net::TcpStream, time::Duration};

use bucketline_testkit::{Fault, Kind, Rule, Server};

use crate::client::{call, open, send, server};

#[test]
fn a_failed_write_may_or_may_not_have_landed() {
    let cases = [
        (Fault::Status(503), 503, false),
        (Fault::StatusAfterApplying(503), 503, true),
        (Fault::Reset, 0, false),
        (Fault::ResetMidBody(2), 0, false),
        (Fault::LoseReply, 0, true),
        (Fault::Delay(Duration::from_millis(1)), 200, true),
    ];
    for (fault, status, landed) in cases {
        let server = server();
        server.inject(Kind::Upload, fault.clone());
        assert_eq!(send(&server, "PUT /b/o", &[], "data").status, status, "{fault:?}");
        assert_eq!(server.get("b", "o").is_some(), landed, "{fault:?}");
        assert!(server.requests()[0].faulted);
    }
}

#[test]
fn downloads_break_at_the_chosen_byte() {
    let server = server();
    server.put("b", "o", "0123456789");
    let cases = [
        (Fault::CutDownload(0), 206, ""),
        (Fault::CutDownload(3), 206, "234"),
        (Fault::FlipByte(1), 206, "22456789"),
        (Fault::IgnoreRange, 200, "0123456789"),
    ];
    for (fault, status, text) in cases {
        server.inject(Kind::Download, fault);
        let reply = send(&server, "GET /b/o", &["Range: bytes=2-"], "");
        assert_eq!((reply.status, reply.text()), (status, text));
    }
}

#[test]
fn a_cut_is_exact_beyond_the_socket_buffers_and_under_a_bandwidth_cap() {
    let server = server();
    server.put("b", "o", vec![7; 32 << 20]);
    for bandwidth in [0, 1 << 29] {
        server.set_bandwidth(bandwidth);
        server.inject(Kind::Download, Fault::CutDownload(20_000_001));
        assert_eq!(call(&server, "GET /b/o").body.len(), 20_000_001);
    }
}

#[test]
fn a_stalled_download_stays_open() {
    let server = server();
    server.put("b", "o", "sent@withheld");
    server.inject(Kind::Download, Fault::StallDownload(5));
    let mut stream = open(&server, "GET /b/o", &[], b"");
    let mut byte = [0];
    while &byte != b"@" {
        stream.read_exact(&mut byte).unwrap();
    }
    stream.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
    assert!(stream.read(&mut byte).is_err());
}

#[test]
fn rules_count_only_the_requests_that_they_match() {
    let server = server();
    server.inject(Rule::mutations().name_contains("hot").skip(1).times(2), Fault::Status(429));
    let requests =
        ["PUT /b/hot", "PUT /b/cold", "GET /b/hot", "PUT /b/hot", "PUT /b/hot", "PUT /b/hot"];
    assert_eq!(requests.map(|r| call(&server, r).status), [200, 200, 200, 429, 429, 200]);
}

#[test]
fn random_faults_follow_their_seed() {
    let statuses = |seed| {
        let server = server();
        server.fail_randomly(0.5, seed);
        (0..60).map(|_| call(&server, "PUT /b/o").status).collect::<Vec<_>>()
    };
    assert_eq!(statuses(1), statuses(1));
    assert_ne!(statuses(1), statuses(2));
    assert_eq!(BTreeSet::from_iter(statuses(1)), [0, 200, 408, 429, 503].into());
}

#[test]
fn a_held_request_lands_after_its_client_has_gone() {
    let server = server();
    let gate = server.hold(Kind::Upload);
    let client = open(&server, "PUT /b/o", &[], b"late");
    gate.wait_for_request();
    drop(client);
    send(&server, "PUT /b/o", &[], "early");
    assert_eq!(server.get("b", "o").unwrap().text(), "early");
    gate.release();
    assert_eq!(server.get("b", "o").unwrap().text(), "late");
}

#[test]
fn hooks_can_change_the_world_and_choose_faults() {
    let server = server();
    server.before(|request, server| {
        server.put(&request.bucket, &request.name, "just in time");
        None
    });
    assert_eq!(call(&server, "GET /b/o").text(), "just in time");
    server.after(|request, _| (request.status == Some(204)).then_some(Fault::Status(503)));
    assert_eq!(call(&server, "DELETE /b/o").status, 503);
    assert!(server.get("b", "o").is_none());
}

#[test]
#[should_panic(expected = "a hook failed")]
fn a_panic_in_a_hook_fails_the_test() {
    let server = server();
    server.before(|_, _| panic!("unexpected request"));
    call(&server, "GET /b/o");
}

#[tokio::test]
async fn a_dropped_server_closes_its_connections_even_in_async_code() {
    let server = server();
    let gate = server.hold(Rule::any());
    let mut client: TcpStream = open(&server, "GET /b/o", &[], b"");
    gate.wait_for_request();
    assert!(Server::start_on(server.address().port()).is_err());
    drop(server);
    assert_eq!(client.read(&mut [0]).unwrap(), 0);
}
