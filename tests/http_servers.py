"""Small HTTP servers on loopback: any handler, a proxy that can misbehave, and Google's wire protocol."""

import http.client
import ssl
import threading
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import unquote, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        reply = self.server.respond(self)
        if reply is None:
            self.close_connection = True
            return
        status, headers, body = reply if isinstance(reply, tuple) else (reply, {}, b"")
        self.send_response_only(status)
        for name, value in {"content-length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_CONNECT = answer

    def handle(self):
        with suppress(ConnectionError):
            super().handle()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serving(respond, tls=None):
    """`respond` turns a request into a status, a (status, headers, body), or None to drop the connection."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.respond = respond
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def own_authority(path):
    """The TLS context of a server at 127.0.0.1. The certificate that a client must trust goes to `path`."""
    key = ec.generate_private_key(ec.SECP256R1())
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    subject, now = x509.Name.from_rfc4514_string("CN=test"), datetime.now(UTC)
    period = now - timedelta(days=1), now + timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *period)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    Path(path).write_bytes(certificate.public_bytes(Encoding.PEM))
    Path(f"{path}.key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, f"{path}.key")
    return context


def forward(request, endpoint):
    with closing(http.client.HTTPConnection(urlsplit(endpoint).netloc)) as connection:
        connection.request(request.command, request.path, request.body, dict(request.headers))
        reply = connection.getresponse()
        headers = {name.lower(): value for name, value in reply.getheaders()}
        headers.pop("transfer-encoding", None)
        return reply.status, headers, reply.read()


class WireStore:
    """Objects in memory, behind the conditional put of Google's XML API or of S3."""

    def __init__(self, condition=("x-goog-if-generation-match", "0")):
        self.objects = {}
        self.requests = []
        self._condition = condition
        self._turn = threading.Lock()

    def __call__(self, request):
        path, headers = (
            unquote(request.path),
            {name.lower(): value for name, value in request.headers.items()},
        )
        with self._turn:
            self.requests.append((request.command, path, headers))
            if request.command == "PUT":
                if self._condition in headers.items() and path in self.objects:
                    return 412
                kept = {
                    name: value
                    for name, value in headers.items()
                    if "-meta-" in name or name == "content-type"
                }
                kept |= {
                    "etag": md5(request.body).hexdigest(),
                    "last-modified": "Fri, 15 Jan 2027 12:00:00 GMT",
                }
                self.objects[path] = (kept, request.body)
                return 200, {"etag": kept["etag"]}, b""
            return (200, *self.objects[path]) if path in self.objects else 404
