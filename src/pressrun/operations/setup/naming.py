"""Finds a name pattern that gives each record of a source a name of its own."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice

from pressrun.model.errors import PressrunError
from pressrun.model.patterns import NamePattern, as_text, look_up
from pressrun.model.targets import check_key
from pressrun.operations.setup.matching import columns_of
from pressrun.sources.records import Record, Source

_MAX_COLUMNS = 16
_MAX_PASSES = 25
# A name shows in logs, events and attachments.
_PRIVATE = re.compile(
    r"passw|kennwort|secret|token|birth|geburt|naissance|salary|gehalt|iban|social|insurance|passport|"
    r"\b(pin|pw|pwd|born|dob|ssn|nino|tax|bank|card)\b"
)
# A correction must keep its document's name, so the columns that change least cost least.
_DOCUMENT_NUMBER, _IDENTIFIER, _CODE, _PERIOD, _NAME, _OTHER, _FIGURE = 2, 3, 4, 5, 9, 12, 16
_COSTS = {  # The first that fits a column's name counts.
    r"phone|mobile|\b(tel|fax|zip|post|postal|house|street)\b|amount|total|price|\b(net|fee|sum)\b": _FIGURE,
    r"\b(date|day|month|year|period|monat)\b|datum": _PERIOD,
    r"^(invoice|rechnung|facture|number$)": _DOCUMENT_NUMBER,
    r"\b(id|no|nr|num|ref|key|account|reference)\b|(number|nummer|numéro|nr|#)$": _IDENTIFIER,
    r"name|e ?mail|customer|company": _NAME,
}


def unique_pattern(source: Source, first: Sequence[Record]) -> str | None:
    """Of one to three columns. It reads the whole source, since its last row may repeat its first."""
    costs = {column: cost for column in columns_of(first) if (cost := _cost(column, first))}
    columns = sorted(costs, key=costs.__getitem__)[:_MAX_COLUMNS]
    choices = [choice for size in (1, 2, 3) for choice in combinations(columns, size)]
    choices.sort(key=lambda choice: sum(costs[column] for column in choice))
    patterns = ("-".join(f"{{{column}}}" for column in choice) + ".pdf" for choice in choices)
    promising = (pattern for pattern in patterns if _tells_apart(pattern, first))
    return next(
        (each for each in islice(promising, _MAX_PASSES) if _tells_apart(each, records_of(source))), None
    )


def best_identifier(columns: Sequence[str], first: Sequence[Record]) -> str | None:
    """The one whose name says most plainly that it numbers documents. None if none does, or two do."""
    for wanted in (_DOCUMENT_NUMBER, _IDENTIFIER, _CODE):
        if found := {column for column in columns if _cost(column, first) == wanted}:
            return found.pop() if len(found) == 1 else None
    return None


def records_of(source: Source) -> Iterator[Record]:
    return (record for record in source if isinstance(record, Record))


def _cost(column: str, first: Sequence[Record]) -> int | None:
    """None for a column that can be no part of a name."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s._-]+", " ", column).casefold().strip()
    values = [as_text(look_up(record.fields, column)) or "" for record in first]
    if _PRIVATE.search(words) or re.search(r"[][{}:!]", column) or not all(map(str.strip, values)):
        return None
    if any(re.fullmatch(r"\W*[\d.,' ]+[.,]\d\d\W*", value) for value in values):  # An amount.
        return _FIGURE
    are_codes = all(re.fullmatch(r"[A-Za-z]+[-/]?\d[\d/-]*", value) for value in values)
    costs = (cost for pattern, cost in _COSTS.items() if re.search(pattern, words))
    return next(costs, _CODE if are_codes else _OTHER)


def _tells_apart(text: str, records: Iterable[Record]) -> bool:
    """In any letter case, for macOS and Windows. A row that repeats another in full is only skipped."""
    pattern, seen = NamePattern(text), dict[int, int]()
    for record in records:
        try:
            check_key(name := pattern.fill(record.fields))
        except PressrunError:
            return False
        content = hash(repr(record.fields))
        if seen.setdefault(hash(unicodedata.normalize("NFC", name).casefold()), content) != content:
            return False
    return True
