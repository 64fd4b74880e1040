//! The servers that tasks start for themselves.

use std::collections::HashSet;

use bucketline_testkit::{Attributes, Control, Object, Server};

use crate::serve::{BUCKET, FAULT_SEED};

const FAULT_RATE: f64 = 0.15;

/// A server with the empty bucket `lake`.
pub fn lake() -> Server {
    let server = Server::start();
    server.create_bucket(BUCKET);
    server
}

/// For the Python tests: a clean [`lake`], one that fails at random, and one whose caller may only
/// create objects. What lands in the last two shows in the first, to be read back.
pub struct TestServers {
    flaky: Server,
    create_only: Server,
    clean: Server,
}

impl TestServers {
    pub fn start() -> Self {
        let [clean, flaky, create_only] = [lake(), lake(), lake()];
        flaky.fail_randomly(FAULT_RATE, FAULT_SEED);
        create_only.allow_only(&["storage.objects.create"]);
        mirror(&flaky, Control::clone(&clean));
        mirror(&create_only, Control::clone(&clean));
        Self { flaky, create_only, clean }
    }

    pub fn environment(&self) -> impl Iterator<Item = (&str, String)> {
        let endpoints = [
            ("BUCKETLINE_TEST_ENDPOINT", self.clean.url().into()),
            ("BUCKETLINE_FLAKY_ENDPOINT", self.flaky.url().into()),
            ("BUCKETLINE_CREATE_ONLY_ENDPOINT", self.create_only.url().into()),
        ];
        endpoints.into_iter().chain(self.clean.environment())
    }
}

/// Repeats each change to an object of `origin` in `copy`, before the client hears of it.
fn mirror(origin: &Server, copy: Control) {
    let mut copied = HashSet::new();
    origin.after(move |request, origin| {
        let target = request.target.as_ref().map(|(_, name)| name);
        for name in target.into_iter().chain([&request.name]).filter(|_| request.is_mutation()) {
            if let Some(object) = origin.get(BUCKET, name) {
                copy.put_with(BUCKET, name, object.bytes(), attributes(&object));
                copied.insert(name.clone());
            } else if copied.remove(name) {
                copy.delete(BUCKET, name);
            }
        }
        None
    });
}

fn attributes(object: &Object) -> Attributes {
    let typed =
        object.content_type.iter().fold(Attributes::new(), |all, one| all.content_type(one));
    object.metadata.iter().fold(typed, |all, (key, value)| all.metadata(key, value))
}
