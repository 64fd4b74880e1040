use std::num::{NonZeroU64, NonZeroUsize};

use bucketline::decode::{CsvOptions, DecimalMark, Encoding, Format, JsonOptions, Limits, Options};
use clap::Args;

use super::{
    characters::{Mark, character, mark},
    units,
};

#[derive(Args, Clone)]
#[command(next_help_heading = "Parsing")]
pub struct Parsing {
    /// The format of the input [default: from each object's first bytes and name]
    #[arg(long, value_name = "csv|json|parquet|avro|xml|apache|kv|text|binary")]
    from: Option<Format>,
    /// The encoding of text that has no byte order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// The array that holds the records in each JSON value, such as /items
    #[arg(long, value_name = "POINTER")]
    json_path: Option<String>,
    /// The character between fields, or 'tab' [default: found among , ; | and tab]
    #[arg(long, value_name = "CHAR", value_parser = character)]
    delimiter: Option<u8>,
    /// The character around quoted fields, or 'none' [default: "]
    #[arg(long, value_name = "CHAR", value_parser = mark)]
    quote: Option<Mark>,
    /// Skip lines of delimited text that start with this character
    #[arg(long, value_name = "CHAR", value_parser = character)]
    comment: Option<u8>,
    /// The first line is data, and the columns are column_1, column_2, ...
    #[arg(long)]
    no_header: bool,
    /// The line on which the table starts [default: the first below any title]
    #[arg(long, value_name = "N")]
    header_line: Option<NonZeroU64>,
    /// Drop the spaces around fields
    #[arg(long)]
    trim: bool,
    /// Split a row into at most N fields, of which the last takes the rest
    #[arg(long, value_name = "N")]
    column_limit: Option<NonZeroUsize>,
    /// Read a row of delimiters alone as a row of nulls, rather than skipping it
    #[arg(long)]
    keep_empty_rows: bool,
    /// A word that means null in delimited text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Vec<String>,
    /// How dates are written in delimited text, such as %d/%m/%Y
    #[arg(long, value_name = "PATTERN")]
    date_format: Vec<String>,
    /// Numbers in delimited text are written as 1.234,5
    #[arg(long)]
    decimal_comma: bool,
    /// Numbers in delimited text are written as 1,234.5
    #[arg(long, conflicts_with = "decimal_comma")]
    decimal_point: bool,
    /// Add the columns _source_uri and _source_generation, which name each record's object
    #[arg(long)]
    pub source_columns: bool,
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

impl Parsing {
    fn csv(&self) -> CsvOptions {
        let default = CsvOptions::default();
        let comma = self.decimal_comma.then_some(DecimalMark::Comma);
        CsvOptions {
            delimiter: self.delimiter,
            quote: self.quote.map_or(default.quote, |it| it.0),
            comment: self.comment,
            no_header: self.no_header,
            header_line: self.header_line.map(NonZeroU64::get),
            trim: self.trim,
            column_limit: self.column_limit.map(NonZeroUsize::get),
            keep_empty_rows: self.keep_empty_rows,
            nulls: self.null.clone(),
            date_formats: self.date_format.clone(),
            decimal_mark: comma.or(self.decimal_point.then_some(DecimalMark::Point)),
            ..default
        }
    }

    pub fn options(&self) -> Options {
        let default = Limits::default();
        Options {
            format: self.from,
            csv: self.csv(),
            json: JsonOptions { path: self.json_path.clone() },
            encoding: self.encoding,
            limits: Limits {
                max_record_size: self.max_record_size.unwrap_or(default.max_record_size),
                max_depth: self.max_depth.unwrap_or(default.max_depth),
                max_columns: self.max_columns.unwrap_or(default.max_columns),
            },
            ..Options::default()
        }
    }
}
