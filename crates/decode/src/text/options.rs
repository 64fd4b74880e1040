/// Options for delimited text.
#[derive(Clone, Debug, Default)]
pub struct CsvOptions {
    /// The byte between fields. By default the first lines decide among `,`, `;`, tab and `|`.
    pub delimiter: Option<u8>,
    /// Takes the first line as data, and names the columns `column_1`, `column_2` and so on.
    pub no_header: bool,
    /// Words that mean null when they are not quoted. An empty field always does, and `""` does
    /// if the empty word is among them.
    pub nulls: Vec<String>,
}

/// Options for JSON.
#[derive(Clone, Debug, Default)]
pub struct JsonOptions {
    /// The array that holds the records, as a JSON Pointer such as `/items`.
    pub path: Option<String>,
}

/// A text encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding;
