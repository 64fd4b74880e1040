use std::path::PathBuf;

use bucketline::{
    Error, Result,
    decode::{CsvOptions, Format, Limits, Options},
    schema::Overrides,
};
use clap::Args;

use super::units;

#[derive(Args, Clone)]
#[command(next_help_heading = "Parsing")]
pub struct Parsing {
    /// The format of the input [default: from each object's first bytes and name]
    #[arg(long, value_name = "csv|json|parquet|avro|xml|apache|kv|text|binary")]
    from: Option<Format>,
    /// The character between fields, or 'tab' [default: found among , ; | and tab]
    #[arg(long, value_name = "CHAR", value_parser = character)]
    delimiter: Option<u8>,
    /// The first line is data, and the columns are column_1, column_2, ...
    #[arg(long)]
    no_header: bool,
    /// A word that means null in delimited text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Vec<String>,
    /// The largest record [default: 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = units::memory_size)]
    max_record_size: Option<usize>,
    /// The deepest nesting [default: 128]
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The most columns [default: 10000]
    #[arg(long, value_name = "N")]
    max_columns: Option<usize>,
}

fn character(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        [byte] => Ok(*byte),
        _ if text == "\\t" || text.eq_ignore_ascii_case("tab") => Ok(b'\t'),
        _ => Err("it must be one ASCII character, or 'tab'"),
    }
}

impl Parsing {
    pub fn options(&self) -> Options {
        let default = Limits::default();
        Options {
            format: self.from,
            csv: CsvOptions {
                delimiter: self.delimiter,
                no_header: self.no_header,
                nulls: self.null.clone(),
            },
            limits: Limits {
                max_record_size: self.max_record_size.unwrap_or(default.max_record_size),
                max_depth: self.max_depth.unwrap_or(default.max_depth),
                max_columns: self.max_columns.unwrap_or(default.max_columns),
            },
            ..Options::default()
        }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Types")]
pub struct Typing {
    /// Column types, as `bucketline schema` prints them
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// The type of one column: string, int64, float64, bool, decimal(12,2), date, timestamp, json, ...
    #[arg(long = "type", value_name = "COL=TYPE")]
    types: Vec<String>,
}

impl Typing {
    pub fn overrides(&self) -> Result<Overrides> {
        let mut overrides = match &self.schema {
            Some(file) => std::fs::read_to_string(file)
                .map_err(|cause| Error::config(cause.to_string()))
                .and_then(|text| Overrides::from_schema_text(&text))
                .map_err(|error| error.context(format_args!("--schema {}", file.display())))?,
            None => Overrides::default(),
        };
        self.types.iter().try_for_each(|choice| overrides.set_type(choice))?;
        Ok(overrides)
    }
}
