//! Checks that each crate can be taken by itself.

use std::fs;

use anyhow::{Result, ensure};

use crate::{
    tools::{cargo_alone, output, run},
    workspace::{Package, Workspace},
};

const PARTS: &str = "core auth store layout manifest checkpoint schema decode encode reader spool \
                     sink executor pipeline";

/// Each crate, and the others that it may use outside its tests.
const MAY_USE: [(&str, &str); 17] = [
    ("core", ""),
    ("auth", "core"),
    ("store", "core auth"),
    ("layout", "core"),
    ("manifest", "core store layout"),
    ("checkpoint", "core store"),
    ("schema", "core"),
    ("decode", "core schema"),
    ("encode", "core schema"),
    ("reader", "core store layout manifest schema decode"),
    ("spool", "core"),
    ("sink", "core store layout manifest schema encode"),
    ("executor", "core store layout"),
    ("pipeline", PARTS),
    ("bucketline", PARTS),
    ("cli", "bucketline"),
    ("testkit", ""),
];

/// Builds, and how the names start of the crates that each must not compile.
const MUST_NOT_COMPILE: [(&str, &str); 9] = [
    ("bucketline-core", "arrow tokio"),
    ("bucketline-layout", "arrow tokio"),
    ("bucketline-schema", "tokio"),
    ("bucketline-decode", "tokio"),
    ("bucketline-encode", "tokio"),
    ("bucketline-executor", "arrow parquet"),
    ("bucketline --no-default-features --features executor,gcs", "arrow parquet"),
    ("bucketline-sink --no-default-features --features gcs", "parquet"),
    ("bucketline --no-default-features --features sink,gcs", "parquet"),
];

#[derive(clap::Args)]
pub struct Crates {
    /// Checks only what needs no compiler.
    #[arg(long)]
    no_build: bool,
}

/// Goes on after a fault, and lists them all.
pub fn check(options: &Crates) -> Result<()> {
    let packages = Workspace::read()?.packages;
    let mut faults = Vec::new();
    for package in &packages {
        let faults_of = dependency_faults(package).into_iter().chain(page_faults(package));
        faults.extend(faults_of.map(|fault| format!("{} {fault}", package.name)));
    }
    for (build, unwanted) in MUST_NOT_COMPILE {
        let tree = output(&mut cargo_alone(&format!("tree -e no-dev --prefix none -p {build}")))?;
        let found = unwanted.split(' ').filter(|name| tree.lines().any(|it| it.starts_with(name)));
        faults.extend(found.map(|name| format!("{build} compiles {name}")));
    }
    for build in packages.iter().filter(|_| !options.no_build).flat_map(builds) {
        let outcome = run(&mut cargo_alone(&format!("check --quiet -p {build}")));
        faults.extend(outcome.err().map(|_| format!("{build} does not build")));
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    eprintln!("All {} crates keep the rules.", packages.len());
    Ok(())
}

fn short(name: &str) -> &str {
    name.trim_start_matches("bucketline-")
}

fn dependency_faults(package: &Package) -> Vec<String> {
    let Some((_, allowed)) = MAY_USE.iter().find(|(name, _)| *name == short(&package.name)) else {
        return vec![format!("is not in the table in {}", file!())];
    };
    let used = package.dependencies.iter().filter(|it| it.kind.as_deref() != Some("dev"));
    let ours = used.map(|it| &it.name).filter(|name| name.starts_with("bucketline"));
    let forbidden = ours.filter(|name| !allowed.split(' ').any(|it| it == short(name)));
    forbidden.map(|name| format!("must not use {name}")).collect()
}

fn page_faults(package: &Package) -> Vec<String> {
    let path = |name| package.manifest_path.with_file_name(name);
    let read = |name| fs::read_to_string(path("src").join(name));
    let source = read("lib.rs").or_else(|_| read("main.rs")).unwrap_or_default();
    let mut page = source.lines().take_while(|line| line.starts_with("//!"));
    let rules = [
        (page.any(|line| line.contains("```")), "has no front page with an example"),
        (fs::read_dir(path("examples")).is_ok_and(|it| it.count() > 0), "has nothing in examples/"),
        (path("LICENSE-MIT").exists() && path("LICENSE-APACHE").exists(), "lacks a licence file"),
    ];
    rules.iter().filter(|(holds, _)| !holds).map(|(_, fault)| (*fault).into()).collect()
}

/// The crate with its default features, with none, and with each alone.
fn builds(Package { name, features, .. }: &Package) -> Vec<String> {
    let bare = format!("{name} --no-default-features");
    let each = features.keys().filter(|feature| *feature != "default");
    let mut builds = vec![name.clone()];
    builds.extend(features.contains_key("default").then(|| bare.clone()));
    builds.extend(each.map(|feature| format!("{bare} --features {feature}")));
    builds
}
