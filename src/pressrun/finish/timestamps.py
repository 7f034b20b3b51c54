"""A client for an RFC 3161 timestamp server. Its failures stop the run, since no document is at fault."""

import asyncio
import ssl
from functools import cache

import aiohttp
import certifi
from asn1crypto import cms
from pyhanko.sign.timestamps import HTTPTimeStamper, TimeStamper

from pressrun.model.endpoints import http_url, proxy_for
from pressrun.model.errors import EngineError
from pressrun.model.messages import cause_of

# All attempts together end well within a document's time limit, which would make the job a dead letter.
DEADLINE_S = 5.0
_DELAYS_S = (0, 0.2, 1)


class TimestampClient(TimeStamper):
    def __init__(self, url: str) -> None:
        self._address = http_url(url, "--timestamp-url")
        proxy_for(self._address)  # Refuses a malformed variable before any work.
        self._url = url
        TimeStamper.__init__(self)

    async def async_timestamp(self, message_digest: bytes, md_algorithm: str) -> cms.ContentInfo:
        try:
            async with asyncio.timeout(DEADLINE_S):
                for delay_s in _DELAYS_S:
                    await asyncio.sleep(delay_s)
                    try:
                        return await self._checked(message_digest, md_algorithm)
                    except Exception as error:
                        reason = _reason(error)
        except TimeoutError:
            reason = f"no answer within {DEADLINE_S:g} s"
        # Any other part of the URL may hold credentials.
        raise EngineError(f"the timestamp server {self._address.host} gave no timestamp: {reason}")

    async def _checked(self, digest: bytes, algorithm: str) -> cms.ContentInfo:
        # aiohttp's own reading of the environment would also send the server a password from ~/.netrc.
        proxy, connector = proxy_for(self._address), aiohttp.TCPConnector(ssl=_trusted())
        async with aiohttp.ClientSession(connector=connector, proxy=proxy.url if proxy else None) as session:
            server = HTTPTimeStamper(self._url, timeout=2 * DEADLINE_S, session=session)
            token = await server.async_timestamp(digest, algorithm)
        stamped = token["content"]["encap_content_info"]["content"].parsed["message_imprint"]
        if stamped["hashed_message"].native != digest:
            raise ValueError("it stamped something else")
        return token


@cache
def _trusted() -> ssl.SSLContext:
    """The system's authorities or those of SSL_CERT_FILE, and certifi's for a system that has none.

    pyHanko would load them for each request, which takes longer than the signature.
    """
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _reason(error: Exception) -> str:
    cause = error.__cause__
    if cause is None:
        return cause_of(error)
    # The HTTP client's own texts repeat the whole address.
    if isinstance(cause, aiohttp.ClientConnectorCertificateError):
        return "its certificate is not trusted. SSL_CERT_FILE names further authorities."
    if isinstance(cause, aiohttp.ClientProxyConnectionError):
        return "its proxy cannot be reached"
    if status := getattr(cause, "status", None):
        return f"it answered with HTTP status {status}"
    return getattr(cause, "strerror", None) or type(cause).__name__
