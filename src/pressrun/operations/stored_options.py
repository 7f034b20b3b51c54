"""The options of an earlier run, for the commands that repeat part of it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from typing import Any

from pressrun.model.errors import ConfigurationError
from pressrun.options.run import RunOptions, setting
from pressrun.press.destination import Destination
from pressrun.press.history import RunHistory


@contextmanager
def as_it_was_run(history: RunHistory, given: Mapping[str, Any]) -> Iterator[RunOptions]:
    """Its options, changed by those in `given` that are not None, and for the block its working directory."""
    recipe = history.recipe
    changes = {name: value for name, value in given.items() if value is not None}
    if recipe is None or not (recipe.options["template"] or "template" in changes):
        raise ConfigurationError(
            f"run {history.run_id} was rendered by a program's own code. Run that again: it "
            "tries the failures."
        )
    for name in ("source", "template", "events"):
        if name in changes and changes[name] != "-" and "://" not in changes[name]:
            changes[name] = os.path.abspath(changes[name])
    # These were not stored if they might hold a secret.
    for name in ("webhook", "timestamp_url", "password"):
        if name not in recipe.options:
            changes.setdefault(name, setting(name))
    options = RunOptions.gather({**recipe.options, **changes, "state": history.state}, alone=True)
    with chdir(os.fsdecode(recipe.directory) if os.path.isdir(recipe.directory) else os.curdir):
        if (destination := str(Destination(options.out or "").root)) != recipe.destination:
            raise ConfigurationError(
                f"run {history.run_id} delivered to {recipe.destination}, and its --out now "
                f"leads to {destination}. "
                "Move the folder back, or start a new run, which recognises what is delivered."
            )
        yield options
