//! Inputs that hand over their bytes in pieces.

use std::{
    io,
    ops::Range,
    sync::{Arc, Mutex},
};

use bucketline_core::Position;
use bucketline_decode::{Input, Pieces};
use bucketline_schema::Chunk;
use bytes::Bytes;

use crate::support::{Case, outputs, pass};

/// An object in pieces that have room to spare.
struct Roomy(Mutex<Vec<Bytes>>, u64);

impl Input for Roomy {
    fn size(&self) -> Option<u64> {
        Some(self.1)
    }

    fn open(&self, _: Option<Range<u64>>) -> io::Result<Box<dyn io::Read + Send>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn open_pieces(&self) -> Option<Pieces> {
        Some(Pieces::new(std::mem::take(&mut *self.0.lock().unwrap()).into_iter().map(Ok)))
    }
}

#[test]
fn pieces_with_room_to_spare_become_blocks_without_a_copy() {
    const SIZE: usize = 20_000;
    for (longest, least_in_place) in [(300, 9), (30_000, 0)] {
        let line = |n: usize| format!("{{\"a\":\"{}\"}}\n", "x".repeat(n * 7919 % longest));
        let text: String = (0..20 * SIZE / longest).map(line).collect();
        let roomy = |part: &[u8]| {
            let mut piece = Vec::with_capacity(part.len() + Pieces::SPARE);
            piece.extend_from_slice(part);
            Bytes::from(piece)
        };
        let pieces: Vec<_> = text.as_bytes().chunks(SIZE).map(roomy).collect();
        let places: Vec<_> = pieces.iter().map(|it| it.as_ptr_range()).collect();
        let input = Arc::new(Roomy(pieces.into(), text.len() as u64));
        let case = Case::default().with(|it| it.block_size = SIZE);
        let blocks = case.split("t.json", input, Position::default()).unwrap();
        assert_eq!(pass(&blocks).unwrap(), text);
        let in_place = outputs(&blocks, None).into_iter().filter(|it| {
            matches!(&it.chunk, Chunk::Json(lines) if places.iter().any(|it| it.contains(&lines.bytes().as_ptr())))
        });
        assert!(in_place.count() >= least_in_place);
    }
}
