use std::sync::Arc;

use arrow_schema::DataType;
use bucketline_core::Result;
use bucketline_schema::{Columns, Kind, Shape};

use super::{
    Header,
    framer::RowEnds,
    rows::rows,
    tile::{Fault, Respelled, Tile},
};
use crate::{
    Decoded,
    block::{Origin, Records},
    table::{self, Cells, Column, Halves, Parse, Step, Table},
    text::Text,
};

pub(crate) struct CsvRecords {
    pub(super) text: Text,
    pub(super) header: Arc<Header>,
}

impl CsvRecords {
    /// Finds the first `count` columns in `table`, if they are not among `columns` yet.
    fn bind<C: Column>(
        &self,
        count: usize,
        columns: &mut Vec<usize>,
        table: &mut Table<C>,
    ) -> Step {
        for name in self.header.names.iter().take(count).skip(columns.len()) {
            columns.push(table.fields.index(name)?);
        }
        Ok(())
    }

    /// Gives a tile's cells to their `columns`. Of several faults, gives the first in the text.
    fn store<C: Column>(
        &self,
        tile: &Tile,
        columns: &[usize],
        respelled: &mut Respelled,
        table: &mut Table<C>,
    ) -> Result<(), Fault> {
        let columns = columns.iter().zip(&self.header.survey.readings).enumerate();
        let faults = columns.filter_map(|(at, (&column, reading))| {
            if reading.is_plain() {
                table.fields.cells(column, tile.column(at)).err()
            } else {
                table.fields.cells(column, respelled.of(tile.column(at), reading)).err()
            }
        });
        match faults.min_by_key(|&(row, _)| row) {
            Some((row, stop)) => Err((tile.starts[row], stop)),
            None => table.end_records(tile.starts.len()).map_err(|stop| (tile.starts[0], stop)),
        }
    }
}

impl Parse for CsvRecords {
    fn parse<C: Column>(&self, origin: &Origin, table: &mut Table<C>) -> Step {
        let (text, header) = (self.text.as_str()?, &*self.header);
        let locate = |(at, stop): Fault| stop.map(|error| self.text.invalid(at, error));
        let (mut rows, mut tile) = (rows(text.as_bytes(), header.dialect), Tile::new(header, text));
        let (mut columns, mut respelled) = (Vec::new(), Respelled::default());
        self.bind(header.named, &mut columns, table)?;
        while rows.at < text.len() {
            let split = tile.read(&mut rows, origin.limits.max_record_size);
            if !tile.starts.is_empty() {
                let has_value = |&at: &usize| {
                    (0..tile.starts.len()).any(|row| tile.column(at).get(row).is_some())
                };
                if let Some(last) = (columns.len()..header.names.len()).rfind(has_value) {
                    self.bind(last + 1, &mut columns, table)?;
                }
                self.store(&tile, &columns, &mut respelled, table).map_err(locate)?;
            }
            split.map_err(locate)?;
            table.note_progress(rows.at, text.len());
        }
        if text.is_empty() { table.end_records(0) } else { Ok(()) }
    }

    fn halve(&self, _: &Origin) -> Halves<Self> {
        let mut ends = Vec::new();
        RowEnds::new(self.header.dialect, 0).scan(&self.text.bytes, |end| ends.push(end));
        self.text.halve(ends, |text| Self { text, header: self.header.clone() })
    }
}

impl Records for CsvRecords {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        match &self.header.written {
            Some(own) => self.stored(origin, own)?.observe(origin),
            None => table::observe(self, origin),
        }
    }

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        if let Some(own) = &self.header.written {
            return self.stored(origin, own)?.decode(origin, columns);
        }
        for (name, warning) in &self.header.survey.doubts {
            if columns.overrides().kind(name).is_none_or(|it| *it != Kind::Plain(DataType::Utf8)) {
                self.header.options.warnings.add(&origin.uri, warning);
            }
        }
        table::decode(self, origin, columns)
    }
}
