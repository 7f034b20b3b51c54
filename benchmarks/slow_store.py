"""An object store in memory on loopback, which delays each request and costs little CPU."""

import asyncio
import threading
from contextlib import contextmanager, suppress
from urllib.parse import unquote

from racing import pressrun_run

DELAY_S = 0.03
SCHEMES = ("s3", "gs", "az")
_HEADERS = 'ETag: "1"\r\nLast-Modified: Fri, 01 Jan 2027 00:00:00 GMT\r\n'


def _answer(objects, method, path, headers, body):
    if method != "PUT":
        return (200, objects[path]) if path in objects else (404, b"")
    only_if_absent = headers.get("if-none-match") == "*" or headers.get("x-goog-if-generation-match") == "0"
    if only_if_absent and path in objects:
        return 412, b""
    objects[path] = body
    return 200, b""


@contextmanager
def slow_store():
    """Its address, and its objects by path."""
    objects = {}

    async def serve(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                request, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
                method, path, _ = request.split()
                headers = dict(line.lower().split(": ", 1) for line in lines if line)
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                await asyncio.sleep(DELAY_S)
                status, content = _answer(objects, method, path, headers, body)
                head = f"HTTP/1.1 {status} -\r\n{_HEADERS}Content-Length: {len(content)}\r\n\r\n"
                writer.write(head.encode() + (b"" if method == "HEAD" else content))
        writer.close()

    with asyncio.Runner() as runner:
        server, done = runner.run(asyncio.start_server(serve, "127.0.0.1", 0)), asyncio.Event()
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_until_complete, args=[done.wait()])
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", objects
        finally:
            loop.call_soon_threadsafe(done.set)
            thread.join()
            server.close()


def _variables(endpoint):
    """For each scheme, dummy credentials and the local endpoint."""
    s3 = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_REGION": "us-east-1"}
    azure = "DefaultEndpointsProtocol=http;AccountName=dummy;AccountKey=ZHVtbXk="
    return {
        "s3": s3 | {"AWS_ENDPOINT_URL": endpoint},
        "az": {"AZURE_STORAGE_CONNECTION_STRING": f"{azure};BlobEndpoint={endpoint}/dummy;"},
        "gs": {"STORAGE_EMULATOR_HOST": endpoint, "GOOGLE_BEARER_TOKEN": "dummy"},
    }


@contextmanager
def to_bucket(scheme, template, place):
    """A contender. Its objects are copied to `out` afterwards, to be checked."""
    with slow_store() as (endpoint, objects):
        yield pressrun_run(template, out=f"{scheme}://bench"), _variables(endpoint)[scheme]
    for path, content in objects.items():
        (place / "out" / unquote(path).rpartition("/")[2]).write_bytes(content)
