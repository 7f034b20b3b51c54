"""Messages between the coordinator and a worker: a length, then that many bytes."""

import struct
from typing import IO

from msgspec import Struct

from pressrun.model.rendering import RenderResult

_LENGTH = struct.Struct("<Q")


class Ready(Struct, tag=True):
    pass


class Unable(Struct, tag=True):
    """The worker can render nothing at all."""

    message: str


Reply = RenderResult | Ready | Unable


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(_LENGTH.pack(len(message)) + message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """Raises `EOFError` once the other side has gone."""
    header = stream.read(_LENGTH.size)
    if len(header) == _LENGTH.size:
        [length] = _LENGTH.unpack(header)
        message = stream.read(length)
        if len(message) == length:
            return message
    raise EOFError
