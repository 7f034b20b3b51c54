"""Groups a state's runs by the command that they carried out: one run, or the shards of one job."""

from collections.abc import Iterable, Iterator
from typing import Any

from pressrun.state.recipes import ListedRun
from pressrun.state.stores import State

# Shards of one job agree in these, which choose its records and name its documents.
_SAME_IN_SHARDS = ("source", "sheet", "query", "group_by", "set", "only", "date", "name", "key")
_SAME_IN_CORRECTIONS = ("source", "sheet", "query", "group_by", "template", "name")


class RunGroup:
    def __init__(self, run: ListedRun, *, is_whole: bool = True) -> None:
        """A shard that is asked for by its own id is not `is_whole`, and does not miss the others."""
        recipe = run.recipe
        self._options: dict[str, Any] = recipe.options if recipe else {}
        self._fingerprint = recipe.fingerprint if recipe else None
        self._by_shard = {run.shard[0]: run}
        self._shards = run.shard[1]
        self._is_whole = is_whole
        self.destination = recipe.destination if recipe else ""
        self.only: dict[str, list[str]] = self._options.get("only") or {}
        self.takes_submissions = run.purpose == "submit"
        self.input_name = ascii(self._options.get("source") or run.run_id)

    @property
    def runs(self) -> list[ListedRun]:
        """Oldest first."""
        return sorted(self._by_shard.values(), key=lambda run: run.checkpoint.started_us)

    @property
    def recency(self) -> tuple[int, int]:
        """Orders groups by when one of their runs was last started or resumed."""
        return max(
            (max(run.checkpoint.started_us, run.resumed_us), run.checkpoint.started_us) for run in self.runs
        )

    @property
    def shard_note(self) -> str:
        if not self._is_whole and self._shards > 1:
            return f"only slice {self._options['shard']}"
        return f"{len(self._by_shard)} of {self._shards} slices" if self._shards > 1 else ""

    @property
    def is_partial(self) -> bool:
        """Whether some of its source is known not to have been reached."""
        return bool(self._missing_shards()) or any(run.has_work_left for run in self.runs)

    def unfinished(self, state: State) -> Iterator[str]:
        for run in () if self.takes_submissions else self.runs:
            if not run.is_finished and state.checkpoints.is_running(run.run_id):
                yield f"Run {run.run_id} is still at work."
            elif run.has_work_left:
                yield (
                    f"Run {run.run_id} stopped after {run.checkpoint.offset:,} records. "
                    "Type its command again."
                )

    def absent_shards(self) -> Iterator[str]:
        if missing := self._missing_shards():
            listed = ", ".join(f"{index}/{self._shards}" for index in missing[:10])
            yield (
                f"This state has no run of --shard {listed}{' and more' if missing[10:] else ''}. "
                f"To take one slice alone, add --run-id {self.runs[-1].run_id}"
            )

    def has_input_of(self, other: "RunGroup") -> bool:
        """Whether both read the same source, as far as can be told."""
        if self._fingerprint and other._fingerprint:
            return self._fingerprint == other._fingerprint
        source = self._options.get("source")
        return source not in (None, "-") and source == other._options.get("source")

    def may_lie_within(self, other: "RunGroup") -> bool:
        """The same `--only` again is the next batch. Other values of the same field select other records."""
        shared = self.only.keys() & other.only.keys()
        is_narrower = all(set(self.only[field]) <= set(other.only[field]) for field in shared)
        return bool(self.only) and self.only != other.only and is_narrower

    def repeats_command_of(self, other: "RunGroup") -> bool:
        """Whether it is the other's command with a further `--only`, so that both make the same documents."""
        is_same = all(self._options.get(name) == other._options.get(name) for name in _SAME_IN_CORRECTIONS)
        return is_same and all(self.only.get(field) == values for field, values in other.only.items())

    def _missing_shards(self) -> list[int]:
        return [
            index for index in range(1, self._shards + 1) if self._is_whole and index not in self._by_shard
        ]

    def _job(self) -> str:
        return ascii((self.destination, self._shards, [self._options.get(name) for name in _SAME_IN_SHARDS]))

    def _takes(self, shard: "RunGroup") -> bool:
        """Whether a later slice with the same options belongs here, or begins the next job."""
        if self._fingerprint and shard._fingerprint:
            return self._fingerprint == shard._fingerprint
        # With no fingerprint to tell, a slice that had finished and runs again begins the next job.
        return not any(self._by_shard[index].is_finished for index in shard._by_shard.keys() & self._by_shard)


def grouped(runs: Iterable[ListedRun]) -> list[RunGroup]:
    """In the order of their first runs. Retries and repairs belong to their parents, and are left out."""
    groups: list[RunGroup] = []
    sharded: dict[str, RunGroup] = {}
    for group in (RunGroup(run) for run in runs if not run.parent_id):
        if group._shards > 1:
            if (earlier := sharded.get(group._job())) and earlier._takes(group):
                earlier._by_shard |= group._by_shard
                continue
            sharded[group._job()] = group
        groups.append(group)
    return groups
