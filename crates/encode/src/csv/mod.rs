//! CSV: a header, then a line for each row. Values are spelled as in JSON.

mod cell;
mod formulas;

use arrow_schema::Fields;
use bucketline_core::Result;
use bucketline_schema::Chunk;

use self::cell::{Column, write_text};
pub use self::formulas::Formulas;
use crate::{
    slices::render,
    table::Table,
    text::{Emit, TextFormat},
};

pub(crate) struct Csv {
    formulas: Formulas,
    table: Table,
    has_header: bool,
}

impl Csv {
    pub(crate) fn new(formulas: Formulas) -> Self {
        Self { formulas, table: Table::new("CSV"), has_header: false }
    }

    fn header(&self, fields: &Fields) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        for name in fields.iter().map(|field| field.name()) {
            write_text(name.as_bytes(), name, self.formulas, &mut out)?;
            out.push(b',');
        }
        end_line(&mut out);
        Ok(out)
    }
}

impl TextFormat for Csv {
    fn write(&mut self, chunk: &Chunk, emit: Emit<'_>) -> Result<()> {
        let batch = &self.table.admit(chunk)?;
        let fields = batch.schema_ref().fields();
        if !std::mem::replace(&mut self.has_header, true) {
            emit(self.header(fields)?.into())?;
        }
        let columns = fields.iter().zip(batch.columns());
        let columns = columns.map(|(field, array)| Column::new(field, array, self.formulas));
        let columns: Vec<_> = columns.collect::<Result<_>>()?;
        let line = |row, out: &mut Vec<u8>| {
            for column in &columns {
                column.write(row, out)?;
                out.push(b',');
            }
            end_line(out);
            Ok(())
        };
        render(batch.num_rows(), line, |_, text| emit(text))
    }
}

/// Replaces the comma after the last field.
fn end_line(out: &mut [u8]) {
    if let Some(comma) = out.last_mut() {
        *comma = b'\n';
    }
}
