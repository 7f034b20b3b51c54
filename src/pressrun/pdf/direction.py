"""Puts a line that mixes directions into the order in which it is seen."""

import re
import unicodedata

_STRONG = {"L", "R", "AL"}
_RIGHT_TO_LEFT = {"R", "AL", "AN", "RLE", "RLO", "RLI"}
_RIGHT_TO_LEFT_OR_NEUTRAL = {"R", "AL", "NSM", "WS", "ON", "CS", "ES", "ET"}
# The library reorders a string, and does not tell where each character went. So each is followed by its
# index, as three digits of base 32 in tag characters, which the bidirectional algorithm carries along and
# otherwise ignores. Each digit has its own range, so the order of the three shows the direction.
_HIGH, _MIDDLE, _LOW = 0xE0020, 0xE0040, 0xE0060
_TAG = re.compile("[\U000e0020-\U000e007f]")


def is_right_to_left(paragraph: str) -> bool:
    if paragraph.isascii():
        return False
    return next((kind for kind in map(unicodedata.bidirectional, paragraph) if kind in _STRONG), "L") != "L"


def visual_runs(line: str, right_to_left: bool) -> list[tuple[str, bool]]:
    """From left to right, pieces in reading order and whether each runs from right to left."""
    kinds = set(map(unicodedata.bidirectional, line))
    if kinds <= _RIGHT_TO_LEFT_OR_NEUTRAL if right_to_left else kinds.isdisjoint(_RIGHT_TO_LEFT):
        return [(line, right_to_left)]
    from bidi import get_display

    line = _TAG.sub("", line)
    tagged = "".join(
        f"{character}{chr(_HIGH + (at >> 10))}{chr(_MIDDLE + (at >> 5 & 31))}{chr(_LOW + (at & 31))}"
        for at, character in enumerate(line)
    )
    # At the very end of a line, the last index would part from its character.
    tagged += "\N{RIGHT-TO-LEFT MARK}" if right_to_left else "\N{LEFT-TO-RIGHT MARK}"
    digits = [*map(ord, _TAG.findall(str(get_display(tagged, base_dir="R" if right_to_left else "L"))))]
    runs: list[tuple[list[int], bool]] = []
    for start in range(0, len(digits), 3):
        high, middle, low = sorted(digits[start : start + 3])
        at = (high - _HIGH) << 10 | (middle - _MIDDLE) << 5 | (low - _LOW)
        backwards = digits[start] == low
        if runs and runs[-1][1] == backwards and runs[-1][0][-1] == (at + 1 if backwards else at - 1):
            runs[-1][0].append(at)
        else:
            runs.append(([at], backwards))
    return [(line[min(places) : max(places) + 1], backwards) for places, backwards in runs]
