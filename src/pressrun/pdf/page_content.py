"""What a page's content leaves in force, such as a clip or a scale, must not reach what is added to it."""

import re
from collections.abc import Iterable
from itertools import accumulate

import pikepdf

_STRING_OR_NAME = re.compile(rb"\([^\\()]*(?:\\.[^\\()]*)*\)|/[^\s/()<>\[\]%]*", re.DOTALL)
_NESTED_STRING_COMMENT_OR_IMAGE = (b"(", b"%", b"BI")
_ALL_BUT_Q = bytes(set(range(256)) - set(b"qQ"))


def saves_and_restores(page: pikepdf.Page) -> tuple[int, int]:
    """How many `q` to put before the content, and how many `Q` after it."""
    contents = page.obj.get("/Contents", pikepdf.Array()).wrap_in_array().as_list()
    # Parsing is slow. Without its strings and names, most content has no q or Q that is not an operator.
    bare = _STRING_OR_NAME.sub(b"", b"\n".join(part.read_bytes() for part in contents))
    operators: Iterable[str] = bare.translate(None, _ALL_BUT_Q).decode()
    if any(mark in bare for mark in _NESTED_STRING_COMMENT_OR_IMAGE):
        operators = (str(each.operator) for each in pikepdf.parse_content_stream(page, "q Q"))
    depths = list(accumulate(({"q": 1, "Q": -1}.get(operator, 0) for operator in operators), initial=0))
    return 1 - min(depths), 1 - min(depths) + depths[-1]
