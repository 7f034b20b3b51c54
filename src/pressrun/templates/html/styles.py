"""Parses each stylesheet once, and gives it its usual place in every document's cascade."""

import copy
from collections.abc import Hashable
from types import SimpleNamespace
from typing import Any

from cachetools import LRUCache
from weasyprint.html import UA_COUNTER_STYLE

from pressrun.templates.html import hooks
from pressrun.templates.html.loading import Loading

_KEPT_SHEETS = 64


class Styles:
    """Stylesheets, with all that parsing them leaves behind."""

    def __init__(self, layers: list[str]) -> None:
        self.sheets: list[Any] = []
        self.layers = layers
        self.font_faces: list[dict[str, Any]] = []
        self.counter_styles: dict[str, Any] = {}
        self.color_profiles: dict[str, Any] = {}
        self.warnings: list[str] = []

    def add_font_face(self, descriptors: dict[str, Any], url_fetcher: object) -> None:
        """WeasyPrint takes this object for its font configuration."""
        self.font_faces.append(descriptors)


class StyleCache:
    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, Styles] = LRUCache(_KEPT_SHEETS)

    def styles_of(self, html: Any, loading: Loading) -> Styles:
        whole = Styles([])
        for element in html.etree_element.iter():
            if element.tag in ("style", "link", "{http://www.w3.org/2000/svg}style"):
                part = self._part(element, html.base_url, whole.layers, loading)
                whole.sheets += map(copy.copy, part.sheets)
                whole.layers = part.layers
                whole.font_faces += part.font_faces
                whole.counter_styles |= part.counter_styles
                whole.color_profiles |= part.color_profiles
                whole.warnings += part.warnings
        for sheet in whole.sheets:
            sheet.layers = whole.layers  # A later sheet may put a layer between those of an earlier one.
        return whole

    def _part(self, element: Any, base_url: str, layers: list[str], loading: Loading) -> Styles:
        key = (element.tag, tuple(element.items()), element.text, base_url, tuple(layers))
        if key in self._kept:
            return self._kept[key]
        part, asset_reads, notes = Styles(list(layers)), loading.asset_reads, len(loading.notes)
        only_this = SimpleNamespace(query_all=lambda *tags: [SimpleNamespace(etree_element=element)])
        counters = UA_COUNTER_STYLE.copy()
        part.sheets += hooks.find_stylesheets(
            only_this, "print", loading, base_url, part, counters, part.color_profiles, [], part.layers
        )
        loading.check()
        part.counter_styles = {
            name: style for name, style in counters.items() if style is not UA_COUNTER_STYLE.get(name)
        }
        # An asset may change during a run, and each document that reads one must say so.
        # A colour profile gives other bytes once it has been written.
        if loading.asset_reads == asset_reads and not part.color_profiles:
            if element.tag == "link" and not element.get("href", "").startswith("data:"):
                # Those of a <style> element are left out: they could quote the record, and go to a log.
                part.warnings = [f"in a stylesheet: {note}" for note in loading.notes[notes:]]
            self._kept[key] = part
        return part
