"""The one-call API."""

from typing import TYPE_CHECKING, Any

from pressrun.model.events import Callback
from pressrun.options.values import gather
from pressrun.workers.launch import early_worker

if TYPE_CHECKING:
    from pressrun.press.press import Records
    from pressrun.press.result import RunResult


def run(records: "Records | None" = None, *, on_event: Callback | None = None, **options: Any) -> "RunResult":
    """Make one PDF of each record, and deliver each exactly once. Calling it again does what is left.

    `records` is a path, a database URL, a data frame or any iterable of records. The options are those of
    `pressrun run --help`. One that is left out comes from its `PRESSRUN_*` variable, pressrun.toml or its
    default. `template` may also be a function from a record to PDF bytes, with a `template_version`.
    `on_event` hears of each delivery and failure at most once. `workers=0` renders in this process.

    A record that fails does not raise: see the result's `ok` and `failures()`. A run that is refused or
    stops raises a `PressrunError`. For many calls, keep a `Press` open instead.
    """
    with early_worker(gathered := gather(options)):
        from pressrun.press.press import Press  # Here, so that the worker starts meanwhile.

        with Press.with_options(gathered, on_event) as press:
            return press.run(records)
