//! Values from XML, whose shape depends on the instance: one element looks like a value where two
//! look like a list, and one without attributes like text where one with them looks like an object.

use super::{Parts, Seen};

/// The key of the text of an XML element that also has attributes or children.
pub const XML_TEXT_KEY: &str = "_text";

impl Seen {
    /// Marks the values as XML's. They then widen to lists and objects, rather than to JSON text.
    #[must_use]
    pub fn of_xml(self) -> Self {
        Self { is_xml: true, ..self }
    }

    /// Gives two sets of values that are about to merge the same shape, if all are XML's. No other
    /// source, such as a folder's name, can give its values in a shape that they do not have.
    pub(super) fn align(&mut self, other: &mut Self) {
        let is_pliable = |it: &Self| {
            it.is_xml || (it.scalars.is_empty() && !it.typed && matches!(it.parts, Parts::None))
        };
        self.is_xml = (self.is_xml || other.is_xml) && is_pliable(self) && is_pliable(other);
        if !self.is_xml {
            return;
        }
        other.is_xml = true;
        self.widen_to(other);
        other.widen_to(self);
        // The text comes first, whether it was met before or after the other keys.
        if let (Parts::Object(fields), Parts::Object(others)) = (&mut self.parts, &other.parts)
            && others.contains_key(XML_TEXT_KEY)
        {
            let text = fields.shift_remove(XML_TEXT_KEY).unwrap_or_default();
            fields.shift_insert(0, XML_TEXT_KEY.into(), text);
        }
    }

    fn widen_to(&mut self, other: &Self) {
        let is_text = !self.scalars.is_empty();
        *self = match (&self.parts, &other.parts) {
            (Parts::List(_), _) => return,
            (_, Parts::List(_)) => Self::list(std::mem::take(self)),
            (Parts::None, Parts::Object(_)) if is_text => {
                Self::object([(XML_TEXT_KEY.into(), std::mem::take(self))])
            }
            _ => return,
        }
        .of_xml();
    }
}
