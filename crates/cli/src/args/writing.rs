use bucketline::{
    Compression, Result,
    layout::{Id, Template},
    sink::{Encoding, Format, Formulas, Settings},
    store::Place,
};
use clap::Args;

use super::units;

#[derive(Args, Clone)]
#[command(next_help_heading = "Writing")]
pub struct Writing {
    /// The format of the output [default: ndjson, or that of a destination with an extension]
    #[arg(long, value_name = "parquet|ndjson|jsonl|json|csv|avro|string_body")]
    to: Option<Format>,
    /// The codec [default: snappy for Parquet and Avro, else none]
    #[arg(long, value_name = "none|gzip|zstd|snappy")]
    compression: Option<Compression>,
    /// What to do with CSV text that a spreadsheet may run as a formula; only escape changes it
    #[arg(long, value_name = "warn|keep|escape|fail", default_value = "warn")]
    csv_formulas: Formulas,
    /// Set Content-Encoding on gzipped text, so that GCS serves it decompressed
    #[arg(long)]
    content_encoding: bool,
    /// The folder for the records [default: the source's file stem or last folder]
    #[arg(long, value_name = "NAME|TEMPLATE")]
    pub resource: Option<Template>,
    /// The folders below the resource; '' for none [default: dt={{.Date}}]
    #[arg(long, value_name = "TEMPLATE")]
    partition: Option<String>,
    /// The run's id. A retry of a finished run does nothing
    #[arg(long, value_name = "ID")]
    run_id: Option<Id>,
    /// The memory that the process may use
    #[arg(long, value_name = "SIZE", value_parser = units::size, default_value = "512MiB")]
    memory: u64,
}

impl Writing {
    pub fn settings(&self, destination: &Place) -> Result<Settings> {
        let default = Settings::for_place(destination);
        let format = self.to.unwrap_or(default.encoding.format());
        let named = (format == default.encoding.format()).then(|| default.encoding.compression());
        Ok(Settings {
            encoding: Encoding::new(format, self.compression.or(named))?
                .with_formulas(self.csv_formulas),
            content_encoding: self.content_encoding,
            partition: self.partition.clone(),
            run: self.run_id.clone(),
            memory: self.memory,
            ..default
        })
    }
}
