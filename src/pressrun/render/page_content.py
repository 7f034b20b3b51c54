"""What a page's content leaves in force, such as a clip or a scale, must not reach what is added to it."""

from collections.abc import Iterable
from itertools import accumulate

import pikepdf

_ALL_BUT_Q = bytes(set(range(256)) - set(b"qQ"))


def saves_and_restores(page: pikepdf.Page) -> tuple[int, int]:
    """How many `q` to put before the content, and how many `Q` after it."""
    contents = page.obj.get("/Contents", pikepdf.Array()).wrap_in_array().as_list()
    # Parsing is slow. Most pages balance even with the letters of their text counted in.
    letters = b"".join(part.read_bytes() for part in contents).translate(None, _ALL_BUT_Q)
    lowest, last = _depths(letters.decode())
    if lowest or last:
        lowest, last = _depths(str(each.operator) for each in pikepdf.parse_content_stream(page, "q Q"))
    return 1 - lowest, 1 - lowest + last


def _depths(operators: Iterable[str]) -> tuple[int, int]:
    depths = list(accumulate(({"q": 1, "Q": -1}.get(operator, 0) for operator in operators), initial=0))
    return min(depths), depths[-1]
