"""Fills a prepared form, record after record."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from pressrun.model.errors import RenderError
from pressrun.model.patterns import MISSING, look_up
from pressrun.model.rendering import Rendered, RenderJob
from pressrun.render.form import survey
from pressrun.render.form.catalogue import Catalogue
from pressrun.render.form.fitting import TextBox, Used
from pressrun.render.form.fonts import Face, Font
from pressrun.render.form.plan import Box, Field, Plan
from pressrun.render.form.shaping import Typeface
from pressrun.render.form.values import Reader, missing
from pressrun.render.form.writing import write_document

MAX_PAGES = 10_000


class _Place:
    """A box, with the means to read and draw its value."""

    __slots__ = ("draw", "field", "frame", "key", "off", "only_page", "read")

    def __init__(self, field: Field, box: Box, reader: Reader, draw: Callable[[str, Used], str]) -> None:
        self.field, self.read, self.draw, self.off = field, reader.read, draw, box.off
        self.frame = box.frame if field.only else ""
        self.only_page = (min if field.only == "first" else max)(each.page for each in field.boxes)
        # Where a text under this key is the value as it stands.
        is_direct = field.kind == "text" and field.pattern is None
        self.key = (field.slot.column if field.slot else field.name) if is_direct else None


class _Sheet:
    """The places of one page."""

    def __init__(self) -> None:
        self.always: list[_Place] = []
        self.sometimes: list[_Place] = []
        self.slots: dict[tuple[str, int], list[_Place]] = defaultdict(list)


def load_typefaces(folder: Path, files: Mapping[str, tuple[str, int]], salt: bytes) -> dict[str, Typeface]:
    catalogue = Catalogue(folder / "fonts")
    fonts: dict[str, Font] = {}

    @cache
    def font_of(face: Face) -> Font:
        font = Font(face, salt)
        return fonts.setdefault(font.resource, font)  # Two files may hold the same font.

    loaded = {
        file: Typeface(Face(folder / file[0], file[1]), catalogue, font_of) for file in set(files.values())
    }
    return {name: loaded[file] for name, file in files.items()}


class WarmForm:
    def __init__(self, plan: Plan, folder: Path, digest: str) -> None:
        self._plan, self._salt = plan, digest.encode()
        expected = survey.expected_fields(folder)
        typefaces = load_typefaces(folder, plan.font_files, self._salt)
        self._sheets = [_Sheet() for _ in plan.stationery.pages]
        self._needed_lists = set()
        for field in plan.fields:
            is_expected = field.general_name in expected
            reader = Reader(field, is_expected)
            if field.slot and not field.optional and (is_expected or field.required or field.pattern):
                self._needed_lists.add(field.slot.list)
            for box in field.boxes:
                draw = (
                    _button(box)
                    if box.state
                    else TextBox(field, box, typefaces[box.font], plan.min_size).draw
                )
                sheet, place = self._sheets[box.page], _Place(field, box, reader, draw)
                if field.slot:
                    sheet.slots[field.slot.list, field.slot.row].append(place)
                else:
                    (sheet.sometimes if field.only else sheet.always).append(place)
        self._paths = survey.record_paths(plan)
        self._line_counts = survey.line_counts(plan)

    def render(self, job: RenderJob) -> Rendered:
        record = msgspec.json.decode(job.record)
        if not survey.fills_any(record, self._paths):
            raise RenderError(
                f"the record fills no field of the form\n{survey.mismatch(self._plan, [record])}"
            )
        for name, count in self._line_counts.items():
            if type(lines := look_up(record, name)) is list and len(lines) > count:
                raise RenderError(f"the list {name!r} has more entries than the form's {count} fields for it")
        lists, copies = self._paginate(record)
        plan = self._plan
        record[plan.page_count] = str(sum(copies))
        used: Used = defaultdict(set)
        sheets: list[tuple[int, str]] = []
        for page, count in enumerate(copies):
            for copy in range(count):
                record[plan.page_number] = str(len(sheets) + 1)
                sheets.append((page, self._draw(page, copy, count, record, lists, used)))
        return Rendered(job.offset, write_document(plan.stationery, sheets, used, self._salt))

    def _paginate(self, record: dict[str, Any]) -> tuple[dict[str, list[Any]], list[int]]:
        """The record's lists, and how often each page is needed."""
        lists, copies = {}, [1] * len(self._sheets)
        for name, held in self._plan.lists.items():
            rows = look_up(record, name)
            if rows is MISSING or type(rows) is dict:
                is_flat = rows is not MISSING or any(key.startswith(f"{name}.") for key in record)
                if not is_flat and name in self._needed_lists:
                    raise missing(name)
                continue
            lists[name] = rows = [] if rows in (None, "") else rows
            if type(rows) is not list or not all(type(row) is dict for row in rows):
                raise RenderError(f"the field {name!r} is not a list of rows")
            if len(rows) > held.slots and not held.steps:
                raise RenderError(
                    f"the list {name!r} has more rows than the form has slots, and no page can repeat: "
                    "number the slots from 0, in page order and with no gap"
                )
            for page, step in held.steps.items():
                copies[page] = max(copies[page], 1 - (held.slots - len(rows)) // step)
        if sum(copies) > MAX_PAGES:
            raise RenderError(f"the record needs more than {MAX_PAGES:,} pages")
        return lists, copies

    def _draw(
        self,
        page: int,
        copy: int,
        copies: int,
        record: dict[Any, Any],
        lists: dict[str, list[Any]],
        used: Used,
    ) -> str:
        sheet, drawn = self._sheets[page], list[str]()
        places = sheet.always
        if sheet.sometimes:
            shown = [
                place
                for place in sheet.sometimes
                if place.only_page == page and copy == (0 if place.field.only == "first" else copies - 1)
            ]
            drawn += [place.frame for place in shown]
            places = places + shown
        for place in places:
            text = record.get(place.key)
            if type(text) is not str:
                text = place.read(record)
            drawn.append(place.draw(text, used) if text else place.off)
        for (name, slot), places in sheet.slots.items():
            rows = lists.get(name)
            # No row shows twice, even where the page repeats for another list.
            at = slot + copy * self._plan.lists[name].steps.get(page, len(rows or ()))
            for place in places:
                if rows is None:  # A table's columns may be named as the slots are.
                    text = "" if copy else place.read(record)
                elif at >= len(rows):
                    text = ""
                elif type(text := rows[at].get(place.key)) is not str:
                    text = place.read(record, rows[at], rows)
                drawn.append(place.draw(text, used) if text else place.off)
        return "".join(drawn)


def _button(box: Box) -> Callable[[str, Used], str]:
    return lambda state, used: box.on if state == box.state else box.off
