//! The DuckDB query that reads what a run wrote.

use bucketline::{
    executor::Action,
    layout::{FLAT_MARK, MANIFEST_NAME, RUNS_FOLDER},
    pipeline::{Settings, Summary},
    sink::{Column, Format},
    store::Place,
};

const CSV_DIALECT: &str =
    r#", header = true, delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false"#;
const LINES_DIALECT: &str = ", header = false, names = ['body'], all_varchar = true, delim = '', \
                             quote = '', escape = '', force_not_null = ['body'], strict_mode = false";

pub fn query(
    resource: &str,
    summary: &Summary,
    destination: &Place,
    settings: &Settings,
) -> String {
    let (sink, encoding) = (&settings.sink, settings.sink.encoding);
    let root = literal(&destination.folder_uri());
    let (prefix, extension) = (root.clone() + &sink.prefix.pattern(literal), sink.extension());
    let (folder, run) = (format!("{prefix}{}", literal(resource)), &summary.run);
    let (files, options) = match settings.continuous {
        _ if let Some(file) = &summary.file => (literal(file), ""),
        _ if sink.flat.is_some() => {
            (format!("{prefix}{FLAT_MARK}*{extension}"), ", union_by_name = true")
        }
        Some(_) => (format!("{folder}/**/*{extension}"), ", union_by_name = true"),
        None if summary.shard.is_some() => {
            (format!("{folder}/**/{run}{FLAT_MARK}*{extension}"), ", union_by_name = true")
        }
        None if sink.run.is_some() => (format!("{folder}/**/{run}{extension}"), ""),
        None => (format!("{folder}/**/{run}*{extension}"), ""),
    };
    let is_moved = settings.after_write.as_ref().is_some_and(Action::removes_source);
    let hive = summary.partitions.get(resource).map(|keys| hive_options(keys)).unwrap_or_default();
    let (function, dialect) = match encoding.format() {
        Format::Parquet => ("read_parquet", ""),
        Format::Avro => ("read_avro", ""),
        Format::Csv => ("read_csv", CSV_DIALECT),
        Format::StringBody => ("read_csv", LINES_DIALECT),
        _ => ("read_json", ""),
    };
    let select =
        |files: &str| format!("SELECT * FROM {function}({files}{dialect}{options}{hive});");
    // No pattern tells the parts of the run `day1` from the objects of `day10` or `day1_0002`.
    let is_rolled = sink.roll_size.is_some() || sink.roll_records.is_some();
    let has_parts = sink.run.is_some() && is_rolled && settings.continuous.is_none();
    if !summary.manifests.is_empty() && (is_moved || has_parts) {
        return format!("{} {}", listed(resource, &root, run), select("getvariable('files')"));
    }
    select(&format!("'{files}'"))
}

/// Sets the variable `files` to where the manifests of `run` say that its objects are.
fn listed(resource: &str, root: &str, run: &str) -> String {
    let manifests = format!("{root}{RUNS_FOLDER}{run}/**/{MANIFEST_NAME}");
    format!(
        "SET VARIABLE files = (SELECT list(it.uri) FROM read_json('{manifests}'), \
         unnest(resources) AS each(it) WHERE it.name = '{}');",
        resource.replace('\'', "''")
    )
}

/// Left to itself, DuckDB guesses the types of folders, and reads `00412` as a number.
fn hive_options(keys: &[Column]) -> String {
    let typed = |Column { name, type_name }: &Column| {
        let sql = match type_name.split('(').next()? {
            "json" => return None,
            "float32" => "FLOAT",
            "float64" => "DOUBLE",
            "int8" => "TINYINT",
            "datetime" if type_name.contains("ns") => "TIMESTAMP_NS",
            "datetime" => "TIMESTAMP",
            "timestamp" => "TIMESTAMPTZ",
            _ => type_name,
        };
        Some(format!("'{name}': '{sql}'"))
    };
    match keys.iter().map(typed).collect::<Option<Vec<_>>>() {
        Some(types) => format!(", hive_partitioning = true, hive_types = {{{}}}", types.join(", ")),
        None => ", hive_partitioning = false".into(),
    }
}

/// `text` as part of a file pattern inside an SQL string.
fn literal(text: &str) -> String {
    let escape = |c| match c {
        '\'' => "''".into(),
        '*' | '?' | '[' => format!("[{c}]"),
        c => c.to_string(),
    };
    text.chars().map(escape).collect()
}
