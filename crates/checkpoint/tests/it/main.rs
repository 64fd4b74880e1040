//! Checkpoints in a folder and in a bucket of the test server.

use std::{collections::BTreeMap, time::Duration};

use bucketline_checkpoint::{Checkpoint, Claim, Place, Snapshot};
use bucketline_core::ErrorKind;
use bucketline_store::{Connection, Connector, Credentials};
use bucketline_testkit::{Fault, Kind, Rule, Server};
use tempfile::TempDir;

type Counter = Checkpoint<u64>;

fn claim() -> Claim {
    Claim { purpose: "count".into(), lease: Duration::from_secs(2) }
}

fn folder() -> (TempDir, Place) {
    let folder = tempfile::tempdir().unwrap();
    let place = Place::open(folder.path().to_str().unwrap()).unwrap();
    (folder, place)
}

fn bucket(max_retries: u32) -> (Server, Place) {
    let server = Server::start();
    server.create_bucket("state");
    let connection = Connection {
        endpoint: Some(server.url().into()),
        credentials: Credentials::Anonymous,
        max_retries,
        ..Connection::default()
    };
    let place = Connector::new(connection).unwrap().open(&"gs://state/job".parse().unwrap());
    (server, place.unwrap())
}

async fn refusal(place: &Place, claim: &Claim) -> ErrorKind {
    Counter::acquire(place, claim).await.unwrap_err().kind()
}

async fn saved(place: &Place) -> Option<u64> {
    Snapshot::read(place).await.unwrap().unwrap().payload
}

fn head_writes() -> Rule {
    Rule::on(Kind::Upload).name_contains("_head")
}

#[tokio::test]
async fn a_live_owner_keeps_others_out() {
    let ((_folder, local), (_server, remote)) = (folder(), bucket(3));
    for place in [local, remote] {
        let (mut owner, _) = Counter::acquire(&place, &claim()).await.unwrap();
        assert_eq!(refusal(&place, &claim()).await, ErrorKind::Busy);
        assert_eq!(Counter::reset(&place).await.unwrap_err().kind(), ErrorKind::Busy);
        owner.save(&1).await.unwrap();
        assert_eq!(saved(&place).await, Some(1));
    }
}

#[tokio::test]
async fn a_paused_owner_is_fenced_and_deletes_nothing() {
    let (server, place) = bucket(3);
    let (mut old, _) = Counter::acquire(&place, &claim()).await.unwrap();
    old.save(&1).await.unwrap();
    let gate = server.hold(head_writes());
    let late = tokio::spawn(async move { old.save(&2).await });
    while gate.held() == 0 && !late.is_finished() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let (mut new, payload) = Counter::acquire(&place, &claim()).await.unwrap();
    assert_eq!((payload, new.epoch()), (Some(1), 2));
    new.save(&3).await.unwrap();
    gate.release();
    assert_eq!(late.await.unwrap().unwrap_err().kind(), ErrorKind::Busy);
    assert_eq!(saved(&place).await, Some(3));
}

#[tokio::test]
async fn a_save_that_seemed_to_fail_does_not_lock_its_owner_out() {
    let (server, place) = bucket(0);
    let (mut owner, _) = Counter::acquire(&place, &Claim::new("count")).await.unwrap();
    server.inject(head_writes(), Fault::LoseReply);
    assert_eq!(owner.save(&1).await.unwrap_err().kind(), ErrorKind::Unavailable);
    owner.save_and_release(&2).await.unwrap();
    assert_eq!(saved(&place).await, Some(2));
}

#[tokio::test]
async fn the_head_is_written_at_most_once_a_second() {
    let (server, place) = bucket(0);
    server.throttle_writes(true);
    let (mut owner, _) = Counter::acquire(&place, &claim()).await.unwrap();
    owner.save(&1).await.unwrap();
    owner.release().await.unwrap();
    assert_eq!(Counter::acquire(&place, &claim()).await.unwrap().1, Some(1));
    assert!(server.requests().iter().all(|request| request.status != Some(429)));
}

#[tokio::test]
async fn damaged_or_foreign_state_is_refused_until_it_is_reset() {
    let damages: [(&str, Option<&[u8]>); 4] = [
        ("_head.json", Some(b"{}")),
        ("_head.json", None),
        ("_parts/1-1", Some(b"x")),
        ("_parts/1-1", None),
    ];
    for (name, bytes) in damages {
        let (folder, place) = folder();
        let (owner, _) = Counter::acquire(&place, &claim()).await.unwrap();
        owner.save_and_release(&1).await.unwrap();
        assert_eq!(refusal(&place, &Claim::new("another job")).await, ErrorKind::Config);
        let path = folder.path().join(name);
        bytes
            .map_or_else(|| std::fs::remove_file(&path), |bytes| std::fs::write(&path, bytes))
            .unwrap();
        assert_eq!(refusal(&place, &claim()).await, ErrorKind::Corrupt, "{name}");
        Counter::reset(&place).await.unwrap();
        let (owner, payload) = Counter::acquire(&place, &Claim::new("another job")).await.unwrap();
        assert_eq!((payload, owner.epoch()), (None, 3), "{name}");
    }
}

#[tokio::test]
async fn the_ledger_is_a_map_across_saves_and_restarts() {
    let (folder, place) = folder();
    let mut random = fastrand::Rng::with_seed(7);
    let mut model = BTreeMap::new();
    for (round, count) in [8000, 1, 3000, 700, 700, 1].into_iter().enumerate() {
        let (mut owner, _) = Counter::acquire(&place, &claim()).await.unwrap();
        for _ in 0..count {
            let key = format!("{:05}/{}", random.u32(..20_000), "x".repeat(400));
            owner.ledger().insert(&key, &round);
            model.insert(key, round);
        }
        owner.save(&0).await.unwrap();
        owner.ledger().insert("never saved", &0);
    }
    let ledger = Snapshot::<u64>::read(&place).await.unwrap().unwrap().ledger;
    for (key, value) in &model {
        assert_eq!(ledger.get(key).await.unwrap(), Some(*value));
    }
    assert_eq!(ledger.get::<u8>("never saved").await.unwrap(), None);
    assert_eq!(ledger.count().await.unwrap(), model.len() as u64);
    let parts = std::fs::read_dir(folder.path().join("_parts")).unwrap().count();
    assert!((4..=9).contains(&parts), "{parts} parts");
}

#[tokio::test]
async fn the_parts_are_pinned() {
    let (folder, place) = folder();
    let (owner, _) = Counter::acquire(&place, &claim()).await.unwrap();
    let long = "v".repeat(300_000);
    owner.ledger().insert("a", &long);
    owner.save_and_release(&1).await.unwrap();
    let (owner, _) = Counter::acquire(&place, &claim()).await.unwrap();
    owner.ledger().insert("b", &true);
    owner.save_and_release(&2).await.unwrap();
    let part = |name: &str| {
        let file = std::fs::File::open(folder.path().join("_parts").join(name)).unwrap();
        String::from_utf8(zstd::decode_all(file).unwrap()).unwrap()
    };
    assert_eq!(part("1-1"), format!(r#"{{"a":"{long}"}}"#));
    assert_eq!(
        part("2-1"),
        r#"{"payload":2,"ledger":{"pages":[{"first":"a","part":"1-1"}],"recent":{"b":true}}}"#
    );
}
