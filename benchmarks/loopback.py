"""The tests' servers on loopback, and their certificates."""

import base64
import sys
from contextlib import closing, contextmanager
from functools import cache
from unittest.mock import patch

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12
from inputs import ROOT
from reporting import say
from standardwebhooks import Webhook

sys.path.append(str(ROOT / "tests"))
from finishing import certificate, private_key, timestamp_server
from http_servers import serving
from servers import Postgres

WEBHOOK_SECRET = f"whsec_{base64.b64encode(b'a dummy secret').decode()}"


@contextmanager
def postgres_server():
    """None where it is not installed."""
    try:
        server = Postgres()
    except pytest.skip.Exception as reason:
        say(f"PostgreSQL is left out: it {reason}")
        yield None
    else:
        with closing(server):
            yield server


@contextmanager
def webhook_receiver(folder):
    """Its address. It writes the verified events to `folder` afterwards, off the clock."""
    bodies, verifier = [], Webhook(WEBHOOK_SECRET)

    def receive(request):
        verifier.verify(request.body, dict(request.headers))
        bodies.append(request.body)
        return 204

    with serving(receive) as address:
        yield address
    folder.mkdir()
    for index, body in enumerate(bodies):
        (folder / f"{index}.json").write_bytes(body)


@contextmanager
def timestamp_authority():
    """Its address. Left alone, it would check its key for each request, at more cost than all else."""
    load_once = cache(serialization.load_der_private_key)
    with patch.object(serialization, "load_der_private_key", load_once), timestamp_server() as server:
        yield server.url


def write_signing_key(path):
    key = private_key("rsa")
    own, unprotected = certificate("Example GmbH", key), serialization.NoEncryption()
    path.write_bytes(pkcs12.serialize_key_and_certificates(b"key", key, own, None, unprotected))
