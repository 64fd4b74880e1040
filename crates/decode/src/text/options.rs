use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bucketline_schema::Kind;

/// Options for delimited text.
#[derive(Clone, Debug)]
pub struct CsvOptions {
    /// The byte between fields. By default the first lines decide among `,`, `;`, tab and `|`.
    pub delimiter: Option<u8>,
    /// The byte around a field that holds delimiters or line ends: `"` by default.
    pub quote: Option<u8>,
    /// Lines that start with this byte are skipped.
    pub comment: Option<u8>,
    /// Takes the first line as data, and names the columns `column_1`, `column_2` and so on.
    pub no_header: bool,
    /// The line, from 1, on which the table starts. By default it is the first below any title.
    pub header_line: Option<u64>,
    /// Drops the spaces around fields, outside their quotes.
    pub trim: bool,
    /// The most fields of a row. The last one takes the rest of the row as it is written.
    pub column_limit: Option<usize>,
    /// Reads a row of delimiters alone as a row of nulls, rather than skipping it.
    pub keep_empty_rows: bool,
    /// Words that mean null when they are not quoted. An empty field always does, and `""` does
    /// if the empty word is among them.
    pub nulls: Vec<String>,
    /// How dates are written, as `strftime` patterns. By default each column's first rows decide.
    pub date_formats: Vec<String>,
    /// How numbers are written. By default each column's first rows decide.
    pub decimal_mark: Option<DecimalMark>,
    /// The types of a file that Bucketline wrote, which are then not inferred.
    pub types: Option<Arc<[(String, Kind)]>>,
    /// Collects what the user should hear about.
    pub warnings: Warnings,
}

impl Default for CsvOptions {
    fn default() -> Self {
        Self {
            delimiter: None,
            quote: Some(b'"'),
            comment: None,
            no_header: false,
            header_line: None,
            trim: false,
            column_limit: None,
            keep_empty_rows: false,
            nulls: Vec::new(),
            date_formats: Vec::new(),
            decimal_mark: None,
            types: None,
            warnings: Warnings::default(),
        }
    }
}

impl CsvOptions {
    /// The options for a file that Bucketline wrote with these `types`: nothing is guessed or
    /// skipped. Naming a spelling of dates or numbers asks for the types to be inferred again.
    #[must_use]
    pub fn for_own_output(&self, types: Arc<[(String, Kind)]>) -> Self {
        let is_respelled = !self.date_formats.is_empty() || self.decimal_mark.is_some();
        Self {
            delimiter: Some(b','),
            header_line: Some(1),
            keep_empty_rows: true,
            types: (!is_respelled).then_some(types),
            nulls: self.nulls.clone(),
            date_formats: self.date_formats.clone(),
            decimal_mark: self.decimal_mark,
            warnings: self.warnings.clone(),
            ..Self::default()
        }
    }
}

/// What comes before the fraction of a number. The other mark may group its thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// Warnings about skipped titles and about columns that have two readings. Clones share them.
///
/// Each is also logged through `tracing`, once however many objects give rise to it.
#[derive(Clone, Debug, Default)]
pub struct Warnings(Arc<Mutex<BTreeSet<String>>>);

impl Warnings {
    /// All of them so far.
    pub fn list(&self) -> Vec<String> {
        self.lock().iter().cloned().collect()
    }

    pub(crate) fn add(&self, uri: &str, warning: &str) {
        if self.lock().insert(warning.into()) {
            tracing::warn!("{uri}: {warning}");
        }
    }

    fn lock(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Options for JSON.
#[derive(Clone, Debug, Default)]
pub struct JsonOptions {
    /// The array that holds the records, as a JSON Pointer such as `/items`.
    pub path: Option<String>,
}
