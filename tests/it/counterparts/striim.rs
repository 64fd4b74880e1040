use bucketline_testkit::{Attributes, Credentials, Fault, Kind, PROJECT, Rule, Server};

use crate::{
    harness::World,
    support::{
        KMS_KEY, QUICK, assert_error, await_reading, committed, hours_old, ids, listings, ndjson,
        numbered, wide,
    },
};

#[test]
fn the_audit_log_may_have_an_endpoint_of_its_own() {
    let (world, logging) = (World::new(), Server::start());
    world.put("gs://raw/in/a.json", "{}");
    let flags =
        format!("--discover audit-log --project {PROJECT} --logging-endpoint {}", logging.url());
    for _ in 0..2 {
        world.run(&format!("run gs://raw/in out --state st {flags}")).ok();
    }
    let asked = |server: &Server| !server.requests_of(Kind::ListLogEntries).is_empty();
    assert_eq!((asked(&logging), asked(&world.server)), (true, false));
}

#[test]
fn each_parser_reads_a_bucket_and_goes_on_at_its_offset() {
    let world = World::new();
    world.put("layout", "id: byte\n");
    world.put("t.json", ndjson(numbered(0..3)));
    ["parquet", "avro"].iter().for_each(|to| drop(world.run(&format!("run t.json t.{to}")).ok()));
    let each = |line: &str| String::from_iter(["0", "1", "2"].map(|id| line.replace('@', id)));
    let log = each("h - - [02/Feb/2025:01:02:03 +0000] \"GET / HTTP/1.1\" 200 @\n");
    let cases: [(&str, Vec<u8>, &str, &str); 9] = [
        ("apache", log.into(), "", "bytes"),
        ("avro", world.get("t.avro").unwrap(), "", "id"),
        ("binary", vec![0, 1, 2], "--binary-layout layout", "id"),
        ("csv", format!("id|a\n{}", each("@|x\n")).into(), "", "id"),
        ("text", each("event @\n").into(), r"--text-pattern (?<id>\d)", "id"),
        ("json", world.get("t.json").unwrap(), "", "id"),
        ("kv", each("id=@ a=x\n").into(), "", "id"),
        ("parquet", world.get("t.parquet").unwrap(), "", "id"),
        ("xml", format!("<r>{}</r>", each("<o><id>@</id></o>")).into(), "", "id"),
    ];
    for (format, bytes, flags, column) in cases {
        world.put(&format!("gs://raw/{format}/object"), bytes);
        let cat = format!("cat gs://raw/{format} --from {format} --state {format}-state {flags}");
        for (limit, expected) in [("--limit 1", &[0][..]), ("", &[1, 2]), ("", &[])] {
            let records = world.run(&format!("{cat} {limit}")).ok().records();
            assert_eq!(
                Vec::from_iter(records.iter().map(|it| &it[column])),
                Vec::from_iter(expected.iter().copied()),
                "{format}"
            );
        }
    }
}

#[test]
fn parquet_can_be_downloaded_first() {
    let (world, records) = (World::new(), wide(0..2600));
    world.put("t.json", ndjson(&records));
    world.run("run t.json gs://raw/in/t.parquet --compression none").ok();
    let cat = "cat gs://raw/in --fetch download --download-dir disk";
    assert_error(world.run(&format!("{cat} --download-limit 1MB")), 1, &["--download-limit"]);
    assert!(world.run(cat).ok().records() == records);
    assert_eq!(world.names("disk"), [""; 0]);
}

#[test]
fn each_poll_lists_all_and_fetches_only_what_is_new() {
    let world = World::new();
    let watch = world.command("cat gs://raw/in --state st --watch --poll 20ms").spawn();
    for (id, name) in [(0, "m"), (1, "a")] {
        world.put(&format!("gs://raw/in/{name}.json"), ndjson(numbered(id..id + 1)));
        await_reading(&world);
    }
    assert_eq!(ids(&watch.stop().ok().records()), [0, 1]);
    assert!(listings(&world).iter().all(|request| request.query("startOffset").is_none()));
    assert_eq!(world.server.requests_of(Kind::Download).len(), 2);
}

#[test]
fn one_key_opens_the_bucket_and_the_audit_log_whose_first_load_is_oldest_first() {
    let world = World::new();
    world.server.require_auth(true);
    world.server.enable_audit_log("raw");
    world.put("key.json", world.server.credentials(Credentials::ServiceAccount));
    let add = |id: u64, name, hours| {
        world.server.put_with("raw", name, ndjson(numbered(id..id + 1)), hours_old(hours));
    };
    let url = world.server.url();
    let run = format!(
        "run gs://raw/in out --state st --discover audit-log --project {PROJECT} \
         --endpoint {url} --logging-endpoint {url} --credentials key.json"
    );
    add(1, "in/a.json", 1);
    add(0, "in/b.json", 2);
    world.run(&run).ok();
    world.server.clear_requests();
    add(2, "in/0.json", 0);
    world.run(&run).ok();
    assert_eq!(ids(&committed(&world, "out")), [0, 1, 2]);
    assert!(listings(&world).is_empty());
    assert!(world.server.requests_of(Kind::ListLogEntries)[0].header("authorization").is_some());
}

#[test]
fn every_call_of_a_reader_is_retried_as_often_as_allowed_and_then_it_halts() {
    for kind in [Kind::Stat, Kind::List, Kind::Download, Kind::ListLogEntries] {
        let world = World::new();
        world.put("gs://raw/in/a.json", ndjson(numbered(0..1)));
        let cat = format!(
            "cat gs://raw/in --discover audit-log --project {PROJECT} {QUICK} --max-retries 2"
        );
        world.server.inject(Rule::on(kind).times(2), Fault::Reset);
        assert_eq!(world.run(&cat).ok().records(), numbered(0..1), "{kind:?}");
        world.server.inject(Rule::on(kind).always(), Fault::Reset);
        assert_error(world.run(&cat), 1, &[]);
    }
}

#[test]
fn an_object_under_a_kms_key_is_read_with_no_flag() {
    let world = World::new();
    let encrypted = Attributes::new().kms_key(KMS_KEY);
    world.server.put_with("raw", "in/a.json", ndjson(numbered(0..2)), encrypted);
    assert_eq!(world.run("cat gs://raw/in --state st").ok().records(), numbered(0..2));
}
