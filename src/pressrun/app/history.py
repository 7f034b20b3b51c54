"""What the state holds about past and running runs."""

import os
from collections.abc import Iterator
from contextlib import closing

from pressrun.model.checkpoints import SavedRun
from pressrun.model.commits import CommitReceipt
from pressrun.model.errors import ConfigurationError
from pressrun.model.outcomes import DeadLetter, JobTerminalStatus, Remark
from pressrun.state.checkpoints import FilesystemCheckpointStore
from pressrun.state.database import FILE_NAME, Database
from pressrun.state.dead_letters import FilesystemDeadLetterStore


class RunHistory:
    """Reads one run, by default the latest. It takes no lock, so it works while the run does."""

    def __init__(self, state: str, run_id: str | None = None) -> None:
        if not os.path.isfile(os.path.join(state, FILE_NAME)):
            raise ConfigurationError(
                f"there is no state in {state}: run from the same folder, or give --state"
            )
        self._state = state
        with closing(Database(state)) as database:
            checkpoints = FilesystemCheckpointStore(database)
            saved = checkpoints.load(run_id or checkpoints.latest_run_id() or "")
        if saved is None:
            raise ConfigurationError(f"the state in {state} has no run {run_id or 'yet'}")
        self.saved: SavedRun = saved
        self.run_id = saved.checkpoint.run_id

    def failures(self) -> Iterator[DeadLetter]:
        with closing(Database(self._state)) as database:
            offset = self.saved.applied_offset
            for letter in FilesystemDeadLetterStore(database).letters(self.run_id):
                offset = max(offset, letter.source_offset)
                yield letter
            # After a kill, the last ones may still be in the checkpoint only.
            for outcomes in FilesystemCheckpointStore(database).outcomes(self.run_id, offset):
                yield from (outcome.dead_letter for outcome in outcomes if outcome.dead_letter)

    def receipts(self) -> Iterator[CommitReceipt]:
        """In source order. Documents that the run skipped as delivered earlier appear as reuses."""
        with closing(Database(self._state)) as database:
            for outcomes in FilesystemCheckpointStore(database).outcomes(self.run_id):
                for outcome in outcomes:
                    if outcome.mark is None or outcome.remark is Remark.DUPLICATE:
                        continue
                    if outcome.status is JobTerminalStatus.COMMITTED:
                        yield outcome.mark.receipt
                    else:
                        yield outcome.mark.receipt.reused_by(outcome.job_id)
