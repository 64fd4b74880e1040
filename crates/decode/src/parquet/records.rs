use std::{collections::HashMap, sync::Arc};

use arrow_array::{ArrayRef, RecordBatch, new_null_array};
use bucketline_core::Result;
use bucketline_schema::{Column, Columns, Kind, Seen, Shape};

use super::{conform::conform, render::render};
use crate::{
    Decoded,
    block::{Origin, Records},
    table::{self, Builder, Column as _, Repeated, Step, Stop, arrow_error},
    text::{Cursor, quote},
};

pub(super) struct ParquetRecords {
    pub batch: RecordBatch,
    /// The batch's column names, made distinct.
    pub names: Arc<[String]>,
    pub rows_before: u64,
}

/// One column of the file, in the plain layout of its kind.
struct Stored {
    kind: Kind,
    array: ArrayRef,
}

impl ParquetRecords {
    fn stored(&self) -> Result<Vec<Stored>> {
        let columns = self.batch.schema_ref().fields().iter().zip(self.batch.columns());
        let columns = columns.map(|(field, array)| {
            let kind = Kind::of(field);
            Ok(Stored { array: conform(array, &kind.data_type()).map_err(arrow_error)?, kind })
        });
        columns.collect()
    }

    fn shape(&self, origin: &Origin, stored: &[Stored]) -> Result<Shape> {
        let own = stored.iter().map(|it| Seen::stored(&it.kind, &it.array));
        let constants = origin.constants.iter().filter(|(name, _)| !self.names.contains(name));
        let constants = constants.map(|(name, cell)| {
            let mut seen = Seen::default();
            cell.iter().for_each(|cell| seen.see_cell(cell));
            (name.clone(), seen)
        });
        Shape::new(self.names.iter().cloned().zip(own).chain(constants), origin.limits.max_columns)
    }

    fn column(&self, origin: &Origin, column: &Column, stored: Option<&Stored>) -> Step<ArrayRef> {
        let (rows, data_type) = (self.batch.num_rows(), column.kind.data_type());
        let mut builder = Builder::new(&column.kind, column.asked);
        let unfit = |row: usize, stop: Stop, value: &str| {
            let row = self.rows_before + row as u64 + 1;
            let stop = stop.unfit(&column.name, column.asked.then_some(&column.kind), value);
            stop.map(|error| error.context(format_args!("row {row}")))
        };
        let in_column =
            |error| arrow_error(error).context(format_args!("column {:?}", column.name));
        match stored {
            Some(Stored { kind, array }) if !column.asked || *kind == column.kind => {
                return Ok(conform(array, &data_type).map_err(in_column)?);
            }
            Some(Stored { kind, array }) => (0..rows).try_for_each(|row| {
                let json = render(array, kind, row).map_err(in_column)?;
                let step = builder.json(&mut Cursor::new(&json, usize::MAX), 0);
                step.map_err(|stop| unfit(row, stop, &json))
            })?,
            None => match origin.constants.iter().find(|(name, _)| *name == column.name) {
                Some((_, Some(cell))) => builder
                    .cells(Repeated(Some(&**cell), rows))
                    .map_err(|row| unfit(row, Stop::Misfit, &quote(cell)))?,
                _ => return Ok(new_null_array(&data_type, rows)),
            },
        }
        Ok(builder.finish()?)
    }
}

impl Records for ParquetRecords {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        self.shape(origin, &self.stored()?)
    }

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        let stored = self.stored()?;
        if !columns.admits(self.shape(origin, &stored)?) {
            return Ok(Decoded::Misfit);
        }
        let by_name: HashMap<_, _> = self.names.iter().zip(&stored).collect();
        let arrays = columns
            .as_slice()
            .iter()
            .map(|column| self.column(origin, column, by_name.get(&column.name).copied()));
        table::outcome(columns, arrays.collect(), self.batch.num_rows())
    }
}
