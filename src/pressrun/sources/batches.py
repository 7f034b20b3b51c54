"""The rows of a CSV file or a sheet, some hundreds at a time, so that whole columns can be looked at."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from pressrun.sources.records import BrokenRow


class Batch(Struct):
    """Rows below the header. None is blank, and all have the same number of cells."""

    lines: list[int]
    rows: list[list[str]]
    # The rest is for sheets. For each row, the positions of the cells that are not stored as text.
    typed: list[tuple[int, ...]] = []
    hidden: list[int] = []  # Lines.
    unusable: dict[int, dict[int, str]] = {}  # By line and position, what a cell holds in place of a value.


# Starts at the first row each time that it is called.
Batches = Callable[[], Iterable[Batch | BrokenRow]]
