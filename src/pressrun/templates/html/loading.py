"""One document's loading: what it has read, and what went wrong on the way."""

import logging
import posixpath
from typing import Any

from weasyprint.urls import URLFetcherResponse

from pressrun.model.errors import RenderError
from pressrun.model.messages import missing_glyph
from pressrun.templates.html.resources import Resource, Resources, Unavailable, path_of

# By how WeasyPrint's message begins: the thing, and which of the arguments is its URL.
_NOT_LOADED = {
    "Failed to load image": ("an image", 0),
    "Failed to render SVG": ("an image", 0),
    "Failed to load stylesheet": ("a stylesheet", 0),
    "Unsupported stylesheet type": ("a stylesheet", 1),
}
_HARMLESS_ERRORS = ("No anchor", "Missing required", 'Image "')  # Standards have checks of their own.
_HARMFUL_WARNINGS = ("This row has more columns", "Unable to instantiate", "Please install HarfBuzz")


class _Response(URLFetcherResponse):  # type: ignore[misc]
    path = None  # WeasyPrint would read the machine's own file of that path.


class Loading:
    """WeasyPrint calls it to fetch a URL. It swallows errors, so they are kept here until `check`."""

    _fail_on_errors = False

    def __init__(self, resources: Resources) -> None:
        self.assets: dict[str, str] = {}
        self.asset_reads = 0
        self.notes: list[str] = []
        self._resources = resources
        self._reasons: dict[str, str] = {}
        self._failure: str | None = None
        self._glyphs: dict[str, None] = {}

    def __call__(self, url: str) -> Any:
        resource = self.get(url)
        return _Response(resource.url, resource.content, {"Content-Type": resource.content_type})

    def get(self, url: str) -> Resource:
        chosen: dict[str, str] = {}
        try:
            resource = self._resources.get(url, chosen)
        except Unavailable as reason:
            self._reasons[url] = str(reason)
            raise
        self.assets |= chosen
        self.asset_reads += len(chosen)
        return resource

    def log(self, level: int, message: str, *arguments: Any, **options: Any) -> None:
        for start, (thing, index) in _NOT_LOADED.items():
            if message.startswith(start):
                return self.not_loaded(thing, str(arguments[index]))
        text = message % arguments if arguments else message
        if message.startswith(".notdef glyph"):
            self._glyphs[arguments[0]] = None
        elif message.startswith("Font-face"):
            self.not_loaded("a font", next(reversed(self._reasons), str(arguments[0])))
        elif message.startswith(_HARMFUL_WARNINGS) or (
            level >= logging.ERROR and not message.startswith(_HARMLESS_ERRORS)
        ):
            self.fail(f"a part of the document would be lost\n{text}")
        elif level >= logging.WARNING:
            self.notes.append(text)
        return None

    def not_loaded(self, thing: str, url: str) -> None:
        reason = self._reasons.get(url, "it is damaged, or of another type")
        name = path_of(url) if url.startswith("file:///") else url[:200]
        self.fail(f"{thing} cannot be loaded: {reason}\n{name}{self._place_of(name)}")

    def fail(self, message: str) -> None:
        self._failure = self._failure or message

    def check(self) -> None:
        if self._failure:
            raise RenderError(self._failure)
        if self._glyphs:
            raise RenderError(missing_glyph(self._glyphs))

    def _place_of(self, name: str) -> str:
        """The first line that spells out the file, or else its folder before a value."""
        folder, file = posixpath.split(name)
        for clue in filter(None, (name, file, folder and f"{posixpath.basename(folder)}/{{{{")):
            for path, content in self._resources.files.items():
                before, found, _ = content.partition(clue.encode(errors="replace"))
                if found:
                    line = before.count(b"\n") + 1
                    return f", at {path}:{line}"
        return ""
