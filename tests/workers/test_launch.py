"""Workers that start early, and workers that start slowly."""

import os
import time
from pathlib import Path

import psutil
import pytest
from world import World, jobs

import pressrun
from pressrun import ProcessPoolRenderEngine


def children():
    return {child.pid for child in psutil.Process().children()}


def run(records, **options):
    Path("t.typ").write_text('#json("data.json").n')
    return pressrun.run(records, **{"template": "t.typ", "out": "out", "name": "{n}.pdf"} | options)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_worker_starts_before_the_first_record_is_read_and_is_the_one_that_renders(workers):
    before, seen = children(), []

    def records():
        seen.append(children() - before)
        yield {"n": 1}

    result = run(records(), workers=workers, on_event=lambda _: seen.append(children() - before))
    assert result.ok and seen[0] == seen[1] and len(seen[0]) == workers
    assert children() == before


def test_an_early_worker_ends_with_a_run_that_is_refused():
    before = children()
    with pytest.raises(pressrun.TemplateError):
        run([{"n": 1}], template="absent.typ")
    assert children() == before


def test_an_early_worker_that_dies_is_replaced():
    before = children()

    def records():
        [early] = children() - before
        psutil.Process(early).kill()
        yield {"n": 1}

    assert run(records(), workers=1).ok and Path("out/1.pdf").exists()


class SlowForAllButOne:
    def __init__(self):
        self.first = os.path.abspath("first")

    def __setstate__(self, state):
        try:
            os.mkdir(state["first"])
        except FileExistsError:
            time.sleep(600)

    def __call__(self, manifest):
        return b"%PDF"


def test_no_job_waits_for_a_worker_that_is_still_starting():
    world, before = World(), children()
    with ProcessPoolRenderEngine(SlowForAllButOne(), 3) as world.engine:
        world.run(jobs(20))
        still_starting = len(children() - before) - 1
    assert len(world.client.objects) == 20 and still_starting == 2
    assert children() == before
