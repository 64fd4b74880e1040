//! The places of an object's members, by name.

use indexmap::IndexMap;

/// Rows mostly have their members in one order, so a search starts after the last find.
#[derive(Default)]
pub(super) struct Members<T> {
    pub places: IndexMap<String, T, ahash::RandomState>,
    next: usize,
}

impl<T> Members<T> {
    pub fn new(places: impl IntoIterator<Item = (String, T)>) -> Self {
        Self { places: places.into_iter().collect(), next: 0 }
    }

    /// Begins another object.
    #[inline]
    pub fn rewind(&mut self) {
        self.next = 0;
    }

    /// The position of the member `name`.
    #[inline(always)]
    pub fn find(&mut self, name: &str) -> Option<usize> {
        let at = match self.places.get_index(self.next) {
            Some((expected, _)) if name == expected => self.next,
            _ => self.search(name)?,
        };
        self.next = at + 1;
        Some(at)
    }

    #[inline(never)]
    fn search(&self, name: &str) -> Option<usize> {
        self.places.get_index_of(name)
    }
}
