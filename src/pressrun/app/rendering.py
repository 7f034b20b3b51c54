"""From a run's options to its engine."""

import os
from contextlib import ExitStack

from pressrun.app.options import RunOptions
from pressrun.model.errors import ConfigurationError
from pressrun.model.seams import RenderEngine, Renderer
from pressrun.render.in_process import InProcessRenderEngine
from pressrun.render.pool import ProcessPoolRenderEngine
from pressrun.render.renderers import RecordFunction
from pressrun.render.templates import Template, TemplateFolder


def open_renderer(options: RunOptions, cleanup: ExitStack) -> Renderer:
    template = options.template
    if isinstance(template, str):
        if options.manifests and not os.path.isdir(template):
            raise ConfigurationError(
                f"with --manifests, --template names the folder of templates, not {template}"
            )
        template = TemplateFolder(template) if options.manifests else Template(template)
        cleanup.callback(template.close)
    if isinstance(template, TemplateFolder):
        if options.template_version is not None:
            raise ConfigurationError("template_version is for a function: a template file is its own version")
        return template
    if not callable(template) or options.manifests:
        raise ConfigurationError("template must be a path, a Template or, without manifests, a function")
    if options.template_version is None:
        raise ConfigurationError(
            'a template that is a function needs a template_version, such as "1". Change it whenever the '
            "function's output changes: that is how a run tells an outdated document from a delivered one."
        )
    return RecordFunction(template, str(options.template_version))


def open_engine(renderer: Renderer, options: RunOptions, cleanup: ExitStack) -> RenderEngine:
    if options.workers == 0:
        return InProcessRenderEngine(renderer)
    return cleanup.enter_context(
        ProcessPoolRenderEngine(
            renderer, options.workers, options.timeout, max_memory_bytes=options.max_memory
        )
    )
