"""Posts one event, signed to the Standard Webhooks convention."""

import base64
from datetime import UTC, datetime
from enum import Enum, auto
from urllib.parse import quote, unquote

import urllib3
from standardwebhooks import Webhook

from pressrun.model.endpoints import http_url
from pressrun.model.errors import ConfigurationError

SECRET_VARIABLE = "PRESSRUN_WEBHOOK_SECRET"
_TIMEOUT = urllib3.Timeout(connect=3, read=15)
_MAX_REPLY_BYTES = 2**16
# These speak of the event. Any other failure may be the receiver's own.
_REJECTIONS = (400, 409, 413, 422)


class Answer(Enum):
    ACCEPTED = auto()
    REJECTED = auto()
    FAILED = auto()
    UNREACHABLE = auto()


class WebhookSender:
    def __init__(self, url: str, secret: str | None) -> None:
        address = http_url(url, "--webhook")
        try:
            if not base64.b64decode((secret or "").removeprefix("whsec_").rstrip("=") + "=="):
                raise ValueError
        except ValueError:
            raise ConfigurationError(
                f"--webhook needs {SECRET_VARIABLE}, a base64 key that the receiver has too. To make one: "
                'echo "whsec_$(openssl rand -base64 32)"'
            ) from None
        self.last_problem = ""
        self._signer = Webhook(secret or "")
        self._url = address._replace(auth=None).url
        self._headers = {"content-type": "application/json", "user-agent": "pressrun"}
        if address.auth:
            user, _, password = address.auth.partition(":")
            # Latin-1 stands for bytes here, so the credentials go out as the URL spells them.
            self._headers |= urllib3.make_headers(basic_auth=unquote(f"{user}:{password}", "latin-1"))
        self._pool = urllib3.PoolManager(timeout=_TIMEOUT, retries=False)

    def send(self, event_id: str, body: bytes) -> Answer:
        # A key may hold any text, and a dot separates the parts that are signed.
        message_id, now = quote(event_id, safe=":/").replace(".", "%2E"), datetime.now(UTC)
        headers = self._headers | {
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body.decode()),
        }
        try:
            reply = self._pool.request("POST", self._url, body=body, headers=headers, preload_content=False)
            if len(reply.read(_MAX_REPLY_BYTES)) == _MAX_REPLY_BYTES:
                reply.close()
            reply.release_conn()
        except (urllib3.exceptions.ConnectTimeoutError, urllib3.exceptions.SSLError) as error:
            self.last_problem = f"the receiver cannot be reached ({str(error).rpartition(': ')[2]})"
            return Answer.UNREACHABLE
        except urllib3.exceptions.HTTPError as error:
            self.last_problem = f"the receiver did not answer ({type(error).__name__})"
            return Answer.FAILED
        if 200 <= reply.status < 300:
            return Answer.ACCEPTED
        self.last_problem = f"the receiver answered {reply.status}"
        return Answer.REJECTED if reply.status in _REJECTIONS else Answer.FAILED

    def close(self) -> None:
        self._pool.clear()
