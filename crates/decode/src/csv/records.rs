use std::sync::Arc;

use arrow_schema::DataType;
use bucketline_core::Result;
use bucketline_schema::{Columns, Kind, Overrides, Shape};

use super::{
    Header,
    framer::RowEnds,
    tile::{Fault, Tile},
};
use crate::{
    Decoded,
    block::{Origin, Records},
    table::{self, Column, Halves, Parse, Step, Table},
    text::Text,
};

pub(crate) struct CsvRecords {
    pub(super) text: Text,
    pub(super) header: Arc<Header>,
}

impl CsvRecords {
    /// Names the flag that settles each column with two readings, unless it was `asked` for as text.
    fn warn(&self, asked: &Overrides) {
        let Header { names, survey, options, uri, .. } = &*self.header;
        for (at, name) in names.iter().enumerate() {
            if let Some(doubt) = survey.doubt(at)
                && asked.kind(name) != Some(&Kind::Plain(DataType::Utf8))
            {
                options.warnings.add(uri, &format!("column {name:?} stays text, since {doubt}"));
            }
        }
    }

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
        tile: &mut Tile,
        columns: &[usize],
        table: &mut Table<C>,
    ) -> Result<(), Fault> {
        let columns = columns.iter().enumerate();
        let faults = columns.filter_map(|(at, &it)| table.fields.cells(it, tile.column(at)).err());
        match faults.min_by_key(|&(row, _)| row) {
            Some((row, stop)) => Err((tile.start(row), stop)),
            None => table.end_records(tile.len()).map_err(|stop| (tile.start(0), stop)),
        }
    }
}

impl Parse for CsvRecords {
    fn parse<C: Column>(&self, origin: &Origin, table: &mut Table<C>) -> Step {
        let (text, header) = (self.text.as_str()?, &*self.header);
        let locate = |(at, stop): Fault| stop.map(|error| self.text.invalid(at, error));
        let (mut tile, mut columns) = (Tile::new(header, text), Vec::new());
        self.bind(header.named, &mut columns, table)?;
        while tile.end < text.len() {
            let split = tile.read(origin.limits.max_record_size);
            if tile.len() > 0 {
                let has_value = |&at: &usize| {
                    let cells = tile.column(at);
                    cells.spans.iter().any(|&span| !cells.is_null(span))
                };
                if let Some(last) = (columns.len()..header.names.len()).rfind(has_value) {
                    self.bind(last + 1, &mut columns, table)?;
                }
                Self::store(&mut tile, &columns, table).map_err(locate)?;
            }
            split.map_err(locate)?;
            table.note_progress(tile.end, text.len());
        }
        if text.is_empty() { table.end_records(0) } else { Ok(()) }
    }

    fn halve(&self, _: &Origin) -> Halves<Self> {
        let ends = RowEnds::new(self.header.dialect, 0).all(&self.text.bytes);
        self.text.halve(ends, |text| Self { text, header: self.header.clone() })
    }
}

impl Records for CsvRecords {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        match &self.header.written {
            Some(own) => self.stored(origin, own)?.observe(origin),
            None => table::observe(self, origin).inspect(|_| self.warn(&origin.asked)),
        }
    }

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        if let Some(own) = &self.header.written {
            return self.stored(origin, own)?.decode(origin, columns);
        }
        let decoded = table::decode(self, origin, columns);
        self.warn(columns.overrides());
        decoded
    }
}
