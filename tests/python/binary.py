"""The one way in which these tests start the binary: with every address on loopback."""

import os
import subprocess


def run(
    *arguments: object, endpoint: str | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs the binary, and checks that it succeeds."""
    endpoint = endpoint or os.environ["BUCKETLINE_TEST_ENDPOINT"]
    host = endpoint.removeprefix("http://")
    environment = {
        "STORAGE_EMULATOR_HOST": endpoint,
        "PUBSUB_EMULATOR_HOST": host,
        "GCE_METADATA_HOST": host,
        "GCE_METADATA_IP": host,
    }
    command = [os.environ["BUCKETLINE_BIN"], *map(str, arguments)]
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done
