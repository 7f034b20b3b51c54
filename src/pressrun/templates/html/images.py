"""Decodes and compresses each picture once, however many documents show it."""

import copy
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any
from xml.etree import ElementTree

from cachetools import LRUCache
from weasyprint.images import RasterImage

from pressrun.model.errors import RenderError
from pressrun.templates.html import hooks
from pressrun.templates.html.loading import Loading
from pressrun.templates.html.resources import Unavailable

_KEPT_BYTES = 64 * 2**20
_KEPT_IMAGES = 256


class ImageCache:
    """SVG images are not kept, since drawing one changes it and ties it to its document."""

    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, Any] = LRUCache(_KEPT_BYTES, lambda image: image.kept_bytes)

    def load(self, cache: dict[str, Any], url_fetcher: Loading, url: str, **options: Any) -> Any:
        """`cache` is the document's own."""
        if url not in cache:
            try:
                key = (url, options.get("orientation", "from-image"), url_fetcher.get(url).content)
            except Unavailable:
                url_fetcher.not_loaded("an image", url)
                return None
            image = cache[url] = self._kept.get(key) or hooks.load_image({}, url_fetcher, url=url, **options)
            if isinstance(image, RasterImage):
                if key not in self._kept and len(key[2]) <= _KEPT_BYTES:
                    image.get_x_object = _once(image.get_x_object)
                    image.kept_bytes = max(len(key[2]), _KEPT_BYTES // _KEPT_IMAGES)
                    self._kept[key] = image
            elif image and b"use" in key[2]:
                try:
                    check_svg(ElementTree.fromstring(key[2]))
                except RenderError as error:
                    url_fetcher.fail(str(error))
        return cache[url]


def check_svg(root: ElementTree.Element) -> None:
    """WeasyPrint draws nothing for a `<use>` of another file, and does not say so."""
    for use in root.iter("{http://www.w3.org/2000/svg}use"):
        target = use.get("href") or use.get("{http://www.w3.org/1999/xlink}href") or "#"
        if not target.startswith("#"):
            raise RenderError(f"an image cannot be loaded: <use> reaches only within its own SVG\n{target}")


def _once(compress: Callable[[bool, float], Any]) -> Callable[[bool, float], Any]:
    compressed = cache(compress)
    return lambda interpolate, dpi_ratio: _unnumbered(compressed(interpolate, dpi_ratio))


def _unnumbered(stream: Any) -> Any:
    """A copy that a document can number and link without touching the original."""
    twin = copy.copy(stream)
    twin.extra = copy.copy(stream.extra)
    if "SMask" in twin.extra:
        twin.extra["SMask"] = _unnumbered(twin.extra["SMask"])
    return twin
