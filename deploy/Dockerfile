# From the root of the checkout: docker build -f deploy/Dockerfile -t bucketline .
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package bucketline-cli

# It has a shell, for --exec.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home bucketline
COPY --from=build /source/target/release/bucketline /usr/local/bin/
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/bucketline/
USER 10001
ENTRYPOINT ["bucketline"]
