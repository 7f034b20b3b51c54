"""How a source is to be read."""

from msgspec import Struct


class SourceOptions(Struct, frozen=True, kw_only=True):
    sheet: str | None = None
    query: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    group_by: str | None = None
    # The names that the template and the patterns seem to read, as they spell them. Extra ones do no harm.
    known_fields: tuple[str, ...] = ()
