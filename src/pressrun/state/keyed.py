"""State that a run can recompute."""

from pressrun.model.outcomes import Mark


class InMemoryKeyedStateStore:
    durable = False

    def __init__(self) -> None:
        self._runs: dict[str, dict[str, Mark]] = {}

    def get(self, run_id: str, name: str) -> Mark | None:
        return self._runs.get(run_id, {}).get(name)

    def put(self, run_id: str, name: str, mark: Mark) -> None:
        self._runs.setdefault(run_id, {})[name] = mark

    def clear(self, run_id: str) -> None:
        self._runs.pop(run_id, None)
