"""Real programs and servers for the tests, all on loopback."""

import os
import shutil

import pytest


def program(name):
    """Its path. Without it a test is skipped on a contributor's machine, and fails in CI."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the program {name} on PATH")
    return path
