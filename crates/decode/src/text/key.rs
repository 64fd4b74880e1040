use super::{
    Cursor,
    lanes::{low_bits, matching, padded},
};

/// The text of a JSON key, with its quotes and colon, that is expected to come next.
///
/// Matching it is far cheaper than parsing it, and most records repeat the keys of the last.
pub(crate) struct Key<T> {
    text: T,
    /// The first 32 bytes, and a bit for each of them that does not exist.
    head: [[u8; 16]; 2],
    lacking: [u16; 2],
}

impl<T: AsRef<str>> Key<T> {
    pub fn new(text: T) -> Self {
        let mut parts = text.as_ref().as_bytes().chunks(16);
        let parts = [(); 2].map(|()| parts.next().unwrap_or_default());
        let (head, lacking) =
            (parts.map(|it| padded(it, 0)), parts.map(|it| !low_bits(it.len()) as u16));
        Self { text, head, lacking }
    }

    /// The length of the key, if `rest` starts with it.
    #[inline(always)]
    pub fn starts(&self, rest: &[u8]) -> Option<usize> {
        let text = self.text.as_ref().as_bytes();
        let found = match rest.as_chunks().0 {
            [first, second, ..] if text.len() <= 32 => {
                let first = matching(first, &self.head[0]) | self.lacking[0];
                first & (matching(second, &self.head[1]) | self.lacking[1]) == u16::MAX
            }
            _ => {
                std::hint::cold_path();
                rest.starts_with(text)
            }
        };
        if found { Some(text.len()) } else { None }
    }

    /// Moves past the key if it comes next.
    #[inline(always)]
    pub fn eat(&self, cursor: &mut Cursor) -> bool {
        cursor.peek();
        self.starts(cursor.rest()).map(|length| cursor.at += length).is_some()
    }
}

/// Guesses which key comes next from its first bytes, for records whose keys vary in order.
///
/// Similar keys share a place and push each other out, so each guess must be checked.
#[derive(Default)]
pub(crate) struct KeyGuesses(Vec<u16>);

impl KeyGuesses {
    const PLACES: usize = 2048;

    /// The place of the key whose opening quote `text` starts with.
    #[inline(always)]
    pub fn place(text: &[u8]) -> usize {
        let Some([_, head @ ..]) = text.first_chunk::<17>() else { return 0 };
        let length = matching(head, &[b'"'; 16]).trailing_zeros();
        let name = bucketline_schema::first_bytes(u128::from_le_bytes(*head), length as usize);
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
