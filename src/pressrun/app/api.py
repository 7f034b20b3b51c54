"""The one-call API."""

import datetime
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pressrun.app.options import RunOptions
from pressrun.app.processor import Callback
from pressrun.app.result import RunResult
from pressrun.app.running import execute
from pressrun.render.templates import Template
from pressrun.sources.opening import open_source

StrPath = str | os.PathLike[str]


def run(
    records: StrPath | Iterable[Mapping[str, Any]],
    *,
    template: StrPath | Template | Callable[[dict[str, Any]], bytes] | None = None,
    template_version: str | int | None = None,
    out: StrPath | None = None,
    name: str | None = None,
    key: str | None = None,
    job_id: str | None = None,
    set: Mapping[str, Any] | Sequence[str] | None = None,
    only: Mapping[str, Any] | Sequence[str] | None = None,
    event_field: Sequence[str] | None = None,
    manifests: bool | None = None,
    state: StrPath | None = None,
    run_id: str | None = None,
    overwrite: bool | None = None,
    keep_existing: bool | None = None,
    collected: bool | None = None,
    workers: int | None = None,
    timeout: float | None = None,
    max_memory: int | str | None = None,
    date: datetime.date | str | None = None,
    events: StrPath | None = None,
    on_event: Callback | None = None,
) -> RunResult:
    """Make one PDF of each record, and deliver each exactly once. Calling it again does what is left.

    `records` is the path of a JSON Lines file, or any iterable of mappings. The options are those of
    `pressrun run --help`, and one that is left out comes from its `PRESSRUN_*` variable or its default.
    `template` may also be a function from a record to PDF bytes, with a `template_version`. `on_event`
    hears of each delivery and failure at most once. `workers=0` renders in this process.

    A record that fails does not raise: see the result's `ok` and `failures()`. A run that is refused or
    stops raises a `PressrunError`.
    """
    options = RunOptions.gather(locals())
    return execute(open_source(records), options, on_event=on_event)
