//! Where the values of a nested array lie in its rows, as Parquet's levels tell it.

use std::{borrow::Cow, ops::Range};

use arrow_buffer::{BooleanBuffer, NullBuffer};

/// The definition level of an entry that has met no null and no empty list so far.
pub(super) const PRESENT: u16 = u16::MAX;

/// Positions in an array.
#[derive(Clone)]
pub(super) enum Rows<'a> {
    Span(Range<usize>),
    Listed(Cow<'a, [usize]>),
}

impl Rows<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Span(span) => span.len(),
            Self::Listed(rows) => rows.len(),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        let (span, listed) = match self {
            Self::Span(span) => (span.clone(), &[][..]),
            Self::Listed(rows) => (0..0, &rows[..]),
        };
        span.chain(listed.iter().copied())
    }
}

/// The entries that some top-level rows make at one depth: values, nulls and empty lists.
pub(super) struct Shape<'a> {
    pub entries: usize,
    /// The positions of the entries that are present.
    pub rows: Rows<'a>,
    /// Each entry's definition level, unless all are present.
    pub defined: Option<Cow<'a, [u16]>>,
    /// Each entry's repetition level, if it is in a list.
    pub repeated: Option<Cow<'a, [u16]>>,
    /// The optional and repeated fields above, and the repeated ones alone.
    depth: u16,
    lists: u16,
}

impl Shape<'_> {
    pub(super) fn of_rows(rows: Range<usize>) -> Self {
        let (entries, rows) = (rows.len(), Rows::Span(rows));
        Self { entries, rows, defined: None, repeated: None, depth: 0, lists: 0 }
    }

    /// The same entries, for what an optional field holds if `is_optional`.
    pub(super) fn within(&self, is_optional: bool) -> Shape<'_> {
        Shape {
            rows: match &self.rows {
                Rows::Span(span) => Rows::Span(span.clone()),
                Rows::Listed(rows) => Rows::Listed(Cow::Borrowed(rows)),
            },
            defined: self.defined.as_deref().map(Cow::Borrowed),
            repeated: self.repeated.as_deref().map(Cow::Borrowed),
            depth: self.depth + u16::from(is_optional),
            ..*self
        }
    }

    /// Ends the entries that are null at the innermost optional field.
    pub(super) fn drop_nulls(&mut self, nulls: &NullBuffer) {
        let valid = match &self.rows {
            Rows::Span(span) => nulls.inner().slice(span.start, span.len()),
            Rows::Listed(rows) => {
                BooleanBuffer::collect_bool(rows.len(), |at| nulls.is_valid(rows[at]))
            }
        };
        let mut kept = vec![0; valid.count_set_bits()];
        if kept.len() == valid.len() {
            return;
        }
        kept.iter_mut().zip(valid.set_indices()).for_each(|(kept, at)| *kept = at);
        match &self.rows {
            Rows::Span(span) => kept.iter_mut().for_each(|at| *at += span.start),
            Rows::Listed(rows) => kept.iter_mut().for_each(|at| *at = rows[*at]),
        }
        let mut levels = vec![PRESENT; valid.len()];
        (!&valid).set_indices().for_each(|at| levels[at] = self.depth.saturating_sub(1));
        self.rows = Rows::Listed(kept.into());
        self.defined = Some(self.spread(levels, |level| level).into());
    }

    /// Follows each position into another array.
    pub(super) fn redirect(&mut self, to: impl Fn(usize) -> usize) {
        self.rows = Rows::Listed(self.rows.iter().map(to).collect());
    }

    /// The entries of the lists that these entries are. `span` gives the items at a position.
    pub(super) fn items(&self, span: impl Fn(usize) -> Range<usize>) -> Shape<'static> {
        let spans: Vec<_> = self.rows.iter().map(span).collect();
        let values: usize = spans.iter().map(Range::len).sum();
        let rows = match spans.windows(2).fold(true, |all, it| all & (it[0].end == it[1].start)) {
            true => Rows::Span(spans.first().map_or(0..0, |it| it.start..it.start + values)),
            false => Rows::Listed(spans.iter().cloned().flatten().collect()),
        };
        // For each of our entries, its definition level and how many entries it becomes.
        let level = |span: &Range<usize>| self.depth | (PRESENT * u16::from(!span.is_empty()));
        let lists = spans.iter().map(|span| (level(span), span.len().max(1))).collect();
        let lists = self.spread(lists, |level| (level, 1));

        let entries = lists.iter().map(|(_, count)| count).sum();
        let (mut defined, mut repeated) = (vec![PRESENT; entries], vec![self.lists + 1; entries]);
        let mut at = 0;
        for (index, (level, count)) in lists.into_iter().enumerate() {
            defined[at] = level;
            repeated[at] = self.repeated.as_ref().map_or(0, |levels| levels[index]);
            at += count;
        }
        Shape {
            entries,
            rows,
            defined: (values < entries).then_some(defined.into()),
            repeated: Some(repeated.into()),
            depth: self.depth + 1,
            lists: self.lists + 1,
        }
    }

    /// Something for each entry: the next of `present`, or what `absent` makes of its level.
    fn spread<T: Copy>(&self, present: Vec<T>, absent: impl Fn(u16) -> T) -> Vec<T> {
        let Some(defined) = &self.defined else { return present };
        let mut taken = 0;
        let each = defined.iter().map(|&level| {
            let (absent, is_present) = (absent(level), level == PRESENT);
            let next = present.get(taken).copied().unwrap_or(absent);
            taken += usize::from(is_present);
            std::hint::select_unpredictable(is_present, next, absent)
        });
        each.collect()
    }
}
