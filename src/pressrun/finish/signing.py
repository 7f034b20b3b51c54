"""PAdES signatures, through pyHanko."""

import asyncio
import io
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING

import msgspec
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, pkcs12
from cryptography.utils import CryptographyDeprecationWarning
from cryptography.x509 import Certificate, KeyUsage

from pressrun.finish.inputs import PASSPHRASE_VARIABLE, read_option_file
from pressrun.model.errors import ConfigurationError, EngineError
from pressrun.model.rendering import Rendered, RenderJob

with warnings.catch_warnings():
    # pyHanko imports key types that we never use, and each worker would print a warning about them.
    warnings.simplefilter("ignore", CryptographyDeprecationWarning)
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.sign import fields, signers

    from pressrun.finish.signature import DIGEST, Signer
    from pressrun.finish.timestamps import TimestampClient

if TYPE_CHECKING:
    from pressrun.finish.editing import Password

_FIELD = "PressrunSignature"


class Signing:
    def __init__(
        self, path: str, passphrase: bytes | None, timestamp_url: str | None, password: "Password | None"
    ) -> None:
        self._bundle = read_option_file(path, "--sign")
        self._passphrase = passphrase
        self._password = password
        self._timestamps = TimestampClient(timestamp_url) if timestamp_url is not None else None
        certificate = _signer(self._bundle, passphrase).certificate
        if problem := _unfit(certificate):
            raise ConfigurationError(problem)
        # Not the server's address: after an outage, a run may resume with another.
        self.settings = {"sign": sha256(certificate.public_bytes(Encoding.DER)).hexdigest()}
        if self._timestamps:
            self.settings["timestamp"] = "on"

    def apply(self, document: Rendered, job: RenderJob) -> Rendered:
        signer = _signer(self._bundle, self._passphrase)
        if problem := _unfit(signer.certificate):
            raise EngineError(problem)
        # PDF/A wants the objects that are appended to start on a line of their own.
        ended = document.pdf if document.pdf.endswith(b"\n") else document.pdf + b"\n"
        writer = IncrementalPdfFileWriter(io.BytesIO(ended), strict=False)
        if self._password:
            writer.encrypt(self._password.of(job).encode())
        # pyHanko needs an event loop, and this thread may be running one, as in a notebook.
        with ThreadPoolExecutor(1) as thread:
            signed = thread.submit(asyncio.run, self._signed(writer, signer)).result()
        return msgspec.structs.replace(document, pdf=signed)

    async def _signed(self, writer: IncrementalPdfFileWriter, signer: Signer) -> bytes:
        # Given the size, pyHanko does not sign a second time to measure it.
        size = signer.signature_bytes
        if self._timestamps:
            size += 2 * len((await self._timestamps.async_dummy_response(DIGEST)).dump())
        signed = io.BytesIO()
        await signers.PdfSigner(
            signers.PdfSignatureMetadata(
                field_name=_FIELD, md_algorithm=DIGEST, subfilter=fields.SigSeedSubFilter.PADES
            ),
            signer,
            timestamper=self._timestamps,
            # PDF/UA wants a field described, and its widget tagged unless that lies off the page.
            new_field_spec=fields.SigFieldSpec(
                _FIELD,
                readable_field_name="Signature",
                invis_sig_settings=fields.InvisSigSettings(box_out_of_bounds=True),
            ),
        ).async_sign_pdf(writer, bytes_reserved=2 * size, output=signed)
        return signed.getvalue()


@lru_cache(4)
def _signer(bundle: bytes, passphrase: bytes | None) -> Signer:
    try:
        key, certificate, chain = pkcs12.load_key_and_certificates(bundle, passphrase)
    except ValueError:
        problem = "is wrong" if passphrase else "is not set"
        raise ConfigurationError(
            f"--sign cannot open its file: the passphrase in {PASSPHRASE_VARIABLE} {problem}, "
            "or it is not a PKCS#12 (.p12, .pfx) file"
        ) from None
    if key is None or certificate is None:
        raise ConfigurationError("the file of --sign must hold a private key and its certificate")
    if not isinstance(key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey):
        raise ConfigurationError("the key of --sign must be RSA or ECDSA, which PDF readers can check")
    return Signer(key, certificate, chain)


def _unfit(certificate: Certificate) -> str | None:
    now, start, end = datetime.now(UTC), certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if now > end:
        return f"the certificate of --sign expired on {end:%Y-%m-%d %H:%M} UTC: renew it"
    if now < start:
        return f"the certificate of --sign is not valid before {start:%Y-%m-%d %H:%M} UTC"
    for extension in certificate.extensions:
        usage = extension.value
        if isinstance(usage, KeyUsage) and not (usage.digital_signature or usage.content_commitment):
            return "the certificate of --sign is not for signing: its key usage does not allow it"
    return None
