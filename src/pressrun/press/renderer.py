"""From a run's options to its renderer and engine."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from pressrun.finish.plan import FinishingOptions, plan_finishing
from pressrun.model.errors import ConfigurationError
from pressrun.model.seams import FinishingStep, RenderEngine, Renderer, TemplateRenderer
from pressrun.options.run import RunOptions
from pressrun.templates.kinds import TemplateSettings
from pressrun.templates.template import Template, TemplateFolder
from pressrun.workers.finished import FinishedRenderer
from pressrun.workers.in_process import InProcessRenderEngine
from pressrun.workers.pool import ProcessPoolRenderEngine
from pressrun.workers.renderers import RecordFunction

_MIN_TIMESTAMP_TIMEOUT_S = 15


class Rendering:
    """The template and the finishing, checked. `cleanup` closes what it opens."""

    def __init__(self, options: RunOptions, cleanup: ExitStack) -> None:
        if options.template is None:
            raise ConfigurationError("--template is needed, as in --template invoice.typ")
        if options.timestamp_url and options.timeout < _MIN_TIMESTAMP_TIMEOUT_S:
            raise ConfigurationError(
                "with --timestamp-url, --timeout must be at least "
                f"{_MIN_TIMESTAMP_TIMEOUT_S}, or a stalled server would fail documents"
            )
        self._options = options
        self._cleanup = cleanup
        if options.password and options.group_by and "items" in map(str.casefold, options.event_field):
            raise ConfigurationError(
                "--event-field items would copy each row into the event, with its --password fields"
            )
        self.finishing = plan_finishing(
            FinishingOptions(
                **{name: getattr(options, name) for name in FinishingOptions.__dataclass_fields__}
            ),
            template_root=_root_of(options),
            public_fields=[field for field, _ in options.public_fields()],
        )
        self.template = self._open_template()
        self.template_name = self.template.name if isinstance(self.template, Template) else "function"
        self.fields: tuple[str, ...] | None = None  # What is read of a record, where that can be known.
        if isinstance(self.template, Template):
            self.fields = (*self.template.snapshot(self.template_name).fields, *self.finishing.fields)

    @property
    def survey(self) -> bytes:
        """What the template has learnt from the first records, if anything."""
        path = self.template.survey_path if isinstance(self.template, Template) else None
        return path.read_bytes() if path and path.exists() else b""

    @survey.setter
    def survey(self, learnt: bytes) -> None:
        if learnt and isinstance(self.template, Template):
            self.template.survey_path.write_bytes(learnt)

    def open_engine(self, steps_for_workers: Sequence[FinishingStep] = ()) -> RenderEngine:
        options = self._options
        has_workers = options.workers != 0 and not options.cluster
        steps = (*self.finishing.steps, *(steps_for_workers if has_workers else ()))
        renderer: Renderer | TemplateRenderer = (
            FinishedRenderer(self.template, steps) if steps else self.template
        )
        if not has_workers:
            return InProcessRenderEngine(renderer)
        return self._cleanup.enter_context(
            ProcessPoolRenderEngine(
                renderer, options.workers, options.timeout, max_memory_bytes=options.max_memory
            )
        )

    def _open_template(self) -> Renderer:
        options, template = self._options, self._options.template
        form = dict(options.form)
        if options.field:
            form["fields"] = {**form.get("fields", {}), **options.field}
        settings = TemplateSettings(
            standard=self.finishing.standard, allowed_hosts=tuple(options.allow_host), form=form
        )
        if isinstance(template, str):
            if options.manifests and not os.path.isdir(template):
                raise ConfigurationError(
                    f"with --manifests, --template names the folder of templates, not {template}"
                )
            template = (
                TemplateFolder(template, settings) if options.manifests else Template(template, settings)
            )
            self._cleanup.callback(template.close)
        if settings not in (TemplateSettings(), getattr(template, "settings", None)):
            raise ConfigurationError(
                "a standard, form fields or allowed hosts need the template to be given as a path"
            )
        if isinstance(template, TemplateFolder):
            if options.template_version is not None:
                raise ConfigurationError(
                    "template_version is for a function: a template file is its own version"
                )
            return template
        if not callable(template) or options.manifests:
            raise ConfigurationError("template must be a path, a Template or, without manifests, a function")
        if options.template_version is None:
            raise ConfigurationError(
                'a template that is a function needs a template_version, such as "1". Change it whenever the '
                "function's output changes: that is how a run tells an outdated document "
                "from a delivered one."
            )
        return RecordFunction(template, str(options.template_version))


def _root_of(options: RunOptions) -> Path | None:
    if isinstance(options.template, str):
        path = Path(options.template).absolute()
        return path if options.manifests else path.parent
    return options.template.root if isinstance(options.template, TemplateFolder) else None
