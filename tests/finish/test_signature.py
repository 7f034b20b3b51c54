"""The signature that is filled in from a sample, against the one that pyHanko encodes in full."""

import asyncio
from hashlib import sha256

import pytest
from asn1crypto import cms
from finishing import certificate, private_key, timestamp_server

from pressrun.finish import signing  # noqa: F401  It silences pyHanko's warning.
from pressrun.finish.signature import Signer
from pressrun.finish.timestamps import TimestampClient


class SameTimestamp(TimestampClient):
    def __init__(self, url):
        super().__init__(url)
        self.tokens = {}

    async def async_timestamp(self, digest, algorithm):
        if digest not in self.tokens:
            self.tokens[digest] = await super().async_timestamp(digest, algorithm)
        return self.tokens[digest]


@pytest.mark.parametrize("is_stamped", [False, True])
def test_it_is_byte_for_byte_what_pyhanko_encodes(is_stamped):
    key = private_key("rsa")  # Its signatures repeat.
    chain = [certificate(name, private_key("ec")) for name in ("Root", "Intermediate")]
    signer = Signer(key, certificate("Example GmbH", key), chain)
    with timestamp_server() as server:
        terms = {"use_pades": True, "timestamper": SameTimestamp(server.url) if is_stamped else None}
        for document in (b"one", b"another"):
            digest = sha256(document).digest()
            filled = asyncio.run(signer.async_sign(digest, "sha256", **terms))
            in_full = asyncio.run(super(Signer, signer).async_sign(digest, "sha256", **terms))
            assert filled == in_full.dump()
    assert len(cms.ContentInfo.load(filled)["content"]["certificates"]) == 3
