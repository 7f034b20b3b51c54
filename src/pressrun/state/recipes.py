"""How each run was started, so that the same command resumes it, and `retry` and `verify` can repeat it."""

from contextlib import AbstractContextManager
from typing import Any, Literal

from msgspec import Struct, field

from pressrun.state.database import pack
from pressrun.state.sqlite import DatabaseStore


class Recipe(Struct, frozen=True, kw_only=True):
    options: dict[str, Any]  # With no secret.
    directory: bytes  # From which relative paths count.
    fold_names: bool = False
    destination: str = ""
    receiver: str | None = None
    calibration: bytes = field(default=b"", name="survey")  # Stored under its name in format 1.
    # A "submit" run takes single documents through a press that stays open. It has no end, and is no batch.
    purpose: Literal["run", "retry", "repair", "submit"] = "run"
    parent_id: str | None = None
    parent_offset: int = 0  # A retry covers its parent's failures up to here.


class RecipeStore(DatabaseStore):
    def lock(self, command: str) -> AbstractContextManager[None]:
        return self._database.lock(f"this command ({command[:8]})", 0)

    def unfinished_run_of(self, command: str) -> str | None:
        rows = self._database.read("SELECT run_id FROM recipes WHERE resumed_by = ?", (command,))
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
