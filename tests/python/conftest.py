"""Google's own client, for the server at $BUCKETLINE_TEST_ENDPOINT."""

import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import pytest
import requests
from google.auth.credentials import AnonymousCredentials
from google.cloud.storage import Client  # type: ignore[import-untyped]


@pytest.fixture
def client(monkeypatch: pytest.MonkeyPatch) -> Iterator[Client]:
    """A client that fails the test rather than send a request anywhere but to the server."""
    endpoint = os.environ["BUCKETLINE_TEST_ENDPOINT"]
    server = urlsplit(endpoint)
    assert server.hostname == "127.0.0.1"
    for name, value in {
        "GCE_METADATA_HOST": server.netloc,
        "GCE_METADATA_IP": server.netloc,
        "NO_PROXY": "127.0.0.1",
        "ENABLE_GCS_PYTHON_CLIENT_OTEL_TRACES": "false",
        "GCP_STORAGE_PYTHON_ENABLE_OTEL_METRICS": "false",
        "DISABLE_GCS_PYTHON_CLIENT_OTEL_BUCKET_METADATA": "true",
    }.items():
        monkeypatch.setenv(name, value)
    send = requests.Session.send

    def send_to_server(session: Any, request: Any, **options: Any) -> requests.Response:
        assert urlsplit(request.url).netloc == server.netloc
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", send_to_server)
    client = Client(
        project="test-project",
        credentials=AnonymousCredentials(),  # type: ignore[no-untyped-call]
        client_options={"api_endpoint": endpoint},
    )
    yield client
    client.close()
