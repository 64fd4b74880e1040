//! What becomes of a value that its top-level column cannot take.

use bucketline_schema::Rule;

use super::Fields;
use crate::{
    table::{Column, Step, Stop, cell_to_json},
    text::{Cursor, quote},
};

impl<C: Column> Fields<C> {
    pub fn refusing_drift(self) -> Self {
        Self { refuses_drift: true, ..self }
    }

    #[cold]
    pub(super) fn unfit_json(
        &mut self,
        index: usize,
        cursor: &mut Cursor,
        start: usize,
        depth: usize,
    ) -> Step {
        cursor.at = start;
        let json = cursor.skip(depth)?;
        self.unfit(index, self.rows, json, json)
    }

    #[cold]
    pub(super) fn unfit_cell(&mut self, index: usize, row: usize, cell: &str) -> Step {
        self.unfit(index, row, &cell_to_json(cell), &quote(cell))
    }

    /// Deals with a value of the current row that a published column must not take.
    pub fn refuse(&mut self, index: usize, cursor: &mut Cursor) -> Step {
        if self.slots[index].column.rule().0 == Rule::Inferred {
            return self.json(index, cursor, 0);
        }
        self.slots[index].filled = self.rows + 1;
        self.unfit_json(index, cursor, 0, 0)
    }

    /// Rescues `json` and leaves null in its place, or else says why reading stops.
    fn unfit(&mut self, index: usize, row: usize, json: &str, written: &str) -> Step {
        let slot = &mut self.slots[index];
        let cause = match slot.column.rule() {
            (Rule::Inferred, _) | (Rule::Asked, None) => return Err(Stop::Misfit),
            (Rule::Asked, Some(kind)) => format!("does not fit the type {kind}"),
            (Rule::Published, _) if !self.refuses_drift => {
                slot.column.forget(row..row + 1);
                self.rescued.push(row, &slot.name, json);
                return Ok(());
            }
            (_, Some(kind)) => format!("does not fit the published type {kind} (--on-drift fail)"),
            (_, None) => "is in a column that the schema lacks (--on-drift fail)".into(),
        };
        Err(Stop::invalid(format!("column {:?}: {} {cause}", slot.name, excerpt(written))))
    }
}

fn excerpt(value: &str) -> String {
    const SHOWN: usize = 80;
    let shown = &value[..value.floor_char_boundary(SHOWN)];
    let more = if shown.len() < value.len() { "..." } else { "" };
    shown.replace(char::is_control, " ") + more
}
