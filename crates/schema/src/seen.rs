mod xml;

use arrow_array::{Array, cast::AsArray};
use arrow_schema::{DataType, TimeUnit};
use indexmap::IndexMap;
pub use xml::XML_TEXT_KEY;

use crate::{Class, Kind, Number, scalars::Scalars};

/// The distinct keys that a nested object may have. With more, they are data: it is JSON text.
pub const MAX_OBJECT_KEYS: usize = 256;

/// What values one column, or one part of it, has held. Nulls leave no trace.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    scalars: Scalars,
    parts: Parts,
    /// The distinct types that files with a schema gave it, other than lists and structs.
    stored: Vec<Kind>,
    /// Whether a file with a schema gave it any type, which then never gives way to text.
    typed: bool,
    is_xml: bool,
}

#[derive(Clone, Debug, Default)]
enum Parts {
    #[default]
    None,
    List(Box<Seen>),
    Object(IndexMap<String, Seen>),
    /// Only JSON text can hold the values.
    Opaque,
}

/// Values that have no lossless common type. Holds their types, in words.
pub(crate) struct Clash(pub String);

impl Seen {
    /// Values that only JSON text can hold.
    pub fn opaque() -> Self {
        Self { parts: Parts::Opaque, ..Self::default() }
    }

    /// Lists of such items.
    pub fn list(item: Self) -> Self {
        Self { parts: Parts::List(item.into()), ..Self::default() }
    }

    /// Objects with such fields.
    pub fn object(fields: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self { parts: Parts::Object(fields.into_iter().collect()), ..Self::default() }
    }

    /// A column that its file declares as `kind`.
    ///
    /// Strings that are all null count as unseen, since that is how a column without a type is
    /// stored.
    pub fn stored(kind: &Kind, array: &dyn Array) -> Self {
        let seen = match (kind, array.as_list_opt::<i32>(), array.as_struct_opt()) {
            (Kind::Json | Kind::EmptyObject, ..) => return Self::opaque(),
            (Kind::Unseen | Kind::Plain(DataType::Utf8), ..)
                if array.logical_null_count() == array.len() =>
            {
                return Self::default();
            }
            (Kind::List(item), Some(list), _) => Self::list(Self::stored(item, list.values())),
            (Kind::Struct(fields), _, Some(parts)) => {
                let fields = fields.iter().zip(parts.columns());
                Self::object(
                    fields.map(|((name, it), part)| (name.clone(), Self::stored(it, part))),
                )
            }
            _ => Self { stored: vec![kind.clone()], ..Self::default() },
        };
        Self { typed: true, ..seen }
    }

    /// Whether it has held plain text, after which no cell or string changes the outcome.
    #[inline]
    pub fn has_text(&self) -> bool {
        self.scalars.has_text()
    }

    /// Notes text that has no type of its own, such as a CSV field.
    pub fn see_cell(&mut self, cell: &str) {
        match Number::from_cell(cell) {
            Some(number) => self.scalars.add_number(&number),
            None => self.scalars.add(Class::of_word(cell)),
        }
    }

    /// Notes a string, which may be a date or a time but is never a number.
    #[inline]
    pub fn see_string(&mut self, text: &str) {
        if !self.scalars.has_text() {
            self.scalars.add(Class::of_string(text));
        }
    }

    /// Notes a value that its format marks as a number.
    #[inline(always)]
    pub fn see_number(&mut self, number: &Number) {
        self.scalars.literal = true;
        self.scalars.add_number(number);
    }

    /// Notes a value that its format marks as a boolean.
    #[inline]
    pub fn see_bool(&mut self) {
        self.scalars.literal = true;
        self.scalars.add(Class::Bool);
    }

