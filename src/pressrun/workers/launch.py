"""Starts a worker's interpreter."""

import json
import os
import subprocess
import sys
from contextlib import suppress

from pressrun.model.errors import EngineError

if sys.platform == "linux":
    import fcntl

_PIPE_BYTES = 2**19  # Room for several documents, so that a worker seldom waits to hand one over.
# A fresh interpreter, not `multiprocessing`: Typst hangs after a fork, spawning would run the caller's
# script again, and a daemon process such as Celery's may have no children of that kind.
_BOOTSTRAP = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from pressrun.workers.worker_main import main; main(int(sys.argv[2]))"
)


def launch(allocator: str | None) -> "subprocess.Popen[bytes]":
    search_path = json.dumps([str(entry) for entry in sys.path])
    try:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, search_path, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"LD_PRELOAD": allocator, **os.environ} if allocator else None,
            # Ctrl-C is for the coordinator, and a kill should take the renderer's children too.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    except OSError as error:
        raise EngineError(f"a worker process cannot be started: {error}") from error
    if sys.platform == "linux" and process.stdout:
        with suppress(OSError):  # A user's pipes have a joint limit, and the usual size will do.
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return process


def allocator_for(renderer: object) -> str | None:
    """The system's mimalloc, if it has one: Typst spends a fifth of its time in the usual allocator.

    A user's own renderer keeps the usual one, since its libraries and child processes may depend on that.
    """
    if sys.platform != "linux" or not getattr(renderer, "is_built_in", False):
        return None
    # `ctypes.util.find_library` would run a compiler and a linker before it gave up.
    folders = (f"/usr/lib/{getattr(sys.implementation, '_multiarch', '')}", "/usr/lib64", "/usr/lib")
    return next(filter(os.path.exists, (f"{folder}/libmimalloc.so.2" for folder in folders)), None)
