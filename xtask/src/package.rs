//! Packages the crates, and uses them as someone without the checkout would.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};

use crate::{
    test_servers::lake,
    tools::{cargo_alone, command, output, run},
    workspace::{Package, Workspace},
};

const ORDERS: &str = "id,zip,total\n1,00412,9.5\n2,10115,12.25\n";
const RECORDS: &str =
    "{\"id\":1,\"zip\":\"00412\",\"total\":9.5}\n{\"id\":2,\"zip\":\"10115\",\"total\":12.25}\n";

/// Works in a new folder each time, as cargo takes a packaged version for one that it has seen.
pub fn check() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let outside = Outside { workspace: Workspace::read()?, folder: folder.path().into() };
    run(outside
        .cargo("package --workspace --locked")
        .current_dir(&outside.workspace.workspace_root))?;
    let unpacked = outside.unpack()?;

    let cli = unpacked.join(format!("bucketline-cli-{}", outside.version()));
    outside.install_and_run("from-packages", |cargo| cargo.arg("--path").arg(&cli))?;
    let url = format!("file://{}", outside.workspace.workspace_root.display());
    outside
        .install_and_run("from-git", |it| it.args(["--locked", "--git", &url, "bucketline-cli"]))?;
    outside.use_the_sink(&unpacked)?;
    eprintln!("The packages and the git URL work outside the checkout.");
    Ok(())
}

struct Outside {
    workspace: Workspace,
    folder: PathBuf,
}

impl Outside {
    fn version(&self) -> &str {
        &self.workspace.packages[0].version
    }

    /// All builds share one target directory, and leave out debug information.
    fn cargo(&self, words: &str) -> Command {
        let mut cargo = cargo_alone(words);
        cargo
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", self.folder.join("target"))
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo
    }

    /// Unpacks the packages into a folder in which they stand in for the registry's.
    fn unpack(&self) -> Result<PathBuf> {
        let unpacked = self.folder.join("unpacked");
        fs::create_dir_all(unpacked.join(".cargo"))?;
        let mut patches = String::from("[patch.crates-io]\n");
        for Package { name, version, .. } in &self.workspace.packages {
            let archive = self.folder.join(format!("target/package/{name}-{version}.crate"));
            run(command("tar", "-xzf").arg(archive).current_dir(&unpacked))?;
            patches += &format!("{name}.path = \"{name}-{version}\"\n");
        }
        fs::write(unpacked.join(".cargo/config.toml"), patches)?;
        Ok(unpacked)
    }

    /// Installs the binary, and has it turn CSV into Parquet in a bucket and read that back.
    fn install_and_run(
        &self,
        name: &str,
        source: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<()> {
        let root = self.folder.join(name);
        run(source(self.cargo("install --debug --root").arg(&root)))?;
        let server = lake();
        server.put("lake", "in/orders.csv", ORDERS);
        let bucketline = |words| {
            let mut command = command(root.join("bin/bucketline"), words);
            output(command.current_dir(&root).envs(server.environment()))
        };
        bucketline("run gs://lake/in gs://lake/out --to parquet --partition=")?;
        bucketline("verify gs://lake/out --deep")?;
        let records = bucketline("cat gs://lake/out")?;
        ensure!(records == RECORDS, "the binary {name} read back:\n{records}");
        Ok(())
    }

    /// Builds the sink's packaged example as a project that has no other Bucketline crate.
    fn use_the_sink(&self, unpacked: &Path) -> Result<()> {
        let (project, version) = (unpacked.join("new-project"), self.version());
        fs::create_dir_all(project.join("src"))?;
        let example = unpacked.join(format!("bucketline-sink-{version}/examples/write_rows.rs"));
        fs::copy(example, project.join("src/main.rs"))?;
        let manifest = format!(
            r#"package = {{ name = "new-project", edition = "2024" }}
            [dependencies]
            bucketline-sink = {{ version = "{version}", default-features = false, features = ["gcs"] }}
            serde = {{ version = "1", features = ["derive"] }}
            tokio = {{ version = "1", features = ["macros", "rt"] }}"#
        );
        fs::write(project.join("Cargo.toml"), manifest)?;
        let server = lake();
        let mut cargo = self.cargo("run -- gs://lake/shop");
        run(cargo.current_dir(project).envs(server.environment()))?;
        let names = server.names("lake", "shop/");
        let has = |end| names.iter().any(|name| name.ends_with(end));
        ensure!(has("/_SUCCESS.json") && has(".ndjson"), "the new project wrote {names:?}");
        Ok(())
    }
}
