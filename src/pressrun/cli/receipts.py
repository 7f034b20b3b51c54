"""`pressrun receipts`."""

from collections.abc import Iterator

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.logs import log
from pressrun.cli.printing import print_csv, print_json
from pressrun.cli.shared import All, Json, RunId, State
from pressrun.press.batch import Batch
from pressrun.press.batch_choice import open_batch

_COLUMNS = ("source_line", "job_id", "target", "sha256", "size", "committed_at")


def receipts(*, state: State = None, run_id: RunId = None, all: All = False, json: Json = False) -> Exit:
    """Print the record, target, digest, size and time of delivery of each document of a batch, as CSV."""

    def show() -> Exit:
        with open_batch(state, run_id, whole_destination=all) as batch:
            unfinished = batch.unfinished
            if json:
                for row in _rows(batch):
                    print_json(dict(zip(_COLUMNS, row, strict=True)))
            else:
                print_csv(_COLUMNS, _rows(batch))
            for line in (f"these are the receipts of {batch.name}.", *unfinished):
                log.warning("%s", line)
        return Exit.NEEDS_ATTENTION if unfinished else Exit.DELIVERED

    return exit_code_of(show, as_json=False)


def _rows(batch: Batch) -> Iterator[tuple[object, ...]]:
    for document in batch.documents():
        its = document.receipt
        yield (
            document.source_line,
            its.job_id,
            str(its.target),
            its.sha256,
            its.size,
            its.committed_at.isoformat(),
        )
