"""The inside of a worker process: load the renderer, then answer each job in turn."""

import ctypes
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress

import msgspec

from pressrun.model.errors import EngineError
from pressrun.model.rendering import RenderJob
from pressrun.workers import wire
from pressrun.workers.renderers import render_one

_PR_SET_PDEATHSIG = 1


def main(parent_id: int) -> None:
    _die_with(parent_id)
    # The pipes move aside, so that a renderer's own printing or reading cannot garble them.
    requests, replies = os.fdopen(os.dup(0), "rb", closefd=False), os.fdopen(os.dup(1), "wb", closefd=False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    def reply(message: wire.Reply) -> None:
        wire.send(replies, msgspec.msgpack.encode(message))

    with suppress(EOFError, BrokenPipeError):
        pickled = wire.receive(requests)
        try:
            renderer = pickle.loads(pickled)
        except Exception as error:
            reply(wire.Unable(f"a worker cannot load the renderer: {error!r}"))
            return
        reply(wire.Ready())
        decoder = msgspec.msgpack.Decoder(list[RenderJob])
        try:
            while True:
                for job in decoder.decode(wire.receive(requests)):
                    reply(render_one(renderer, job))
        except EngineError as error:
            reply(wire.Unable(str(error)))


def _die_with(parent_id: int) -> None:
    if sys.platform == "linux":
        # The kernel does it, so it works even while a renderer never lets go of the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent_id:
            os._exit(1)
    else:
        threading.Thread(target=_exit_after, args=(parent_id,), daemon=True).start()


def _exit_after(parent_id: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent_id).wait()
    os._exit(1)
