use super::Cursor;

/// The text of a JSON key, with its quotes and colon, that is expected to come next.
///
/// Matching it is far cheaper than parsing it, and most records repeat the keys of the last.
pub(crate) struct Key<T> {
    text: T,
    /// The first 16 bytes, and a mask of those that exist.
    head: u128,
    mask: u128,
}

impl<T: AsRef<str>> Key<T> {
    pub fn new(text: T) -> Self {
        let (bytes, mut head) = (text.as_ref().as_bytes(), [0; 16]);
        let length = bytes.len().min(16);
        head[..length].copy_from_slice(&bytes[..length]);
        let mask = !u128::MAX.unbounded_shl(8 * length as u32);
        Self { text, head: u128::from_le_bytes(head), mask }
    }

    /// Moves past the key if it comes next.
    #[inline(always)]
    pub fn eat(&self, cursor: &mut Cursor) -> bool {
        cursor.peek();
        let (text, rest) = (self.text.as_ref().as_bytes(), cursor.rest());
        let found = match rest.first_chunk() {
            Some(&head) if text.len() <= 16 => u128::from_le_bytes(head) & self.mask == self.head,
            _ => rest.starts_with(text),
        };
        if found {
            cursor.at += text.len();
        }
        found
    }
}

/// Guesses which key comes next from its first bytes, for records whose keys vary in order.
///
/// Similar keys share a place and push each other out, so each guess must be checked.
#[derive(Default)]
pub(crate) struct KeyGuesses(Vec<u16>);

impl KeyGuesses {
    const PLACES: usize = 1024;

    /// The place of the key whose opening quote `text` starts with.
    #[inline(always)]
    pub fn place(text: &[u8]) -> usize {
        const ONES: u128 = u128::MAX / 255;
        let Some(&head) = text.get(1..).and_then(<[u8]>::first_chunk) else { return 0 };
        let head = u128::from_le_bytes(head) ^ (ONES * b'"' as u128);
        let quotes = head.wrapping_sub(ONES) & !head & (ONES << 7);
        let name = head & (quotes ^ quotes.wrapping_sub(1));
        let folded = name as u64 ^ ((name >> 64) as u64).rotate_left(29);
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - Self::PLACES.ilog2())) as usize
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> Option<usize> {
        self.0.get(place).map(|&index| index.into())
    }

    pub fn set(&mut self, place: usize, index: usize) {
        self.0.resize(Self::PLACES, 0);
        self.0[place] = index as u16;
    }
}
