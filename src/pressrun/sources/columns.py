"""A table's column names, in which letter case and spaces make no difference, and its rows as records."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from pressrun.model.errors import RenderManifestError, SourceError
from pressrun.sources.options import SourceOptions
from pressrun.sources.records import Gap, Record

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))


def tidied(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).translate(_INVISIBLE).split())


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Equal for two spellings of one name."""
    return tidied(name).casefold().replace(" ", "")


class Columns:
    """Columns with no name are left out."""

    def __init__(self, header: Sequence[str], options: SourceOptions, source_name: str) -> None:
        spellings: dict[str, list[str]] = {}
        for field in sorted(set(options.known_fields or ())):
            spellings.setdefault(folded(field), []).append(field)
        self._positions: dict[str, int] = {}  # By folded name.
        self._fields: list[tuple[str, int]] = []
        self._known = frozenset(options.known_fields or ())
        for position, name in enumerate(header):
            if not (key := folded(name)):
                continue
            if (first := self._positions.setdefault(key, position)) != position:
                way_out = "Rename one with AS in --query." if options.query else "Rename or remove one."
                raise SourceError(
                    f"{source_name} repeats the column name {tidied(name)!r}, "
                    f"in columns {first + 1} and {position + 1}. {way_out}"
                )
            plain = tidied(name) if options.known_fields is None else tidied(name).casefold()
            # Of several known spellings, any may be the one that the template really reads.
            self._fields += [(field, position) for field in spellings.get(key, [plain])]
        self.named = [*self._positions.values()]  # The positions of those that are kept.

    def position_of(self, name: str | None) -> int | None:
        return self._positions.get(folded(name or ""))

    def record(self, cells: Sequence[Any], line: int, unusable: Mapping[int, str] | None = None) -> Record:
        """`unusable` says what some positions hold in place of a value."""
        fields = {field: cells[position] for field, position in self._fields}
        if not unusable:
            return Record(fields, line, True)
        gaps = tuple(
            Gap(field, f"the field {field!r} holds {unusable[position]}\nrow {line}", field in self._known)
            for field, position in self._fields
            if position in unusable
        )
        for gap in gaps:
            del fields[gap.field]
        return Record(fields, line, True, gaps)


def fields_for_options(record: Record) -> Mapping[str, Any]:
    """The fields as --name, --only and the like see them. Reading a gap raises `RenderManifestError`."""
    return _AnySpelling(record.fields, record.gaps) if record.is_row else record.fields


class _AnySpelling(Mapping[str, Any]):
    def __init__(self, fields: Mapping[str, Any], gaps: Sequence[Gap]) -> None:
        self._fields = fields
        self._gaps = gaps

    def __getitem__(self, name: str) -> Any:
        if name not in self._fields:
            key = folded(name)
            name = next((field for field in self._fields if folded(field) == key), name)
            if name not in self._fields:
                for gap in self._gaps:
                    if folded(gap.field) == key:
                        raise RenderManifestError(gap.message)
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)
