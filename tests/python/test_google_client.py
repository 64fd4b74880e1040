"""Google's own client against the test server, so that the server is not judged only by its authors.

The server is the one at $BUCKETLINE_TEST_ENDPOINT. Each test creates its own bucket.
"""

import base64
import gzip
import io
import random
import uuid

import google_crc32c
import pytest
from google.api_core import exceptions
from google.cloud.storage import Blob, Bucket, Client  # type: ignore[import-untyped]
from google.cloud.storage.exceptions import InvalidResponse  # type: ignore[import-untyped]

BLOCK = 256 * 1024
DATA = random.Random(1).randbytes(3 * BLOCK + 17)
KEY = bytes(range(32))
OTHER_KEY = bytes(range(1, 33))
KMS_KEY = "projects/p/locations/us/keyRings/r/cryptoKeys/k"
ODD_NAMES = [
    "a//b",
    "a/../b",
    "dir/",
    "/lead",
    "/",
    "tab\there",
    "100% #1?&=+*[x]",
    "a%2Fb",
    'quote"back\\slash',
    "naïve/日本語/🪣",
    "x/rewriteTo/b/y/o/z",
    "n" * 1024,
]


def new_bucket(client: Client, *, versioning: bool = False) -> Bucket:
    bucket = client.bucket(f"python-{uuid.uuid4().hex}")
    bucket.versioning_enabled = versioning
    return client.create_bucket(bucket)


@pytest.fixture
def bucket(client: Client) -> Bucket:
    return new_bucket(client)


def put(bucket: Bucket, name: str, data: bytes = b"x", **attributes: object) -> Blob:
    blob = bucket.blob(name)
    for attribute, value in attributes.items():
        setattr(blob, attribute, value)
    blob.upload_from_string(data, content_type=blob.content_type)
    return blob


def names(bucket: Bucket, **options: object) -> list[str]:
    return [blob.name for blob in bucket.list_blobs(**options)]


def crc32c(data: bytes) -> str:
    return base64.b64encode(google_crc32c.value(data).to_bytes(4, "big")).decode()


def test_buckets(client: Client, bucket: Bucket) -> None:
    assert client.get_bucket(bucket.name).storage_class == "STANDARD"
    assert client.lookup_bucket("no-such-bucket") is None
    assert bucket.test_iam_permissions(["storage.objects.get"]) == [
        "storage.objects.get"
    ]
    with pytest.raises(exceptions.Conflict):
        client.create_bucket(bucket.name)


@pytest.mark.parametrize("size", [0, 1, BLOCK, 2 * BLOCK, len(DATA)])
@pytest.mark.parametrize("kind", ["multipart", "resumable", "stream"])
def test_uploads_come_back_with_their_checksum(
    bucket: Bucket, kind: str, size: int
) -> None:
    data = DATA[:size]
    blob = bucket.blob("object", chunk_size=BLOCK)
    blob.metadata = {"processed records": "größe"}
    if kind == "stream":
        with blob.open("wb", content_type="text/csv", checksum="crc32c") as writer:
            writer.write(data)
    else:
        known_size = size if kind == "multipart" else None
        blob.upload_from_file(
            io.BytesIO(data),
            size=known_size,
            content_type="text/csv",
            checksum="crc32c",
        )
    stored = bucket.get_blob("object")
    assert (stored.size, stored.crc32c, stored.content_type) == (
        size,
        crc32c(data),
        "text/csv",
    )
    assert stored.metadata == {"processed records": "größe"}
    assert stored.time_created == stored.updated
    assert stored.download_as_bytes(checksum="crc32c") == data


@pytest.mark.parametrize("size", [len(DATA), None])
def test_a_wrong_checksum_stores_nothing(bucket: Bucket, size: int | None) -> None:
    blob = bucket.blob("object")
    blob.crc32c = crc32c(b"something else")
    with pytest.raises(exceptions.BadRequest, match="CRC32C"):
        blob.upload_from_file(io.BytesIO(DATA), size=size, checksum=None)
    assert names(bucket) == []


