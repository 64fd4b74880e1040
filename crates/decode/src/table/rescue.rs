use std::{ops::Range, sync::Arc};

use arrow_array::{Array, ArrayRef, builder::StringBuilder, cast::AsArray};
use bucketline_schema::RESCUED;

use crate::text::{compact, quote};

/// The values of a block that fit no column.
#[derive(Default)]
pub(crate) struct Rescued {
    /// Object members, one after another.
    members: Vec<u8>,
    /// The row and the place of each member.
    places: Vec<(usize, Range<usize>)>,
}

impl Rescued {
    pub fn push(&mut self, row: usize, column: &str, json: &str) {
        let start = self.members.len();
        self.members.extend_from_slice(quote(column).as_bytes());
        self.members.push(b':');
        compact(json, |piece| self.members.extend_from_slice(piece));
        self.places.push((row, start..self.members.len()));
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Adds the values to the input's `own` column of that name, and counts the rows that got some.
    ///
    /// In such a row, what the input had becomes one more member.
    pub fn merge(mut self, own: &ArrayRef) -> (ArrayRef, u64) {
        let (own, mut merged) = (own.as_string::<i32>(), StringBuilder::new());
        self.places.sort_by_key(|(row, _)| *row);
        let mut rows = self.places.chunk_by(|a, b| a.0 == b.0).peekable();
        let mut count = 0;
        for row in 0..own.len() {
            let earlier = own.is_valid(row).then(|| own.value(row));
            let Some(places) = rows.next_if(|places| places[0].0 == row) else {
                merged.append_option(earlier);
                continue;
            };
            let members =
                places.iter().map(|(_, it)| String::from_utf8_lossy(&self.members[it.clone()]));
            let earlier = earlier.map(|json| format!("\"{RESCUED}\":{json}").into());
            merged.append_value(format!(
                "{{{}}}",
                members.chain(earlier).collect::<Vec<_>>().join(",")
            ));
            count += 1;
        }
        (Arc::new(merged.finish()), count)
    }
}
