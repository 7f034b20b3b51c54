"""A receiver acts once on each `delivery_id`, so each delivery needs exactly one."""

from contextlib import suppress
from datetime import timedelta
from hashlib import sha256
from types import SimpleNamespace

import pytest
from world import World, job

import pressrun
from pressrun.model.origins import delivery_id
from pressrun.testing import FakeClock, Fault, FaultInjector, SimulatedCrash


def deliver(world, version, **config):
    """Run with --overwrite, and give the ids that the run reported."""
    run_id = f"run-{len(world.renderer.calls)}-{len(world.heard)}"
    world.run([job("a", version)], run_id, **{"overwrite": True} | config)
    return [event.delivery_id for event in world.events(run_id)]


def kill(world, version, run_id, at="checkpoints.save"):
    with pytest.raises(SimulatedCrash):
        world.run([job("a", version)], run_id, overwrite=True, faults=FaultInjector({at: Fault.CRASH_BEFORE}))


def without_stamps(world):
    client = world.client
    world.client = SimpleNamespace(sha_of=client.sha_of, put=client.put, put_if_absent=client.put_if_absent)


def ids_of(versions, between=lambda world: None, world=None):
    world, ids = world or World(), []
    for version in versions:
        ids += deliver(world, version)
        between(world)
    return ids


def test_g14_a_first_delivery_has_the_id_of_its_origin_and_target():
    world = World()
    [reported] = deliver(world, 1)
    receipt = world.heard[0].receipt
    assert reported == delivery_id(receipt.origin, receipt.target)


@pytest.mark.parametrize("loss", [World.lose_state, lambda world: world.client.objects.clear()])
def test_g14_each_replacement_has_a_new_id_which_either_the_state_or_the_store_can_tell(loss):
    assert len(set(ids_of("ABABA"))) == 5
    assert ids_of("ABABA", loss) == ids_of("ABABA")


def test_g14_a_store_without_stamps_gives_the_same_ids():
    world = World()
    without_stamps(world)
    assert ids_of("ABAB", world=world) == ids_of("ABAB")


def test_g14_a_replacement_keeps_its_id_through_any_crash():
    for operation in range(20):
        world = World()
        ids_of("AB", world=world)
        for plan in ({operation: Fault.CRASH_AFTER}, {}):
            with suppress(SimulatedCrash):
                world.run([job("a", "A")], "back", overwrite=True, faults=FaultInjector(plan))
        assert [event.delivery_id for event in world.outbox.events.values()] == ids_of("ABA")


@pytest.mark.parametrize("versions", ["A", "ABA"])
@pytest.mark.parametrize("repair", [False, True])
@pytest.mark.parametrize("is_altered", [False, True])
def test_g14_a_remade_document_keeps_its_id_even_once_the_state_is_lost(versions, repair, is_altered):
    world = World()
    last = ids_of(versions, world=world)[-1]
    world.client.objects.clear()
    if is_altered:
        world.client.put("bucket", "a.pdf", b"scribble", sha256(b"scribble").hexdigest())
    assert deliver(world, "A", repair=repair) == [last]
    world.lose_state()
    assert deliver(world, "A") == [last]


def test_g14_going_back_over_a_replacement_that_was_never_saved_is_a_new_delivery():
    world = World()
    first = deliver(world, "A")
    kill(world, "B", "killed")
    assert deliver(world, "A") not in ([], first)


@pytest.mark.parametrize("killed_is_later", [False, True])
def test_g3_what_another_run_reported_is_not_reported_again(killed_is_later):
    world = World()
    if killed_is_later:
        kill(world, "A", "other", at="client.write_batch")
    kill(world, "A", "killed")
    for run_id in ("other", "killed", "third"):
        world.run([job("a", "A")], run_id, overwrite=True)
    assert [event.run_id for event in world.heard] == ["other"]


def test_g3_a_remake_that_a_crash_hid_is_reported_once_by_any_run():
    world = World()
    world.engine = pressrun.InProcessRenderEngine(lambda manifest: b"the same bytes each time")
    deliver(world, "A")
    world.client.objects.clear()
    kill(world, "A", "killed")
    for run_id in ("other", "killed"):
        world.run([job("a", "A")], run_id, overwrite=True)
    assert [event.run_id for event in world.heard[1:]] == ["other"]


def test_g10_the_state_learns_of_a_later_runs_document_that_an_older_run_remade():
    world = World()
    kill(world, "A", "older", at="client.write_batch")
    deliver(world, "A")
    world.client.objects.clear()
    world.run([job("a", "A")], "older", overwrite=True)
    assert deliver(world, "A") == []


@pytest.mark.parametrize("loses_state", [False, True])
def test_g10_a_run_whose_clock_was_ahead_blocks_no_overwrite(loses_state):
    world = World()
    right, world.clock = world.clock, FakeClock(world.clock.now() + timedelta(days=400))
    deliver(world, "A")
    world.clock = right
    if loses_state:
        world.lose_state()
    for version in "BC":
        deliver(world, version)
        assert world.version_at("a") == version


def test_g10_runs_keep_their_order_after_a_clock_was_ahead():
    world = World()
    right, world.clock = world.clock, FakeClock(world.clock.now() + timedelta(days=400))
    world.run([job("b")], "ahead")
    world.clock = right
    kill(world, "A", "older", at="client.write_batch")
    kill(world, "B", "later")
    world.run([job("a", "A")], "older", overwrite=True)
    assert world.version_at("a") == "B"