def test_an_abandoned_stream_stores_nothing(bucket: Bucket) -> None:
    with (
        pytest.raises(KeyError),
        bucket.blob("object", chunk_size=BLOCK).open("wb") as writer,
    ):
        writer.write(DATA)
        raise KeyError
    assert names(bucket) == []


def test_a_stream_cannot_overwrite_an_object_that_appeared_meanwhile(
    bucket: Bucket,
) -> None:
    writer = bucket.blob("object", chunk_size=BLOCK).open("wb", if_generation_match=0)
    writer.write(DATA)
    put(bucket, "object", b"first")
    with pytest.raises(InvalidResponse, match="412"):
        writer.close()
    assert bucket.blob("object").download_as_bytes() == b"first"


def test_ranges(bucket: Bucket) -> None:
    blob = bucket.blob("object", chunk_size=BLOCK)
    blob.upload_from_file(io.BytesIO(DATA))
    assert blob.download_as_bytes() == DATA
    blob = bucket.blob("object")
    assert (
        blob.download_as_bytes(start=BLOCK - 2, end=BLOCK + 1)
        == DATA[BLOCK - 2 : BLOCK + 2]
    )
    assert blob.download_as_bytes(start=5) == DATA[5:]
    assert blob.download_as_bytes(start=-8) == DATA[-8:]
    with blob.open("rb", chunk_size=BLOCK) as reader:
        reader.seek(BLOCK + 3)
        assert reader.read(4) == DATA[BLOCK + 3 : BLOCK + 7]
    with pytest.raises(exceptions.RequestRangeNotSatisfiable):
        blob.download_as_bytes(start=len(DATA))


def test_gzip_is_served_stored_or_decompressed(bucket: Bucket) -> None:
    stored = gzip.compress(DATA)
    blob = put(bucket, "object", stored, content_encoding="gzip")
    assert blob.download_as_bytes(checksum="crc32c") == DATA
    assert blob.download_as_bytes(raw_download=True, checksum="crc32c") == stored


def test_listing(bucket: Bucket) -> None:
    everything = [
        "a",
        "in/1.csv",
        "in/2.json",
        "in/deep/3.csv",
        "in/deep/4.csv",
        "in2/5.csv",
    ]
    for name in reversed(everything):
        put(bucket, name)
    assert [page.num_items for page in bucket.list_blobs(page_size=4).pages] == [4, 2]
    assert names(bucket, page_size=1, fields="items(name),nextPageToken") == everything
    assert (
        names(bucket, start_offset="in/2.json", end_offset="in/deep/4.csv")
        == everything[2:4]
    )
    assert names(bucket, match_glob="in/*.csv") == ["in/1.csv"]
    shallow = bucket.list_blobs(prefix="in/", delimiter="/", page_size=1)
    assert [blob.name for blob in shallow] == ["in/1.csv", "in/2.json"]
    assert shallow.prefixes == {"in/deep/"}


def test_preconditions(bucket: Bucket) -> None:
    old = put(bucket, "object", b"old").generation
    blob = bucket.blob("object")
    with pytest.raises(exceptions.PreconditionFailed):
        blob.upload_from_string(b"new", if_generation_match=0)
    blob.upload_from_string(b"new", if_generation_match=old)
    for call in (blob.download_as_bytes, blob.reload, blob.patch, blob.delete):
        with pytest.raises(exceptions.PreconditionFailed):
            call(if_generation_match=old)
    with pytest.raises(exceptions.NotModified):
        blob.reload(if_generation_not_match=blob.generation)
    with pytest.raises(exceptions.NotFound):
        bucket.blob("object", generation=old).download_as_bytes()
    assert blob.download_as_bytes() == b"new"


