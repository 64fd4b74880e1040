use std::{collections::HashMap, ops::Range, sync::Arc};

use bucketline_core::Result;
use bucketline_schema::{Columns, Kind, Shape};

use super::{
    XmlColumn, XmlOptions,
    entities::Entities,
    is_named,
    tree::Tree,
    values::{Group, Held, cell},
};
use crate::{
    Decoded,
    block::{Origin, Records},
    table::{self, Column, Halves, Parse, Step, Stop, Table},
    text::{Cursor, Text, check_record_size},
};

pub(crate) struct XmlRecords {
    pub(super) text: Text,
    /// Where the record elements are.
    pub(super) ranges: Vec<Range<usize>>,
    /// What makes the rest of the document unreadable, and where.
    pub(super) fault: Option<(usize, String)>,
    pub(super) options: Arc<XmlOptions>,
    pub(super) entities: Arc<Entities>,
}

/// Gives the values of records to a table's columns.
#[derive(Default)]
struct Binder {
    /// The column of each key that has one.
    columns: Vec<Option<usize>>,
    /// What each observed column has held.
    held: HashMap<usize, Held, ahash::RandomState>,
    json: Vec<u8>,
}

impl Binder {
    fn record<C: Column>(
        &mut self,
        tree: &Tree,
        chosen: &[XmlColumn],
        table: &mut Table<C>,
    ) -> Step {
        for column in chosen {
            let (index, nodes) = (table.fields.index(&column.name)?, select(tree, &column.steps));
            if !nodes.is_empty() {
                self.value(tree, nodes.iter().copied(), index, table)?;
            }
        }
        if chosen.is_empty() {
            // A record of nothing but text is a column of its own name.
            let itself =
                tree.nodes.text(0).is_some_and(|text| !text.trim_ascii().is_empty()).then_some(0);
            for first in tree.nodes.firsts(0).chain(itself) {
                let index = self.column(tree, first, table)?;
                self.value(tree, tree.nodes.twins(first), index, table)?;
            }
        }
        table.end_records(1)
    }

    fn column<C: Column>(&mut self, tree: &Tree, node: usize, table: &mut Table<C>) -> Step<usize> {
        self.columns.resize(tree.keys.all.len(), None);
        Ok(match &mut self.columns[tree.nodes.key(node)] {
            Some(index) => *index,
            none => *none.insert(table.fields.index(tree.name(node))?),
        })
    }

    fn value<C: Column>(
        &mut self,
        tree: &Tree,
        group: impl Group,
        index: usize,
        table: &mut Table<C>,
    ) -> Step {
        let column = table.fields.column(index);
        let kind = column.rule().1.unwrap_or(&Kind::Json);
        let text = group.clone().next().and_then(|node| tree.nodes.text(node));
        let is_scalar =
            matches!(kind, Kind::Plain(_) | Kind::Unseen) && !tree.is_list(group.clone());
        let value = if let (true, Some(text)) = (is_scalar, text) {
            cell(text, kind)
        } else if column.seen().is_some() {
            self.held.entry(index).or_default().add(tree, group);
            None
        } else {
            self.json.clear();
            tree.write(group, column.rule().1.unwrap_or(&Kind::Json), &mut self.json);
            let json = simdutf8::basic::from_utf8(&self.json).expect("it was written from text");
            return table.fields.json(index, &mut Cursor::new(json, usize::MAX), 0);
        };
        table.fields.repeat(index, value, 1)
    }

    fn finish<C: Column>(self, table: &mut Table<C>) {
        for (index, held) in self.held {
            if let Some(seen) = table.fields.column(index).seen() {
                seen.merge(held.into_seen());
            }
        }
    }
}

/// The nodes at a path inside the record.
fn select(tree: &Tree, steps: &[String]) -> Vec<usize> {
    steps.iter().fold(vec![0], |nodes, step| {
        let wanted = step.strip_prefix('@');
        let is_wanted = |&node: &usize| {
            let key = tree.key(node);
            key.is_attribute == wanted.is_some()
                && is_named(key.raw.as_bytes(), wanted.unwrap_or(step))
        };
        nodes.into_iter().flat_map(|node| tree.nodes.parts(node)).filter(is_wanted).collect()
    })
}

impl XmlRecords {
    fn text_of(&self, range: Range<usize>) -> Result<&str> {
        simdutf8::basic::from_utf8(&self.text.bytes[range.clone()]).or_else(|_| {
            // The shared check names the line and the remedy.
            self.text.suffix(range.start).prefix(range.len()).as_str().map(|_| "")
        })
    }

    /// Some of the records, without the text around them.
    fn part(&self, ranges: &[Range<usize>]) -> Self {
        let (start, end) = (ranges[0].start, ranges[ranges.len() - 1].end);
        Self {
            text: self.text.prefix(end).suffix(start),
            ranges: ranges.iter().map(|it| it.start - start..it.end - start).collect(),
            fault: None,
            options: self.options.clone(),
            entities: self.entities.clone(),
        }
    }
}

impl Parse for XmlRecords {
    fn parse<C: Column>(&self, origin: &Origin, table: &mut Table<C>) -> Step {
        if let Some((at, cause)) = &self.fault {
            return Err(self.text.invalid(*at, cause).into());
        }
        let mut tree = Tree::new(&self.options, &self.entities, origin.limits.max_depth);
        let mut binder = Binder::default();
        for range in &self.ranges {
            let locate = |stop: Stop| stop.map(|error| self.text.invalid(range.start, error));
            check_record_size(range.len(), origin.limits.max_record_size).map_err(locate)?;
            let parsed = tree.parse(self.text_of(range.clone())?);
            parsed.map_err(|(at, cause)| self.text.invalid(range.start + at, cause))?;
            binder.record(&tree, &self.options.columns, table).map_err(locate)?;
        }
        binder.finish(table);
        Ok(())
    }

    fn halve(&self, _: &Origin) -> Halves<Self> {
        match self.ranges.split_at(self.ranges.len() / 2) {
            (_, []) => Halves::Inseparable,
            ([], only) => Halves::One(self.part(only).text.reject()),
            (first, second) => Halves::Two(self.part(first), self.part(second)),
        }
    }
}

impl Records for XmlRecords {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        table::observe(self, origin)
    }

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        table::decode(self, origin, columns)
    }
}
