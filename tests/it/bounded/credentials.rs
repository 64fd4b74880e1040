//! Every kind of credentials, tokens that run out, and secrets that stay secret.

use std::time::Duration;

use bucketline_testkit::{Credentials, Fault, Kind, PRINCIPAL, Request, Rule};
use serde_json::{Value, json};

use crate::harness::{Output, World};
use crate::support::*;

/// Parts of every key, token and session URL that the test server knows.
const SECRETS: [&str; 7] =
    ["PRIVATE KEY", "client-secret", "refresh-token", "subject-token", "ya29.", "eyJ", "upload_id"];

/// A server that demands a token, ten objects of one record, and `key.json`.
fn guarded(kind: Credentials) -> World {
    let world = World::new();
    world.server.require_auth(true);
    world.put("key.json", world.server.credentials(kind));
    for id in 0..10 {
        world.put(&format!("gs://raw/in/{id}.json"), ndjson(numbered(id..id + 1)));
    }
    world
}

/// Runs `args` with `key.json`, and checks that no secret is printed.
fn signed_in(world: &World, args: &str) -> Output {
    let endpoint = world.server.url();
    discreet(world.run(&format!("{args} --endpoint {endpoint} --credentials key.json {QUICK}")))
}

#[track_caller]
fn discreet(output: Output) -> Output {
    let text = format!("{}{}", output.stdout, output.stderr);
    assert!(!SECRETS.iter().any(|secret| text.contains(secret)), "{text}");
    output
}

#[test]
fn each_kind_works_from_a_file_and_inline_and_says_who_it_is() {
    let identities = [PRINCIPAL, "user", "workloadIdentityPools/pool", PRINCIPAL];
    for (kind, identity) in Credentials::ALL.into_iter().zip(identities) {
        let world = guarded(kind);
        signed_in(&world, "run gs://raw/in gs://lake/out --json").ok();
        assert_eq!(committed(&world, "gs://lake/out"), numbered(0..10));
        let manifest = world.manifests("gs://lake/out")[0].to_string();
        assert!(!SECRETS.iter().any(|secret| manifest.contains(secret)), "{manifest}");

        let check =
            world.command(&format!("check gs://lake --json --endpoint {}", world.server.url()));
        let report =
            discreet(check.env("BUCKETLINE_CREDENTIALS_JSON", world.text("key.json")).run())
                .ok()
                .json();
        assert!(report["identity"].as_str().unwrap().contains(identity), "{report}");
    }
}

#[test]
fn an_emulator_gets_no_credentials_that_were_not_meant_for_it() {
    let world = guarded(Credentials::AuthorizedUser);
    let endpoint = format!("--endpoint {}", world.server.url());
    for (flags, variable, value) in [
        (String::new(), "BUCKETLINE_CREDENTIALS_JSON", world.text("key.json")),
        (format!("{endpoint} --anonymous"), "BUCKETLINE_CREDENTIALS_JSON", world.text("key.json")),
        (endpoint, "GOOGLE_APPLICATION_CREDENTIALS", "key.json".into()),
    ] {
        let output = world.command(&format!("cat gs://raw/in {flags}")).env(variable, value).run();
        assert_error(output, 1, &["401"]);
    }
    for request in world.server.requests() {
        assert!(
            request.bucket == "raw" && request.header("authorization").is_none(),
            "{request:?}"
        );
    }
}

#[test]
fn a_key_that_the_emulator_does_not_get_is_pointed_out() {
    let world = guarded(Credentials::AuthorizedUser);
    world.run("ls gs://raw --credentials key.json").code(1).says("STORAGE_EMULATOR_HOST is set");
    assert!(!world.run("ls gs://raw").stderr.contains("warning"));
}

