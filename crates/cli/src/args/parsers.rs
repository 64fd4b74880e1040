//! The flags that belong to one parser each.

use std::path::PathBuf;

use bucketline::{
    Result,
    decode::{
        BinaryOptions, ByteOrder, KvOptions, LogFormat, Options, Pattern, TextOptions, XmlColumn,
        XmlOptions,
    },
};
use clap::Args;

use super::{
    characters::{Mark, delimiter, mark},
    outside,
};

#[derive(Args, Clone)]
#[command(next_help_heading = "XML, logs, pairs, text and binary")]
pub struct Parsers {
    /// The element that is a record: a name, or a path such as /shop/order [default: the root's children]
    #[arg(long, value_name = "NAME")]
    xml_record: Option<String>,
    /// An element that is a list even if it never repeats
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    xml_array: Vec<String>,
    /// Read only these columns, such as @id or city=address/city
    #[arg(long, value_name = "[NAME=]PATH", value_delimiter = ',')]
    xml_column: Vec<XmlColumn>,
    /// Leave attributes out
    #[arg(long)]
    xml_no_attributes: bool,
    /// Keep : - and . in keys, and mark attributes with @ rather than attr_
    #[arg(long)]
    xml_keep_names: bool,
    /// An access log's format: common, combined, vhost_combined or a LogFormat string [default: common or combined]
    #[arg(long, value_name = "FORMAT")]
    apache_format: Option<LogFormat>,
    /// The text between pairs, or 'tab' [default: spaces and tabs]
    #[arg(long, value_name = "TEXT", value_parser = delimiter)]
    kv_pair_delimiter: Option<String>,
    /// The text between a name and its value [default: =]
    #[arg(long, value_name = "TEXT", value_parser = delimiter)]
    kv_value_delimiter: Option<String>,
    /// The quote around a name or value, or 'none' [default: "]
    #[arg(long, value_name = "CHAR", value_parser = mark)]
    kv_quote: Option<Mark>,
    /// The escape inside quotes, or 'none' [default: \]
    #[arg(long, value_name = "CHAR", value_parser = mark)]
    kv_escape: Option<Mark>,
    /// Read a name without a value as true
    #[arg(long)]
    kv_flags: bool,
    /// A line that matches this begins a record of text
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    text_begin: Option<Pattern>,
    /// A line that matches this ends a record of text
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    text_end: Option<Pattern>,
    /// Each record of text must match this, and its named groups are the columns
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    text_pattern: Option<Pattern>,
    /// The fields of a binary record, as lines of `name: type` [default: an object is one record]
    #[arg(long, value_name = "FILE")]
    binary_layout: Option<PathBuf>,
    /// The order of the bytes of binary numbers [default: big]
    #[arg(long, value_name = "big|little", requires = "binary_layout")]
    byte_order: Option<ByteOrder>,
}

impl Parsers {
    /// Adds these flags to the options that all formats share.
    pub fn options(&self, shared: Options) -> Result<Options> {
        let (flags, kv) = (self.clone(), KvOptions::default());
        let read_layout = |file: PathBuf| outside::file("--binary-layout", &file, str::parse);
        Ok(Options {
            xml: XmlOptions {
                record: flags.xml_record,
                arrays: flags.xml_array,
                columns: flags.xml_column,
                no_attributes: flags.xml_no_attributes,
                keep_names: flags.xml_keep_names,
            },
            log_format: flags.apache_format,
            kv: KvOptions {
                pair_delimiter: flags.kv_pair_delimiter,
                value_delimiter: flags.kv_value_delimiter.unwrap_or(kv.value_delimiter),
                quote: flags.kv_quote.map_or(kv.quote, |it| it.0),
                escape: flags.kv_escape.map_or(kv.escape, |it| it.0),
                flags: flags.kv_flags,
            },
            text: TextOptions {
                begin: flags.text_begin,
                end: flags.text_end,
                columns: flags.text_pattern,
            },
            binary: BinaryOptions {
                layout: flags.binary_layout.map(read_layout).transpose()?,
                byte_order: flags.byte_order.unwrap_or_default(),
            },
            ..shared
        })
    }
}
