//! Tables.

use comfy_table::{Table, presets};
use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;

use super::log::printable;

const CELL_WIDTH: usize = 48;

/// Aligned columns with no lines.
pub fn plain<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.map(|row| row.map(|cell| printable(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

/// JSON lines, with a column for each key and long values cut short.
pub fn of_records(lines: &[u8]) -> serde_json::Result<Table> {
    let records = serde_json::Deserializer::from_slice(lines).into_iter();
    let records: Vec<IndexMap<String, &RawValue>> = records.collect::<Result<_, _>>()?;
    let keys: IndexSet<_> = records.iter().flat_map(IndexMap::keys).collect();
    let mut table = Table::new();
    table
        .load_style(presets::UTF8_FULL_CONDENSED)
        .set_header(keys.iter().map(|key| printable(key)));
    for record in &records {
        table.add_row(keys.iter().map(|key| record.get(*key).map_or(String::new(), |v| cell(v))));
    }
    Ok(table)
}

fn cell(value: &RawValue) -> String {
    let text = printable(&serde_json::from_str(value.get()).unwrap_or_else(|_| value.to_string()));
    match text.char_indices().nth(CELL_WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

#[cfg(test)]
#[test]
fn records_show_every_key_and_digit_and_no_escape_code() {
    let lines = b"{\"id\":12345678901234567890.10}\n{\"note\":\"\\u001b[2J\"}\n";
    let shown = of_records(lines).unwrap().to_string();
    assert!(shown.contains("12345678901234567890.10") && shown.contains("note"), "{shown}");
    assert!(shown.contains("\\u{1b}[2J") && !shown.contains('\u{1b}'), "{shown}");
}