    /// Adds the values that came after these.
    pub fn merge(&mut self, mut other: Self) {
        self.align(&mut other);
        self.scalars.merge(other.scalars);
        self.typed |= other.typed;
        for kind in other.stored {
            if !self.stored.contains(&kind) {
                self.stored.push(kind);
            }
        }
        match (&mut self.parts, other.parts) {
            (_, Parts::None) => {}
            (Parts::None, parts) => self.parts = parts,
            (Parts::List(item), Parts::List(other)) => item.merge(*other),
            (Parts::Object(fields), Parts::Object(others)) => merge_fields(fields, others),
            _ => self.parts = Parts::Opaque,
        }
        let is_mixed = match &self.parts {
            Parts::None => false,
            Parts::Object(fields) if !self.typed && fields.len() > MAX_OBJECT_KEYS => true,
            _ => !self.scalars.is_empty() || !self.stored.is_empty(),
        };
        if is_mixed {
            self.parts = Parts::Opaque;
        }
    }

    /// Gives up on the parts if there are more than `limit` at all levels together.
    pub(crate) fn cap(&mut self, limit: usize) {
        if !self.typed && self.count_parts() > limit {
            self.parts = Parts::Opaque;
        }
    }

    fn count_parts(&self) -> usize {
        match &self.parts {
            Parts::None | Parts::Opaque => 0,
            Parts::List(item) => item.count_parts(),
            Parts::Object(fields) => fields.values().map(|it| 1 + it.count_parts()).sum(),
        }
    }

    pub(crate) fn resolve(&self) -> Result<Kind, Clash> {
        Ok(match &self.parts {
            Parts::Opaque if self.typed => return Err(self.clash()),
            Parts::Opaque => Kind::Json,
            Parts::List(item) => Kind::List(item.resolve()?.into()),
            Parts::Object(fields) if fields.is_empty() => Kind::EmptyObject,
            Parts::Object(fields) => {
                let fields = fields.iter().map(|(name, it)| Ok((name.clone(), it.resolve()?)));
                Kind::Struct(fields.collect::<Result<_, _>>()?)
            }
            Parts::None if self.typed => self.widen_stored().ok_or_else(|| self.clash())?,
            Parts::None => self.inferred(),
        })
    }

    fn inferred(&self) -> Kind {
        match self.scalars.common_type(TimeUnit::Microsecond) {
            Some(data_type) => Kind::Plain(data_type),
            None if self.scalars.is_empty() => Kind::Unseen,
            None if self.scalars.literal => Kind::Json,
            None => Kind::Plain(DataType::Utf8),
        }
    }

    fn widen_stored(&self) -> Option<Kind> {
        match &self.stored[..] {
            [only] if self.scalars.is_empty() => return Some(only.clone()),
            [text @ Kind::Plain(DataType::Utf8)] if !self.scalars.literal => {
                return Some(text.clone());
            }
            _ => {}
        }
        let (mut all, mut unit) = (self.scalars, TimeUnit::Microsecond);
        for kind in &self.stored {
            let Kind::Plain(data_type) = kind else { return None };
            all.merge(Scalars::of_type(data_type)?);
            if let DataType::Timestamp(stored, _) = data_type {
                unit = unit.max(*stored);
            }
        }
        // Nanoseconds span only the years 1677 to 2262, and text may hold any year.
        let holds_text = unit == TimeUnit::Microsecond || self.scalars.is_empty();
        all.common_type(unit).filter(|_| holds_text).map(Kind::Plain)
    }

    fn clash(&self) -> Clash {
        let mut types: Vec<_> = self.stored.iter().map(Kind::to_string).collect();
        types.extend((!self.scalars.is_empty()).then(|| format!("{} values", self.inferred())));
        types.extend(matches!(self.parts, Parts::Opaque).then(|| "nested or mixed values".into()));
        Clash(types.join(" and "))
    }
}

/// Unites fields by name. New ones go at the end.
pub(crate) fn merge_fields(fields: &mut IndexMap<String, Seen>, others: IndexMap<String, Seen>) {
    for (name, seen) in others {
        fields.entry(name).or_default().merge(seen);
    }
}
