use crate::{split_extension, split_folder};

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
        let ((folders, name), (stem, extension)) = (split_folder(path), split_extension(path));
        let mut elements = path.split('/').filter(|element| !element.is_empty());
        match self {
            Self::FileName => Some(name),
            Self::Parent => Some(folders.strip_suffix('/').unwrap_or(folders)),
            Self::WithoutExtension => Some(stem),
            Self::Extension => Some(extension.strip_prefix('.').unwrap_or(extension)),
            Self::Element(index @ 0..) => elements.nth(index.unsigned_abs()),
            Self::Element(index) => elements.nth_back(index.unsigned_abs() - 1),
        }
    }
}
