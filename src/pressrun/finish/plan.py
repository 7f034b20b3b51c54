"""From a run's finishing options to its steps. It imports only the libraries that those steps need."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from pressrun.finish.branding import EVALUATION_TEXT
from pressrun.finish.files import read_option_file
from pressrun.finish.licenses import EntitlementEvaluator, LicenseKey
from pressrun.model.errors import ConfigurationError
from pressrun.model.seams import FinishingStep

log = logging.getLogger("pressrun")


@dataclass(frozen=True, kw_only=True)
class FinishingOptions:
    watermark: str | None = None
    license: str | None = None
    issuer_key: str | None = None
    standard: str | None = None
    factur_x: str | None = None
    password: str | None = None
    sign: str | None = None
    timestamp_url: str | None = None


@dataclass(frozen=True, kw_only=True)
class FinishingPlan:
    steps: tuple[FinishingStep, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)
    standard: str | None = None  # What the renderer must produce.
    fields: tuple[str, ...] = ()  # Of a record, which the patterns read.


def plan_finishing(
    options: FinishingOptions, *, template_root: Path | None, public_fields: Collection[str]
) -> FinishingPlan:
    if options.factur_x or options.password or options.sign or options.timestamp_url:
        raise ConfigurationError("--factur-x, --password and --sign do not work yet")
    settings = {"standard": options.standard} if options.standard else {}
    steps: list[FinishingStep] = []
    if (text := _watermark_text(options)) is not None:
        from pressrun.finish.editing import Editing
        from pressrun.finish.watermark import Watermark

        steps.append(Editing([Watermark(text, template_root / "fonts" if template_root else None)]))
    for step in steps:
        settings |= step.settings
    return FinishingPlan(steps=tuple(steps), settings=settings, standard=options.standard)


def _watermark_text(options: FinishingOptions) -> str | None:
    if options.issuer_key is None:
        if options.license is not None:
            raise ConfigurationError("--license needs --issuer-key, the public key that it is checked with")
        return options.watermark
    evaluator = EntitlementEvaluator(read_option_file(options.issuer_key, "--issuer-key"))
    entitlement = evaluator.evaluate(LicenseKey.read(options.license) if options.license else None)
    if not entitlement.requires_branding:
        return options.watermark
    log.warning("documents are watermarked, because the licence's status is: %s", entitlement.status)
    return "\n".join(filter(None, [EVALUATION_TEXT, options.watermark]))
