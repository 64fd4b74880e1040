use arrow_buffer::MutableBuffer;

/// Appends the first `length` bytes of `source`. Short text is copied with what follows it and cut
/// back, since a copy of fixed size has no branches.
#[inline(always)]
pub(crate) fn append_prefix(out: &mut MutableBuffer, source: &[u8], length: usize) {
    match source.first_chunk::<32>() {
        Some(padded) if length <= 32 => {
            let end = out.len() + length;
            out.extend_from_slice(padded);
            out.truncate(end);
        }
        _ => out.extend_from_slice(&source[..length]),
    }
}
