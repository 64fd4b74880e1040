//! How large a schema is once each name is replaced by its type, which can be far more than its text.

use std::collections::HashMap;

use serde_json::Value;

/// About the decoded bytes of a number, or of the offset of a string or a list.
const SLOT: u64 = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    /// The levels of records, arrays and maps.
    pub depth: usize,
    /// The types that it is made of.
    pub types: u64,
    /// The decoded bytes that a value takes even if it is null.
    pub width: u64,
}

impl Extent {
    pub fn of(schema: &Value) -> Self {
        Names::default().measure(schema)
    }

    fn leaf(width: u64) -> Self {
        Self { depth: 0, types: 1, width }
    }

    fn beside(self, other: Self) -> Self {
        Self {
            depth: self.depth.max(other.depth),
            types: self.types.saturating_add(other.types),
            width: self.width.saturating_add(other.width),
        }
    }

    fn nested(self) -> Self {
        Self { depth: self.depth + 1, types: self.types.saturating_add(1), ..self }
    }
}

/// The named types so far. Namespaces are left out, and of two namesakes the larger counts.
#[derive(Default)]
struct Names<'a>(HashMap<&'a str, Extent>);

impl<'a> Names<'a> {
    fn measure(&mut self, schema: &'a Value) -> Extent {
        let extent = match (schema, schema["type"].as_str()) {
            (Value::String(name), _) => {
                self.0.get(short(name)).copied().unwrap_or(Extent::leaf(SLOT))
            }
            (Value::Array(union), _) => self.all(union.iter().filter(|branch| *branch != "null")),
            (Value::Object(_), Some("record" | "error")) => {
                let fields = schema["fields"].as_array().into_iter().flatten();
                self.all(fields.map(|field| &field["type"])).nested()
            }
            (Value::Object(_), Some(kind @ ("array" | "map"))) => {
                let items = self.measure(&schema[if kind == "map" { "values" } else { "items" }]);
                Extent { width: SLOT, ..items.nested() }
            }
            (Value::Object(_), Some("fixed")) => Extent::leaf(schema["size"].as_u64().unwrap_or(0)),
            (Value::Object(_), _) => self.measure(&schema["type"]),
            _ => Extent::default(),
        };
        if let Some(name) = schema["name"].as_str() {
            let known = self.0.entry(short(name)).or_default();
            *known = Extent {
                depth: known.depth.max(extent.depth),
                types: known.types.max(extent.types),
                width: known.width.max(extent.width),
            };
        }
        extent
    }

    fn all(&mut self, schemas: impl Iterator<Item = &'a Value>) -> Extent {
        schemas.map(|schema| self.measure(schema)).fold(Extent::default(), Extent::beside)
    }
}

fn short(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}
