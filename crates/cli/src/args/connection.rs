use std::{path::PathBuf, time::Duration};

use bucketline::store::{Connection, Credentials};
use clap::Args;

use super::units;

#[derive(Args, Clone)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionFlags {
    /// Another server than Google's [default: $STORAGE_EMULATOR_HOST]
    #[arg(long, global = true, value_name = "URL")]
    endpoint: Option<String>,
    /// A credentials file [default: $BUCKETLINE_CREDENTIALS_JSON, else Application Default Credentials]
    #[arg(long, global = true, value_name = "FILE")]
    credentials: Option<PathBuf>,
    /// Send no credentials
    #[arg(long, global = true, conflicts_with = "credentials")]
    anonymous: bool,
    /// The project that holds the audit log or the subscription
    #[arg(long, global = true, value_name = "ID")]
    project: Option<String>,
    /// The project that pays for requests
    #[arg(long, global = true, value_name = "ID")]
    billing_project: Option<String>,
    /// The Cloud KMS key that encrypts new objects
    #[arg(long, global = true, value_name = "NAME")]
    kms_key: Option<String>,
    /// A file with a customer-supplied AES-256 key, for writing and reading
    #[arg(long, global = true, value_name = "FILE")]
    encryption_key_file: Option<PathBuf>,
    /// Retries of a request that makes no progress [default: 10]
    #[arg(long, global = true, value_name = "N")]
    max_retries: Option<u32>,
    /// The longest wait before the first retry, which doubles with each further one [default: 100ms]
    #[arg(long, global = true, value_name = "TIME", value_parser = units::duration)]
    retry_interval: Option<Duration>,
    /// How long a request may move no bytes before it is retried [default: 60s]
    #[arg(long, global = true, value_name = "TIME", value_parser = units::duration)]
    stall_timeout: Option<Duration>,
    /// The most bytes in one upload request, a multiple of 256KiB [default: 16MiB, at most --memory/32]
    #[arg(long, global = true, value_name = "SIZE", value_parser = units::memory_size)]
    chunk_size: Option<usize>,
    /// The most upload requests in flight [default: 8]
    #[arg(long, global = true, value_name = "N")]
    upload_concurrency: Option<usize>,
}

impl ConnectionFlags {
    /// The connection of a process that may use `memory` bytes, if that is limited.
    pub fn settings(self, memory: Option<u64>) -> Connection {
        let default = memory.map_or_else(Connection::default, Connection::within);
        Connection {
            credentials: match self.credentials {
                Some(file) => Credentials::File(file),
                None if self.anonymous => Credentials::Anonymous,
                None => Credentials::Default,
            },
            endpoint: self.endpoint,
            project: self.project,
            billing_project: self.billing_project,
            kms_key: self.kms_key,
            encryption_key_file: self.encryption_key_file,
            max_retries: self.max_retries.unwrap_or(default.max_retries),
            retry_interval: self.retry_interval.unwrap_or(default.retry_interval),
            stall_timeout: self.stall_timeout.unwrap_or(default.stall_timeout),
            chunk_size: self.chunk_size.unwrap_or(default.chunk_size),
            upload_concurrency: self.upload_concurrency.unwrap_or(default.upload_concurrency),
            ..default
        }
    }
}
