"""Holds WeasyPrint's tags to the rules of PDF/UA, and mends them where the author's meaning is plain."""

from collections.abc import Iterator
from itertools import count, product
from typing import Any

import pydyf

_ROW_GROUPS = {"/THead", "/TBody", "/TFoot"}
_CHILDREN = {
    "/Table": {"/TR", "/Caption", *_ROW_GROUPS},
    **{group: {"/TR"} for group in _ROW_GROUPS},
    "/TR": {"/TH", "/TD"},
    "/L": {"/L", "/LI", "/Caption"},
    "/LI": {"/Lbl", "/LBody"},
}
_BOUND = {"/TR", "/TH", "/TD", "/LI", "/LBody", *_ROW_GROUPS}  # These may stand nowhere else.
_HEADINGS = {f"/H{level}": level for level in range(1, 7)}

Element = Any


class Unmet(Exception):
    """What keeps a document from its standard, and the way out."""


class StructureTree:
    def __init__(self, pdf: Any) -> None:
        self._pdf = pdf
        self._root = self._object(pdf.catalog["StructTreeRoot"])
        self._heading = 0

    def conform(self) -> None:
        self._tag_links()
        for element in self._kids(self._root):
            self._conform(element)

    def _conform(self, element: Element) -> None:
        tag = element["S"]
        if tag == "/Figure" and not ("Alt" in element and element["Alt"].string.strip()):
            raise Unmet(
                "a picture has no alt text. Give <img> an alt and <svg> a <title>, "
                "or make mere decoration a CSS background"
            )
        if tag in _HEADINGS:
            if _HEADINGS[tag] > self._heading + 1:
                raise Unmet("a level of headings is skipped. Begin with <h1>, and go down one at a time")
            self._heading = _HEADINGS[tag]
        if tag == "/LI":
            for kid in self._kids(element):
                if kid["S"] not in _CHILDREN[tag]:
                    kid["P"] = self._wrap(element, kid, "/LBody").reference
        for kid in list(self._kids(element)):
            if kid["S"] not in _CHILDREN[tag] if tag in _CHILDREN else kid["S"] in _BOUND:
                if self._is_empty(kid):  # Such as the row that white space makes in a table without items.
                    element["K"].remove(kid.reference)
                    continue
                raise Unmet(
                    "a table or list is not built as one. Check its elements and their `display`\n"
                    f"{kid['S'][1:]} within {tag[1:]}"
                )
            self._conform(kid)
        if tag == "/Table":
            self._conform_table(element)

    def _tag_links(self) -> None:
        """Each element within a link has an annotation of its own, and each of those needs a Link."""
        owners = self._object(self._root["ParentTree"])["Nums"]
        for index in range(1, len(owners), 2):
            if isinstance(owners[index], bytes) and (owner := self._object(owners[index]))["S"] != "/Link":
                owners[index] = self._wrap(owner, self._object(owner["K"][0]), "/Link").reference

    def _conform_table(self, table: Element) -> None:
        parts = list(self._kids(table))
        tags = [part["S"] for part in parts]
        if "/Caption" in tags[1:-1] or tags.count("/Caption") > 1:
            raise Unmet("a table has more than one caption")
        for index, part in enumerate(parts):
            if part["S"] in _ROW_GROUPS and ("/TBody" not in tags or part["S"] in tags[:index]):
                part["S"] = "/TBody"  # A table has at most one head and one foot, and none without a body.
        rows = [row for part in parts for row in (part, *self._kids(part)) if row["S"] == "/TR"]
        grid = self._grid(rows)
        if any(cell["S"] == "/TH" for cell in grid.values()):
            self._name_headers(grid)

    def _grid(self, rows: list[Element]) -> dict[tuple[int, int], Element]:
        grid: dict[tuple[int, int], Element] = {}
        area = 0
        for top, row in enumerate(rows):
            free = (column for column in count() if (top, column) not in grid)
            for cell in self._kids(row):
                left, height, width = next(free), cell["A"].get("RowSpan", 1), cell["A"].get("ColSpan", 1)
                grid |= dict.fromkeys(product(range(top, top + height), range(left, left + width)), cell)
                area += height * width
        columns = max((column + 1 for _, column in grid), default=0)
        if area != len(grid) or set(grid) != set(product(range(len(rows)), range(columns))):
            raise Unmet("a table's rows differ in their number of cells. Add the missing cells, or a colspan")
        return grid

    def _name_headers(self, grid: dict[tuple[int, int], Element]) -> None:
        """WeasyPrint overlooks a header that spans columns, or that begins a row without scope="row"."""
        by_row: dict[int, list[Element]] = {}
        by_column: dict[int, list[Element]] = {}
        for (row, column), cell in sorted(grid.items()):
            if cell["S"] == "/TH":
                by_row.setdefault(row, []).append(cell)
                by_column.setdefault(column, []).append(cell)
            elif not cell["A"].get("Headers"):
                if headers := by_row.get(row, [])[:1] + by_column.get(column, [])[:1]:
                    cell["A"]["Headers"] = pydyf.Array(header["ID"] for header in headers)
                elif cell["K"]:
                    raise Unmet("a table's cell has no header. Put a <th> above it or before it")
                else:  # An empty corner.
                    cell["S"], cell["ID"] = "/TH", pydyf.String(str(cell.number))
                    cell["A"] = pydyf.Dictionary({**cell["A"], "Scope": "/Column"})

    def _wrap(self, parent: Element, kid: Element, tag: str) -> Element:
        wrapper = pydyf.Dictionary(
            {"Type": "/StructElem", "S": tag, "K": pydyf.Array([kid.reference]), "P": parent.reference}
        )
        wrapper["Pg"] = parent["Pg"]
        self._pdf.add_object(wrapper)
        parent["K"][parent["K"].index(kid.reference)] = wrapper.reference
        return wrapper

    def _is_empty(self, element: Element) -> bool:
        kids = list(self._kids(element))
        return len(kids) == len(element["K"]) and all(map(self._is_empty, kids))

    def _kids(self, element: Element) -> Iterator[Element]:
        kids = (self._object(kid) for kid in element["K"] if isinstance(kid, bytes))
        return (kid for kid in kids if "S" in kid)

    def _object(self, reference: bytes) -> Element:
        return self._pdf.objects[int(reference.split()[0])]
