"""pytest suites for a host's own adapters. Subclass one as `Test...`, and give it the fixtures it names."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.clients", f"{__name__}.state", f"{__name__}.plugins")

from pressrun.testing.contracts.clients import StampingClientContract, StorageClientContract  # noqa: E402
from pressrun.testing.contracts.plugins import DurableEmitterContract, RenderEngineContract  # noqa: E402
from pressrun.testing.contracts.state import (  # noqa: E402
    CheckpointStoreContract,
    DeadLetterStoreContract,
    IdempotencyStoreContract,
    KeyedStateStoreContract,
)

__all__ = [
    "CheckpointStoreContract",
    "DeadLetterStoreContract",
    "DurableEmitterContract",
    "IdempotencyStoreContract",
    "KeyedStateStoreContract",
    "RenderEngineContract",
    "StampingClientContract",
    "StorageClientContract",
]
