"""The one-call API."""

import datetime
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from pressrun.options.run import RunOptions
from pressrun.press.processor import Callback
from pressrun.press.result import RunResult
from pressrun.press.running import MainJob
from pressrun.templates.template import Template

StrPath = str | os.PathLike[str]


def run(
    records: StrPath | Iterable[Mapping[str, Any]] | None = None,
    *,
    template: StrPath | Template | Callable[[dict[str, Any]], bytes] | None = None,
    template_version: str | int | None = None,
    out: StrPath | None = None,
    name: str | None = None,
    key: str | None = None,
    job_id: str | None = None,
    sheet: str | None = None,
    query: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    group_by: str | None = None,
    manifests: bool | None = None,
    set: Mapping[str, Any] | Sequence[str] | None = None,
    only: Mapping[str, Any] | Sequence[str] | None = None,
    shard: str | tuple[int, int] | None = None,
    date: datetime.date | str | None = None,
    field: Mapping[str, str] | Sequence[str] | None = None,
    form: Mapping[str, Any] | None = None,
    allow_host: Sequence[str] | None = None,
    watermark: str | None = None,
    license: StrPath | None = None,
    issuer_key: StrPath | None = None,
    standard: str | None = None,
    factur_x: StrPath | None = None,
    password: str | None = None,
    sign: StrPath | None = None,
    timestamp_url: str | None = None,
    state: StrPath | None = None,
    run_id: str | None = None,
    overwrite: bool | None = None,
    keep_existing: bool | None = None,
    collected: bool | None = None,
    workers: int | None = None,
    timeout: float | None = None,
    max_memory: int | str | None = None,
    cluster: str | None = None,
    events: StrPath | None = None,
    event_field: Sequence[str] | None = None,
    webhook: str | None = None,
    webhook_wait: float | None = None,
    metrics_port: int | None = None,
    metrics_host: str | None = None,
    on_event: Callback | None = None,
) -> RunResult:
    """Make one PDF of each record, and deliver each exactly once. Calling it again does what is left.

    `records` is a path, a database URL or any iterable of mappings. The options are those of `pressrun run
    --help`. One that is left out comes from its `PRESSRUN_*` variable, pressrun.toml or its default.
    `template` may also be a function from a record to PDF bytes, with a `template_version`. `on_event`
    hears of each delivery and failure at most once. `workers=0` renders in this process.

    A record that fails does not raise: see the result's `ok` and `failures()`. A run that is refused or
    stops raises a `PressrunError`.
    """
    options = RunOptions.gather({**locals(), "source": records})
    with ExitStack() as cleanup:
        return MainJob(options, cleanup).run(on_event=on_event)
