//! A segment is a folder of pieces, each a file named after the offset of its first byte.

use std::{
    fs,
    io::{self, Read, Write},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use bucketline_core::{Error, ErrorKind, Result};

use crate::{
    Reader,
    files::{create, failed, make_folder, remove_all},
    shared::{Contents, Shared},
};

/// The start of a segment's name, which holds the version of this layout.
const PREFIX: &str = "v1-";
/// The file that holds the size of a segment whose producer reached its end.
const END: &str = "end";

/// What one start of a producer sent. Clones are handles to the same bytes.
#[derive(Clone, Debug)]
pub struct Segment {
    name: String,
    number: u64,
    folder: PathBuf,
    pub(crate) shared: Arc<Shared>,
}

/// Why a segment grows no more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The producer reached its end.
    Whole,
    /// The recording was stopped or killed, perhaps inside a record.
    Cut,
    /// The producer or the disk failed, perhaps inside a record.
    Failed(Error),
}

impl Segment {
    pub(crate) fn create(spool: &Path, number: u64, shared: &Arc<Shared>) -> Result<Self> {
        let name = format!("{PREFIX}{number}-{:016x}", fastrand::u64(..));
        let folder = spool.join(&name);
        make_folder(&folder).map_err(failed(spool))?;
        shared.look().segments.insert(name.clone(), Contents::default());
        Ok(Self { name, number, folder, shared: shared.clone() })
    }

    /// The segment in `folder`, if that is one.
    pub(crate) fn load(folder: PathBuf, shared: &Arc<Shared>) -> Result<Option<Self>> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let number = name.strip_prefix(PREFIX).and_then(|it| it.split_once('-')?.0.parse().ok());
        let Some(number) = number else { return Ok(None) };
        let contents = scan(&folder).map_err(failed(&folder))?;
        shared.change(|state| {
            state.used += contents.pieces.iter().map(|(start, end)| end - start).sum::<u64>();
            state.segments.insert(name.clone(), contents);
        });
        Ok(Some(Self { name, number, folder, shared: shared.clone() }))
    }

    /// A name that no other segment has, in any spool.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The bytes recorded so far, released ones too.
    pub fn size(&self) -> u64 {
        self.shared.look().segments.get(&self.name).map_or(0, |contents| contents.size)
    }

    /// `None` while it is being recorded.
    pub fn ending(&self) -> Option<Ending> {
        self.shared.look().segments.get(&self.name)?.ending.clone()
    }

    /// Reads the bytes outside `gaps`, up to the offset `until`, which must have been recorded.
    /// Without one, it waits for those that are yet to come.
    pub fn read(&self, gaps: impl IntoIterator<Item = Range<u64>>, until: Option<u64>) -> Reader {
        Reader::new(self.clone(), gaps.into_iter().collect(), until)
    }

    /// Frees the pieces that lie inside `range`, except the last, which tells the size.
    pub fn release(&self, range: Range<u64>) -> Result<()> {
        let mut pieces = self.pieces();
        pieces.pop();
        pieces.retain(|piece| range.start <= piece.start && piece.end <= range.end);
        self.free(&pieces)
    }

    /// Frees all of a segment that has ended.
    pub fn remove(&self) -> Result<()> {
        self.free(&self.pieces())?;
        fs::remove_dir_all(&self.folder).map_err(failed(&self.folder))?;
        self.shared.look().segments.remove(&self.name);
        Ok(())
    }

    /// Copies the bytes from `offset` on to a file that outlives the segment, and gives its path.
    pub fn set_aside(&self, offset: u64) -> Result<PathBuf> {
        let path = self.folder.with_file_name(format!("unread-{}", self.name));
        let mut rest = self.read(Some(0..offset), None).take(self.size().saturating_sub(offset));
        let copy =
            |mut file| io::copy(&mut rest, &mut file).and_then(|_| fs::File::sync_all(&file));
        create(&path).and_then(copy).map_err(failed(&path))?;
        Ok(path)
    }

    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    pub(crate) fn piece(&self, start: u64) -> PathBuf {
        self.folder.join(format!("{start:020}"))
    }

    pub(crate) fn mark_whole(&self) -> Result<()> {
        let write = |mut file: fs::File| file.write_all(self.size().to_string().as_bytes());
        create(&self.folder.join(END)).and_then(write).map_err(failed(&self.folder))
    }

    pub(crate) fn error(&self, kind: ErrorKind, cause: &str) -> Error {
        Error::new(kind, format!("{}: {cause}", self.folder.display()))
    }

    fn free(&self, pieces: &[Range<u64>]) -> Result<()> {
        let paths: Vec<_> = pieces.iter().map(|piece| self.piece(piece.start)).collect();
        remove_all(&paths).map_err(failed(&self.folder))?;
        self.shared.change(|state| {
            let Some(contents) = state.segments.get_mut(&self.name) else { return };
            let freed = pieces.iter().filter(|it| contents.pieces.remove(&it.start).is_some());
            state.used -= freed.map(|piece| piece.end - piece.start).sum::<u64>();
        });
        Ok(())
    }

    fn pieces(&self) -> Vec<Range<u64>> {
        let state = self.shared.look();
        let pieces = state.segments.get(&self.name).into_iter().flat_map(|it| &it.pieces);
        pieces.map(|(&start, &end)| start..end).collect()
    }
}

fn scan(folder: &Path) -> io::Result<Contents> {
    let mut contents = Contents::default();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Ok(start) = entry.file_name().to_string_lossy().parse::<u64>() {
            let end = start.saturating_add(entry.metadata()?.len());
            contents.pieces.insert(start, end);
            contents.size = contents.size.max(end);
        }
    }
    let noted = fs::read_to_string(folder.join(END));
    let is_whole = noted.is_ok_and(|size| size == contents.size.to_string());
    Ok(Contents { ending: Some(if is_whole { Ending::Whole } else { Ending::Cut }), ..contents })
}
