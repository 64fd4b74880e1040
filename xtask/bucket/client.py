"""Single requests to Cloud Storage, with no retry and no judgement of the answer."""

import os
import uuid
from typing import Any
from urllib.parse import quote

import google.auth
from google.auth.credentials import AnonymousCredentials
from google.auth.transport.requests import AuthorizedSession
from requests import Response, Session

SCOPE = "https://www.googleapis.com/auth/cloud-platform"


class Scratch:
    """A new folder below a `gs://` URL. Its methods take names relative to it."""

    def __init__(self, url: str) -> None:
        self.bucket, _, prefix = url.removeprefix("gs://").partition("/")
        self.folder = f"{prefix.rstrip('/')}/experiments-{uuid.uuid4().hex}/".lstrip("/")
        self.project = os.environ.get("GOOGLE_CLOUD_PROJECT")
        credentials: Any
        if emulator := os.environ.get("STORAGE_EMULATOR_HOST"):
            self.storage = self.logging = emulator if "://" in emulator else f"http://{emulator}"
            credentials = AnonymousCredentials()  # type: ignore[no-untyped-call]
        else:
            self.storage = "https://storage.googleapis.com"
            self.logging = "https://logging.googleapis.com"
            credentials, project = google.auth.default(scopes=[SCOPE])
            self.project = self.project or project
        self.http: Session = AuthorizedSession(credentials)  # type: ignore[no-untyped-call]
        self.sessions: list[str] = []

    def path(self, name: str) -> str:
        return quote(self.folder + name, safe="")

    def url(self, name: str) -> str:
        return f"{self.storage}/storage/v1/b/{self.bucket}/o/{self.path(name)}"

    def start(self, name: str, **resource: Any) -> Response:
        """Asks for a create-only upload session."""
        reply = self.http.post(
            f"{self.storage}/upload/storage/v1/b/{self.bucket}/o",
            params={"uploadType": "resumable", "ifGenerationMatch": "0"},
            json={"name": self.folder + name, **resource},
        )
        if reply.ok:
            self.sessions.append(reply.headers["Location"])
        return reply

    def session(self, name: str, **resource: Any) -> str:
        return checked(self.start(name, **resource)).headers["Location"]

    def send(self, session: str, span: str, data: bytes = b"", crc32c: str = "") -> Response:
        headers = {"Content-Range": f"bytes {span}"}
        if crc32c:
            headers["X-Goog-Hash"] = f"crc32c={crc32c}"
        return self.http.put(session, data=data, headers=headers, allow_redirects=False)

    def finish(self, session: str) -> Response:
        return self.send(session, "0-0/1", b"x")

    def create(self, name: str, **resource: Any) -> Any:
        return checked(self.finish(self.session(name, **resource))).json()

    def clear(self) -> None:
        for session in self.sessions:
            self.http.delete(session)
        objects = f"{self.storage}/storage/v1/b/{self.bucket}/o"
        listing = checked(self.http.get(objects, params={"prefix": self.folder})).json()
        for item in listing.get("items", []):
            checked(self.http.delete(self.url(item["name"].removeprefix(self.folder))))


class Refused(Exception):
    """A request that an experiment builds on failed."""


def checked(reply: Response) -> Response:
    # `raise_for_status` would show the URL, which for an upload session is a credential.
    if not reply.ok:
        raise Refused(f"{reply.status_code} {' '.join(reply.text.split())[:300]}")
    return reply
