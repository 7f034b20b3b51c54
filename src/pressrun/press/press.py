"""The press: every way into pressrun, and every operation that renders, goes through one."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from datetime import datetime
from typing import Any, Self

from pressrun.model.errors import ConfigurationError
from pressrun.model.manifests import RenderManifest
from pressrun.model.probes import StreamProcessorProbe
from pressrun.model.records import encode_record
from pressrun.model.rendering import Rendered, RenderJob, RenderResult, RenderWindow
from pressrun.options.groups import InputOptions, Options, ReadingOptions
from pressrun.options.values import changed, gather
from pressrun.press import runs
from pressrun.press.inputs import Manifests, RunInput
from pressrun.press.parts import Parts
from pressrun.press.processor import Callback
from pressrun.press.result import RunResult

Records = str | os.PathLike[str] | Iterable[Any]

# Nothing that a press has opened depends on these.
_OPTIONS_OF_ONE_RUN = {
    *InputOptions.__struct_fields__,
    *ReadingOptions.__struct_fields__,
    *("date", "overwrite", "keep_existing", "collected", "run_id", "shard"),
} - {"source"}

log = logging.getLogger("pressrun")


class Press:
    """Keeps a template, its workers, a destination and a state open, for any number of calls and threads.

    It takes the options of `pressrun.run`. Close it when you are done, or use it in a `with` block.
    """

    def __init__(self, *, on_event: Callback | None = None, **options: Any) -> None:
        self._open(gather(options), on_event)

    @classmethod
    def with_options(cls, options: Options) -> Self:
        """For the commands, whose options are gathered already."""
        press = cls.__new__(cls)
        press._open(options, None)
        return press

    def _open(self, options: Options, on_event: Callback | None) -> None:
        self._cleanup = ExitStack()
        try:
            self.parts = Parts(options, on_event, self._cleanup)
        except BaseException:
            self._cleanup.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for the documents that have been submitted, then end the workers and close the state."""
        if not self.parts.is_inherited:
            self.parts.refuse_further_use()
            self._cleanup.close()

    def run(self, records: Records | None = None, **options: Any) -> RunResult:
        """Deliver a source's records as one run, as `pressrun.run` does.

        The options that choose and read records, and those for running again, may differ from call to call.
        """
        if fixed := sorted(options.keys() - _OPTIONS_OF_ONE_RUN):
            raise TypeError(f"{fixed[0]!r} is no option of one run: give it when the press is opened")
        source = {} if records is None else {"source": records}
        chosen = changed(self.parts.options, **source, **options)
        run_input = self._read(chosen, is_trial=False)
        return runs.deliver(
            self.parts,
            chosen,
            run_input.manifests,
            run_input.fingerprint(),
            (),
            calibration=run_input.calibration,
        )

    def read_source(self, *, is_trial: bool = False) -> RunInput:
        """The source that the options name. A trial delivers nothing, so it needs no `out` or `name`."""
        return self._read(self.parts.options, is_trial=is_trial)

    def deliver(
        self,
        manifests: Callable[[], Manifests],
        fingerprint: str | None,
        *,
        probes: Sequence[StreamProcessorProbe] = (),
        **lineage: Any,
    ) -> RunResult:
        """A run over manifests. `fingerprint` names them if they can be read again, so that it can resume.

        `lineage` goes into the run's `Recipe`.
        """
        return runs.deliver(self.parts, self.parts.options, manifests, fingerprint, probes, **lineage)

    def render_manifest(self, manifest: RenderManifest, calibration: bytes = b"") -> RenderResult:
        job = RenderJob(
            offset=1,
            job_id=manifest.job_id,
            template=manifest.template,
            record=encode_record(manifest.data)[0],
            output=manifest.output,
            today=self.parts.options.template.date or datetime.now().astimezone().date(),
            calibration=calibration,
        )
        [result] = self.parts.engine().render_batch(RenderWindow([job]))
        for warning in result.warnings if isinstance(result, Rendered) else ():
            log.warning("%s", warning)
        return result

    def _read(self, options: Options, *, is_trial: bool) -> RunInput:
        self.parts.check_usable()
        if options.delivery.out is None and not is_trial:
            raise ConfigurationError("--out is needed: the folder or bucket that the PDFs go to")
        run_input = RunInput(self.parts, options)
        if not (options.naming.name or options.naming.manifests or is_trial):
            raise ConfigurationError(run_input.first_records.name_suggestion())
        return run_input
