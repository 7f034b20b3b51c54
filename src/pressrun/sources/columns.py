"""A table's column names, which match in any letter case and spacing, and its rows as records."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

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


def loosely_folded(name: str) -> str:
    """Also equal where an underscore stands for a space. It serves a name that has no closer match."""
    return folded(name).replace("_", "")


class Columns:
    """Columns with no name are left out."""

    def __init__(self, header: Sequence[str], options: SourceOptions, source_name: str) -> None:
        self.header = header
        self.names = {position: tidied(name) for position, name in enumerate(header) if folded(name)}
        self.named = [*self.names]  # The positions of those that are kept.
        self._known = frozenset(options.known_fields or ())
        self._positions: dict[str, list[int]] = {}  # By folded name.
        self._loose_positions: dict[str, list[int]] = {}
        for position, name in self.names.items():
            self._positions.setdefault(folded(name), []).append(position)
            self._loose_positions.setdefault(loosely_folded(name), []).append(position)

        # A function may read any column.
        used = self.names.values() if options.known_fields is None else sorted(self._known)
        for name in (*used, *options.key_fields, *options.other_fields):
            if len(positions := self._positions_of(name)) > 1:
                way_out = "Rename one with AS in --query." if options.query else "Rename or remove one."
                raise SourceError(
                    f"{source_name} repeats the column name {self.names[positions[1]]!r}, "
                    f"in columns {positions[0] + 1} and {positions[1] + 1}. {way_out}"
                )
        # Of several known spellings, any may be the one that the template really reads.
        spellings: dict[int | None, list[str]] = {}
        for field in () if options.keeps_spelling else sorted(self._known):
            spellings.setdefault(self.position_of(field), []).append(field)
        self._fields = [
            (field, position)
            for position in self.named
            for field in spellings.get(position) or [self._plain_name(position, options)]
        ]

    def position_of(self, name: str | None) -> int | None:
        return next(iter(self._positions_of(name or "")), None)

    def _positions_of(self, name: str) -> list[int]:
        return self._positions.get(folded(name)) or self._loose_positions.get(loosely_folded(name), [])

    def _plain_name(self, position: int, options: SourceOptions) -> str:
        name = self.names[position]
        twins = self._positions[folded(name)]
        number = f" ({twins.index(position) + 1})" if len(twins) > 1 else ""
        return (name if options.known_fields is None or options.keeps_spelling else name.casefold()) + number

    def records(self, rows: Iterable[Sequence[Any]], lines: Iterable[int]) -> Iterator[Record]:
        """What `record` gives for each row, with no step in Python between one and the next."""
        fields, positions = zip(*self._fields, strict=True) if self._fields else ((), ())
        if positions != tuple(range(len(positions))):
            rows = map(itemgetter(*positions, 0), rows)  # With one position, it would give no tuple.
        return map(Record, map(dict, map(zip, repeat(fields), rows)), lines, repeat(True))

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
    return _AnySpelling(record.fields, record.gaps) if record.is_row or record.gaps else record.fields


class _AnySpelling(Mapping[str, Any]):
    def __init__(self, fields: Mapping[str, Any], gaps: Sequence[Gap]) -> None:
        self._fields = fields
        self._gaps = gaps

    def __getitem__(self, name: str) -> Any:
        value = self._fields[name] if name in self._fields else self._respelt(name)
        if type(value) is not dict:
            return value
        # A joined row. Its gaps are named by their path.
        gaps = [
            replace(gap, field=gap.field.removeprefix(f"{name}."))
            for gap in self._gaps
            if gap.field.startswith(f"{name}.")
        ]
        return _AnySpelling(value, gaps)

    def _respelt(self, name: str) -> Any:
        for fold in (folded, loosely_folded):
            key = fold(name)
            for field, value in self._fields.items():
                if fold(field) == key:
                    return value
            for gap in self._gaps:
                if fold(gap.field) == key:
                    raise RenderManifestError(gap.message)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)
