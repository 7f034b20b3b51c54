"""How each run was started, so that the same command resumes it, and `retry` and `verify` can repeat it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType, field
from msgspec.structs import replace

from pressrun.model.checkpoints import Checkpoint
from pressrun.model.origins import Neighbours
from pressrun.state.database import pack
from pressrun.state.sqlite import DatabaseStore

_PAGE_OF_RUNS = """
SELECT started_us, resumed_us, checkpoint, finished_offset, pruned_offset, recipe
FROM runs LEFT JOIN recipes USING (run_id) WHERE started_us > ? ORDER BY started_us LIMIT 500
"""


class Recipe(Struct, frozen=True, kw_only=True):
    options: dict[str, Any]  # With no secret.
    directory: bytes  # From which relative paths count.
    fold_names: bool = False
    destination: str = ""
    receiver: str | None = None
    fields: tuple[str, ...] | UnsetType | None = UNSET  # As the template spelt those that it reads.
    calibration: bytes = field(default=b"", name="survey")  # Stored under its name in format 1.
    # A "submit" run takes single documents through a press that stays open. It has no end, and is no batch.
    purpose: Literal["run", "retry", "repair", "submit"] = "run"
    parent_id: str | None = None
    parent_offset: int = 0  # A retry covers its parent's failures up to here.
    # Names its source and first record. Empty for a source that cannot be read again, and None in format 1.
    fingerprint: str | None = None
    neighbours: list[Neighbours] = []  # Of the records that --only took, once the run has finished.


class ListedRun(Struct, frozen=True, eq=False):
    """A run as the state lists it, without its outcomes."""

    checkpoint: Checkpoint
    recipe: Recipe | None  # None for a run of a host's own processor.
    is_finished: bool
    resumed_us: int  # Orders its last resume among the starts of runs. 0 if it never resumed.
    pruned_offset: int

    @property
    def run_id(self) -> str:
        return self.checkpoint.run_id

    @property
    def purpose(self) -> str:
        return self.recipe.purpose if self.recipe else "run"

    @property
    def parent_id(self) -> str | None:
        return self.recipe.parent_id if self.recipe else None

    @property
    def shard(self) -> tuple[int, int]:
        """Which slice of how many."""
        index, _, count = ((self.recipe and self.recipe.options["shard"]) or "1/1").partition("/")
        return int(index), int(count)

    @property
    def has_work_left(self) -> bool:
        """A host's run and a run of submissions have no known end, so they never have."""
        return self.recipe is not None and self.purpose != "submit" and not self.is_finished


class RecipeStore(DatabaseStore):
    def lock(self, command: str) -> AbstractContextManager[None]:
        return self._database.lock(f"this command ({command[:8]})", 0)

    def unfinished_run_of(self, command: str) -> str | None:
        """A pruned run is not resumed: it could no longer tell which documents and failures it covers."""
        query = """SELECT run_id FROM recipes LEFT JOIN runs USING (run_id)
                   WHERE resumed_by = ? AND COALESCE(pruned_offset, 0) = 0"""
        rows = self._database.read(query, (command,))
        return rows[0][0] if rows else None

    def start(self, run_id: str, recipe: Recipe, command: str | None) -> None:
        self._database.write(
            ("UPDATE recipes SET resumed_by = NULL WHERE resumed_by = ?", [(command,)]),
            (
                "INSERT INTO recipes VALUES (?, ?, ?, NULL, ?) ON CONFLICT (run_id) DO NOTHING",
                [(run_id, command, recipe.parent_id, pack(recipe))],
            ),
        )

    def finish(self, run_id: str, offset: int) -> None:
        statement = "UPDATE recipes SET resumed_by = NULL, finished_offset = ? WHERE run_id = ?"
        self._database.write((statement, [(offset, run_id)]))

    def save_neighbours(self, run_id: str, neighbours: list[Neighbours]) -> None:
        if neighbours and (recipe := self.load(run_id)):
            row = (pack(replace(recipe, neighbours=neighbours)), run_id)
            self._database.write(("UPDATE recipes SET recipe = ? WHERE run_id = ?", [row]))

    def discard(self, run_id: str) -> None:
        """Forget a run that was refused before its first record."""
        unbegun = "DELETE FROM runs WHERE run_id = ? AND saved_offset = 0"
        its_recipe = "DELETE FROM recipes WHERE run_id = ? AND run_id NOT IN (SELECT run_id FROM runs)"
        self._database.write((unbegun, [(run_id,)]), (its_recipe, [(run_id,)]))

    def runs(self) -> Iterator[ListedRun]:
        """Every run, oldest first."""
        started_us, unpack = -(2**63), self._database.unpack
        while page := self._database.read(_PAGE_OF_RUNS, (started_us,)):
            for started_us, resumed_us, saved, finished_offset, pruned_offset, recipe in page:
                checkpoint = replace(unpack(saved, Checkpoint, sealed=True), started_us=started_us)
                is_finished = finished_offset == checkpoint.offset
                yield ListedRun(
                    checkpoint, recipe and unpack(recipe, Recipe), is_finished, resumed_us, pruned_offset
                )

    def load(self, run_id: str) -> Recipe | None:
        """None for a run of a host's own processor."""
        rows = self._database.read("SELECT recipe FROM recipes WHERE run_id = ?", (run_id,))
        return self._database.unpack(rows[0][0], Recipe) if rows else None

    def is_finished(self, run_id: str) -> bool:
        query = (
            "SELECT 1 FROM recipes JOIN runs USING (run_id) WHERE run_id = ? AND finished_offset "
            "= saved_offset"
        )
        return bool(self._database.read(query, (run_id,)))

    def children(self, run_id: str) -> dict[str, Recipe]:
        """Its retries and repairs, oldest first."""
        query = (
            "SELECT run_id, recipe FROM recipes JOIN runs USING (run_id) WHERE parent_id = ? "
            "ORDER BY started_us"
        )
        return {
            child: self._database.unpack(blob, Recipe)
            for child, blob in self._database.read(query, (run_id,))
        }
