"""Every fault at every store operation of a small run, and a crash at every operation of the recovery."""

from contextlib import suppress

import oracle
import pytest
from world import World, job

from pressrun import RunStoppedError, UnreadableRecord
from pressrun.testing import Fault, FaultInjector, InjectedFailure, SimulatedCrash

CRASHES = [Fault.CRASH_BEFORE, Fault.CRASH_AFTER]
EARLIER = [job("old", line=1), job("corrected", key="c", line=2)]
MANIFESTS = [
    job("a", line=11),
    job("b", key="k", line=12),
    job("a", line=13),
    job("bad", broken=True, line=14),
    job("a", 2, overwrite=True, line=15),
    UnreadableRecord(message="not JSON", text="{", source_line=16),
    job("c", key="k", line=17),
    job("b", 2, line=18),
    job("a", 1, overwrite=True, line=19),
    job("old", line=20),
    job("corrected", 2, key="c", overwrite=True, line=21),
    job("bad", line=22),
]
EXPECTED = [
    *("committed", "committed", "skipped", "SPEC-RENDER-422", "committed", "SPEC-MANIFEST-400"),
    *("SPEC-IDEMPOTENCY-422", "SPEC-COMMIT-409", "committed", "skipped", "committed", "committed"),
]


def live(world, plan=None):
    faults = FaultInjector(plan)
    with suppress(SimulatedCrash, RunStoppedError, InjectedFailure):
        world.run(MANIFESTS, faults=faults, window_size=3, checkpoint_interval_jobs=5)
    return faults


def lives(*plans, directory=None):
    """A life for each plan, then an undisturbed one. Returns the operations of that last life."""
    world = World(directory)
    world.run(EARLIER, "earlier")
    for plan in plans:
        faults = live(world, plan)
        assert len(faults.operations) > max(plan), "the fault was never reached"
    operations = live(world).operations
    assert world.results() == EXPECTED, plans
    oracle.check(world, {"earlier": EARLIER, "run": MANIFESTS})
    return operations


def test_the_sweep_reaches_every_kind_of_operation():
    assert set(lives()) == {
        *("checkpoints.lock", "checkpoints.unsettled_runs", "checkpoints.load", "checkpoints.begin"),
        *("checkpoints.save", "checkpoints.acknowledge", "idempotency.load", "idempotency.save"),
        *("dead_letters.save", "client.write_batch", "client.describe", "outbox.emit"),
    }


@pytest.mark.parametrize("fault", Fault)
@pytest.mark.parametrize("on_sqlite", [False, True])
def test_one_fault_at_each_operation(fault, on_sqlite):
    for operation in range(len(lives())):
        lives({operation: fault}, directory=f"state-{operation}" if on_sqlite else None)


@pytest.mark.parametrize("first", CRASHES)
@pytest.mark.parametrize("second", CRASHES)
def test_a_crash_at_each_operation_of_each_recovery(first, second):
    for operation in range(len(lives())):
        for in_recovery in range(len(lives({operation: first}))):
            lives({operation: first}, {in_recovery: second})


@pytest.mark.parametrize("fault", [Fault.FAIL, Fault.APPLY_THEN_FAIL])
def test_a_crash_while_stopping_after_a_failure(fault):
    for operation in range(len(lives())):
        world = World()
        world.run(EARLIER, "earlier")
        for on_the_way_out in range(operation + 1, len(live(world, {operation: fault}).operations)):
            lives({operation: fault, on_the_way_out: Fault.CRASH_AFTER})
