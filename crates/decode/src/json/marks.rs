use crate::text::lanes::gather_flags;

/// The positions of the bytes that a test picks, found 64 at a time.
#[derive(Clone)]
pub(super) struct Marks<'a, F> {
    bytes: &'a [u8],
    is_mark: F,
    /// Where the next 64 bytes start.
    end: usize,
    /// A bit for each mark not yet given among the 64 bytes before `end`.
    mask: u64,
}

impl<'a, F: Fn(u8) -> bool> Marks<'a, F> {
    /// `is_mark` should not branch, so that the compiler can test many bytes at once.
    pub fn new(bytes: &'a [u8], from: usize, is_mark: F) -> Self {
        Self { bytes, is_mark, end: from, mask: 0 }
    }

    #[inline(always)]
    fn mask_of(&self, bytes: &[u8]) -> u64 {
        let Some(bytes) = bytes.first_chunk::<64>() else {
            return bytes
                .iter()
                .rfold(0, |mask, &byte| mask << 1 | u64::from((self.is_mark)(byte)));
        };
        let mut flags = [0; 64];
        for (flag, &byte) in flags.iter_mut().zip(bytes) {
            *flag = u8::from((self.is_mark)(byte));
        }
        flags.as_chunks().0.iter().rfold(0, |mask, &it| mask << 8 | u64::from(gather_flags(it)))
    }
}

impl<F: Fn(u8) -> bool> Iterator for Marks<'_, F> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.mask == 0 {
            self.mask = self.mask_of(self.bytes.get(self.end..)?);
            self.end += 64;
        }
        let at = self.end - 64 + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        Some(at)
    }
}
