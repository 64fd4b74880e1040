//! Counts the finished pages of each column. The writers report only their sum with the open
//! ones, which are not compressed yet.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytes::Bytes;
use parquet::{
    arrow::arrow_writer::{InMemoryPageStore, PageKey, PageStore, PageStoreArgs, PageStoreFactory},
    errors::Result,
};

/// The bytes of finished pages, for each leaf column.
#[derive(Clone, Debug)]
pub(super) struct Finished(Arc<[AtomicUsize]>);

impl Finished {
    pub(super) fn new(leaves: usize) -> Self {
        Self((0..leaves).map(|_| AtomicUsize::new(0)).collect())
    }

    pub(super) fn bytes(&self, leaf: usize) -> usize {
        self.0[leaf].load(Relaxed)
    }
}

impl PageStoreFactory for Finished {
    fn create(&self, args: &PageStoreArgs<'_>) -> Result<Box<dyn PageStore>> {
        let (finished, leaf) = (self.clone(), args.column_index());
        Ok(Box::new(Counted { pages: InMemoryPageStore::default(), finished, leaf }))
    }
}

struct Counted {
    pages: InMemoryPageStore,
    finished: Finished,
    leaf: usize,
}

impl PageStore for Counted {
    fn put(&mut self, page: Bytes) -> Result<PageKey> {
        self.finished.0[self.leaf].fetch_add(page.len(), Relaxed);
        // A page header of a few bytes comes in a buffer of a kilobyte, which would stay uncounted.
        self.pages.put(if page.len() < 256 { Bytes::copy_from_slice(&page) } else { page })
    }

    fn take(&mut self, key: PageKey) -> Result<Bytes> {
        self.pages.take(key)
    }

    fn memory_size(&self) -> usize {
        self.pages.memory_size()
    }
}
