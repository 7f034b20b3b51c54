"""Which run a command is: the unfinished one of the same command, or a new one."""

import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from pressrun.model.config import ProcessingSummary
from pressrun.model.errors import InputChangedError
from pressrun.model.origins import digest_of
from pressrun.model.targets import OutputObjectKey
from pressrun.options.run import RunOptions
from pressrun.state.recipes import Recipe, RecipeStore

# Two invocations that differ only in these are the same command.
_INCIDENTAL = (
    "timeout",
    "max_memory",
    "collected",
    "events",
    "webhook",
    "webhook_wait",
    "template_version",
    "source",
)


def new_run_id(options: RunOptions) -> str:
    shard = "-{}-of-{}".format(*options.shard) if options.shard else ""
    return (options.run_id or f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(5)}") + shard


def command_digest(recipe: Recipe, destination: OutputObjectKey, input_fingerprint: str) -> str:
    essential = {name: value for name, value in recipe.options.items() if name not in _INCIDENTAL}
    essential["out"] = destination
    essential["template"] = essential["template"] and os.path.realpath(essential["template"])
    return digest_of(ascii((input_fingerprint, essential, recipe.purpose, recipe.parent_id)))


def resume_or_start(
    process: Callable[[str], ProcessingSummary],
    recipes: RecipeStore,
    recipe: Recipe,
    command: str | None,
    new_id: str,
) -> ProcessingSummary:
    """`process` takes a run id. The caller holds the lock of `command`, which is None if nothing resumes."""
    summary = None
    if unfinished := command and recipes.unfinished_run_of(command):
        with suppress(InputChangedError):  # Raised before any work.
            summary = process(unfinished)
    if summary is None:
        recipes.start(new_id, recipe, command)
        summary = process(new_id)
    recipes.finish(summary.run_id, summary.final_committed_offset)
    return summary
