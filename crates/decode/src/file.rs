use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

use crate::Input;

/// An open file as an [`Input`]. It needs no name, so a temporary file will do.
#[derive(Debug)]
pub struct FileInput {
    file: Arc<Mutex<File>>,
    size: u64,
}

impl FileInput {
    /// Takes the bytes that `file` has now.
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), file: Arc::new(Mutex::new(file)) })
    }
}

impl Input for FileInput {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn open(&self, range: Option<Range<u64>>) -> io::Result<Box<dyn Read + Send>> {
        let Range { start, end } = range.unwrap_or(0..self.size);
        let reader = Reader { file: self.file.clone(), offset: start };
        Ok(Box::new(reader.take(end.saturating_sub(start))))
    }
}

struct Reader {
    file: Arc<Mutex<File>>,
    offset: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset))?;
        let read = file.read(buffer)?;
        self.offset += read as u64;
        Ok(read)
    }
}
