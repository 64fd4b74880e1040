//! Sets bad records apart, by halving a block until each stands alone. Parsers stay unaware of it,
//! and good blocks cost nothing.

use bucketline_core::Error;
use bucketline_schema::Shape;

use super::{Parse, Step, Stop};
use crate::{Reject, block::Origin};

/// What dividing some records gave.
pub(crate) enum Halves<T> {
    /// Two runs of records, neither of them empty.
    Two(T, T),
    /// There is one record, which is this, still without a reason.
    One(Reject),
    /// A bad record cannot be told from its neighbours, so its error stands.
    Inseparable,
}

pub(crate) enum Piece<T> {
    Good(T),
    Bad(Reject),
}

/// Divides `records` into runs that pass `check` and records that do not. `None` if all pass.
pub(crate) fn sift<T: Parse>(
    records: &T,
    origin: &Origin,
    check: &dyn Fn(&T) -> Step,
) -> Step<Option<Vec<Piece<T>>>> {
    let Err(stop) = check(records) else { return Ok(None) };
    let mut pieces = Vec::new();
    match records.halve(origin) {
        Halves::Two(first, second) => {
            for half in [first, second] {
                match sift(&half, origin, check)? {
                    Some(more) => pieces.extend(more),
                    None => pieces.push(Piece::Good(half)),
                }
            }
        }
        Halves::One(reject) => {
            let reason = without_place(&stop.into_error(origin));
            pieces.push(Piece::Bad(Reject { reason, ..reject }));
        }
        Halves::Inseparable => return Err(stop),
    }
    Ok(Some(pieces))
}

/// The message without the `line 7: ` or `row 7: ` at its start.
fn without_place(error: &Error) -> String {
    let message = error.to_string();
    let place = message.strip_prefix("line ").or_else(|| message.strip_prefix("row "));
    let cause = place.and_then(|it| it.trim_start_matches(char::is_numeric).strip_prefix(": "));
    cause.unwrap_or(&message).to_owned()
}

impl Stop {
    /// For reading that takes any value, where only the number of columns can be a misfit.
    pub fn into_error(self, origin: &Origin) -> Error {
        match self {
            Self::Misfit => Shape::too_wide(origin.limits.max_columns),
            Self::Invalid(error) => *error,
        }
    }
}
