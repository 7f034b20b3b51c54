"""Holds the compiled engine to LibreOffice, before any part of a template is first used in a document."""

import datetime
import re
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import Any

import msgspec
from msgspec import Struct

from pressrun.model.errors import RenderError
from pressrun.templates.word.cache import Cache
from pressrun.templates.word.filled import FilledParts
from pressrun.templates.word.program import Program
from pressrun.templates.word.seam import Engine, Unsupported

_ENTRY = "verdict"
_PAGE_COUNT = b"/Type/Pages/Count "  # As `pdf.writer` puts it.
_MOST_ROWS = 70  # More than a page holds, and too many to be taken for a table's columns.
_MOST_INNER_ROWS = 5
_PROSE = re.compile(r"[^\W\d]{2} [^\W\d]{2}")


class _Verdict(Struct, frozen=True):
    agreed: frozenset[str] = frozenset()  # The program's steps in the records that both engines set alike.
    difference: str = ""


class EngineCheck:
    """`reference` gives LibreOffice's PDF."""

    def __init__(
        self, program: Program, engine: Engine, reference: Callable[[FilledParts], bytes], cache: Cache
    ) -> None:
        self._program, self._engine, self._reference, self._cache = program, engine, reference, cache
        self._verdict = self._read() or _Verdict()

    @property
    def objection(self) -> str:
        """Why the template goes to LibreOffice, if it does."""
        return self._verdict.difference and (
            f"the compiled engine sets it otherwise ({self._verdict.difference}): "
            "simplify the layout there, or report the template"
        )

    def allows(self, record: dict[str, Any], today: datetime.date, pdf: bytes) -> bool:
        """For the record that was filled last, and its PDF. One that does anything new is compared first."""
        if not (taken := self._steps_of(pdf)) <= self._verdict.agreed:
            with self._cache.turn(_ENTRY):
                verdict = self._read() or self._verdict
                if not (verdict.difference or taken <= verdict.agreed):
                    trials = [_resized(record, None)] if verdict.agreed else list(_varied(record))
                    steps = verdict.agreed | taken
                    # A template may not take a record whose lists were cut.
                    verdict = (
                        self._compared(trials, today, steps)
                        or self._compared([record], today, steps)
                        or verdict
                    )
                    self._cache.write(_ENTRY, msgspec.json.encode(verdict))
                self._verdict = verdict
        return not self._verdict.difference

    def _steps_of(self, pdf: bytes) -> set[str]:
        """A second page counts as a step, since it may have another header, and art that stays behind."""
        is_one_page = pdf.startswith(b"1/", pdf.rindex(_PAGE_COUNT) + len(_PAGE_COUNT))
        return self._program.taken if is_one_page else {*self._program.taken, "second page"}

    def _read(self) -> _Verdict | None:
        content = self._cache.read(_ENTRY)
        return None if content is None else msgspec.json.decode(content, type=_Verdict)

    def _compared(
        self, records: list[dict[str, Any]], today: datetime.date, steps: frozenset[str]
    ) -> _Verdict | None:
        from pressrun.templates.word.comparison import difference

        compared: list[FilledParts] = []
        for record in records:
            try:
                parts = self._program.fill(record, today)
                ours = self._engine.render(parts)
            except (RenderError, Unsupported):  # A varied record need not suit the template.
                continue
            if parts not in compared and (found := difference(ours, self._reference(parts))):
                return _Verdict(difference=found)
            compared.append(parts)
            steps |= self._steps_of(ours)
        return _Verdict(steps) if compared else None


def _varied(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The record, its shortest form, and one with texts that wrap and lists that pass a page's end."""
    yield _resized(record, None)
    yield _resized(record, 1)
    yield _resized(record, _MOST_ROWS)
    yield _with_longer_texts(_resized(record, None))


def _resized(value: Any, rows: int | None, most_rows: int = _MOST_ROWS) -> Any:
    """With that many rows in each outermost list. Other lists are only cut, so that a trial stays short."""
    if type(value) is dict:
        return {name: _resized(each, rows, most_rows) for name, each in value.items()}
    if type(value) is not list:
        return value
    kept = (
        list(islice(cycle(value), rows)) if rows and value and type(value[0]) is dict else value[:most_rows]
    )
    return [_resized(each, None, max(most_rows // len(kept), _MOST_INNER_ROWS)) for each in kept]


def _with_longer_texts(value: Any) -> Any:
    if type(value) is dict:
        return {name: _with_longer_texts(each) for name, each in value.items()}
    if type(value) is list:
        return [_with_longer_texts(each) for each in value]
    return f"{value} {value} {value}" if isinstance(value, str) and _PROSE.search(value) else value
