use bucketline::{
    Compression, Result,
    layout::{Id, Template, Variable},
    sink::{Encoding, Format, Formulas, Mode, Series, Settings},
    store::Place,
};
use clap::{Args, ValueEnum};

use super::units;

/// The resource of sources whose records share one schema.
pub const ONE_RESOURCE: &str = "records";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Layout {
    /// DST/RESOURCE/PARTITION/ID.EXT
    Runs,
    /// DST_part-UUID-N.EXT
    Flat,
}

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
    /// The folder for the records, such as '{{.Record.table}}' [default: the source's file stem or last folder]
    #[arg(long, value_name = "NAME|TEMPLATE")]
    resource: Option<Template>,
    /// The folders below the resource; '' for none [default: dt={{.Date}}]
    #[arg(long, value_name = "TEMPLATE")]
    partition: Option<String>,
    /// Folders from each record's fields, such as 'country,dt=day(ts),hr=hour(ts),org=user.org'
    #[arg(long, value_name = "KEYS")]
    partition_by: Option<String>,
    /// The zone of year(), month(), day() and hour(), such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    timezone: Option<String>,
    /// The most partitions in one write
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_partitions)]
    max_partitions: usize,
    /// What objects are called
    #[arg(long, ignore_case = true, default_value = "runs")]
    layout: Layout,
    /// The run's id. A retry of a finished run does nothing
    #[arg(long, value_name = "ID")]
    run_id: Option<Id>,
    /// The memory that the process may use
    #[arg(long, value_name = "SIZE", value_parser = units::size, default_value = "512MiB")]
    pub memory: u64,
}

impl Writing {
    /// The root of `destination`, which holds its manifests, and how to write there.
    pub fn settings(&self, destination: &Place) -> Result<(Place, Settings)> {
        let default = match self.layout {
            Layout::Runs => Settings::for_place(destination),
            Layout::Flat => Settings { flat: Some(Series::default()), ..Settings::default() },
        };
        let format = self.to.unwrap_or(default.encoding.format());
        let named = (format == default.encoding.format()).then(|| default.encoding.compression());
        let by_record = self.resource.as_ref().filter(|name| name.uses(Variable::Record));
        let mut settings = Settings {
            encoding: Encoding::new(format, self.compression.or(named))?
                .with_formulas(self.csv_formulas),
            content_encoding: self.content_encoding,
            partition: self.partition.clone(),
            partition_by: self.partition_by.clone(),
            timezone: self.timezone.clone(),
            max_partitions: self.max_partitions,
            resource: by_record.map(Template::to_string),
            run: self.run_id.clone(),
            memory: self.memory,
            ..default
        };
        Ok((settings.root(destination)?, settings))
    }

    /// The resource that the sources give their records, unless that is their default.
    pub fn source_resource(&self, settings: &Settings) -> Result<Option<Template>> {
        // Records that may share an object have one schema, whatever the number of sources.
        if settings.mode == Mode::OneFile || settings.resource.is_some() {
            return Template::parse(ONE_RESOURCE).map(Some);
        }
        Ok(self.resource.clone())
    }
}
