"""Finds the batch that a command means: the latest, that of a named run, or a whole destination."""

from collections.abc import Iterator
from contextlib import contextmanager

from pressrun.model.errors import ConfigurationError
from pressrun.options.values import setting
from pressrun.press.batch import Batch, WholeDestination
from pressrun.press.run_groups import RunGroup, grouped
from pressrun.state.recipes import ListedRun
from pressrun.state.stores import State

# A run with --only is held against this many earlier batches, since each must be read whole.
_BATCHES_BACK = 12


class BatchPrunedError(ConfigurationError):
    """The state no longer lists the batch's records."""


@contextmanager
def open_batch(
    state: str | None = None,
    run_id: str | None = None,
    *,
    whole_destination: bool = False,
    destination: str | None = None,
) -> Iterator[Batch]:
    """By default the latest batch of the usual state. A state of submissions alone is taken whole."""
    with State(state or setting("state"), create=False) as opened:
        runs = [run for run in opened.recipes.runs() if run.run_id == run_id or not _is_idle(opened, run)]
        groups = grouped(runs)
        if not groups:
            raise ConfigurationError(f"the state in {opened.address} has no run {run_id or 'yet'}")
        if destination and not (groups := [group for group in groups if group.destination == destination]):
            raise ConfigurationError(
                f"the state in {opened.address} has no run that delivered to {destination}"
            )
        batch = _of_run(opened, runs, groups, run_id) if run_id else _latest(opened, groups)
        if whole_destination or (batch.groups[0].takes_submissions and not run_id):
            # Submissions come last, because they go on beside the other runs.
            here = [group for group in groups if group.destination == batch.destination]
            yield WholeDestination(opened, sorted(here, key=lambda group: group.takes_submissions), batch)
        else:
            _check_not_pruned(batch)
            yield batch


def _is_idle(state: State, run: ListedRun) -> bool:
    """Whether it ended with no record at all, where that does not mean that a batch was cut short."""
    if run.checkpoint.offset or run.is_finished:
        return False
    # Format 1 kept the run of a command that was refused because its --only matched nothing.
    was_refused = run.recipe and run.recipe.fingerprint is None and run.recipe.options["only"]
    return bool(was_refused or not run.has_work_left) and not state.checkpoints.is_running(run.run_id)


def _latest(state: State, groups: list[RunGroup]) -> Batch:
    batches = [group for group in groups if not group.takes_submissions]
    if not batches:
        return Batch(state, groups[-1])
    # It is the latest run without --only, unless a later one with --only is a batch of its own.
    unfiltered = [group for group in batches if not group.only]
    last = max(unfiltered, key=lambda group: group.recency, default=batches[0])
    since = [group for group in batches if group.recency >= last.recency]
    candidates = [
        batch
        for destination in {group.destination for group in since}
        for batch in _batches_from(state, batches, destination, min(since, key=_start))
    ]
    return max(candidates, key=lambda batch: batch.groups[0].recency)


def _of_run(state: State, runs: list[ListedRun], groups: list[RunGroup], run_id: str) -> Batch:
    by_id = {run.run_id: run for run in runs}
    if named := by_id.get(run_id):
        named = by_id.get(named.parent_id or run_id, named)
        if named.shard[1] > 1 or named.purpose == "submit":
            first = RunGroup(named, is_whole=False)
        else:
            first = next(group for group in groups if named in group.runs)
    else:
        shards = [run for run in runs if run.run_id == "{}-{}-of-{}".format(run_id, *run.shard)]
        if not shards:
            near = ", ".join([other for other in by_id if other.startswith(run_id)][-10:])
            advice = f". It has {near}" if near else ""
            raise ConfigurationError(f"the state in {state.address} has no run {run_id}{advice}")
        first = grouped(shards)[-1]
    if first.takes_submissions:
        return Batch(state, first)
    later = [group for group in groups if not group.takes_submissions and _start(group) > _start(first)]
    others = [group for group in later if not any(run in first.runs for run in group.runs)]
    return _amended(state, [Batch(state, first)], others, first.destination)[0]


def _batches_from(state: State, groups: list[RunGroup], destination: str, first: RunGroup) -> list[Batch]:
    """Earlier batches are there only to take their own late corrections."""
    earlier = [
        Batch(state, group)
        for group in groups
        if _start(group) < _start(first) and group.destination == destination and not group.only
    ]
    later = [group for group in groups if _start(group) >= _start(first)]
    return _amended(state, earlier[-_BATCHES_BACK:], later, destination)


def _amended(state: State, batches: list[Batch], groups: list[RunGroup], destination: str) -> list[Batch]:
    """Each group amends the latest batch that holds it, or is a new batch."""
    for group in groups:
        if group.destination == destination:
            recent = batches[: -_BATCHES_BACK - 1 : -1]
            if holder := next((batch for batch in recent if batch.holds(group)), None):
                holder.groups.append(group)
            else:
                batches.append(Batch(state, group))
                if len(recent) == _BATCHES_BACK:
                    recent[-1].drop_index()
    return batches


def _start(group: RunGroup) -> int:
    return group.runs[0].checkpoint.started_us


def _check_not_pruned(batch: Batch) -> None:
    for run in (run for group in batch.groups for run in group.runs if run.pruned_offset):
        if run.pruned_offset == run.checkpoint.offset:
            raise BatchPrunedError(
                f"the details of run {run.run_id} have been pruned. --all still covers its documents."
            )
        batch.unfinished.append(
            f"The first {run.pruned_offset:,} records of run {run.run_id} have been pruned, and are left out."
        )
