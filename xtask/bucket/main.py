"""Asks a bucket what Google's documentation leaves open, and prints its answers.

Bucketline is written to work with any of them. The test server gives one guess each.
"""

import sys
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta

from client import Refused, Scratch, checked

BLOCK = 256 << 10
WRONG_CRC32C = "AAAAAQ=="
SESSION_WAITS = (0, 10, 50)
LOG_WAIT = 120
LOG_POLL = 5


def precondition_at_start(scratch: Scratch) -> Iterator[str]:
    """Is ifGenerationMatch checked when an upload starts, and when it ends?"""
    early = scratch.session("taken")
    scratch.create("taken")
    yield f"starting on a taken name: {scratch.start('taken').status_code}"
    yield f"ending on a name taken since the start: {scratch.finish(early).status_code}"
    yield f"a status query after that: {scratch.send(early, '*/*').status_code}"


def checksum_of_empty_end(scratch: Scratch) -> Iterator[str]:
    """Is X-Goog-Hash enforced on a last request without bytes, and what is left of the session?"""
    session = scratch.session("wrong-checksum")
    checked(scratch.send(session, f"0-{BLOCK - 1}/*", bytes(BLOCK)))
    end = scratch.send(session, f"*/{BLOCK}", crc32c=WRONG_CRC32C)
    yield f"ending with a wrong checksum: {end.status_code}"
    yield f"a status query after that: {scratch.send(session, '*/*').status_code}"
    yield f"asking for the object: {scratch.http.get(scratch.url('wrong-checksum')).status_code}"


def finished_session(scratch: Scratch) -> Iterator[str]:
    """How long does a finished session answer with its object?"""
    session = scratch.session("finished")
    checked(scratch.finish(session))
    start = time.monotonic()
    for wait in SESSION_WAITS:
        time.sleep(wait)
        status = scratch.send(session, "*/*").status_code
        yield f"after {time.monotonic() - start:.0f} s: {status}"


def unaligned_chunk(scratch: Scratch) -> Iterator[str]:
    """What becomes of a chunk of more than 256 KiB that is no multiple of it?"""
    size = BLOCK + 1000
    reply = scratch.send(scratch.session("unaligned"), f"0-{size - 1}/*", bytes(size))
    yield f"sending {size} bytes: {reply.status_code}, with Range {reply.headers.get('Range')}"


def rewrite_of_class(scratch: Scratch) -> Iterator[str]:
    """Which attributes survive a rewrite whose body has only storageClass?"""
    attributes = {"contentType": "text/csv", "cacheControl": "no-cache", "metadata": {"k": "v"}}
    scratch.create("original", **attributes)
    url = f"{scratch.url('original')}/rewriteTo/b/{scratch.bucket}/o/{scratch.path('rewritten')}"
    reply = checked(scratch.http.post(url, json={"storageClass": "NEARLINE"})).json()
    while not reply["done"]:
        token = {"rewriteToken": reply["rewriteToken"]}
        reply = checked(scratch.http.post(url, params=token)).json()
    for name, value in attributes.items():
        yield f"{name}: {value!r} became {reply['resource'].get(name)!r}"


def xml_metadata(scratch: Scratch) -> Iterator[str]:
    """How does the XML API send metadata that is not ASCII?"""
    scratch.create("accented", metadata={"city": "Zürich"})
    url = f"{scratch.storage}/{scratch.bucket}/{scratch.path('accented')}"
    header = checked(scratch.http.get(url)).headers.get("x-goog-meta-city")
    yield f"Zürich comes as {header and header.encode('latin-1')!r}"


def move_to(scratch: Scratch) -> Iterator[str]:
    """Does moveTo work in this bucket, and is the bucket flat?"""
    scratch.create("here")
    reply = scratch.http.post(f"{scratch.url('here')}/moveTo/o/{scratch.path('there')}")
    yield f"moving: {reply.status_code}"
    bucket = checked(scratch.http.get(f"{scratch.storage}/storage/v1/b/{scratch.bucket}")).json()
    yield f"hierarchical namespace: {bucket.get('hierarchicalNamespace', {}).get('enabled', False)}"


def audit_log(scratch: Scratch) -> Iterator[str]:
    """How late is the audit log, and is a resumable upload logged at its start or at its end?"""
    if not scratch.project:
        raise Refused("set GOOGLE_CLOUD_PROJECT to the bucket's project")
    since = datetime.now(UTC) - timedelta(minutes=1)
    session = scratch.session("logged")
    time.sleep(LOG_POLL)
    created = datetime.fromisoformat(checked(scratch.finish(session)).json()["timeCreated"])
    name = f"projects/_/buckets/{scratch.bucket}/objects/{scratch.folder}logged"
    query = {
        "resourceNames": [f"projects/{scratch.project}"],
        "filter": f'protoPayload.resourceName="{name}" AND timestamp>="{since:%Y-%m-%dT%H:%M:%SZ}"',
    }
    seen: set[str] = set()
    for waited in range(0, LOG_WAIT, LOG_POLL):
        page = checked(scratch.http.post(f"{scratch.logging}/v2/entries:list", json=query)).json()
        for entry in page.get("entries", []):
            if entry["insertId"] not in seen:
                seen.add(entry["insertId"])
                offset = (datetime.fromisoformat(entry["timestamp"]) - created).total_seconds()
                yield f"after {waited} s, an entry dated {offset:+.1f} s from the upload's end"
        time.sleep(LOG_POLL)
    yield f"{len(seen)} entries in {LOG_WAIT} s, for an upload that was open for {LOG_POLL} s"


EXPERIMENTS: list[Callable[[Scratch], Iterator[str]]] = [
    precondition_at_start,
    checksum_of_empty_end,
    finished_session,
    unaligned_chunk,
    rewrite_of_class,
    xml_metadata,
    move_to,
    audit_log,
]


def main() -> None:
    scratch = Scratch(sys.argv[1])
    scratch.create("first")
    try:
        for experiment in EXPERIMENTS:
            print(experiment.__doc__, flush=True)
            try:
                for finding in experiment(scratch):
                    print(f"    {finding}", flush=True)
            except Refused as cause:
                print(f"    no answer: {cause}", flush=True)
    finally:
        scratch.clear()


if __name__ == "__main__":
    main()
