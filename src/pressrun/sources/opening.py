"""Chooses the reader for whatever a caller gives as a source."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pressrun.model.errors import SourceError
from pressrun.sources.json_lines import JsonLinesSource
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import IterableSource, Source

__all__ = ["SourceOptions", "open_source"]

_NO_OPTIONS = SourceOptions()


def open_source(
    source: str | os.PathLike[str] | Iterable[Mapping[str, Any]], options: SourceOptions = _NO_OPTIONS
) -> Source:
    if isinstance(source, Mapping | bytes):
        raise SourceError(f"records must be a path or an iterable of mappings, not {type(source).__name__}")
    if not isinstance(source, str | os.PathLike):
        return IterableSource(source)
    path = Path(source)
    if path.suffix.lower() not in ("", ".jsonl", ".ndjson") and path.is_file():
        raise SourceError(f"{source}: a source must be JSON Lines, ending in .jsonl, or - for standard input")
    return JsonLinesSource(os.fspath(source))
