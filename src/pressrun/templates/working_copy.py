"""A template's files on disk for one process, in a way that survives a cleaner of the temporary folder.

The files themselves are kept in memory. Whatever was done with a copy that has lost a file is thrown away,
success or failure, and done again with a new copy.
"""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pressrun.model.errors import EngineError
from pressrun.templates.files import write_file

_PREFIX = "copy-"
_ATTEMPTS = 20

Result = TypeVar("Result")


class WorkingCopy:
    """A new folder in `scratch`, which is removed with this object."""

    def __init__(self, scratch: Path) -> None:
        restore_folder(scratch)
        _remove_those_of_ended_processes(scratch)
        self.process_id = os.getpid()
        self._home = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{self.process_id}-", dir=scratch))
        self.remove = weakref.finalize(self, _remove, self._home, self.process_id)
        self.path = self._home / "template"
        self.path.mkdir()
        # Writing a file remakes its folders, so only a file that nothing else writes shows that they went.
        (self._home / "made").touch()
        self._needed = {str(self._home / "made")}

    def write(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            write_file(self.path / name, content)
            self._needed.add(str(self.path / name))

    def read(self) -> dict[str, bytes]:
        return {file.relative_to(self.path).as_posix(): file.read_bytes() for file in self._files()}

    def need_all_present(self) -> None:
        """From now on, the files that have been added since `write` must stay too."""
        self._needed.update(map(str, self._files()))

    def is_whole(self) -> bool:
        return all(os.access(file, os.F_OK) for file in self._needed)

    def _files(self) -> list[Path]:
        return [file for file in self.path.rglob("*") if file.is_file()]


def until_undisturbed(open_copy: Callable[[], WorkingCopy], work: Callable[[WorkingCopy], Result]) -> Result:
    """The outcome of `work` on a copy that was still whole afterwards."""
    problem = "its files keep being deleted"
    for _ in range(_ATTEMPTS):
        copy = None
        try:
            copy = open_copy()
            result = work(copy)
            if copy.is_whole():
                return result
        except OSError as error:
            problem = str(error)
        except Exception:
            if copy is None or copy.is_whole():
                raise
        if copy:
            copy.remove()
    raise EngineError(f"the template cannot be copied to a temporary folder: {problem}")


def restore_folder(scratch: Path) -> None:
    """Make a private folder again if it has gone. Its name is known by now, so it may be another user's."""
    scratch.mkdir(0o700, parents=True, exist_ok=True)
    if scratch.is_symlink() or (os.name == "posix" and scratch.stat().st_uid != os.getuid()):
        raise PermissionError(f"{scratch} now belongs to another user")


def _remove(folder: Path, process_id: int) -> None:
    if os.getpid() == process_id:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_those_of_ended_processes(scratch: Path) -> None:
    """Workers are replaced all through a long run, and one that is killed leaves its copy."""
    for folder in scratch.glob(f"{_PREFIX}*"):
        with suppress(ValueError):
            if not _is_running(int(folder.name.split("-")[1])):
                shutil.rmtree(folder, ignore_errors=True)


def _is_running(process_id: int) -> bool:
    if process_id == os.getpid():
        return True
    import psutil

    return psutil.pid_exists(process_id)