#[test]
fn tokens_that_expire_or_are_revoked_cost_no_record() {
    for kind in
        [Credentials::AuthorizedUser, Credentials::ExternalAccount, Credentials::Impersonated]
    {
        let world = guarded(kind);
        let mut pending = vec![Kind::List, Kind::Download, Kind::FinalizeUpload];
        world.server.before(move |request, server| {
            let step = pending.iter().position(|kind| *kind == request.kind)?;
            match pending.remove(step) {
                Kind::List => server.advance_clock(Duration::from_hours(2)),
                _ => server.revoke_tokens(),
            }
            None
        });
        signed_in(&world, "run gs://raw/in gs://lake/out").ok();
        assert_eq!(committed(&world, "gs://lake/out"), numbered(0..10), "{kind:?}");
        // One token to begin with, and one for each loss, however many requests met it.
        let source =
            if kind == Credentials::ExternalAccount { Kind::ExchangeToken } else { Kind::Token };
        assert_eq!(world.server.requests_of(source).len(), 4, "{kind:?}");
    }
}

#[test]
fn a_token_server_that_fails_or_repeats_a_dying_token_is_asked_again() {
    let world = guarded(Credentials::AuthorizedUser);
    world.server.set_token_lifetime(Duration::from_secs(1));
    world.server.issue_token();
    world.server.repeat_token(2);
    world.server.inject(Kind::Token, Fault::Status(503));
    world.server.inject(Kind::Download, Fault::Delay(Duration::from_millis(1200)));
    signed_in(&world, "run gs://raw/in gs://lake/out").ok();
    assert_eq!(committed(&world, "gs://lake/out"), numbered(0..10));
}

#[test]
fn a_federation_reads_its_subject_token_file_afresh_for_each_exchange() {
    let world = guarded(Credentials::ExternalAccount);
    let mut key: Value = world.text("key.json").parse().unwrap();
    key["credential_source"] = json!({"file": world.path("subject")});
    key["service_account_impersonation_url"] = json!(format!(
        "{}/v1/projects/-/serviceAccounts/{PRINCIPAL}:generateAccessToken",
        world.server.url()
    ));
    world.put("key.json", key.to_string());

    for (rotated, code) in [("an-unknown-subject-token", 1), ("testkit-subject-token", 0)] {
        world.put("subject", "testkit-subject-token");
        let mut file = Some(world.path("subject"));
        world.server.before(move |request, server| {
            std::fs::write(file.take_if(|_| request.kind == Kind::StartUpload)?, rotated).unwrap();
            server.revoke_tokens();
            None
        });
        signed_in(&world, "run gs://raw/in gs://lake/out").code(code);
    }
    assert_eq!(committed(&world, "gs://lake/out"), numbered(0..10));
}

#[test]
fn credentials_that_stay_bad_stop_the_run_with_nothing_committed() {
    for kind in Credentials::ALL {
        let world = guarded(kind);
        world.server.before(|request, server| {
            if request.kind == Kind::StartUpload {
                server.revoke_credentials();
            }
            None
        });
        let cause = if kind == Credentials::ServiceAccount { "401" } else { "cannot get a token" };
        assert_error(signed_in(&world, "run gs://raw/in gs://lake/out"), 1, &[cause]);
        assert_untouched(&world, "gs://lake/out");
    }
}

#[test]
fn a_failing_upload_does_not_show_its_session() {
    let world = guarded(Credentials::AuthorizedUser);
    world.put("t.json", ndjson(wide(0..200)));
    let in_session = |request: &Request| request.query("upload_id").is_some();
    world.server.inject(Rule::any().when(in_session).always(), Fault::Reset);
    let output = signed_in(&world, "run t.json gs://lake/out --chunk-size 256KiB --max-retries 2");
    assert_error(output, 1, &["gs://lake/out/t/"]);
}

#[test]
fn a_damaged_key_is_a_configuration_error_that_does_not_repeat_it() {
    let world = guarded(Credentials::ServiceAccount);
    let key = world.text("key.json");
    for damaged in [&key[..key.len() - 1], &key.replace("service_account", "robot")] {
        world.put("key.json", damaged);
        assert_error(signed_in(&world, "run gs://raw/in gs://lake/out"), 2, &["key.json"]);
    }
    let pasted =
        world.command(&format!("cat gs://raw/in --endpoint {} --credentials", world.server.url()));
    assert_error(discreet(pasted.arg(&key).run()), 2, &["BUCKETLINE_CREDENTIALS_JSON"]);
    assert_eq!(world.server.requests().len(), 0);
}
