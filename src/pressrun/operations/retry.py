"""Runs a run's dead letters again, from their stored records, with the template as it is now."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from pressrun.model.errors import ConfigurationError, RunLockedError
from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.model.outcomes import DeadLetter, Mark
from pressrun.model.probes import StreamProcessorProbe
from pressrun.model.targets import OutputObjectKey
from pressrun.options.groups import Options
from pressrun.options.values import changed
from pressrun.press.batch import Batch
from pressrun.press.history import RunHistory
from pressrun.press.inputs import Manifests
from pressrun.press.press import Press
from pressrun.press.result import RunResult
from pressrun.state.stores import State
from pressrun.stream.jobs import target_name


def retry_failures(
    batch: Batch, history: RunHistory, options: Options, probes: Sequence[StreamProcessorProbe] = ()
) -> RunResult:
    """Retry those failures of one of the batch's runs that no amendment has mended."""
    run, recipe = history.checkpoint, history.recipe
    assert recipe is not None
    # As a later run, a retry would be free to replace what its parent must not. So each job is judged here.
    with Press.with_options(changed(options, overwrite=False, date=run.today, shard=None)) as press:
        state = press.parts.state()
        if not history.takes_submissions and state.checkpoints.is_running(run.run_id):
            raise RunLockedError(f"run {run.run_id} is still at work. Retry its failures once it has ended.")
        if different := run.changed_settings(press.parts.rendering.finishing.settings):
            raise ConfigurationError(
                f"a retry would finish documents otherwise than run {run.run_id} did: "
                f"{', '.join(different)}. "
                "Restore the variables and files that it had, or start a new run."
            )
        return press.deliver(
            lambda: _manifests(
                batch.failures_of(history), history, state, overwrite=options.delivery.overwrite
            ),
            f"the failures of {history.last_retry or run.run_id}",
            probes=probes,
            calibration=recipe.calibration,
            purpose="retry",
            parent_id=run.run_id,
            parent_offset=run.offset,
        )


def _manifests(
    letters: Iterable[DeadLetter], history: RunHistory, state: State, *, overwrite: bool
) -> Manifests:
    fold = bool(history.recipe and history.recipe.fold_names)
    replaced: set[OutputObjectKey] = set()
    for letter in letters:
        manifest = letter.manifest
        if manifest is None:
            yield UnreadableRecord(
                message=letter.error_message, text=letter.text, source_line=letter.source_line
            )
            continue
        may_replace = manifest.overwrite or (overwrite and manifest.output not in replaced)
        if may_replace:
            name = target_name(manifest.output, fold=fold)
            latest = state.idempotency.load([name]).get(name)
            may_replace = latest is None or _is_older(latest, manifest, history, state)
            replaced.add(manifest.output)
        yield replace(manifest, overwrite=may_replace)


def _is_older(latest: Mark, manifest: RenderManifest, history: RunHistory, state: State) -> bool:
    """Whether the job could have replaced this delivery, had it not failed."""
    if latest.run_id == history.run_id or latest.run_id in history.children:
        return manifest.overwrite and (latest.source_line or 0) <= (manifest.source_line or 0)
    recipe = state.recipes.load(latest.run_id)
    parent = state.checkpoints.load(recipe.parent_id) if recipe and recipe.parent_id else None
    # What a retry delivered is as old as the run that it mended.
    return (parent.checkpoint.started_us if parent else latest.run_started_us) < history.checkpoint.started_us
