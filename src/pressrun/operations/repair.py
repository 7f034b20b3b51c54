"""Makes delivered documents again, as they were, from their run's source."""

from pressrun.model.errors import ConfigurationError
from pressrun.model.manifests import RenderManifest
from pressrun.model.targets import OutputObjectKey
from pressrun.options.groups import Options
from pressrun.options.values import changed
from pressrun.press.history import RunHistory
from pressrun.press.inputs import Manifests
from pressrun.press.press import Press


def repair_documents(history: RunHistory, options: Options, targets: set[OutputObjectKey]) -> int:
    """Remake those of the targets whose origin is unchanged. Returns how many events stay pending."""
    if options.input.source in (None, "-"):
        raise ConfigurationError(
            f"run {history.run_id} read a stream. Give its records again, with --source FILE."
        )
    # With no date of its own, each document is remade as of its first.
    options = changed(options, overwrite=True, keep_existing=False, collected=False, date=None, shard=None)
    with Press.with_options(options) as press:
        records = press.read_source()

        def wanted() -> Manifests:
            return (
                item
                for item in records.manifests()
                if isinstance(item, RenderManifest) and item.output in targets
            )

        calibration = history.recipe.calibration if history.recipe else b""
        return press.deliver(
            wanted, None, purpose="repair", parent_id=history.run_id, calibration=calibration
        ).events_pending
