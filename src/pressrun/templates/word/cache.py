"""What was worked out about a template, kept for later runs. It holds nothing of a record."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from pressrun.model.origins import digest_of
from pressrun.model.overhead import overhead

_KEPT_S = 30 * 86400


class Cache:
    """A folder for all that `key` names. Where the user has no cache to write to, it lies in `scratch`."""

    def __init__(self, key: object, scratch: Path) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
        name = digest_of(ascii(key), _own_version())[:32]
        folder, self._spare = Path(os.path.expanduser(home), "pressrun", "word", name), scratch / name
        self._folder = folder if folder.is_absolute() else self._spare  # A user may have no home at all.

    def read(self, name: str) -> bytes | None:
        for folder in (self._spare, self._folder):
            with suppress(OSError):
                digest, _, content = (folder / name).read_bytes().partition(b"\n")
                if digest.decode("latin-1") == digest_of(content):  # Or a power cut has damaged it.
                    return content
        return None

    def write(self, name: str, content: bytes) -> None:
        """If the disk is full, the work is only done again."""
        with suppress(OSError):
            with tempfile.NamedTemporaryFile(dir=self._writable(), delete=False) as draft:
                draft.write(b"%s\n%s" % (digest_of(content).encode(), content))
            os.replace(draft.name, Path(draft.name).with_name(name))

    def remembered(self, name: str, make: Callable[[], bytes]) -> bytes:
        if (content := self.read(name)) is None:
            with self.turn(name):
                if (content := self.read(name)) is None:
                    self.write(name, content := make())
        return content

    @contextmanager
    def turn(self, name: str) -> Iterator[None]:
        """Only one process does the work for an entry, and no job's time limit counts it."""
        from filelock import FileLock  # Here, since a run that finds all it needs should not wait for it.

        with overhead(), FileLock(self._writable() / f"{name}.lock"):
            yield

    def _writable(self) -> Path:
        with suppress(OSError):
            if self._folder != self._spare and not self._folder.is_dir():
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                for other in self._folder.parent.iterdir():
                    if other.stat().st_mtime < time.time() - _KEPT_S:
                        shutil.rmtree(other, ignore_errors=True)
        if os.access(self._folder, os.W_OK):
            return self._folder
        self._spare.mkdir(exist_ok=True)
        return self._spare


def file_versions(paths: list[Path]) -> list[tuple[str, int, int]]:
    return [(str(path), status.st_mtime_ns, status.st_size) for path in paths for status in [path.stat()]]


@cache
def _own_version() -> str:
    """It changes with the code that prepares and lays out a template, also between releases."""
    word, digest = Path(__file__).parent, sha256()
    templates, package = word.parents[:2]
    folders = [word, word / "compiled", templates, templates / "jinja", templates / "codes"]
    for folder in (*folders, package / "flow", package / "pdf", package / "model"):
        for file in sorted(folder.glob("*.*")):
            digest.update(file.read_bytes() if file.suffix in (".py", ".bas") else b"")
    return digest.hexdigest()
