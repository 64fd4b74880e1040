name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - name: The tag names this version, and the changelog has it
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -Fx "version = \"$version\"" Cargo.toml
          grep -Fx "## $version" CHANGELOG.md
      - run: .ci/run
      - run: cargo xtask crates
      - run: cargo xtask package

  build:
    strategy:
      matrix:
        # The oldest Ubuntu on offer, so that the binary runs on older C libraries too.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo build --release --locked --package bucketline-cli
      - name: Try the binary
        run: |
          target/release/bucketline run examples/orders.csv out --to parquet
          target/release/bucketline verify out --deep
      - name: Pack it with its completions and the schema of job files
        run: |
          name=bucketline-$GITHUB_REF_NAME-$(rustc --print host-tuple)
          mkdir -p "$name/completions"
          cp target/release/bucketline README.md CHANGELOG.md LICENSE-* "$name"
          for shell in bash fish zsh; do
            "$name/bucketline" completions "$shell" >"$name/completions/bucketline.$shell"
          done
          "$name/bucketline" job-schema >"$name/job.schema.json"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: "*.tar.gz"
          if-no-files-found: error

  draft:
    needs: [check, build]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: sha256sum -- *.tar.gz >SHA256SUMS
        working-directory: dist
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk -v version="${GITHUB_REF_NAME#v}" '/^## / { on = $2 == version; next } on' CHANGELOG.md |
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file - dist/*
