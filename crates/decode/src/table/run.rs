//! Runs a parser over one block, to learn its types or to build its batch.

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use bucketline_core::Result;
use bucketline_schema::{Columns, OnDrift, Overrides, RESCUED, Rule, Shape};

use super::{
    Builder, Column, Fields, Observer, Parse, Step, Stop, Table, arrow_error,
    rescue::Rescued,
    sieve::{Piece, sift},
};
use crate::{Decoded, Output, Reject, block::Origin};

/// The columns that were filled, and the records that were left out.
type Filled<C> = (Fields<C>, Vec<Reject>);

/// Reads `records`, or only the good ones among their `pieces`, into `new` columns.
fn fill<T: Parse, C: Column>(
    records: &T,
    pieces: Option<&[Piece<T>]>,
    origin: &Origin,
    new: &dyn Fn() -> Fields<C>,
) -> Step<Filled<C>> {
    let mut fields = new();
    loop {
        let (mut table, mut rejects) = (Table::new(origin, fields), Vec::new());
        let parsed = match pieces {
            None => records.parse(origin, &mut table),
            Some(pieces) => pieces.iter().try_for_each(|piece| match piece {
                Piece::Good(run) => run.parse(origin, &mut table),
                Piece::Bad(it) => {
                    rejects.push(Reject { rows_before: table.fields.rows(), ..it.clone() });
                    Ok(())
                }
            }),
        };
        if !table.fields.must_start_over() {
            return parsed.map(|()| (table.fields, rejects));
        }
        fields = new().expecting_repeats();
    }
}

/// Finds the records that cannot be parsed or that break a type. `None` if there are none.
fn sift_by<'a, T: Parse>(
    records: &T,
    origin: &Origin,
    strict: &dyn Fn() -> Fields<Builder<'a>>,
) -> Step<Option<Vec<Piece<T>>>> {
    if !origin.rejects {
        return Ok(None);
    }
    sift(records, origin, &|part| fill(part, None, origin, strict).map(drop))
}

/// Columns that check the `asked` types, and take any other value.
fn checkers<'a>(origin: &Origin, asked: &'a Overrides) -> Fields<Builder<'a>> {
    let builders = asked.iter().map(|(name, kind)| (name, Builder::new(kind, Rule::Asked)));
    // An asked column that a record lacks must not count against it.
    let limit = origin.limits.max_columns.saturating_add(asked.iter().count());
    Fields::new(builders).open(limit, Builder::ignoring)
}

pub(crate) fn observe(records: &impl Parse, origin: &Origin) -> Result<Shape> {
    let limit = origin.limits.max_columns;
    let read = |pieces: Option<&_>| {
        fill(records, pieces, origin, &|| Fields::new([]).open(limit, Observer::default))
    };
    let sifted = || read(sift_by(records, origin, &|| checkers(origin, &origin.asked))?.as_deref());
    let filled = match origin.rejects {
        false => read(None),
        true if origin.asked.is_empty() => read(None).or_else(|_| sifted()),
        true => sifted(),
    };
    let (fields, _) = filled.map_err(|stop| stop.into_error(origin))?;
    Shape::new(fields.finish().map(|(name, it)| (name, it.finish())), limit)
}

pub(crate) fn decode(records: &impl Parse, origin: &Origin, columns: &Columns) -> Result<Decoded> {
    decode_beside(records, origin, columns, &[], |array, _| Ok(array.clone()))
}

/// Decodes records of which some columns, by position, are `ready` and need no parsing.
///
/// `without` takes the rows of rejected records out of those.
pub(crate) fn decode_beside(
    records: &impl Parse,
    origin: &Origin,
    columns: &Columns,
    ready: &[Option<ArrayRef>],
    without: impl Fn(&ArrayRef, &[Reject]) -> Result<ArrayRef>,
) -> Result<Decoded> {
    let ready = |at: usize| ready.get(at).and_then(Option::as_ref);
    let new = || builders(origin, columns, |at| ready(at).is_none());
    let strict = || match columns.on_drift() {
        OnDrift::Fail => new().asking(columns.overrides(), |kind| Builder::new(kind, Rule::Asked)),
        _ => checkers(origin, columns.overrides()),
    };
    let awaiting = || match columns.on_drift() {
        OnDrift::Evolve => new(),
        _ => new().asking(columns.overrides(), |_| Builder::absent(Rule::Inferred)),
    };
    let filled = fill(records, None, origin, &awaiting).or_else(|stop| {
        let pieces = sift_by(records, origin, &strict)?.ok_or(stop)?;
        fill(records, Some(&pieces), origin, &awaiting)
    });
    let (mut fields, rejects) = match filled {
        Ok(filled) => filled,
        Err(Stop::Misfit) => return Ok(Decoded::Misfit),
        Err(Stop::Invalid(error)) => return Err(*error),
    };
    let (rows, rescued) = (fields.rows(), std::mem::take(&mut fields.rescued));
    let mut built = fields.finish();
    let arrays = (0..columns.as_slice().len()).filter_map(|at| match ready(at) {
        Some(array) => Some(without(array, &rejects)),
        None => built.next().map(|(_, builder)| builder.finish(rows)),
    });
    let (batch, rescued) = batch(columns, arrays.collect::<Result<_>>()?, rows, rescued)?;
    Ok(Decoded::Chunk(Output { chunk: batch.into(), rejects, rescued }))
}

/// Builders for the `wanted` ones of `columns`, which treat other names as the drift policy says.
fn builders<'a>(
    origin: &Origin,
    columns: &'a Columns,
    wanted: impl Fn(usize) -> bool,
) -> Fields<Builder<'a>> {
    let wanted = columns.as_slice().iter().enumerate().filter(|&(at, _)| wanted(at));
    let fields = Fields::new(wanted.map(|(_, it)| (&*it.name, Builder::new(&it.kind, it.rule))));
    let limit = origin.limits.max_columns.saturating_add(columns.as_slice().len());
    match columns.on_drift() {
        OnDrift::Evolve => fields,
        OnDrift::Rescue => fields.open(limit, || Builder::absent(Rule::Published)),
        OnDrift::Fail => fields.open(limit, || Builder::absent(Rule::Published)).refusing_drift(),
    }
}

/// Makes a batch, which keeps its number of rows even without columns. Counts the rescued rows.
fn batch(
    columns: &Columns,
    mut arrays: Vec<ArrayRef>,
    rows: usize,
    rescued: Rescued,
) -> Result<(RecordBatch, u64)> {
    let (schema, mut count) = (columns.arrow(), 0);
    if !rescued.is_empty() {
        let at = schema.index_of(RESCUED).map_err(arrow_error)?;
        (arrays[at], count) = rescued.merge(&arrays[at]);
    }
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok((RecordBatch::try_new_with_options(schema, arrays, &options).map_err(arrow_error)?, count))
}
