"""The steps of a run, and the probe that observes them for progress, metrics and tests."""

from enum import Enum, auto
from typing import Protocol

from msgspec import Struct

from pressrun.model.outcomes import Outcome


class Step(Enum):
    RUN_STARTED = auto()  # The offset is that of the checkpoint from which it resumes.
    FAST_FORWARDED = auto()
    WINDOW_ADMITTED = auto()
    WINDOW_DELIVERED = auto()
    JOB_FINALISED = auto()
    CHECKPOINT_SAVED = auto()
    MARKS_WRITTEN = auto()
    EVENTS_EMITTED = auto()


class Observation(Struct, frozen=True):
    step: Step
    run_id: str
    offset: int  # The last offset that the step covers.
    outcome: Outcome | None = None  # Given with `JOB_FINALISED`.


class StreamProcessorProbe(Protocol):
    def observe(self, observation: Observation) -> None:
        """Called after each step, never by two threads at once. An exception stops the run."""