def test_versions(client: Client) -> None:
    bucket = new_bucket(client, versioning=True)
    first, second = put(bucket, "object", b"1"), put(bucket, "object", b"2")
    bucket.delete_blob("object", if_generation_match=second.generation)
    assert names(bucket) == []
    assert [blob.download_as_bytes() for blob in bucket.list_blobs(versions=True)] == [
        b"1",
        b"2",
    ]
    bucket.delete_blob("object", generation=first.generation)
    assert [blob.generation for blob in bucket.list_blobs(versions=True)] == [
        second.generation
    ]


def test_patch_merges_metadata(bucket: Bucket) -> None:
    generation = put(
        bucket, "object", metadata={"kept": "1", "dropped": "2"}
    ).generation
    blob = bucket.blob("object")
    blob.metadata = {"dropped": None, "added": "3"}
    blob.patch(if_metageneration_match=1)
    assert blob.metadata == {"kept": "1", "added": "3"}
    assert (blob.generation, blob.metageneration) == (generation, 2)


def test_rewrite_and_move(client: Client, bucket: Bucket) -> None:
    source = put(bucket, "source", DATA, metadata={"k": "v"}, content_type="text/csv")
    other = new_bucket(client)
    copy = other.blob("copy")
    assert copy.rewrite(source, if_generation_match=0) == (None, len(DATA), len(DATA))
    copy.update_storage_class("NEARLINE")
    moved = other.move_blob(copy, "moved", if_source_generation_match=copy.generation)
    assert (moved.storage_class, moved.content_type) == ("NEARLINE", "text/csv")
    assert moved.metadata == {"k": "v"}
    assert names(other) == ["moved"]
    assert moved.download_as_bytes() == DATA


def test_batch(client: Client, bucket: Bucket) -> None:
    blobs = [put(bucket, name) for name in ["patched", "a b", "c/d"]]
    with client.batch():
        blobs[0].metadata = {"k": "v"}
        blobs[0].patch()
        blobs[1].delete()
    assert blobs[0].metageneration == 2
    with pytest.raises(exceptions.NotFound), client.batch():
        blobs[1].delete()
        blobs[2].delete()
    assert names(bucket) == ["patched"]


@pytest.mark.parametrize("size", [len(DATA), None])
def test_customer_supplied_keys(bucket: Bucket, size: int | None) -> None:
    blob = bucket.blob("secret", encryption_key=KEY, chunk_size=BLOCK)
    blob.upload_from_file(io.BytesIO(DATA), size=size)
    assert blob.download_as_bytes() == DATA
    assert bucket.get_blob("secret").crc32c is None
    assert bucket.get_blob("secret", encryption_key=KEY).crc32c == crc32c(DATA)
    for wrong in (None, OTHER_KEY):
        with pytest.raises(exceptions.BadRequest):
            bucket.blob("secret", encryption_key=wrong).download_as_bytes()
    rotated = bucket.blob("secret", encryption_key=OTHER_KEY)
    rotated.rewrite(blob)
    assert rotated.download_as_bytes() == DATA


def test_kms_keys(bucket: Bucket) -> None:
    bucket.blob("managed", kms_key_name=KMS_KEY).upload_from_string(DATA)
    blob = bucket.get_blob("managed")
    assert (blob.kms_key_name, blob.crc32c) == (
        f"{KMS_KEY}/cryptoKeyVersions/1",
        crc32c(DATA),
    )
    assert [listed.crc32c for listed in bucket.list_blobs()] == [None]


def test_odd_names(bucket: Bucket) -> None:
    for name in ODD_NAMES:
        put(bucket, name, name.encode())
    assert names(bucket, page_size=1) == sorted(ODD_NAMES, key=str.encode)
    for name in ODD_NAMES:
        assert bucket.blob(name).download_as_bytes() == name.encode()
        bucket.delete_blob(name)
    assert names(bucket) == []


@pytest.mark.parametrize(
    "name", ["..", "a\nb", "n" * 1025, ".well-known/acme-challenge/x"]
)
def test_illegal_names(bucket: Bucket, name: str) -> None:
    with pytest.raises(exceptions.BadRequest):
        put(bucket, name)
