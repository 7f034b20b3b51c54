"""The main job: a source's records, through a press."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from pressrun.model.errors import ConfigurationError
from pressrun.model.manifests import RenderManifest, UnreadableRecord
from pressrun.model.origins import digest_of
from pressrun.model.probes import StreamProcessorProbe
from pressrun.options.run import CONFIG_FILE, RunOptions
from pressrun.press.inputs import RunInput
from pressrun.press.press import Manifests, Press
from pressrun.press.processor import Callback
from pressrun.press.result import RunResult
from pressrun.templates.template import Template


class MainJob:
    def __init__(self, options: RunOptions, cleanup: ExitStack) -> None:
        self.press = Press(options, cleanup)
        self._input = RunInput(options, self.press.rendering, self.press.destination.root)
        if options.name is None and not options.manifests:
            raise ConfigurationError(self._input.first_records.name_suggestion())
        self.source = self._input.source
        self._fingerprint = self._input.fingerprint()

    def run(
        self, *, on_event: Callback | None = None, probes: Sequence[StreamProcessorProbe] = ()
    ) -> RunResult:
        return self.press.deliver(self.manifests, self._fingerprint, on_event=on_event, probes=probes)

    def manifests(self) -> Manifests:
        options = self.press.options
        manifests = self._input.manifests()
        if protected := self._protected_keys():
            manifests = (_guarded(manifest, protected) for manifest in manifests)
        if options.shard:
            index, count = options.shard
            manifests = (manifest for manifest in manifests if _slice_of(manifest, count) == index - 1)
        return manifests

    def _protected_keys(self) -> tuple[str, ...]:
        """The run's own files and folders that lie under `--out`, where a name could replace them."""
        options, template = self.press.options, self.press.rendering.template
        if not self.press.destination.is_folder:
            return ()
        own = [options.state, options.events, options.source, options.template, options.sign, CONFIG_FILE]
        if isinstance(template, Template):
            own += [
                str(template.root / file)
                for file in (*template.snapshot(template.name).files, "assets", "fonts")
            ]
        out = Path(self.press.destination.root.container)
        paths = {Path(os.path.realpath(path)) for path in own if isinstance(path, str)} - {out}
        return tuple(
            f"{path.relative_to(out).as_posix().casefold()}/" for path in paths if path.is_relative_to(out)
        )


def _guarded(
    item: RenderManifest | UnreadableRecord, protected: tuple[str, ...]
) -> RenderManifest | UnreadableRecord:
    if isinstance(item, RenderManifest) and f"{item.output.key.casefold()}/".startswith(protected):
        message = (
            f"unsafe name: it is that of the state, the events, the source or a template\n{item.output.key!r}"
        )
        return UnreadableRecord(message=message, text=ascii(item.data), source_line=item.source_line)
    return item


def _slice_of(item: RenderManifest | UnreadableRecord, count: int) -> int:
    """Jobs that share a key or a target must meet in one slice, to take effect in source order."""
    if isinstance(item, UnreadableRecord):
        return 0
    name = item.idempotency_key or item.output.key.casefold()
    return int(digest_of(name.encode(errors="surrogatepass"))[:12], 16) % count
