//! Finds the columns that hold rows unchanged.

use std::mem;

use arrow_schema::SchemaRef;
use bucketline_core::{Error, Result};
use bucketline_schema::{Number, Overrides, Seen, Shape};
use serde_json::Value;

use super::{
    leaf::EXACT_IN_DOUBLE,
    members::Members,
    walk::{Scalar, Target},
};

const MAX_DEPTH: usize = 128;
const MAX_COLUMNS: usize = 10_000;

/// What the rows have held in one place.
#[derive(Default)]
pub(super) struct Learner {
    depth: usize,
    scalars: Seen,
    /// The least and the greatest, which stand for all.
    integers: Option<(i64, i64)>,
    /// Their digits count only beside a number that a double cannot hold.
    doubles: Vec<f64>,
    has_digits: bool,
    items: Option<Box<Self>>,
    members: Option<Members<Self>>,
}

impl Learner {
    /// The columns, if this is the place of the rows themselves.
    pub fn schema(self) -> Result<SchemaRef> {
        let shape = Shape::new(fields(self.members.unwrap_or_default()), MAX_COLUMNS)?;
        Ok(shape.resolve(&Overrides::default())?.arrow())
    }

    fn seen(mut self) -> Seen {
        let is_inexact = |(least, greatest): (i64, i64)| {
            least.unsigned_abs().max(greatest.unsigned_abs()) > EXACT_IN_DOUBLE
        };
        let are_all_needed = self.has_digits || self.integers.is_some_and(is_inexact);
        for double in mem::take(&mut self.doubles).into_iter().take(if are_all_needed {
            usize::MAX
        } else {
            1
        }) {
            self.scalar(Scalar::Digits(&Value::from(double).to_string()));
        }
        for integer in self.integers.into_iter().flat_map(<[_; 2]>::from) {
            self.scalar(Scalar::Digits(&integer.to_string()));
        }
        let list = self.items.map(|items| Seen::list(items.seen()));
        let object = self.members.map(|members| Seen::object(fields(members)));
        list.into_iter().chain(object).for_each(|parts| self.scalars.merge(parts));
        self.scalars
    }

    fn below(depth: usize) -> Self {
        Self { depth: depth + 1, ..Self::default() }
    }
}

fn fields(members: Members<Learner>) -> impl Iterator<Item = (String, Seen)> {
    members.places.into_iter().map(|(name, place)| (name, place.seen()))
}

impl Target for Learner {
    #[inline(always)]
    fn scalar(&mut self, value: Scalar<'_>) -> bool {
        match value {
            Scalar::Null => {}
            Scalar::Bool(_) => self.scalars.see_bool(),
            Scalar::Text(text) => self.scalars.see_string(text),
            Scalar::Integer(value) => {
                let (least, greatest) = self.integers.unwrap_or((value, value));
                self.integers = Some((least.min(value), greatest.max(value)));
            }
            Scalar::Digits(text) => {
                self.has_digits = true;
                Number::scan(text.as_bytes()).inspect(|it| self.scalars.see_number(it));
            }
            Scalar::Double(value) if value.is_finite() => self.doubles.push(value),
            Scalar::Single(_) | Scalar::Double(_) => return false,
        }
        true
    }

    #[inline]
    fn items(&mut self) -> Option<&mut Self> {
        let depth = self.depth;
        (depth < MAX_DEPTH)
            .then(|| &mut **self.items.get_or_insert_with(|| Self::below(depth).into()))
    }

    #[inline]
    fn begin_object(&mut self) -> bool {
        self.members.get_or_insert_default().rewind();
        self.depth < MAX_DEPTH
    }

    #[inline(always)]
    fn member(&mut self, name: &str) -> Result<&mut Self> {
        let members = self.members.as_mut().expect("an object has begun");
        let at = match members.find(name) {
            Some(at) => at,
            None => members.places.insert_full(name.into(), Self::below(self.depth)).0,
        };
        Ok(&mut members.places[at])
    }

    fn misfit(&mut self, _: &str) -> Result<()> {
        Err(Error::data(format!("a row nests more than {MAX_DEPTH} deep")))
    }
}
