"""What to say of a path that a user mistyped."""

import difflib
import os
from pathlib import Path


def absent(path: str | os.PathLike[str]) -> str:
    """The end of a sentence about the path, with the nearest name in its folder."""
    typed = Path(path)
    names = {file.name.casefold(): file for file in typed.parent.glob("*.*")}
    near = difflib.get_close_matches(typed.name.casefold(), names, n=1, cutoff=0.7)
    return "does not exist" + "".join(f". Did you mean {names[name]}?" for name in near)
