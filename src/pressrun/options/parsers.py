"""Reads the values of options that users may write in several ways. Each raises `ValueError` with advice."""

import datetime
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pressrun.model.notation import known_locale
from pressrun.model.patterns import as_text

_MIN_MEMORY_BYTES = 64 * 2**20
_SIZE = re.compile(r"(\d+(?:\.\d+)?) *(?:([kmgt])i?)?b?", re.IGNORECASE)

Pairs = str | Sequence[str] | Mapping[str, Any]


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


def paths(value: Any) -> list[str]:
    return [os.fspath(path) for path in listed(value)]


def mapping(value: Pairs) -> dict[str, Any]:
    return dict(_pairs(value))


def selection(value: Pairs) -> dict[str, list[str | None]]:
    """A field whose values are to be left out keeps the `!` of `!=` at its end."""
    wanted: dict[str, list[str | None]] = {}
    for name, values in _pairs(value):
        field = re.sub(r"\s+!$", "!", name)
        wanted.setdefault(field, []).extend(map(as_text, listed(values)))
    return wanted


def memory_size(value: str | int) -> int:
    found = _SIZE.fullmatch(str(value).strip())
    size = int(float(found[1]) * 1024 ** " kmgt".index((found[2] or " ").lower())) if found else 0
    if size < _MIN_MEMORY_BYTES:
        raise ValueError("write a size of at least 64MB with its unit, such as 512MB or 2GB")
    return size


def date(value: str | datetime.date) -> datetime.date:
    try:
        return datetime.datetime.fromisoformat(str(value)).date()
    except ValueError:
        raise ValueError("write it as YYYY-MM-DD") from None


def locale(value: str) -> str:
    """In one spelling, since it counts towards each document's origin."""
    if not (known := known_locale(str(value).strip())):
        raise ValueError("name a language or a country's locale, such as de, fr_CH or en_US")
    return str(known)


def shard(value: str | tuple[int, int]) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", value if isinstance(value, str) else "/".join(map(str, value)))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError("write I/N, with I from 1 to N, as in 2/8")
    return int(found[1]), int(found[2])


def _pairs(value: Pairs) -> list[tuple[str, Any]]:
    if isinstance(value, Mapping):
        return list(value.items())
    pairs = [str(text).partition("=") for text in listed(value)]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise ValueError("write NAME=VALUE")
    return [(name.strip(), text) for name, _, text in pairs]
