"""Posts to one URL over a connection that stays open.

Events go out one after another, so the cost of a request bounds the rate of a run. Written in one piece and
read by httptools, a request takes a tenth of the processor time that urllib3 spends on it.
"""

import re
import socket
import ssl
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from time import monotonic
from urllib.parse import unquote

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser
from urllib3.util import Url, make_headers

from pressrun.model.endpoints import proxy_for
from pressrun.model.errors import ConfigurationError

_CONNECT_TIMEOUT_S = 3
_REPLY_TIMEOUT_S = 15
_MAX_REPLY_BYTES = 2**16
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")


class NotConnected(Exception):
    """The request was not sent. The message is safe to print."""


class NoReply(Exception):
    """The request may have arrived. The message is safe to print."""


class Reply:
    """The status and Retry-After of one response. The parser calls the `on_` methods."""

    status = 0
    retry_after = ""
    is_whole = False
    keeps_alive = False

    def read(self, connection: socket.socket) -> None:
        """Read to the end of the body, but only if that lets the connection be used again."""
        self._parser = HttpResponseParser(self)
        size, deadline = 0, monotonic() + _REPLY_TIMEOUT_S
        try:
            while not self.is_whole and (self.keeps_alive or not self.status):
                if size >= _MAX_REPLY_BYTES or monotonic() > deadline:
                    raise TimeoutError
                if not (data := connection.recv(_MAX_REPLY_BYTES)):
                    raise ConnectionResetError
                size += len(data)
                self._parser.feed_data(data)
        except (OSError, HttpParserError, HttpParserUpgrade) as error:
            self.keeps_alive = False
            if isinstance(error, HttpParserError):  # A malformed header does not undo the status before it.
                self.status = self.status or self._parser.get_status_code()
            if self.status < 200:
                raise NoReply(type(error).__name__) from None
        finally:
            del self._parser

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() == b"retry-after":
            self.retry_after = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        if not self.status and (status := self._parser.get_status_code()) >= 200:  # A 1xx precedes the reply.
            self.status, self.keeps_alive = status, self._parser.should_keep_alive()

    def on_message_complete(self) -> None:
        self.is_whole = bool(self.status)


class PostConnection:
    """It connects when it is first used, and again after a failure. One thread posts; any may close it."""

    def __init__(self, url: Url, headers: dict[str, str]) -> None:
        self._url = url
        self._proxy = None if _LOOPBACK.fullmatch(str(url.host)) else proxy_for(url)
        if self._proxy and self._proxy.scheme != "http":
            raise ConfigurationError("the proxy for --webhook must be an http:// URL, for https:// too")
        self._tls = ssl.create_default_context() if url.scheme == "https" else None
        self._socket: socket.socket | None = None
        target = url.request_uri
        headers = {"host": str(url.netloc), **headers, **_credentials("authorization", url)}
        if self._proxy and not self._tls:
            target = f"http://{url.netloc}{target}"
            headers |= _credentials("proxy-authorization", self._proxy)
        self._head = f"POST {target} HTTP/1.1\r\n{_lines(headers)}"

    def post(self, headers: dict[str, str], body: bytes) -> Reply:
        """The headers must hold no line break. Raises `NotConnected` or `NoReply`."""
        connection = self._socket = self._socket or self._connect()
        reply = Reply()
        head = f"{self._head}{_lines(headers)}content-length: {len(body)}\r\n\r\n"
        try:
            with suppress(OSError):  # A server may answer and hang up early. Reading tells.
                connection.sendall(head.encode() + body)
            reply.read(connection)
        finally:
            if not reply.keeps_alive:
                self.close()
        return reply

    def close(self) -> None:
        connection, self._socket = self._socket, None
        if connection:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)  # Wakes a thread that waits for a reply.
            connection.close()

    def _connect(self) -> socket.socket:
        first_hop = _host_and_port(self._proxy or self._url)
        opener = HTTPConnection(*first_hop, timeout=_CONNECT_TIMEOUT_S)
        if self._tls:
            opener = HTTPSConnection(*first_hop, timeout=_CONNECT_TIMEOUT_S, context=self._tls)
            if self._proxy:
                credentials = _credentials("proxy-authorization", self._proxy)
                opener.set_tunnel(*_host_and_port(self._url), credentials)
        try:
            opener.connect()
        except (OSError, HTTPException, UnicodeError) as error:
            opener.close()
            raise NotConnected(f"through its proxy: {error}" if self._proxy else str(error)) from None
        connection: socket.socket = opener.sock
        connection.settimeout(_REPLY_TIMEOUT_S)
        return connection


def _host_and_port(url: Url) -> tuple[str, int]:
    return str(url.host).strip("[]"), url.port or (443 if url.scheme == "https" else 80)


def _credentials(header: str, url: Url) -> dict[str, str]:
    if not url.auth:
        return {}
    user, _, password = url.auth.partition(":")
    # Latin-1 stands for bytes here, so the credentials go out as the URL spells them.
    return {header: make_headers(basic_auth=unquote(f"{user}:{password}", "latin-1"))["authorization"]}


def _lines(headers: dict[str, str]) -> str:
    return "".join([f"{name}: {value}\r\n" for name, value in headers.items()])
