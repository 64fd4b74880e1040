//! Moving whole objects through this process.

use std::ops::Range;

use bucketline_core::{Crc32c, Error, ErrorKind, ObjectInfo, Result};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream, stream::BoxStream};

use crate::{Store, Upload};

/// Reads a whole object into memory, checked against its CRC32C.
pub async fn read_all(store: &dyn Store, object: &ObjectInfo) -> Result<Bytes> {
    let mut pieces: Vec<Bytes> = store.read(object, None).try_collect().await?;
    Ok(if pieces.len() == 1 { pieces.remove(0) } else { pieces.concat().into() })
}

/// The CRC32C of an object. It is read for that only if its store lists none.
pub async fn checksum(store: &dyn Store, object: &ObjectInfo) -> Result<Crc32c> {
    match object.crc32c {
        Some(listed) => Ok(listed),
        None => read_checksum(store, object, None).await,
    }
}

/// Reads a `range` of an object, or all of it, for its CRC32C.
pub async fn read_checksum(
    store: &dyn Store,
    object: &ObjectInfo,
    range: Option<Range<u64>>,
) -> Result<Crc32c> {
    let (mut pieces, mut sum) = (store.read(object, range), Crc32c::default());
    while let Some(bytes) = pieces.try_next().await? {
        sum.update(&bytes);
    }
    Ok(sum)
}

/// Writes all of `source` to `upload`. A source that was replaced is a `Conflict`.
pub(crate) async fn pour(
    from: &dyn Store,
    source: &ObjectInfo,
    upload: &mut dyn Upload,
) -> Result<()> {
    let mut pieces = from.read(source, None);
    loop {
        match pieces.try_next().await {
            Ok(Some(bytes)) => upload.write(bytes).await?,
            Ok(None) => return Ok(()),
            Err(gone) if gone.kind() == ErrorKind::NotFound => {
                let is_replaced = from.head(&source.name).await?.is_some();
                return Err(if is_replaced { Error::conflict(gone.to_string()) } else { gone });
            }
            Err(error) => return Err(error),
        }
    }
}

/// Ends `pieces` with an error unless they add up to the `expected` checksum. That is asked for
/// once a piece has arrived, because it may come with the reply.
pub(crate) fn checked(
    pieces: BoxStream<'static, Result<Bytes>>,
    uri: String,
    expected: impl Fn() -> Option<Crc32c> + Send + 'static,
) -> BoxStream<'static, Result<Bytes>> {
    let start = (pieces, Crc32c::default(), uri, expected);
    let stream = stream::try_unfold(start, |(mut pieces, mut actual, uri, expected)| async move {
        match (pieces.try_next().await?, expected()) {
            (Some(bytes), stored) => {
                if stored.is_some() {
                    actual.update(&bytes);
                }
                Ok(Some((bytes, (pieces, actual, uri, expected))))
            }
            (None, Some(stored)) if stored != actual => Err(Error::corrupt(format!(
                "cannot read {uri}: its bytes have CRC32C {actual}, but {stored} was stored"
            ))),
            (None, _) => Ok(None),
        }
    });
    stream.boxed()
}
