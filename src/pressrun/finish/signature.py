"""The CMS structure that holds a signature, with all that no document changes encoded once.

pyHanko encodes the certificates and their names many times over for each signature, which takes several
times as long as the signature itself. So it makes one sample, and each document gets a copy of that with its
own digest, signature value and timestamp.
"""

import secrets
from hashlib import sha256
from typing import Any

from asn1crypto import cms, core, parser, x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import Certificate
from pyhanko.sign import signers
from pyhanko_certvalidator.registry import SimpleCertificateStore

DIGEST = "sha256"
# Room for what a signature holds besides its certificates, its value and its timestamp.
_ATTRIBUTE_BYTES = 2048
# The class and number of a tag in ASN.1.
_SEQUENCE, _SET, _FIRST_OPTIONAL, _SECOND_OPTIONAL = (0, 16), (0, 17), (2, 0), (2, 1)
_TIMESTAMP_TOKEN = cms.CMSAttributeType("signature_time_stamp_token").dump()


class Signer(signers.Signer):
    """Keeps its key loaded. pyHanko's own parses and checks it again for each signature."""

    def __init__(
        self,
        key: rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey,
        certificate: Certificate,
        chain: list[Certificate],
    ) -> None:
        encoded = [each.public_bytes(Encoding.DER) for each in (certificate, *chain)]
        own, *others = (x509.Certificate.load(each) for each in encoded)
        registry = SimpleCertificateStore()
        registry.register_multiple(others)
        super().__init__(signing_cert=own, cert_registry=registry)
        self.certificate = certificate
        self.signature_bytes = sum(map(len, encoded)) + key.key_size // 4 + _ATTRIBUTE_BYTES
        self._key = key
        self._sample: _Sample | None = None

    async def async_sign_raw(self, data: bytes, digest_algorithm: str, dry_run: bool = False) -> bytes:
        assert digest_algorithm == DIGEST
        if isinstance(self._key, rsa.RSAPrivateKey):
            return self._key.sign(data, padding.PKCS1v15(), hashes.SHA256())
        return self._key.sign(data, ec.ECDSA(hashes.SHA256()))

    async def async_sign(  # type: ignore[override]
        self, data_digest: bytes, digest_algorithm: str, *, use_pades: bool, timestamper: Any, **_: Any
    ) -> bytes:
        assert use_pades  # It keeps the time of signing out of the attributes, so only the digest differs.
        if self._sample is None:
            digest = secrets.token_bytes(len(data_digest))
            self._sample = _Sample(await super().async_sign(digest, DIGEST, use_pades=True), digest)
        attributes = self._sample.attributes(data_digest)
        value = await self.async_sign_raw(_wrapped(_SET, attributes), digest_algorithm)
        token = await timestamper.async_timestamp(sha256(value).digest(), DIGEST) if timestamper else None
        return self._sample.filled(attributes, value, token)


class _Sample:
    """The encoded parts of a signature over `digest`. Their order is that of RFC 5652, section 5."""

    def __init__(self, signature: cms.ContentInfo, digest: bytes) -> None:
        content = signature["content"]
        [signer] = content["signer_infos"]
        self._type = signature["content_type"].dump()
        self._before_signer = _dumped(
            content, "version", "digest_algorithms", "encap_content_info", "certificates"
        )
        self._before_attributes = _dumped(signer, "version", "sid", "digest_algorithm")
        self._before_digest, self._after_digest = signer["signed_attrs"].contents.split(digest)
        self._algorithm = signer["signature_algorithm"].dump()

    def attributes(self, digest: bytes) -> bytes:
        return bytes(self._before_digest + digest + self._after_digest)

    def filled(self, attributes: bytes, value: bytes, token: cms.ContentInfo | None) -> bytes:
        signer = [
            self._before_attributes,
            _wrapped(_FIRST_OPTIONAL, attributes),
            self._algorithm,
            core.OctetString(value).dump(),
        ]
        if token is not None:
            stamp = _wrapped(_SEQUENCE, _TIMESTAMP_TOKEN, _wrapped(_SET, token.dump()))
            signer.append(_wrapped(_SECOND_OPTIONAL, stamp))
        content = _wrapped(_SEQUENCE, self._before_signer, _wrapped(_SET, _wrapped(_SEQUENCE, *signer)))
        return _wrapped(_SEQUENCE, self._type, _wrapped(_FIRST_OPTIONAL, content))


def _dumped(structure: core.Sequence, *names: str) -> bytes:
    return b"".join(structure[name].dump() for name in names)


def _wrapped(tag: tuple[int, int], *members: bytes) -> bytes:
    return bytes(parser.emit(tag[0], 1, tag[1], b"".join(members)))
