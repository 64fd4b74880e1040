/// Bytes that grow at their end. It keeps spare bytes there, so that short text can be copied in
/// one move of fixed size, which has no branches.
#[derive(Default)]
pub(crate) struct Tape {
    bytes: Vec<u8>,
    len: usize,
}

impl Tape {
    /// The size of that move.
    pub const MOVE: usize = 32;

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub fn into_vec(mut self) -> Vec<u8> {
        self.bytes.truncate(self.len);
        self.bytes
    }

    /// Cuts it back, or takes in what was written to its [`Self::room`].
    #[inline(always)]
    pub fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    /// Allocates for `more` bytes.
    pub fn reserve(&mut self, more: usize) {
        self.bytes.reserve(more);
    }

    /// The next `size` bytes past its end.
    #[inline(always)]
    pub fn room(&mut self, size: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + size {
            self.grow(size);
        }
        &mut self.bytes[self.len..self.len + size]
    }

    /// Clears only a little ahead, so that those bytes are still in the cache when they are written.
    #[cold]
    #[inline(never)]
    fn grow(&mut self, size: usize) {
        let needed = self.len + size;
        self.bytes.reserve(needed - self.bytes.len());
        self.bytes.resize(self.bytes.capacity().min(needed + 4096), 0);
    }

    #[inline(always)]
    pub fn append(&mut self, text: &[u8]) {
        self.room(text.len()).copy_from_slice(text);
        self.len += text.len();
    }

    /// Appends the first `length` of `bytes`.
    #[inline(always)]
    pub fn append_short(&mut self, bytes: &[u8; Self::MOVE], length: usize) {
        self.room(Self::MOVE).copy_from_slice(bytes);
        self.len += length;
    }
}
