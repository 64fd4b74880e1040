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
