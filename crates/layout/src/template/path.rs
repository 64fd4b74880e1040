/// A piece of a slash-separated name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PathPart {
    FileName,
    Parent,
    WithoutExtension,
    Extension,
    /// Counted from 0 at the start, or from -1 at the end.
    Element(isize),
}

impl PathPart {
    /// This piece of `path`. Only an element can be missing.
    pub(super) fn of(self, path: &str) -> Option<&str> {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        // The dot that opens `.profile` starts no extension.
        let dot = name.rfind('.').filter(|&at| at > 0).map(|at| path.len() - name.len() + at);
        let mut elements = path.split('/').filter(|element| !element.is_empty());
        match self {
            Self::FileName => Some(name),
            Self::Parent => Some(parent),
            Self::WithoutExtension => Some(dot.map_or(path, |at| &path[..at])),
            Self::Extension => Some(dot.map_or("", |at| &path[at + 1..])),
            Self::Element(index @ 0..) => elements.nth(index.unsigned_abs()),
            Self::Element(index) => elements.nth_back(index.unsigned_abs() - 1),
        }
    }
}
