//! The one way in which tests start the binary: in a scratch folder, with every address on loopback.

mod process;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use bucketline_testkit::Server;
use serde_json::Value;
use tempfile::TempDir;

pub use self::process::{Invocation, Output, Process};

const PATH: &str = "/usr/bin:/bin";

/// A scratch folder, and a test server with the buckets `raw` and `lake`.
pub struct World {
    folder: TempDir,
    pub server: Server,
}

impl World {
    pub fn new() -> Self {
        let server = Server::start();
        server.create_bucket("raw");
        server.create_bucket("lake");
        Self { folder: tempfile::tempdir().unwrap(), server }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Stores `bytes` at a `gs://` URL or a path, as all locations below are.
    pub fn put(&self, location: &str, bytes: impl AsRef<[u8]>) {
        if let Some((bucket, name)) = split(location) {
            self.server.put(bucket, name, bytes);
        } else {
            let path = self.path(location);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
    }

    pub fn get(&self, location: &str) -> Option<Vec<u8>> {
        match split(location) {
            Some((bucket, name)) => {
                self.server.get(bucket, name).map(|object| object.bytes().to_vec())
            }
            None => fs::read(self.path(location)).ok(),
        }
    }

    pub fn text(&self, location: &str) -> String {
        String::from_utf8(self.get(location).unwrap_or_else(|| panic!("no {location}"))).unwrap()
    }

    /// The sorted names of all that lies below the folder `location`, hidden files too.
    pub fn names(&self, location: &str) -> Vec<String> {
        let folder = format!("{}/", location.trim_end_matches('/'));
        match split(&folder) {
            Some((bucket, prefix)) => {
                let all = self.server.names(bucket, prefix);
                all.iter().map(|name| name[prefix.len()..].to_owned()).collect()
            }
            None => files_below(&self.path(&folder)),
        }
    }

    /// The manifests of the destination `location`, in name order.
    pub fn manifests(&self, location: &str) -> Vec<Value> {
        let names =
            self.names(location).into_iter().filter(|name| name.ends_with("/_SUCCESS.json"));
        names
            .map(|name| serde_json::from_str(&self.text(&format!("{location}/{name}"))).unwrap())
            .collect()
    }

    /// The binary, with `args` split at spaces. Add any argument that has a space with `.arg`.
    pub fn command(&self, args: &str) -> Invocation {
        self.start(binary_folder().join("bucketline"), args)
    }

    /// A line for the shell, in which `bucketline` is the binary.
    pub fn shell(&self, line: &str) -> Invocation {
        let path = format!("{}:{PATH}", binary_folder().display());
        self.start("/bin/sh".into(), "-c").arg(line).env("PATH", path)
    }

    fn start(&self, program: PathBuf, args: &str) -> Invocation {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", PATH)
            .env("HOME", self.path("home"))
            .envs(self.server.environment())
            .args(args.split_whitespace());
        Invocation::new(command)
    }

    /// Runs the binary to its end.
    pub fn run(&self, args: &str) -> Output {
        self.command(args).run()
    }
}

fn binary_folder() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// The bucket and the name in a `gs://` URL.
pub fn split(location: &str) -> Option<(&str, &str)> {
    location.strip_prefix("gs://")?.split_once('/')
}

/// The sorted names of the files below `folder`, at any depth.
pub fn files_below(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() {
            names.extend(files_below(&entry.path()).iter().map(|rest| format!("{name}/{rest}")));
        } else {
            names.push(name);
        }
    }
    names.sort();
    names
}

/// Waits for `condition`, and fails the test if it takes absurdly long.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}
