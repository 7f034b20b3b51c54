"""`pressrun receipts`."""

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import print_csv, print_json
from pressrun.cli.shared import Json, RunId, State
from pressrun.press.history import RunHistory

_COLUMNS = ("source_line", "job_id", "target", "sha256", "size", "committed_at")


def receipts(*, state: State = None, run_id: RunId = None, json: Json = False) -> Exit:
    """Print each document's record, target, digest, size and time of delivery, as CSV."""

    def show() -> Exit:
        history = RunHistory(state, run_id)
        documents = ((outcome.source_line, history.receipt_of(outcome)) for outcome in history.documents())
        rows = (
            (line, its.job_id, str(its.target), its.sha256, its.size, its.committed_at.isoformat())
            for line, its in documents
        )
        if json:
            for row in rows:
                print_json(dict(zip(_COLUMNS, row, strict=True)))
        else:
            print_csv(_COLUMNS, rows)
        return Exit.DELIVERED

    return exit_code_of(show, as_json=False)
