"""The places where pressrun steps into WeasyPrint, which has no public way to do so.

It has none to reuse a measured line, or a parsed stylesheet at its rank in the cascade. It reports a lost
image or glyph only to a logger that the host program may have silenced. Outside `intercepting`, and in
other threads, WeasyPrint behaves as it always does.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import weasyprint.css
import weasyprint.document
import weasyprint.layout.inline
import weasyprint.layout.preferred
from weasyprint.logger import LOGGER


class Hooks(NamedTuple):
    stylesheets: Callable[..., Any]
    image: Callable[..., Any]
    line: Callable[..., Any]
    log: Callable[..., None]


_current: ContextVar[Hooks | None] = ContextVar("hooks", default=None)
find_stylesheets = weasyprint.css.find_stylesheets
load_image = weasyprint.document.original_get_image_from_uri
split_first_line = weasyprint.layout.inline.split_first_line


@contextmanager
def intercepting(hooks: Hooks) -> Iterator[None]:
    token = _current.set(hooks)
    try:
        yield
    finally:
        _current.reset(token)


def _diverted(hook: str, original: Callable[..., Any], *first: Any) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        hooks = _current.get()
        if hooks is None:
            return original(*arguments, **options)
        return getattr(hooks, hook)(*first, *arguments, **options)

    return call


weasyprint.css.find_stylesheets = _diverted("stylesheets", find_stylesheets)
weasyprint.document.original_get_image_from_uri = _diverted("image", load_image)
weasyprint.layout.inline.split_first_line = _diverted("line", split_first_line)
weasyprint.layout.preferred.split_first_line = _diverted("line", split_first_line)
LOGGER.error = _diverted("log", LOGGER.error, logging.ERROR)
LOGGER.warning = _diverted("log", LOGGER.warning, logging.WARNING)
LOGGER.log = _diverted("log", LOGGER.log)
