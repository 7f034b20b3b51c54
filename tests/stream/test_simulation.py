"""Random jobs, faults and renderer whims. A seed reproduces a failure, except for thread timing."""

import random
import time
from contextlib import suppress

import oracle
import pytest
from world import World, job

from pressrun import InMemoryKeyedStateStore, InProcessRenderEngine, RunStoppedError
from pressrun.testing import Fault, FaultInjector, InjectedFailure, SimulatedCrash


class ShufflingEngine(InProcessRenderEngine):
    """Finishes windows out of order, and answers each in reverse."""

    concurrent = True

    def render_batch(self, window):
        time.sleep(random.Random(window[0].offset).random() / 500)
        return super().render_batch(window)[::-1]


class ForgetfulState(InMemoryKeyedStateStore):
    def put(self, run_id, name, mark):
        pass


class Simulation:
    def __init__(self, seed, directory=None):
        self.rng = rng = random.Random(seed)
        self.world = World(directory)
        self.world.renderer.trouble = self.whim
        self.emit_skipped = rng.random() < 0.5
        names, lines = rng.choice([3, 8, 40]), iter(range(1, 1000))
        self.runs = {
            f"run-{run}": [self.random_job(names, next(lines)) for _ in range(rng.randint(1, 40))]
            for run in range(rng.randint(1, 3))
        }

    def random_job(self, names, line):
        rng = self.rng
        name = rng.randrange(names)
        key = rng.choice([None, None, f"key-{name}", f"key-{rng.randrange(names)}"])
        return job(name, rng.randint(1, 3), key=key, overwrite=rng.random() < 0.4, job_id="same", line=line)

    def whim(self, manifest):
        if self.rng.random() < 0.25:
            raise self.rng.choice([ValueError, TimeoutError, TimeoutError, MemoryError])()

    def live(self, run_id, *, disturbed):
        rng = self.rng
        plan = {rng.randrange(40): rng.choice(list(Fault)) for _ in range(2)} if disturbed else {}
        with suppress(*(SimulatedCrash, RunStoppedError, InjectedFailure) if disturbed else ()):
            self.world.run(
                self.runs[run_id],
                run_id,
                faults=FaultInjector(plan),
                parts={"state": rng.choice([InMemoryKeyedStateStore, ForgetfulState])()},
                window_size=rng.randint(1, 8),
                checkpoint_interval_jobs=rng.randint(1, 20),
                emit_skipped_completions=self.emit_skipped,
            )

    def play_in_sequence(self):
        for run_id in self.runs:
            for _ in range(self.rng.randrange(8)):
                self.live(run_id, disturbed=True)
            self.live(run_id, disturbed=False)
        oracle.check(self.world, self.runs, emit_skipped=self.emit_skipped)

    def play_interleaved(self):
        for run_id in self.runs:
            while self.world.checkpoints.load(run_id) is None:
                self.live(run_id, disturbed=True)
        for _ in range(self.rng.randrange(12)):
            self.live(self.rng.choice(list(self.runs)), disturbed=True)
        for run_id in self.rng.sample(list(self.runs), len(self.runs)):
            self.live(run_id, disturbed=False)
        oracle.check(self.world, self.runs, emit_skipped=self.emit_skipped, in_sequence=False)


def for_each_seed(seeds, play):
    for seed in seeds:
        try:
            play(seed)
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise


@pytest.mark.parametrize("first", range(0, 600, 200))
def test_runs_in_sequence(first):
    for_each_seed(range(first, first + 200), lambda seed: Simulation(seed).play_in_sequence())


def test_runs_in_sequence_on_sqlite():
    for_each_seed(range(1000, 1040), lambda seed: Simulation(seed, f"state-{seed}").play_in_sequence())


def test_windows_that_finish_out_of_order():
    def play(seed):
        simulation = Simulation(seed)
        simulation.world.engine = ShufflingEngine(simulation.world.renderer)
        simulation.play_in_sequence()

    for_each_seed(range(2000, 2060), play)


def test_older_runs_that_resume_after_newer_ones():
    for_each_seed(range(3000, 3400), lambda seed: Simulation(seed).play_interleaved())
