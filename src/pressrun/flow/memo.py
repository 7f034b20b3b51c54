"""Caches of shaped and set text. They share one bound, and are all emptied when it is reached."""

from collections.abc import Callable
from typing import Any, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

_ROOM_BYTES = 40_000_000
_ENTRY_BYTES = 600

_filled: list[dict[Any, Any]] = []
_spent_bytes = 0


class Memo(dict[Key, Value]):
    """A dictionary that computes what it lacks. A hit costs less than a call of a cached function."""

    __slots__ = ("_compute",)

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        value = self._compute(key)
        spend(_ENTRY_BYTES)
        if not self:
            _filled.append(self)
        self[key] = value
        return value


def spend(size_bytes: int) -> None:
    """Count something large that a memo may now hold."""
    global _spent_bytes
    _spent_bytes += size_bytes
    if _spent_bytes > _ROOM_BYTES:
        _spent_bytes = 0
        while _filled:
            _filled.pop().clear()
