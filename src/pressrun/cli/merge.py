"""`pressrun merge`."""

import msgspec

from pressrun.cli.exits import Exit, exit_code_of
from pressrun.cli.printing import counted, print_json, say
from pressrun.cli.shared import Flag, Json, RunId, State


def merge(
    *,
    out: str = "print",
    duplex: Flag = False,
    max_pages: int = 2000,
    overwrite: Flag = False,
    state: State = None,
    run_id: RunId = None,
    json: Json = False,
) -> Exit:
    """Join a run's documents into print files, in source order, with bookmarks and an index.

    Parameters
    ----------
    out
        The folder for print-0001.pdf, print-0002.pdf, ... and index.csv.
    duplex
        Add a blank page to each document of odd length, so that each starts on a sheet of its own.
    max_pages
        The most pages in one file. A document is never split.
    overwrite
        Replace the print files that are in the folder.
    """

    def work() -> Exit:
        from pressrun.operations.merge import (
            merge_run,  # Here, so that other commands do not wait for pikepdf.
        )
        from pressrun.press.history import RunHistory

        result = merge_run(
            RunHistory(state, run_id), out, max_pages=max_pages, duplex=duplex, overwrite=overwrite
        )
        if json:
            print_json({**msgspec.to_builtins(result), "ok": result.ok})
            return Exit.DELIVERED if result.ok else Exit.NEEDS_ATTENTION
        if result.files:
            say(
                f"{counted(result.documents, 'document')} of run {result.run_id}: "
                f"{counted(result.pages, 'page')} in {counted(len(result.files), 'file')}. See {result.index}"
            )
        else:
            say(f"Run {result.run_id} has no document to print.")
        if result.left_out:
            say(f"{counted(result.left_out, 'document')} left out:")
            for omission in result.omissions[:10]:
                say(f"  {omission.key} is {omission.reason}")
        if result.dead_lettered:
            say(f"{counted(result.dead_lettered, 'record')} made no document. See: pressrun failures")
        return Exit.DELIVERED if result.ok else Exit.NEEDS_ATTENTION

    return exit_code_of(work, as_json=json)
