"""A resume checks that what its checkpoint counts as delivered still is."""

import pytest
from pdfs import write
from world import World, job

import pressrun
from pressrun import InputChangedError
from pressrun.testing import CRASH, Fault, FaultInjector, SimulatedCrash

JOBS = [job("a"), job("bad", broken=True), job("b", key="k"), job("c")]
KILLED = {"checkpoints.save": Fault.CRASH_BEFORE}


@pytest.fixture
def world():
    """Its run "old" was killed after a checkpoint that covers three jobs."""
    world, faults = World(), FaultInjector()
    with pytest.raises(SimulatedCrash):
        source = faults.source([*JOBS[:3], CRASH])
        world.run(source, "old", faults=faults, window_size=1, checkpoint_interval_jobs=1)
    return world


def resume(world):
    return world.run(JOBS, "old", strict_resume=True).fast_forwarded_by_checkpoint


@pytest.mark.parametrize("correction", [job("a", 2), job("b", 2, key="k")])
def test_g11_a_replaced_document_refuses_the_resume(world, correction):
    world.run([correction], "later", overwrite=True)
    with pytest.raises(InputChangedError, match=f"replaced mem://bucket/{correction.output.key}"):
        resume(world)


def test_g11_so_does_a_replacement_whose_run_was_killed_before_it_saved(world):
    with pytest.raises(SimulatedCrash):
        world.run([job("a", 2)], "later", overwrite=True, faults=FaultInjector(KILLED))
    with pytest.raises(InputChangedError, match="replaced"):
        resume(world)


def test_g4_other_work_on_the_same_targets_does_not(world):
    world.run([job("a"), job("bad", 2)], "confirms and mends", overwrite=True)
    world.run([job("a", 2, broken=True)], "fails to replace", overwrite=True)
    for version in (2, 1):
        world.run([job("b", version, key="k")], f"there and back {version}", overwrite=True)
    assert resume(world) == 3


def test_g4_nor_do_the_runs_own_replacements():
    world, jobs = World(), [job("a", version, overwrite=True) for version in (1, 2, 3)]
    world.run(jobs[:2])
    with pytest.raises(SimulatedCrash):
        world.run(jobs, faults=FaultInjector(KILLED))
    assert world.run(jobs, strict_resume=True).fast_forwarded_by_checkpoint == 2
    assert len(world.client.writes) == 3


def test_g11_a_changed_asset_refuses_the_resume_and_another_asset_does_not():
    write("t.typ", '#read("assets/" + json("data.json").bank + ".txt")')
    job = {"template": "t.typ", "out": "out", "name": "{bank}.pdf", "run_id": "one", "workers": 0}
    write("assets/uk.txt", "old")
    assert pressrun.run([{"bank": "uk"}], **job).ok
    write("assets/fr.txt", "new")
    assert pressrun.run([{"bank": "uk"}], **job).fast_forwarded_by_checkpoint == 1
    write("assets/uk.txt", "changed")
    with pytest.raises(InputChangedError, match="assets/ changed"):
        pressrun.run([{"bank": "uk"}], **job)
