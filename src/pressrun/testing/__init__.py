"""Helpers for testing code that embeds pressrun. The contract suites are in `pressrun.testing.contracts`."""

from pressrun.testing.clock import FakeClock
from pressrun.testing.faults import CRASH, Fault, FaultInjector, InjectedFailure, SimulatedCrash
from pressrun.testing.stores import (
    InMemoryCheckpointStore,
    InMemoryDeadLetterStore,
    InMemoryIdempotencyStore,
    InMemoryOutbox,
)

__all__ = [
    "CRASH",
    "FakeClock",
    "Fault",
    "FaultInjector",
    "InMemoryCheckpointStore",
    "InMemoryDeadLetterStore",
    "InMemoryIdempotencyStore",
    "InMemoryOutbox",
    "InjectedFailure",
    "SimulatedCrash",
]
