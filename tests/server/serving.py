"""A real `pressrun serve`, and a client for it."""

import json
import os
import re
import socket
import subprocess
from contextlib import contextmanager

import command
import urllib3

TOKEN = "a-dummy-token"
OPTIONS = ["--template", "t.typ", "--out", "out", "--name", "{n}.pdf", "--events", "events"]
JSON_LINES = {"Content-Type": "application/x-ndjson"}


def record(number, text="fine"):
    return {"n": number, "text": text}


class Client:
    def __init__(self, port, process=None):
        self.port, self.process = port, process
        self._pool = urllib3.HTTPConnectionPool("127.0.0.1", port, maxsize=64, retries=False, timeout=60)

    def request(self, method, path, body=None, headers=(), **keywords):
        headers = {"Authorization": f"Bearer {TOKEN}", **dict(headers)}
        body = json.dumps(body) if isinstance(body, dict) else body
        return self._pool.request(method, path, body=body, headers=headers, **keywords)

    def get(self, path, **keywords):
        return self.request("GET", path, **keywords)

    def post(self, body, path="/documents", **keywords):
        return self.request("POST", path, body, **keywords)

    def begin(self, headers):
        """A connection on which the head of a POST has been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), 60)
        head = f"POST /documents HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer {TOKEN}\r\n{headers}\r\n\r\n"
        connection.sendall(head.encode())
        return connection

    def close(self):
        self._pool.close()


@contextmanager
def server(*words, port=0, token=TOKEN, limits=None):
    """`limits` replaces some of the server's, so that a test need not wait for them or reach them."""
    changes = f"from pressrun.http import limits; vars(limits).update({limits or {}})"
    program = [*command.PRESSRUN[:-2], "-c", f"{changes}; from pressrun.__main__ import main; main()"]
    with subprocess.Popen(
        [*program, "serve", *(words or OPTIONS), "--port", str(port)],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PRESSRUN_SERVE_TOKEN": token},
    ) as process:
        try:
            client = Client(
                int(re.search(r"http://127\.0\.0\.1:(\d+)", process.stdout.readline())[1]), process
            )
            try:
                yield client
            finally:
                client.close()
        finally:
            process.kill()


def problem_of(response):
    problem = response.json()
    assert response.headers["Content-Type"] == "application/problem+json"
    assert problem["status"] == response.status and problem["title"] and problem["detail"]
    return response.status, problem.get("code")


def read_until(connection, end):
    received = b""
    while end not in received:
        received += (chunk := connection.recv(65536))
        assert chunk, received
    return received
