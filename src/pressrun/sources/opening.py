"""Chooses the reader for whatever a caller gives as a source."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pressrun.model.errors import SourceError
from pressrun.sources.json_lines import JsonLinesSource
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import IterableSource, Source
from pressrun.sources.source_file import FileRecords, SourceFile

_NO_OPTIONS = SourceOptions()
_URL = re.compile(r"([a-z][a-z0-9]+)(?:\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)
_MAY_HOLD_PASSWORD = re.compile(r"..:.*@|password\s*=", re.IGNORECASE)
# Each is imported when it is used, since some need an extra.
_READERS = {
    "delimited:DelimitedSource": (".csv", ".tsv", ".txt"),  # Excel ends its tab-separated files in .txt.
    "json_array:JsonArraySource": (".json",),
    "xlsx.source:XlsxSource": (".xlsx", ".xlsm"),
    "parquet:ParquetSource": (".parquet",),
    "sqlite:SqliteSource": (".db", ".sqlite", ".sqlite3"),
}


def open_source(
    source: str | os.PathLike[str] | Iterable[Mapping[str, Any]], options: SourceOptions = _NO_OPTIONS
) -> Source:
    """Nothing is read until the source is iterated."""
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable | os.PathLike):
        raise SourceError(f"records must be a path or an iterable of mappings, not {type(source).__name__}")
    rows: Source
    file = None
    if not isinstance(source, str | os.PathLike):
        options.allow_only("records from Python")
        rows = IterableSource(source)
        rows.address = rows.address and options.address_of(rows.address)
    elif url := _URL.fullmatch(os.fspath(source).lstrip()):
        rows = _open_database(url[1].lower(), url[2], options)
    else:
        file = SourceFile(os.fspath(source))
        rows = _open_file(file, options)
    if options.group_by is not None:
        from pressrun.sources.grouping import GroupedSource

        rows = GroupedSource(rows, options.group_by)
    return FileRecords(rows, file) if file and file.is_plain else rows


def _open_database(scheme: str, location: str, options: SourceOptions) -> Source:
    if scheme in ("postgresql", "postgres"):
        return _load("postgres:PostgresSource", location, options)
    if scheme != "sqlite":
        raise SourceError(
            f"a source cannot be a {scheme}:// URL. Give a file, or a postgresql:// or sqlite:/// URL."
        )
    path = location.removeprefix("/")
    _check_exists(path)
    return _load("sqlite:SqliteSource", SourceFile(path), options)


def _open_file(file: SourceFile, options: SourceOptions) -> Source:
    path = file.path
    if path == "-":
        return JsonLinesSource(file, options)
    _check_exists(path)
    suffix = Path(path).suffix.lower()
    if reader := next((reader for reader, suffixes in _READERS.items() if suffix in suffixes), None):
        if not file.is_plain:
            raise SourceError(f"the source {path} is not a plain file. Only JSON Lines can come from a pipe.")
        return _load(reader, file, options)
    if suffix in ("", ".jsonl", ".ndjson") or not file.is_plain:
        return JsonLinesSource(file, options)
    raise SourceError(
        f"{path}: a source must end in .csv, .tsv, .xlsx, .json, .jsonl or .parquet, "
        "or be a database URL, or - for JSON Lines on standard input"
    )


def _check_exists(path: str) -> None:
    if os.path.isdir(path):
        raise SourceError(f"the source {path} is a folder")
    if not os.path.exists(path):
        if _MAY_HOLD_PASSWORD.search(path):
            raise SourceError("the source is neither a file nor a URL that begins with postgresql://")
        raise SourceError(f"the source {path} does not exist")


def _load(reader: str, place: str | SourceFile, options: SourceOptions) -> Source:
    source: Source = resolve_name(f"pressrun.sources.{reader}")(place, options)
    return source
