//! Types that may no longer change, and what becomes of values that do not fit them.

use std::str::FromStr;

use arrow_schema::{DataType, Schema};
use bucketline_core::{Error, Result, parse_choice};

use crate::{Column, Columns, Kind, Overrides, Rule, Shape};

/// The JSON column that keeps what fits no other, as `{"column": value}`.
pub const RESCUED: &str = "_rescued";

/// The first difference between the columns of two schemas, in words, if there is one.
pub fn column_change(first: &Schema, next: &Schema) -> Option<String> {
    let (first, next) = (first.fields(), next.fields());
    (first != next).then(|| match first.iter().zip(next).find(|(first, next)| first != next) {
        Some((first, next)) => {
            match [first, next].map(|it| format!("{:?} ({})", it.name(), Kind::of(it))) {
                [old, new] if old != new => format!("{old} became {new}"),
                _ => format!("{first} became {next}"),
            }
        }
        None => format!("{} columns became {}", first.len(), next.len()),
    })
}

/// What to do when records depart from published columns, or from a schema file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnDrift {
    /// Adds new columns at the end, and rescues values that fit no published type.
    #[default]
    Evolve,
    /// Rescues both.
    Rescue,
    /// Treats both as errors.
    Fail,
}

impl FromStr for OnDrift {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [("evolve", Self::Evolve), ("rescue", Self::Rescue), ("fail", Self::Fail)];
        parse_choice("drift policy", text, &choices)
    }
}

impl Shape {
    /// Picks the columns for one write of a continuous job.
    ///
    /// Those that earlier writes `published` keep their order and types. The first write has none,
    /// and ends with [`RESCUED`]. An override that contradicts a published type is an error.
    pub fn resolve_after(
        &self,
        overrides: &Overrides,
        published: Option<&Columns>,
        on_drift: OnDrift,
    ) -> Result<Columns> {
        let is_fixed = published.is_some() || overrides.declared().next().is_some();
        let on_new = if is_fixed { on_drift } else { OnDrift::Evolve };
        let kept = published.map_or(&[][..], Columns::as_slice).iter();
        let kept = kept.map(|column| keep(column, overrides)).collect::<Result<_>>()?;
        let mut columns = self.extend(kept, overrides, on_new, true)?;
        add_rescued(&mut columns, overrides)?;
        Ok(Columns::new(columns, self.clone(), overrides.clone(), on_new))
    }
}

fn keep(column: &Column, overrides: &Overrides) -> Result<Column> {
    let (name, kind) = (column.name.clone(), column.kind.settled());
    let rule = match overrides.kind(&name) {
        None => Rule::Published,
        Some(asked) if *asked == kind => Rule::Asked,
        Some(asked) => {
            return Err(Error::config(format!(
                "column {name:?} was published as {kind}, so it cannot become {asked}: \
                 correct --type or --schema, or start a new job"
            )));
        }
    };
    Ok(Column { name, kind, rule })
}

/// Makes sure of a [`RESCUED`] column that takes any value.
pub(crate) fn add_rescued(columns: &mut Vec<Column>, overrides: &Overrides) -> Result<()> {
    let at = columns.iter().position(|it| it.name == RESCUED);
    let chosen = at.map(|at| &columns[at].kind).or(overrides.kind(RESCUED));
    if let Some(kind) = chosen.filter(|&kind| *kind != Kind::Json) {
        return Err(Error::config(format!("column {RESCUED:?} must be json, not {kind}")));
    }
    let column = Column { name: RESCUED.into(), kind: Kind::Json, rule: Rule::Published };
    match at {
        Some(at) => columns[at] = column,
        None => columns.push(column),
    }
    Ok(())
}

impl Kind {
    /// The kind that readers of a stored column see: parts without a type yet get their stand-in.
    #[must_use]
    pub fn settled(&self) -> Self {
        match self {
            Self::Unseen => Self::Plain(DataType::Utf8),
            Self::EmptyObject | Self::Json => Self::Json,
            Self::Plain(_) => self.clone(),
            Self::List(item) => Self::List(item.settled().into()),
            Self::Struct(fields) => {
                Self::Struct(fields.iter().map(|(name, it)| (name.clone(), it.settled())).collect())
            }
            Self::Map(key, value) => Self::Map(key.settled().into(), value.settled().into()),
        }
    }
}
