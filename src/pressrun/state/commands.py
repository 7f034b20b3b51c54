"""Which run a command left unfinished, so that typing it again needs no run id."""

from contextlib import AbstractContextManager

from pressrun.state.database import DatabaseStore


class UnfinishedCommands(DatabaseStore):
    def lock(self, command: str) -> AbstractContextManager[None]:
        return self._database.lock(f"this command ({command[:8]})", 0)

    def run_id_of(self, command: str) -> str | None:
        rows = self._database.read("SELECT run_id FROM unfinished_commands WHERE command = ?", (command,))
        return rows[0][0] if rows else None

    def start(self, command: str, run_id: str) -> None:
        statement = """INSERT INTO unfinished_commands VALUES (?, ?)
                       ON CONFLICT (command) DO UPDATE SET run_id = excluded.run_id"""
        self._database.write((statement, [(command, run_id)]))

    def finish(self, run_id: str) -> None:
        self._database.write(("DELETE FROM unfinished_commands WHERE run_id = ?", [(run_id,)]))
